// Each is queued on the executor's stream, calls its function once for each pixel of the region
// and in no particular order, and throws invalid_argument before anything is written. `out`, which
// may be a zip, has the region's shape and does not overlap the image. Of a sampler of a zip, the
// function takes a window, or samples, for each member. `stencil` takes each layer of a 3D sampler
// alone.
#pragma once

#include <furrow/kernel/traced.hpp>
#include <furrow/stencil/detail/arguments.hpp>
#include <furrow/stencil/detail/chain.hpp>
#include <utility>

namespace furrow::inline FURROW_MODE {

/// Sets each pixel of `out` to f(w), where `w` is the window<T, RowR, ColR> around that of `src`.
template <int RowR, int ColR = RowR, executor Ex, class Src, class Out, class F>
void stencil(Ex ex, Src const& src, Out&& out, F f) {
  detail::traced<detail::stencil_call> const call("stencil", ex, src, out, f);
  auto const from = detail::sampler_of(src);
  auto const to = detail::stencil_output<Ex, true>(call.name, from, std::forward<Out>(out));
  detail::require_takes_windows<F, RowR, ColR>(detail::pixel_types<Src>{});
  detail::require_unsampled(call.name, f, "out", to);
  detail::apply_stencil(call, ex, detail::image_of(from), detail::fixed_reach<RowR, ColR>{}, f,
                        detail::sink_of(to));
}

/// Sets each pixel of `out` to f(s), where `s` is the samples<T> at `taps` from that of `src`.
template <executor Ex, class Src, class Out, class F>
void stencil(Ex ex, Src const& src, Out&& out, pattern const& taps, F f) {
  detail::traced<detail::stencil_call> const call("stencil", ex, src, out, f);
  auto const from = detail::sampler_of(src);
  auto const to = detail::stencil_output<Ex, true>(call.name, from, std::forward<Out>(out));
  detail::require_takes_samples<F>(detail::pixel_types<Src>{});
  detail::require_unsampled(call.name, f, "out", to);
  detail::apply_stencil(call, ex, detail::image_of(from),
                        detail::pattern_reach<detail::size_of<detail::pixel_of<Src>>>(taps), f,
                        detail::sink_of(to));
}

/// Sets each voxel of `out` to f(w), where `w` is the window3<T, LayerR, RowR, ColR> around that of
/// `src`, which is 3D.
template <int LayerR, int RowR = LayerR, int ColR = RowR, executor Ex, class Src, class Out,
          class F>
void stencil3(Ex ex, Src const& src, Out&& out, F f) {
  detail::traced<detail::stencil3_call> const call("stencil3", ex, src, out, f);
  detail::require_takes_windows3<Src, F, LayerR, RowR, ColR>(detail::pixel_types<Src>{});
  auto const from = detail::sampler_of(src);
  auto const to = detail::stencil_output<Ex, true>(call.name, from, std::forward<Out>(out));
  detail::require_unsampled(call.name, f, "out", to);
  detail::apply_stencil(call, ex, detail::image_of(from),
                        detail::volume_reach<LayerR, RowR, ColR>{}, f, detail::sink_of(to));
}

}  // namespace furrow::inline FURROW_MODE
