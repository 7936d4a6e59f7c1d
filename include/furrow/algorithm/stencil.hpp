// Each is queued on the executor's stream, calls its function once for each pixel of the region
// and in no particular order, and throws invalid_argument before anything is written. `out`, which
// may be a zip, has the region's shape and does not overlap the image. Of a sampler of a zip, the
// function takes a window, or samples, for each member. `stencil` takes each layer of a 3D sampler
// alone.
#pragma once

#include <furrow/algorithm/lazy.hpp>
#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/stencil/arguments.hpp>
#include <furrow/engine/stencil/stages.hpp>
#include <utility>

namespace furrow::inline FURROW_MODE {

/// Sets each pixel of `out` to f(w), where `w` is the window<T, RowR, ColR> around that of `src`.
template <int RowR, int ColR = RowR, executor Ex, class Src, class Out, class F>
void stencil(Ex ex, Src const& src, Out&& out, F f) {
  detail::call_scope<detail::stencil_call> const call("stencil", ex, src, out, f);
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
  detail::call_scope<detail::stencil_call> const call("stencil", ex, src, out, f);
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
  detail::call_scope<detail::stencil3_call> const call("stencil3", ex, src, out, f);
  detail::require_takes_windows3<Src, F, LayerR, RowR, ColR>(detail::pixel_types<Src>{});
  auto const from = detail::sampler_of(src);
  auto const to = detail::stencil_output<Ex, true>(call.name, from, std::forward<Out>(out));
  detail::require_unsampled(call.name, f, "out", to);
  detail::apply_stencil(call, ex, detail::image_of(from), detail::fixed_reach<LayerR, RowR, ColR>{},
                        f, detail::sink_of(to));
}

}  // namespace furrow::inline FURROW_MODE

// lazy::stencil and lazy::stencil3. See map/lazy.hpp for what holds of every lazy view.
//
// Its function sees only real pixels and true neighbourhoods. No output of the call that takes it
// may overlap what it reads.

namespace furrow {
namespace detail::inline FURROW_MODE {

template <class T, class Pixels, class Space, class Reach, class F>
auto lazy_stencil_of(sampler<Pixels, Space> const& src, Reach const& reach, F const& f) {
  auto const& image = detail::image_of(src);
  image.limit.require("lazy::stencil", image.region, reach.bounds());
  using leaf = lazy_stencil<T, sampled_source_t<Pixels>, Reach, F>;
  auto made = detail::lazy_view_of<Space, rank<typename leaf::source_type>>(
      extent_of(src.shape()), detail::tuple_of(leaf{{image, reach, f}}), leaf_member<T>{});
  made.arrays = detail::owners_of(src);
  return made;
}

}  // namespace detail::inline FURROW_MODE

namespace lazy::inline FURROW_MODE {

/// f(w) as a T for each pixel of the region of `src`, where `w` is its window<RowR, ColR>.
template <class T, int RowR, int ColR = RowR, class Src, class F>
[[nodiscard]] auto stencil(Src const& src, F f) {
  detail::require_takes_windows<F, RowR, ColR>(detail::pixel_types<Src>{});
  return detail::lazy_stencil_of<T>(detail::sampler_of(src), detail::fixed_reach<RowR, ColR>{}, f);
}

/// f(s) as a T, where `s` is the samples at `taps` from the pixel.
template <class T, class Src, class F>
[[nodiscard]] auto stencil(Src const& src, pattern const& taps, F f) {
  detail::require_takes_samples<F>(detail::pixel_types<Src>{});
  return detail::lazy_stencil_of<T>(
      detail::sampler_of(src), detail::pattern_reach<detail::size_of<detail::pixel_of<Src>>>(taps),
      f);
}

/// f(w) as a T for each voxel of the region of `src`, where `w` is its window3<LayerR, RowR, ColR>.
template <class T, int LayerR, int RowR = LayerR, int ColR = RowR, class Src, class F>
[[nodiscard]] auto stencil3(Src const& src, F f) {
  detail::require_takes_windows3<Src, F, LayerR, RowR, ColR>(detail::pixel_types<Src>{});
  return detail::lazy_stencil_of<T>(detail::sampler_of(src),
                                    detail::fixed_reach<LayerR, RowR, ColR>{}, f);
}

template <int... Radii, class... Args>
auto stencil(Args const&... /*args*/) {
  return detail::untyped_lazy_view<detail::tuple<Args...>>();
}

template <int... Radii, class... Args>
auto stencil3(Args const&... /*args*/) {
  return detail::untyped_lazy_view<detail::tuple<Args...>>();
}

}  // namespace lazy::inline FURROW_MODE
}  // namespace furrow
