// Volumes for tests: plain ones in a vector, and those that lie in an arena.
#pragma once

#include <string>
#include <vector>

#include "stencil/reference.hpp"

inline std::string text_of(fw::shape3 shape) { return fw::detail::to_text(shape); }
inline index_t size_of(fw::shape3 shape) { return shape.layers * shape.rows * shape.cols; }
inline fw::cuboid whole_of(fw::shape3 shape) {
  return {0, 0, 0, shape.layers, shape.rows, shape.cols};
}

/// Calls visit(layer, row, col), in order.
template <class Visit>
void for_each_voxel(fw::shape3 shape, Visit visit) {
  for (index_t layer = 0; layer < shape.layers; ++layer) {
    for (index_t row = 0; row < shape.rows; ++row) {
      for (index_t col = 0; col < shape.cols; ++col) visit(layer, row, col);
    }
  }
}

template <class T>
struct solid {
  fw::shape3 shape;
  std::vector<T> items;

  template <class F>
  solid(fw::shape3 size, F f) : shape(size) {
    items.reserve(as_size(size_of(size)));
    for_each_voxel(size, [&](index_t l, index_t r, index_t c) {
      items.push_back(static_cast<T>(f(l, r, c)));
    });
  }

  T const& operator()(index_t layer, index_t row, index_t col) const {
    return items[as_size((layer * shape.rows + row) * shape.cols + col)];
  }

  [[nodiscard]] T read(fw::index3 at, fw::borders mode, T const& outside) const {
    index_t const l = fold(at.layer, shape.layers, mode.layers);
    index_t const r = fold(at.row, shape.rows, mode.rows);
    index_t const c = fold(at.col, shape.cols, mode.cols);
    return l < 0 || r < 0 || c < 0 ? outside : (*this)(l, r, c);
  }

  [[nodiscard]] solid part(fw::cuboid of) const {
    return {{of.layers, of.rows, of.cols}, [&](index_t l, index_t r, index_t c) {
              return (*this)(of.layer + l, of.row + r, of.col + c);
            }};
  }
};

/// What a stencil's function sees of a solid: as a window3, or as a window in one layer.
template <class T>
struct plain_window3 {
  using value_type = T;

  solid<T> const& all;
  fw::index3 centre;
  fw::borders mode;
  T outside;

  T operator()(index_t dlayer, index_t drow, index_t dcol) const {
    return all.read({centre.layer + dlayer, centre.row + drow, centre.col + dcol}, mode, outside);
  }
  T operator()(index_t drow, index_t dcol) const { return (*this)(0, drow, dcol); }
};

/// f(its window) for every voxel.
template <class T, class F>
solid<T> applied(solid<T> const& in, fw::borders mode, T const& outside, F f) {
  return {in.shape, [&](index_t l, index_t r, index_t c) {
            return f(plain_window3<T>{in, {l, r, c}, mode, outside});
          }};
}

/// Layers of T in an arena. Its accessors reach the mirror, by arithmetic of their own.
template <class T, class Space>
struct placed3 {
  fw::view3d<T, Space> view;
  u8* mirror;
  index_t pitch;
  index_t layer_pitch;

  T& operator()(index_t layer, index_t row, index_t col) const {
    return *reinterpret_cast<T*>(mirror + layer * layer_pitch + row * pitch + col * bytes_of<T>);
  }
  [[nodiscard]] placed3 sub(fw::cuboid part) const {
    return {view.sub(part),
            mirror + part.layer * layer_pitch + part.row * pitch + part.col * bytes_of<T>, pitch,
            layer_pitch};
  }

  [[nodiscard]] solid<T> get() const { return {view.shape(), *this}; }

  /// Sets the mirror to f(layer, row, col).
  template <class F>
  void expect(F const& f) const {
    for_each_voxel(view.shape(), [&](index_t l, index_t r, index_t c) {
      (*this)(l, r, c) = static_cast<T>(f(l, r, c));
    });
  }
};

enum class spacing : u8 {
  dense,
  aligned,     ///< rows and layers start at multiples of 16 bytes, with padding after both
  odd,         ///< neither does
  dense_rows,  ///< padding only between the layers
  even_rows,   ///< and only between the rows
};

inline constexpr std::array all_spacings{spacing::dense, spacing::aligned, spacing::odd,
                                         spacing::dense_rows, spacing::even_rows};

/// The bytes of an arena that one volume may take.
template <class T>
index_t room_for(fw::shape3 shape) {
  return shape.layers * (shape.rows * (shape.cols * bytes_of<T> + 32) + 48) + 256;
}

template <class T, class Ex>
placed3<T, typename Ex::space> place(arena<Ex>& memory, fw::shape3 shape, spacing how) {
  constexpr auto unit = index_t{alignof(T)};
  index_t pitch = shape.cols * bytes_of<T>;
  if (how == spacing::aligned) pitch += 16 + (-pitch & 15);
  if (how == spacing::odd || how == spacing::even_rows) pitch += unit;
  index_t const gap = how == spacing::aligned                             ? 48
                      : how == spacing::odd || how == spacing::dense_rows ? 3 * unit
                                                                          : 0;
  auto const bytes = memory.template rows<u8>({shape.layers, shape.rows * pitch},
                                              how == spacing::odd ? unit : 0, gap);
  return {{reinterpret_cast<T*>(bytes.view.data()), shape, fw::pitch_bytes{pitch},
           fw::pitch_bytes{bytes.pitch}},
          bytes.mirror,
          pitch,
          bytes.pitch};
}

/// Each border along each axis, and no two axes alike.
inline std::vector<fw::borders> mixed_borders() {
  std::vector<fw::borders> all;
  all.reserve(5);
  for (std::size_t i = 0; i < 5; ++i) {
    all.push_back({.layers = all_borders[i],
                   .rows = all_borders[(i + 1) % 5],
                   .cols = all_borders[(i + 3) % 5]});
  }
  return all;
}

/// Those, and each border along all axes.
inline std::vector<fw::borders> every_border() {
  std::vector<fw::borders> all = mixed_borders();
  for (fw::border const mode : all_borders)
    all.push_back({.layers = mode, .rows = mode, .cols = mode});
  return all;
}

/// All but a rim of a different width on each side, where there is room for that.
inline fw::cuboid inside_of(fw::shape3 shape) {
  auto const start = [](index_t size, index_t rim) { return size > 2 * rim ? rim : 0; };
  fw::index3 const first{start(shape.layers, 1), start(shape.rows, 2), start(shape.cols, 3)};
  return {first.layer,
          first.row,
          first.col,
          shape.layers - 2 * first.layer,
          shape.rows - first.row - first.row / 2,
          shape.cols - first.col - first.col / 3};
}

inline std::string text_of(fw::borders mode) {
  return std::to_string(static_cast<int>(mode.layers)) +
         std::to_string(static_cast<int>(mode.rows)) + std::to_string(static_cast<int>(mode.cols));
}
