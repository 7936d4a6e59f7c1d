// How `sample` divides its work. Pure functions, so tested without a GPU.
#pragma once

#include <cstdint>
#include <furrow/stencil/detail/tile_geometry.hpp>
#include <furrow/stencil/pattern.hpp>
#include <optional>

namespace furrow::detail {

// A pattern small enough for a tile, as offsets from the corner of its bounds.
struct near_pattern {
  static constexpr index_t max_side = 256;

  struct tap {
    std::uint8_t row;
    std::uint8_t col;
  };

  int size;
  rect bounds;
  tap taps[pattern::max_size];

  static std::optional<near_pattern> of(pattern const& whole) {
    near_pattern made{static_cast<int>(whole.size()), bounds_of(whole), {}};
    if (greater(made.bounds.rows, made.bounds.cols) > max_side) return std::nullopt;
    for (int k = 0; k < made.size; ++k) {
      made.taps[k] = {static_cast<std::uint8_t>(whole[k].row - made.bounds.row),
                      static_cast<std::uint8_t>(whole[k].col - made.bounds.col)};
    }
    return made;
  }
};

// The packets in a row of a tile that must hold `cols` columns at any alignment. Three more than a
// multiple of eight, which puts nearby rows on different banks.
constexpr int tile_row_packets(index_t cols, int length) {
  auto const packets = static_cast<int>(ceil_div(cols + length - 1, length));
  return packets + ((3 - packets) & 7);
}

// A block of `sample` writes `rows` rows of a packet for each thread of a row.
struct sample_tiling {
  tiling plan;
  int rows;
  int row_packets;  // of the tile
  int shared_bytes;
};

// For an output of so many `layers` of `shape` samples of `size` bytes. Nothing if no tile fits, or
// if one would load many times the pixels that it uses.
inline std::optional<sample_tiling> plan_sample(shape2 shape, near_pattern const& taps, int size,
                                                int length, index_t layers = 1) {
  index_t const packets = greater<index_t>(shape.cols / length, 1);
  int lane_bits = ceil_log2(lesser<index_t>(packets, block_size));
  int rows = tuning::sample_steps * (block_size >> lane_bits);
  auto const pixels_across = [&] { return ceil_div((length << lane_bits) - 1, taps.size) + 1; };
  auto const tiles = [&] {
    return shape2{ceil_div(shape.rows, rows), ceil_div(packets, 1 << lane_bits)};
  };
  auto const row_packets = [&] {
    return tile_row_packets(pixels_across() + taps.bounds.cols - 1, length);
  };
  auto const tile_pixels = [&] { return (rows + taps.bounds.rows - 1) * row_packets() * length; };

  while (tile_pixels() * size > tuning::max_tile_bytes) {
    if (rows == 1 && lane_bits == 0) return std::nullopt;
    if (lane_bits > 0 && (rows == 1 || pixels_across() > 8 * rows)) {
      --lane_bits;
    } else {
      rows /= 2;
    }
  }
  if (tile_pixels() > tuning::max_pixels_per_sample * index_t{rows} * (length << lane_bits))
    return std::nullopt;
  while (rows > tuning::least_sample_steps * (block_size >> lane_bits) &&
         layers * tiles().rows * tiles().cols < tuning::least_sample_blocks)
    rows /= 2;
  return sample_tiling{
      {{lane_bits, 1}, tiles()}, rows, row_packets(), static_cast<int>(tile_pixels()) * size};
}

}  // namespace furrow::detail
