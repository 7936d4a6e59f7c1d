// Folds a window that is wider than its image into one that just covers it.
//
// Far enough out, every border repeats itself: `constant` and `clamp` with each step, and the
// others with a period of up to twice the image. Offsets that always read the same pixel become
// one.
#pragma once

#include <algorithm>
#include <furrow/filter/footprint.hpp>
#include <furrow/stencil/border.hpp>
#include <tuple>
#include <vector>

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
    length_ = !is_periodic_               ? 2 * size + 1
              : mode == border::wrap      ? size
              : mode == border::symmetric ? 2 * size
                                          : greater<index_t>(2 * size - 2, 1);
    first_ = -(length_ / 2);
  }

  // Of the folded window.
  [[nodiscard]] index_t first() const { return first_; }
  [[nodiscard]] index_t length() const { return length_; }

  // The place in it of an offset.
  [[nodiscard]] index_t place(index_t offset) const {
    if (!is_periodic_) return clamped(offset - first_, 0, length_ - 1);
    return ((offset - first_) % length_ + length_) % length_;
  }

  // Calls visit(first place, count) for the one or two runs that `count` offsets in a row become.
  template <class Visit>
  void for_each_run(index_t offset, index_t count, Visit visit) const {
    index_t const start = place(offset);
    if (!is_periodic_) return visit(start, place(offset + count - 1) - start + 1);
    if (count >= length_) return visit(0, length_);
    visit(start, lesser(count, length_ - start));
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
