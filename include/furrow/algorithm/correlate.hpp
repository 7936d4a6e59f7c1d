// `correlate` and `gaussian`.
#pragma once

#include <algorithm>
#include <furrow/engine/filter/correlation.hpp>
#include <vector>

namespace furrow {
namespace detail::inline FURROW_MODE {

// The unrolled stencil function for a small square of weights.
template <class X, class Y, int R, bool SkipsZeros>
struct square_weights {
  static constexpr int radius = R;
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

class weights_filter : public basic_filter<correlate_call> {
 public:
  template <class X, class Y>
  using chained_squares = tuple<square_weights<X, Y, 1, false>, square_weights<X, Y, 2, false>,
                                square_weights<X, Y, 1, minds_zeros<X>>>;

  template <class Weights>
  weights_filter(char const* function, Weights const& given) {
    using view = view_t<Weights const>;
    static_assert(
        rank<view> == 2,
        "furrow::correlate: 'weights' must be 2D; reshape() a 1D view, or use fw::separable");
    static_assert(std::is_same_v<typename view::space, host>,
                  "furrow::correlate: 'weights' must be in host memory, on either executor");
    auto const weights = detail::view_of(given);
    size_ = weights.shape();
    if (weights.empty()) refuse(function, "'weights' is ", size_, ", but cannot be empty");
    for (index_t i = 0; i < weights.size(); ++i) {
      by_column_.push_back(
          static_cast<double>(detail::as_builtin(weights(i % size_.rows, i / size_.rows))));
    }
  }

  [[nodiscard]] rect bounds() const { return anchored(size_); }

  template <class T, class Out, class X = channel_t<T>, class Y = channel_t<Out>, class Use>
  bool with_square(Use use) const {
    return detail::with_fixed_radius<tuning::max_unrolled_radius>(
        square_radius(bounds()), [&]<int R>(std::integral_constant<int, R> /*radius*/) {
          std::vector<weight_t<X, Y>> const weights(by_column_.begin(), by_column_.end());
          detail::with_zero_test<minds_zeros<X>>(detail::has_zeros(weights), [&](auto skips) {
            square_weights<X, Y, R, decltype(skips)::value> f{};
            std::ranges::copy(weights, f.by_column);
            use(f);
          });
        });
  }

  template <class Job>
  void operator()(Job const& job) const {
    rect const given = bounds();
    if (!job.has_work(given) || job.try_square(*this)) return;
    folded_axis const rows(given.row, given.rows, job.image.shape().rows, job.image.mode.rows);
    folded_axis const cols(given.col, given.cols, job.image.shape().cols, job.image.mode.cols);
    shape2 const size{rows.length(), cols.length()};
    std::vector<double> sums(static_cast<std::size_t>(count_of(size)));
    for (index_t row = 0; row < given.rows; ++row) {
      for (index_t col = 0; col < given.cols; ++col) {
        index_t const place = cols.place(given.col + col) * size.rows + rows.place(given.row + row);
        sums.data()[place] += by_column_.data()[col * given.rows + row];
      }
    }
    std::vector<weight_t<typename Job::pixel, typename Job::result>> const weights(sums.begin(),
                                                                                   sums.end());
    if (size.rows == 1) {
      detail::run_weighted_sum<weights_shape::one_row>(job, size, weights);
    } else {
      detail::run_weighted_sum<weights_shape::any>(job, size, weights);
    }
  }

 private:
  shape2 size_;
  std::vector<double> by_column_;
};

inline std::vector<double> gaussian_weights(char const* function, char const* name, double sigma) {
  constexpr int most_sigma = 100'000;
  if (std::isnan(sigma) || sigma < 0 || sigma > most_sigma) {
    refuse(function, "'", name, "' is ", sigma, ", but must lie in 0..", most_sigma);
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

namespace detail::inline FURROW_MODE {

template <class Src>
auto correlation_of(char const* function, separable const& weights) {
  return detail::separable_filter_of<true, Src>(function, weights_of(weights), "'deep'");
}

template <class Src, class Weights>
weights_filter correlation_of(char const* function, Weights const& weights) {
  return {function, weights};
}

template <class Src>
auto gaussian_of(char const* function, double sigma) {
  static_assert(
      rank<typename sampler_type<Src>::source> != 3,
      "furrow::gaussian: one sigma does not say whether a 3D 'src' is a volume or a batch; "
      "write fw::sigmas{.layer = s, .row = s, .col = s}, or leave .layer out for a batch");
  auto const weights = gaussian_weights(function, "sigma", sigma);
  return separable_filter<false>{{}, {{}, weights, weights}};
}

template <class Src>
auto gaussian_of(char const* function, sigmas const& sigma) {
  axis_weights weights{gaussian_weights(function, "sigmas::layer", sigma.layer),
                       gaussian_weights(function, "sigmas::row", sigma.row),
                       gaussian_weights(function, "sigmas::col", sigma.col)};
  if (weights.deep.size() == 1) weights.deep.clear();
  return detail::separable_filter_of<false, Src>(function, std::move(weights), "'sigmas::layer'");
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
  detail::run_filter("correlate", ex, src, std::forward<Out>(out),
                     detail::correlation_of<Src>("correlate", weights));
}

/// `correlate` with the product of two lists, or of three for a volume. Nothing is rounded between
/// the directions.
///
/// Long lists take two passes and a scratch image of sums. `deep` takes one more of each.
template <executor Ex, class Src, class Out>
void correlate(Ex ex, Src const& src, Out&& out, separable const& weights) {
  detail::run_filter("correlate", ex, src, std::forward<Out>(out),
                     detail::correlation_of<Src>("correlate", weights));
}

/// A Gaussian blur that reaches int(4 * sigma + 0.5) pixels, as SciPy's does. Sigma 0 copies.
/// A 3D `src` takes `sigmas`, which say whether the blur goes through its layers.
template <executor Ex, class Src, class Out>
void gaussian(Ex ex, Src const& src, Out&& out, double sigma) {
  detail::run_filter("gaussian", ex, src, std::forward<Out>(out),
                     detail::gaussian_of<Src>("gaussian", sigma));
}

/// The same with a sigma for each axis. Only a 3D `src` may have one for its layers.
template <executor Ex, class Src, class Out>
void gaussian(Ex ex, Src const& src, Out&& out, sigmas const& sigma) {
  detail::run_filter("gaussian", ex, src, std::forward<Out>(out),
                     detail::gaussian_of<Src>("gaussian", sigma));
}

}  // namespace FURROW_MODE

namespace lazy::inline FURROW_MODE {

/// The Ts that `correlate` would write, by 2D or separable weights, which the view copies.
template <class T, class Src, class Weights>
[[nodiscard]] auto correlate(Src const& src, Weights const& weights) {
  constexpr char const* function = "lazy::correlate";
  return detail::lazy_filter<T>(function, src, detail::correlation_of<Src>(function, weights));
}

/// The Ts that `gaussian` would write.
template <class T, class Src>
[[nodiscard]] auto gaussian(Src const& src, double sigma) {
  constexpr char const* function = "lazy::gaussian";
  return detail::lazy_filter<T>(function, src, detail::gaussian_of<Src>(function, sigma));
}

/// The same with a sigma for each axis.
template <class T, class Src>
[[nodiscard]] auto gaussian(Src const& src, sigmas const& sigma) {
  constexpr char const* function = "lazy::gaussian";
  return detail::lazy_filter<T>(function, src, detail::gaussian_of<Src>(function, sigma));
}

}  // namespace lazy::inline FURROW_MODE
}  // namespace furrow
