// measure_blobs: what both executors share, and the CPU's implementation, which is one pass.
#pragma once

#include <algorithm>
#include <furrow/engine/walk_cpu.hpp>
#include <furrow/runtime/enqueue.hpp>

namespace furrow {

/// The pixels that have one label. Their centroid is (row_sum / area, col_sum / area).
struct blob {
  index_t area = 0;     ///< the number of pixels
  rect bounds{};        ///< the smallest rectangle that holds them all
  index_t row_sum = 0;  ///< the sum of their rows
  index_t col_sum = 0;  ///< the sum of their columns

  FURROW_HOST_DEVICE friend constexpr bool operator==(blob const& a, blob const& b) {
    return a.area == b.area && a.bounds == b.bounds && a.row_sum == b.row_sum &&
           a.col_sum == b.col_sum;
  }
};

namespace detail::inline FURROW_MODE {

// The union of two parts that have no pixel in common. `a` may be empty.
FURROW_HOST_DEVICE inline blob joined(blob const& a, blob const& b) {
  if (a.area == 0) return b;
  index_t const top = min(a.bounds.row, b.bounds.row);
  index_t const left = min(a.bounds.col, b.bounds.col);
  index_t const bottom = max(a.bounds.row + a.bounds.rows, b.bounds.row + b.bounds.rows);
  index_t const right = max(a.bounds.col + a.bounds.cols, b.bounds.col + b.bounds.cols);
  return {a.area + b.area,
          {top, left, bottom - top, right - left},
          a.row_sum + b.row_sum,
          a.col_sum + b.col_sum};
}

template <class Key>
struct as_key {
  template <class Label>
  FURROW_HOST_DEVICE Key operator()(Label label) const {
    return static_cast<Key>(label);
  }
};

// The labels 1 to `last` name the first `last` of the `count` blobs. Key is unsigned, so a negative
// label becomes greater than any positive one of its type.
template <class Key>
struct measure_job {
  using form = as_value<Key>;

  blob* blobs;
  index_t count;
  Key last;
  Key last_refused;  // labels in (last, last_refused] stop the call
  long_divisor layer_rows;

  // Whether a label that is not 0 names a blob.
  [[nodiscard]] FURROW_HOST_DEVICE bool takes(Key label) const {
    if (label <= last) return true;
    if (label > last_refused) return false;
    detail::stop(
        "furrow::measure_blobs: there is a label %lld, but 'blobs' has room for only %lld; make "
        "more room, or pass fw::truncated last to measure only those\n",
        label, count);
  }

  void put(index2 at, Key label) const {
    if (label == 0 || !takes(label)) return;
    index_t const row = layer_rows.remainder(at.row);
    blobs[label - 1] = joined(blobs[label - 1], {1, {row, at.col, 1, 1}, row, at.col});
  }
};

template <class Source, class Key>
void measure_source(public_call const& /*call*/, cpu /*ex*/, Source const& labels,
                    measure_job<Key> const& job) {
  std::fill_n(job.blobs, job.count, blob{});
  detail::walk_in_order(labels, job);
}

}  // namespace detail::inline FURROW_MODE
}  // namespace furrow
