// Sizes, positions and pitches. All are 64-bit, and always in the order layers, rows, columns.
// The comparisons are written out, since nvcc compiles defaulted ones to more instructions.
#pragma once

#include <furrow/core/config.hpp>

namespace furrow {

using index_t = std::int64_t;

namespace detail {

// Admits floating-point types too, so that they get a readable error from index_for.
template <class T>
concept number = std::convertible_to<T, index_t>;

template <number T>
struct index_for {
  static_assert(!std::is_floating_point_v<T>,
                "furrow: an index or a size must be an integer, not floating-point");
  using type = index_t;
};

// index_t, as the target of a cast from T. Fails to compile if T is floating-point.
template <class T>
using index_from = typename index_for<T>::type;

template <number T>
FURROW_HOST_DEVICE constexpr index_t to_index(T value) {
  return static_cast<index_from<T>>(value);
}

}  // namespace detail

/// A position in two dimensions, or an offset from one.
struct index2 {
  index_t row = 0;
  index_t col = 0;

  index2() = default;
  FURROW_HOST_DEVICE constexpr index2(detail::number auto at_row, detail::number auto at_col)
      : row(detail::to_index(at_row)), col(detail::to_index(at_col)) {}

  FURROW_HOST_DEVICE friend constexpr bool operator==(index2 a, index2 b) {
    return a.row == b.row && a.col == b.col;
  }
};

/// A size in two dimensions.
struct shape2 {
  index_t rows = 0;
  index_t cols = 0;

  shape2() = default;
  FURROW_HOST_DEVICE constexpr shape2(detail::number auto height, detail::number auto width)
      : rows(detail::to_index(height)), cols(detail::to_index(width)) {}

  FURROW_HOST_DEVICE friend constexpr bool operator==(shape2 a, shape2 b) {
    return a.rows == b.rows && a.cols == b.cols;
  }
};

/// The `rows` x `cols` elements whose first is at (`row`, `col`).
struct rect {
  index_t row = 0;
  index_t col = 0;
  index_t rows = 0;
  index_t cols = 0;

  rect() = default;
  FURROW_HOST_DEVICE constexpr rect(detail::number auto top, detail::number auto left,
                                    detail::number auto height, detail::number auto width)
      : row(detail::to_index(top)),
        col(detail::to_index(left)),
        rows(detail::to_index(height)),
        cols(detail::to_index(width)) {}

  FURROW_HOST_DEVICE friend constexpr bool operator==(rect a, rect b) {
    return a.row == b.row && a.col == b.col && a.rows == b.rows && a.cols == b.cols;
  }
};

/// A position in three dimensions, or an offset from one.
struct index3 {
  index_t layer = 0;
  index_t row = 0;
  index_t col = 0;

  index3() = default;
  FURROW_HOST_DEVICE constexpr index3(detail::number auto at_layer, detail::number auto at_row,
                                      detail::number auto at_col)
      : layer(detail::to_index(at_layer)),
        row(detail::to_index(at_row)),
        col(detail::to_index(at_col)) {}

  FURROW_HOST_DEVICE friend constexpr bool operator==(index3 a, index3 b) {
    return a.layer == b.layer && a.row == b.row && a.col == b.col;
  }
};

/// A size in three dimensions.
struct shape3 {
  index_t layers = 0;
  index_t rows = 0;
  index_t cols = 0;

  shape3() = default;
  FURROW_HOST_DEVICE constexpr shape3(detail::number auto depth, detail::number auto height,
                                      detail::number auto width)
      : layers(detail::to_index(depth)),
        rows(detail::to_index(height)),
        cols(detail::to_index(width)) {}

  FURROW_HOST_DEVICE friend constexpr bool operator==(shape3 a, shape3 b) {
    return a.layers == b.layers && a.rows == b.rows && a.cols == b.cols;
  }
};

/// The `layers` x `rows` x `cols` elements whose first is at (`layer`, `row`, `col`).
struct cuboid {
  index_t layer = 0;
  index_t row = 0;
  index_t col = 0;
  index_t layers = 0;
  index_t rows = 0;
  index_t cols = 0;

  cuboid() = default;
  FURROW_HOST_DEVICE constexpr cuboid(detail::number auto front, detail::number auto top,
                                      detail::number auto left, detail::number auto depth,
                                      detail::number auto height, detail::number auto width)
      : layer(detail::to_index(front)),
        row(detail::to_index(top)),
        col(detail::to_index(left)),
        layers(detail::to_index(depth)),
        rows(detail::to_index(height)),
        cols(detail::to_index(width)) {}

  FURROW_HOST_DEVICE friend constexpr bool operator==(cuboid a, cuboid b) {
    return a.layer == b.layer && a.row == b.row && a.col == b.col && a.layers == b.layers &&
           a.rows == b.rows && a.cols == b.cols;
  }
};

/// The distance in bytes from one row, or one layer, to the next. It has no implicit conversion to
/// or from an integer.
class pitch_bytes {
 public:
  FURROW_HOST_DEVICE constexpr explicit pitch_bytes(detail::number auto bytes)
      : count_(detail::to_index(bytes)) {}

  [[nodiscard]] FURROW_HOST_DEVICE constexpr index_t count() const { return count_; }

  FURROW_HOST_DEVICE friend constexpr bool operator==(pitch_bytes a, pitch_bytes b) {
    return a.count_ == b.count_;
  }

 private:
  index_t count_;
};

namespace detail {

// ---- Overloads for code that handles both two and three dimensions. An image is a single layer,
// and a part is a rect or a cuboid.

template <int Rank>
using shape_t = std::conditional_t<Rank == 3, shape3, shape2>;
template <int Rank>
using part_t = std::conditional_t<Rank == 3, cuboid, rect>;
template <int Rank>
using position_t = std::conditional_t<Rank == 3, index3, index2>;

template <class Shape>
inline constexpr int shape_rank = std::is_same_v<Shape, shape3> ? 3 : 2;

// Constrains an overload so that three numbers in braces cannot select it.
template <class Shape>
concept volume_shape = std::same_as<Shape, shape3>;

FURROW_HOST_DEVICE constexpr index_t layers_of(shape2 /*shape*/) { return 1; }
FURROW_HOST_DEVICE constexpr index_t layers_of(shape3 shape) { return shape.layers; }

// A position of Rank dimensions, without the layer in two.
template <int Rank>
FURROW_HOST_DEVICE constexpr position_t<Rank> position_of([[maybe_unused]] index_t layer,
                                                          index_t row, index_t col) {
  if constexpr (Rank == 3) {
    return {layer, row, col};
  } else {
    return {row, col};
  }
}

FURROW_HOST_DEVICE constexpr index_t layer_of(index2 /*at*/) { return 0; }
FURROW_HOST_DEVICE constexpr index_t layer_of(index3 at) { return at.layer; }

FURROW_HOST_DEVICE constexpr index_t first_layer(rect /*part*/) { return 0; }
FURROW_HOST_DEVICE constexpr index_t first_layer(cuboid part) { return part.layer; }

// The 2D shape that has the rows of all layers, one after the other.
FURROW_HOST_DEVICE constexpr shape2 stacked(shape2 shape) { return shape; }
FURROW_HOST_DEVICE constexpr shape2 stacked(shape3 shape) {
  return {shape.layers * shape.rows, shape.cols};
}

// The position in stacked(shape) of a position in `shape`.
FURROW_HOST_DEVICE constexpr index2 stacked(index2 at, shape2 /*shape*/) { return at; }
FURROW_HOST_DEVICE constexpr index2 stacked(index3 at, shape3 shape) {
  return {at.layer * shape.rows + at.row, at.col};
}

// The rows and columns of a shape or a part, without its layers.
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

FURROW_HOST_DEVICE constexpr rect part_at(index2 corner, shape2 size) {
  return {corner.row, corner.col, size.rows, size.cols};
}
FURROW_HOST_DEVICE constexpr cuboid part_at(index3 corner, shape3 size) {
  return {corner.layer, corner.row, corner.col, size.layers, size.rows, size.cols};
}

FURROW_HOST_DEVICE constexpr index2 moved(index2 at, index2 by) {
  return {at.row + by.row, at.col + by.col};
}
FURROW_HOST_DEVICE constexpr index3 moved(index3 at, index3 by) {
  return {at.layer + by.layer, at.row + by.row, at.col + by.col};
}

// The same in three dimensions.
template <class Position>
FURROW_HOST_DEVICE constexpr index3 in_space(Position at) {
  return {layer_of(at), at.row, at.col};
}
template <class Shape>
FURROW_HOST_DEVICE constexpr shape3 as_layers(Shape shape) {
  return {layers_of(shape), shape.rows, shape.cols};
}

FURROW_HOST_DEVICE constexpr rect all_of(shape2 shape) { return {0, 0, shape.rows, shape.cols}; }
FURROW_HOST_DEVICE constexpr cuboid all_of(shape3 shape) {
  return {0, 0, 0, shape.layers, shape.rows, shape.cols};
}

template <class Shape>
FURROW_HOST_DEVICE constexpr index_t count_of(Shape shape) {
  return stacked(shape).rows * shape.cols;
}

}  // namespace detail
}  // namespace furrow
