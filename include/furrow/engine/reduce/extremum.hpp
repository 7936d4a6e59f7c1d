// The sink of argmin and argmax, which finds the first least or greatest value and its position.
#pragma once

#include <furrow/engine/reduce/reduction.hpp>

#ifdef __CUDACC__
#include <furrow/engine/reduce/reduction.cuh>
#endif

namespace furrow {

/// A value and its position, which is an index_t, an index2 or an index3.
template <class T, class Index = index_t>
struct extremum {
  T value;
  Index index;
};

namespace detail::inline FURROW_MODE {

template <class T>
FURROW_HOST_DEVICE bool is_nan([[maybe_unused]] T value) {
  if constexpr (is_floating<T>) {
    return std::isnan(detail::as_builtin(value));
  } else {
    return false;
  }
}

// A position of any rank as an index3. A negative column means that nothing was found.
FURROW_HOST_DEVICE inline index3 as_index3(index_t at) { return {0, 0, at}; }
FURROW_HOST_DEVICE inline index3 as_index3(index2 at) { return {0, at.row, at.col}; }
FURROW_HOST_DEVICE inline index3 as_index3(index3 at) { return at; }

// The operation on extrema. A tie goes to the earlier position, which makes it commutative.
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
    index3 const p = as_index3(a.index);
    index3 const q = as_index3(b.index);
    bool const is_earlier = q.layer != p.layer ? q.layer < p.layer
                            : q.row != p.row   ? q.row < p.row
                                               : q.col < p.col;
    bool const wins =
        p.col < 0 || beats(b.value, a.value) || (!beats(a.value, b.value) && is_earlier);
    return q.col >= 0 && wins ? b : a;
  }
};

// The best value so far, with its flat index in row-major order.
template <class T, bool Greatest>
struct running_extremum {
  using form = as_value<T>;

  index_t cols;
  index_t first = 0;  // the flat index of position (0, 0)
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

  // Turns the flat index into an Index. If nothing was found, every member of that is -1.
  [[nodiscard]] FURROW_HOST_DEVICE extremum<T, Index> located(extremum<T> const& found) const {
    index_t const place = found.index;
    [[maybe_unused]] index_t const row = cols.quotient(max<index_t>(place, 0));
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

#ifdef __CUDACC__

// The best value of a packet so far. Its values come in order and their indices are small, so only
// each packet's winner needs the full comparison of 64-bit positions.
template <class T, bool Greatest>
struct best_of_packet {
  extremum<T, int> best;

  __device__ __forceinline__ void collect(int i, T value) {
    if (i == 0 || more_extreme<Greatest>::beats(value, best.value) || detail::is_nan(best.value))
      best = {value, i};
  }
  [[nodiscard]] __device__ extremum<T, int> found() const { return best; }
};

// A small integer is packed into one int with its index, so that a single min or max finds both.
// For a max the index is inverted, so that the first of equal values wins.
template <integer T, bool Greatest>
  requires(sizeof(T) <= 2)
struct best_of_packet<T, Greatest> {
  static constexpr int places = 256;
  static constexpr int reversed = Greatest ? places - 1 : 0;

  int best;

  __device__ __forceinline__ void collect(int i, T value) {
    int const key = value * places + (i ^ reversed);
    best = i == 0 ? key : Greatest ? max(best, key) : min(best, key);
  }
  [[nodiscard]] __device__ extremum<T, int> found() const {
    return {static_cast<T>(best >> ceil_log2(places)), (best & (places - 1)) ^ reversed};
  }
};

template <class T, class Index, bool Greatest>
class writer<extremum_sink<T, Index, Greatest>>
    : public accumulating_writer<writer<extremum_sink<T, Index, Greatest>>> {
  using sink_type = extremum_sink<T, Index, Greatest>;
  using block_writer = writer<typename sink_type::reduction>;

 public:
  template <int Length>
  using values = best_of_packet<T, Greatest>;

  template <class Call, class Enqueue>
  static void around_kernel(Call const& call, gpu const& ex, sink_type& sink, index_t tiles,
                            Enqueue enqueue) {
    block_writer::around_kernel(call, ex, sink.all, tiles, enqueue);
  }

  __device__ explicit writer(sink_type const& sink) : sink_(sink), mine_(sink.start()) {}

  __device__ __forceinline__ void put(index2 at, T value) { mine_.put(at, value); }

  template <int Length>
  __device__ __forceinline__ void collect(values<Length>& best, int i, T value) const {
    best.collect(i, value);
  }

  __device__ __forceinline__ void put_values(index2 at, int offset,
                                             best_of_packet<T, Greatest> const& best) {
    put({at.row, at.col + (offset + best.found().index)}, best.found().value);
  }

  __device__ __forceinline__ void close(index_t tile) const {
    block_writer all(sink_.all);
    all.put({}, partial<extremum<T, Index>>::of(sink_.located(mine_.best)));
    all.close(tile);
  }

 private:
  sink_type const& sink_;
  running_extremum<T, Greatest> mine_;
};

#endif

}  // namespace detail::inline FURROW_MODE
}  // namespace furrow
