// For filters that only compare pixels: order-preserving integer keys, and sorting networks.
#pragma once

#include <furrow/core/numbers.hpp>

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
      // As in a radix sort: flip all bits of a negative number, and the sign bit of any other.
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
  // The count of negative NaNs, which would sort first. Subtracting it wraps them round to the end.
  static constexpr type negative_nans = (type{1} << (digits_of<X> - 1)) - 1;
};

enum class extreme_end : std::uint8_t { least, greatest };

// Keys whose minimum is the least or the greatest number, so that one kernel serves both ends. NaNs
// sort last either way, and so win only if there is nothing else.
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
  bits flipped_;  // the bits that reverse the order: a float's sign, or all of an integer
};

// A list in a sorting network. Once the network is unrolled, the compiler drops every comparison
// that the wanted rank does not depend on.
template <class Key, int Size>
struct sorted {
  Key at[max(Size, 1)];
};

// Four instructions with three-operand min and max. Keys are unsigned, so the sum may
// wrap.
template <class Key>
FURROW_ACCESSOR sorted<Key, 3> sort3(Key a, Key b, Key c) {
  Key const low = min(min(a, b), c);
  Key const high = max(max(a, b), c);
  return {{low, a + b + c - low - high, high}};
}

template <int First, class Key, int Size>
FURROW_ACCESSOR sorted<Key, (Size + 1 - First) / 2> every_other(sorted<Key, Size> const& all) {
  sorted<Key, (Size + 1 - First) / 2> half{};
  FURROW_UNROLL
  for (int i = First; i < Size; i += 2) half.at[i / 2] = all.at[i];
  return half;
}

// Batcher's odd-even merge, for any two sizes.
template <class Key, int A, int B>
FURROW_ACCESSOR sorted<Key, A + B> merged(sorted<Key, A> const& a, sorted<Key, B> const& b) {
  if constexpr (A == 0) {
    return b;
  } else if constexpr (B == 0) {
    return a;
  } else if constexpr (A == 1 && B == 1) {
    return {{min(a.at[0], b.at[0]), max(a.at[0], b.at[0])}};
  } else {
    constexpr int odd_count = A / 2 + B / 2;
    constexpr int even_count = A + B - odd_count;
    constexpr int pairs = min(odd_count, even_count - 1);
    auto const evens = detail::merged(detail::every_other<0>(a), detail::every_other<0>(b));
    auto const odds = detail::merged(detail::every_other<1>(a), detail::every_other<1>(b));

    sorted<Key, A + B> all{};
    all.at[0] = evens.at[0];
    all.at[A + B - 1] = odd_count > pairs ? odds.at[odd_count - 1] : evens.at[even_count - 1];
    FURROW_UNROLL
    for (int i = 0; i < pairs; ++i) {
      all.at[2 * i + 1] = min(odds.at[i], evens.at[i + 1]);
      all.at[2 * i + 2] = max(odds.at[i], evens.at[i + 1]);
    }
    return all;
  }
}

// Merges the Count lists run(first), run(first + 1), ... as a binary tree.
template <int Count, class Run>
FURROW_ACCESSOR auto merged_runs(Run const& run, int first) {
  if constexpr (Count == 1) {
    return run(first);
  } else {
    constexpr int front = 1 << (ceil_log2(Count) - 1);
    return detail::merged(detail::merged_runs<front>(run, first),
                          detail::merged_runs<Count - front>(run, first + front));
  }
}

// merged(a, b).at[Rank], without the merge: the minimum, over every way to take Rank + 1 elements
// from the fronts of the two lists, of the greatest one taken.
template <int Rank, class Key, int A, int B>
FURROW_ACCESSOR Key merged_at(sorted<Key, A> const& a, sorted<Key, B> const& b) {
  static_assert(B <= Rank && Rank < A);
  Key least = a.at[Rank];
  FURROW_UNROLL
  for (int i = 0; i < B; ++i) least = min(least, max(a.at[Rank - 1 - i], b.at[i]));
  return least;
}

}  // namespace furrow::detail
