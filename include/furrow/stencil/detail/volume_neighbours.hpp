// The voxels around one position, wherever a kernel keeps them.
#pragma once

#include <furrow/stencil/detail/bordered_image.hpp>

namespace furrow::detail {

// Each use makes only one kind, so inlining leaves no branch between them.
template <class T>
class volume_neighbours {
 public:
  // Around `centre`, where every voxel within reach lies so many bytes from the next along each
  // axis.
  FURROW_HOST_DEVICE volume_neighbours(index3 index, T const* centre, index3 strides)
      : index_(index), voxels_(centre), strides_(strides) {}

  // Through the border of a volume that starts at `first`, at any distance.
  FURROW_HOST_DEVICE volume_neighbours(index3 index, T const* first, index3 strides, shape3 shape,
                                       borders mode, T const& outside)
      : index_(index),
        voxels_(first),
        strides_(strides),
        shape_(shape),
        mode_(mode),
        outside_(&outside),
        has_border_(true) {}

  [[nodiscard]] FURROW_HOST_DEVICE index3 index() const { return index_; }

  FURROW_ACCESSOR T operator[](index3 offset) const {
    if (!has_border_) return detail::read(voxel(offset));
    index3 const at = map_position(
        {index_.layer + offset.layer, index_.row + offset.row, index_.col + offset.col}, shape_,
        mode_);
    if (!is_pixel(at)) return *outside_;
    return detail::read(voxel(at));
  }

 private:
  [[nodiscard]] FURROW_ACCESSOR T const& voxel(index3 at) const {
    return *detail::advance_bytes(
        voxels_, at.layer * strides_.layer + at.row * strides_.row + at.col * strides_.col);
  }

  index3 index_;
  T const* voxels_;
  index3 strides_;
  shape3 shape_;
  borders mode_;
  T const* outside_ = nullptr;
  bool has_border_ = false;
};

}  // namespace furrow::detail
