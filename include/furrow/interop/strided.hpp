// What the adaptors share: views as others describe them, by strides, and the other way round.
#pragma once

#include <furrow/view/detail/view_of.hpp>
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

// The pitch of a view in units of `unit` bytes, for a library that cannot count in bytes.
template <class T, class Space>
index_t pitch_in_units(char const* function, view2d<T, Space> view, index_t unit) {
  index_t const pitch = view.rows() > 1 ? view.pitch().count() : view.cols() * size_of<T>;
  if (pitch % unit != 0) {
    refuse(function, "the pitch is ", pitch, " bytes, but must be a multiple of ", unit,
           "; copy to dense rows first");
  }
  return pitch / unit;
}

// The view1d or view2d that an adaptor hands on.
template <class X>
auto exported_view(X&& x) {
  static_assert(plain_view<view_t<X>>,
                "furrow: this adaptor takes one view, array or container, not a zip or a counted "
                "view");
  return detail::lasting_view_of(std::forward<X>(x));
}

}  // namespace furrow::detail
