// Correlation with one row of weights, of any length. A lane takes one channel of one row, and a
// thread keeps the sums of consecutive pixels.
#pragma once

#include <cuda_runtime.h>

#include <furrow/core/saturate.hpp>
#include <furrow/filter/detail/channel_store.cuh>
#include <furrow/filter/detail/channel_tile.cuh>
#include <furrow/filter/detail/thread_sums.cuh>
#include <furrow/kernel/narrowing.hpp>

namespace furrow::detail::inline FURROW_MODE {

struct line_memory;

template <class T, class Out>
struct by_lines {
  using real = weight_t<T, Out>;
  static constexpr int blocks = tuning::panel_blocks;

  filter_batch<T, Out> batch;
  weight_table<real> weights;
  layer_tiles tiles{batch.shape(), {lines::pixels, cols}};

  [[nodiscard]] int shared_bytes() const { return lines::pixels * pitch * size_of<real>; }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (!tiles.has(grid.tile())) return;
    index3 const corner = tiles.corner(grid.tile());
    bordered_image<T> const image = batch.image.layer(corner.layer);
    index2 const origin{image.region.row + corner.row,
                        image.region.col + anchored(weights.size).col + corner.col};

    channel_tile<real, count == 1 ? 4 : 1, count == 1 ? 3 : 9> const tile{
        dynamic_shared<real, line_memory>(), pitch};
    straight_line<real, count> const line{detail::settled_in_shared(
        tile.words + lines::pixel() * pitch + warp_id() * each * count + lines::channel())};

    real totals[each];
    thread_sums<T, real, each, weights_shape::one_row> sums(totals);
    sums.compute(weights, [&] {
#pragma unroll 1
      for (index_t first = 0; first < weights.size.cols; first += most_weights) {
        auto const wide =
            static_cast<int>(lesser<index_t>(weights.size.cols - first, most_weights));
        __syncthreads();
        tile.start_load(
            image,
            {origin.row, (origin.col + first) * count, lines::pixels, (cols + wide - 1) * count},
            to_real<real>{});
        await_async_copies();
        __syncthreads();
#pragma unroll 1
        for (int k = 0; k < wide; k += run_length) {
          sums.template add<0>(weights, first + k, lesser(wide - k, run_length), 1, line.from(k));
        }
      }
    });
    lines::store_as_rows(sums.at, tile.words, batch.out.layer(corner.layer), face(batch.shape()),
                         {corner.row, corner.col},
                         [](real sum) { return detail::saturate_checked<channel_t<Out>>(sum); });
  }

 private:
  static constexpr int count = channel_count<T>;
  using lines = lane_lines<count>;
  static constexpr int each = tuning::line_sum_bytes / size_of<real>;
  static constexpr int cols = warps_per_block * each;
  static constexpr int most_weights = cols / 4 * 3;  // the most with which a tile fits 64 KiB
  static constexpr int pitch = lines::pitch(cols + most_weights);
};

}  // namespace furrow::detail::inline FURROW_MODE
