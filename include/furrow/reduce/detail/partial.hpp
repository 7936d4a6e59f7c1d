#pragma once

#include <cstdint>
#include <furrow/core/detail/element.hpp>
#include <furrow/core/detail/uninitialized_storage.hpp>
#include <type_traits>

namespace furrow::detail {

// The reduction of some elements, or of none: an operation need not have an identity.
template <class T>
struct partial {
  // A bool would leave padding, which a thread carries through every step, a byte to a register.
  using flag = std::conditional_t<alignof(T) >= 8, std::uint64_t,
                                  std::conditional_t<alignof(T) == 4, std::uint32_t, std::uint8_t>>;

  uninitialized_storage<T> bytes;
  flag present;

  FURROW_HOST_DEVICE static partial none() { return {{}, 0}; }

  FURROW_HOST_DEVICE static partial of(T const& value) {
    return {detail::bit_cast<uninitialized_storage<T>>(value), 1};
  }

  [[nodiscard]] FURROW_HOST_DEVICE T value() const { return detail::bit_cast<T>(bytes); }
};

}  // namespace furrow::detail
