// The input of a wide filter, and its tiles. The kernels treat a row as a flat array of channels,
// and an image as a batch of one, so neither colour nor batches need kernels of their own.
#pragma once

#include <furrow/expr/batch.hpp>

namespace furrow::detail {

// A row, as an array of channels.
template <class T>
FURROW_HOST_DEVICE auto* channels_in(plane<T> const& rows, index_t row) {
  using channel = channel_t<std::remove_const_t<T>>;
  using same_access = std::conditional_t<std::is_const_v<T>, channel const, channel>;
  return reinterpret_cast<same_access*>(rows.address(row, 0));
}

template <class T>
struct filter_batch : stored_image<3, T> {
  [[nodiscard]] FURROW_HOST_DEVICE shape3 size() const { return size_of_part(this->region); }

  // The same size, with the columns counted in channels.
  [[nodiscard]] FURROW_HOST_DEVICE shape3 size_in_channels() const {
    return {size().layers, size().rows, size().cols * channel_count<T>};
  }
};

template <class T>
stack<T> as_stack(plane<T> const& rows, index_t height) {
  return {rows.data, rows.pitch, 0, long_divisor(height)};
}

template <class T>
filter_batch<T> as_batch(bordered<plain_source<3, stack<T const>>> const& images) {
  return {images};
}

template <class T>
filter_batch<T> as_batch(bordered_plane<T> const& image) {
  shape2 const shape = image.shape();
  rect const part = image.region;
  return {{detail::source_of_leaves(shape3{1, shape.rows, shape.cols},
                                    detail::as_stack(image.leaf(), shape.rows)),
           {0, part.row, part.col, 1, part.rows, part.cols},
           image.mode,
           image.outside}};
}

// Equal tiles that cover every layer of a shape. The grid's rows run through all layers.
class layer_tiles {
 public:
  layer_tiles(shape3 shape, shape2 each)
      : each_(each),
        layers_(shape.layers),
        down_(ceil_div(shape.rows, each.rows)),
        across_(ceil_div(shape.cols, each.cols)) {}

  [[nodiscard]] shape2 count() const { return {layers_ * down_.value(), across_}; }

  // False for the spare blocks that a grid may have.
  [[nodiscard]] FURROW_HOST_DEVICE bool has(index2 tile) const {
    return down_.quotient(tile.row) < layers_;
  }

  [[nodiscard]] FURROW_HOST_DEVICE index3 corner(index2 tile) const {
    return {down_.quotient(tile.row), down_.remainder(tile.row) * each_.rows,
            tile.col * each_.cols};
  }

 private:
  shape2 each_;
  index_t layers_;
  long_divisor down_;
  index_t across_;
};

}  // namespace furrow::detail
