// How a shape is cut into tiles, one per block. These are pure functions, tested without a GPU.
#pragma once

#include <furrow/block/geometry.hpp>

namespace furrow::detail::tuning {
// About the threads that a large GPU keeps resident: one wave. Tiles shrink until the work
// fills a wave, since idle SMs cost more than long tiles save.
inline constexpr index_t resident_threads = 1 << 18;
// Up to this many elements, launch latency hides the cost of scalar accesses, and a costly function
// gains from having a thread per element.
inline constexpr index_t small_work_elements = 1 << 19;
// The most tiles of a counted input per block. With more, a thread's float sum loses precision.
inline constexpr index_t max_tiles_per_block = 64;
// The fewest threads along a row whose packets cover a cache line, so that accesses coalesce.
inline constexpr int min_coalesced_lanes = 8;
// A function that holds a sampler may read along slanted lines, which hit L1 best in compact tiles.
// The border makes their cost uneven, so they grow from this width to the largest only if the work
// still has `sampling_waves` waves.
inline constexpr int sampling_tile_cols = 64;
inline constexpr int max_sampling_tile_cols = 128;
inline constexpr int sampling_waves = 3;
}  // namespace furrow::detail::tuning

namespace furrow::detail {

struct tiling {
  tile_shape each;
  shape2 tiles;  // how many cover the data
};

// Tiles for a shape that is not empty, with packets of `length` elements. The steps are halved from
// max_steps towards min_steps until there are enough threads to fill the GPU.
constexpr tiling plan_tiles(shape2 shape, int length, int min_steps, int max_steps) {
  index_t const packets = max<index_t>(shape.cols / length, 1);
  int steps = max_steps;
  while (steps > min_steps && shape.rows * packets < steps * tuning::resident_threads) steps /= 2;

  // One access by a row's threads covers a cache line, or the whole row if that is shorter.
  index_t const accesses = shape.cols / length + shape.cols % length;
  index_t const least_lanes =
      min<index_t>(accesses, length == 1 ? warp_size : tuning::min_coalesced_lanes);
  int const lane_bits = ceil_log2(clamp(ceil_div(packets, steps), least_lanes, block_size));

  tile_shape const each{lane_bits, steps};
  return {each, {ceil_div(shape.rows, each.rows()), ceil_div(packets, each.packets())}};
}

// The same with few threads per row, so that a warp and a block each cover a compact area.
constexpr tiling plan_compact_tiles(shape2 shape, int length) {
  constexpr int lanes = tuning::min_coalesced_lanes;
  index_t const packets = max<index_t>(shape.cols / length, 1);
  tile_shape each{ceil_log2(lanes), max(tuning::max_sampling_tile_cols / (lanes * length), 1)};
  for (; each.steps > 1; each.steps /= 2) {
    int const waves =
        each.packets() * length > tuning::sampling_tile_cols ? tuning::sampling_waves : 1;
    if (shape.rows * packets / each.steps >= waves * tuning::resident_threads) break;
  }
  return {each, {ceil_div(shape.rows, each.rows()), ceil_div(packets, each.packets())}};
}

// A tile of one step over a 2D range of `threads` that is not empty. It is 2^usual_lane_bits
// threads wide, unless the range has too few columns or rows to fill such a tile.
constexpr tile_shape fitting_tile(shape2 threads, int usual_lane_bits) {
  int const lane_bits = min(usual_lane_bits, ceil_log2(threads.cols));
  return {max(lane_bits, block_bits - ceil_log2(threads.rows)), 1};
}

// The number of blocks, a power of two, for a counted input whose bound would fill `tiles` tiles.
constexpr index_t blocks_for_counted(index_t tiles) {
  return index_t{1} << ceil_log2(max(min(tiles, tuning::persistent_blocks),
                                     ceil_div(tiles, tuning::max_tiles_per_block)));
}

// Whether there are too few elements to fill the GPU with packets or patches. Only speed depends on
// this and on is_thin_work: the main kernels are correct for every shape.
constexpr bool is_small_work(shape2 shape, index_t most = tuning::small_work_elements) {
  return shape.rows * shape.cols <= most;
}

// Whether there are too few rows or columns to keep a tile's threads busy, and a flat_order fits.
constexpr bool is_thin_work(shape2 shape, shape2 least) {
  return (shape.rows < least.rows || shape.cols < least.cols) &&
         shape.rows * shape.cols <= flat_order::max_size;
}

}  // namespace furrow::detail
