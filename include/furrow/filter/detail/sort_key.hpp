// Numbers of any type as unsigned integers, for filters that only compare them.
#pragma once

#include <cstdint>
#include <furrow/core/saturate.hpp>
#include <furrow/kernel/word.hpp>
#include <type_traits>

namespace furrow::detail {

// An unsigned integer that sorts as the number X does, with NaNs last. It has as many bits as X.
template <class X>
struct sort_key {
  using type = std::conditional_t<sizeof(X) <= 4, std::uint32_t, std::uint64_t>;
  using bits = std::conditional_t<sizeof(X) <= 4, word<size_of<X>>, std::uint64_t>;
  static constexpr type top_bit = type{1} << (8 * sizeof(X) - 1);

  FURROW_HOST_DEVICE static type of(X x) { return of_bits(detail::bit_cast<bits>(x)); }
  FURROW_HOST_DEVICE static X value(type key) { return detail::bit_cast<X>(bits_of(key)); }

  FURROW_HOST_DEVICE static type of_bits(bits x) {
    if constexpr (is_floating<X>) {
      // A negative number has all its bits turned, and any other its sign.
      auto const sign =
          static_cast<type>(static_cast<std::make_signed_t<bits>>(x) >> (8 * sizeof(X) - 1));
      return static_cast<bits>((x ^ (sign | top_bit)) - negative_nans);
    } else {
      return x ^ (std::is_signed_v<X> ? top_bit : 0);
    }
  }

  FURROW_HOST_DEVICE static bits bits_of(type key) {
    if constexpr (is_floating<X>) {
      key += negative_nans;
      return static_cast<bits>((key & top_bit) != 0 ? key ^ top_bit : ~key);
    } else {
      return static_cast<bits>(key ^ (std::is_signed_v<X> ? top_bit : 0));
    }
  }

 private:
  // By their bits these come first. Subtracting their number wraps them round to the end.
  static constexpr type negative_nans = (type{1} << (digits_of<X> - 1)) - 1;
};

// Which end of the order a filter takes.
enum class extreme_end : std::uint8_t { least, greatest };

// Keys of which the least stands for that end. So one kernel serves both, and a NaN counts only if
// there is nothing else.
template <class X>
class extreme_key {
  using key = sort_key<X>;
  using bits = typename key::bits;

 public:
  using type = typename key::type;

  explicit extreme_key(extreme_end end)
      : flipped_(end == extreme_end::least ? bits{0}
                 : is_floating<X>          ? static_cast<bits>(key::top_bit)
                                           : highest<bits>) {}

  FURROW_HOST_DEVICE type operator()(X x) const {
    return key::of_bits(static_cast<bits>(detail::bit_cast<bits>(x) ^ flipped_));
  }

  [[nodiscard]] FURROW_HOST_DEVICE X value(type least) const {
    return detail::bit_cast<X>(static_cast<bits>(key::bits_of(least) ^ flipped_));
  }

 private:
  bits flipped_;  // these reverse the order: a float's sign, or all of an integer
};

}  // namespace furrow::detail
