// When an engine leaves its main kernel for one that suits small or thin data. Only speed depends
// on the answers: the main kernels are right for every shape.
#pragma once

#include <furrow/kernel/flat_order.hpp>
#include <furrow/kernel/tuning.hpp>

namespace furrow::detail {

// Too few elements to fill the GPU with packets or patches.
constexpr bool is_small_work(shape2 shape, index_t most = tuning::small_work_elements) {
  return shape.rows * shape.cols <= most;
}

// Too few rows or columns to keep a tile's threads busy, and few enough elements for a flat_order.
constexpr bool is_thin_work(shape2 shape, shape2 least) {
  return (shape.rows < least.rows || shape.cols < least.cols) &&
         shape.rows * shape.cols <= flat_order::max_size;
}

}  // namespace furrow::detail
