#pragma once

#include <furrow/kernel/invoke.hpp>
#include <furrow/stencil/detail/reach.hpp>
#include <furrow/stencil/detail/traits.hpp>

namespace furrow::detail::inline FURROW_MODE {

// The values f(reach(pixel)) for the pixels of an image's region. It has no leaves to fetch from:
// it drains itself into a sink, by run_stencil.
template <class T, class Reach, class F>
struct stencil_source {
  bordered_image<T> image;
  Reach reach;
  F f;

  [[nodiscard]] FURROW_HOST_DEVICE shape2 shape() const {
    return {image.region.rows, image.region.cols};
  }
  // Where a value's pixel lies in the image.
  [[nodiscard]] FURROW_HOST_DEVICE index2 in_image(index_t row, index_t col) const {
    return {image.region.row + row, image.region.col + col};
  }

  // The value for a pixel, in a sink's form; two functions for the reason given in invoke.hpp.
  template <class Sink>
  [[nodiscard]] auto compute_on_host(neighbours<T> const& around) const {
    return detail::invoke_on_host<typename Sink::form>(f, argument(around));
  }
#ifdef __CUDACC__
  template <class Sink>
  __device__ __forceinline__ auto compute(neighbours<T> const& around) const {
    return detail::invoke_on_device<typename Sink::form>(f, argument(around));
  }
#endif

 private:
  static constexpr bool takes_neighbours = traits_of<F>.has_constant_offsets();

  [[nodiscard]] FURROW_ACCESSOR auto argument(neighbours<T> const& around) const {
    if constexpr (takes_neighbours) {
      return around;
    } else {
      return reach(around);
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
