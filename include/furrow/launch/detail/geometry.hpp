// The grid for a user's kernel. Pure functions, so tested without a GPU.
#pragma once

#include <furrow/kernel/geometry.hpp>

namespace furrow::detail {

// Both are in rows and columns, which are y and x.
struct launch_shape {
  shape2 grid;
  shape2 block;
};

// Blocks of up to `threads`, no wider than a row needs.
constexpr shape2 block_for(shape2 shape, int threads) {
  int lanes = threads;
  while (shape.rows > 1 && lanes > 1 && lanes / 2 >= shape.cols) lanes /= 2;
  return {threads / lanes, lanes};
}

// For a shape that is not empty, in at most `most_blocks`.
constexpr launch_shape cover(shape2 shape, shape2 block, index_t most_blocks) {
  index_t const across = lesser(ceil_div(shape.cols, block.cols), lesser(most_blocks, max_grid.x));
  index_t const down =
      lesser(ceil_div(shape.rows, block.rows), lesser(most_blocks / across, max_grid.y));
  return {{down, across}, block};
}

// A thread for each position, wherever a grid can hold them. It has few rows, so a tall shape gets
// taller blocks.
constexpr launch_shape cover_all(shape2 shape, int threads) {
  shape2 block = block_for(shape, threads);
  if (shape.rows <= index_t{threads} * max_grid.y) {
    while (shape.rows > block.rows * max_grid.y)
      block = {threads / (block.cols / 2), block.cols / 2};
  }
  return cover(shape, block, INT64_MAX);
}

}  // namespace furrow::detail
