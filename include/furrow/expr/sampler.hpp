// The host's side of core/sampler.hpp: samplers of arrays, zips and lazy views, and their checks.
#pragma once

#include <furrow/core/sampler.hpp>
#include <furrow/expr/needs.hpp>
#include <furrow/expr/overlap.hpp>
#include <furrow/expr/projection.hpp>

namespace furrow {

namespace detail {

template <class View>
struct sampled {
  using type = decltype(detail::source_of_view<false>(std::declval<View>()));
};

// Converts the user's border constant to a pixel. Throws if a pixel cannot hold it.
template <class... Ts, class Value>
auto outside_pixel(std::type_identity<tuple<Ts...>> /*members*/, Value const& given) {
  detail::with_members<sizeof...(Ts)>(given, [](auto const&... members) {
    (detail::require_holds<Ts>("sampler", "constant", members), ...);
  });
  if constexpr (sizeof...(Ts) == 1) {
    return as_value<Ts...>::on_host(given);
  } else {
    return as_members<Ts...>::on_host(given);
  }
}

// Extends lazy stencils over a band of a larger image into the band's halo, so that a chain of them
// gives the same result as on the whole image. The band's own rows become the region of `image`.
template <class Source>
void extend_into_halo(bordered<Source>& image) {
  bool any = false;
  bool all = true;
  rect region;
  index_t rows = 0;
  row_limit limit;
  auto const extend = [&]<class Leaf>(Leaf& leaf) {
    if constexpr (is_stencil<Leaf>) {
      auto& inner = leaf.image;
      if (inner.limit.applies()) {
        all &= !any || (inner.region.row == region.row && inner.shape().rows == rows);
        region = inner.region;
        rows = inner.shape().rows;
        row_limit const own =
            limit_after("sampler", inner.limit, leaf.reach.bounds(), rows, image.mode.rows);
        limit = any ? common_limit(limit, own) : own;
        any = true;
        inner.region = {0, region.col, rows, region.cols};
        inner.limit = {};
        return;
      }
    }
    all = false;
  };
  [&]<std::size_t... I>(std::index_sequence<I...> /*leaves*/) {
    (extend(detail::item<I>(image.pixels.leaves)), ...);
  }(typename Source::leaf_tuple::indices{});
  if (!any) return;
  if (!all) {
    refuse("sampler", "a lazy stencil that reads a halo is zipped with a view that has none; make ",
           "each a lazy stencil of that sampler");
  }
  image.pixels.over.bound.rows = rows;
  image.region.row = region.row;
  image.limit = limit;
}

template <class Space, class Source>
FURROW_ACCESSOR typename bordered<Source>::pixel computed_pixel(Source const& pixels, index2 at) {
  auto const leaves = detail::leaf_values(pixels.leaves, at);
#ifdef __CUDA_ARCH__
  if constexpr (!std::is_same_v<Space, host>)
    return detail::member_on_device<0>(pixels.project.each, leaves);
#else
  if constexpr (!std::is_same_v<Space, device>)
    return detail::member_on_host<0>(pixels.project.each, leaves);
#endif
  __builtin_unreachable();  // touch<Space>() has already stopped a read from the wrong side
}

// A mark is its sampler's first member, and so has its address.
template <class T, class Space>
bool sampler_reads(capture_mark const& mark, byte_block const& bytes) {
  auto const& src = reinterpret_cast<sampler<T, Space> const&>(mark);
  return detail::reads_any(detail::image_of(src).pixels, bytes);
}

template <class T, class Space, class Image, class Value>
sampler_parts<T> make_sampler(Image&& image, borders mode, Value const& constant) {
  using source = sampled_source_t<T>;
  using view = view_t<Image>;
  auto const arrays = owners<source::planes_read>::of(detail::owners_of(image));
  auto const pixels =
      detail::source_of_view<false>(detail::lasting_view_of(std::forward<Image>(image)));
  static_assert(
      rank<view> >= 2 && std::is_same_v<decltype(pixels), source const> &&
          serves<typename view::space, Space>,
      "furrow::sampler: the image must be a 2D view or array, or a 3D one, of the sampler's "
      "type and space");
  if (border const most = max(mode.layers, mode.rows, mode.cols); most > border::mirror) {
    refuse("sampler", "'mode' is ", static_cast<int>(most), ", which is no fw::border");
  }
  sampled_image<T> made{
      pixels, detail::all_of(pixels.given_shape()), mode,
      detail::outside_pixel(std::type_identity<typename value_types<source>::type>{}, constant)};
  if constexpr (source::has_stencils && rank<source> == 2) detail::extend_into_halo(made);
  return {detail::with_mark<sampler_reads<T, Space>>(arrays), made};
}

template <class Part, class Shape>
void require_region(Part part, Shape shape) {
  if (lies_within(part, shape)) return;
  refuse("sampler::region", size_of_part(part), " pixels from ", corner_of(part),
         " do not lie in an image of ", shape, axes_of(shape));
}

}  // namespace detail

template <class Image, class... Outside>
sampler(Image&&, border, Outside const&...)
    -> sampler<typename detail::sampled<detail::view_t<Image>>::type,
               typename detail::view_t<Image>::space>;

template <class Image, class... Outside>
sampler(Image&&, borders, Outside const&...)
    -> sampler<typename detail::sampled<detail::view_t<Image>>::type,
               typename detail::view_t<Image>::space>;

}  // namespace furrow
