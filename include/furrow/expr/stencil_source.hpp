// A stencil as the engines see it: an image, a function, and a reach, which says which pixels
// around a position the function reads. A lazy stencil is the same, as the operation of a stage.
#pragma once

#include <furrow/expr/batch.hpp>
#include <furrow/expr/pattern.hpp>
#include <furrow/expr/stage.hpp>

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

  [[nodiscard]] FURROW_HOST_DEVICE constexpr bool has_constant_offsets() const {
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

// A reach that is applied to every steps-th pixel of the region along each axis.
template <class Reach>
struct stepped_reach : Reach {
  shape3 steps;
};

template <class Reach>
inline constexpr int reach_rank<stepped_reach<Reach>> = reach_rank<Reach>;

template <class Reach>
inline constexpr bool is_stepped = false;
template <class Reach>
inline constexpr bool is_stepped<stepped_reach<Reach>> = true;

template <class Reach>
FURROW_ACCESSOR shape3 steps_of([[maybe_unused]] Reach const& reach) {
  if constexpr (is_stepped<Reach>) {
    return reach.steps;
  } else {
    return {1, 1, 1};
  }
}

inline namespace FURROW_MODE {

template <class F, class Reach, class Around>
FURROW_ACCESSOR auto window_argument([[maybe_unused]] Reach const& reach, Around const& around) {
  if constexpr (traits_of<F>.has_constant_offsets()) {
    return around;
  } else {
    return reach(around);
  }
}

// Calls f on a pixel's neighbours in each plane, and converts the result by Form. A plane of tuples
// gives f an argument per member. core/invoke.hpp explains why there are two versions.
template <class Form, class Reach, class F, class... Ts, int Rank>
typename Form::type apply_on_host(Reach const& reach, F const& f,
                                  neighbours<Ts, Rank> const&... around) {
  if constexpr ((is_tuple<Ts> && ...)) {
    return [&]<std::size_t... I>(auto const& only, std::index_sequence<I...> /*members*/) {
      return apply_on_host<Form>(reach, f, only.template member<I>()...);
    }(around..., typename Ts::indices{}...);
  } else {
    return detail::invoke_on_host<Form>(f, detail::window_argument<F>(reach, around)...);
  }
}

template <class Form, class Reach, class F, class Pixel, std::size_t... I>
__device__ __forceinline__ typename Form::type apply_to_members(
    Reach const& reach, F const& f, neighbours<Pixel> const& around,
    std::index_sequence<I...> /*members*/) {
  return detail::invoke_on_device<Form>(
      f, detail::window_argument<F>(reach, around.template member<I>())...);
}

template <class Form, class Reach, class F, class... Ts, int Rank>
__device__ __forceinline__ typename Form::type apply_on_device(
    Reach const& reach, F const& f, neighbours<Ts, Rank> const&... around) {
  if constexpr ((is_tuple<Ts> && ...)) {
    return detail::apply_to_members<Form>(reach, f, around..., typename Ts::indices{}...);
  } else {
    return detail::invoke_on_device<Form>(f, detail::window_argument<F>(reach, around)...);
  }
}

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
    return stepped_shape(size_of_part(image.region), steps_of(reach));
  }

  // The position in the image of the value at (row, col) of a layer.
  [[nodiscard]] FURROW_HOST_DEVICE index2 in_image(index_t row, index_t col) const {
    shape3 const steps = steps_of(reach);
    return {image.region.row + row * steps.rows, image.region.col + col * steps.cols};
  }

  // The image that the values of `layer` read: the whole volume for a 3D reach, or else that layer.
  [[nodiscard]] FURROW_ACCESSOR decltype(auto) image_for(index_t layer) const {
    return detail::in_layer<(reach_rank<Reach> == 3 ? 2 : dimensions)>(
        image, layer * steps_of(reach).layers);
  }

  // The position in image_for(at.layer) of the value at `at`.
  [[nodiscard]] FURROW_ACCESSOR position_t<reach_rank<Reach>> centre(index3 at) const {
    if constexpr (reach_rank<Reach> == 3) {
      index2 const within = in_image(at.row, at.col);
      return {image.region.layer + at.layer * steps_of(reach).layers, within.row, within.col};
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

  template <class Form, class... Around>
  [[nodiscard]] typename Form::type on_host(Around const&... around) const {
    return detail::apply_on_host<Form>(reach, f, around...);
  }
  template <class Form, class... Around>
  __device__ __forceinline__ typename Form::type on_device(Around const&... around) const {
    return detail::apply_on_device<Form>(reach, f, around...);
  }
};

// A stencil as the operation of a stage; see expr/stage.hpp. F is a function, or a whole filter.
template <class T, class Source, class Reach, class F>
struct stencil_op : stencil_source<Source, Reach, F> {
  using value_type = T;

  [[nodiscard]] Source& input() { return this->image.pixels; }
  [[nodiscard]] Source const& input() const { return this->image.pixels; }

  // The region whose values are `part` of this one's.
  template <class Part>
  [[nodiscard]] Part region_for(Part part) const {
    shape3 const steps = steps_of(this->reach);
    auto const narrow = [](index_t& first, index_t& count, index_t from, index_t step) {
      first = from + first * step;
      count = max<index_t>((count - 1) * step + 1, 0);
    };
    narrow(part.row, part.rows, this->image.region.row, steps.rows);
    narrow(part.col, part.cols, this->image.region.col, steps.cols);
    if constexpr (rank<Source> == 3) {
      narrow(part.layer, part.layers, this->image.region.layer, steps.layers);
    }
    return part;
  }
};

// The operation for any image. `leaves` are its members_as_leaves.
template <class T, class Source, class Leaves, class Reach, class F>
auto stencil_op_of(bordered<Source> const& image, Leaves const& leaves, Reach const& reach,
                   F const& f) {
  auto const planes = detail::planes_like(image.pixels, leaves);
  return stencil_op<T, std::remove_const_t<decltype(planes)>, Reach, F>{
      {image.from(planes), reach, f}};
}

}  // namespace FURROW_MODE
}  // namespace furrow::detail
