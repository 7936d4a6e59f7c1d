// The argument checks that the stencil algorithms share.
#pragma once

#include <furrow/expr/lazy_part.hpp>
#include <furrow/expr/sampler.hpp>
#include <furrow/expr/stencil_source.hpp>

namespace furrow::detail {

// Accepts a sampler, or a class derived from one.
template <class T, class Space>
sampler<T, Space> base_sampler(sampler<T, Space> const& src) {
  return src;
}

template <class Src>
concept has_steps = requires(Src const& src) { sampler_steps(src); };

// The sampler without the steps of `every`, which with_steps adds to a reach.
template <class Src>
auto sampler_of(Src const& src) {
  if constexpr (has_steps<Src>) {
    return unstepped(src);
  } else if constexpr (requires { detail::base_sampler(src); }) {
    return detail::base_sampler(src);
  } else {
    detail::refuse_plain_image<Src>();
    return sampler(src, border::clamp);  // so that no other error follows
  }
}

template <class Src, class Reach>
auto with_steps([[maybe_unused]] Src const& src, Reach const& reach) {
  if constexpr (has_steps<Src>) {
    return stepped_reach<Reach>{reach, sampler_steps(src)};
  } else {
    return reach;
  }
}

template <class Src>
constexpr auto require_no_steps() {
  static_assert(!has_steps<Src>,
                "furrow: only stencil, stencil3 and the filters take a sampler with every()");
}

// A class, for the same reason as view_type.
template <class Src>
struct sampler_type {
  using type = decltype(detail::sampler_of(std::declval<Src const&>()));
  using source = decltype(detail::image_of(std::declval<type const&>()).pixels);
  using members = typename value_types<source>::type;
};

template <class Src>
using pixel_of = typename sampler_type<Src>::type::value_type;

template <class Src>
using pixel_types = std::type_identity<typename sampler_type<Src>::members>;

// Checks that F takes a window, or samples, for each member of a pixel. Returning `auto` makes the
// compiler instantiate it at once, so that its error comes first.
template <class Src, class F, int... Radii, class... Ts>
constexpr auto require_takes(fixed_reach<Radii...> /*reach*/,
                             std::type_identity<tuple<Ts...>> /*pixel*/) {
  constexpr bool is_3d = sizeof...(Radii) == 3;
  static_assert(
      !is_3d || rank<typename sampler_type<Src>::source> == 3,
      "furrow::stencil3: 'src' must be a sampler of a 3D view; an image takes fw::stencil");
  constexpr bool is_callable = detail::takes<F, windows::basic_window<Ts, Radii...>...>();
  static_assert(is_3d || is_callable,
                "furrow::stencil: the function will be called as f(fw::window<T, RowR, ColR> w), "
                "with the sampler's T and the call's radii, but cannot take that; a zip gives a "
                "window for each member");
  static_assert(!is_3d || is_callable,
                "furrow::stencil3: the function will be called as f(fw::window3<T, LayerR, RowR, "
                "ColR> w), with the sampler's T and the call's radii, but cannot take that; a zip "
                "gives a window for each member");
}

template <class Src, class F, int Bytes, class... Ts>
constexpr auto require_takes(pattern_reach<Bytes> const& /*reach*/,
                             std::type_identity<tuple<Ts...>> /*pixel*/) {
  static_assert(detail::takes<F, samples<Ts>...>(),
                "furrow::stencil: the function will be called as f(fw::samples<T> s), with the "
                "sampler's T, but cannot take that; a zip gives samples for each member");
}

// Checks that `out` has `per_pixel` elements for each pixel that `src` computes, and returns it.
template <class Ex, bool TakesSinks, class Src, class Out>
auto region_output(char const* function, Src const& src, Out&& out, index_t per_pixel = 1) {
  detail::require_space<Ex, typename sampler_type<Src>::type>();
  constexpr int dimensions = rank<typename sampler_type<Src>::source>;
  static_assert(
      rank<view_t<Out>> != 1,
      "furrow: the output of a stencil must be 2D, or 3D for a 3D 'src'; reshape() a 1D one");
  static_assert(rank<view_t<Out>> <= 1 || rank<view_t<Out>> == dimensions,
                "furrow: one of 'src' and 'out' is 3D and the other 2D; take a layer() of it");
  detail::require_no_sinks<TakesSinks, view_t<Out>>();
  auto const computed =
      stepped_shape(detail::sampler_of(src).shape(), steps_of(with_steps(src, rect_reach{})));
  auto wanted = computed;
  wanted.cols = require_shape(function, {wanted.cols, per_pixel});
  auto const to = detail::output_like<Ex, dimensions>(std::forward<Out>(out), wanted);
  if (to.given_shape() != wanted) {
    refuse(function, "'out' is ", to.given_shape(), " but must be ", wanted, axes_of(wanted),
           ", for the ", computed, " pixels of 'src'");
  }
  detail::require_distinct(function, "out", to);
  return to;
}

// The same, and `out` must not overlap the image.
template <class Ex, bool TakesSinks = false, class Src, class Out>
auto stencil_output(char const* function, Src const& src, Out&& out, index_t per_pixel = 1) {
  auto const to =
      detail::region_output<Ex, TakesSinks>(function, src, std::forward<Out>(out), per_pixel);
  detail::require_apart(function, "src", detail::image_of(detail::sampler_of(src)).pixels, "out",
                        to);
  return to;
}

// The lazy view of a stencil or a filter of `src`.
template <class T, class Src, class Reach, class F>
auto lazy_window_op(char const* function, Src const& src, Reach const& reach, F const& f) {
  auto const from = detail::sampler_of(src);
  auto const& image = detail::image_of(from);
  detail::require_valid_rows(function, image.limit, image.region, reach.bounds());
  auto const inputs = detail::members_as_leaves(image.pixels);
  return detail::lazy_view_of<typename decltype(from)::space>(
      detail::make_stage(detail::stencil_op_of<T>(image, inputs, detail::with_steps(src, reach), f),
                         inputs, detail::owners_of(from).blocks));
}

}  // namespace furrow::detail
