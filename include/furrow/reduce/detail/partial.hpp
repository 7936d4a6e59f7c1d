#pragma once

#include <furrow/core/detail/uninitialized_storage.hpp>
#include <furrow/kernel/convert.hpp>

namespace furrow::detail {

// The reduction of some elements, or of none: an operation need not have an identity.
template <class T>
struct partial {
  uninitialized_storage<T> bytes;
  bool present;

  FURROW_HOST_DEVICE static partial none() { return {{}, false}; }

  template <class Value>
  FURROW_HOST_DEVICE static partial of(Value const& value) {
    return {__builtin_bit_cast(uninitialized_storage<T>, detail::convert<T>(value)), true};
  }
  FURROW_HOST_DEVICE static partial of(partial const& value) { return value; }

  [[nodiscard]] FURROW_HOST_DEVICE T value() const { return __builtin_bit_cast(T, bytes); }
};

}  // namespace furrow::detail
