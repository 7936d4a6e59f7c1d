// The arithmetic of weighted sums. Both executors add in the same order, and so round to the same
// integers: weights go column by column, and those of over `run_length` rows in bands of so many.
#pragma once

#include <cmath>
#include <furrow/core/detail/channels.hpp>
#include <furrow/kernel/tuning.hpp>
#include <type_traits>

namespace furrow::detail {

inline constexpr int run_length = tuning::serial_sum_elements;
// A kernel unrolls parts of a run, each of which starts at a multiple of this.
inline constexpr int run_alignment = 8;

// The type in which pixels are weighed: float, unless that would lose bits of either image.
template <class T, class Out>
using weight_t = std::conditional_t<fits_float<T> && fits_float<Out>, float, double>;

// A weight of zero reads nothing, which matters only where a pixel may be infinite or NaN.
template <class T>
inline constexpr bool minds_zeros = is_floating<channel_t<T>>;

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

// A long sum is carried into a total now and then, so that its error does not grow with its length.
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
