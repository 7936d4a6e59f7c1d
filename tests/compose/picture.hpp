// The arrays that lazy views stand for, made by plain loops, and functions that tell any two
// neighbourhoods apart.
#pragma once

#include <furrow/stencil.cuh>
#include <vector>

#include "stencil/reference.hpp"

template <class T>
struct picture {
  fw::shape2 shape;
  std::vector<T> pixels;

  T operator()(index_t row, index_t col) const { return pixels[as_size(row * shape.cols + col)]; }
  [[nodiscard]] fw::rect whole() const { return {0, 0, shape.rows, shape.cols}; }
};

template <class T, class F>
picture<T> picture_of(fw::shape2 shape, F f) {
  picture<T> made{shape, {}};
  made.pixels.reserve(as_size(shape.rows * shape.cols));
  for (index_t row = 0; row < shape.rows; ++row) {
    for (index_t col = 0; col < shape.cols; ++col) {
      made.pixels.push_back(static_cast<T>(f(row, col)));
    }
  }
  return made;
}

template <class T, class Space>
picture<T> picture_of(placed<T, Space> const& image) {
  return {image.view.shape(), image.items()};
}

template <class T, class Space>
void predict(placed<T, Space> const& out, std::vector<T> const& items) {
  for (index_t i = 0; i < std::ssize(items); ++i) out.set(i, items[as_size(i)]);
}

template <class T>
struct continued {
  picture<T> const& image;
  fw::borders mode;
  std::type_identity_t<T> outside;
};

template <class T>
continued(picture<T> const&, fw::borders, std::type_identity_t<T>) -> continued<T>;

template <class T>
struct plain_window {
  continued<T> const& from;
  fw::index2 centre;

  T operator()(index_t drow, index_t dcol) const {
    index_t const row = fold(centre.row + drow, from.image.shape.rows, from.mode.rows);
    index_t const col = fold(centre.col + dcol, from.image.shape.cols, from.mode.cols);
    return row < 0 || col < 0 ? from.outside : from.image(row, col);
  }
  [[nodiscard]] fw::index2 index() const { return centre; }
};

template <class Out, class F, class... Ts>
picture<Out> stencil_of(F f, fw::rect part, continued<Ts> const&... images) {
  return picture_of<Out>({part.rows, part.cols}, [&](index_t row, index_t col) {
    return f(plain_window<Ts>{images, {part.row + row, part.col + col}}...);
  });
}

/// Hashes numbers, in order, to 16 bits: every pixel type holds those exactly or cuts them alike.
template <class Out>
struct stirred {
  template <class... Ts>
  __host__ __device__ Out operator()(Ts... values) const {
    u32 sum = 1;
    ((sum = sum * 0x9E3779B1U + static_cast<u32>(values)), ...);
    return static_cast<Out>((sum ^ sum >> 15U) & 0xFFFFU);
  }
};

/// Hashes the corners and the centre of each window, and one pixel beside that. With Placed, the
/// position too.
template <class Out, int RowR, int ColR = RowR, bool Placed = true>
struct woven {
  FURROW_EITHER_SIDE
  template <class First, class... Rest>
  __host__ __device__ Out operator()(First w, Rest... rest) const {
    u32 others = Placed ? static_cast<u32>(w.index().row * 1009 + w.index().col) : 0;
    ((others += woven<u32, RowR, ColR, false>{}(rest)), ...);
    return stirred<Out>{}(w(-RowR, -ColR), w(-RowR, ColR), w(RowR, -ColR), w(RowR, ColR), w(0, 0),
                          w(-(RowR > 0), ColR > 0), w(RowR > 0, -(ColR > 0)), others);
  }
};

/// Random shapes, borders and places for a test's images.
template <class Ex>
class studio {
 public:
  arena<Ex> memory{4 << 20};

  /// Calls check(shape) on images smaller than any chain's reach, about the least that one kernel
  /// takes, and of several tiles.
  template <class Check>
  void for_each_shape(Check check) {
    std::vector<fw::shape2> shapes{{0, 4},     {1, 1},    {2, 3},    {1, 300},  {70, 2},
                                   {17, 21},   {18, 22},  {23, 47},  {64, 128}, {131, 259},
                                   {150, 512}, {90, 811}, {270, 290}};
    for (int i = 0; i < (on_gpu<Ex> ? 60 : 6); ++i) {
      shapes.emplace_back(10 + memory.draw(i % 2 == 0 ? 40 : 160),
                          14 + memory.draw(i % 3 == 0 ? 60 : 400));
    }
    for (fw::shape2 const shape : shapes) {
      INFO(shape.rows, "x", shape.cols);
      memory.clear();
      check(shape);
    }
  }

  /// Of whole numbers below 2^16. Half of all images are aligned.
  template <class T>
  placed<T, typename Ex::space> image(fw::shape2 shape) {
    index_t const skew = memory.draw(2) * (1 + memory.draw(7)) * bytes_of<T>;
    auto const made =
        memory.template rows<T>(shape, skew, skew == 0 ? -shape.cols * bytes_of<T> & 15 : skew);
    if constexpr (std::is_floating_point_v<T>) {
      for (index_t i = 0; i < made.view.size(); ++i) {
        made.set(i, static_cast<T>(memory.draw(1 << 16)));
      }
    }
    return made;
  }

  fw::borders borders() { return {.rows = border(), .cols = border()}; }

  /// Mostly all of it.
  fw::rect part_of(fw::shape2 shape) {
    if (memory.draw(3) != 0) return {0, 0, shape.rows, shape.cols};
    index_t const top = memory.draw(shape.rows + 1);
    index_t const left = memory.draw(shape.cols + 1);
    return {top, left, shape.rows - top - memory.draw((shape.rows - top) / 2 + 1),
            shape.cols - left - memory.draw((shape.cols - left) / 2 + 1)};
  }

 private:
  fw::border border() { return all_borders[as_size(memory.draw(5))]; }
};

inline fw::shape2 shape_of(fw::rect part) { return {part.rows, part.cols}; }

struct low_bits_set {
  u32 bits;

  template <class T, class... Others>
  __host__ __device__ bool operator()(T value, Others... /*others*/) const {
    return (static_cast<u32>(value) & bits) == bits;
  }
};

template <class T, class Pred>
std::vector<T> kept_of(std::vector<T> items, Pred pred) {
  std::erase_if(items, [&](T const& item) { return !pred(item); });
  return items;
}

template <class Index, class T, class Pred>
std::vector<Index> places_of(picture<T> const& image, Pred pred) {
  std::vector<Index> places;
  for (index_t i = 0; i < std::ssize(image.pixels); ++i) {
    if (!pred(image.pixels[as_size(i)])) continue;
    if constexpr (std::is_same_v<Index, fw::index2>) {
      places.emplace_back(i / image.shape.cols, i % image.shape.cols);
    } else {
      places.push_back(static_cast<Index>(i));
    }
  }
  return places;
}
