#pragma once

#include <furrow/core/index.hpp>

namespace furrow {

/// The pixels that have one label. Their centroid is (row_sum / area, col_sum / area).
struct blob {
  index_t area = 0;     ///< how many there are
  rect bounds{};        ///< the least that holds them all
  index_t row_sum = 0;  ///< of their rows
  index_t col_sum = 0;  ///< of their columns

  FURROW_HOST_DEVICE friend constexpr bool operator==(blob const& a, blob const& b) {
    return a.area == b.area && a.bounds == b.bounds && a.row_sum == b.row_sum &&
           a.col_sum == b.col_sum;
  }
};

}  // namespace furrow
