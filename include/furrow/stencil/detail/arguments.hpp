// Checks that the stencil algorithms share.
#pragma once

#include <furrow/stencil/sampler.hpp>
#include <furrow/view/detail/overlap.hpp>
#include <furrow/view/detail/source.hpp>
#include <utility>

namespace furrow::detail {

template <class T, class Space>
sampler<T, Space> base_sampler(sampler<T, Space> const& src) {
  return src;
}

template <class Src>
auto sampler_of(Src const& src) {
  constexpr bool is_sampler = requires { detail::base_sampler(src); };
  static_assert(is_sampler,
                "furrow: 'src' is a sampler, which says what lies beyond the image's edges; write "
                "fw::sampler(image, fw::border::clamp)");
  if constexpr (is_sampler) {
    return detail::base_sampler(src);
  } else {
    return sampler(src, border::clamp);  // so that no other error follows
  }
}

// A class, for the same reason as view_type.
template <class Src>
struct sampler_type {
  using type = decltype(detail::sampler_of(std::declval<Src const&>()));
};

template <class Src>
using pixel_of = typename sampler_type<Src>::type::value_type;

// The output of a stencil over `src`, which has `per_pixel` elements for each pixel of its region.
template <class Ex, class T, class Space, class Out>
auto stencil_output(char const* function, sampler<T, Space> const& src, Out&& out,
                    index_t per_pixel = 1) {
  detail::require_space<Ex, sampler<T, Space>>();
  static_assert(rank<view_t<Out>> == 2,
                "furrow: the output of a stencil is 2D; reshape() a 1D one");
  auto const to = detail::output_source<Ex>(std::forward<Out>(out));
  shape2 const wanted{src.shape().rows, require_shape(function, {src.shape().cols, per_pixel})};
  if (to.shape() != wanted) {
    refuse(function, "'out' is ", to.shape(), " but must be ", wanted, " (rows x cols), for the ",
           src.shape(), " pixels of 'src'");
  }
  detail::require_distinct(function, "out", to);
  detail::require_apart(function, "src", detail::image_of(src).pixels, "out", to);
  return to;
}

}  // namespace furrow::detail
