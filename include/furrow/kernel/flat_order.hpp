// Positions counted row by row in 32 bits, without a division instruction.
#pragma once

#include <cstdint>
#include <furrow/core/detail/arithmetic.hpp>

namespace furrow::detail {

// Divides by multiplying with a reciprocal, which is exact for dividends and divisors below 2^31
// (Granlund and Montgomery, 1994).
class divisor {
 public:
  static constexpr index_t max = INT32_MAX;

  constexpr explicit divisor(index_t value)
      : value_(static_cast<unsigned>(value)),
        shift_(static_cast<unsigned>(ceil_log2(value))),
        reciprocal_(static_cast<unsigned>(ceil_div(std::uint64_t{1} << (31 + shift_), value_))) {}

  [[nodiscard]] FURROW_HOST_DEVICE constexpr unsigned value() const { return value_; }

  // The quotient as a row, and the remainder as a column.
  [[nodiscard]] FURROW_HOST_DEVICE constexpr index2 divide(unsigned i) const {
    unsigned const row = static_cast<unsigned>(std::uint64_t{2 * i} * reciprocal_ >> 32U) >> shift_;
    return {row, i - row * value_};
  }

 private:
  unsigned value_;
  unsigned shift_;
  unsigned reciprocal_;
};

// The positions of a shape that is not empty.
class flat_order {
 public:
  static constexpr index_t max_size = divisor::max;

  constexpr explicit flat_order(shape2 shape)
      : size_(static_cast<unsigned>(shape.rows * shape.cols)), cols_(shape.cols) {}

  [[nodiscard]] FURROW_HOST_DEVICE constexpr unsigned size() const { return size_; }
  FURROW_HOST_DEVICE constexpr index2 operator[](unsigned i) const { return cols_.divide(i); }

 private:
  unsigned size_;
  divisor cols_;
};

}  // namespace furrow::detail
