// The stencil engine on the GPU: the fastest way that the reach and the shape allow. Each way loads
// pixels, computes values from them, and hands those to the sink.
#pragma once

#include <furrow/kernel/small_work.hpp>
#include <furrow/stencil/detail/patch_kernel.cuh>
#include <furrow/stencil/detail/pixel_kernel.cuh>
#include <furrow/stencil/detail/strip_kernel.cuh>

namespace furrow::detail::inline FURROW_MODE {

// Whether a thread for each pixel beats patches. It does where most of their tiles would be empty.
template <class Shape>
bool suits_pixels(Shape shape, patch_tiling const& plan) {
  index_t const least_rows = plan.rows / tuning::thin_rows_divisor + 1;
  index_t const least_cols = (plan.cols() >> plan.most_folds) / tuning::thin_cols_divisor + 1;
  return is_small_work(stacked(shape)) ||
         is_thin_work(stacked(shape), shape2(layers_of(shape) * least_rows, least_cols));
}

template <class Call, int Rank, class T, class Reach, class F, class Sink>
void run_stencil(Call const& call, gpu const& ex, stencil_source<Rank, T, Reach, F> const& from,
                 Sink const& sink) {
  if (count_of(from.shape()) == 0) return detail::drain_nothing(call, ex, sink);
  shape2 const pixel_tiles{1, ceil_div(count_of(from.shape()), block_size)};

  constexpr patch_tiling plan = patch_plan<Rank, T, Reach, F, typename Sink::stored_bytes>;
  if constexpr (plan.patch_rows != 0) {
    using pixels = by_pixels<Rank, T, Reach, F, Sink>;
    if (detail::suits_pixels(from.shape(), plan) && pixels::applies(from.image)) {
      detail::drain(call, ex, pixels{sink, from}, pixel_tiles);
    } else {
      by_patches<Rank, T, Reach, F, Sink> const body{sink, from};
      detail::drain(call, ex, body, body.tiles());
    }
  } else if (!detail::drain_strips(call, ex, from, sink)) {
    detail::drain(call, ex, by_far_pixels<Rank, T, Reach, F, Sink>{sink, from}, pixel_tiles);
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
