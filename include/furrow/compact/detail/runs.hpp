// Runs of equal items as a compaction: the test that finds their first items, and the sink that
// also takes their lengths.
#pragma once

#include <cstdint>
#include <furrow/compact/detail/sinks.hpp>
#include <furrow/compact/detail/verdicts.hpp>
#include <furrow/core/detail/channels.hpp>
#include <type_traits>
#include <utility>

namespace furrow::detail {

// An item passes if it differs from the one before it. The engine looks for that one itself, so
// this is only the verdict on an item that has none.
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

// Twice, for the reason given in kernel/invoke.hpp.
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

// The position before `at`, row by row. Before the first, its row is -1.
FURROW_HOST_DEVICE constexpr index2 position_before(index2 at, index_t cols) {
  return at.col == 0 ? index2{at.row - 1, cols - 1} : index2{at.row, at.col - 1};
}

// The runs that start among a warp's items. The first of them ends the last of an earlier warp's.
struct run_seam {
  index_t rank;   // of the first,
  index_t start;  // and its place in the input
  index_t runs;
};

// Copies the first item of each run, and writes its length. What does not fit is dropped.
template <class Length, class... Ts>
struct run_sink : item_sink<rejects::dropped, Ts...> {
  Length* lengths;
  index_t lengths_capacity;
  run_seam* seams = nullptr;  // on the GPU, one for each warp

  // Lengths add up modulo their type's range, so a part of one may be negative.
  FURROW_HOST_DEVICE void set_length(index_t rank, index_t length) const {
    if (rank < lengths_capacity) lengths[rank] = static_cast<Length>(length);
  }
  FURROW_HOST_DEVICE void add_to_length(index_t rank, index_t more) const {
    if (rank < lengths_capacity)
      lengths[rank] = static_cast<Length>(static_cast<std::uint64_t>(lengths[rank]) +
                                          static_cast<std::uint64_t>(more));
  }
};

template <class Sink>
inline constexpr bool takes_lengths = false;
template <class Length, class... Ts>
inline constexpr bool takes_lengths<run_sink<Length, Ts...>> = true;

}  // namespace furrow::detail
