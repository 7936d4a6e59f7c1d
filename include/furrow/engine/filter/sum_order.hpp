// The arithmetic of weighted sums. Both executors add in the same order, and so round to the same
// integers. That order suits the GPU's tiles and unrolled loops:
//
//   each run of rows > each panel of columns > each part of the run > each column > each row
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <furrow/core/channels.hpp>
#include <furrow/core/index.hpp>
#include <furrow/core/partial.hpp>
#include <type_traits>
#include <vector>

namespace furrow::detail::tuning {
// A row of a tile's output: four words a lane.
inline constexpr int wide_tile_row_bytes = 512;
// The most weights that one running sum takes. Each may cost one of 16-bit pixels 1/768 of a step.
inline constexpr index_t max_sum_weights = 1000;
inline constexpr index_t max_16_bit_sum_weights = 256;
}  // namespace furrow::detail::tuning

namespace furrow::detail {

inline constexpr int run_length = tuning::serial_sum_elements;

// A kernel has code for parts of 16, of 8, and of any odd number below 16. All but a part of 1
// start at a multiple of 8.
inline constexpr int part_alignment = 8;

// The parts of 16 with which a run starts. They leave 8 + 9 rather than 1.
FURROW_HOST_DEVICE constexpr int long_parts(int count) {
  return max(count - count % 2 * part_alignment, 0) / (2 * part_alignment);
}

// Whether one of 8 follows those.
FURROW_HOST_DEVICE constexpr bool has_middle_part(int left) {
  return left == part_alignment || left > 2 * part_alignment;
}

// The next part of a run that has so many weights left.
FURROW_HOST_DEVICE constexpr int next_part(int left) {
  if (long_parts(left) != 0) return 2 * part_alignment;
  return has_middle_part(left) ? part_alignment : (left - 1) | 1;
}

// What a caller knows of its weights. One line of them takes a smaller kernel.
enum class weights_shape : std::uint8_t { one_row, one_column, any };

// The type in which pixels are weighed: float, unless that would lose bits of either image.
template <class T, class Out>
using weight_t = std::conditional_t<fits_float<T> && fits_float<Out>, float, double>;

// A weight of zero reads nothing, which matters only where a pixel may be infinite or NaN.
template <class T>
inline constexpr bool minds_zeros = is_floating<channel_t<T>>;

template <class Real>
bool has_zeros(std::vector<Real> const& weights) {
  return std::ranges::count(weights, Real{0}) != 0;
}

template <bool SkipsZero, class Real, class X>
FURROW_HOST_DEVICE void add_weighted(Real& sum, Real weight, X channel) {
  Real const next = std::fma(weight, static_cast<Real>(detail::as_builtin(channel)), sum);
  sum = SkipsZero && weight == 0 ? sum : next;
}

// Whether so many weights are too many for one running sum. A line of them may be one of two
// passes, and doubles take any number.
template <class T, class Out>
constexpr bool is_long_sum(shape2 weights) {
  if (!std::is_same_v<weight_t<T, Out>, float>) return false;
  index_t const count = weights.rows * weights.cols;
  bool const is_fine = std::is_integral_v<channel_t<T>> && sizeof(channel_t<T>) == 2;
  bool const is_fine_out = std::is_integral_v<channel_t<Out>> && sizeof(channel_t<Out>) == 2;
  if (!is_fine && !is_fine_out) return count > tuning::max_sum_weights;
  return count > tuning::max_16_bit_sum_weights / (weights.rows == 1 || weights.cols == 1 ? 2 : 1);
}

// The channels by which a panel's tile is wider than its output: the most with which it fits 64
// KiB.
template <class Real>
inline constexpr int panel_margin = tuning::wide_tile_row_bytes / size_of<Real> / 4;

// The columns of a panel.
template <class T, class Out>
inline constexpr int panel_cols = panel_margin<weight_t<T, Out>> / channel_count<T> + 1;

// A long sum is carried into a total now and then, so that its error does not grow with its length.
// It takes each column as a panel of its own.
// Returns the new total, and leaves in `sum` what that cannot hold.
template <class Real>
FURROW_HOST_DEVICE Real carry(Real& sum, Real total) {
  Real const next = total + sum;
  sum = std::isfinite(next) ? sum - (next - total) : 0;
  return next;
}

class carry_count {
 public:
  // Whether to carry after so many more weights.
  FURROW_HOST_DEVICE bool is_due(int weights) {
    added_ += weights;
    if (added_ < run_length) return false;
    added_ = 0;
    return true;
  }

 private:
  int added_ = 0;
};

// The offsets of weights of that shape, which are anchored at size / 2.
FURROW_HOST_DEVICE constexpr rect anchored(shape2 shape) {
  return {-(shape.rows / 2), -(shape.cols / 2), shape.rows, shape.cols};
}

}  // namespace furrow::detail
