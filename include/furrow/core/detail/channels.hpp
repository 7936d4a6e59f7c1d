// Sees a number as one channel, and a CUDA vector type such as uchar3 as several.
#pragma once

#include <vector_types.h>

#include <furrow/core/detail/arithmetic.hpp>
#include <furrow/core/detail/element.hpp>
#include <furrow/core/detail/half.hpp>
#include <type_traits>

namespace furrow::detail {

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
