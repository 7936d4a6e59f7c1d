// All that the stencil engine knows of a function. One of furrow's own states it as a member,
// `static constexpr stencil_traits traits`; a user's has the defaults.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <furrow/core/invoke.hpp>
#include <furrow/expr/bordered.hpp>
#include <furrow/expr/pattern.hpp>
#include <furrow/expr/projection.hpp>
#include <furrow/expr/window.hpp>
#include <type_traits>
#include <utility>

namespace furrow::detail {

enum class pixel_reads : std::uint8_t {
  // Through the argument that its reach makes, at offsets that may depend on the data.
  anyhow,
  // From bare `neighbours`, at offsets that are constants once its loops are unrolled. A thread may
  // then hold a whole patch's pixels in registers.
  constant_offsets,
  // The same, and it also takes `byte_pairs`, for which it gives two results at once.
  byte_pairs,
};

struct stencil_traits {
  // The instructions for one pixel, which limit how many are unrolled. 0 means one for each pixel
  // within reach.
  int cost = 0;
  pixel_reads reads = pixel_reads::anyhow;
  // Whether every pixel that it reads becomes floating-point at once; see `picking`.
  bool converts_to_float = false;
  // Whether it needs a few more than its cost suggests, and so gets a block less on an SM.
  bool extra_registers = false;
  // Whether its pixels share their work along a row rather than down a column, and it gives the
  // same for a transposed window.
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

// A reach tells the stencil engine which pixels a function reads, and how it wants to see them:
//
//   bounds()        the least rectangle of offsets that holds them
//   reach(around)   the function's argument
//   in_tile(pitch)  the same reach for a tile of that pitch in bytes

// A centred rectangle, known at compile time, as a window.
template <int RowR, int ColR = RowR>
struct fixed_reach {
  static constexpr int row_radius = RowR;
  static constexpr int col_radius = ColR;

  [[nodiscard]] FURROW_HOST_DEVICE constexpr rect bounds() const {
    return {-RowR, -ColR, 2 * index_t{RowR} + 1, 2 * index_t{ColR} + 1};
  }
  template <class T>
  FURROW_HOST_DEVICE window<T, RowR, ColR> operator()(neighbours<T> const& around) const {
    return window<T, RowR, ColR>(around);
  }
  [[nodiscard]] fixed_reach in_tile(int /*pitch*/) const { return {}; }
};

// A centred cuboid, known at compile time, for the engine of volumes. Its bounds are those in a
// layer.
template <int LayerR, int RowR, int ColR>
struct volume_reach {
  static constexpr int layer_radius = LayerR;
  using in_a_layer = fixed_reach<RowR, ColR>;

  [[nodiscard]] FURROW_HOST_DEVICE constexpr rect bounds() const { return in_a_layer{}.bounds(); }
  template <class T>
  FURROW_HOST_DEVICE window3<T, LayerR, RowR, ColR> operator()(
      volume_neighbours<T> const& around) const {
    return window3<T, LayerR, RowR, ColR>(around);
  }
};

// Any rectangle, as bare neighbours.
struct rect_reach {
  rect offsets;

  [[nodiscard]] FURROW_HOST_DEVICE rect bounds() const { return offsets; }
  template <class T>
  FURROW_HOST_DEVICE neighbours<T> operator()(neighbours<T> const& around) const {
    return around;
  }
  [[nodiscard]] rect_reach in_tile(int /*pitch*/) const { return *this; }
};

// For pixels of PixelBytes.
template <int PixelBytes>
class pattern_reach {
 public:
  // Lanes read the same tap at the same time, so the offsets are best left in the kernel's
  // arguments.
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

}  // namespace furrow::detail

namespace furrow::detail::inline FURROW_MODE {

// The values f(reach(pixel)) for the region of an image in memory, or of each in a batch;
// run_stencil drains them.
template <int Rank, class T, class Reach, class F>
struct stencil_source {
  stored_image<Rank, T> image;
  Reach reach;
  F f;

  [[nodiscard]] FURROW_HOST_DEVICE shape_t<Rank> shape() const {
    return size_of_part(image.region);
  }
  // Where a value's pixel lies in its image.
  [[nodiscard]] FURROW_HOST_DEVICE index2 in_image(index_t row, index_t col) const {
    return {image.region.row + row, image.region.col + col};
  }

  // The value for a pixel, in a sink's form; two functions for the reason given in invoke.hpp. Of
  // pixels that are tuples, the function takes an argument for each member.
  template <class Sink>
  [[nodiscard]] auto compute_on_host(neighbours<T> const& around) const {
    if constexpr (is_tuple<T>) {
      return members_on_host<typename Sink::form>(around, typename T::indices{});
    } else {
      return detail::invoke_on_host<typename Sink::form>(f, argument(around));
    }
  }
#ifdef __CUDACC__
  template <class Sink>
  __device__ __forceinline__ auto compute(neighbours<T> const& around) const {
    if constexpr (is_tuple<T>) {
      return members_on_device<typename Sink::form>(around, typename T::indices{});
    } else {
      return detail::invoke_on_device<typename Sink::form>(f, argument(around));
    }
  }
#endif

 private:
  template <class Form, std::size_t... I>
  [[nodiscard]] auto members_on_host(neighbours<T> const& around,
                                     std::index_sequence<I...> /*members*/) const {
    return detail::invoke_on_host<Form>(f, reach(around.template member<I>())...);
  }
#ifdef __CUDACC__
  template <class Form, std::size_t... I>
  __device__ __forceinline__ auto members_on_device(neighbours<T> const& around,
                                                    std::index_sequence<I...> /*members*/) const {
    return detail::invoke_on_device<Form>(f, reach(around.template member<I>())...);
  }
#endif

  static constexpr bool takes_neighbours = traits_of<F>.has_constant_offsets();

  [[nodiscard]] FURROW_ACCESSOR auto argument(neighbours<T> const& around) const {
    if constexpr (takes_neighbours) {
      return around;
    } else {
      return reach(around);
    }
  }
};

// The values f(reach(voxel)) for the region of a volume, which has a stack in memory for each
// member; run_stencil3 drains them.
template <class Source, class Reach, class F>
struct volume_source {
  using voxel_types = typename value_types<Source>::type;

  bordered<Source> volume;
  F f;

  [[nodiscard]] FURROW_HOST_DEVICE shape3 shape() const { return size_of_part(volume.region); }
  // Where a value's voxel lies in the volume.
  [[nodiscard]] FURROW_HOST_DEVICE index3 in_volume(index3 at) const {
    return {volume.region.layer + at.layer, volume.region.row + at.row, volume.region.col + at.col};
  }

  // The value for a voxel of the volume, straight from memory, in a sink's form; two functions for
  // the reason given in invoke.hpp.
  template <class Sink>
  [[nodiscard]] auto compute_on_host(index3 at) const {
    return is_inner(at) ? on_host<typename Sink::form, true>(at, each_member{})
                        : on_host<typename Sink::form, false>(at, each_member{});
  }
#ifdef __CUDACC__
  template <class Sink>
  __device__ __forceinline__ auto compute(index3 at) const {
    return is_inner(at) ? on_device<typename Sink::form, true>(at, each_member{})
                        : on_device<typename Sink::form, false>(at, each_member{});
  }
#endif

 private:
  using each_member = typename voxel_types::indices;

  // Whether nothing within reach lies outside.
  [[nodiscard]] FURROW_ACCESSOR bool is_inner(index3 at) const {
    constexpr index_t deep = Reach::layer_radius;
    constexpr rect around = Reach{}.bounds();
    return lies_within({at.layer - deep, at.row + around.row, at.col + around.col, 2 * deep + 1,
                        around.rows, around.cols},
                       volume.shape());
  }

  template <bool Inner, std::size_t I>
  [[nodiscard]] FURROW_ACCESSOR auto window_of(index3 at) const {
    using around = volume_neighbours<item_t<I, voxel_types>>;
    auto const& voxels = detail::item<I>(volume.pixels.leaves);
    index3 const strides{voxels.layer_pitch, voxels.pitch, voxels.bytes};
    if constexpr (Inner) {
      return Reach{}(around(at, voxels.layer(at.layer).address(at.row, at.col), strides));
    } else {
      return Reach{}(around(at, voxels.data, strides, volume.shape(), volume.mode,
                            detail::member_of<I, voxel_types::size>(volume.outside)));
    }
  }

  template <class Form, bool Inner, std::size_t... I>
  [[nodiscard]] auto on_host(index3 at, std::index_sequence<I...> /*members*/) const {
    return detail::invoke_on_host<Form>(f, window_of<Inner, I>(at)...);
  }
#ifdef __CUDACC__
  template <class Form, bool Inner, std::size_t... I>
  __device__ __forceinline__ auto on_device(index3 at,
                                            std::index_sequence<I...> /*members*/) const {
    return detail::invoke_on_device<Form>(f, window_of<Inner, I>(at)...);
  }
#endif
};

}  // namespace furrow::detail::inline FURROW_MODE

// A stencil as a leaf of a source.

namespace furrow::detail {
inline namespace FURROW_MODE {

// f(reach(pixel)) as a T, for the pixels of the image's region. The last stencil of a chain has a T
// of void, and the sink gives the form.
template <class T, class Source, class Reach, class F>
struct lazy_stencil {
  using value_type = T;
  using source_type = Source;
  static constexpr int bytes = 0;

  bordered<Source> image;
  Reach reach;
  F f;

  [[nodiscard]] FURROW_HOST_DEVICE Source const& input() const { return image.pixels; }
};

// next(f(arguments) as a T): a stencil's function, and the projection of the source that it is in.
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
