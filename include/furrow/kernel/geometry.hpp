// How rows are cut into packets, and packets into tiles. Pure functions, so tested without a GPU.
#pragma once

#include <cstdint>
#include <furrow/core/detail/arithmetic.hpp>
#include <furrow/kernel/tuning.hpp>
#include <initializer_list>

namespace furrow::detail {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = ~0U;

inline constexpr int block_bits = tuning::block_bits;
inline constexpr int block_size = 1 << block_bits;
inline constexpr int warps_per_block = block_size / warp_size;

// The widest load or store of one thread.
inline constexpr int vector_bytes = 16;
inline constexpr int cache_line_bytes = 128;

// Rows start on a cache line, unless that would double the array or more.
constexpr index_t aligned_pitch(index_t row_bytes) {
  constexpr index_t line = cache_line_bytes;
  return row_bytes <= line / 2 || row_bytes > INT64_MAX - line ? row_bytes
                                                               : round_up(row_bytes, line);
}

// A packet is the run of elements that one thread moves at once. Its length, a power of two, is the
// least that makes the widest leaf, and each oddly sized one, a whole number of `word_bytes`.
// Leaves of size 0 are not in memory.
constexpr int packet_length(int word_bytes, std::initializer_list<int> element_sizes) {
  int widest = 0;
  for (int const size : element_sizes) widest = greater(widest, size);
  int length = 1;
  for (int const size : element_sizes) {
    if (size != 0 && (size == widest || size != lowest_bit(size))) {
      length = greater(length, word_bytes / lowest_bit(size));
    }
  }
  while (length > 1 && length * widest > tuning::max_packet_bytes) length /= 2;
  return length;
}

// The widest word that divides a packet of `bytes` bytes.
FURROW_HOST_DEVICE constexpr int word_width(int bytes) {
  return lesser(lowest_bit(bytes), vector_bytes);
}

// How many elements from `address` lies the first that starts a word of its packet. Where none
// does, as for pairs of floats at an odd multiple of 4, any count below `length` serves.
FURROW_HOST_DEVICE constexpr int elements_to_align(std::uintptr_t address, int size, int length) {
  auto const width = static_cast<unsigned>(word_width(size * length));
  auto const unit = static_cast<unsigned>(word_width(size));
  // Solves count * odd = missing / unit modulo width / unit. Modulo 16, odd^4 is 1.
  unsigned const odd = static_cast<unsigned>(size) / unit;
  unsigned const missing = (0U - static_cast<unsigned>(address)) % width;
  return static_cast<int>(missing / unit * (odd * odd * odd) % (width / unit));
}

// A row is `head` single elements, then `packets` whole packets, then `tail` single elements.
struct row_parts {
  int head;
  index_t packets;
  int tail;
};

FURROW_HOST_DEVICE constexpr row_parts split_row(index_t cols, int to_align, int length) {
  auto const head = static_cast<int>(lesser<index_t>(to_align, cols));
  auto const rest = static_cast<std::uint64_t>(cols - head);  // unsigned: a shift and a mask
  auto const each = static_cast<std::uint64_t>(length);
  return {head, static_cast<index_t>(rest / each), static_cast<int>(rest % each)};
}

// A block's tile. Each of its rows has lanes() threads, which take up to `steps` packets each,
// lanes() apart.
struct tile_shape {
  int lane_bits;
  int steps;

  [[nodiscard]] FURROW_HOST_DEVICE constexpr int lanes() const { return 1 << lane_bits; }
  [[nodiscard]] FURROW_HOST_DEVICE constexpr int rows() const { return block_size >> lane_bits; }
  [[nodiscard]] FURROW_HOST_DEVICE constexpr int packets() const { return steps << lane_bits; }
};

struct tiling {
  tile_shape each;
  shape2 tiles;  // how many cover the data
};

// For a shape that is not empty, and packets of `length` elements.
constexpr tiling plan_tiles(shape2 shape, int length, int min_steps, int max_steps) {
  index_t const packets = greater<index_t>(shape.cols / length, 1);
  int steps = max_steps;
  while (steps > min_steps && shape.rows * packets < steps * tuning::resident_threads) steps /= 2;

  // A row's threads cover a cache line in one access, or else the whole row.
  index_t const accesses = shape.cols / length + shape.cols % length;
  index_t const least_lanes =
      lesser<index_t>(accesses, length == 1 ? warp_size : tuning::least_row_lanes);
  int const lane_bits = ceil_log2(clamped(ceil_div(packets, steps), least_lanes, block_size));

  tile_shape const each{lane_bits, steps};
  return {each, {ceil_div(shape.rows, each.rows()), ceil_div(packets, each.packets())}};
}

// The same with few lanes to a row, so that a warp and a block each cover a compact area.
constexpr tiling plan_compact_tiles(shape2 shape, int length, int max_steps) {
  index_t const packets = greater<index_t>(shape.cols / length, 1);
  tile_shape each{ceil_log2(tuning::least_row_lanes), max_steps};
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
  int const lane_bits = lesser(usual_lane_bits, ceil_log2(threads.cols));
  return {greater(lane_bits, block_bits - ceil_log2(threads.rows)), 1};
}

// The blocks, a power of two, that share the live part of a counted input of so many tiles.
constexpr index_t sharing_blocks(index_t tiles) {
  return index_t{1} << ceil_log2(greater(lesser(tiles, tuning::looping_blocks),
                                         ceil_div(tiles, tuning::most_tiles_in_share)));
}

struct grid_size {
  unsigned x;
  unsigned y;
  unsigned z;
};

inline constexpr grid_size max_grid{0x7FFFFFFF, 0xFFFF, 0xFFFF};

// Calls launch(first tile, grid) until the grids cover `tiles`: once, below about 2^40 elements.
// x counts tiles across; z * grid.y + y counts them down, and may overshoot the last row of tiles.
template <class Launch>
void for_each_grid(shape2 tiles, Launch launch, grid_size limit = max_grid) {
  index_t const most_down = index_t{limit.y} * limit.z;
  for (index_t row = 0; row < tiles.rows; row += most_down) {
    index_t const down = lesser(tiles.rows - row, most_down);
    index_t const layers = ceil_div(down, limit.y);
    for (index_t col = 0; col < tiles.cols; col += limit.x) {
      launch(index2{row, col}, grid_size{static_cast<unsigned>(lesser(tiles.cols - col, limit.x)),
                                         static_cast<unsigned>(ceil_div(down, layers)),
                                         static_cast<unsigned>(layers)});
    }
  }
}

}  // namespace furrow::detail
