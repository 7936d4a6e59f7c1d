// A function of a window that depends on every byte of every pixel, and on its position.
#pragma once

#include "support/testing.hpp"

FURROW_EITHER_SIDE
template <int RowR, int ColR, class Read>
FURROW_HOST_DEVICE u32 hash_window(Read const& read, fw::index2 at) {
  auto hash = static_cast<u32>(at.row * 1009 + at.col);
  for (int drow = -RowR; drow <= RowR; ++drow) {
    for (int dcol = -ColR; dcol <= ColR; ++dcol) {
      auto const pixel = read(drow, dcol);
      for (std::size_t b = 0; b < sizeof pixel; ++b) {
        hash = hash * 31 + reinterpret_cast<u8 const*>(&pixel)[b];
      }
    }
  }
  return hash;
}
