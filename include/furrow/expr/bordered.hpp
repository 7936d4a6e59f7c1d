// An image with a border, which gives it a value past its edges, and how engines find the layers of
// a batch of images.
#pragma once

#include <furrow/core/window.hpp>
#include <furrow/expr/needs.hpp>
#include <furrow/expr/source.hpp>

namespace furrow::detail {

// Member I of a pixel, which for a zip is a tuple.
template <std::size_t I, std::size_t Members, class Pixel>
FURROW_HOST_DEVICE auto const& member_of(Pixel const& pixel) {
  if constexpr (Members == 1) {
    return pixel;
  } else {
    return detail::item<I>(pixel);
  }
}

template <class T>
FURROW_ACCESSOR index2 strides_of(plane<T> const& rows) {
  return {rows.pitch, size_of<T>};
}

template <class T>
FURROW_ACCESSOR index3 strides_of(stack<T> const& layers) {
  return {layers.layer_pitch, layers.pitch, size_of<T>};
}

// The neighbours of a position whose whole window lies inside the image, so that no border applies.
template <class T>
FURROW_ACCESSOR neighbours<T> around_inside(plane<T const> const& rows, index2 at) {
  return {at, rows.address(at.row, at.col), strides_of(rows)};
}

template <class T>
FURROW_ACCESSOR neighbours<T, 3> around_inside(stack<T const> const& layers, index3 at) {
  return {at, layers.layer(at.layer).address(at.row, at.col), strides_of(layers)};
}

// A sampler as the engines see it, in no particular memory space. The pixel of a zip is a tuple.
template <class Source>
struct bordered {
  using pixel = typename value_types<Source>::element;
  static constexpr int dimensions = rank<Source>;

  Source pixels;
  part_t<dimensions> region;  // the part that a stencil computes
  borders mode;
  pixel outside;      // the value of border::constant
  row_limit limit{};  // the valid rows, if this is a band of a larger image

  [[nodiscard]] FURROW_HOST_DEVICE auto shape() const { return pixels.given_shape(); }
  [[nodiscard]] bool is_whole() const { return size_of_part(region) == shape(); }

  // The same region and border, with the pixels read from `other`.
  template <class Other>
  [[nodiscard]] bordered<Other> from(Other const& other) const {
    return {other, region, mode, outside, limit};
  }

  // The neighbours of `at` in member I, with the border.
  template <std::size_t I>
  [[nodiscard]] FURROW_ACCESSOR auto around(position_t<dimensions> at) const {
    auto const& of = detail::item<I>(pixels.leaves);
    auto const& constant = detail::member_of<I, Source::leaf_tuple::size>(outside);
    return neighbours<std::remove_cvref_t<decltype(constant)>, dimensions>(
        at, of.data, strides_of(of), shape(), mode, constant);
  }

  // The remaining functions are for a stored_image.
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

// Images whose pixels lie in memory, in one plane or one stack.
template <class T>
using bordered_plane = bordered<plain_source<2, T const>>;
template <int Rank, class T>
using stored_source = plain_source<Rank, memory_name<Rank, T const>>;
template <int Rank, class T>
using stored_image = bordered<stored_source<Rank, T>>;

template <class Source>
inline constexpr bool is_one_plane = is_plain<Source> && Source::leaf_tuple::size == 1;

// ---- Batches. A block, or a loop on the CPU, finds its layer, selects that layer of the image and
// of the sink, and from then on works in two dimensions.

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

// One layer of an image, a leaf or a sink. In two dimensions that is `whole` itself.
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
