// Sorting networks. Once they are unrolled, the compiler drops every comparison that the wanted
// rank does not depend on.
#pragma once

#include <furrow/core/detail/arithmetic.hpp>

namespace furrow::detail {

template <class Key, int Size>
struct sorted {
  Key at[greater(Size, 1)];
};

// Four instructions where minimum and maximum take three operands. Keys are unsigned, so the sum
// may wrap.
template <class Key>
FURROW_ACCESSOR sorted<Key, 3> sort3(Key a, Key b, Key c) {
  Key const low = lesser(lesser(a, b), c);
  Key const high = greater(greater(a, b), c);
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
    return {{lesser(a.at[0], b.at[0]), greater(a.at[0], b.at[0])}};
  } else {
    constexpr int odd_count = A / 2 + B / 2;
    constexpr int even_count = A + B - odd_count;
    constexpr int pairs = lesser(odd_count, even_count - 1);
    auto const evens = detail::merged(detail::every_other<0>(a), detail::every_other<0>(b));
    auto const odds = detail::merged(detail::every_other<1>(a), detail::every_other<1>(b));

    sorted<Key, A + B> all{};
    all.at[0] = evens.at[0];
    all.at[A + B - 1] = odd_count > pairs ? odds.at[odd_count - 1] : evens.at[even_count - 1];
    FURROW_UNROLL
    for (int i = 0; i < pairs; ++i) {
      all.at[2 * i + 1] = lesser(odds.at[i], evens.at[i + 1]);
      all.at[2 * i + 2] = greater(odds.at[i], evens.at[i + 1]);
    }
    return all;
  }
}

// Merges the Count lists run(first), run(first + 1), ..., pairs first.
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

// Element Rank of the two lists merged: the least, over every way to take Rank + 1 elements from
// their fronts, of the greatest one taken.
template <int Rank, class Key, int A, int B>
FURROW_ACCESSOR Key merged_at(sorted<Key, A> const& a, sorted<Key, B> const& b) {
  static_assert(B <= Rank && Rank < A);
  Key least = a.at[Rank];
  FURROW_UNROLL
  for (int i = 0; i < B; ++i) least = lesser(least, greater(a.at[Rank - 1 - i], b.at[i]));
  return least;
}

}  // namespace furrow::detail
