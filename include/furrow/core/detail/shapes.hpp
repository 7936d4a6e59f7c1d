// Shapes and their parts, for code that takes two dimensions or three. An image is one layer.
#pragma once

#include <concepts>
#include <furrow/core/index.hpp>
#include <type_traits>

namespace furrow::detail {

template <int Rank>
using shape_t = std::conditional_t<Rank == 3, shape3, shape2>;
template <int Rank>
using part_t = std::conditional_t<Rank == 3, cuboid, rect>;
template <int Rank>
using position_t = std::conditional_t<Rank == 3, index3, index2>;

template <class Shape>
inline constexpr int shape_rank = std::is_same_v<Shape, shape3> ? 3 : 2;

// For an overload that three numbers in braces must not select.
template <class Shape>
concept volume_shape = std::same_as<Shape, shape3>;

FURROW_HOST_DEVICE constexpr index_t layers_of(shape2 /*shape*/) { return 1; }
FURROW_HOST_DEVICE constexpr index_t layers_of(shape3 shape) { return shape.layers; }

FURROW_HOST_DEVICE constexpr index_t first_layer(rect /*part*/) { return 0; }
FURROW_HOST_DEVICE constexpr index_t first_layer(cuboid part) { return part.layer; }

// The rows of all layers, one after the other.
FURROW_HOST_DEVICE constexpr shape2 stacked(shape2 shape) { return shape; }
FURROW_HOST_DEVICE constexpr shape2 stacked(shape3 shape) {
  return {shape.layers * shape.rows, shape.cols};
}

// A position in a shape, among those rows.
FURROW_HOST_DEVICE constexpr index2 stacked(index2 at, shape2 /*shape*/) { return at; }
FURROW_HOST_DEVICE constexpr index2 stacked(index3 at, shape3 shape) {
  return {at.layer * shape.rows + at.row, at.col};
}

// A shape or a part in one layer.
FURROW_HOST_DEVICE constexpr shape2 face(shape2 shape) { return shape; }
FURROW_HOST_DEVICE constexpr shape2 face(shape3 shape) { return {shape.rows, shape.cols}; }
FURROW_HOST_DEVICE constexpr rect face(rect part) { return part; }
FURROW_HOST_DEVICE constexpr rect face(cuboid part) {
  return {part.row, part.col, part.rows, part.cols};
}

FURROW_HOST_DEVICE constexpr shape2 size_of_part(rect part) { return {part.rows, part.cols}; }
FURROW_HOST_DEVICE constexpr shape3 size_of_part(cuboid part) {
  return {part.layers, part.rows, part.cols};
}

FURROW_HOST_DEVICE constexpr index2 corner_of(rect part) { return {part.row, part.col}; }
FURROW_HOST_DEVICE constexpr index3 corner_of(cuboid part) {
  return {part.layer, part.row, part.col};
}

FURROW_HOST_DEVICE constexpr rect all_of(shape2 shape) { return {0, 0, shape.rows, shape.cols}; }
FURROW_HOST_DEVICE constexpr cuboid all_of(shape3 shape) {
  return {0, 0, 0, shape.layers, shape.rows, shape.cols};
}

template <class Shape>
FURROW_HOST_DEVICE constexpr index_t count_of(Shape shape) {
  return stacked(shape).rows * shape.cols;
}

}  // namespace furrow::detail
