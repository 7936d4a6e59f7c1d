#pragma once

#include <cmath>
#include <furrow/filter/separable.hpp>
#include <furrow/kernel/narrowing.hpp>
#include <furrow/kernel/traced.hpp>
#include <furrow/map/detail/engine.hpp>
#include <utility>
#include <vector>

namespace furrow {

/// The standard deviation of a Gaussian along each axis, to be given by name. 0 leaves an axis
/// alone.
struct sigmas {
  detail::by_name_only by_name_only_{};
  double layer = 0;
  double row = 0;
  double col = 0;
};

namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(gaussian);

template <class Out>
struct saturated_pixel {
  template <class T>
  FURROW_HOST_DEVICE Out operator()(T const& pixel) const {
    return detail::saturate_checked<Out>(pixel);
  }
};

// A sum of one pixel would lose the sign of a zero, and the low bits of a 64-bit integer.
template <class Call, class Ex, int Rank, class T, class Out>
void copy_region(filter_arguments<Call, Ex, Rank, T, Out> const& args) {
  if (count_of(size_of_part(args.image.region)) == 0) return;
  auto const pixels = detail::source_of_part(args.image.pixels, args.image.region);
  saturated_pixel<Out> const f;
  detail::run_map(args.call, args.ex, detail::projected<Ex>(args.call.name, pixels, f),
                  detail::sink_into(detail::tuple_of(args.out)));
}

inline std::vector<double> gaussian_weights(char const* name, double sigma) {
  constexpr int most_sigma = 100'000;
  if (std::isnan(sigma) || sigma < 0 || sigma > most_sigma) {
    refuse("gaussian", "'", name, "' is ", sigma, ", but must lie in 0..", most_sigma);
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

/// A Gaussian blur that reaches int(4 * sigma + 0.5) pixels, as SciPy's does. Sigma 0 copies.
/// A 3D `src` takes `sigmas`, which say whether the blur goes through its layers.
template <executor Ex, class Src, class Out>
void gaussian(Ex ex, Src const& src, Out&& out, double sigma) {
  static_assert(
      detail::rank<typename detail::sampler_type<Src>::source> != 3,
      "furrow::gaussian: one sigma does not say whether a 3D 'src' is a volume or a batch; "
      "write fw::sigmas{.layer = s, .row = s, .col = s}, or leave .layer out for a batch");
  detail::traced<detail::gaussian_call> const call("gaussian", ex, src, out);
  auto const weights = detail::gaussian_weights("sigma", sigma);
  auto const args = detail::check_filter(call, ex, src, std::forward<Out>(out));
  if (weights.size() == 1) return detail::copy_region(args);
  detail::correlate_separably<false>(args, separable(weights, weights));
}

/// The same with a sigma for each axis. Only a 3D `src` may have one for its layers.
template <executor Ex, class Src, class Out>
void gaussian(Ex ex, Src const& src, Out&& out, sigmas const& sigma) {
  detail::traced<detail::gaussian_call> const call("gaussian", ex, src, out);
  auto const deep = detail::gaussian_weights("sigmas::layer", sigma.layer);
  auto const down = detail::gaussian_weights("sigmas::row", sigma.row);
  auto const across = detail::gaussian_weights("sigmas::col", sigma.col);
  auto const args = detail::check_filter(call, ex, src, std::forward<Out>(out));
  if (deep.size() + down.size() + across.size() == 3) return detail::copy_region(args);
  detail::correlate_along_axes<false>(
      args, deep.size() == 1 ? separable(down, across) : separable(deep, down, across),
      "'sigmas::layer'");
}

}  // namespace FURROW_MODE
}  // namespace furrow
