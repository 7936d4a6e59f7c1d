// The arithmetic of weighted sums. Both executors add in the same order, and so round to the same
// integers. The order follows the GPU's tiles and unrolled loops. From the outermost loop inwards:
//
//   runs of up to run_length rows > panels of columns > parts of the run > columns > rows
//
// A panel is the rectangle of weights that one tile serves, and a part is one unrolled loop.
#pragma once

#include <furrow/core/partial.hpp>
#include <vector>

namespace furrow::detail::tuning {
// The width of a tile's output: four 32-bit words per lane.
inline constexpr int wide_tile_row_bytes = 512;
// The most weights in one float sum. With 16-bit pixels, each may add an error of 1/768 of a level.
inline constexpr index_t max_sum_weights = 1000;
inline constexpr index_t max_16_bit_sum_weights = 256;
}  // namespace furrow::detail::tuning

namespace furrow::detail {

inline constexpr int run_length = tuning::serial_sum_elements;

// A part has 16 weights, 8, or an odd number below 16. Unless it has 1, it starts aligned to this.
inline constexpr int part_alignment = 8;

// The number of parts of 16 that start a run of `count`. The last 17 split as 8 + 9, not 16 + 1.
FURROW_HOST_DEVICE constexpr int long_parts(int count) {
  return max(count - count % 2 * part_alignment, 0) / (2 * part_alignment);
}

// Whether a part of 8 follows them, with `left` weights to go.
FURROW_HOST_DEVICE constexpr bool has_middle_part(int left) {
  return left == part_alignment || left > 2 * part_alignment;
}

// The length of the next part, with `left` weights to go.
FURROW_HOST_DEVICE constexpr int next_part(int left) {
  if (long_parts(left) != 0) return 2 * part_alignment;
  return has_middle_part(left) ? part_alignment : (left - 1) | 1;
}

// What is known of the weights at compile time. One row or column needs a smaller kernel.
enum class weights_shape : std::uint8_t { one_row, one_column, any };

// The type of the weights and the sums: float, unless that would lose bits of either image.
template <class T, class Out>
using weight_t = std::conditional_t<fits_float<T> && fits_float<Out>, float, double>;

// Whether zero weights must be skipped, since 0 times an infinite or NaN pixel would be NaN.
template <class T>
inline constexpr bool minds_zeros = is_floating<channel_t<T>>;

template <class Real>
bool has_zeros(std::vector<Real> const& weights) {
  bool found = false;
  for (Real const weight : weights) found |= weight == 0;
  return found;
}

template <bool SkipsZero, class Real, class X>
FURROW_HOST_DEVICE void add_weighted(Real& sum, Real weight, X channel) {
  Real const next = std::fma(weight, static_cast<Real>(detail::as_builtin(channel)), sum);
  sum = SkipsZero && weight == 0 ? sum : next;
}

// Whether one running sum over `weights` would lose too much precision, which a double never does.
// A row or a column may be one of two passes, so with 16-bit pixels it gets half the budget.
template <class T, class Out>
constexpr bool is_long_sum(shape2 weights) {
  if (!std::is_same_v<weight_t<T, Out>, float>) return false;
  index_t const count = weights.rows * weights.cols;
  bool const reads_16_bits = std::is_integral_v<channel_t<T>> && sizeof(channel_t<T>) == 2;
  bool const writes_16_bits = std::is_integral_v<channel_t<Out>> && sizeof(channel_t<Out>) == 2;
  if (!reads_16_bits && !writes_16_bits) return count > tuning::max_sum_weights;
  return count > tuning::max_16_bit_sum_weights / (weights.rows == 1 || weights.cols == 1 ? 2 : 1);
}

// The halo of a panel's tile, in channels: the widest with which the tile fits 64 KiB.
template <class Real>
inline constexpr int panel_margin = tuning::wide_tile_row_bytes / size_of<Real> / 4;

template <class T, class Out>
inline constexpr int panel_cols = panel_margin<weight_t<T, Out>> / channel_count<T> + 1;

// Compensated summation: a long sum is added to a total about every run_length weights, so that its
// error does not grow with its length. Returns the new total, and leaves its rounding error in
// `sum`. A long sum treats each column as a panel of its own.
template <class Real>
FURROW_HOST_DEVICE Real carry(Real& sum, Real total) {
  Real const next = total + sum;
  sum = std::isfinite(next) ? sum - (next - total) : 0;
  return next;
}

struct carry_count {
  int added = 0;

  // Counts `weights` more weights, and returns whether it is time to carry.
  FURROW_HOST_DEVICE bool is_due(int weights) {
    added += weights;
    if (added < run_length) return false;
    added = 0;
    return true;
  }
};

// The offsets that a window of `shape` covers, anchored at size / 2.
FURROW_HOST_DEVICE constexpr rect anchored(shape2 shape) {
  return {-(shape.rows / 2), -(shape.cols / 2), shape.rows, shape.cols};
}

}  // namespace furrow::detail
