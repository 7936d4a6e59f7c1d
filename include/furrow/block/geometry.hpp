// The size of a block, and how rows are cut into packets and tiles. None of it needs a GPU.
#pragma once

#include <furrow/core/numbers.hpp>

namespace furrow::detail::tuning {
// A block has 2^block_bits threads: few enough to fill any SM evenly, enough to amortize its start.
inline constexpr int block_bits = 8;
// The most blocks per SM that __launch_bounds__ asks for on an SM of under 2048 threads. That
// leaves each thread 128 registers, with which no kernel spills.
inline constexpr int small_sm_blocks = 2;
// The most bytes of one leaf that a thread holds in registers. Larger elements stay in memory.
inline constexpr int max_packet_bytes = 64;
// The largest grid for work whose size only the device knows. Each idle block costs 0.6 ns.
inline constexpr index_t persistent_blocks = 1024;
}  // namespace furrow::detail::tuning

namespace furrow::detail {

// The oldest architecture that this file is compiled for, such as 750, or 0 if that is unknown.
inline namespace FURROW_MODE {
#ifdef __CUDA_ARCH_LIST__
inline constexpr int oldest_architecture = min(__CUDA_ARCH_LIST__);
#else
inline constexpr int oldest_architecture = 0;
#endif
}  // namespace FURROW_MODE

inline constexpr int warp_bits = 5;
inline constexpr int warp_size = 1 << warp_bits;
inline constexpr int max_block_size = 1024;
inline constexpr unsigned all_lanes = ~0U;

inline constexpr int block_bits = tuning::block_bits;
inline constexpr int block_size = 1 << block_bits;
inline constexpr int warps_per_block = block_size / warp_size;
// As a kernel's blocks_per_sm: the compiler chooses the number of registers.
inline constexpr int any_occupancy = 0;

inline constexpr int cache_line_bytes = 128;

// The pitch that starts each row on a cache line, unless that would at least double the array.
FURROW_HOST_DEVICE constexpr index_t aligned_pitch(index_t row_bytes) {
  constexpr index_t line = cache_line_bytes;
  return row_bytes <= line / 2 || row_bytes > highest<index_t> - line ? row_bytes
                                                                      : round_up(row_bytes, line);
}

// A packet is the consecutive elements that a thread loads or stores with vectorized accesses. Its
// length is the least power of two that fills whole words of `word_bytes`, both for the widest
// element and for each whose size is no power of two. A size of 0 is a leaf that is not in memory.
FURROW_HOST_DEVICE constexpr int packet_length(int word_bytes,
                                               std::initializer_list<int> element_sizes) {
  int widest = 0;
  for (int const size : element_sizes) widest = max(widest, size);
  int length = 1;
  for (int const size : element_sizes) {
    if (size != 0 && (size == widest || size != lowest_bit(size))) {
      length = max(length, word_bytes / lowest_bit(size));
    }
  }
  while (length > 1 && length * widest > tuning::max_packet_bytes) length /= 2;
  return length;
}

// The bytes of the widest access that divides a packet of `bytes` bytes.
FURROW_HOST_DEVICE constexpr int word_width(int bytes) {
  return min(lowest_bit(bytes), vector_bytes);
}

// The number of elements of `size` bytes to skip from `address`, so that packets are aligned. If
// none does that, as for pairs of floats at an odd multiple of 4, it is any count below `length`.
FURROW_HOST_DEVICE constexpr int elements_to_align(std::uintptr_t address, int size, int length) {
  auto const width = static_cast<unsigned>(word_width(size * length));
  auto const unit = static_cast<unsigned>(word_width(size));
  // Solves count * odd = missing / unit modulo width / unit. Modulo 16, 1 / odd is odd^3.
  unsigned const odd = static_cast<unsigned>(size) / unit;
  unsigned const missing = (0U - static_cast<unsigned>(address)) % width;
  return static_cast<int>(missing / unit * (odd * odd * odd) % (width / unit));
}

// The positions [first, end) along an axis of a tile, or of a grid of tiles.
struct int_span {
  int first;
  int end;

  [[nodiscard]] FURROW_HOST_DEVICE int size() const { return end - first; }
  [[nodiscard]] FURROW_HOST_DEVICE bool has(int i) const { return i >= first && i < end; }
  [[nodiscard]] FURROW_HOST_DEVICE int_span within(int low, int high) const {
    return {max(first, low), min(end, high)};
  }
};

// A row is `head` single elements, then `packets` whole packets, then `tail` single elements.
struct row_parts {
  int head;
  index_t packets;
  int tail;
};

FURROW_HOST_DEVICE constexpr row_parts split_row(index_t cols, int to_align, int length) {
  auto const head = static_cast<int>(min<index_t>(to_align, cols));
  auto const rest = static_cast<std::uint64_t>(cols - head);  // unsigned: a shift and a mask
  auto const each = static_cast<std::uint64_t>(length);
  return {head, static_cast<index_t>(rest / each), static_cast<int>(rest % each)};
}

// A block's tile. Each of its rows has lanes() threads. In each of up to `steps` steps, they
// process lanes() consecutive packets, one each.
struct tile_shape {
  int lane_bits;
  int steps;

  [[nodiscard]] FURROW_HOST_DEVICE constexpr int lanes() const { return 1 << lane_bits; }
  [[nodiscard]] FURROW_HOST_DEVICE constexpr int rows() const { return block_size >> lane_bits; }
  [[nodiscard]] FURROW_HOST_DEVICE constexpr int packets() const { return steps << lane_bits; }
};

// The pixels per packet when an image tile is loaded into shared memory.
template <class T>
inline constexpr int tile_packet_length = packet_length(vector_bytes, {size_of<T>});

// How the columns [first, last) of such a tile are loaded. Packets [first_packet, last_packet) lie
// inside the image and are loaded whole. The first `left` and the last `right` columns are loaded
// one by one, through the border.
struct tile_cover {
  int first_packet;
  int last_packet;
  int left;
  int right;
};

// The tile's column 0 is the image's column `origin`.
FURROW_HOST_DEVICE constexpr tile_cover cover_columns(index_t origin, int first, int last,
                                                      index_t cols, int length) {
  int const reach = round_up(last, length);
  int const first_packet =
      max(first / length, ceil_div(static_cast<int>(clamp(-origin, 0, reach)), length));
  int const last_packet = static_cast<int>(clamp(cols - origin, 0, reach)) / length;
  if (last_packet <= first_packet) return {0, 0, last - first, 0};
  return {first_packet, last_packet, max(first_packet * length - first, 0),
          max(last - last_packet * length, 0)};
}

}  // namespace furrow::detail
