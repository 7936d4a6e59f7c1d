// Integer and address arithmetic for host and device code. The standard library's is host-only.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <furrow/core/index.hpp>
#include <type_traits>

namespace furrow::detail {

template <class T>
concept integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;

// sizeof and alignof as signed values, like every other size here.
template <class T>
inline constexpr int size_of = static_cast<int>(sizeof(T));
template <class T>
inline constexpr int align_of = static_cast<int>(alignof(T));

template <class T>
FURROW_HOST_DEVICE constexpr T min(T a, std::type_identity_t<T> b) {
  return b < a ? b : a;
}

template <class T>
FURROW_HOST_DEVICE constexpr T max(T a, std::type_identity_t<T> b) {
  return a < b ? b : a;
}

// Of one value, or of three or more, as a pack may have.
template <class T, class... Rest>
  requires(sizeof...(Rest) != 1)
FURROW_HOST_DEVICE constexpr T min(T low, Rest... rest) {
  ((low = detail::min(low, rest)), ...);
  return low;
}

template <class T, class... Rest>
  requires(sizeof...(Rest) != 1)
FURROW_HOST_DEVICE constexpr T max(T high, Rest... rest) {
  ((high = detail::max(high, rest)), ...);
  return high;
}

template <class T>
FURROW_HOST_DEVICE constexpr T clamp(T x, std::type_identity_t<T> low,
                                     std::type_identity_t<T> high) {
  return min(max(x, low), high);
}

// An integer sum that leaves its type wraps.
struct add_sums {
  FURROW_HOST_DEVICE double operator()(double a, double b) const { return a + b; }

  template <integer T>
  FURROW_HOST_DEVICE T operator()(T a, T b) const {
    using bits = std::make_unsigned_t<T>;
    return static_cast<T>(static_cast<bits>(a) + static_cast<bits>(b));
  }
};

// For a >= 0 and b > 0. Cannot overflow.
template <class T>
FURROW_HOST_DEVICE constexpr T ceil_div(T a, std::type_identity_t<T> b) {
  return a / b + (a % b == 0 ? 0 : 1);
}

template <class T>
FURROW_HOST_DEVICE constexpr T round_up(T a, std::type_identity_t<T> multiple) {
  return ceil_div(a, multiple) * multiple;
}

// The largest power of two that divides n, for n > 0.
FURROW_HOST_DEVICE constexpr int lowest_bit(int n) { return n & -n; }

// How many bits of an unsigned integer are set.
template <class Bits>
FURROW_HOST_DEVICE int count_bits(Bits bits) {
#ifdef __CUDA_ARCH__
  return sizeof(Bits) <= 4 ? __popc(static_cast<unsigned>(bits)) : __popcll(bits);
#else
  return std::popcount(bits);
#endif
}

// The smallest k with 2^k >= n, for n <= 2^62.
FURROW_HOST_DEVICE constexpr int ceil_log2(index_t n) {
  int k = 0;
  while ((index_t{1} << k) < n) ++k;
  return k;
}

FURROW_HOST_DEVICE inline std::uintptr_t address_of(void const* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

// The bytes by which `pointer` lies past a multiple of `alignment`, a power of two.
FURROW_HOST_DEVICE inline int misalignment(void const* pointer, int alignment) {
  return static_cast<int>(address_of(pointer) & static_cast<unsigned>(alignment - 1));
}

template <class T>
using byte_like = std::conditional_t<std::is_const_v<T>, unsigned char const, unsigned char>;

template <class T>
FURROW_HOST_DEVICE byte_like<T>* as_bytes(T* pointer) {
  return reinterpret_cast<byte_like<T>*>(pointer);
}

template <class T>
FURROW_HOST_DEVICE T* advance_bytes(T* pointer, index_t bytes) {
  return reinterpret_cast<T*>(detail::as_bytes(pointer) + bytes);
}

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

// Positions counted row by row in 32 bits, without a division instruction.

// Divides by multiplying with a reciprocal, which is exact for dividends and divisors below 2^31
// (Granlund and Montgomery, 1994).
class divisor {
 public:
  static constexpr index_t max_value = INT32_MAX;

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
  static constexpr index_t max_size = divisor::max_value;

  constexpr explicit flat_order(shape2 shape)
      : size_(static_cast<unsigned>(shape.rows * shape.cols)), cols_(shape.cols) {}

  [[nodiscard]] FURROW_HOST_DEVICE constexpr unsigned size() const { return size_; }
  FURROW_HOST_DEVICE constexpr index2 operator[](unsigned i) const { return cols_.divide(i); }

 private:
  unsigned size_;
  divisor cols_;
};

}  // namespace furrow::detail
