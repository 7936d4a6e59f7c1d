// What a sampler is made of: the image of a view, an array, a zip or a lazy view.
#pragma once

#include <furrow/kernel/computed.hpp>
#include <furrow/kernel/narrowing.hpp>
#include <furrow/stencil/detail/bordered_image.hpp>
#include <furrow/view/detail/source_of.hpp>
#include <type_traits>
#include <utility>

namespace furrow::detail {

// A sampler's first argument: the type of a plain 2D view's elements, or else the source itself.
template <class View>
struct sampled {
  using type = decltype(detail::source_of_view<false>(std::declval<View>()));
};

template <plain_view View>
  requires(rank<View> != 3)
struct sampled<View> : std::type_identity<typename View::value_type> {};

template <class T>
struct sampled_source : std::type_identity<plain_source<2, T const>> {};

template <int Rank, class F, class... Ts>
struct sampled_source<source<Rank, F, Ts...>> : std::type_identity<source<Rank, F, Ts...>> {};

// The user's constant as a pixel. Throws if that cannot hold it.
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

// Stencils of some rows of a larger image go on into its halo, so that a chain of them gives what
// it would on all of it. The image then has the halo's rows too, and the others are its region.
template <class Source>
void take_in_halo(bordered<Source>& image) {
  bool any = false;
  bool all = true;
  rect region;
  index_t rows = 0;
  row_limit limit;
  auto const widened = [&]<class Leaf>(Leaf& leaf) {
    if constexpr (is_stencil<Leaf>) {
      auto& inner = leaf.image;
      if (inner.limit.applies()) {
        all &= !any || (inner.region.row == region.row && inner.shape().rows == rows);
        region = inner.region;
        rows = inner.shape().rows;
        row_limit const own =
            inner.limit.after("sampler", leaf.reach.bounds(), rows, image.mode.rows);
        limit = any ? limit.with(own) : own;
        any = true;
        inner.region = {0, region.col, rows, region.cols};
        inner.limit = {};
        return;
      }
    }
    all = false;
  };
  [&]<std::size_t... I>(std::index_sequence<I...> /*leaves*/) {
    (widened(detail::item<I>(image.pixels.leaves)), ...);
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

// The pixel at a position that has been through map_position, from the code of either side.
template <class Space, class Source, class Position>
FURROW_ACCESSOR auto mapped_pixel(bordered<Source> const& image, Position at) {
  static_assert(!Source::has_stencils && value_types<Source>::type::size == 1,
                "furrow::sampler: that of a zip or a lazy stencil is read by stencils only; for "
                "single pixels, sample each array, or fw::copy the lazy view to one");
  if (!is_pixel(at)) return image.outside;
  auto const leaves = detail::leaf_values(image.pixels.leaves, stacked(at, image.shape()));
  if constexpr (is_plain<Source>) {
    return detail::item<0>(leaves);
  } else {
#ifdef __CUDA_ARCH__
    if constexpr (!std::is_same_v<Space, host>)
      return detail::member_on_device<0>(image.pixels.project.each, leaves);
#else
    if constexpr (!std::is_same_v<Space, device>)
      return detail::member_on_host<0>(image.pixels.project.each, leaves);
#endif
    __builtin_unreachable();  // touch<Space>() has stopped it
  }
}

}  // namespace furrow::detail
