// The threads of a block that share a row, and the part of the row that is theirs.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/block.cuh>
#include <furrow/kernel/geometry.hpp>

namespace furrow::detail::inline FURROW_MODE {

struct row_threads {
  int lane;
  int lanes;
  int index;  // of the row, in the block's tile

  __device__ explicit row_threads(int lane_bits)
      : lane(thread_id() & ((1 << lane_bits) - 1)),
        lanes(1 << lane_bits),
        index(thread_id() >> lane_bits) {}
};

// The packets of a row that fall in one tile. The row's first tile also takes its head and tail.
template <int Length>
struct row_share {
  index_t first_col;
  int packets;
  int edges;

  __device__ row_share(tile_shape const& tile, index_t tile_col, index_t cols, int to_align) {
    row_parts const parts = split_row(cols, to_align, Length);
    index_t const skipped = tile_col * tile.packets();
    first_col = parts.head + skipped * Length;
    packets = static_cast<int>(clamped(parts.packets - skipped, 0, tile.packets()));
    edges = tile_col == 0 ? parts.head + parts.tail : 0;
    head_ = parts.head;
    body_ = parts.packets * Length;
  }

  [[nodiscard]] __device__ index_t edge_col(int e) const { return e < head_ ? e : body_ + e; }

 private:
  int head_;
  index_t body_;
};

}  // namespace furrow::detail::inline FURROW_MODE
