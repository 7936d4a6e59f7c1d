#pragma once

#include <algorithm>
#include <cmath>
#include <furrow/core/border.hpp>
#include <furrow/expr/pattern.hpp>
#include <furrow/expr/view_of.hpp>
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
    all.back().cols = max(all.back().cols, next.col + next.cols - all.back().col);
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
    left = min(left, each.col);
    right = max(right, each.col + each.cols);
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

// Folds a window that is wider than its image into one that just covers it.
//
// Far enough out, every border repeats itself: `constant` and `clamp` with each step, and the
// others with a period of up to twice the image. Offsets that always read the same pixel become
// one.

namespace furrow::detail {

class folded_axis {
 public:
  // A shorter window costs little on so small an image, and keeps its order of additions.
  static constexpr index_t least_window = 256;

  // For a window of `length` offsets from `first`, along an axis of `size` pixels.
  folded_axis(index_t first, index_t length, index_t size, border mode)
      : first_(first), length_(length) {
    if (size == 0 || length < least_window || length <= 2 * size + 1) return;
    is_periodic_ = mode != border::constant && mode != border::clamp;
    length_ = is_periodic_ ? max<index_t>(border_period(size, mode), 1) : 2 * size + 1;
    first_ = -(length_ / 2);
  }

  // Of the folded window.
  [[nodiscard]] index_t first() const { return first_; }
  [[nodiscard]] index_t length() const { return length_; }

  // The place in it of an offset.
  [[nodiscard]] index_t place(index_t offset) const {
    if (!is_periodic_) return clamp(offset - first_, 0, length_ - 1);
    return ((offset - first_) % length_ + length_) % length_;
  }

  // Calls visit(first place, count) for the one or two runs that `count` offsets in a row become.
  template <class Visit>
  void for_each_run(index_t offset, index_t count, Visit visit) const {
    index_t const start = place(offset);
    if (!is_periodic_) return visit(start, place(offset + count - 1) - start + 1);
    if (count >= length_) return visit(0, length_);
    visit(start, min(count, length_ - start));
    if (start + count > length_) visit(0, start + count - length_);
  }

 private:
  index_t first_;
  index_t length_;
  bool is_periodic_ = false;
};

// A list of weights, anchored at size / 2 before and after.
template <class Real>
std::vector<Real> folded(std::vector<double> const& weights, index_t size, border mode) {
  index_t const length = std::ssize(weights);
  folded_axis const axis(-(length / 2), length, size, mode);
  std::vector<double> sums(static_cast<std::size_t>(axis.length()));
  for (index_t i = 0; i < length; ++i) {
    sums[static_cast<std::size_t>(axis.place(i - length / 2))] +=
        weights[static_cast<std::size_t>(i)];
  }
  return {sums.begin(), sums.end()};
}

inline chords folded(chords const& shape, shape2 image, borders mode) {
  rect const bounds = bounds_of(shape);
  folded_axis const rows(bounds.row, bounds.rows, image.rows, mode.rows);
  folded_axis const cols(bounds.col, bounds.cols, image.cols, mode.cols);
  if (rows.length() == bounds.rows && cols.length() == bounds.cols) return shape;

  chords parts;
  std::vector<bool> is_full(static_cast<std::size_t>(rows.length()));  // as most rows soon are
  for (chord const& each : shape) {
    index_t const row = rows.place(each.row);
    if (is_full[static_cast<std::size_t>(row)]) continue;
    cols.for_each_run(each.col, each.cols, [&](index_t col, index_t count) {
      parts.push_back({rows.first() + row, cols.first() + col, count});
      is_full[static_cast<std::size_t>(row)] = count == cols.length();
    });
  }
  std::ranges::sort(parts, {}, [](chord const& each) { return std::tuple(each.row, each.col); });
  chords all;
  for (chord const& each : parts) add_chord(all, each);
  return all;
}

}  // namespace furrow::detail
