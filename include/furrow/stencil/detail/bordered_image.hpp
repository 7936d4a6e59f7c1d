// An image that continues past its edges.
#pragma once

#include <cstdint>
#include <furrow/stencil/border.hpp>
#include <furrow/view/detail/checks.hpp>
#include <furrow/view/detail/source.hpp>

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

// map_index in four instructions, for an `i` less than `size` outside. There every border is
// linear.
class near_border {
 public:
  static constexpr index_t max_size = (1 << 30) - 1;

  near_border(index_t size, border mode)
      : size_(static_cast<int>(size)),
        slope_(mode == border::wrap                                ? 1
               : mode == border::constant || mode == border::clamp ? 0
                                                                   : -1),
        before_(static_cast<int>(map_outside(-1, size, mode)) + slope_),
        after_(static_cast<int>(map_outside(size, size, mode)) - slope_ * size_) {}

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

// Where an image is only some rows of a larger one: which rows are what they would be there, and
// how far a stencil may reach. Whoever sets that also knows how to tell the user.
struct row_limit {
  index_t first = INT64_MIN;
  index_t last = INT64_MAX;
  index_t reach = INT64_MAX;
  void (*refuse)(char const* function, index_t needed, index_t reach) = nullptr;

  // Throws if a stencil over `bounds` reads any other from the rows of `region`.
  void require(char const* function, rect region, rect bounds) const {
    index_t const below = bounds.row + bounds.rows - 1;
    index_t const needed = greater(-bounds.row, below);
    bool const leaves = region.rows != 0 && (region.row + bounds.row < first ||
                                             region.row + region.rows - 1 + below > last);
    if (needed > reach || leaves) refuse(function, needed, reach);
  }

  FURROW_ACCESSOR void check(index_t row) const {
    detail::check_bounds(row >= first && row <= last,
                         "furrow::sampler: row %lld is beyond the halo\n", row);
  }
};

// A sampler as the engines see it: a source and its border, in no particular space.
template <class T>
struct bordered_image {
  plain_source<2, T const> pixels;
  rect region;
  border mode;
  T outside;
  row_limit limit{};

  [[nodiscard]] FURROW_HOST_DEVICE shape2 shape() const { return pixels.shape(); }
  [[nodiscard]] FURROW_HOST_DEVICE plane<T const> const& leaf() const {
    return detail::item<0>(pixels.leaves);
  }

  // The pixel that stands for any position, or null where the constant does.
  [[nodiscard]] FURROW_HOST_DEVICE T const* find(index_t row, index_t col) const {
    index_t const r = map_index(row, shape().rows, mode);
    index_t const c = map_index(col, shape().cols, mode);
    return r == no_pixel || c == no_pixel ? nullptr : leaf().address(r, c);
  }

  FURROW_HOST_DEVICE T operator()(index_t row, index_t col) const {
    T const* const pixel = find(row, col);
    if (pixel == nullptr) return outside;
    return *pixel;
  }
};

}  // namespace furrow::detail
