// Integer and address arithmetic for host and device code, since the standard library's is
// host-only.
#pragma once

#include <furrow/core/index.hpp>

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

// For parameter packs, which may also hold one value, or more than two.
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

// Addition that wraps on integer overflow, for signed types too.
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

// The population count of an unsigned integer.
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

// Divides by a run-time constant by multiplying with its reciprocal (Granlund and Montgomery,
// 1994), since a GPU has no integer division instruction. Exact for dividends and divisors from 0
// up to the largest signed integer of Int's width.
template <class Int>
class basic_divisor {
  using bits = std::make_unsigned_t<Int>;
  static constexpr unsigned width = 8 * sizeof(Int);

 public:
  basic_divisor() = default;

#ifndef __CUDACC_RTC__  // NVRTC has no 128-bit integer by default
  using wide = std::conditional_t<width == 32, std::uint64_t, __uint128_t>;

  // Host code only. 0 counts as 1, since an empty shape has nothing to divide.
  constexpr explicit basic_divisor(index_t value)
      : value_(static_cast<Int>(value == 0 ? 1 : value)),
        shift_(static_cast<unsigned>(std::bit_width(static_cast<bits>(value_ - 1)))),
        reciprocal_(static_cast<bits>(
            ((wide{1} << (width - 1 + shift_)) - 1) / static_cast<bits>(value_) + 1)) {}
#endif

  [[nodiscard]] FURROW_HOST_DEVICE constexpr Int value() const { return value_; }

  [[nodiscard]] FURROW_HOST_DEVICE constexpr Int quotient(Int i) const {
    return static_cast<Int>(high_product(2 * static_cast<bits>(i), reciprocal_) >> shift_);
  }

  [[nodiscard]] FURROW_HOST_DEVICE constexpr Int remainder(Int i) const {
    return i - quotient(i) * value_;
  }

  // The quotient as a row, and the remainder as a column.
  [[nodiscard]] FURROW_HOST_DEVICE constexpr index2 divide(Int i) const {
    Int const row = quotient(i);
    return {row, i - row * value_};
  }

 private:
  FURROW_HOST_DEVICE static constexpr bits high_product(bits a, bits b) {
#ifdef __CUDA_ARCH__
    return static_cast<bits>(width == 32 ? std::uint64_t{a} * b >> 32U : __umul64hi(a, b));
#else
    return static_cast<bits>(wide{a} * b >> width);
#endif
  }

  Int value_ = 1;
  unsigned shift_ = 0;
  bits reciprocal_ = bits{1} << (width - 1);
};

using divisor = basic_divisor<unsigned>;
using long_divisor = basic_divisor<index_t>;

// Maps a 32-bit row-major index to its position in a shape that is not empty.
class flat_order {
 public:
  static constexpr index_t max_size = INT32_MAX;

#ifndef __CUDACC_RTC__
  constexpr explicit flat_order(shape2 shape)
      : size_(static_cast<unsigned>(shape.rows * shape.cols)), cols_(shape.cols) {}
#endif

  [[nodiscard]] FURROW_HOST_DEVICE constexpr unsigned size() const { return size_; }
  FURROW_HOST_DEVICE constexpr index2 operator[](unsigned i) const { return cols_.divide(i); }

 private:
  unsigned size_;
  divisor cols_;
};

}  // namespace furrow::detail
