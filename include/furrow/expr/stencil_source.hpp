// A stencil as the engines see it: an image, a function, and a reach, which says which pixels
// around a position the function reads. A lazy stencil is the same, as a leaf of another source.
#pragma once

#include <furrow/expr/batch.hpp>
#include <furrow/expr/pattern.hpp>
#include <furrow/expr/projection.hpp>

namespace furrow::detail {

// How a stencil's function reads its pixels.
enum class pixel_reads : std::uint8_t {
  // Through the argument that its reach makes, at offsets that may depend on the data.
  any_offsets,
  // Directly from `neighbours`, at offsets that are constants once its loops are unrolled. A thread
  // can then hold all pixels of a patch in registers.
  constant_offsets,
  // The same, and it also accepts `byte_pairs`, for which it returns two results at once.
  byte_pairs,
};

// What the engine knows about a function. furrow's own functions declare a member
// `static constexpr stencil_traits traits`, and a user's function gets the defaults.
struct stencil_traits {
  int cost = 0;  // instructions per result, which limit unrolling; 0 means one per pixel in reach
  pixel_reads reads = pixel_reads::any_offsets;
  // Whether it converts each pixel to floating point as soon as it reads it; see `extraction`.
  bool converts_to_float = false;
  // Whether it needs more registers than its cost suggests, and so gets one block fewer per SM.
  bool extra_registers = false;
  // Whether neighbouring results share work along a row rather than down a column, and transposing
  // the window leaves the result unchanged.
  bool shares_columns = false;

  [[nodiscard]] constexpr bool has_constant_offsets() const {
    return reads == pixel_reads::constant_offsets || reads == pixel_reads::byte_pairs;
  }
};

template <class F>
inline constexpr stencil_traits traits_of{};

template <class F>
  requires std::same_as<decltype(F::traits), stencil_traits const>
inline constexpr stencil_traits traits_of<F> = F::traits;

// Every reach has these operations:
//
//   bounds()        The smallest rectangle of offsets that contains the pixels read.
//   reach(around)   The function's argument, made from the `neighbours` of a position.
//   in_tile(pitch)  The same reach for a tile in shared memory, whose rows are `pitch` bytes apart.

// A centred rectangle or cuboid with compile-time radii. The function gets a window.
template <int... Radii>
struct fixed_reach {
  static constexpr int dimensions = sizeof...(Radii);
  static constexpr int radii[] = {0, Radii...};
  static constexpr int layer_radius = radii[dimensions - 2];
  static constexpr int row_radius = radii[dimensions - 1];
  static constexpr int col_radius = radii[dimensions];
  using in_a_layer = fixed_reach<row_radius, col_radius>;

  [[nodiscard]] FURROW_HOST_DEVICE constexpr rect bounds() const {
    return {-row_radius, -col_radius, 2 * index_t{row_radius} + 1, 2 * index_t{col_radius} + 1};
  }

  template <class T>
  FURROW_HOST_DEVICE auto operator()(neighbours<T, dimensions> const& around) const {
    return windows::basic_window<T, Radii...>(around);
  }

  [[nodiscard]] fixed_reach in_tile(int /*pitch*/) const { return {}; }
};

// 3 for a reach that spans layers. Any other reach treats each layer of a batch as its own image.
template <class Reach>
inline constexpr int reach_rank = 2;
template <int... Radii>
inline constexpr int reach_rank<fixed_reach<Radii...>> = sizeof...(Radii);

// Any rectangle. The function gets the `neighbours` themselves.
struct rect_reach {
  rect offsets;

  [[nodiscard]] FURROW_HOST_DEVICE rect bounds() const { return offsets; }
  template <class T>
  FURROW_HOST_DEVICE neighbours<T> operator()(neighbours<T> const& around) const {
    return around;
  }
  [[nodiscard]] rect_reach in_tile(int /*pitch*/) const { return *this; }
};

// The taps of a pattern, on pixels of PixelBytes bytes. The function gets `samples`.
template <int PixelBytes>
class pattern_reach {
 public:
  // The byte offsets stay in constant memory, which broadcasts each to all lanes of a warp.
  struct tiled {
    rect offsets;
    int size;
    int bytes[pattern::max_size];

    [[nodiscard]] FURROW_HOST_DEVICE rect bounds() const { return offsets; }
    template <class T>
    FURROW_HOST_DEVICE samples<T> operator()(neighbours<T> const& around) const {
      return {around, bytes, size};
    }
  };

  explicit pattern_reach(pattern const& taps)
      : taps_(taps), bounds_(taps.empty() ? rect{0, 0, 1, 1} : bounds_of(taps)) {}

  [[nodiscard]] FURROW_HOST_DEVICE rect bounds() const { return bounds_; }
  template <class T>
  FURROW_HOST_DEVICE samples<T> operator()(neighbours<T> const& around) const {
    return {around, taps_.begin(), static_cast<int>(taps_.size())};
  }

  [[nodiscard]] tiled in_tile(int pitch) const {
    tiled made{bounds_, static_cast<int>(taps_.size()), {}};
    for (int k = 0; k < made.size; ++k) {
      made.bytes[k] = static_cast<int>(taps_[k].row * pitch + taps_[k].col * PixelBytes);
    }
    return made;
  }

 private:
  pattern taps_;
  rect bounds_;
};

inline namespace FURROW_MODE {

// The values f(reach(pixel)) for each pixel of an image's region.
template <class Source, class Reach, class F>
struct stencil_source {
  using source_type = Source;
  using pixel = typename bordered<Source>::pixel;
  static constexpr int dimensions = rank<Source>;

  bordered<Source> image;
  Reach reach;
  F f;

  [[nodiscard]] FURROW_HOST_DEVICE shape_t<dimensions> shape() const {
    return size_of_part(image.region);
  }

  // The position in the image of the value at (row, col) of a layer.
  [[nodiscard]] FURROW_HOST_DEVICE index2 in_image(index_t row, index_t col) const {
    return {image.region.row + row, image.region.col + col};
  }

  // The image that the values of `layer` read: the whole volume for a 3D reach, or else that layer.
  [[nodiscard]] FURROW_ACCESSOR decltype(auto) image_for(index_t layer) const {
    return detail::in_layer<(reach_rank<Reach> == 3 ? 2 : dimensions)>(image, layer);
  }

  // The position in image_for(at.layer) of the value at `at`.
  [[nodiscard]] FURROW_ACCESSOR position_t<reach_rank<Reach>> centre(index3 at) const {
    if constexpr (reach_rank<Reach> == 3) {
      return moved(corner_of(image.region), at);
    } else {
      return in_image(at.row, at.col);
    }
  }

  // The columns in the row of `at` whose windows lie inside the image. The count may be negative.
  [[nodiscard]] FURROW_ACCESSOR axis_span inside_cols(position_t<reach_rank<Reach>> at) const {
    bool inside = reached({at.row, 1}, row_span(reach.bounds())).lies_within(image.shape().rows);
    if constexpr (reach_rank<Reach> == 3) {
      constexpr index_t deep = Reach::layer_radius;
      inside &= reached({at.layer, 1}, {-deep, 2 * deep + 1}).lies_within(image.shape().layers);
    }
    return covered({0, inside ? image.shape().cols : 0}, col_span(reach.bounds()));
  }

  // Calls f on a pixel's neighbours in each plane, and converts the result by Form. A plane of
  // tuples gives f an argument per member. core/invoke.hpp explains why there are two versions.
  template <class Form, class... Ts, int Rank>
  [[nodiscard]] typename Form::type on_host(neighbours<Ts, Rank> const&... around) const {
    if constexpr ((is_tuple<Ts> && ...)) {
      return [&]<std::size_t... I>(auto const& only, std::index_sequence<I...> /*members*/) {
        return on_host<Form>(only.template member<I>()...);
      }(around..., typename pixel::indices{});
    } else {
      return detail::invoke_on_host<Form>(f, argument(around)...);
    }
  }

#ifdef __CUDACC__
  template <class Form, class... Ts, int Rank>
  __device__ __forceinline__
      typename Form::type on_device(neighbours<Ts, Rank> const&... around) const {
    if constexpr ((is_tuple<Ts> && ...)) {
      return members_on_device<Form>(around..., typename pixel::indices{});
    } else {
      return detail::invoke_on_device<Form>(f, argument(around)...);
    }
  }

  template <class Form, std::size_t... I>
  __device__ __forceinline__ typename Form::type members_on_device(
      neighbours<pixel> const& around, std::index_sequence<I...> /*members*/) const {
    return on_device<Form>(around.template member<I>()...);
  }
#endif

 private:
  static constexpr bool takes_neighbours = traits_of<F>.has_constant_offsets();

  template <class Around>
  [[nodiscard]] FURROW_ACCESSOR auto argument(Around const& around) const {
    if constexpr (takes_neighbours) {
      return around;
    } else {
      return reach(around);
    }
  }
};

// A stencil as a leaf of a source, with values of type T. For the last stencil of a chain T is
// void, since the sink decides the type.
template <class T, class Source, class Reach, class F>
struct lazy_stencil : stencil_source<Source, Reach, F> {
  using value_type = T;
  static constexpr int bytes = 0;

  [[nodiscard]] FURROW_HOST_DEVICE Source const& input() const { return this->image.pixels; }
};

// Fuses a lazy stencil's function with the projection of its source, as next(T(f(arguments))).
template <class T, class F, class Next>
struct followed_by {
  F f;
  Next next;

  template <class Ex>
  static constexpr void require_callable_on() {
    detail::require_callable_on<Ex, F>();
  }

  template <class Form, class... Args>
  [[nodiscard]] typename Form::type on_host(Args const&... args) const {
    return detail::invoke_on_host<Form>(next, detail::invoke_on_host<as_element<T>>(f, args...));
  }
#ifdef __CUDACC__
  template <class Form, class... Args>
  __device__ __forceinline__ typename Form::type on_device(Args const&... args) const {
    return detail::invoke_on_device<Form>(next,
                                          detail::invoke_on_device<as_element<T>>(f, args...));
  }
#endif
};

}  // namespace FURROW_MODE

template <class T, class Source, class Reach, class F>
inline constexpr bool is_stencil<lazy_stencil<T, Source, Reach, F>> = true;
template <class T, class Source, class Reach, class F>
inline constexpr bool is_layered<lazy_stencil<T, Source, Reach, F>> = Source::has_layers;
template <class T, class Source, class Reach, class F>
inline constexpr int planes_under<lazy_stencil<T, Source, Reach, F>> = Source::planes_read;

template <class T, class F, class Next>
inline constexpr bool is_composite<followed_by<T, F, Next>> = true;

}  // namespace furrow::detail
