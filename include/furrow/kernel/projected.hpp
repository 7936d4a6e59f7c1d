// Makes a user's function the projection of a source, once it is known to take that source's
// values.
#pragma once

#include <cstddef>
#include <furrow/kernel/invoke.hpp>
#include <furrow/view/detail/source.hpp>
#include <type_traits>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

// The highest index that F holds as argument K.
template <class F, std::size_t K, class... Indices>
inline constexpr index_t highest_index = static_cast<index_t>(lesser<std::uint64_t>(
    highest<typename narrowest_parameter<std::remove_cvref_t<F>, K, Indices...>::type>, INT64_MAX));

// The highest row and column that a source's projection can be given.
template <class Source>
struct index_limits {
  static constexpr index_t row = INT64_MAX;
  static constexpr index_t col = INT64_MAX;
};

template <class F>
struct index_limits<source<2, F, col_index>> {
  static constexpr index_t row = INT64_MAX;
  static constexpr index_t col = highest_index<F, 0, index_t>;
};

template <class F>
struct index_limits<source<2, F, row_index, col_index>> {
  static constexpr index_t row = highest_index<F, 0, index_t, index_t>;
  static constexpr index_t col = highest_index<F, 1, index_t, index_t>;
};

// Calls fail(an index, the most that its parameter holds) if there is one that it does not.
FURROW_EITHER_SIDE
template <class Source, class Fail>
FURROW_ACCESSOR bool indices_fit([[maybe_unused]] Source const& from, [[maybe_unused]] Fail fail) {
  using most = index_limits<Source>;
  if constexpr (most::row != INT64_MAX || most::col != INT64_MAX) {
    // The bound settles the usual case, at less cost to a kernel than the count would.
    if (from.shape().rows <= most::row && from.shape().cols <= most::col) [[likely]]
      return true;
    index2 const last{from.over.rows() - 1, from.over.cols() - 1};
    if (last.row >= 0 && last.col >= 0 && (last.row > most::row || last.col > most::col)) {
      last.row > most::row ? fail(last.row, most::row) : fail(last.col, most::col);
      return false;
    }
  }
  return true;
}

#ifdef __CUDACC__
// The same check for what the host cannot see: a __device__ lambda, or a count. Every thread starts
// with it and returns if it fails, and the first ends the kernel with a message.
template <class Source>
__device__ __forceinline__ bool indices_fit(Source const& from) {
  return detail::indices_fit(from, [](index_t index, index_t most) {
    if ((blockIdx.x | blockIdx.y | blockIdx.z | threadIdx.x) != 0) return;
    detail::stop(
        "furrow: the indices go up to %lld, but the function's parameter holds only up to %lld; "
        "make it a fw::index_t\n",
        index, most);
  });
}
#endif

template <class F, class... Elements>
auto require_takes_elements() {
  static_assert(detail::takes<F, Elements...>(),
                "furrow: the function will be called with an element of each input, as "
                "f(Elements const&...), but cannot take them");
  detail::warn_of_parameters<F, Elements...>(std::index_sequence_for<Elements...>{});
}

// The source whose values are f(those of `from`), as an engine takes it: in rows, whatever its
// rank. Throws if f cannot hold its indices.
template <class Ex, int Rank, class... Ts, class F>
auto projected(char const* function, plain_source<Rank, Ts...> const& from, F const& f) {
  detail::require_callable_on<Ex, F>();
  if constexpr (std::is_same_v<tuple<Ts...>, tuple<col_index>>) {
    static_assert(detail::takes<F, index_t>(),
                  "furrow: the function will be called as f(fw::index_t i), but cannot take that");
  } else if constexpr (std::is_same_v<tuple<Ts...>, tuple<row_index, col_index>>) {
    static_assert(detail::takes<F, index_t, index_t>(),
                  "furrow: the function will be called as f(fw::index_t row, fw::index_t col), but "
                  "cannot take those");
  } else {
    detail::require_takes_elements<F, std::remove_const_t<Ts>...>();
  }

  source<2, held_function<Ex, F>, Ts...> made{from.over, from.leaves, f};
  if (std::is_same_v<Ex, cpu> || from.over.limit == nullptr) {
    detail::indices_fit(made, [function](index_t index, index_t most) {
      refuse(function, "the indices go up to ", index,
             ", but the function's parameter holds only up to ", most, "; make it a fw::index_t");
    });
  }
  return made;
}

}  // namespace furrow::detail::inline FURROW_MODE
