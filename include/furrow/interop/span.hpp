// cuda::std::span and cuda::std::mdspan, both ways. Nothing is copied.
//
// Neither type says where its memory is, so the caller does. Wrapping checks what a view's
// constructor checks.
#pragma once

#include <cstddef>
#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <cuda/std/span>
#include <furrow/interop/strided.hpp>
#include <type_traits>
#include <utility>

namespace furrow {

template <class Space = device, class T, std::size_t Extent>
[[nodiscard]] view1d<T, Space> from_span(cuda::std::span<T, Extent> items) {
  return {items.data(), items.size()};
}

/// The elements of a 1D view, array or container.
template <class X>
[[nodiscard]] auto to_span(X&& x) {
  auto const view = detail::exported_view(std::forward<X>(x));
  static_assert(detail::rank<detail::view_t<X>> == 1,
                "furrow::to_span: a span is 1D; take a row(), or use fw::to_mdspan");
  using element = typename detail::view_t<X>::element_type;
  return cuda::std::span<element>(view.data(), static_cast<std::size_t>(view.size()));
}

/// A view1d, view2d or view3d, by the mdspan's rank. Any strided layout will do, but throws
/// invalid_argument unless the elements of a row follow each other.
template <class Space = device, class T, class Extents, class Layout>
[[nodiscard]] auto from_mdspan(cuda::std::mdspan<T, Extents, Layout> const& items) {
  static_assert(Extents::rank() >= 1 && Extents::rank() <= 3,
                "furrow::from_mdspan: a view has one, two or three dimensions");
  auto const axis = [&](std::size_t r) {
    return detail::axis{static_cast<index_t>(items.extent(r)),
                        static_cast<index_t>(items.stride(r)) * detail::size_of<T>};
  };
  return [&]<std::size_t... R>(std::index_sequence<R...> /*axes*/) {
    return detail::strided_view<Space>("from_mdspan", items.data_handle(), axis(R)...);
  }(std::make_index_sequence<Extents::rank()>{});
}

/// An mdspan with dynamic extents of index_t; in two or three dimensions its layout is
/// layout_stride. Throws invalid_argument if a pitch is not a whole number of elements, or if a
/// layer begins in the padding of the one before.
template <class X>
[[nodiscard]] auto to_mdspan(X&& x) {
  namespace cudastd = cuda::std;
  auto const view = detail::exported_view(std::forward<X>(x));
  using element = typename detail::view_t<X>::element_type;
  if constexpr (detail::rank<detail::view_t<X>> == 1) {
    return cudastd::mdspan<element, cudastd::dextents<index_t, 1>>(view.data(), view.size());
  } else {
    constexpr int rank = detail::rank<detail::view_t<X>>;
    using extents = cudastd::dextents<index_t, rank>;
    using strides = cudastd::array<index_t, rank>;
    auto const strided = [&](extents const& sizes, strides const& steps) {
      return cudastd::mdspan<element, extents, cudastd::layout_stride>(
          view.data(), cudastd::layout_stride::mapping<extents>(sizes, steps));
    };
    // Strides are positive, even where there is nothing to step over.
    index_t const pitch =
        detail::greater(detail::pitch_in_units("to_mdspan", view, detail::size_of<element>), 1);
    if constexpr (rank == 2) {
      return strided(extents(view.rows(), view.cols()), {pitch, 1});
    } else {
      index_t const least = detail::greater(view.rows(), 1) * pitch;
      index_t const layer_pitch =
          view.empty() ? least
                       : detail::layer_pitch_in_units("to_mdspan", view, detail::size_of<element>);
      if (layer_pitch < least) {
        detail::refuse("to_mdspan", "layers lie ", layer_pitch,
                       " elements apart, but an mdspan needs room for ", view.rows(),
                       " whole rows of ", pitch, "; copy to dense rows first");
      }
      return strided(extents(view.layers(), view.rows(), view.cols()), {layer_pitch, pitch, 1});
    }
  }
}

}  // namespace furrow
