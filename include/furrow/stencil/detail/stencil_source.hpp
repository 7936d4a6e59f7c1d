#pragma once

#include <cstddef>
#include <furrow/kernel/invoke.hpp>
#include <furrow/stencil/detail/batch.hpp>
#include <furrow/stencil/detail/reach.hpp>
#include <furrow/stencil/detail/traits.hpp>
#include <utility>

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

}  // namespace furrow::detail::inline FURROW_MODE
