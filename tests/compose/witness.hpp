// A stencil function that reports any neighbourhood which is not the true one.
#pragma once

#include "compose/picture.hpp"

/// What a pixel holds after so many stages. Never 0, and never the constant.
__host__ __device__ inline u32 stamp(index_t row, index_t col, u32 stage) {
  return static_cast<u32>((stage + 1) << 24U | row << 12U | col);
}

inline constexpr u32 stamp_outside = 7;

struct witness {
  fw::shape2 shape;
  fw::borders mode;
  int* lies;

  __host__ __device__ u32 operator()(fw::window<u32, 1> w) const {
    return next(w.index(), {{w(-1, -1), w(-1, 0), w(-1, 1), w(0, -1), w(0, 0), w(0, 1), w(1, -1),
                             w(1, 0), w(1, 1)}});
  }

 private:
  struct seen {
    u32 pixels[9];
  };

  // Once in a kernel, not once for each pixel of a patch.
  [[nodiscard]] __attribute__((noinline)) __host__ __device__ u32 next(fw::index2 at,
                                                                       seen window) const {
    u32 const stage = (window.pixels[4] >> 24U) - 1;
    bool is_true = at.row >= 0 && at.row < shape.rows && at.col >= 0 && at.col < shape.cols;
    for (int i = 0; is_true && i < 9; ++i) {
      index_t const row = fold(at.row + i / 3 - 1, shape.rows, mode.rows);
      index_t const col = fold(at.col + i % 3 - 1, shape.cols, mode.cols);
      is_true = window.pixels[i] == (row < 0 || col < 0 ? stamp_outside : stamp(row, col, stage));
    }
    if (!is_true) *lies = 1;
    return stamp(at.row, at.col, stage + 1);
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
