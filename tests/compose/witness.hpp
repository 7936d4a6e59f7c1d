// A stencil function that reports any neighbourhood which is not the true one.
#pragma once

#include "compose/picture.hpp"

/// What a pixel holds after so many stages. Never 0, and never the constant.
__host__ __device__ inline u32 stamp(index_t row, index_t col, u32 stage) {
  return static_cast<u32>((stage + 1) << 24U | row << 12U | col);
}

inline constexpr u32 stamp_outside = 7;

template <int R>
struct witness {
  fw::shape2 shape;
  fw::borders mode;
  int* lies;

  __host__ __device__ u32 operator()(fw::window<u32, R> w) const {
    auto const [row, col] = w.index();
    u32 const stage = (w(0, 0) >> 24U) - 1;
    bool is_true = row >= 0 && row < shape.rows && col >= 0 && col < shape.cols;
    for (int i = 0; is_true && i < (2 * R + 1) * (2 * R + 1); ++i) {
      int const drow = i / (2 * R + 1) - R;
      int const dcol = i % (2 * R + 1) - R;
      index_t const r = fold(row + drow, shape.rows, mode.rows);
      index_t const c = fold(col + dcol, shape.cols, mode.cols);
      is_true = w(drow, dcol) == (r < 0 || c < 0 ? stamp_outside : stamp(r, c, stage));
    }
    if (!is_true) *lies = 1;
    return stamp(row, col, stage + 1);
  }
};

/// The same for a map.
struct map_witness {
  int* lies;

  __host__ __device__ u32 operator()(u32 pixel, fw::index2 at) const {
    if (pixel >> 24U == 0 || pixel != stamp(at.row, at.col, (pixel >> 24U) - 1)) *lies = 1;
    return pixel;
  }
};

inline picture<u32> stamps(fw::shape2 shape, u32 stage) {
  return picture_of<u32>(shape, [&](index_t row, index_t col) { return stamp(row, col, stage); });
}
