#pragma once

#include "support/plane.cuh"

namespace bench {

/// The pixels around one, as a kernel written by hand finds them under a clamped border.
template <class T>
struct clamped_around {
  plane<T> image;
  int row;
  int col;

  __device__ T operator()(int drow, int dcol) const {
    return image(min(max(row + drow, 0), static_cast<int>(image.rows) - 1),
                 min(max(col + dcol, 0), static_cast<int>(image.cols) - 1));
  }
};

}  // namespace bench
