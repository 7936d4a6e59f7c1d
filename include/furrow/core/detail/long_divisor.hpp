#pragma once

#include <bit>
#include <cstdint>
#include <furrow/core/index.hpp>

namespace furrow::detail {

// Divides any index that is not negative by multiplying with a reciprocal (Granlund and Montgomery,
// 1994). A GPU has no instruction to divide.
class long_divisor {
 public:
  long_divisor() = default;

  // 0 counts as 1, since an empty shape has nothing to divide.
  constexpr explicit long_divisor(index_t value)
      : value_(value == 0 ? 1 : value),
        shift_(static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(value_ - 1)))),
        reciprocal_(static_cast<std::uint64_t>(
            ((wide{1} << (63 + shift_)) - 1) / static_cast<std::uint64_t>(value_) + 1)) {}

  [[nodiscard]] FURROW_HOST_DEVICE constexpr index_t value() const { return value_; }

  [[nodiscard]] FURROW_HOST_DEVICE index_t quotient(index_t i) const {
    std::uint64_t const twice = 2 * static_cast<std::uint64_t>(i);
#ifdef __CUDA_ARCH__
    return static_cast<index_t>(__umul64hi(twice, reciprocal_) >> shift_);
#else
    return static_cast<index_t>(static_cast<std::uint64_t>(wide{twice} * reciprocal_ >> 64U) >>
                                shift_);
#endif
  }

  [[nodiscard]] FURROW_HOST_DEVICE index_t remainder(index_t i) const {
    return i - quotient(i) * value_;
  }

 private:
  using wide = __uint128_t;

  index_t value_ = 1;
  unsigned shift_ = 0;
  std::uint64_t reciprocal_ = std::uint64_t{1} << 63U;
};

}  // namespace furrow::detail
