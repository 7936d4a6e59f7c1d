// Correlation with separable weights in one pass. A block goes down a strip of the image. Each step
// sums its rows across, into a ring in shared memory, and then sums the ring down while the next
// rows load. So no row is summed twice within a block.
#pragma once

#include <cuda_runtime.h>

#include <furrow/core/saturate.hpp>
#include <furrow/filter/detail/channel_tile.cuh>
#include <furrow/filter/detail/ring_geometry.hpp>
#include <furrow/filter/detail/weight_run.cuh>

namespace furrow::detail::inline FURROW_MODE {

template <class T, class Out>
struct by_ring {
  using real = weight_t<T, Out>;
  using ring = ring_shape<real>;
  static constexpr int blocks = tuning::ring_blocks;

  filter_batch<T, Out> batch;
  shape2 size;
  ring_plan plan;
  real weights[2 * ring::most_weights] = {};  // across, and then down
  layer_tiles tiles{{batch.shape().layers, batch.shape().rows, batch.width()},
                    {plan.rows, ring::width}};

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (!tiles.has(grid.tile())) return;
    index3 const corner = tiles.corner(grid.tile());
    bordered_image<T> const image = batch.image.layer(corner.layer);
    auto const rows = static_cast<int>(lesser(image.region.rows - corner.row, plan.rows));
    int const steps = ceil_div(rows + plan.lag * each, ring::step_rows);
    rect const bounds = anchored(size);
    channel_rect next{image.region.row + bounds.row + corner.row,
                      (image.region.col + bounds.col) * count + corner.col, ring::step_rows,
                      ring::width + (static_cast<int>(size.cols) - 1) * count};

    if (thread_id() < 2 * ring::most_weights) runs()[thread_id()] = weights[thread_id()];
    int newest = 0;  // the chunk of the ring that takes a step's first row
#pragma unroll 1
    for (int step = 0; step <= steps; ++step) {
      if (step < steps) tile().start_load(image, next, to_real<real>{});
      next.row += ring::step_rows;

      // This thread's chunk of the output, of those that the last step has completed.
      int const mine = uniform_warp_id() / (ring::width / warp_size);
      int const top = ((step - 1) * ring::step_chunks + mine - plan.lag) * each;
      if (top >= 0 && top < rows) {
        real sums[each] = {};
        sum_down(sums, wrapped(newest + mine));
        detail::store_column<each>(
            batch.out.layer(corner.layer), {corner.row + rows, batch.width()},
            {corner.row + top, corner.col + thread_id() % ring::width},
            [&](int i) { return furrow::saturate<channel_t<Out>>(sums[i]); });
      }
      if (step == steps) break;

      await_async_copies();
      __syncthreads();
      sum_across(wrapped(newest + lane_id() / each));
      newest = wrapped(newest + ring::step_chunks);
      __syncthreads();
    }
  }

 private:
  static constexpr int count = channel_count<T>;
  static constexpr int each = ring::each;
  using step_tile =
      channel_tile<real, ring::step_rows / warps_per_block, ring::width / warp_size + 1>;

  // Shared memory holds the weights, a step's pixels and the ring.
  [[nodiscard]] __device__ static real* runs() { return dynamic_shared<real>(); }
  [[nodiscard]] __device__ step_tile tile() const {
    return {runs() + 2 * ring::most_weights, plan.pitch};
  }
  [[nodiscard]] __device__ real* chunk(int which) const {
    return tile().words + ring::step_rows * plan.pitch + which * each * ring::ring_pitch;
  }

  [[nodiscard]] __device__ int wrapped(int which) const {
    int const chunks = plan.lag + ring::step_chunks;
    return which < chunks ? which : which - chunks;
  }

  // A lane takes a row of the step, which lies in chunk `which`, and a warp some of its channels.
  __device__ __forceinline__ void sum_across(int which) const {
    real const* const row = tile().words + lane_id() * plan.pitch + warp_id() * each;
    real sums[each] = {};
#pragma unroll 1
    for (int k = 0; k < static_cast<int>(size.cols); k += run_length) {
      detail::add_run<count>(sums, runs() + k, [&](int i) { return row[k * count + i]; });
    }
    real* const to = chunk(which) + lane_id() % each * ring::ring_pitch + warp_id() * each;
#pragma unroll
    for (int i = 0; i < each; ++i) to[i] = sums[i];
  }

  // A thread takes a column, from chunk `first` on.
  __device__ __forceinline__ void sum_down(real (&sums)[each], int first) const {
    constexpr int passed = run_length / each;
#pragma unroll 1
    for (int k = 0; k < static_cast<int>(size.rows); k += run_length) {
      real const* reached[passed + 1];
#pragma unroll
      for (int j = 0; j <= passed; ++j) {
        if (j != 0) first = wrapped(first + 1);
        reached[j] = chunk(first) + thread_id() % ring::width;
      }
      detail::add_run<1>(sums, runs() + ring::most_weights + k,
                         [&](int i) { return reached[i / each][i % each * ring::ring_pitch]; });
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
