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

// Such integers are often taken for each other on purpose, as by toupper(unsigned char).
template <class A, class B>
concept same_bits = integer<A> && integer<B> && sizeof(A) == sizeof(B);

// Whether there is a From that a To cannot hold.
template <class From, class To>
inline constexpr bool narrows = [] {
  if constexpr (integer<To> && integer<From>) {
    return integer_less(lowest<From>, lowest<To>) || integer_less(highest<To>, highest<From>);
  } else if constexpr (integer<To>) {
    return is_floating<From>;
  } else {
    return std::is_floating_point_v<To> && std::is_floating_point_v<From> &&
           sizeof(To) < sizeof(From);
  }
}();

// a == b as numbers. The operator would first round an integer, or wrap a negative one.
template <class A, class B>
FURROW_HOST_DEVICE constexpr bool same_number(A a, B b) {
  if constexpr (std::is_integral_v<A> && std::is_integral_v<B>) {
    using common = decltype(a + b);
    bool const same_sign =
        std::is_signed_v<common> || detail::integer_less(a, 0) == detail::integer_less(b, 0);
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

template <class To, class From>
FURROW_HOST_DEVICE bool holds(From value) {
  if constexpr (!std::is_arithmetic_v<From>) {
    return detail::holds<To>(detail::as_builtin(value));
  } else if constexpr (std::is_integral_v<To>) {
    return detail::same_number(furrow::saturate<To>(value), value);
  } else {
    return std::isfinite(static_cast<To>(value)) || !std::isfinite(value);
  }
}

// Stops a checked build unless a To holds `value`. The format takes the value as a double.
template <class To, class From>
FURROW_ACCESSOR void check_holds([[maybe_unused]] From const& value,
                                 [[maybe_unused]] char const* format) {
  if constexpr (FURROW_CHECKED && narrows<From, To>) {
    detail::check_bounds(detail::holds<To>(value), format, static_cast<double>(value));
  }
}

// Throws for an integer that the caller gave as an element, and that a T cannot hold. Bit patterns
// pass: all ones, and any integer of T's own width.
template <class T, class Value>
void require_holds([[maybe_unused]] char const* function, [[maybe_unused]] char const* name,
                   [[maybe_unused]] Value const& value) {
  if constexpr (std::is_enum_v<Value>) {
    detail::require_holds<T>(function, name, static_cast<std::underlying_type_t<Value>>(value));
  } else if constexpr (integer<T> && integer<Value> && !same_bits<T, Value>) {
    bool const all_ones = +value == static_cast<decltype(+value)>(-1) ||
                          detail::same_number(value, highest<std::make_unsigned_t<T>>);
    if (all_ones || detail::holds<T>(value)) return;
    refuse(function, "'", name, "' is ", value, ", but an element holds only ", lowest<T>, " to ",
           highest<T>);
  }
}

}  // namespace furrow::detail
