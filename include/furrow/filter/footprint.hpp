#pragma once

#include <algorithm>
#include <cmath>
#include <furrow/stencil/pattern.hpp>
#include <furrow/view/detail/view_of.hpp>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace furrow {

class footprint;

namespace detail {

// Offsets side by side: `cols` of them from (row, col).
struct chord {
  index_t row;
  index_t col;
  index_t cols;
};

// In row order, and none touches another.
using chords = std::vector<chord>;

inline chords const& chords_of(footprint const& shape);

// Chords come in the order of their first offsets, and may overlap.
inline void add_chord(chords& all, chord next) {
  if (all.empty() || all.back().row != next.row || all.back().col + all.back().cols < next.col) {
    all.push_back(next);
  } else {
    all.back().cols = greater(all.back().cols, next.col + next.cols - all.back().col);
  }
}

inline chords chords_of(pattern const& taps) {
  std::vector<tap> sorted(taps.begin(), taps.end());
  std::sort(sorted.begin(), sorted.end(),
            [](tap a, tap b) { return std::tie(a.row, a.col) < std::tie(b.row, b.col); });
  chords all;
  for (index2 const at : sorted) add_chord(all, {at.row, at.col, 1});
  return all;
}

// The least rectangle that holds them, of which there is at least one.
inline rect bounds_of(chords const& all) {
  index_t left = INT64_MAX;
  index_t right = INT64_MIN;
  for (chord const& each : all) {
    left = lesser(left, each.col);
    right = greater(right, each.col + each.cols);
  }
  return {all.front().row, left, all.back().row - all.front().row + 1, right - left};
}

// Turned by 180 degrees about the offset (0, 0).
inline chords mirrored(chords all) {
  std::reverse(all.begin(), all.end());
  for (chord& each : all) each = {-each.row, 1 - each.col - each.cols, each.cols};
  return all;
}

}  // namespace detail

/// The offsets over which `erode`, `dilate`, `opening` and `closing` look. Unlike a pattern, it has
/// no order and may be of any size.
///
/// Making one throws invalid_argument for a radius that is negative or over 2^20.
class footprint {
 public:
  /// Where `mask` is not zero. That is a 2D view or array in host memory, anchored at size / 2.
  template <class Mask>
    requires(!std::is_same_v<Mask, footprint>)
  explicit footprint(Mask const& mask) {
    using view = detail::view_t<Mask const>;
    static_assert(detail::rank<view> == 2 && std::is_same_v<typename view::space, host>,
                  "furrow::footprint: the mask must be 2D and in host memory, on either executor");
    auto const marks = detail::view_of(mask);
    for (index_t row = 0; row < marks.rows(); ++row) {
      for (index_t col = 0; col < marks.cols(); ++col) {
        if (!static_cast<bool>(detail::read(marks(row, col)))) continue;
        detail::add_chord(chords_, {row - marks.rows() / 2, col - marks.cols() / 2, 1});
      }
    }
  }

  explicit footprint(pattern const& taps) : chords_(detail::chords_of(taps)) {}

  /// The square of side 2 * radius + 1.
  [[nodiscard]] static footprint box(detail::number auto radius) {
    return {"footprint::box", detail::to_index(radius), detail::half_box};
  }

  /// The centre's row and column, up to `radius` away.
  [[nodiscard]] static footprint cross(detail::number auto radius) {
    return {"footprint::cross", detail::to_index(radius), detail::half_cross};
  }

  /// The offsets with row * row + col * col <= radius * radius.
  [[nodiscard]] static footprint disk(detail::number auto radius) {
    return {"footprint::disk", detail::to_index(radius), detail::half_disk};
  }

 private:
  friend detail::chords const& detail::chords_of(footprint const& shape);

  footprint(char const* function, index_t radius, index_t (*reach)(index_t row, index_t radius)) {
    constexpr index_t most_radius = 1 << 20;
    if (radius < 0 || radius > most_radius) {
      detail::refuse(function, "'radius' is ", radius, ", but must lie in 0..", most_radius);
    }
    for (index_t row = -radius; row <= radius; ++row) {
      index_t const side = reach(row, radius);
      chords_.push_back({row, -side, 2 * side + 1});
    }
  }

  detail::chords chords_;
};

inline detail::chords const& detail::chords_of(footprint const& shape) { return shape.chords_; }

}  // namespace furrow
