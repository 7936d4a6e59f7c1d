#pragma once

#include <furrow/view/detail/checks.hpp>
#include <type_traits>

namespace furrow {

template <class T, class Space = device>
class view2d;
template <class T, class Space = device>
class view3d;

/// `size()` consecutive elements in `Space`. Owns nothing; pass it by value, to kernels too.
template <class T, class Space = device>
class view1d {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using space = Space;

  view1d() = default;

  /// Wraps a raw pointer. In host code, throws invalid_argument if it is misaligned, if the size is
  /// negative or overflows, or if the GPU cannot reach the first and last byte of a device view.
  FURROW_HOST_DEVICE view1d(T* data, detail::number auto size)
      : view1d(detail::unchecked_t{}, data, detail::to_index(size)) {
#ifndef __CUDA_ARCH__
    detail::require_size("view1d", size_);
    detail::require_memory<T, Space>("view1d", data,
                                     detail::require_bytes("view1d", size_, sizeof(T)));
#endif
  }

  FURROW_HOST_DEVICE view1d(detail::unchecked_t /*tag*/, T* data, index_t size)
      : data_(data), size_(size) {
    detail::require_view_types<T, Space>();
  }

  /// A view of T converts to one of const T.
  template <class U>
    requires std::is_same_v<U const, T> && (!std::is_const_v<U>)
  FURROW_HOST_DEVICE view1d(view1d<U, Space> other) : data_(other.data()), size_(other.size()) {}

  [[nodiscard]] FURROW_HOST_DEVICE T* data() const { return data_; }
  [[nodiscard]] FURROW_ACCESSOR index_t size() const { return detail::known_size(size_); }
  [[nodiscard]] FURROW_HOST_DEVICE bool empty() const { return size_ == 0; }

  FURROW_ACCESSOR T& operator[](detail::number auto index) const {
    detail::touch<Space>();
    return data_[detail::checked_index(
        index, size_, "furrow::view1d: index %lld is outside a view of size %lld\n")];
  }

  [[nodiscard]] FURROW_ACCESSOR T* begin() const {
    detail::touch<Space>();
    return data_;
  }
  [[nodiscard]] FURROW_ACCESSOR T* end() const { return begin() + size_; }

  /// The `count` elements from `first` on, all of which lie in this view.
  [[nodiscard]] FURROW_ACCESSOR view1d sub(detail::number auto first,
                                           detail::number auto count) const {
    index_t const from = detail::to_index(first);
    index_t const size = detail::to_index(count);
    detail::require(detail::range_within(from, size, size_),
                    "furrow::view1d::sub: %lld elements from %lld do not lie in a view of size "
                    "%lld\n",
                    size, from, size_);
    return {detail::unchecked_t{}, data_ + from, size};
  }

  /// The same elements as a dense 2D view. `shape` has exactly `size()` elements.
  [[nodiscard]] FURROW_ACCESSOR view2d<T, Space> reshape(shape2 shape) const {
    detail::require(fills(shape),
                    "furrow::view1d::reshape: the shape %lldx%lld (rows x cols) does not have the "
                    "view's %lld elements\n",
                    shape.rows, shape.cols, size_);
    return {detail::unchecked_t{}, data_, shape, shape.cols * detail::size_of<T>};
  }

  /// The same elements as a dense 3D view.
  [[nodiscard]] FURROW_ACCESSOR view3d<T, Space> reshape(shape3 shape) const {
    detail::require(
        detail::product_within(shape.rows, shape.cols, INT64_MAX / detail::size_of<T>) &&
            detail::product_within(shape.layers, shape.rows, INT64_MAX) &&
            fills(detail::stacked(shape)),
        "furrow::view1d::reshape: the shape %lldx%lldx%lld (layers x rows x cols) does "
        "not have the view's %lld elements\n",
        shape.layers, shape.rows, shape.cols, size_);
    index_t const pitch = shape.cols * detail::size_of<T>;
    return {detail::unchecked_t{}, data_, shape, pitch, shape.rows * pitch};
  }

 private:
  [[nodiscard]] FURROW_HOST_DEVICE bool fills(shape2 shape) const {
    return shape.cols <= INT64_MAX / detail::size_of<T> &&
           detail::product_within(shape.rows, shape.cols, size_) &&
           shape.rows * shape.cols == size_;
  }

  T* data_ = nullptr;
  index_t size_ = 0;
};

}  // namespace furrow
