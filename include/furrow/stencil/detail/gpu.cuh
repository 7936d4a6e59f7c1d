// The stencil engine on the GPU: the fastest way that the reach and the shape allow. Each way loads
// pixels, computes values from them, and hands those to the sink.
#pragma once

#include <furrow/kernel/small_work.hpp>
#include <furrow/stencil/detail/patch_kernel.cuh>
#include <furrow/stencil/detail/pixel_kernel.cuh>
#include <furrow/stencil/detail/strip_kernel.cuh>

namespace furrow::detail::inline FURROW_MODE {

// Whether a thread for each pixel beats patches. It does where most of their tiles would be empty.
inline bool suits_pixels(shape2 shape, patch_tiling const& plan) {
  shape2 const least(plan.rows / tuning::thin_rows_divisor + 1,
                     plan.cols() / tuning::thin_cols_divisor + 1);
  return is_small_work(shape) || is_thin_work(shape, least);
}

template <class Call, class T, class Reach, class F, class Sink>
void run_stencil(Call const& call, gpu const& ex, stencil_source<T, Reach, F> const& from,
                 Sink const& sink) {
  shape2 const shape = from.shape();
  if (shape.rows == 0 || shape.cols == 0) return detail::drain_nothing(call, ex, sink);
  shape2 const pixel_tiles{1, ceil_div(shape.rows * shape.cols, block_size)};

  constexpr patch_tiling plan = patch_plan<T, Reach, F, typename Sink::stored_bytes>;
  if constexpr (plan.patch_rows != 0) {
    using near = by_pixels<T, Reach, F, Sink>;
    if (suits_pixels(shape, plan) && near::applies(from.image)) {
      detail::drain(call, ex, near{sink, from}, pixel_tiles);
    } else {
      detail::drain(call, ex, by_patches<T, Reach, F, Sink>{sink, from},
                    {ceil_div(shape.rows, plan.rows), ceil_div(shape.cols, plan.cols())});
    }
  } else if (!detail::drain_strips(call, ex, from, sink)) {
    detail::drain(call, ex, by_far_pixels<T, Reach, F, Sink>{sink, from}, pixel_tiles);
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
