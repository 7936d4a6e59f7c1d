// cudaPitchedPtr, both ways. Nothing is copied.
#pragma once

#include <driver_types.h>

#include <cstddef>
#include <furrow/interop/strided.hpp>
#include <utility>

namespace furrow {

/// The first `shape` elements of an allocation. Checks what a view's constructor checks.
///
/// The caller gives the shape, since `xsize` is ambiguous: cudaMalloc3D returns it in bytes, but it
/// is documented as elements. The layers of a 3D allocation appear as further rows.
template <class T, class Space = device>
[[nodiscard]] view2d<T, Space> from_pitched_ptr(cudaPitchedPtr const& memory, shape2 shape) {
  return {static_cast<T*>(memory.ptr), shape, pitch_bytes{memory.pitch}};
}

/// The same in three dimensions, where a layer has `ysize` rows. Throws invalid_argument if `shape`
/// has more.
template <class T, class Space = device>
[[nodiscard]] view3d<T, Space> from_pitched_ptr(cudaPitchedPtr const& memory, shape3 shape) {
  constexpr char const* function = "from_pitched_ptr";
  auto const rows = static_cast<index_t>(memory.ysize);
  if (shape.rows > rows) {
    detail::refuse(function, "the shape is ", shape, detail::axes_of(shape),
                   ", but a layer of the allocation has ", memory.ysize, " rows");
  }
  pitch_bytes const pitch{memory.pitch};
  detail::require_size(function, detail::min(rows, pitch.count()));
  return {static_cast<T*>(memory.ptr), shape, pitch,
          pitch_bytes{detail::require_bytes(function, rows, pitch.count())}};
}

/// A 2D or 3D view or array as cudaMemcpy3D takes it. `xsize` counts bytes, as from cudaMalloc3D.
/// Throws invalid_argument if the layer pitch is not a multiple of the row pitch.
template <class X>
[[nodiscard]] cudaPitchedPtr to_pitched_ptr(X&& x) {
  auto const view = detail::exported_view(std::forward<X>(x));
  static_assert(detail::rank<detail::view_t<X>> != 1,
                "furrow::to_pitched_ptr: a cudaPitchedPtr is 2D or 3D; reshape() a 1D view");
  index_t rows = view.rows();
  if constexpr (detail::rank<detail::view_t<X>> == 3) {
    if (!view.empty() && view.layers() > 1) {
      rows = detail::in_units("to_pitched_ptr", "layer pitch", view.layer_pitch().count(),
                              view.pitch().count());
    }
  }
  return {const_cast<void*>(static_cast<void const*>(view.data())),
          static_cast<std::size_t>(view.pitch().count()),
          static_cast<std::size_t>(view.cols()) * sizeof(*view.data()),
          static_cast<std::size_t>(rows)};
}

}  // namespace furrow
