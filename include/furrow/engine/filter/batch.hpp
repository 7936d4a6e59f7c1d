// The image and the output of a wide filter. Such a filter sees a row as its channels, one after
// the other, and an image as a batch of one, so neither costs it a further kernel.
#pragma once

#include <furrow/core/channels.hpp>
#include <furrow/expr/bordered.hpp>

namespace furrow::detail {

template <class T>
stack<T> as_stack(plane<T> const& rows, shape2 shape) {
  return {rows.data, rows.pitch, 0, long_divisor(shape.rows)};
}

template <class T>
stack<T> as_stack(stack<T> const& layers, shape2 /*shape*/) {
  return layers;
}

// A row's channels.
template <class T>
FURROW_HOST_DEVICE auto* channels_in(plane<T> const& rows, index_t row) {
  using channel = channel_t<std::remove_const_t<T>>;
  using same_access = std::conditional_t<std::is_const_v<T>, channel const, channel>;
  return reinterpret_cast<same_access*>(rows.address(row, 0));
}

template <class T, class Out>
struct filter_batch {
  stored_image<3, T> image;
  stack<Out> out;

  [[nodiscard]] FURROW_HOST_DEVICE shape3 shape() const { return size_of_part(image.region); }
  // The channels in a row of the region.
  [[nodiscard]] FURROW_HOST_DEVICE index_t width() const {
    return image.region.cols * channel_count<T>;
  }
};

template <class Image, class Leaf>
auto batch_of(Image const& image, Leaf const& out) {
  shape2 const shape = face(image.shape());
  rect const region = face(image.region);
  return filter_batch<typename Image::pixel, typename Leaf::value_type>{
      {detail::source_of_leaves(shape3{layers_of(image.shape()), shape.rows, shape.cols},
                                detail::as_stack(image.leaf(), shape)),
       {first_layer(image.region), region.row, region.col, layers_of(size_of_part(image.region)),
        region.rows, region.cols},
       image.mode,
       image.outside},
      detail::as_stack(out, size_of_part(region))};
}

// Equal tiles that cover every layer of a shape.
class layer_tiles {
 public:
  layer_tiles(shape3 shape, shape2 each)
      : each_(each),
        layers_(shape.layers),
        down_(ceil_div(shape.rows, each.rows)),
        across_(ceil_div(shape.cols, each.cols)) {}

  [[nodiscard]] shape2 count() const { return {layers_ * down_.value(), across_}; }

  // Whether a block's tile is one of them; a grid may have more.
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
