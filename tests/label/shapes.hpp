// Masks as functions of a position, which the tests and the benchmarks share.
#pragma once

#include <cstdint>
#include <furrow/core/index.hpp>

namespace shapes {

using furrow::index_t;

/// Bits that depend on all of the position.
FURROW_HOST_DEVICE inline std::uint32_t scatter(index_t row, index_t col) {
  auto bits = static_cast<std::uint64_t>(row << 32 ^ col) + 1;
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93;
  return static_cast<std::uint32_t>(bits >> 32);
}

FURROW_HOST_DEVICE inline bool noise(index_t row, index_t col, unsigned percent) {
  return scatter(row, col) % 100 < percent;
}

/// A disc of some size and place in each square of `side` pixels.
FURROW_HOST_DEVICE inline bool discs(index_t row, index_t col, index_t side) {
  index_t const bits = scatter(row / side, col / side);
  index_t const radius = side / 8 + bits % (side / 3);
  index_t const room = side - 2 * radius;
  index_t const y = row % side - radius - (bits >> 10) % room;
  index_t const x = col % side - radius - (bits >> 20) % room;
  return y * y + x * x < radius * radius;
}

/// One line, a pixel wide, that winds from the top left corner to the middle.
FURROW_HOST_DEVICE inline bool spiral(index_t row, index_t col, furrow::shape2 shape) {
  auto const least = [](index_t a, index_t b) { return a < b ? a : b; };
  index_t const ring = least(least(row, shape.rows - 1 - row), least(col, shape.cols - 1 - col));
  // Each ring is cut below its first pixel, and bridged to the next.
  return (ring % 2 == 0) != (row == ring + 1 && col == ring);
}

}  // namespace shapes
