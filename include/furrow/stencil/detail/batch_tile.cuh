// Loads the tile of a small window from a layer of a batch. There most tiles lie at an edge, which
// shared_tile::load takes several times as many instructions for as this does.
#pragma once

#include <cuda_runtime.h>

#include <furrow/stencil/detail/tile.cuh>

namespace furrow::detail::inline FURROW_MODE {

template <class T, class Reach>
class batch_loader {
 public:
  explicit batch_loader(stored_image<3, T> const& batch)
      : map_row_(batch.shape().rows, batch.mode.rows),
        map_col_(batch.shape().cols, batch.mode.cols),
        applies_(is_near<Reach>(face(batch.shape()), batch.leaf().pitch) &&
                 lies_within(batch.region, batch.shape()) && batch.region.cols % length == 0 &&
                 is_aligned(batch.leaf(), batch.region.col, width)) {}

  // Whether the region's rows are whole packets at aligned addresses, and its borders near.
  [[nodiscard]] __device__ bool applies() const { return applies_; }

  // Fills what `rows` x `cols` pixels at `corner` of the image reach. They go to `first`, in a tile
  // of Pitch that holds up to Rows x Cols before it is folded. Is a barrier.
  template <int Rows, int Cols, int Pitch>
  __device__ __forceinline__ void load(lane_group threads, bordered_image<T> const& image,
                                       index2 corner, int rows, int cols, T* first) const {
    constexpr int down = block_size / (Cols / length);
    constexpr int radius = Reach::row_radius;
    int const across_bits = ceil_log2(Cols / length) - threads.folds;
    int const x = (threads.rank() & ((1 << across_bits) - 1)) * length;
    auto const top = static_cast<int>(corner.row);
    auto const left = static_cast<int>(corner.col);
    auto const pixel = [&](int row, int col) {
      return detail::near_address(image.leaf(), row, col);
    };

#pragma unroll
    for (int step = 0; step < Rows + 2 * radius; step += down) {
      int const y = (threads.rank() >> across_bits) + step - radius;
      if (y >= rows + radius || x >= cols) break;
      T* const to = first + y * Pitch + x;
      if (int const row = map_row_(top + y); row != no_pixel) [[likely]] {
#pragma unroll
        for (int i = 0; i < packet<T, length>::bytes; i += width) {
          async_copy_word<width>(detail::as_bytes(to) + i,
                                 detail::as_bytes(pixel(row, left + x)) + i);
        }
      } else {
#pragma unroll 1
        for (int i = 0; i < length; ++i) detail::put(to + i, image.outside);
      }
    }

    // A thread for each side of each row.
#pragma unroll 1
    for (int i = threads.rank(); i < 2 * (rows + 2 * radius); i += threads.size()) {
      int const y = i / 2 - radius;
      int const row = map_row_(top + y);
      int const side = i % 2 == 0 ? -Reach::col_radius : cols;
#pragma unroll
      for (int j = 0; j < Reach::col_radius; ++j) {
        int const col = map_col_(left + side + j);
        detail::put(first + y * Pitch + side + j,
                    (row | col) < 0 ? T(image.outside) : T(*pixel(row, col)));
      }
    }
    await_async_copies();
    __syncthreads();
  }

 private:
  static constexpr int length = tile_packet_length<T>;
  static constexpr int width = packet<T, length>::width;

  near_border map_row_;
  near_border map_col_;
  bool applies_;
};

}  // namespace furrow::detail::inline FURROW_MODE
