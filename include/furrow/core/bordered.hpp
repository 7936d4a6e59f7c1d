// An image with a border, which gives it a value past its edges.
#pragma once

#include <furrow/core/source.hpp>
#include <furrow/core/window.hpp>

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

template <class T>
FURROW_ACCESSOR T* address_in(plane<T> const& rows, index2 at) {
  return rows.address(at.row, at.col);
}

template <class T>
FURROW_ACCESSOR T* address_in(stack<T> const& layers, index3 at) {
  return layers.layer(at.layer).address(at.row, at.col);
}

// The neighbours of a position whose whole window lies inside the image, so that no border applies.
template <class Leaf, class Position>
FURROW_ACCESSOR auto around_inside(Leaf const& leaf, Position at) {
  return neighbours<typename Leaf::value_type, is_layered<Leaf> ? 3 : 2>(
      at, detail::address_in(leaf, at), strides_of(leaf));
}

// The shape of every steps-th position along each axis.
FURROW_ACCESSOR shape2 stepped_shape(shape2 shape, shape3 steps) {
  return {ceil_div(shape.rows, steps.rows), ceil_div(shape.cols, steps.cols)};
}

FURROW_ACCESSOR shape3 stepped_shape(shape3 shape, shape3 steps) {
  shape2 const each = stepped_shape(face(shape), steps);
  return {ceil_div(shape.layers, steps.layers), each.rows, each.cols};
}

// An image may be a band: some rows of a larger image, with a halo. Its rows from `first` to `last`
// are valid, which means that they read as they would in the larger image. Each stencil of a chain
// leaves fewer of those, and uses up some of the halo; expr/needs.hpp works that out.
struct row_limit {
  index_t first = INT64_MIN;
  index_t last = INT64_MAX;
  index_t halo = INT64_MAX;  // its rows on each side, if the image is a band
  index_t spent = 0;         // how many of them earlier stencils have used
  bool at_top = true;        // whether this edge is also the larger image's
  bool at_bottom = true;
  bool wraps = false;  // whether the halo continues with rows from the opposite edge

  [[nodiscard]] FURROW_HOST_DEVICE bool applies() const { return halo != INT64_MAX; }

  // Stops a checked build at an invalid row. The image's own `rows` are all valid, and are tested
  // first because the border mapping makes the same comparison.
  FURROW_ACCESSOR void check(index_t row, index_t rows) const {
    if (detail::within(row, rows)) return;
    detail::check_bounds(row >= first && row <= last,
                         "furrow::sampler: row %lld is beyond the halo\n", row);
  }
};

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
  [[nodiscard]] FURROW_HOST_DEVICE bool is_whole() const { return size_of_part(region) == shape(); }

  // The same region and border, with the pixels read from `other`.
  template <class Other>
  [[nodiscard]] FURROW_HOST bordered<Other> from(Other const& other) const {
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

  // This and the next function are for a stored_image.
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
    return layer_of(pixels, region.layer + which);
  }

 private:
  template <class... Ts>
  [[nodiscard]] FURROW_HOST_DEVICE auto layer_of(plain_source<3, stack<Ts>...> const& all,
                                                 index_t which) const {
    return bordered<plain_source<2, Ts...>>{
        {{face(shape())}, detail::layer_of_each(all.leaves, which), {}},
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
