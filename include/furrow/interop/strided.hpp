// What the adaptors share: views as others describe them, by strides, and the other way round.
#pragma once

#include <furrow/expr/view_of.hpp>
#include <utility>

namespace furrow::detail {

// One dimension of a foreign array. The stride is in bytes, and counts only if it is ever used.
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
  if (rows.stride < require_bytes(function, cols.size, size_of<T>)) {
    refuse(function, "rows of ", cols.size, " elements lie ", rows.stride,
           " bytes apart, so they overlap or run backwards; make a row-major copy first");
  }
  return {data, shape, pitch_bytes{rows.stride}};
}

template <class Space, class T>
view3d<T, Space> strided_view(char const* function, T* data, axis layers, axis rows, axis cols) {
  shape3 const shape{layers.size, rows.size, cols.size};
  if (require_shape(function, shape) == 0) return {data, shape};
  pitch_bytes const pitch = detail::strided_view<Space>(function, data, rows, cols).pitch();
  if (layers.size == 1) return {data, shape, pitch, pitch_bytes{rows.size * pitch.count()}};
  if (layers.stride < (rows.size - 1) * pitch.count() + cols.size * size_of<T>) {
    refuse(function, "layers of ", face(shape), " elements lie ", layers.stride,
           " bytes apart, so they overlap or run backwards; make a row-major copy first");
  }
  return {data, shape, pitch, pitch_bytes{layers.stride}};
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

// The view that an adaptor hands on.
template <class X>
auto exported_view(X&& x) {
  static_assert(plain_view<view_t<X>>,
                "furrow: this adaptor takes one view, array or container, not a zip or a counted "
                "view");
  return detail::lasting_view_of(std::forward<X>(x));
}

}  // namespace furrow::detail
