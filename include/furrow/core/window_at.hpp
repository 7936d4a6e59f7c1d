// window_at: a stencil's window at one position of a sampler, for the user's own kernels and loops.
#pragma once

#include <furrow/core/sampler.hpp>

namespace furrow {
namespace detail {

// A window in three dimensions; one of an image has a single layer.
template <int... Radii>
struct window_extent;

template <int RowR, int ColR>
struct window_extent<RowR, ColR> : window_extent<0, RowR, ColR> {};

template <int LayerR, int RowR, int ColR>
struct window_extent<LayerR, RowR, ColR> {
  static constexpr int layer_radius = LayerR;
  static constexpr int row_radius = RowR;
  static constexpr int col_radius = ColR;
  static constexpr int layers = 2 * LayerR + 1;
  static constexpr int rows = 2 * RowR + 1;
  static constexpr int cols = 2 * ColR + 1;
  static constexpr int lines = layers * rows;

  // Whether the window around `at` lies inside the image.
  FURROW_ACCESSOR static bool lies_inside(index2 at, shape2 shape) {
    return all_hold(at.row >= RowR, at.row < shape.rows - RowR, at.col >= ColR,
                    at.col < shape.cols - ColR);
  }
  FURROW_ACCESSOR static bool lies_inside(index3 at, shape3 shape) {
    return all_hold(at.layer >= LayerR, at.layer < shape.layers - LayerR,
                    lies_inside({at.row, at.col}, face(shape)));
  }

  // Whether `at` itself lies inside, and near_border can map the rest of its window.
  template <class Position, class Shape>
  FURROW_ACCESSOR static bool lies_near(Position at, Shape shape) {
    return all_hold(lies_within(at, shape), near_border::serves(layers_of(shape), LayerR),
                    near_border::serves(shape.rows, RowR), near_border::serves(shape.cols, ColR));
  }
};

template <class T, int... Radii, class Around>
FURROW_ACCESSOR void load_inside(window_pixels<T, Radii...>& pixels, Around const& around) {
  using size = window_extent<Radii...>;
  FURROW_UNROLL
  for (int line = 0; line < size::lines; ++line) {
    int const dlayer = line / size::rows - size::layer_radius;
    int const drow = line % size::rows - size::row_radius;
    FURROW_UNROLL
    for (int c = 0; c < size::cols; ++c) {
      pixels.set(line * size::cols + c,
                 around[position_of<sizeof...(Radii)>(dlayer, drow, c - size::col_radius)]);
    }
  }
}

// The usual case at an edge. The branch for each row also keeps the compiler from working out all
// addresses at once, which would take more registers than load_inside does.
template <class Space, class T, int... Radii, class Image, class Position>
FURROW_ACCESSOR void load_near(window_pixels<T, Radii...>& pixels, Image const& image,
                               near_borders const& map, Position at) {
  using size = window_extent<Radii...>;
  FURROW_UNROLL
  for (int line = 0; line < size::lines; ++line) {
    int const layer =
        map.layer(static_cast<int>(layer_of(at)), line / size::rows - size::layer_radius);
    int const row = map.row(static_cast<int>(at.row), line % size::rows - size::row_radius);
    if ((layer | row) < 0) {
      FURROW_UNROLL
      for (int c = 0; c < size::cols; ++c) pixels.set(line * size::cols + c, image.outside);
      continue;
    }
    FURROW_UNROLL
    for (int c = 0; c < size::cols; ++c) {
      int const col = map.col(static_cast<int>(at.col), c - size::col_radius);
      pixels.set(line * size::cols + c, detail::mapped_pixel<Space>(
                                            image, position_of<sizeof...(Radii)>(layer, row, col)));
    }
  }
}

// Where the border puts each index along one axis of a window. The loop is not unrolled, so that
// they stay in local memory and take no registers.
template <int Count>
struct mapped_axis {
  index_t at[Count];

  FURROW_ACCESSOR mapped_axis(index_t centre, index_t size, border mode) {
    FURROW_ROLLED
    for (int i = 0; i < Count; ++i)
      at[i] = map_outlined(add_sums{}(centre, index_t{i - Count / 2}), size, mode);
  }
};

// Loads any window, row by row through local memory. A kernel gets the registers that its hungriest
// branch needs, so this rare one must need no more than load_inside.
template <class Space, class T, int... Radii, class Image, class Position>
FURROW_ACCESSOR void load_far(window_pixels<T, Radii...>& pixels, Image const& image, Position at) {
  using size = window_extent<Radii...>;
  auto const shape = image.shape();
  mapped_axis<size::layers> const layers(layer_of(at), layers_of(shape), image.mode.layers);
  mapped_axis<size::rows> const rows(at.row, shape.rows, image.mode.rows);
  mapped_axis<size::cols> const cols(at.col, shape.cols, image.mode.cols);
  window_pixels<T, Radii...> staged;
  FURROW_ROLLED
  for (int line = 0; line < size::lines; ++line) {
    FURROW_UNROLL
    for (int c = 0; c < size::cols; ++c) {
      staged.set(line * size::cols + c,
                 detail::mapped_pixel<Space>(
                     image, position_of<sizeof...(Radii)>(layers.at[line / size::rows],
                                                          rows.at[line % size::rows], cols.at[c])));
    }
  }
  FURROW_UNROLL
  for (int i = 0; i < pixels.count; ++i) pixels.at[i] = staged.at[i];
}

// One branch decides whether the border applies to any of the window's pixels.
template <int... Radii, class T, class Space, class Position>
FURROW_ACCESSOR auto load_window(sampler<T, Space> const& src, Position at) {
  using pixel = typename sampler<T, Space>::value_type;
  using size = window_extent<Radii...>;
  constexpr bool is_stored = is_one_plane<sampled_source_t<T>>;
  constexpr bool fits = window_pixels<pixel, Radii...>::fit;
  using result = std::conditional_t<fits, windows::loaded_window<pixel, Radii...>,
                                    windows::basic_window<pixel, Radii...>>;
  static_assert(sampled_image<T>::dimensions == sizeof...(Radii),
                "furrow::window_at: a position is (row, col) in a 2D image, and (layer, row, col) "
                "in a 3D one");
  static_assert(is_stored || fits,
                "furrow::window_at: a window this large needs an image in memory; fw::copy the "
                "lazy view to an array, or load a fw::halo_tile from it");
  detail::touch<Space>();
  auto const& image = detail::image_of(src);
  window_pixels<pixel, Radii...> pixels;
  if constexpr (is_stored) {
    if (size::lies_inside(at, image.shape())) [[likely]] {
      auto const around = detail::around_inside(image.leaf(), at);
      if constexpr (fits) {
        detail::load_inside(pixels, around);
        return result(at, pixels);
      } else {
        return result(around);
      }
    }
  }
  image.limit.check(add_sums{}(at.row, index_t{-size::row_radius}), image.shape().rows);
  image.limit.check(add_sums{}(at.row, index_t{size::row_radius}), image.shape().rows);
  if constexpr (fits) {
    if (size::lies_near(at, image.shape())) [[likely]] {
      detail::load_near<Space>(pixels, image, detail::near_borders_of(src), at);
    } else {
      detail::load_far<Space>(pixels, image, at);
    }
    return result(at, pixels);
  } else {
    return result(image.template around<0>(at));
  }
}

}  // namespace detail

/// The window that fw::stencil<RowR, ColR> would pass to its function at (`row`, `col`) of the
/// whole image. The position may lie anywhere. With constant offsets, only the pixels that are read
/// are loaded.
template <int RowR, int ColR = RowR, class T, class Space>
[[nodiscard]] FURROW_ACCESSOR auto window_at(sampler<T, Space> const& src, detail::number auto row,
                                             detail::number auto col) {
  return detail::load_window<RowR, ColR>(src, index2{row, col});
}

/// The same for fw::stencil3.
template <int LayerR, int RowR = LayerR, int ColR = RowR, class T, class Space>
[[nodiscard]] FURROW_ACCESSOR auto window_at(sampler<T, Space> const& src,
                                             detail::number auto layer, detail::number auto row,
                                             detail::number auto col) {
  return detail::load_window<LayerR, RowR, ColR>(src, index3{layer, row, col});
}

/// The same at an index2 or an index3.
template <int... Radii, class T, class Space, class Position>
  requires std::same_as<Position, index2> || std::same_as<Position, index3>
[[nodiscard]] FURROW_ACCESSOR auto window_at(sampler<T, Space> const& src, Position at) {
  if constexpr (std::is_same_v<Position, index3>) {
    return furrow::window_at<Radii...>(src, at.layer, at.row, at.col);
  } else {
    return furrow::window_at<Radii...>(src, at.row, at.col);
  }
}

template <int... Radii, detail::plain_view View, class... Position>
FURROW_HOST_DEVICE auto window_at(View const& /*image*/, Position... /*at*/) {
  detail::refuse_plain_image<View>();
}

}  // namespace furrow
