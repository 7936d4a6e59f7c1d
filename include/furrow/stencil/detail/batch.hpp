// How the engines for an image take a batch of them. A block, or a run on the CPU, finds its layer,
// takes that layer of the image and of the sink, and from there on knows only two dimensions.
#pragma once

#include <furrow/core/detail/long_divisor.hpp>
#include <furrow/core/detail/shapes.hpp>
#include <type_traits>
#include <utility>

namespace furrow::detail {

struct layer_place {
  index_t layer;
  index_t within;
};

// Rows, or rows of tiles, that are counted through all layers, `each` to a layer.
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

// Whether a tile that starts there lies past the last, as a grid's may.
template <class Shape>
FURROW_HOST_DEVICE constexpr bool is_past(Shape shape, index_t layer, index_t row) {
  return layer >= layers_of(shape) || row >= shape.rows;
}

// The tiles of all layers, given those of one.
constexpr shape2 tiles_of_layers(index_t layers, shape2 each) {
  return {layers * each.rows, each.cols};
}

// A layer of an image, a leaf or a sink; in two dimensions, the thing itself.
template <int Rank, class Whole>
FURROW_ACCESSOR decltype(auto) in_layer(Whole const& whole, [[maybe_unused]] index_t layer) {
  if constexpr (Rank == 3) {
    return whole.layer(layer);
  } else {
    return whole;
  }
}

// A class, for the same reason as view_type.
template <int Rank, class Whole>
struct layer_type
    : std::remove_cvref<decltype(detail::in_layer<Rank>(std::declval<Whole const&>(), 0))> {};

template <int Rank, class Whole>
using layer_t = typename layer_type<Rank, Whole>::type;

}  // namespace furrow::detail
