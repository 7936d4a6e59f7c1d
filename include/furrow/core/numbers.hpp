// Conversions between number types: `saturate`, and the checks for a value that its new type cannot
// hold. Rounding to the nearest floating-point value counts as holding it, and so does converting
// to bool.
#pragma once

#include <furrow/core/channels.hpp>
#include <furrow/core/checks.hpp>

namespace furrow {
namespace detail {

template <class T>
inline constexpr T lowest = std::numeric_limits<T>::lowest();
template <class T>
inline constexpr T highest = (std::numeric_limits<T>::max)();

// a < b by value, whatever the signedness of their types.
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
  if constexpr (std::is_same_v<X, float> &&
                (std::is_same_v<T, std::uint8_t> || std::is_same_v<T, std::uint16_t>)) {
    // One instruction for the pixels of most images. No intrinsic saturates to 8 or 16 bits.
    int result = 0;
    if constexpr (sizeof(T) == 1) {
      asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(result) : "f"(x));
    } else {
      asm("cvt.rni.sat.u16.f32 %0, %1;" : "=r"(result) : "f"(x));
    }
    return static_cast<T>(result);
  } else
#endif
  {
    X const rounded = std::rint(x);
    // A limit that X cannot represent rounds up to a power of two, so >= still catches all above
    // it.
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
  } else if constexpr (sizeof(T) < sizeof(X) && std::is_signed_v<X>) {
    return static_cast<T>(clamp(x, lowest<T>, highest<T>));  // one or two instructions
  } else {
    if (detail::integer_less(x, lowest<T>)) return lowest<T>;
    if (detail::integer_less(highest<T>, x)) return highest<T>;
    return static_cast<T>(x);
  }
}

}  // namespace detail

/// The T nearest to `x`: ties round to even, values out of range go to T's limit, and NaN to 0. For
/// a floating-point T, half floats included, it is a plain conversion. CUDA vector types with the
/// same number of channels convert channel by channel: saturate<uchar3>(float3).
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

namespace detail {

// A T's finite values lie below 2 to this power. An integer type gets one more than its digits,
// since its highest value may round up.
template <class T>
inline constexpr int exponent_of = std::is_integral_v<T> ? std::numeric_limits<T>::digits + 1
                                                         : std::numeric_limits<T>::max_exponent;
template <>
inline constexpr int exponent_of<__half> = 16;
template <>
inline constexpr int exponent_of<__nv_bfloat16> = 128;

template <class From, class To>
FURROW_HOST_DEVICE constexpr bool has_wider_range() {
  if constexpr (integer<To> && integer<From>) {
    return integer_less(lowest<From>, lowest<To>) || integer_less(highest<To>, highest<From>);
  } else if constexpr (integer<To>) {
    return is_floating<From>;
  } else if constexpr (is_floating<To> && is_number<From>) {
    return exponent_of<To> < exponent_of<From>;
  } else {
    return false;
  }
}

// Whether some value of From is one that To cannot hold.
template <class From, class To>
inline constexpr bool narrows = has_wider_range<From, To>();

// a == b by value. The operator would first round a large integer, or wrap a negative one.
template <class A, class B>
FURROW_HOST_DEVICE constexpr bool same_number(A a, B b) {
  if constexpr (std::is_integral_v<A> && std::is_integral_v<B>) {
    using common = decltype(a + b);
    bool const same_sign =
        std::is_signed_v<common> || detail::integer_less(a, 0) == detail::integer_less(b, 0);
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): they are numbers
    return same_sign && static_cast<common>(a) == static_cast<common>(b);
  } else if constexpr (std::is_integral_v<B>) {
    return detail::same_number(b, a);
  } else if constexpr (std::is_integral_v<A> &&
                       std::numeric_limits<B>::digits < std::numeric_limits<A>::digits) {
    // The highest A rounds up to a power of two, which no A equals.
    return static_cast<B>(a) == b && b < static_cast<B>(highest<A>) && static_cast<A>(b) == a;
  } else {
    return static_cast<std::common_type_t<A, B>>(a) == static_cast<std::common_type_t<A, B>>(b);
  }
}

// An integer, or an enum that converts to one.
template <class T>
concept integer_value = integer<T> || (std::is_enum_v<T> && std::is_convertible_v<T, int>);

// Whether `fill` takes an integer for the bits of a T: it is all ones, or has T's width.
template <integer T, integer_value Value>
FURROW_HOST_DEVICE constexpr bool is_bit_pattern(Value value) {
  return sizeof(T) == sizeof(Value) || +value == static_cast<decltype(+value)>(-1) ||
         detail::same_number(+value, highest<std::make_unsigned_t<T>>);
}

// The smallest magnitude that rounds to infinity as a T.
template <class T>
inline constexpr double overflow_threshold = std::is_same_v<T, __half>          ? 0x1.FFEp15
                                             : std::is_same_v<T, __nv_bfloat16> ? 0x1.FFp127
                                             : std::is_same_v<T, float>         ? 0x1.FFFFFFp127
                                                                                : highest<double>;

// Whether a To can hold `value`. If To is an integer type, From must be one too.
template <class To, class From>
FURROW_HOST_DEVICE bool holds([[maybe_unused]] From value) {
  if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    return !detail::integer_less(value, lowest<To>) && !detail::integer_less(highest<To>, value);
  } else if constexpr (narrows<From, To>) {
    using real = std::common_type_t<decltype(detail::as_builtin(value)), float>;
    real const size = std::fabs(static_cast<real>(detail::as_builtin(value)));
    return size < static_cast<real>(overflow_threshold<To>) || !std::isfinite(size);
  } else {
    return true;
  }
}

// static_cast between numbers, even where PyTorch's build disables the half floats' conversions.
template <class To, class From>
FURROW_HOST_DEVICE To number_cast(From value) {
  if constexpr (std::is_convertible_v<From, To>) {
    return static_cast<To>(value);
  } else {
    return furrow::saturate<To>(value);
  }
}

template <class From>
[[noreturn]] FURROW_OUTLINED FURROW_HOST_DEVICE void stop_for_value(From value) {
  detail::stop(
      "furrow: the output's type cannot hold %.17g; use a wider one, or ask for another number "
      "with fw::saturate<T>(x) or a cast\n",
      static_cast<double>(detail::as_builtin(value)));
}

// Stops a checked build unless a To can hold `value`. A float or double may overflow to infinity.
template <class To, class From>
FURROW_ACCESSOR void check_holds([[maybe_unused]] From const& value) {
  if constexpr (FURROW_CHECKED && (integer<To> ? integer<From> : is_half<To>) &&
                narrows<From, To>) {
    if (!detail::holds<To>(value)) detail::stop_for_value(value);
  }
}

// `saturate` for a filter's results. A checked build stops at one that overflows a half float.
template <class To, class From>
FURROW_ACCESSOR To saturate_checked(From const& value) {
  if constexpr (is_half<channel_t<To>>) {
    FURROW_UNROLL
    for (int c = 0; c < channel_count<From>; ++c) {
      detail::check_holds<channel_t<To>>(detail::channel_of(value, c));
    }
  }
  return furrow::saturate<To>(value);
}

// check_holds for many results that become half floats, with one branch for all of them. A branch
// for each would keep the compiler from interleaving their arithmetic.
struct largest_result {
  float size = 0;
  float limit = 1;

  template <class Half>
  FURROW_HOST_DEVICE void note(float value) {
    size = std::fmax(size, std::fma(value, 0.0F, std::fabs(value)));  // fmax skips inf * 0, a NaN
    limit = static_cast<float>(overflow_threshold<Half>);
  }

  FURROW_HOST_DEVICE void check() const {
    if (size >= limit) detail::stop_for_value(size);
  }
};

}  // namespace detail
}  // namespace furrow
