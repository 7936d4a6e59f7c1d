// Correlation with weights of any shape. A thread keeps the sums of a column of channels, and takes
// the weights a column at a time. Where they reach farther than a tile, they come in panels, each
// with a tile of its own.
#pragma once

#include <cuda_runtime.h>

#include <furrow/core/saturate.hpp>
#include <furrow/filter/detail/channel_store.cuh>
#include <furrow/filter/detail/channel_tile.cuh>
#include <furrow/filter/detail/thread_sums.cuh>
#include <furrow/kernel/narrowing.hpp>

namespace furrow::detail::inline FURROW_MODE {

struct panel_memory;

template <class T, class Out, weights_shape Shape>
struct by_panels {
  using real = weight_t<T, Out>;
  static constexpr int blocks = tuning::panel_blocks;

  filter_batch<T, Out> batch;
  weight_table<real> weights;
  layer_tiles tiles{{batch.shape().layers, batch.shape().rows, batch.width()}, {rows, width}};

  [[nodiscard]] int shared_bytes() const {
    return (rows + static_cast<int>(lesser<index_t>(weights.size.rows, run_length)) - 1) * pitch *
           size_of<real>;
  }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (!tiles.has(grid.tile())) return;
    index3 const corner = tiles.corner(grid.tile());
    bordered_image<T> const image = batch.image.layer(corner.layer);
    shape2 const size = weights.size;
    rect const bounds = anchored(size);
    index2 const origin{image.region.row + bounds.row + corner.row,
                        (image.region.col + bounds.col) * count + corner.col};

    int const top = thread_id() / width * each;
    int const col = thread_id() % width;

    real const* const column =
        detail::settled_in_shared(dynamic_shared<real, panel_memory>() + top * pitch + col);

    auto* const to = detail::settled_in_global(
        detail::channels_in(batch.out.layer(corner.layer), corner.row + top) + corner.col + col);
    int const own_rows =
        corner.col + col < batch.width()
            ? static_cast<int>(clamped(image.region.rows - corner.row - top, 0, each))
            : 0;

    real totals[each];
    thread_sums<T, real, each, Shape> sums(totals);
    sums.compute(weights, [&] {
#pragma unroll 1
      for (index2 at{0, 0}; size.rows > at.row; at = next_panel(at)) {
        auto const high = static_cast<int>(lesser<index_t>(size.rows - at.row, run_length));
        auto const wide = static_cast<int>(lesser<index_t>(size.cols - at.col, panel_cols<T, Out>));
        __syncthreads();
        int const skipped = load(image, {origin.row + at.row, origin.col + at.col * count,
                                         rows + high - 1, width + (wide - 1) * count});
        sums.template add<count>(weights, at.col * weights.apart + at.row, high, wide,
                                 straight_line<real, pitch>{column + skipped});
      }
    });
    detail::store_column<each>(to, batch.out.pitch, own_rows, [&](int i) {
      return detail::saturate_checked<channel_t<Out>>(sums.at[i]);
    });
  }

 private:
  static constexpr int count = channel_count<T>;
  static constexpr int rows = tuning::panel_tile_rows;
  static constexpr int width = tuning::wide_tile_row_bytes / size_of<real>;
  static constexpr int each = rows * width / block_size;
  static constexpr int spare = vector_bytes / size_of<real>;
  static constexpr int pitch = width + panel_margin<real> + spare;

  // Returns how far from the start of the tile's rows `part` lies. Is a barrier.
  __device__ __forceinline__ static int load(bordered_image<T> const& image,
                                             channel_rect const& part) {
    channel_tile<real, 3, width / warp_size + 1> const tile{dynamic_shared<real, panel_memory>(),
                                                            pitch};
    int skipped = -1;
    if constexpr (std::is_same_v<channel_t<T>, real>)
      skipped = tile.start_vectors(image, part, spare);
    if (skipped < 0) tile.start_load(image, part, to_real<real>{});
    await_async_copies();
    __syncthreads();
    return greater(skipped, 0);
  }

  [[nodiscard]] __device__ index2 next_panel(index2 at) const {
    return at.col + panel_cols<T, Out> < weights.size.cols
               ? index2{at.row, at.col + panel_cols<T, Out>}
               : index2{at.row + run_length, 0};
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
