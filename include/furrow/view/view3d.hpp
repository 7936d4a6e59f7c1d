#pragma once

#include <furrow/view/detail/checks.hpp>
#include <furrow/view/view2d.hpp>
#include <type_traits>

namespace furrow {

/// Layers of pitched rows in `Space`: a volume, or a batch of images. Owns nothing; pass it by
/// value, to kernels too. The padding between rows and layers is neither read nor written.
template <class T, class Space>
class view3d {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using space = Space;

  view3d() = default;

  /// Wraps dense layers. Checks what the pitched constructor does.
  FURROW_HOST_DEVICE view3d(T* data, shape3 shape)
      : view3d(data, shape, dense_pitch(1, shape.cols), dense_pitch(shape.rows, shape.cols)) {}

  /// Wraps pitched layers. Checks what view2d does, and that the layers do not run into each other.
  FURROW_HOST_DEVICE view3d(T* data, shape3 shape, pitch_bytes row_pitch, pitch_bytes layer_pitch)
      : view3d(detail::unchecked_t{}, data, shape, row_pitch.count(), layer_pitch.count()) {
#ifndef __CUDA_ARCH__
    validate();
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
  template <class U>
    requires std::is_same_v<U const, T> && (!std::is_const_v<U>)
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
  /// From one row to the next.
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
    return {detail::unchecked_t{}, empty() ? data_ : address({l, 0, 0}), detail::face(shape_),
            pitch_};
  }

  /// The elements of `part`, all of which lie in this view.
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
  // Unsigned, since the shape is not checked yet.
  FURROW_HOST_DEVICE static pitch_bytes dense_pitch(index_t height, index_t width) {
    return pitch_bytes{static_cast<std::uint64_t>(height) * static_cast<std::uint64_t>(width) *
                       sizeof(T)};
  }

  [[nodiscard]] FURROW_HOST_DEVICE T* address(index3 at) const {
    return detail::advance_bytes(data_, at.layer * layer_pitch_ + at.row * pitch_) + at.col;
  }

  void validate() const {
    detail::require_shape("view3d", shape_);
    index_t const layer_bytes =
        detail::require_rows<T>("view3d", "row pitch", pitch_, detail::face(shape_));
    if (layer_pitch_ < 0) {
      detail::refuse("view3d", "the layer pitch is ", layer_pitch_,
                     " bytes, but cannot be negative");
    }
    if (layer_pitch_ < layer_bytes) {
      detail::refuse("view3d", "the layer pitch is ", layer_pitch_, " bytes, but a layer of ",
                     rows(), " rows, ", pitch_, " bytes apart, takes ", layer_bytes,
                     layer_pitch_ < pitch_ ? "; the row pitch comes first, and both count bytes"
                                           : "; a pitch counts bytes, not rows or elements");
    }
    detail::require_memory<T, Space>(
        "view3d", data_,
        detail::require_pitch<T>("view3d", "layer pitch", layer_pitch_, layers(), layer_bytes));
  }

  T* data_ = nullptr;
  shape3 shape_;
  index_t pitch_ = 0;
  index_t layer_pitch_ = 0;
};

}  // namespace furrow
