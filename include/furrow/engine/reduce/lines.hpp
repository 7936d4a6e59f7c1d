// Reductions of each row or each column (a line): what they write, and their loops for the CPU.
#pragma once

#include <furrow/engine/reduce/reduction.hpp>
#include <memory>

namespace furrow::detail::inline FURROW_MODE {

// The output and the operation. A row's result goes to to(row, 0), and a column's to to(layer,
// col). If `init` is absent, no line may be empty.
template <class Leaf, class Sum, class Op>
struct line_job {
  using value = Sum;
  using operation = Op;
  using sum_type = running_sum<value, Op>;

  Leaf to;
  partial<value> init;
  Op op;

  [[nodiscard]] sum_type start() const { return {std::addressof(op)}; }
  static constexpr bool is_exact = reduction_sink<Sum, Op>::is_exact;

  // The job of an earlier pass, which stores its sums in `parts`, unconverted and without `init`.
  template <class Parts>
  [[nodiscard]] line_job<Parts, Sum, Op> in_parts(Parts const& parts) const {
    return {parts, {}, op};
  }

  // Stores a line's total, which already includes `init`.
  FURROW_ACCESSOR void store(index_t row, index_t col, Sum const& total) const {
    detail::put(to.address(row, col), detail::as_total<typename Leaf::value_type>(total));
  }

  void finish(index2 at, sum_type const& line) const {
    line.store_after(init, to.address(at.row, at.col));
  }
};

// The source's shape as a volume. An image is one layer.
template <class Source>
shape3 layers_shape(Source const& from) {
  return Source::has_layers ? shape3{from.over.layers, from.over.layer_rows, from.shape().cols}
                            : shape3{1, from.shape().rows, from.shape().cols};
}

template <class Source, class Job>
void reduce_each_row(public_call const& /*call*/, cpu /*ex*/, Source const& from, Job const& job) {
  index_t const rows = from.shape().rows;
  index_t const cols = from.shape().cols;
  index_t const rows_each = ceil_div(tuning::max_chunk_elements, max<index_t>(cols, 1));
  detail::parallel_for(ceil_div(rows, rows_each), [&](index_t chunk) {
    for (index_t row = chunk * rows_each; row < min((chunk + 1) * rows_each, rows); ++row) {
      job.finish({row, 0}, detail::take_in_pairs(job, {0, cols}, [&](flat_run part, auto sum) {
                   return detail::walk_row(from, sum, row, part.first, part.first + part.count);
                 }));
    }
  });
}

// The sums of a strip of adjacent columns, so that each row is read a cache line at a time.
template <class Job>
struct column_sums {
  static constexpr int count = max(cache_line_bytes / size_of<typename Job::value>, 1);
  static constexpr bool is_exact = Job::is_exact;

  std::array<typename Job::sum_type, count> each;

  [[nodiscard]] column_sums start() const { return *this; }
  void merge(column_sums const& later) {
    for (std::size_t i = 0; i < each.size(); ++i) each[i].merge(later.each[i]);
  }

  // The sink for one row of the strip.
  struct row_sink {
    using form = typename Job::sum_type::form;

    column_sums* sums;

    void put(index2 at, typename form::type const& value) const { (*sums)[at.col].put(at, value); }
  };

  typename Job::sum_type& operator[](index_t col) {
    return each[static_cast<std::size_t>(col % count)];
  }
};

template <class Source, class Job>
void reduce_each_col(public_call const& /*call*/, cpu /*ex*/, Source const& from, Job const& job) {
  using sums_type = column_sums<Job>;
  shape3 const shape = detail::layers_shape(from);
  index_t const strips = ceil_div(shape.cols, sums_type::count);
  sums_type none;
  none.each.fill(job.start());
  detail::parallel_for(shape.layers * strips, [&](index_t task) {
    index_t const layer = task / strips;
    index_t const first = task % strips * sums_type::count;
    index_t const last = min(first + sums_type::count, shape.cols);
    sums_type all = detail::take_in_pairs(
        none, {layer * shape.rows, shape.rows}, [&](flat_run part, sums_type sums) {
          for (index_t row = part.first; row < part.first + part.count; ++row) {
            detail::walk_row(from, typename sums_type::row_sink{&sums}, row, first, last);
          }
          return sums;
        });
    for (index_t col = first; col < last; ++col) job.finish({layer, col}, all[col]);
  });
}

}  // namespace furrow::detail::inline FURROW_MODE
