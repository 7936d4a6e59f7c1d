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
FURROW_HOST_DEVICE constexpr T lesser(T a, std::type_identity_t<T> b) {
  return b < a ? b : a;
}

template <class T>
FURROW_HOST_DEVICE constexpr T greater(T a, std::type_identity_t<T> b) {
  return a < b ? b : a;
}

template <class T, class... Rest>
FURROW_HOST_DEVICE constexpr T least(T low, Rest... rest) {
  ((low = detail::lesser(low, rest)), ...);
  return low;
}

template <class T, class... Rest>
FURROW_HOST_DEVICE constexpr T greatest(T most, Rest... rest) {
  ((most = detail::greater(most, rest)), ...);
  return most;
}

template <class T>
FURROW_HOST_DEVICE constexpr T clamped(T x, std::type_identity_t<T> low,
                                       std::type_identity_t<T> high) {
  return lesser(greater(x, low), high);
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

}  // namespace furrow::detail
