// How engines find the layers of a batch of images. A block, or a loop on the CPU, finds its layer,
// selects that layer of the image and of the sink by in_layer, and from then on works in two
// dimensions.
#pragma once

#include <furrow/core/bordered.hpp>
#include <furrow/expr/needs.hpp>
#include <furrow/expr/source.hpp>

namespace furrow::detail {

struct layer_place {
  index_t layer;
  index_t within;  // the row within that layer
};

// Splits the number of a row, or of a row of tiles, that counts through layers of `each` rows.
template <int Rank>
class through_layers {
 public:
  constexpr explicit through_layers(index_t each) : each_(each) {}

  FURROW_HOST_DEVICE layer_place operator[](index_t i) const {
    return {each_.quotient(i), each_.remainder(i)};
  }

 private:
  long_divisor each_;
};

template <>
class through_layers<2> {
 public:
  constexpr explicit through_layers(index_t /*each*/) {}

  FURROW_HOST_DEVICE layer_place operator[](index_t i) const { return {0, i}; }
};

// Whether a tile that starts at (layer, row) is outside `shape`, as in a rounded-up grid.
template <class Shape>
FURROW_HOST_DEVICE constexpr bool is_past(Shape shape, index_t layer, index_t row) {
  return layer >= layers_of(shape) || row >= shape.rows;
}

// The grid of tiles for all layers, given that for one.
constexpr shape2 tiles_of_layers(index_t layers, shape2 each) {
  return {layers * each.rows, each.cols};
}

}  // namespace furrow::detail
