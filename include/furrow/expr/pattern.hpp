// fw::pattern: an arbitrary set of offsets for a stencil to read.
#pragma once

#include <furrow/core/window.hpp>
#include <furrow/runtime/error.hpp>
#include <numbers>
#include <span>

namespace furrow {
namespace detail {

struct ring_point {
  double row;
  double col;
};

// Point `j` of `points` on a circle, counted from east towards south. It is rounded to a fine grid,
// so that symmetric points mirror each other exactly, whatever the last bit of their sine.
inline ring_point point_on_ring(double radius, index_t j, index_t points) {
  constexpr double grid = 1 << 24;
  double const angle = 2 * std::numbers::pi * static_cast<double>(j) / static_cast<double>(points);
  return {std::round(radius * std::sin(angle) * grid) / grid,
          std::round(radius * std::cos(angle) * grid) / grid};
}

// The number of columns that a row of a box, a cross or a disk has on each side of its centre.
inline index_t half_box(index_t /*row*/, index_t radius) { return radius; }
inline index_t half_cross(index_t row, index_t radius) { return row == 0 ? radius : 0; }
inline index_t half_disk(index_t row, index_t radius) {
  return static_cast<index_t>(std::sqrt(static_cast<double>(radius * radius - row * row)));
}

}  // namespace detail

/// The {row, col} offsets, called taps, at which a stencil reads. It is a value: a call copies it.
///
/// Creating one throws invalid_argument for more than `max_size` taps, an offset beyond 32 bits, or
/// a negative radius.
class pattern {
 public:
  static constexpr index_t max_size = 1024;

  pattern() = default;
  pattern(std::initializer_list<index2> taps) : pattern(std::span{taps.begin(), taps.size()}) {}
  explicit pattern(std::span<index2 const> taps) {
    for (index2 const tap : taps) add("pattern", tap);
  }

  /// For each of `radii` in turn, `points` taps: point j at col = r cos a and row = r sin a, with
  /// a = 360 j / points degrees, each rounded to nearest with ties away from zero.
  template <class Radii = std::initializer_list<double>>
  [[nodiscard]] static pattern rings(Radii const& radii, detail::number auto points) {
    index_t const count = detail::to_index(points);
    if (count < 1)
      detail::refuse("pattern::rings", "'points' is ", count, ", but must be at least 1");
    pattern made;
    for (auto const each : radii) {
      auto const radius = static_cast<double>(each);
      if (std::isnan(radius) || radius < 0 || radius > max_offset) {
        detail::refuse("pattern::rings", "a radius is ", radius, ", but must lie in 0..",
                       max_offset);
      }
      for (index_t j = 0; j < count; ++j) {
        auto const [row, col] = detail::point_on_ring(radius, j, count);
        made.add("pattern::rings", {std::llround(row), std::llround(col)});
      }
    }
    return made;
  }

  template <class Radius>
  [[nodiscard]] static pattern rings(std::initializer_list<Radius> radii,
                                     detail::number auto points) {
    return rings(std::span{radii.begin(), radii.size()}, points);
  }

  /// The square of side 2 * radius + 1. This and the next two list their taps row by row.
  [[nodiscard]] static pattern box(detail::number auto radius) {
    return centred_shape("pattern::box", detail::to_index(radius), detail::half_box);
  }

  /// The centre's row and column, up to `radius` away.
  [[nodiscard]] static pattern cross(detail::number auto radius) {
    return centred_shape("pattern::cross", detail::to_index(radius), detail::half_cross);
  }

  /// The taps with row * row + col * col <= radius * radius.
  [[nodiscard]] static pattern disk(detail::number auto radius) {
    return centred_shape("pattern::disk", detail::to_index(radius), detail::half_disk);
  }

  [[nodiscard]] FURROW_HOST_DEVICE index_t size() const { return size_; }
  [[nodiscard]] FURROW_HOST_DEVICE bool empty() const { return size_ == 0; }
  /// Iterates over values that have a `row` and a `col`, and convert to index2.
  [[nodiscard]] FURROW_HOST_DEVICE detail::tap const* begin() const { return taps_; }
  [[nodiscard]] FURROW_HOST_DEVICE detail::tap const* end() const { return taps_ + size_; }

  FURROW_ACCESSOR index2 operator[](detail::number auto index) const {
    return taps_[detail::checked_index(
        index, size_, "furrow::pattern: tap %lld is outside a pattern of size %lld\n")];
  }

 private:
  static constexpr index_t max_offset = INT32_MAX;

  void add(char const* function, index2 tap) {
    if (size_ == max_size) detail::refuse(function, "a pattern has at most ", max_size, " taps");
    if (detail::min(tap.row, tap.col) < -max_offset || detail::max(tap.row, tap.col) > max_offset) {
      detail::refuse(function, "the offset (row ", tap.row, ", col ", tap.col, ") is beyond ",
                     max_offset);
    }
    taps_[size_++] = {static_cast<std::int32_t>(tap.row), static_cast<std::int32_t>(tap.col)};
  }

  static pattern centred_shape(char const* function, index_t radius,
                               index_t (*half_width)(index_t row, index_t radius)) {
    index_t taps = 0;
    bool const in_range = radius >= 0 && radius <= max_size;
    for (index_t row = 0; in_range && row <= 2 * radius; ++row)
      taps += 2 * half_width(row - radius, radius) + 1;
    if (!in_range || taps > max_size) {
      detail::refuse(function, "'radius' is ", radius, ", but cannot be negative or make over ",
                     max_size, " taps");
    }
    pattern made;
    for (index_t row = -radius; row <= radius; ++row) {
      index_t const side = half_width(row, radius);
      for (index_t col = -side; col <= side; ++col) made.add(function, {row, col});
    }
    return made;
  }

  index_t size_ = 0;
  detail::tap taps_[max_size] = {};
};

namespace detail {

// The smallest rectangle that contains every tap. The pattern must not be empty.
inline rect bounds_of(pattern const& taps) {
  index2 low = taps[0];
  index2 high = taps[0];
  for (index2 const tap : taps) {
    low = {min(low.row, tap.row), min(low.col, tap.col)};
    high = {max(high.row, tap.row), max(high.col, tap.col)};
  }
  return {low.row, low.col, high.row - low.row + 1, high.col - low.col + 1};
}

}  // namespace detail
}  // namespace furrow
