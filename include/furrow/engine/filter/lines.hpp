// A separable filter as two stages of a chain: one along the rows, and one down the columns of its
// results. Each has an operation on a line of pixels, whose length is known only at run time:
//
//   word, identity        the accumulator
//   of(channel)           a channel as a word
//   has(k)                whether tap k counts
//   add(sum, k, word)     the accumulator after tap k
//   result<Y>(word)       a word as a channel of the output
#pragma once

#include <furrow/engine/filter/sum_order.hpp>
#include <optional>

namespace furrow::detail::tuning {
// The longest line. Beyond it, tiles overlap so much that a filter's own kernel always wins.
inline constexpr int max_line_taps = 33;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A weighted sum, in the order of sum_order.hpp.
template <class Real>
struct weighted_line {
  using word = Real;
  static constexpr word identity = 0;

  Real weights[tuning::max_line_taps] = {};

  explicit weighted_line(std::vector<double> const& given) {
    std::ranges::transform(given, weights, [](double each) { return static_cast<Real>(each); });
  }

  template <class X>
  [[nodiscard]] FURROW_HOST_DEVICE word of(X channel) const {
    return static_cast<Real>(detail::as_builtin(channel));
  }
  [[nodiscard]] bool has(int k) const { return weights[k] != 0; }
  [[nodiscard]] FURROW_HOST_DEVICE word add(word sum, int k, word pixel) const {
    return std::fma(weights[k], pixel, sum);
  }
  template <class Y>
  [[nodiscard]] FURROW_HOST_DEVICE Y result(word sum) const {
    return detail::saturate_checked<Y>(sum);
  }
};

// The same from an operation of sliding_window.hpp.
template <class Op>
struct joined_line : Op {
  using typename Op::word;

  [[nodiscard]] static bool has(int /*k*/) { return true; }
  [[nodiscard]] FURROW_HOST_DEVICE static word add(word sum, int /*k*/, word pixel) {
    return Op::join(sum, pixel);
  }
};

template <class Middle, class Across, class Down>
struct line_pair {
  using middle = Middle;  // the pixel between the two

  rect offsets;
  Across across;
  Down down;
  int cost_alone;     // of the filter's own kernels, in instructions per channel
  int scratch_alone;  // and in bytes per pixel
};

constexpr bool fits_lines(shape2 size) {
  return max(size.rows, size.cols) <= tuning::max_line_taps;
}

}  // namespace furrow::detail::inline FURROW_MODE
