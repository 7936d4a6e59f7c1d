// Correlation with weights of any size, and its side on the CPU.
#pragma once

#include <algorithm>
#include <furrow/filter/detail/filter_arguments.hpp>
#include <furrow/filter/detail/running_sum.hpp>
#include <type_traits>
#include <vector>

#ifdef __CUDACC__
#include <furrow/filter/detail/line_kernel.cuh>
#include <furrow/filter/detail/panel_kernel.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(correlate);

template <class Real>
bool has_zeros(std::vector<Real> const& weights) {
  return std::ranges::count(weights, Real{0}) != 0;
}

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
  real const* weights;

  Y operator()(neighbours<X> const& around) const {
    rect const bounds = anchored(size);
    real sum = 0;
    real total = 0;
    carry_count count;
    for (index_t first = 0; first < size.rows; first += run_length) {
      index_t const last = lesser(first + run_length, size.rows);
      for (index_t col = 0; col < size.cols; ++col) {
        for (index_t row = first; row < last; ++row) {
          detail::add_weighted<minds_zeros<X>>(sum, weights[col * size.rows + row],
                                               around(bounds.row + row, bounds.col + col));
        }
        if (is_long && count.is_due(static_cast<int>(last - first))) {
          total = detail::carry(sum, total);
        }
      }
    }
    return furrow::saturate<Y>(is_long ? sum + total : sum);
  }
};

// The GPU has a kernel for one row of weights, and one for any others.
enum class weights_shape : std::uint8_t { one_row, any };

template <weights_shape Shape, class Call, int Rank, class T, class Out>
void run_weighted_sum(filter_arguments<Call, cpu, Rank, T, Out> const& args, shape2 size,
                      std::vector<weight_t<T, Out>> const& weights) {
  args.run_by_channel(anchored(size), weighted_sum<channel_t<T>, channel_t<Out>>{size, is_long_sum<T, Out>(size), weights.data()});
}

#ifdef __CUDACC__
template <weights_shape Shape, class Call, int Rank, class T, class Out>
void run_weighted_sum(filter_arguments<Call, gpu, Rank, T, Out> const& args, shape2 size,
                      std::vector<weight_t<T, Out>> const& weights) {
  if (!args.has_work(anchored(size))) return;
  scratch_planes<gpu> scratch(args.call.name, args.ex);
  std::conditional_t<Shape == weights_shape::one_row, by_lines<T, Out>, by_panels<T, Out>> const
      body{args.batch(), {size, is_long_sum<T, Out>(size), detail::has_zeros(weights),
           detail::table_of(args.call, args.ex, weights, scratch)}};
  detail::enqueue(args.call, args.ex, body, body.tiles.count(), body.shared_bytes());
}
#endif

}  // namespace furrow::detail::inline FURROW_MODE
