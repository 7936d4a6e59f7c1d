// Each is queued on the executor's stream, calls its function once for each pixel of the region
// and in no particular order, and throws invalid_argument before anything is written. `out`, which
// may be a zip, has the region's shape and does not overlap the image.
#pragma once

#include <furrow/kernel/sink.hpp>
#include <furrow/stencil/detail/arguments.hpp>
#include <furrow/stencil/detail/engine.hpp>
#include <utility>

namespace furrow {
namespace detail::inline FURROW_MODE {
FURROW_DEFINE_CALL(stencil);
}

inline namespace FURROW_MODE {

/// Sets each pixel of `out` to f(w), where `w` is the window<T, RowR, ColR> around that of `src`.
template <int RowR, int ColR = RowR, executor Ex, class Src, class Out, class F>
void stencil(Ex ex, Src const& src, Out&& out, F f) {
  detail::traced<detail::stencil_call> const call("stencil");
  auto const from = detail::sampler_of(src);
  using pixel = detail::pixel_of<Src>;
  auto const to = detail::stencil_output<Ex>(call.name, from, std::forward<Out>(out));
  static_assert(detail::takes<F, window<pixel, RowR, ColR>>(),
                "furrow::stencil: the function will be called as f(fw::window<T, RowR, ColR> w), "
                "with the sampler's T and the call's radii, but cannot take that");
  detail::apply_stencil(call, ex, detail::image_of(from), detail::fixed_reach<RowR, ColR>{}, f,
                        detail::sink_of(to));
}

/// Sets each pixel of `out` to f(s), where `s` is the samples<T> at `taps` from that of `src`.
template <executor Ex, class Src, class Out, class F>
void stencil(Ex ex, Src const& src, Out&& out, pattern const& taps, F f) {
  detail::traced<detail::stencil_call> const call("stencil");
  auto const from = detail::sampler_of(src);
  using pixel = detail::pixel_of<Src>;
  auto const to = detail::stencil_output<Ex>(call.name, from, std::forward<Out>(out));
  static_assert(detail::takes<F, samples<pixel>>(),
                "furrow::stencil: the function will be called as f(fw::samples<T> s), with the "
                "sampler's T, but cannot take that");
  detail::apply_stencil(call, ex, detail::image_of(from), detail::pattern_reach<pixel>(taps), f,
                        detail::sink_of(to));
}

}  // namespace FURROW_MODE
}  // namespace furrow
