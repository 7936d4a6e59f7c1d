// cuda::std::span and cuda::std::mdspan, both ways. Nothing is copied.
//
// The caller names the memory space, unless an mdspan's accessor does. Wrapping makes the same
// checks as a view's constructor.
#pragma once

#include <cstddef>
#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <cuda/std/span>
#include <furrow/interop/strided.hpp>
#include <type_traits>
#include <utility>

namespace furrow {
namespace detail {

struct space_by_accessor {};

// CCCL's accessors are detected by their injected class names, since they do not exist before its
// release 3.0.
template <class Accessor>
concept host_accessor = requires { sizeof(int Accessor::__host_accessor::*); };
template <class Accessor>
concept device_accessor = requires { sizeof(int Accessor::__device_accessor::*); };
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace detail

/// A view of a span, whose elements are in `Space`.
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

/// A view1d, view2d or view3d, by the mdspan's rank. Any strided layout will do, but this throws
/// invalid_argument unless the elements of a row are contiguous.
///
/// It is a host view for a cuda::host_mdspan, and otherwise a device view unless `Space` says so.
template <class Space = detail::space_by_accessor, class T, class Extents, class Layout,
          class Accessor>
[[nodiscard]] auto from_mdspan(cuda::std::mdspan<T, Extents, Layout, Accessor> const& items) {
  using space =
      std::conditional_t<!std::is_same_v<Space, detail::space_by_accessor>, Space,
                         std::conditional_t<detail::host_accessor<Accessor>, host, device>>;
  static_assert(std::is_same_v<space, host> ? !detail::device_accessor<Accessor>
                                            : !detail::host_accessor<Accessor>,
                "furrow::from_mdspan: the accessor says that the memory is in the other space");
  static_assert(
      std::is_convertible_v<typename Accessor::data_handle_type, T*> &&
          std::is_same_v<typename Accessor::reference, T&>,
      "furrow::from_mdspan: the accessor must give the elements at a pointer as they are");
  static_assert(Extents::rank() >= 1 && Extents::rank() <= 3,
                "furrow::from_mdspan: a view has one, two or three dimensions");
  return detail::view_from_axes<space, Extents::rank()>(
      "from_mdspan", static_cast<T*>(items.data_handle()), [&](std::size_t d) {
        return detail::axis{static_cast<index_t>(items.extent(d)),
                            static_cast<index_t>(items.stride(d)) * detail::size_of<T>};
      });
}

/// An mdspan with dynamic extents of index_t; in two or three dimensions its layout is
/// layout_stride. Throws invalid_argument if a pitch is not a whole number of elements, or if a
/// layer begins in the padding of the one before.
template <class X>
[[nodiscard]] auto to_mdspan(X&& x) {
  namespace cudastd = cuda::std;
  auto const view = detail::exported_view(std::forward<X>(x));
  using element = typename detail::view_t<X>::element_type;
  constexpr int rank = detail::rank<detail::view_t<X>>;
  using extents = cudastd::dextents<index_t, rank>;
  if constexpr (rank == 1) {
    return cudastd::mdspan<element, extents>(view.data(), view.size());
  } else {
    using strides = cudastd::array<index_t, rank>;
    auto const strided = [&](extents const& sizes, strides const& steps) {
      return cudastd::mdspan<element, extents, cudastd::layout_stride>(
          view.data(), cudastd::layout_stride::mapping<extents>(sizes, steps));
    };
    // layout_stride requires positive strides, even for an empty view.
    index_t const pitch =
        detail::max(detail::pitch_in_units("to_mdspan", view, detail::size_of<element>), 1);
    if constexpr (rank == 2) {
      return strided(extents(view.rows(), view.cols()), {pitch, 1});
    } else {
      index_t const least = detail::max(view.rows(), 1) * pitch;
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
