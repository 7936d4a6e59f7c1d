// The shapes of wide filters: a footprint as a list of chords, and the folding of a window that is
// wider than its image.
#pragma once

#include <furrow/expr/pattern.hpp>
#include <furrow/expr/view_of.hpp>
#include <vector>

namespace furrow {

class footprint;

namespace detail {

// A horizontal run of `cols` offsets from (row, col).
struct chord {
  index_t row;
  index_t col;
  index_t cols;

  [[nodiscard]] index_t end() const { return col + cols; }
};

// In row-major order, and none touches another.
using chords = std::vector<chord>;

inline chords const& chords_of(footprint const& shape);

// Sorts chords, and merges those that touch. A Shell sort is as fast as std::sort on these mostly
// ordered lists, and compiles in a fraction of the time.
inline void normalize(chords& all) {
  auto const before = [](chord a, chord b) {
    return a.row != b.row ? a.row < b.row : a.col < b.col;
  };
  for (std::size_t gap = all.size(); gap > 1;) {
    gap = gap / 4 | 1U;
    for (std::size_t i = gap; i < all.size(); ++i) {
      chord const next = all[i];
      std::size_t to = i;
      for (; to >= gap && before(next, all[to - gap]); to -= gap) all[to] = all[to - gap];
      all[to] = next;
    }
  }
  std::size_t kept = 0;
  for (std::size_t i = 1; i < all.size(); ++i) {
    if (all[kept].row != all[i].row || all[kept].end() < all[i].col) {
      all[++kept] = all[i];
    } else {
      all[kept].cols = max(all[kept].end(), all[i].end()) - all[kept].col;
    }
  }
  while (all.size() > kept + 1) all.pop_back();
}

inline chords chords_of(pattern const& taps) {
  chords all(static_cast<std::size_t>(taps.size()));
  chord* next = all.data();
  for (tap const at : taps) *next++ = {at.row, at.col, 1};
  normalize(all);
  return all;
}

// The bounding box of the chords that have more than `longer_than` offsets. Empty if none has.
inline rect bounds_of(chords const& all, index_t longer_than = 0) {
  index2 low{INT64_MAX, INT64_MAX};
  index2 end{INT64_MIN, INT64_MIN};
  for (chord const& each : all) {
    if (each.cols <= longer_than) continue;
    low = {min(low.row, each.row), min(low.col, each.col)};
    end = {each.row + 1, max(end.col, each.end())};
  }
  return end.row < low.row ? rect{} : rect{low.row, low.col, end.row - low.row, end.col - low.col};
}

inline bool is_box(chords const& all) {
  rect const bounds = bounds_of(all);
  bool is_full = std::ssize(all) == bounds.rows;
  for (chord const& each : all) is_full &= each.cols == bounds.cols;
  return is_full;
}

// Rotated by 180 degrees about the offset (0, 0).
inline chords mirrored(chords const& all) {
  chords turned(all.size());
  std::size_t place = all.size();
  for (chord const& each : all) turned[--place] = {-each.row, 1 - each.end(), each.cols};
  return turned;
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
        index_t const first = col;
        while (col < marks.cols() && static_cast<bool>(detail::read(marks(row, col)))) ++col;
        if (col == first) continue;
        chords_.push_back({row - marks.rows() / 2, first - marks.cols() / 2, col - first});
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
    chords_ = detail::chords(static_cast<std::size_t>(2 * radius + 1));
    for (index_t row = -radius; row <= radius; ++row) {
      index_t const side = reach(row, radius);
      chords_.data()[radius + row] = {row, -side, 2 * side + 1};
    }
  }

  detail::chords chords_;
};

namespace detail {

inline chords const& chords_of(footprint const& shape) { return shape.chords_; }

// Folds one axis of a window that is wider than its image into one that just covers it. Far enough
// out, every border is periodic: `constant` and `clamp` with a period of 1, and the others with one
// of up to twice the image. Offsets that always read the same pixel are merged.
class folded_axis {
 public:
  // A shorter window is cheap on so small an image, and left alone keeps its order of additions.
  static constexpr index_t least_window = 256;

  // For a window of `length` offsets from `first`, along an axis of `size` pixels.
  folded_axis(index_t first, index_t length, index_t size, border mode)
      : first_(first), length_(length) {
    if (size == 0 || length < least_window || length <= 2 * size + 1) return;
    is_periodic_ = mode != border::constant && mode != border::clamp;
    length_ = is_periodic_ ? max<index_t>(border_period(size, mode), 1) : 2 * size + 1;
    first_ = -(length_ / 2);
  }

  // The first offset and the length of the folded window.
  [[nodiscard]] index_t first() const { return first_; }
  [[nodiscard]] index_t length() const { return length_; }

  // The index in the folded window to which an offset maps.
  [[nodiscard]] index_t place(index_t offset) const {
    if (!is_periodic_) return clamp(offset - first_, 0, length_ - 1);
    return ((offset - first_) % length_ + length_) % length_;
  }

  // Calls visit(first index, count) for the one or two runs that `count` adjacent offsets map to.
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

// Folds a list of weights, which is anchored at size / 2 before and after.
template <class Real>
std::vector<Real> folded(std::vector<double> const& weights, index_t size, border mode) {
  index_t const length = std::ssize(weights);
  folded_axis const axis(-(length / 2), length, size, mode);
  std::vector<double> sums(static_cast<std::size_t>(axis.length()));
  index_t offset = -(length / 2);
  for (double const weight : weights) sums.data()[axis.place(offset++)] += weight;
  return {sums.begin(), sums.end()};
}

template <class Image>
chords folded(chords const& shape, Image const& image) {
  rect const bounds = bounds_of(shape);
  folded_axis const rows(bounds.row, bounds.rows, image.shape().rows, image.mode.rows);
  folded_axis const cols(bounds.col, bounds.cols, image.shape().cols, image.mode.cols);
  if (rows.length() == bounds.rows && cols.length() == bounds.cols) return shape;

  chords all;
  std::vector<char> is_full(static_cast<std::size_t>(rows.length()));  // as most rows soon are
  for (chord const& each : shape) {
    index_t const row = rows.place(each.row);
    if (is_full.data()[row] != 0) continue;
    cols.for_each_run(each.col, each.cols, [&](index_t col, index_t count) {
      all.push_back({rows.first() + row, cols.first() + col, count});
      is_full.data()[row] = count == cols.length() ? 1 : 0;
    });
  }
  normalize(all);
  return all;
}

}  // namespace detail
}  // namespace furrow
