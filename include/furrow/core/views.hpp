// Non-owning views of one, two and three dimensions.
#pragma once

#include <furrow/core/checks.hpp>

namespace furrow {
namespace detail {

template <class U, class T>
concept mutable_form_of = std::is_same_v<U const, T> && !std::is_const_v<U>;

// Called from constructors, since T may still be incomplete where a view of it is declared.
template <class T, class Space>
FURROW_HOST_DEVICE constexpr void require_view_types() {
  static_assert(is_element<T>, "furrow: elements must be trivially copyable");
  static_assert(std::is_same_v<Space, device> || std::is_same_v<Space, host>,
                "furrow: a memory space is fw::device or fw::host");
}

// The bytes in dense rows. It multiplies unsigned, since the shape is not validated yet.
template <class T>
FURROW_HOST_DEVICE pitch_bytes dense_bytes(index_t rows, index_t cols) {
  return pitch_bytes{static_cast<std::uint64_t>(rows) * static_cast<std::uint64_t>(cols) *
                     sizeof(T)};
}

// An empty view's pointer may be null, to which host code must not add an offset. A kernel can, and
// so saves the test.
FURROW_ACCESSOR bool may_be_null([[maybe_unused]] bool is_empty) {
#ifdef __CUDA_ARCH__
  return false;
#else
  return is_empty;
#endif
}

// A namespace of its own keeps argument-dependent lookup on a view out of `detail`.
namespace views {

// It holds no data, so that the views stay standard-layout.
template <class T, class Space>
struct view_base {
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using space = Space;
};

}  // namespace views
}  // namespace detail

template <class T, class Space = device>
class view2d;
template <class T, class Space = device>
class view3d;

/// `size()` consecutive elements in `Space`. Owns nothing; pass it by value, to kernels too.
template <class T, class Space = device>
class view1d : public detail::views::view_base<T, Space> {
 public:
  view1d() = default;

  /// Wraps a raw pointer. In host code, throws invalid_argument if it is misaligned, if the size is
  /// negative or overflows, or if the GPU cannot reach the first and last byte of a device view.
  FURROW_HOST_DEVICE view1d(T* data, detail::number auto size)
      : view1d(detail::unchecked_t{}, data, detail::to_index(size)) {
#ifndef __CUDA_ARCH__
    detail::validate_view<T, Space>(data_, size_);
#endif
  }

  FURROW_HOST_DEVICE view1d(detail::unchecked_t /*tag*/, T* data, index_t size)
      : data_(data), size_(size) {
    detail::require_view_types<T, Space>();
  }

  /// A view of T converts to one of const T.
  template <detail::mutable_form_of<T> U>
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

  /// The `count` elements from `first` on, which must all lie in this view.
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

  /// The same elements as a dense 2D view. `shape` must have exactly `size()` elements.
  [[nodiscard]] FURROW_ACCESSOR view2d<T, Space> reshape(shape2 shape) const {
    detail::require(has_size_of(shape),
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
            has_size_of(detail::stacked(shape)),
        "furrow::view1d::reshape: the shape %lldx%lldx%lld (layers x rows x cols) does "
        "not have the view's %lld elements\n",
        shape.layers, shape.rows, shape.cols, size_);
    index_t const pitch = shape.cols * detail::size_of<T>;
    return {detail::unchecked_t{}, data_, shape, pitch, shape.rows * pitch};
  }

 private:
  [[nodiscard]] FURROW_HOST_DEVICE bool has_size_of(shape2 shape) const {
    return shape.cols <= INT64_MAX / detail::size_of<T> &&
           detail::product_within(shape.rows, shape.cols, size_) &&
           shape.rows * shape.cols == size_;
  }

  T* data_ = nullptr;
  index_t size_ = 0;
};

/// Rows of elements in `Space`, `pitch()` bytes apart. Owns nothing; pass it by value, to kernels
/// too. The padding between rows is not part of the view: furrow neither reads nor writes it.
template <class T, class Space>
class view2d : public detail::views::view_base<T, Space> {
 public:
  view2d() = default;

  /// Wraps dense rows. Makes the same checks as the pitched constructor.
  FURROW_HOST_DEVICE view2d(T* data, shape2 shape)
      : view2d(data, shape, detail::dense_bytes<T>(1, shape.cols)) {}

  /// Wraps pitched rows. In host code, throws invalid_argument if the pointer or the pitch is
  /// misaligned, if the pitch is shorter than a row, if the shape is negative or overflows, or if
  /// the GPU cannot reach the first and last byte of a device view.
  FURROW_HOST_DEVICE view2d(T* data, shape2 shape, pitch_bytes pitch)
      : view2d(detail::unchecked_t{}, data, shape, pitch.count()) {
#ifndef __CUDA_ARCH__
    detail::validate_view<T, Space>(data_, shape_, pitch_);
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
  template <detail::mutable_form_of<T> U>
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
    return {detail::unchecked_t{}, detail::may_be_null(empty()) ? data_ : address(r, 0), cols()};
  }

  /// The elements of `part`, which must all lie in this view.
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

  T* data_ = nullptr;
  shape2 shape_;
  index_t pitch_ = 0;
};

/// Layers of pitched rows in `Space`: a volume, or a batch of images. Owns nothing; pass it by
/// value, to kernels too. The padding between rows and layers is neither read nor written.
template <class T, class Space>
class view3d : public detail::views::view_base<T, Space> {
 public:
  view3d() = default;

  /// Wraps dense layers. Makes the same checks as the pitched constructor.
  FURROW_HOST_DEVICE view3d(T* data, shape3 shape)
      : view3d(data, shape, detail::dense_bytes<T>(1, shape.cols),
               detail::dense_bytes<T>(shape.rows, shape.cols)) {}

  /// Wraps pitched layers. Makes the same checks as view2d, and that the layers do not overlap.
  FURROW_HOST_DEVICE view3d(T* data, shape3 shape, pitch_bytes row_pitch, pitch_bytes layer_pitch)
      : view3d(detail::unchecked_t{}, data, shape, row_pitch.count(), layer_pitch.count()) {
#ifndef __CUDA_ARCH__
    detail::validate_view<T, Space>(data_, shape_, pitch_, layer_pitch_);
#endif
  }

  template <class RowPitch, class LayerPitch>
    requires detail::number<RowPitch> || detail::number<LayerPitch>
  FURROW_HOST_DEVICE view3d(T* /*data*/, shape3 /*shape*/, RowPitch /*row_pitch*/,
                            LayerPitch /*layer_pitch*/) {
    static_assert(!detail::number<RowPitch> && !detail::number<LayerPitch>,
                  "furrow::view3d: a pitch counts bytes; write fw::pitch_bytes{pitch} for both");
  }

  FURROW_HOST_DEVICE view3d(detail::unchecked_t /*tag*/, T* data, shape3 shape, index_t row_pitch,
                            index_t layer_pitch)
      : data_(data), shape_(shape), pitch_(row_pitch), layer_pitch_(layer_pitch) {
    detail::require_view_types<T, Space>();
  }

  /// A view of T converts to one of const T.
  template <detail::mutable_form_of<T> U>
  FURROW_HOST_DEVICE view3d(view3d<U, Space> other)
      : data_(other.data()),
        shape_(other.shape()),
        pitch_(other.pitch().count()),
        layer_pitch_(other.layer_pitch().count()) {}

  [[nodiscard]] FURROW_HOST_DEVICE T* data() const { return data_; }
  [[nodiscard]] FURROW_HOST_DEVICE shape3 shape() const { return shape_; }
  [[nodiscard]] FURROW_ACCESSOR index_t layers() const { return detail::known_size(shape_.layers); }
  [[nodiscard]] FURROW_ACCESSOR index_t rows() const { return detail::known_size(shape_.rows); }
  [[nodiscard]] FURROW_ACCESSOR index_t cols() const { return detail::known_size(shape_.cols); }
  [[nodiscard]] FURROW_HOST_DEVICE index_t size() const { return detail::count_of(shape_); }
  [[nodiscard]] FURROW_HOST_DEVICE bool empty() const { return size() == 0; }
  /// The bytes from one row to the next.
  [[nodiscard]] FURROW_HOST_DEVICE pitch_bytes pitch() const { return pitch_bytes{pitch_}; }
  [[nodiscard]] FURROW_HOST_DEVICE pitch_bytes layer_pitch() const {
    return pitch_bytes{layer_pitch_};
  }

  FURROW_ACCESSOR T& operator[](index3 at) const { return (*this)(at.layer, at.row, at.col); }

  template <detail::number Layer, detail::number Row, detail::number Col>
  FURROW_ACCESSOR T& operator()(Layer at_layer, Row at_row, Col at_col) const {
    detail::touch<Space>();
    auto const l = static_cast<detail::index_from<Layer>>(at_layer);
    auto const r = static_cast<detail::index_from<Row>>(at_row);
    auto const c = static_cast<detail::index_from<Col>>(at_col);
    char const* const format =
        "furrow::view3d: index (layer %lld, row %lld, col %lld) is outside a view "
        "of %lldx%lldx%lld (layers x rows x cols)\n";
    detail::check_axis(l, shape_.layers, format, l, r, c, shape_.layers, shape_.rows, shape_.cols);
    detail::check_axis(r, shape_.rows, format, l, r, c, shape_.layers, shape_.rows, shape_.cols);
    detail::check_axis(c, shape_.cols, format, l, r, c, shape_.layers, shape_.rows, shape_.cols);
    return *address({l, r, c});
  }

  [[nodiscard]] FURROW_ACCESSOR view2d<T, Space> layer(detail::number auto index) const {
    index_t const l = detail::to_index(index);
    detail::require(detail::within(l, layers()),
                    "furrow::view3d::layer: layer %lld is outside a view of %lldx%lldx%lld (layers "
                    "x rows x cols)\n",
                    l, layers(), rows(), cols());
    return {detail::unchecked_t{}, detail::may_be_null(empty()) ? data_ : address({l, 0, 0}),
            detail::face(shape_), pitch_};
  }

  /// The elements of `part`, which must all lie in this view.
  [[nodiscard]] FURROW_ACCESSOR view3d sub(cuboid part) const {
    detail::require(detail::lies_within(part, shape_),
                    "furrow::view3d::sub: %lldx%lldx%lld elements from (layer %lld, row %lld, col "
                    "%lld) do not lie in a view of %lldx%lldx%lld (layers x rows x cols)\n",
                    part.layers, part.rows, part.cols, part.layer, part.row, part.col, layers(),
                    rows(), cols());
    shape3 const size = detail::size_of_part(part);
    T* const first = detail::count_of(size) == 0 ? data_ : address(detail::corner_of(part));
    return {detail::unchecked_t{}, first, size, pitch_, layer_pitch_};
  }

 private:
  [[nodiscard]] FURROW_HOST_DEVICE T* address(index3 at) const {
    return detail::advance_bytes(data_, at.layer * layer_pitch_ + at.row * pitch_) + at.col;
  }

  T* data_ = nullptr;
  shape3 shape_;
  index_t pitch_ = 0;
  index_t layer_pitch_ = 0;
};

}  // namespace furrow
