// Numbers that are given to a type which may not hold them. Rounding to the nearest floating-point
// value does not count, and nor does a test for zero.
#pragma once

#include <cmath>
#include <furrow/core/detail/channels.hpp>
#include <furrow/core/saturate.hpp>
#include <furrow/view/detail/checks.hpp>
#include <limits>
#include <type_traits>

namespace furrow::detail {

// A T's finite values lie below 2 to this power. Those of an integer may round up to it.
template <class T>
inline constexpr int exponent_of = std::is_integral_v<T> ? std::numeric_limits<T>::digits + 1
                                                         : std::numeric_limits<T>::max_exponent;
template <>
inline constexpr int exponent_of<__half> = 16;
template <>
inline constexpr int exponent_of<__nv_bfloat16> = 128;

// Whether there is a From that a To cannot hold.
template <class From, class To>
inline constexpr bool narrows = [] {
  if constexpr (integer<To> && integer<From>) {
    return integer_less(lowest<From>, lowest<To>) || integer_less(highest<To>, highest<From>);
  } else if constexpr (integer<To>) {
    return is_floating<From>;
  } else if constexpr (is_floating<To> && is_number<From>) {
    return exponent_of<To> < exponent_of<From>;
  } else {
    return false;
  }
}();

// a == b as numbers. The operator would first round an integer, or wrap a negative one.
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

// The least magnitude that rounds to a T's infinity.
template <class T>
inline constexpr double overflow_threshold = std::is_same_v<T, __half>          ? 0x1.FFEp15
                                             : std::is_same_v<T, __nv_bfloat16> ? 0x1.FFp127
                                             : std::is_same_v<T, float>         ? 0x1.FFFFFFp127
                                                                                : highest<double>;

// Whether a To holds `value`, which is an integer if To is.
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

// A number as another type of number. PyTorch's build turns the half floats' conversions off.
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

// Stops a checked build unless an output of To holds `value`. One of floats may become infinite.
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

// check_holds for many results that become half floats, with one branch for all. A branch for each
// would stop the compiler from interleaving their arithmetic.
struct largest_result {
  float size = 0;
  float limit = 1;

  template <class Half>
  FURROW_HOST_DEVICE void note(float value) {
    size = std::fmax(size, std::fma(value, 0.0F, std::fabs(value)));  // passes over an infinity
    limit = static_cast<float>(overflow_threshold<Half>);
  }

  FURROW_HOST_DEVICE void check() const {
    if (size >= limit) detail::stop_for_value(size);
  }
};

// Throws for a number that the caller gave, and that a T cannot hold.
template <class T, class Value>
void require_holds([[maybe_unused]] char const* function, [[maybe_unused]] char const* name,
                   [[maybe_unused]] Value const& value) {
  if constexpr (std::is_enum_v<Value>) {
    detail::require_holds<T>(function, name, static_cast<std::underlying_type_t<Value>>(value));
  } else if constexpr (integer<T> && integer<Value>) {
    if (detail::holds<T>(value)) return;
    refuse(function, "'", name, "' is ", value, ", but its type holds only ", lowest<T>, " to ",
           highest<T>, "; give a value in that range, or cast a bit pattern to the type");
  } else if constexpr (is_floating<T> && narrows<Value, T>) {
    if (detail::holds<T>(value)) return;
    refuse(function, "'", name, "' is ", static_cast<double>(detail::as_builtin(value)),
           ", but its type holds only numbers below ", overflow_threshold<T>);
  }
}

// The value of `fill` or `make_array` for elements of T. It may also be a bit pattern: all ones, or
// any integer of T's own width. What is no number is left for the executor to convert.
template <class T, class Value>
auto fill_value(char const* function, char const* name, Value const& value) {
  if constexpr (std::is_enum_v<Value> && integer<T> && std::is_convertible_v<Value, T>) {
    return detail::fill_value<T>(function, name, static_cast<std::underlying_type_t<Value>>(value));
  } else if constexpr (integer<T> && integer<Value>) {
    bool const is_pattern = sizeof(T) == sizeof(Value) ||
                            +value == static_cast<decltype(+value)>(-1) ||
                            detail::same_number(value, highest<std::make_unsigned_t<T>>);
    if (!is_pattern) detail::require_holds<T>(function, name, value);
    return static_cast<T>(value);
  } else {
    detail::require_holds<T>(function, name, value);
    return value;
  }
}

}  // namespace furrow::detail
