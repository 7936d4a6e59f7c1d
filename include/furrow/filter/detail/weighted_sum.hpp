// Correlation with weights of any size, and its side on the CPU.
#pragma once

#include <furrow/filter/detail/filter_arguments.hpp>
#include <furrow/filter/detail/running_sum.hpp>
#include <furrow/kernel/narrowing.hpp>
#include <type_traits>
#include <vector>

#ifdef __CUDACC__
#include <furrow/filter/detail/line_kernel.cuh>
#include <furrow/filter/detail/panel_kernel.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(correlate);

// Calls body(whether to test each weight), which is a constant: the test slows the others down.
template <bool Minds, class Body>
void with_zero_test(bool zeros, Body body) {
  if constexpr (Minds) {
    if (zeros) return body(std::true_type{});
  }
  body(std::false_type{});
}

// `weights` lists those of `size` column by column.
template <class X, class Y>
struct weighted_sum {
  using real = weight_t<X, Y>;

  shape2 size;
  bool is_long;
  index_t panel_cols;
  real const* weights;

  FURROW_HOST_DEVICE Y operator()(neighbours<X> const& around) const {
    real sum = 0;
    real total = 0;
    carry_count count;
    for (index_t row = 0; row < size.rows; row += run_length) {
      index_t const rows = lesser<index_t>(size.rows - row, run_length);
      for (index_t col = 0; col < size.cols; col += panel_cols) {
        add_panel(sum, around, {row, col, rows, lesser(size.cols - col, panel_cols)});
        if (is_long && count.is_due(static_cast<int>(rows))) total = detail::carry(sum, total);
      }
    }
    return detail::saturate_checked<Y>(is_long ? sum + total : sum);
  }

 private:
  FURROW_HOST_DEVICE void add_panel(real& sum, neighbours<X> const& around, rect panel) const {
    rect const bounds = anchored(size);
    for (index_t first = panel.row, end = panel.row + panel.rows; first < end;) {
      index_t const last = first + next_part(static_cast<int>(end - first));
      for (index_t col = panel.col; col < panel.col + panel.cols; ++col) {
        for (index_t row = first; row < last; ++row) {
          detail::add_weighted<minds_zeros<X>>(sum, weights[col * size.rows + row],
                                               around(bounds.row + row, bounds.col + col));
        }
      }
      first = last;
    }
  }
};

template <weights_shape Shape, class Call, int Rank, class T, class Out>
void run_weighted_sum(filter_arguments<Call, cpu, Rank, T, Out> const& args, shape2 size,
                      std::vector<weight_t<T, Out>> const& weights) {
  bool const is_long = is_long_sum<T, Out>(size);
  args.run_by_channel(anchored(size),
                      weighted_sum<channel_t<T>, channel_t<Out>>{
                          size, is_long, is_long ? 1 : panel_cols<T, Out>, weights.data()});
}

#ifdef __CUDACC__
template <weights_shape Shape, class Call, int Rank, class T, class Out>
void run_weighted_sum(filter_arguments<Call, gpu, Rank, T, Out> const& args, shape2 size,
                      std::vector<weight_t<T, Out>> const& weights) {
  if (!args.has_work(anchored(size))) return;
  scratch_planes<gpu> scratch(args.call.name, args.ex);
  std::conditional_t<Shape == weights_shape::one_row, by_lines<T, Out>,
                     by_panels<T, Out, Shape>> const body{
      args.batch(), detail::weight_table_of(args.call, args.ex, size, is_long_sum<T, Out>(size),
                                            weights, scratch)};
  detail::enqueue(args.call, args.ex, body, body.tiles.count(), body.shared_bytes());
}
#endif

}  // namespace furrow::detail::inline FURROW_MODE
