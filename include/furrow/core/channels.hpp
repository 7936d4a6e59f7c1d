// Treats a half float as a number, and a pixel as an array of channels: a number has one, and a
// CUDA vector type such as uchar3 has several. The half floats' headers are slow to compile, so
// they are left for the user to include.
#pragma once

#include <furrow/core/element.hpp>

namespace furrow::detail {

template <class T>
inline constexpr bool is_half = std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;

template <class T>
inline constexpr bool is_floating = std::is_floating_point_v<T> || is_half<T>;

template <class T>
inline constexpr bool is_number = std::is_arithmetic_v<T> || is_half<T>;

// A T represents every integer of up to this many bits exactly.
template <class T>
inline constexpr int digits_of = std::numeric_limits<T>::digits;
template <>
inline constexpr int digits_of<__half> = 11;
template <>
inline constexpr int digits_of<__nv_bfloat16> = 8;

// as_builtin and as_half call CUDA's conversion functions by name, since PyTorch's build disables
// the conversion operators.

// Converts a half float to float, and leaves any other number as it is.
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

// Wraps a Real so that argument-dependent lookup finds Half's conversion functions, even if their
// header is included after this one.
template <class Half, class Real>
struct argument_for {
  Real value;
  FURROW_HOST_DEVICE operator Real() const { return value; }
};

// Rounds to the nearest Half. Wider numbers go through double, since float would round them twice.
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

// ---- Channels

template <class T, class Channel>
concept has_y = std::is_same_v<decltype(T::y), Channel>;
template <class T, class Channel>
concept has_yz = has_y<T, Channel> && std::is_same_v<decltype(T::z), Channel>;
template <class T, class Channel>
concept has_yzw = has_yz<T, Channel> && std::is_same_v<decltype(T::w), Channel>;

// Whether the members of T are x, y, z and w, or the first few of them, all of type Channel.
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

// Selects a channel at run time. Indexing the array would move the pixel to local memory.
template <class T>
FURROW_HOST_DEVICE channel_t<T> channel_of(T const& pixel, int which) {
  auto const parts = detail::split_channels(pixel);
  channel_t<T> chosen = parts.at[0];
  FURROW_UNROLL
  for (int c = 1; c < channel_count<T>; ++c) chosen = c == which ? parts.at[c] : chosen;
  return chosen;
}

// Whether a float represents every value of a channel of T exactly.
template <class T>
inline constexpr bool fits_float = sizeof(channel_t<T>) <= 2 || std::is_same_v<channel_t<T>, float>;

}  // namespace furrow::detail
