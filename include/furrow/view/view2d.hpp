#pragma once

#include <furrow/view/detail/checks.hpp>
#include <furrow/view/view1d.hpp>
#include <type_traits>

namespace furrow {

/// Rows of elements in `Space`, `pitch()` bytes apart. Owns nothing; pass it by value, to kernels
/// too. The padding between rows is not part of the view: furrow neither reads nor writes it.
template <class T, class Space>
class view2d {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using space = Space;

  view2d() = default;

  /// Wraps dense rows. Checks what the pitched constructor does.
  FURROW_HOST_DEVICE view2d(T* data, shape2 shape)
      : view2d(data, shape, pitch_bytes{static_cast<std::uint64_t>(shape.cols) * sizeof(T)}) {}

  /// Wraps pitched rows. In host code, throws invalid_argument if the pointer or the pitch is
  /// misaligned, if the pitch is shorter than a row, if the shape is negative or overflows, or if
  /// the GPU cannot reach the first and last byte of a device view.
  FURROW_HOST_DEVICE view2d(T* data, shape2 shape, pitch_bytes pitch)
      : view2d(detail::unchecked_t{}, data, shape, pitch.count()) {
#ifndef __CUDA_ARCH__
    validate();
#endif
  }

  template <detail::number Pitch>
  FURROW_HOST_DEVICE view2d(T* /*data*/, shape2 /*shape*/, Pitch /*pitch*/) {
    static_assert(!detail::number<Pitch>,
                  "furrow::view2d: a pitch counts bytes; write fw::pitch_bytes{pitch}");
  }

  FURROW_HOST_DEVICE view2d(detail::unchecked_t /*tag*/, T* data, shape2 shape, index_t pitch)
      : data_(data), shape_(shape), pitch_(pitch) {
    detail::require_view_types<T, Space>();
  }

  /// A view of T converts to one of const T.
  template <class U>
    requires std::is_same_v<U const, T> && (!std::is_const_v<U>)
  FURROW_HOST_DEVICE view2d(view2d<U, Space> other)
      : data_(other.data()), shape_(other.shape()), pitch_(other.pitch().count()) {}

  [[nodiscard]] FURROW_HOST_DEVICE T* data() const { return data_; }
  [[nodiscard]] FURROW_HOST_DEVICE shape2 shape() const { return shape_; }
  [[nodiscard]] FURROW_ACCESSOR index_t rows() const { return detail::known_size(shape_.rows); }
  [[nodiscard]] FURROW_ACCESSOR index_t cols() const { return detail::known_size(shape_.cols); }
  [[nodiscard]] FURROW_HOST_DEVICE index_t size() const { return shape_.rows * shape_.cols; }
  [[nodiscard]] FURROW_HOST_DEVICE bool empty() const { return rows() == 0 || cols() == 0; }
  [[nodiscard]] FURROW_HOST_DEVICE pitch_bytes pitch() const { return pitch_bytes{pitch_}; }

  FURROW_ACCESSOR T& operator[](index2 at) const { return (*this)(at.row, at.col); }

  template <detail::number Row, detail::number Col>
  FURROW_ACCESSOR T& operator()(Row at_row, Col at_col) const {
    detail::touch<Space>();
    auto const r = static_cast<detail::index_from<Row>>(at_row);
    auto const c = static_cast<detail::index_from<Col>>(at_col);
    char const* const format =
        "furrow::view2d: index (row %lld, col %lld) is outside a view of %lldx%lld (rows x cols)\n";
    detail::check_axis(r, shape_.rows, format, r, c, shape_.rows, shape_.cols);
    detail::check_axis(c, shape_.cols, format, r, c, shape_.rows, shape_.cols);
    return *address(r, c);
  }

  [[nodiscard]] FURROW_ACCESSOR view1d<T, Space> row(detail::number auto index) const {
    index_t const r = detail::to_index(index);
    detail::require(detail::within(r, rows()),
                    "furrow::view2d::row: row %lld is outside a view of %lldx%lld (rows x cols)\n",
                    r, rows(), cols());
    return {detail::unchecked_t{}, empty() ? data_ : address(r, 0), cols()};
  }

  /// The elements of `part`, all of which lie in this view.
  [[nodiscard]] FURROW_ACCESSOR view2d sub(rect part) const {
    detail::require(detail::lies_within(part, shape_),
                    "furrow::view2d::sub: %lldx%lld elements from (row %lld, col %lld) do not lie "
                    "in a view of %lldx%lld (rows x cols)\n",
                    part.rows, part.cols, part.row, part.col, rows(), cols());
    T* const first = part.rows == 0 || part.cols == 0 ? data_ : address(part.row, part.col);
    return {detail::unchecked_t{}, first, shape2{part.rows, part.cols}, pitch_};
  }

 private:
  [[nodiscard]] FURROW_HOST_DEVICE T* address(index_t r, index_t c) const {
    return detail::advance_bytes(data_, r * pitch_) + c;
  }

  void validate() const {
    detail::require_shape("view2d", shape_);
    detail::require_memory<T, Space>("view2d", data_,
                                     detail::require_rows<T>("view2d", "pitch", pitch_, shape_));
  }

  T* data_ = nullptr;
  shape2 shape_;
  index_t pitch_ = 0;
};

}  // namespace furrow
