// Half floats as numbers. Their headers are slow to compile, so only those who use them include
// them.
#pragma once

#include <vector_types.h>

#include <furrow/core/arithmetic.hpp>
#include <furrow/core/element.hpp>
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

// Sees a number as one channel, and a CUDA vector type such as uchar3 as several.

template <class T, class Channel>
concept has_y = std::is_same_v<decltype(T::y), Channel>;
template <class T, class Channel>
concept has_yz = has_y<T, Channel> && std::is_same_v<decltype(T::z), Channel>;
template <class T, class Channel>
concept has_yzw = has_yz<T, Channel> && std::is_same_v<decltype(T::w), Channel>;

// Whether T is x, y, z and w, or the first few of them, all of one type, and nothing else.
template <class T, class Channel>
concept vector_of =
    is_number<Channel> && sizeof(T) == sizeof(Channel) * (1 + has_y<T, Channel> +
                                                          has_yz<T, Channel> + has_yzw<T, Channel>);

template <class T>
struct channel_traits {
  using type = T;
};

template <class T>
  requires vector_of<T, decltype(T::x)>
struct channel_traits<T> {
  using type = decltype(T::x);
};

template <class T>
using channel_t = typename channel_traits<T>::type;

template <class T>
inline constexpr int channel_count = size_of<T> / size_of<channel_t<T>>;

template <class T>
concept has_channels = is_number<channel_t<T>> && channel_count<T> <= 4;

template <class Channel, int Count>
struct channels {
  Channel at[Count];
};

template <class Channel, int Count>
struct channel_traits<channels<Channel, Count>> {
  using type = Channel;
};

template <class T>
FURROW_HOST_DEVICE channels<channel_t<T>, channel_count<T>> split_channels(T const& pixel) {
  return detail::bit_cast<channels<channel_t<T>, channel_count<T>>>(pixel);
}

template <class T>
FURROW_HOST_DEVICE T join_channels(channels<channel_t<T>, channel_count<T>> const& parts) {
  return detail::bit_cast<T>(parts);
}

// The pixel whose channel c is value(c).
template <class T, class Value>
FURROW_ACCESSOR T pixel_by_channel(Value value) {
  channels<channel_t<T>, channel_count<T>> parts{};
  FURROW_UNROLL
  for (int c = 0; c < channel_count<T>; ++c) parts.at[c] = value(c);
  return detail::join_channels<T>(parts);
}

// A channel that is chosen at run time. An index would move the pixel from registers to memory.
template <class T>
FURROW_HOST_DEVICE channel_t<T> channel_of(T const& pixel, int which) {
  auto const parts = detail::split_channels(pixel);
  channel_t<T> chosen = parts.at[0];
  FURROW_UNROLL
  for (int c = 1; c < channel_count<T>; ++c) chosen = c == which ? parts.at[c] : chosen;
  return chosen;
}

// Whether a float holds every channel of T.
template <class T>
inline constexpr bool fits_float = sizeof(channel_t<T>) <= 2 || std::is_same_v<channel_t<T>, float>;

}  // namespace furrow::detail
