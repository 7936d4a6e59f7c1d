// Borders by folding a step at a time, independently of the library's arithmetic.
#pragma once

#include <array>
#include <furrow/core/border.hpp>

#include "support/arena.hpp"

inline constexpr std::array all_borders{fw::border::constant, fw::border::clamp, fw::border::wrap,
                                        fw::border::symmetric, fw::border::mirror};

/// -1 where the constant applies.
FURROW_HOST_DEVICE inline index_t fold(index_t i, index_t size, fw::border mode) {
  while (i < 0 || i >= size) {
    switch (mode) {
      case fw::border::constant:
        return -1;
      case fw::border::clamp:
        return i < 0 ? 0 : size - 1;
      case fw::border::wrap:
        i += i < 0 ? size : -size;
        break;
      case fw::border::symmetric:
        i = i < 0 ? -1 - i : 2 * size - 1 - i;
        break;
      case fw::border::mirror:
        i = size == 1 ? 0 : i < 0 ? -i : 2 * size - 2 - i;
        break;
    }
  }
  return i;
}

template <class T, class Space>
T read_bordered(placed<T, Space> const& image, index_t row, index_t col, fw::borders mode,
                T const& outside) {
  index_t const r = fold(row, image.view.rows(), mode.rows);
  index_t const c = fold(col, image.view.cols(), mode.cols);
  return r < 0 || c < 0 ? outside : image(r, c);
}
