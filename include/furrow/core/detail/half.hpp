// Half floats as numbers. Their headers are slow to compile, so only those who use them include
// them.
#pragma once

#include <furrow/core/detail/element.hpp>
#include <limits>
#include <type_traits>

namespace furrow::detail {

template <class T>
inline constexpr bool is_half = std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;

template <class T>
inline constexpr bool is_floating = std::is_floating_point_v<T> || is_half<T>;

template <class T>
inline constexpr bool is_number = std::is_arithmetic_v<T> || is_half<T>;

// The bits of the greatest whole number up to which a T holds them all.
template <class T>
inline constexpr int digits_of = std::numeric_limits<T>::digits;
template <>
inline constexpr int digits_of<__half> = 11;
template <>
inline constexpr int digits_of<__nv_bfloat16> = 8;

// Both conversions call CUDA's functions by name, since PyTorch's build turns the operators off.

// A half float as a float, and any other number as it is.
template <class T>
FURROW_HOST_DEVICE auto as_builtin(T const& number) {
  if constexpr (std::is_same_v<T, __half>) {
    return __half2float(number);
  } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
    return __bfloat162float(number);
  } else {
    return static_cast<std::conditional_t<std::is_arithmetic_v<T>, T, float>>(detail::read(number));
  }
}

// A Real as an argument by which the functions of Half are found, wherever they are declared.
template <class Half, class Real>
struct argument_for {
  Real value;
  FURROW_HOST_DEVICE operator Real() const { return value; }
};

// The nearest Half. By way of a float, a wider number would round twice.
template <class Half, class X>
FURROW_HOST_DEVICE Half as_half(X number) {
  constexpr bool narrow = std::is_same_v<X, float> || sizeof(X) <= 2;
  using real = std::conditional_t<narrow, float, double>;
  argument_for<Half, real> const given{static_cast<real>(number)};
  if constexpr (std::is_same_v<Half, __half> && narrow) {
    return __float2half(given);
  } else if constexpr (std::is_same_v<Half, __half>) {
    return __double2half(given);
  } else if constexpr (narrow) {
    return __float2bfloat16(given);
  } else {
    return __double2bfloat16(given);
  }
}

}  // namespace furrow::detail
