#pragma once

#include <cmath>
#include <cstdint>
#include <furrow/core/config.hpp>
#include <limits>
#include <type_traits>

namespace furrow {
namespace detail {

template <class T>
inline constexpr T lowest = std::numeric_limits<T>::lowest();
template <class T>
inline constexpr T highest = std::numeric_limits<T>::max();

// a < b as numbers, whatever the signs of their types.
template <class A, class B>
FURROW_HOST_DEVICE constexpr bool integer_less(A a, B b) {
  if constexpr (std::is_signed_v<A> == std::is_signed_v<B>) {
    return +a < +b;
  } else if constexpr (std::is_signed_v<A>) {
    return a < 0 || static_cast<std::uint64_t>(a) < static_cast<std::uint64_t>(b);
  } else {
    return b > 0 && static_cast<std::uint64_t>(a) < static_cast<std::uint64_t>(b);
  }
}

template <class T, class X>
FURROW_HOST_DEVICE T round_and_clamp(X x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<X, float> && std::is_same_v<T, std::uint8_t>) {
    unsigned result = 0;  // the image filters' hot path, in one instruction
    asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(result) : "f"(x));
    return static_cast<T>(result);
  } else
#endif
  {
    X const rounded = std::rint(x);
    // A limit that X cannot hold becomes the next power of two, so >= still catches all beyond it.
    if (rounded >= static_cast<X>(highest<T>)) return highest<T>;
    if (rounded <= static_cast<X>(lowest<T>)) return lowest<T>;
    return std::isnan(rounded) ? T{0} : static_cast<T>(rounded);
  }
}

}  // namespace detail

/// The T nearest to `x`: ties go to even, values out of range to T's limit, and NaN to 0.
/// A floating-point T is a plain conversion.
///
/// Without it, an integer that a function returns wraps when it is stored, as in C++.
template <class T, class X>
[[nodiscard]] FURROW_HOST_DEVICE T saturate(X x) {
  static_assert(std::is_arithmetic_v<T> && std::is_arithmetic_v<X>,
                "furrow::saturate converts between integer and floating-point types");
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(x);
  } else if constexpr (std::is_floating_point_v<X>) {
    return detail::round_and_clamp<T>(x);
  } else {
    if (detail::integer_less(x, detail::lowest<T>)) return detail::lowest<T>;
    if (detail::integer_less(detail::highest<T>, x)) return detail::highest<T>;
    return static_cast<T>(x);
  }
}

}  // namespace furrow
