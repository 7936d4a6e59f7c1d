// What the adaptors share: conversions between views and other libraries' sizes and strides.
#pragma once

#include <cstddef>
#include <furrow/expr/view_of.hpp>
#include <utility>

namespace furrow::detail {

// One dimension of another library's array. The stride is in bytes, and ignored if the size is 0 or
// 1.
struct axis {
  index_t size;
  index_t stride;
};

inline void require_consecutive(char const* function, axis items, index_t item_bytes) {
  if (items.size > 1 && items.stride != item_bytes) {
    refuse(function, "neighbours in the last dimension lie ", items.stride,
           " bytes apart, but must lie ", item_bytes, " apart; make a row-major copy first");
  }
}

// Checks the stride of `parts`, "rows" or "layers", whose `size` elements span `bytes` bytes.
template <class Size>
void require_stride(char const* function, char const* parts, Size size, index_t bytes,
                    index_t stride) {
  if (stride >= bytes) return;
  refuse(function, parts, " of ", size, " elements lie ", stride,
         " bytes apart, so they overlap or run backwards; make a row-major copy first");
}

template <class Space, class T>
view1d<T, Space> strided_view(char const* function, T* data, axis items) {
  require_consecutive(function, items, size_of<T>);
  return {data, items.size};
}

template <class Space, class T>
view2d<T, Space> strided_view(char const* function, T* data, axis rows, axis cols) {
  shape2 const shape{rows.size, cols.size};
  if (require_shape(function, shape) == 0) return {data, shape};
  require_consecutive(function, cols, size_of<T>);
  if (rows.size == 1) return {data, shape};
  require_stride(function, "rows", cols.size, require_bytes(function, cols.size, size_of<T>),
                 rows.stride);
  return {data, shape, pitch_bytes{rows.stride}};
}

template <class Space, class T>
view3d<T, Space> strided_view(char const* function, T* data, axis layers, axis rows, axis cols) {
  shape3 const shape{layers.size, rows.size, cols.size};
  if (require_shape(function, shape) == 0) return {data, shape};
  pitch_bytes const pitch = detail::strided_view<Space>(function, data, rows, cols).pitch();
  if (layers.size == 1) return {data, shape, pitch, pitch_bytes{rows.size * pitch.count()}};
  index_t const layer_bytes = (rows.size - 1) * pitch.count() + cols.size * size_of<T>;
  require_stride(function, "layers", face(shape), layer_bytes, layers.stride);
  return {data, shape, pitch, pitch_bytes{layers.stride}};
}

// The view whose dimensions are axis_at(0) to axis_at(Rank - 1), outermost first.
template <class Space, std::size_t Rank, class T, class AxisAt>
auto view_from_axes(char const* function, T* data, AxisAt axis_at) {
  return [&]<std::size_t... D>(std::index_sequence<D...> /*dimensions*/) {
    return detail::strided_view<Space>(function, data, axis_at(D)...);
  }(std::make_index_sequence<Rank>{});
}

inline index_t in_units(char const* function, char const* name, index_t bytes, index_t unit) {
  if (bytes % unit != 0) {
    refuse(function, "the ", name, " is ", bytes, " bytes, but must be a multiple of ", unit,
           "; copy to dense rows first");
  }
  return bytes / unit;
}

// The pitches of a view in units of `unit` bytes, for a library that cannot count in bytes.
template <class View>
index_t pitch_in_units(char const* function, View const& view, index_t unit) {
  index_t const dense = view.cols() * size_of<typename View::value_type>;
  return in_units(function, "pitch", view.rows() > 1 ? view.pitch().count() : dense, unit);
}

template <class View>
index_t layer_pitch_in_units(char const* function, View const& view, index_t unit) {
  if (view.layers() <= 1) return view.rows() * detail::pitch_in_units(function, view, unit);
  return in_units(function, "layer pitch", view.layer_pitch().count(), unit);
}

// The view of `x` that an adaptor passes to another library.
template <class X>
auto exported_view(X&& x) {
  static_assert(plain_view<view_t<X>>,
                "furrow: this adaptor takes one view, array or container, not a zip or a counted "
                "view");
  return detail::lasting_view_of(std::forward<X>(x));
}

}  // namespace furrow::detail
