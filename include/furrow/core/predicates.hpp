// Ready-made predicates, for every executor.
#pragma once

#include <furrow/core/invoke.hpp>

namespace furrow {
namespace detail {

template <bool Odd>
struct has_parity {
  template <class T>
  FURROW_HOST_DEVICE constexpr bool operator()(T value) const {
    static_assert(std::is_integral_v<T>, "furrow: is_even and is_odd test integers");
    return ((value & 1) != 0) == Odd;
  }
};

template <class A, class B>
concept both_numbers = std::is_arithmetic_v<A> && std::is_arithmetic_v<B>;

template <class Value>
struct equal_to {
  Value value;

  template <class T>
  FURROW_HOST_DEVICE constexpr bool operator()(T const& item) const {
    if constexpr (both_numbers<T, Value>) {
      return detail::same_number(item, value);
    } else {
      return item == value;
    }
  }

  template <class T>
  [[nodiscard]] FURROW_HOST bool on_host(T const& item) const {
    return item == value;
  }

#ifdef __CUDACC__
  template <class T>
  [[nodiscard]] __device__ bool on_device(T const& item) const {
    return item == value;
  }
#endif
};

template <class Value, class T>
inline constexpr bool has_two_sides<equal_to<Value>, T> = !both_numbers<T, Value>;

}  // namespace detail

// Device code may only name a namespace-scope object that has a copy on the device.
#ifdef __CUDA_ARCH__
#define FURROW_CONSTANT static constexpr __device__
#else
#define FURROW_CONSTANT inline constexpr
#endif

/// Whether an integer of any type and sign is even, or odd.
FURROW_CONSTANT detail::has_parity<false> is_even{};
FURROW_CONSTANT detail::has_parity<true> is_odd{};

#undef FURROW_CONSTANT

/// A predicate for `item == value`. Numbers compare exactly: no unsigned item equals -1, and no
/// integer a float that it merely rounds to.
template <class Value>
[[nodiscard]] FURROW_HOST_DEVICE constexpr detail::equal_to<Value> equals(Value value) {
  return {value};
}

}  // namespace furrow
