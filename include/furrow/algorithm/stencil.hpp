// stencil and stencil3, their lazy forms, and lazy::repeat.
//
// Each eager call is queued on the executor's stream, calls its function once for each pixel of the
// region, in no particular order, and throws invalid_argument before anything is written. `out`,
// which may be a zip, has the region's shape and does not overlap the image. For a sampler of a
// zip, the function takes a window, or samples, for each member. `stencil` treats each layer of a
// 3D sampler as a separate image.
#pragma once

#include <furrow/algorithm/lazy.hpp>
#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/chain/stages.hpp>
#include <furrow/engine/stencil/arguments.hpp>

namespace furrow {
namespace detail::inline FURROW_MODE {

template <class Call, class Ex, class Src, class Out, class Reach, class F>
void enqueue_stencil(char const* function, Ex const& ex, Src const& src, Out&& out,
                     Reach const& reach, F const& f) {
  call_scope<Call> const call(function, ex, src, out, f);
  auto const from = detail::sampler_of(src);
  auto const to = detail::stencil_output<Ex, true>(function, src, std::forward<Out>(out));
  detail::require_takes<Src, F>(reach, pixel_types<Src>{});
  detail::require_unsampled(function, f, "out", to);
  detail::apply_stencil(call, ex, detail::image_of(from), detail::with_steps(src, reach), f,
                        detail::sink_of(to));
}

template <class T, class Src, class Reach, class F>
auto lazy_stencil_of(Src const& src, Reach const& reach, F const& f) {
  detail::require_takes<Src, F>(reach, pixel_types<Src>{});
  return detail::lazy_window_op<T>("lazy::stencil", src, reach, f);
}

template <class Shape>
Shape repeated_shape(Shape shape, Shape factors) {
  constexpr char const* function = "lazy::repeat";
  if (index_t const least = min(layers_of(factors), factors.rows, factors.cols); least < 1) {
    refuse(function, "a factor is ", least, ", but must be at least 1");
  }
  shape.rows = require_shape(function, {shape.rows, factors.rows});
  shape.cols = require_shape(function, {shape.cols, factors.cols});
  if constexpr (shape_rank<Shape> == 3) {
    shape.layers = require_shape(function, {shape.layers, factors.layers});
  }
  require_shape(function, shape);
  return shape;
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Sets each pixel of `out` to f(w), where `w` is the window<T, RowR, ColR> around that of `src`.
template <int RowR, int ColR = RowR, executor Ex, class Src, class Out, class F>
void stencil(Ex ex, Src const& src, Out&& out, F f) {
  detail::enqueue_stencil<detail::stencil_call>("stencil", ex, src, std::forward<Out>(out),
                                                detail::fixed_reach<RowR, ColR>{}, f);
}

/// Sets each pixel of `out` to f(s), where `s` is the samples<T> at `taps` from that of `src`.
template <executor Ex, class Src, class Out, class F>
void stencil(Ex ex, Src const& src, Out&& out, pattern const& taps, F f) {
  detail::enqueue_stencil<detail::stencil_call>(
      "stencil", ex, src, std::forward<Out>(out),
      detail::pattern_reach<detail::size_of<detail::pixel_of<Src>>>(taps), f);
}

/// Sets each voxel of `out` to f(w), where `w` is the window3<T, LayerR, RowR, ColR> around that of
/// `src`, which is 3D.
template <int LayerR, int RowR = LayerR, int ColR = RowR, executor Ex, class Src, class Out,
          class F>
void stencil3(Ex ex, Src const& src, Out&& out, F f) {
  using reach = detail::fixed_reach<LayerR, RowR, ColR>;
  detail::require_takes<Src, F>(reach{}, detail::pixel_types<Src>{});  // refuses a 2D `src` first
  detail::enqueue_stencil<detail::stencil3_call>("stencil3", ex, src, std::forward<Out>(out),
                                                 reach{}, f);
}

}  // namespace FURROW_MODE

// algorithm/lazy.hpp says what holds for every lazy view. The function of a lazy stencil sees only
// real pixels and their true neighbourhoods. No output of the call that takes the view may overlap
// what it reads.
namespace lazy::inline FURROW_MODE {

/// f(w) as a T for each pixel of the region of `src`, where `w` is its window<RowR, ColR>.
template <class T, int RowR, int ColR = RowR, class Src, class F>
[[nodiscard]] auto stencil(Src const& src, F f) {
  return detail::lazy_stencil_of<T>(src, detail::fixed_reach<RowR, ColR>{}, f);
}

/// f(s) as a T, where `s` is the samples at `taps` from the pixel.
template <class T, class Src, class F>
[[nodiscard]] auto stencil(Src const& src, pattern const& taps, F f) {
  return detail::lazy_stencil_of<T>(
      src, detail::pattern_reach<detail::size_of<detail::pixel_of<Src>>>(taps), f);
}

/// f(w) as a T for each voxel of the region of `src`, where `w` is its window3<LayerR, RowR, ColR>.
template <class T, int LayerR, int RowR = LayerR, int ColR = RowR, class Src, class F>
[[nodiscard]] auto stencil3(Src const& src, F f) {
  return detail::lazy_stencil_of<T>(src, detail::fixed_reach<LayerR, RowR, ColR>{}, f);
}

/// Each element of `in` repeated along each axis: in(row / factors.rows, col / factors.cols). A
/// stencil over it interpolates, by the parity of w.index(). Throws unless each factor is positive.
template <class In>
[[nodiscard]] auto repeat(In&& in, detail::shape_t<detail::rank<detail::view_t<In>>> factors) {
  using view = detail::view_t<In>;
  static_assert(detail::rank<view> >= 2 && detail::single_view<view>,
                "furrow::lazy::repeat: 'in' must be one 2D or 3D view, array or lazy view");
  auto const arrays = detail::owners_of(in);
  auto const from = detail::source_of_view<false>(detail::lasting_view_of(std::forward<In>(in)));
  auto const inputs = detail::members_as_leaves(from);
  detail::repeat_op<typename view::value_type, detail::rank<view>> const op{
      detail::planes_like(from, inputs), factors,
      detail::all_of(detail::repeated_shape(from.given_shape(), factors))};
  return detail::lazy_view_of<typename view::space>(detail::make_stage(op, inputs, arrays.blocks));
}

// These give a clear error for a call that omits T.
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
