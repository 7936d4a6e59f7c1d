// The source that a compaction takes. Its values are flags, which say whether an item is kept, and
// its leaves hold the items. An item is "staged" when the kernel holds it in shared memory between
// testing it and storing it.
#pragma once

#include <furrow/expr/projection.hpp>
#include <furrow/expr/source_of.hpp>

namespace furrow::detail::inline FURROW_MODE {

// The projection where items or keys are lazy. The engine computes `each`, keys first, and then
// treats the results like leaves. `Test` is the predicate, as a `computed` of the keys.
template <class Test, class... Members>
struct staging {
  decltype(Test::f) test;
  tuple<Members...> each;
};

template <class Test, class... Members>
inline constexpr bool has_members<staging<Test, Members...>> = true;

template <class Index, class Test, class... Members>
inline constexpr index_t index_limit<Index, staging<Test, Members...>> =
    min(index_limit<Index, Test>, index_limit<Index, Members>...);

template <class Source>
inline constexpr bool is_staging = false;
template <int Rank, class Test, class... Members, class... Ts>
inline constexpr bool is_staging<source<Rank, staging<Test, Members...>, Ts...>> = true;

// A member that depends on the position alone needs no shared memory: it is recomputed at each use.
template <class T>
struct generated {
  using value_type = T;
  static constexpr int bytes = 0;
};

template <class... Ts>
constexpr bool are_indices(std::size_t first, std::size_t count) {
  constexpr bool is_index[] = {index_leaf<Ts>...};
  return count == 0 || (is_index[first] && are_indices<Ts...>(first + 1, count - 1));
}

template <class Indices, class Members, class... Ts>
struct staged_members;

template <std::size_t... K, class... Members, class... Ts>
struct staged_members<std::index_sequence<K...>, tuple<Members...>, Ts...> {
  using type = tuple<std::conditional_t<
      detail::are_indices<Ts...>(first_leaf_of<K, Members...>, Members::leaves),
      generated<typename Members::value_type>, plane<typename Members::value_type const>>...>;
};

template <class Source>
struct staged_leaves : std::type_identity<typename Source::leaf_tuple> {};
template <int Rank, class Test, class... Members, class... Ts>
struct staged_leaves<source<Rank, staging<Test, Members...>, Ts...>>
    : staged_members<std::index_sequence_for<Members...>, tuple<Members...>, Ts...> {};

// What the engine tests and copies, as a tuple of leaves.
template <class Source>
using staged_tuple = typename staged_leaves<Source>::type;

// Whether leaf I of the staged_tuple is the result of a function, and if not, its index among the
// source's leaves.
template <class Source, std::size_t I>
inline constexpr bool is_computed = false;
template <int Rank, class Test, class... Members, class... Ts, std::size_t I>
inline constexpr bool is_computed<source<Rank, staging<Test, Members...>, Ts...>, I> =
    is_composite<item_t<I, tuple<Members...>>>;

template <class Source, std::size_t I>
inline constexpr std::size_t source_leaf = I;
template <int Rank, class Test, class... Members, class... Ts, std::size_t I>
inline constexpr std::size_t source_leaf<source<Rank, staging<Test, Members...>, Ts...>, I> =
    first_leaf_of<I, Members...>;

template <class Source>
FURROW_HOST_DEVICE auto const& test_of(Source const& from) {
  if constexpr (is_staging<Source>) {
    return from.project.test;
  } else {
    return from.project;
  }
}

// An item_sink copies the last leaves of the staged_tuple. If others precede them, those are the
// keys, and the predicate sees only the keys.
template <class Source, class Sink>
inline constexpr std::size_t first_item = staged_tuple<Source>::size - Sink::members;

template <class Source, class Sink>
inline constexpr std::size_t tested_leaves =
    first_item<Source, Sink> != 0 ? first_item<Source, Sink> : staged_tuple<Source>::size;

template <class Ex, class Tested, class Pred, int Rank, class... Members, class... Ts>
auto staged_flags(char const* function, Tested const& tested, Pred const& pred,
                  source<Rank, members<Members...>, Ts...> const& all) {
  (detail::require_callable_on<Ex, Members>(), ...);
  auto const test = detail::projected<Ex>(function, detail::zip_sources<2>(all.over, tested), pred);
  return detail::make_source<Rank>(
      all.over, all.leaves, staging<decltype(test.project), Members...>{pred, all.project.each});
}

// For items that are their own keys...
template <class Ex, class Items, class Pred>
auto flags_of(char const* function, Items const& items, Pred const& pred) {
  if constexpr (is_plain<Items>) {
    return detail::projected<Ex>(function, items, pred);
  } else {
    return detail::staged_flags<Ex>(function, items, pred,
                                    detail::zip_sources<Items::in_rows>(items.over, items));
  }
}

// ...and for those that have others.
template <class Ex, class Items, class Pred, class Keys>
auto flags_of(char const* function, Items const& items, Pred const& pred, Keys const& keys) {
  if constexpr (is_plain<Items> && is_plain<Keys>) {
    return detail::make_source<Items::in_rows, held_function<Ex, Pred>>(
        items.over,
        detail::concat(detail::projected<Ex>(function, keys, pred).leaves, items.leaves), pred);
  } else {
    return detail::staged_flags<Ex>(function, keys, pred,
                                    detail::zip_sources<Items::in_rows>(items.over, keys, items));
  }
}

// The predicate of unique and run_lengths: an item is kept if it differs from the previous one. The
// engine makes that comparison itself, so this is only the flag of an item with no predecessor.
struct starts_run {
  template <class... Members>
  FURROW_HOST_DEVICE bool operator()(Members const&... /*item*/) const {
    return true;
  }
};

template <class Source>
inline constexpr bool finds_runs =
    std::is_same_v<std::remove_cvref_t<decltype(detail::test_of(std::declval<Source>()))>,
                   starts_run>;

template <class T>
concept has_equality = requires(T const& a) { static_cast<bool>(a == a); };

// CUDA's vector types have no operator==.
template <class T>
FURROW_HOST_DEVICE bool same_channels(T const& a, T const& b) {
  static_assert(has_channels<T>, "furrow: the items of a run are compared by ==, which these lack");
  auto const ours = detail::split_channels(a);
  auto const theirs = detail::split_channels(b);
  bool same = true;
  for (int c = 0; c < channel_count<T>; ++c) same &= ours.at[c] == theirs.at[c];
  return same;
}

// The host and the device each have their own function, for the reason given in core/invoke.hpp.
template <class T>
bool equal_on_host(T const& a, T const& b) {
  if constexpr (has_equality<T>) {
    return static_cast<bool>(a == b);
  } else {
    return detail::same_channels(a, b);
  }
}

#ifdef __CUDACC__
template <class T>
__device__ __forceinline__ bool equal_on_device(T const& a, T const& b) {
  if constexpr (has_equality<T>) {
    return static_cast<bool>(detail::read(a) == detail::read(b));
  } else {
    return detail::same_channels(a, b);
  }
}
#endif

// The position before `at` in row-major order. Before the first position, the row is -1.
FURROW_HOST_DEVICE constexpr index2 position_before(index2 at, index_t cols) {
  return at.col == 0 ? index2{at.row - 1, cols - 1} : index2{at.row, at.col - 1};
}

}  // namespace furrow::detail::inline FURROW_MODE
