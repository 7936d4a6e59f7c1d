#pragma once

#include <cstddef>
#include <furrow/kernel/invoke.hpp>
#include <furrow/stencil/detail/reach.hpp>
#include <type_traits>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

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
