// What a stencil's function sees: a window of an image or a volume, or the samples of a pattern.
#pragma once

#include <furrow/stencil/detail/neighbours.hpp>
#include <furrow/stencil/detail/volume_neighbours.hpp>
#include <furrow/stencil/pattern.hpp>

namespace furrow {

/// The pixels up to RowR rows and ColR columns from one position. Valid during the call that
/// receives it.
template <class T, int RowR, int ColR = RowR>
class window {
  static_assert(RowR >= 0 && ColR >= 0, "furrow: the radius of a window cannot be negative");

 public:
  using value_type = T;

  FURROW_HOST_DEVICE explicit window(detail::neighbours<T> const& around) : around_(around) {}

  /// The pixel `drow` rows below and `dcol` columns to the right of the centre.
  FURROW_ACCESSOR T operator()(detail::number auto drow, detail::number auto dcol) const {
    index2 const offset{drow, dcol};
    detail::check_bounds(
        offset.row >= -RowR && offset.row <= RowR && offset.col >= -ColR && offset.col <= ColR,
        "furrow::window: the offset (row %lld, col %lld) is beyond the radius (%lld, %lld)\n",
        offset.row, offset.col, RowR, ColR);
    return around_(offset.row, offset.col);
  }

  /// The centre's position in the sampler's whole image.
  [[nodiscard]] FURROW_HOST_DEVICE index2 index() const { return around_.index(); }

 private:
  detail::neighbours<T> around_;
};

/// The voxels up to LayerR layers, RowR rows and ColR columns from one position. Valid during the
/// call that receives it.
template <class T, int LayerR, int RowR = LayerR, int ColR = RowR>
class window3 {
  static_assert(LayerR >= 0 && RowR >= 0 && ColR >= 0,
                "furrow: the radius of a window cannot be negative");

 public:
  using value_type = T;

  FURROW_HOST_DEVICE explicit window3(detail::volume_neighbours<T> const& around)
      : around_(around) {}

  /// The voxel `dlayer` layers behind, `drow` rows below and `dcol` columns to the right of the
  /// centre.
  FURROW_ACCESSOR T operator()(detail::number auto dlayer, detail::number auto drow,
                               detail::number auto dcol) const {
    index3 const offset{dlayer, drow, dcol};
    detail::check_bounds(offset.layer >= -LayerR && offset.layer <= LayerR && offset.row >= -RowR &&
                             offset.row <= RowR && offset.col >= -ColR && offset.col <= ColR,
                         "furrow::window3: the offset (layer %lld, row %lld, col %lld) is beyond "
                         "the radius (%lld, %lld, %lld)\n",
                         offset.layer, offset.row, offset.col, LayerR, RowR, ColR);
    return around_[offset];
  }

  /// The centre's position in the sampler's whole volume.
  [[nodiscard]] FURROW_HOST_DEVICE index3 index() const { return around_.index(); }

 private:
  detail::volume_neighbours<T> around_;
};

/// The pixels at a pattern's taps from one position. Valid during the call that receives it.
template <class T>
class samples {
 public:
  using value_type = T;

  FURROW_HOST_DEVICE samples(detail::neighbours<T> const& around, detail::tap const* taps, int size)
      : around_(around), taps_(taps), size_(size) {}
  FURROW_HOST_DEVICE samples(detail::neighbours<T> const& around, int const* offsets, int size)
      : around_(around), offsets_(offsets), size_(size), by_offset_(true) {}

  [[nodiscard]] FURROW_ACCESSOR index_t size() const { return detail::known_size(size_); }

  /// The pixel at tap `index`.
  FURROW_ACCESSOR T operator[](detail::number auto index) const {
    index_t const k = detail::checked_index(
        index, size_, "furrow::samples: tap %lld is outside a pattern of size %lld\n");
    return by_offset_ ? around_.at_offset(offsets_[k]) : around_(taps_[k].row, taps_[k].col);
  }

  /// The centre's position in the sampler's whole image.
  [[nodiscard]] FURROW_HOST_DEVICE index2 index() const { return around_.index(); }

 private:
  detail::neighbours<T> around_;
  detail::tap const* taps_ = nullptr;
  int const* offsets_ = nullptr;  // in bytes, in a tile
  int size_;
  bool by_offset_ = false;
};

}  // namespace furrow
