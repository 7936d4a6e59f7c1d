// Grid and block dimensions within CUDA's limits, for furrow's kernels and for users'. These are
// pure functions, so they are tested without a GPU.
#pragma once

#include <furrow/block/geometry.hpp>

namespace furrow::detail {

struct grid_size {
  unsigned x;
  unsigned y;
  unsigned z;
};

inline constexpr grid_size max_grid{0x7FFFFFFF, 0xFFFF, 0xFFFF};

// Calls launch(first tile, grid) until the grids cover `tiles`, a block for each. One grid suffices
// below about 2^40 elements. The tile's column is x. Its row is z * grid.y + y, which may overshoot
// the last row of tiles.
template <class Launch>
void for_each_grid(shape2 tiles, Launch launch, grid_size limit = max_grid) {
  index_t const most_down = index_t{limit.y} * limit.z;
  for (index_t row = 0; row < tiles.rows; row += most_down) {
    index_t const down = min(tiles.rows - row, most_down);
    index_t const layers = ceil_div(down, limit.y);
    for (index_t col = 0; col < tiles.cols; col += limit.x) {
      launch(index2{row, col}, grid_size{static_cast<unsigned>(min(tiles.cols - col, limit.x)),
                                         static_cast<unsigned>(ceil_div(down, layers)),
                                         static_cast<unsigned>(layers)});
    }
  }
}

// The dimensions for a user's kernel. Rows are CUDA's y, and columns its x.
struct launch_shape {
  shape2 grid;
  shape2 block;
};

// The shape of a block of up to `threads` threads that is no wider than a row of `shape` needs.
constexpr shape2 block_for(shape2 shape, int threads) {
  int lanes = threads;
  while (shape.rows > 1 && lanes > 1 && lanes / 2 >= shape.cols) lanes /= 2;
  return {threads / lanes, lanes};
}

// A grid that covers as much of a non-empty `shape` as `most_blocks` blocks can.
constexpr launch_shape cover(shape2 shape, shape2 block, index_t most_blocks) {
  index_t const across = min(ceil_div(shape.cols, block.cols), min(most_blocks, max_grid.x));
  index_t const down = min(ceil_div(shape.rows, block.rows), min(most_blocks / across, max_grid.y));
  return {{down, across}, block};
}

// A thread for each position, as far as one grid allows. gridDim.y is at most 65,535, so a tall
// shape gets taller blocks.
constexpr launch_shape cover_all(shape2 shape, int threads) {
  shape2 block = block_for(shape, threads);
  if (shape.rows <= index_t{threads} * max_grid.y) {
    while (shape.rows > block.rows * max_grid.y)
      block = {threads / (block.cols / 2), block.cols / 2};
  }
  return cover(shape, block, INT64_MAX);
}

}  // namespace furrow::detail
