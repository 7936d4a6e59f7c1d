// An image that continues past its edges.
#pragma once

#include <cstddef>
#include <cstdint>
#include <furrow/core/arithmetic.hpp>
#include <furrow/core/border.hpp>
#include <furrow/core/checks.hpp>
#include <furrow/core/index.hpp>
#include <furrow/expr/needs.hpp>
#include <furrow/expr/source.hpp>
#include <type_traits>
#include <utility>

namespace furrow::detail {

// What map_index gives where the constant takes the pixel's place.
inline constexpr index_t no_pixel = -1;

// Out of line, because a 64-bit remainder is long code, and few reads get here.
__attribute__((noinline)) FURROW_HOST_DEVICE inline index_t map_outside(index_t i, index_t size,
                                                                        border mode) {
  if (mode == border::constant || size == 0) return no_pixel;
  if (mode == border::clamp || size == 1) return i < 0 ? 0 : size - 1;
  index_t const period = mode == border::wrap        ? size
                         : mode == border::symmetric ? 2 * size
                                                     : 2 * size - 2;
  index_t phase = i < -period || i >= period ? i % period : i;
  if (phase < 0) phase += period;
  if (phase < size) return phase;
  return mode == border::symmetric ? period - 1 - phase : period - phase;
}

// The index in [0, size) that stands for any `i`, or no_pixel.
FURROW_HOST_DEVICE inline index_t map_index(index_t i, index_t size, border mode) {
  return within(i, size) ? i : map_outside(i, size, mode);
}

struct index_pair {
  index_t first;
  index_t second;
};

// map_index of two, for reads that often lie outside: the usual borders take no call.
FURROW_HOST_DEVICE inline index_pair map_pair(index_t first, index_t second, index_t size,
                                              border mode) {
  auto const both = [&](auto map) { return index_pair{map(first), map(second)}; };
  if (mode == border::constant) {
    return both([&](index_t i) { return within(i, size) ? i : no_pixel; });
  }
  // Along an empty axis that gives no_pixel too.
  if (mode == border::clamp) {
    return both([&](index_t i) { return min(max<index_t>(i, 0), size - 1); });
  }
  return both([&](index_t i) { return map_index(i, size, mode); });
}

// map_index in four instructions, for an `i` less than `size` outside. There every border is
// linear.
class near_border {
 public:
  static constexpr index_t max_size = (1 << 30) - 1;

  // Whether it maps all that lies within `radius` of an axis.
  static constexpr bool serves(index_t size, int radius) {
    return (radius <= 1 || radius < size) && size <= max_size;
  }

  // Of no use for a size that it does not serve, but safe to make.
  near_border(index_t size, border mode)
      : size_(static_cast<int>(min(size, max_size))),
        slope_(mode == border::wrap                                ? 1
               : mode == border::constant || mode == border::clamp ? 0
                                                                   : -1),
        before_(static_cast<int>(map_outside(-1, size_, mode)) + slope_),
        after_(static_cast<int>(map_outside(size_, size_, mode)) - slope_ * size_) {}

  FURROW_HOST_DEVICE int operator()(int i) const {
    if (static_cast<unsigned>(i) < static_cast<unsigned>(size_)) return i;
    return slope_ * i + (i < 0 ? before_ : after_);
  }

 private:
  int size_;
  int slope_;
  int before_;
  int after_;
};

// Whether near_border and near_address serve all that Reach reaches in an image or a layer.
template <class Reach>
constexpr bool is_near(shape2 shape, index_t pitch) {
  return near_border::serves(shape.rows, Reach::row_radius) &&
         near_border::serves(shape.cols, Reach::col_radius) && shape.rows * pitch <= UINT32_MAX;
}

// rows.address(row, col) by 32-bit arithmetic.
template <class T>
FURROW_ACCESSOR T* near_address(plane<T> const& rows, int row, int col) {
  return detail::advance_bytes(rows.data,
                               static_cast<unsigned>(row) * static_cast<unsigned>(rows.pitch) +
                                   static_cast<unsigned>(col) * unsigned{sizeof(T)});
}

// The position in an image of `shape` that stands for any; no_pixel along some axis if none.
FURROW_HOST_DEVICE inline index2 map_position(index2 at, shape2 shape, borders mode) {
  return {map_index(at.row, shape.rows, mode.rows), map_index(at.col, shape.cols, mode.cols)};
}

FURROW_HOST_DEVICE inline index3 map_position(index3 at, shape3 shape, borders mode) {
  return {map_index(at.layer, shape.layers, mode.layers), map_index(at.row, shape.rows, mode.rows),
          map_index(at.col, shape.cols, mode.cols)};
}

FURROW_HOST_DEVICE inline bool is_pixel(index2 mapped) {
  return mapped.row != no_pixel && mapped.col != no_pixel;
}

FURROW_HOST_DEVICE inline bool is_pixel(index3 mapped) {
  return mapped.layer != no_pixel && mapped.row != no_pixel && mapped.col != no_pixel;
}

// A sampler as the engines see it: a source and its border, in no particular space. The pixel of a
// zip is a tuple.
template <class Source>
struct bordered {
  using pixel = typename value_types<Source>::element;
  static constexpr int dimensions = rank<Source>;

  Source pixels;
  part_t<dimensions> region;
  borders mode;
  pixel outside;
  row_limit limit{};

  [[nodiscard]] FURROW_HOST_DEVICE auto shape() const { return pixels.given_shape(); }
  [[nodiscard]] bool is_whole() const { return size_of_part(region) == shape(); }

  // The same image, from another source of its pixels.
  template <class Other>
  [[nodiscard]] bordered<Other> from(Other const& other) const {
    return {other, region, mode, outside, limit};
  }

  // The rest is for a stored_image.
  [[nodiscard]] FURROW_HOST_DEVICE auto const& leaf() const {
    return detail::item<0>(pixels.leaves);
  }

  FURROW_HOST_DEVICE pixel operator()(index_t row, index_t col) const {
    index2 const at = map_position({row, col}, shape(), mode);
    if (!is_pixel(at)) return outside;
    return leaf()(at.row, at.col);
  }

  // A layer of the region, as an image.
  [[nodiscard]] FURROW_HOST_DEVICE auto layer(index_t which) const {
    return bordered<plain_source<2, pixel const>>{
        {{face(shape())}, detail::tuple_of(leaf().layer(region.layer + which)), {}},
        face(region),
        mode,
        outside};
  }
};

// One whose pixels lie in one plane, or in one stack.
template <class T>
using bordered_plane = bordered<plain_source<2, T const>>;

template <int Rank, class T>
using stored_image = bordered<plain_source<Rank, memory_name<Rank, T const>>>;

// Member I of a pixel, which for a zip is a tuple.
template <std::size_t I, std::size_t Members, class Pixel>
FURROW_HOST_DEVICE auto const& member_of(Pixel const& pixel) {
  if constexpr (Members == 1) {
    return pixel;
  } else {
    return detail::item<I>(pixel);
  }
}

template <class Source>
inline constexpr bool is_one_plane = is_plain<Source> && Source::leaf_tuple::size == 1;

// How the engines for an image take a batch of them. A block, or a run on the CPU, finds its layer,
// takes that layer of the image and of the sink, and from there on knows only two dimensions.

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
