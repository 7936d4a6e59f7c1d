#pragma once

#include <algorithm>
#include <cmath>
#include <furrow/filter/detail/weighted_sum.hpp>
#include <furrow/map/detail/engine.hpp>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

namespace furrow {
namespace detail {
struct separable_lists;
}

/// The weights down[i] * across[j], which cost a row and a column instead of their product.
///
/// Each argument is a list, a container or a 1D host view of numbers, which is copied. Throws
/// invalid_argument if one is empty.
class separable {
 public:
  template <class Down = std::initializer_list<double>,
            class Across = std::initializer_list<double>>
  explicit separable(Down const& down, Across const& across)
      : down_(std::begin(down), std::end(down)), across_(std::begin(across), std::end(across)) {
    if (down_.empty() || across_.empty()) {
      detail::refuse("separable", "'down' has ", down_.size(), " weights and 'across' ",
                     across_.size(), ", but neither can be empty");
    }
  }

 private:
  friend struct detail::separable_lists;

  std::vector<double> down_;
  std::vector<double> across_;
};

struct detail::separable_lists {
  template <class Real>
  static std::pair<std::vector<Real>, std::vector<Real>> as(separable const& weights) {
    return {std::vector<Real>(weights.down_.begin(), weights.down_.end()),
            std::vector<Real>(weights.across_.begin(), weights.across_.end())};
  }
};

namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(gaussian);

// The pixels of a patch share their row sums.
template <class T, class Out, int R, bool SkipsZeros>
struct separable_weights {
  using real = weight_t<T, Out>;
  static constexpr stencil_traits traits{.cost = 3 * (2 * R + 1) * channel_count<T>,
                                         .reads = pixel_reads::constant_offsets,
                                         .converts_to_float = true};

  real down[2 * R + 1];
  real across[2 * R + 1];

  FURROW_HOST_DEVICE Out operator()(neighbours<T> const& around) const {
    channels<real, channel_count<T>> sum{};
    FURROW_UNROLL
    for (int row = -R; row <= R; ++row) {
      channels<real, channel_count<T>> line{};
      FURROW_UNROLL
      for (int col = -R; col <= R; ++col)
        detail::add_weighted<SkipsZeros>(line, across[R + col], around(row, col));
      detail::add_weighted<SkipsZeros>(sum, down[R + row], line);
    }
    return detail::saturate_channels<Out>(sum);
  }
};

template <bool MayHaveZeros, class Call, class Ex, class T, class Out>
void correlate_separably(filter_arguments<Call, Ex, T, Out> const& args, separable const& weights) {
  using real = weight_t<T, Out>;
  using middle = std::conditional_t<channel_count<T> == 1, real, channels<real, channel_count<T>>>;

  auto const lists = separable_lists::as<real>(weights);
  auto const& down = lists.first;
  auto const& across = lists.second;
  rect const bounds = anchored({down.size(), across.size()});

  auto const unrolled = [&]<int R>(std::integral_constant<int, R> /*radius*/) {
    bool const zeros = detail::has_zeros(down) || detail::has_zeros(across);
    detail::with_zero_test<(MayHaveZeros && minds_zeros<T>)>(zeros, [&](auto skips) {
      separable_weights<T, Out, R, decltype(skips)::value> f{};
      std::copy(down.begin(), down.end(), f.down);
      std::copy(across.begin(), across.end(), f.across);
      args.run(fixed_reach<R>{}, f);
    });
  };
  if (detail::with_fixed_radius<tuning::max_unrolled_separable_radius>(square_radius(bounds),
                                                                       unrolled))
    return;

  args.template in_two_passes<middle>(
      bounds,
      [&](auto const& pass) {
        detail::run_weighted_sum(pass, anchored({1, across.size()}), across);
      },
      [&](auto const& pass) { detail::run_weighted_sum(pass, anchored({down.size(), 1}), down); });
}

template <class Out>
struct saturated_pixel {
  template <class T>
  FURROW_HOST_DEVICE Out operator()(T const& pixel) const {
    return detail::saturate_channels<Out>(detail::split_channels(pixel));
  }
};

// A sum of one pixel would lose the sign of a zero, and the low bits of a 64-bit integer.
template <class Call, class Ex, class T, class Out>
void copy_region(filter_arguments<Call, Ex, T, Out> const& args) {
  rect const region = args.image.region;
  if (region.rows == 0 || region.cols == 0) return;
  plane<T const> const pixels{args.image.leaf().address(region.row, region.col),
                              args.image.leaf().pitch};
  saturated_pixel<Out> const f;
  detail::run_map(
      args.call, args.ex,
      detail::projected<Ex>(args.call.name,
                            detail::source_of_planes<2>({region.rows, region.cols}, pixels), f),
      plane_sink<Out>{detail::tuple_of(args.out)});
}

inline std::vector<double> gaussian_weights(double sigma) {
  constexpr int most_sigma = 100'000;
  if (std::isnan(sigma) || sigma < 0 || sigma > most_sigma) {
    refuse("gaussian", "'sigma' is ", sigma, ", but must lie in 0..", most_sigma);
  }
  auto const radius = static_cast<int>(std::floor(4 * sigma + 0.5));
  std::vector<double> weights;
  double total = 0;
  for (int i = -radius; i <= radius; ++i) {
    weights.push_back(i == 0 ? 1 : std::exp(-0.5 * (i / sigma) * (i / sigma)));
    total += weights.back();
  }
  for (double& weight : weights) weight /= total;
  return weights;
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// `correlate` with the product of two lists. Nothing is rounded between the two directions.
///
/// Unless both have as many weights, and 3, 5, 7 or 9, it takes two passes and a scratch image of
/// sums.
template <executor Ex, class Src, class Out>
void correlate(Ex ex, Src const& src, Out&& out, separable const& weights) {
  detail::traced<detail::correlate_call> const call("correlate");
  detail::correlate_separably<true>(detail::check_filter(call, ex, src, std::forward<Out>(out)),
                                    weights);
}

/// A Gaussian blur that reaches int(4 * sigma + 0.5) pixels, as SciPy's does. Sigma 0 copies.
template <executor Ex, class Src, class Out>
void gaussian(Ex ex, Src const& src, Out&& out, double sigma) {
  detail::traced<detail::gaussian_call> const call("gaussian");
  auto const weights = detail::gaussian_weights(sigma);
  auto const args = detail::check_filter(call, ex, src, std::forward<Out>(out));
  if (weights.size() == 1) return detail::copy_region(args);
  detail::correlate_separably<false>(args, separable(weights, weights));
}

}  // namespace FURROW_MODE
}  // namespace furrow
