#pragma once

#include <cmath>
#include <cstdint>
#include <furrow/core/detail/channels.hpp>
#include <limits>
#include <type_traits>

namespace furrow {
namespace detail {

template <class T>
inline constexpr T lowest = std::numeric_limits<T>::lowest();
template <class T>
inline constexpr T highest = (std::numeric_limits<T>::max)();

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

#ifdef __CUDACC__
// round_and_clamp in one instruction, for the pixels of most images.
template <class T>
__device__ T convert_saturating(float x) {
  int result = 0;
  if constexpr (std::is_same_v<T, std::uint8_t>) {
    asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(result) : "f"(x));
  } else {
    asm("cvt.rni.sat.u16.f32 %0, %1;" : "=r"(result) : "f"(x));
  }
  return static_cast<T>(result);
}
#endif

template <class T, class X>
FURROW_HOST_DEVICE T round_and_clamp(X x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<X, float> &&
                (std::is_same_v<T, std::uint8_t> || std::is_same_v<T, std::uint16_t>)) {
    return detail::convert_saturating<T>(x);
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

template <class T, class X>
FURROW_HOST_DEVICE T saturate_number(X x) {
  if constexpr (std::is_same_v<T, X>) {
    return x;
  } else if constexpr (is_half<X>) {
    return detail::saturate_number<T>(detail::as_builtin(x));
  } else if constexpr (is_half<T>) {
    return detail::as_half<T>(x);
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(x);
  } else if constexpr (std::is_floating_point_v<X>) {
    return detail::round_and_clamp<T>(x);
  } else {
    if (detail::integer_less(x, lowest<T>)) return lowest<T>;
    if (detail::integer_less(highest<T>, x)) return highest<T>;
    return static_cast<T>(x);
  }
}

}  // namespace detail

/// The T nearest to `x`: ties go to even, values out of range to T's limit, and NaN to 0.
/// A floating-point T, half floats included, is a plain conversion. CUDA vector types of as many
/// channels go channel by channel: saturate<uchar3>(float3).
///
/// Without it or a cast, a result that its output cannot hold stops a checked build.
template <class T, class X>
[[nodiscard]] FURROW_HOST_DEVICE T saturate(X x) {
  static_assert(detail::has_channels<T> && detail::has_channels<X> &&
                    detail::channel_count<T> == detail::channel_count<X>,
                "furrow::saturate converts a number to a number, or a CUDA vector type to one of "
                "as many channels");
  if constexpr (detail::is_number<T> && detail::is_number<X>) {
    return detail::saturate_number<std::remove_cv_t<T>>(x);
  } else {
    auto const given = detail::split_channels(x);
    return detail::pixel_by_channel<T>(
        [&](int c) { return detail::saturate_number<detail::channel_t<T>>(given.at[c]); });
  }
}

}  // namespace furrow
