#pragma once

#include <algorithm>
#include <cstddef>
#include <furrow/filter/detail/folding.hpp>
#include <furrow/filter/detail/weighted_sum.hpp>
#include <furrow/kernel/traced.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace furrow {
namespace detail::inline FURROW_MODE {

template <class X, class Y, int R, bool SkipsZeros>
struct square_weights {
  using real = weight_t<X, Y>;
  static constexpr stencil_traits traits{
      .cost = (2 * R + 1) * (2 * R + 1),
      .reads = pixel_reads::constant_offsets,
      .converts_to_float = true,
      .extra_registers = SkipsZeros && R >= tuning::max_unrolled_radius - (is_half<X> ? 1 : 0)};

  real by_column[(2 * R + 1) * (2 * R + 1)];

  FURROW_HOST_DEVICE Y operator()(neighbours<X> const& around) const {
    real sum = 0;
    FURROW_UNROLL
    for (int row = -R; row <= R; ++row) {
      FURROW_UNROLL
      for (int col = -R; col <= R; ++col)
        detail::add_weighted<SkipsZeros>(sum, by_column[(R + col) * (2 * R + 1) + R + row],
                                         around(row, col));
    }
    return around.template result<Y>(sum);
  }
};

template <class Call, class Ex, int Rank, class T, class Out, class Weights>
void correlate_with(filter_arguments<Call, Ex, Rank, T, Out> const& args, Weights const& weights) {
  using real = weight_t<T, Out>;
  if (weights.empty()) {
    refuse(args.call.name, "'weights' is ", weights.shape(), ", but cannot be empty");
  }

  rect const given = anchored(weights.shape());
  if (!args.has_work(given)) return;
  folded_axis const rows(given.row, given.rows, args.image.shape().rows, args.image.mode.rows);
  folded_axis const cols(given.col, given.cols, args.image.shape().cols, args.image.mode.cols);
  shape2 const size{rows.length(), cols.length()};
  rect const bounds = anchored(size);
  std::vector<double> sums(static_cast<std::size_t>(count_of(size)));
  for (index_t row = 0; row < given.rows; ++row) {
    for (index_t col = 0; col < given.cols; ++col) {
      index_t const place = cols.place(given.col + col) * size.rows + rows.place(given.row + row);
      sums[static_cast<std::size_t>(place)] +=
          static_cast<double>(detail::as_builtin(weights(row, col)));
    }
  }
  std::vector<real> const by_column(sums.begin(), sums.end());

  auto const unrolled = [&]<int R>(std::integral_constant<int, R> /*radius*/) {
    detail::with_zero_test<minds_zeros<T>>(detail::has_zeros(by_column), [&](auto skips) {
      square_weights<channel_t<T>, channel_t<Out>, R, decltype(skips)::value> f{};
      std::copy(by_column.begin(), by_column.end(), f.by_column);
      args.template run_unrolled<R>(f);
    });
  };
  if (detail::with_fixed_radius<tuning::max_unrolled_radius>(square_radius(bounds), unrolled))
    return;
  if (bounds.rows == 1) {
    detail::run_weighted_sum<weights_shape::one_row>(args, size, by_column);
  } else {
    detail::run_weighted_sum<weights_shape::any>(args, size, by_column);
  }
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Sets out(row, col) to the sum of
/// weights(i, j) * src(row + i - weights.rows() / 2, col + j - weights.cols() / 2).
///
/// `weights` is a 2D view or array of numbers in host memory, and is read before the call returns.
/// Sums are float, or double where a channel is double or an integer of over 16 bits. A weight of
/// zero reads nothing, so a NaN under it does no harm.
template <executor Ex, class Src, class Out, class Weights>
void correlate(Ex ex, Src const& src, Out&& out, Weights const& weights) {
  using weights_view = detail::view_t<Weights const>;
  static_assert(
      detail::rank<weights_view> == 2,
      "furrow::correlate: 'weights' must be 2D; reshape() a 1D view, or use fw::separable");
  static_assert(std::is_same_v<typename weights_view::space, host>,
                "furrow::correlate: 'weights' must be in host memory, on either executor");
  detail::traced<detail::correlate_call> const call("correlate", ex, src, out);
  detail::correlate_with(detail::check_filter(call, ex, src, std::forward<Out>(out)),
                         detail::view_of(weights));
}

}  // namespace FURROW_MODE
}  // namespace furrow
