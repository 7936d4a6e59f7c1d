// Turns what a user's function returns into elements, and stores them.
#pragma once

#include <cstddef>
#include <furrow/core/detail/channels.hpp>
#include <furrow/core/detail/tuple.hpp>
#include <type_traits>

namespace furrow::detail {

template <class T, class Result>
FURROW_HOST_DEVICE T convert(Result const& result) {
  static_assert(!(is_floating<Result> && std::is_integral_v<T>),
                "furrow: a floating-point value would be cut off to fit an integer output; round "
                "it with fw::saturate<T>(x)");
  static_assert(std::is_convertible_v<Result const&, T>,
                "furrow: the value does not convert to the output's element type");
  return static_cast<T>(result);
}

// One value for each output: the result itself, or for a zip its members.
template <class... Ts, class Result>
FURROW_HOST_DEVICE tuple<Ts...> convert_members(Result const& result) {
  constexpr std::size_t count = sizeof...(Ts);
  static_assert(count <= 8, "furrow: a function's zipped output has at most eight members");
  static_assert(count == 1 || std::is_class_v<Result> || std::is_array_v<Result>,
                "furrow: for a zipped output, return an aggregate with a member for each view");
  auto const all = [](auto const&... members) {
    return detail::tuple_of(detail::convert<Ts>(members)...);
  };
  if constexpr (count == 1) {
    return all(result);
  } else if constexpr (count == 2) {
    auto const& [a, b] = result;
    return all(a, b);
  } else if constexpr (count == 3) {
    auto const& [a, b, c] = result;
    return all(a, b, c);
  } else if constexpr (count == 4) {
    auto const& [a, b, c, d] = result;
    return all(a, b, c, d);
  } else if constexpr (count == 5) {
    auto const& [a, b, c, d, e] = result;
    return all(a, b, c, d, e);
  } else if constexpr (count == 6) {
    auto const& [a, b, c, d, e, f] = result;
    return all(a, b, c, d, e, f);
  } else if constexpr (count == 7) {
    auto const& [a, b, c, d, e, f, g] = result;
    return all(a, b, c, d, e, f, g);
  } else {
    auto const& [a, b, c, d, e, f, g, h] = result;
    return all(a, b, c, d, e, f, g, h);
  }
}

// *to = value, for types with const members too.
template <class T>
FURROW_HOST_DEVICE void put(T* to, std::type_identity_t<T> const& value) {
  if constexpr (std::is_trivially_copy_assignable_v<T>) {
    *to = value;
  } else {
    T const copy = value;  // `value` may be *to
    __builtin_memcpy(static_cast<void*>(to), &copy, sizeof(T));
  }
}

}  // namespace furrow::detail
