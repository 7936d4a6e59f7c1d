// How an image continues past its edges, and the one mapping of an axis that says so in code.
#pragma once

#include <furrow/core/numbers.hpp>

namespace furrow {
namespace detail {

// As the first member of an aggregate, it allows only designated initializers for the others.
struct by_name_only {
  by_name_only() = default;

  template <class First>
  FURROW_HOST_DEVICE constexpr by_name_only(First const& /*first*/) {
    static_assert(sizeof(First) == 0,
                  "furrow: give each axis by its name, as in fw::sigmas{.row = 1, .col = 2} or "
                  "fw::borders{.rows = fw::border::wrap}");
  }
};

}  // namespace detail

/// How an image `a b c d` continues past its edges.
enum class border : std::uint8_t {
  constant,   ///< k k | a b c d | k k
  clamp,      ///< a a | a b c d | d d
  wrap,       ///< c d | a b c d | a b
  symmetric,  ///< b a | a b c d | d c
  mirror,     ///< c b | a b c d | c b
};

/// A border for each axis, given by name: `layers` before and behind a volume, `rows` above
/// and below an image, and `cols` to its left and right. A corner is the constant if any is.
struct borders {
  detail::by_name_only by_name_only_{};
  border layers = border::clamp;
  border rows = border::clamp;
  border cols = border::clamp;
};

/// What the steps of `iterate` do to the part of an image that lies outside the sampler's region.
enum class outside : std::uint8_t {
  held,     ///< It stays as it is, which makes it a fixed boundary.
  stepped,  ///< The steps cover the whole image, as they do ghost cells.
};

namespace detail {

// What a position maps to where border::constant supplies the value.
inline constexpr index_t no_pixel = -1;

// The distance after which wrap, symmetric or mirror repeats, along an axis of two pixels or more.
FURROW_HOST_DEVICE constexpr index_t border_period(index_t size, border mode) {
  if (mode == border::wrap) return size;
  return mode == border::symmetric ? 2 * size : 2 * size - 2;
}

// i % period for an i >= 0 that is seldom many periods long. The GPU subtracts multiples, since its
// 64-bit remainder takes so many registers that a kernel which may call it loses occupancy.
FURROW_ACCESSOR index_t lean_remainder(index_t i, index_t period) {
#ifdef __CUDA_ARCH__
#pragma unroll 1
  while (i >= period) i -= period << max(__clzll(period) - __clzll(i) - 1, 0);
  return i;
#else
  return i < period ? i : i % period;
#endif
}

// The index in [0, size) whose pixel appears at `i`, or no_pixel. This defines the borders: all
// that follows is this function, arranged to suit a kernel.
FURROW_ACCESSOR index_t map_border(index_t i, index_t size, border mode) {
  if (mode == border::constant) return within(i, size) ? i : no_pixel;
  if (mode == border::clamp || size <= 1) return min(max<index_t>(i, 0), size - 1);
  index_t const period = border_period(size, mode);
  index_t phase = lean_remainder(i < 0 ? ~i : i, period);
  if (i < 0) phase = period - 1 - phase;
  if (mode == border::wrap) return phase;
  return min(phase, period - phase - (mode == border::symmetric ? 1 : 0));
}

// map_border as a call.
FURROW_OUTLINED FURROW_HOST_DEVICE inline index_t map_outlined(index_t i, index_t size,
                                                               border mode) {
  return within(i, size) ? i : map_border(i, size, mode);
}

// map_border for an index that is usually inside. The rest is a call, to keep the code short.
FURROW_HOST_DEVICE inline index_t map_index(index_t i, index_t size, border mode) {
  return within(i, size) ? i : map_outlined(i, size, mode);
}

struct index_pair {
  index_t first;
  index_t second;
};

// map_border for two indices that are often outside. The two cheap borders are inlined.
FURROW_HOST_DEVICE inline index_pair map_pair(index_t first, index_t second, index_t size,
                                              border mode) {
  auto const inlined = [&](border known) {
    return index_pair{map_border(first, size, known), map_border(second, size, known)};
  };
  if (mode == border::constant) return inlined(border::constant);
  if (mode == border::clamp) return inlined(border::clamp);
  return {map_index(first, size, mode), map_index(second, size, mode)};
}

// map_border in four instructions, for an index less than `size` outside the axis. Every border is
// a straight line on either side there, and the host can work those out for a kernel.
class near_border {
 public:
  static constexpr index_t max_size = (1 << 30) - 1;

  // Whether it is right for every index within `radius` of an axis of `size` pixels.
  FURROW_HOST_DEVICE static constexpr bool serves(index_t size, int radius) {
    return (radius <= 1 || radius < size) && size <= max_size;
  }

  // It may be constructed, but not used, for a size that it does not serve.
  FURROW_HOST_DEVICE near_border(index_t size, border mode)
      : size_(static_cast<int>(min(size, index_t{max_size}))) {
    int const last = size_ - 1;
    if (mode == border::constant || size_ == 0) return;
    before_ = 0;
    after_ = last;
    if (mode == border::clamp || size_ == 1) return;
    int const repeated = mode == border::symmetric ? 1 : 0;
    slope_ = mode == border::wrap ? 1 : -1;
    before_ = mode == border::wrap ? size_ : -repeated;
    after_ = mode == border::wrap ? -size_ : 2 * last + repeated;
  }

  FURROW_HOST_DEVICE int operator()(int i) const {
    if (static_cast<unsigned>(i) < static_cast<unsigned>(size_)) return i;
    return slope_ * i + (i < 0 ? before_ : after_);
  }

  // The same for a `centre` that is inside, from which a constant `offset` can leave on one side.
  FURROW_ACCESSOR int operator()(int centre, int offset) const {
    int const i = centre + offset;
    if (offset < 0 && i < 0) return slope_ * i + before_;
    if (offset > 0 && i >= size_) return slope_ * i + after_;
    return i;
  }

 private:
  int size_;
  int slope_ = 0;
  int before_ = no_pixel;
  int after_ = no_pixel;
};

// The same for each axis of an image or a volume.
struct near_borders {
  near_border layer;
  near_border row;
  near_border col;

  template <class Shape>
  FURROW_HOST_DEVICE near_borders(Shape shape, borders mode)
      : layer(layers_of(shape), mode.layers),
        row(shape.rows, mode.rows),
        col(shape.cols, mode.cols) {}
};

// Whether near_border and near_address are valid for every window of an image or a layer.
template <class Reach>
FURROW_HOST_DEVICE constexpr bool is_near(shape2 shape, index_t pitch) {
  return near_border::serves(shape.rows, Reach::row_radius) &&
         near_border::serves(shape.cols, Reach::col_radius) &&
         shape.rows * pitch <= highest<unsigned>;
}

// rows.address(row, col) in 32-bit arithmetic.
template <class Plane>
FURROW_ACCESSOR auto near_address(Plane const& rows, int row, int col) {
  return detail::advance_bytes(rows.data,
                               static_cast<unsigned>(row) * static_cast<unsigned>(rows.pitch) +
                                   static_cast<unsigned>(col * Plane::bytes));
}

// map_index along each axis.
FURROW_HOST_DEVICE inline index2 map_position(index2 at, shape2 shape, borders mode) {
  return {map_index(at.row, shape.rows, mode.rows), map_index(at.col, shape.cols, mode.cols)};
}

FURROW_HOST_DEVICE inline index3 map_position(index3 at, shape3 shape, borders mode) {
  return {map_index(at.layer, shape.layers, mode.layers), map_index(at.row, shape.rows, mode.rows),
          map_index(at.col, shape.cols, mode.cols)};
}

// The same in less code, for a position that is known to lie outside.
FURROW_HOST_DEVICE inline index2 map_outside(index2 at, shape2 shape, borders mode) {
  index_t const col = map_outlined(at.col, shape.cols, mode.cols);
  return {map_outlined(at.row, shape.rows, mode.rows), col};
}

FURROW_HOST_DEVICE inline index3 map_outside(index3 at, shape3 shape, borders mode) {
  return {map_outlined(at.layer, shape.layers, mode.layers),
          map_outlined(at.row, shape.rows, mode.rows), map_outlined(at.col, shape.cols, mode.cols)};
}

// Whether a mapped position names a pixel, and not the constant.
FURROW_HOST_DEVICE inline bool is_pixel(index2 mapped) { return (mapped.row | mapped.col) >= 0; }

FURROW_HOST_DEVICE inline bool is_pixel(index3 mapped) {
  return (mapped.layer | mapped.row | mapped.col) >= 0;
}

}  // namespace detail
}  // namespace furrow
