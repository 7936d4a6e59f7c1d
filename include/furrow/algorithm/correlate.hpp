// `correlate` and `gaussian`.
#pragma once

#include <cstring>
#include <furrow/engine/filter/correlation.hpp>
#include <vector>

namespace furrow {
namespace detail::inline FURROW_MODE {

// The unrolled stencil function for a small square of weights.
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

template <class Job, class Weights>
void correlate_with(Job const& job, Weights const& weights) {
  using pixel = typename Job::pixel;
  using result = typename Job::result;
  using real = weight_t<pixel, result>;
  if (weights.empty()) {
    refuse(job.call.name, "'weights' is ", weights.shape(), ", but cannot be empty");
  }

  rect const given = anchored(weights.shape());
  if (!job.has_work(given)) return;
  folded_axis const rows(given.row, given.rows, job.image.shape().rows, job.image.mode.rows);
  folded_axis const cols(given.col, given.cols, job.image.shape().cols, job.image.mode.cols);
  shape2 const size{rows.length(), cols.length()};
  rect const bounds = anchored(size);
  std::vector<double> sums(static_cast<std::size_t>(count_of(size)));
  for (index_t row = 0; row < given.rows; ++row) {
    for (index_t col = 0; col < given.cols; ++col) {
      index_t const place = cols.place(given.col + col) * size.rows + rows.place(given.row + row);
      sums.data()[place] += static_cast<double>(detail::as_builtin(weights(row, col)));
    }
  }
  std::vector<real> const by_column(sums.begin(), sums.end());

  auto const unrolled = [&]<int R>(std::integral_constant<int, R> /*radius*/) {
    detail::with_zero_test<minds_zeros<pixel>>(detail::has_zeros(by_column), [&](auto skips) {
      square_weights<channel_t<pixel>, channel_t<result>, R, decltype(skips)::value> f{};
      std::memcpy(f.by_column, by_column.data(), sizeof f.by_column);
      job.template run_unrolled<R>(f);
    });
  };
  if (detail::with_fixed_radius<tuning::max_unrolled_radius>(square_radius(bounds), unrolled))
    return;
  if (bounds.rows == 1) {
    detail::run_weighted_sum<weights_shape::one_row>(job, size, by_column);
  } else {
    detail::run_weighted_sum<weights_shape::any>(job, size, by_column);
  }
}

template <class Out>
struct saturated_pixel {
  template <class T>
  FURROW_HOST_DEVICE Out operator()(T const& pixel) const {
    return detail::saturate_checked<Out>(pixel);
  }
};

// For a single weight of 1. A sum would lose a zero's sign, and a 64-bit integer's low bits.
template <class Job>
void copy_region(Job const& job) {
  if (count_of(size_of_part(job.image.region)) == 0) return;
  auto const pixels = detail::source_of_part(job.image.pixels, job.image.region);
  saturated_pixel<typename Job::result> const f;
  detail::run_map(job.call, job.ex, detail::projected<decltype(job.ex)>(job.call.name, pixels, f),
                  job.sink);
}

inline std::vector<double> gaussian_weights(char const* name, double sigma) {
  constexpr int most_sigma = 100'000;
  if (std::isnan(sigma) || sigma < 0 || sigma > most_sigma) {
    refuse("gaussian", "'", name, "' is ", sigma, ", but must lie in 0..", most_sigma);
  }
  auto const radius = static_cast<int>(std::floor(4 * sigma + 0.5));
  std::vector<double> weights(static_cast<std::size_t>(2 * radius + 1));
  double* const centre = weights.data() + radius;
  double total = 0;
  for (int i = -radius; i <= radius; ++i) {
    centre[i] = i == 0 ? 1 : std::exp(-0.5 * (i / sigma) * (i / sigma));
    total += centre[i];
  }
  for (double& weight : weights) weight /= total;
  return weights;
}

}  // namespace detail::inline FURROW_MODE

/// A Gaussian's standard deviation along each axis, to be given by name. 0 leaves an axis alone.
struct sigmas {
  detail::by_name_only by_name_only_{};
  double layer = 0;
  double row = 0;
  double col = 0;
};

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
  detail::call_scope<detail::correlate_call> const call("correlate", ex, src, out);
  detail::run_filter(call, ex, src, std::forward<Out>(out), [&](auto const& job) {
    detail::correlate_with(job, detail::view_of(weights));
  });
}

/// `correlate` with the product of two lists, or of three for a volume. Nothing is rounded between
/// the directions.
///
/// Long lists take two passes and a scratch image of sums. `deep` takes one more of each.
template <executor Ex, class Src, class Out>
void correlate(Ex ex, Src const& src, Out&& out, separable const& weights) {
  detail::call_scope<detail::correlate_call> const call("correlate", ex, src, out);
  detail::run_filter(call, ex, src, std::forward<Out>(out), [&](auto const& job) {
    detail::correlate_along_axes<true>(job, detail::weights_of(weights), "'deep'");
  });
}

/// A Gaussian blur that reaches int(4 * sigma + 0.5) pixels, as SciPy's does. Sigma 0 copies.
/// A 3D `src` takes `sigmas`, which say whether the blur goes through its layers.
template <executor Ex, class Src, class Out>
void gaussian(Ex ex, Src const& src, Out&& out, double sigma) {
  static_assert(
      detail::rank<typename detail::sampler_type<Src>::source> != 3,
      "furrow::gaussian: one sigma does not say whether a 3D 'src' is a volume or a batch; "
      "write fw::sigmas{.layer = s, .row = s, .col = s}, or leave .layer out for a batch");
  detail::call_scope<detail::correlate_call> const call("gaussian", ex, src, out);
  auto const weights = detail::gaussian_weights("sigma", sigma);
  detail::run_filter(call, ex, src, std::forward<Out>(out), [&](auto const& job) {
    if (weights.size() == 1) return detail::copy_region(job);
    detail::correlate_separably<false>(job, weights, weights);
  });
}

/// The same with a sigma for each axis. Only a 3D `src` may have one for its layers.
template <executor Ex, class Src, class Out>
void gaussian(Ex ex, Src const& src, Out&& out, sigmas const& sigma) {
  detail::call_scope<detail::correlate_call> const call("gaussian", ex, src, out);
  detail::axis_weights weights{detail::gaussian_weights("sigmas::layer", sigma.layer),
                               detail::gaussian_weights("sigmas::row", sigma.row),
                               detail::gaussian_weights("sigmas::col", sigma.col)};
  if (weights.deep.size() == 1) weights.deep.clear();
  bool const copies = weights.deep.empty() && weights.down.size() + weights.across.size() == 2;
  detail::run_filter(call, ex, src, std::forward<Out>(out), [&](auto const& job) {
    if (copies) return detail::copy_region(job);
    detail::correlate_along_axes<false>(job, weights, "'sigmas::layer'");
  });
}

}  // namespace FURROW_MODE
}  // namespace furrow
