// The sink that finds the first of the least or the greatest values, and its position.
#pragma once

#include <cmath>
#include <furrow/core/detail/long_divisor.hpp>
#include <furrow/reduce/detail/sink.hpp>
#include <furrow/reduce/extremum.hpp>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

template <class T>
FURROW_HOST_DEVICE bool is_nan([[maybe_unused]] T value) {
  if constexpr (is_floating<T>) {
    return std::isnan(detail::as_builtin(value));
  } else {
    return false;
  }
}

// Of a position that stands for none, every member is -1.
FURROW_HOST_DEVICE inline index3 widened(index_t at) { return {0, 0, at}; }
FURROW_HOST_DEVICE inline index3 widened(index2 at) { return {0, at.row, at.col}; }
FURROW_HOST_DEVICE inline index3 widened(index3 at) { return at; }

template <bool Greatest>
struct more_extreme {
  template <class T>
  FURROW_HOST_DEVICE static bool beats(T a, T b) {
    return Greatest ? detail::as_builtin(a) > detail::as_builtin(b)
                    : detail::as_builtin(a) < detail::as_builtin(b);
  }

  template <class T, class Index>
  FURROW_HOST_DEVICE extremum<T, Index> operator()(extremum<T, Index> const& a,
                                                   extremum<T, Index> const& b) const {
    index3 const p = widened(a.index);
    index3 const q = widened(b.index);
    bool const is_earlier = q.layer != p.layer ? q.layer < p.layer
                            : q.row != p.row   ? q.row < p.row
                                               : q.col < p.col;
    bool const wins =
        p.col < 0 || beats(b.value, a.value) || (!beats(a.value, b.value) && is_earlier);
    return q.col >= 0 && wins ? b : a;
  }
};

// The best of some values, at its place among all of them, row by row.
template <class T, bool Greatest>
struct running_extremum {
  using form = as_value<T>;

  index_t cols;
  index_t first = 0;  // the place of position (0, 0)
  extremum<T> best{{}, -1};

  FURROW_HOST_DEVICE void put(index2 at, T value) {
    if (!detail::is_nan(value))
      best = more_extreme<Greatest>{}(best, extremum<T>{value, first + at.row * cols + at.col});
  }
  void merge(running_extremum const& later) { best = more_extreme<Greatest>{}(best, later.best); }
};

template <class T, class Index, bool Greatest>
struct extremum_sink {
  using form = as_value<T>;
  using stored_bytes = std::integer_sequence<int>;
  using reduction = reduction_sink<extremum<T, Index>, more_extreme<Greatest>>;
  static constexpr int bytes_in_flight = reduction::bytes_in_flight;
  static constexpr int elements_each = reduction::elements_each;
  static constexpr bool is_exact = true;

  reduction all;
  long_divisor cols;
  long_divisor rows;  // of a layer
  index_t first = 0;

  [[nodiscard]] FURROW_HOST_DEVICE running_extremum<T, Greatest> start() const {
    return {cols.value(), first};
  }

  [[nodiscard]] FURROW_HOST_DEVICE extremum_sink layer(index_t which) const {
    return {all, cols, rows, which * rows.value() * cols.value()};
  }

  [[nodiscard]] FURROW_HOST_DEVICE extremum<T, Index> located(extremum<T> const& found) const {
    index_t const place = found.index;
    [[maybe_unused]] index_t const row = cols.quotient(greater<index_t>(place, 0));
    if constexpr (std::is_same_v<Index, index_t>) {
      return found;
    } else if constexpr (std::is_same_v<Index, index2>) {
      return {found.value, place < 0 ? index2{-1, -1} : index2{row, cols.remainder(place)}};
    } else {
      return {found.value,
              place < 0 ? index3{-1, -1, -1}
                        : index3{rows.quotient(row), rows.remainder(row), cols.remainder(place)}};
    }
  }

  void finish(running_extremum<T, Greatest> const& found) const {
    *all.result = located(found.best);
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
