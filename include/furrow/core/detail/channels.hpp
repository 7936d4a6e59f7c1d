// Sees a number as one channel, and a CUDA vector type such as uchar3 as several.
#pragma once

#include <vector_types.h>

#include <furrow/core/detail/arithmetic.hpp>
#include <furrow/core/detail/element.hpp>
#include <type_traits>

namespace furrow::detail {

template <class T>
inline constexpr bool is_floating =
    std::is_floating_point_v<T> || std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;

// A half float as a float, and any other number as it is.
template <class T>
FURROW_HOST_DEVICE auto as_builtin(T number) {
  return static_cast<std::conditional_t<std::is_arithmetic_v<T>, T, float>>(number);
}

template <class T, class Channel>
concept has_y = std::is_same_v<decltype(T::y), Channel>;
template <class T, class Channel>
concept has_yz = has_y<T, Channel> && std::is_same_v<decltype(T::z), Channel>;
template <class T, class Channel>
concept has_yzw = has_yz<T, Channel> && std::is_same_v<decltype(T::w), Channel>;

// Whether T is x, y, z and w, or the first few of them, all of one type, and nothing else.
template <class T, class Channel>
concept vector_of =
    std::is_arithmetic_v<Channel> &&
    sizeof(T) ==
        sizeof(Channel) * (1 + has_y<T, Channel> + has_yz<T, Channel> + has_yzw<T, Channel>);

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
concept has_channels = std::is_arithmetic_v<channel_t<T>> && channel_count<T> <= 4;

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
  return __builtin_bit_cast(channels<channel_t<T>, channel_count<T>>, pixel);
}

template <class T>
FURROW_HOST_DEVICE T join_channels(channels<channel_t<T>, channel_count<T>> const& parts) {
  return __builtin_bit_cast(T, parts);
}

// Whether a float holds every channel of T.
template <class T>
inline constexpr bool fits_float = sizeof(channel_t<T>) <= 2 || std::is_same_v<channel_t<T>, float>;

}  // namespace furrow::detail
