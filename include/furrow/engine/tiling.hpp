// How the walk cuts a shape into tiles. Pure functions, so tested without a GPU.
#pragma once

#include <furrow/block/geometry.hpp>
#include <furrow/core/arithmetic.hpp>
#include <furrow/core/index.hpp>

namespace furrow::detail::tuning {
// About what a large GPU runs at once. With less work, threads matter more than steps.
inline constexpr index_t resident_threads = 1 << 18;
// Up to here the launch hides what single elements cost, and a costly function gains from the many
// more threads.
inline constexpr index_t small_work_elements = 1 << 19;
// Unless a share would then be more than so many tiles, which a thread's float sum could not take.
inline constexpr index_t most_tiles_in_share = 64;
// The threads of a row cover at least a cache line in one access.
inline constexpr int min_coalesced_lanes = 8;
// A function that holds a sampler may read along slanted lines, which L1 serves best in compact
// tiles. The image's border makes their cost uneven, so they grow beyond this width only while
// there are so many waves of them.
inline constexpr int sampling_tile_cols = 64;
inline constexpr int sampling_waves = 3;
}  // namespace furrow::detail::tuning

namespace furrow::detail {

struct tiling {
  tile_shape each;
  shape2 tiles;  // how many cover the data
};

// For a shape that is not empty, and packets of `length` elements.
constexpr tiling plan_tiles(shape2 shape, int length, int min_steps, int max_steps) {
  index_t const packets = max<index_t>(shape.cols / length, 1);
  int steps = max_steps;
  while (steps > min_steps && shape.rows * packets < steps * tuning::resident_threads) steps /= 2;

  // A row's threads cover a cache line in one access, or else the whole row.
  index_t const accesses = shape.cols / length + shape.cols % length;
  index_t const least_lanes =
      min<index_t>(accesses, length == 1 ? warp_size : tuning::min_coalesced_lanes);
  int const lane_bits = ceil_log2(clamp(ceil_div(packets, steps), least_lanes, block_size));

  tile_shape const each{lane_bits, steps};
  return {each, {ceil_div(shape.rows, each.rows()), ceil_div(packets, each.packets())}};
}

// The same with few lanes to a row, so that a warp and a block each cover a compact area.
constexpr tiling plan_compact_tiles(shape2 shape, int length, int max_steps) {
  index_t const packets = max<index_t>(shape.cols / length, 1);
  tile_shape each{ceil_log2(tuning::min_coalesced_lanes), max_steps};
  for (; each.steps > 1; each.steps /= 2) {
    int const waves =
        each.packets() * length > tuning::sampling_tile_cols ? tuning::sampling_waves : 1;
    if (shape.rows * packets / each.steps >= waves * tuning::resident_threads) break;
  }
  return {each, {ceil_div(shape.rows, each.rows()), ceil_div(packets, each.packets())}};
}

// A tile of one step over a grid of `threads` that is not empty. It has the usual lanes, unless the
// grid is too narrow or too low for that.
constexpr tile_shape fitting_tile(shape2 threads, int usual_lane_bits) {
  int const lane_bits = min(usual_lane_bits, ceil_log2(threads.cols));
  return {max(lane_bits, block_bits - ceil_log2(threads.rows)), 1};
}

// The blocks, a power of two, that share the live part of a counted input of so many tiles.
constexpr index_t sharing_blocks(index_t tiles) {
  return index_t{1} << ceil_log2(max(min(tiles, tuning::persistent_blocks),
                                     ceil_div(tiles, tuning::most_tiles_in_share)));
}

// When an engine leaves its main kernel for one that suits small or thin data. Only speed depends
// on the answers: the main kernels are right for every shape.

// Too few elements to fill the GPU with packets or patches.
constexpr bool is_small_work(shape2 shape, index_t most = tuning::small_work_elements) {
  return shape.rows * shape.cols <= most;
}

// Too few rows or columns to keep a tile's threads busy, and few enough elements for a flat_order.
constexpr bool is_thin_work(shape2 shape, shape2 least) {
  return (shape.rows < least.rows || shape.cols < least.cols) &&
         shape.rows * shape.cols <= flat_order::max_size;
}

}  // namespace furrow::detail
