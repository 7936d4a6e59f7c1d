// `box_mean`: two sliding sums, and a division that rounds exactly.
#pragma once

#include <furrow/engine/filter/sliding_window.hpp>
#include <furrow/engine/filter/sum_order.hpp>

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(box_mean);

// The sum of one side of 16-bit channels then fits 32 bits, and that of a box of 32-bit ones, 64.
inline constexpr index_t max_box_side = 1 << 15;

// An operation for sliding_window.hpp: the sum, as a Word.
template <class Word>
struct box_sum {
  using word = Word;
  static constexpr word identity = 0;

  template <class Sum>
  FURROW_HOST_DEVICE static Sum join(Sum a, Sum b) {
    return a + b;
  }
  template <class X>
  [[nodiscard]] FURROW_HOST_DEVICE word of(X channel) const {
    return static_cast<word>(detail::as_builtin(channel));
  }
  template <class Y>
  [[nodiscard]] FURROW_HOST_DEVICE Y result(word sum) const {
    return sum;
  }
};

// For floats whose sum could overflow. Scaling them down by a power of two is exact.
template <class Word>
struct scaled_box_sum : box_sum<Word> {
  Word scale;

  template <class X>
  [[nodiscard]] FURROW_HOST_DEVICE Word of(X channel) const {
    return box_sum<Word>::of(channel) * scale;
  }
};

// A box_sum, divided by the box's area. Real is at least as precise as the output.
template <class Word, class Real>
struct box_quotient : box_sum<Word> {
  std::int32_t area;
  Real scaled_area;
  Real reciprocal = 1 / static_cast<Real>(area);

  template <class Y>
  [[nodiscard]] FURROW_HOST_DEVICE Y result(Word sum) const {
    if constexpr (std::is_integral_v<Word> && std::is_integral_v<Y>) {
      return furrow::saturate<Y>(nearest_quotient(sum));
    } else {
      return detail::saturate_checked<Y>(static_cast<Real>(sum) / scaled_area);
    }
  }

 private:
  // Rounds ties to even. The estimate may be off by one, which its remainder shows.
  [[nodiscard]] FURROW_HOST_DEVICE auto nearest_quotient(Word sum) const {
    using whole = std::conditional_t<std::is_same_v<Real, float>, std::int32_t, std::int64_t>;
    auto const guess = static_cast<whole>(std::rint(static_cast<Real>(sum) * reciprocal));
    auto const twice_over = static_cast<std::int32_t>(2 * (sum - Word{guess} * area));
    auto const odd = static_cast<std::int32_t>(guess & 1);
    return guess + (twice_over + odd > area ? 1 : 0) - (twice_over - odd < -area ? 1 : 0);
  }
};

// A box is not folded, so each line reads all of it. Refuses one that is far wider than the image.
template <class Shape>
void require_affordable_box(char const* function, shape2 box, Shape region, shape2 image) {
  constexpr index_t most_reads = index_t{1} << 30;
  auto const is_cheap = [&](index_t side, index_t size, index_t lines) {
    return side <= 2 * size + 1 || layers_of(region) * lines <= most_reads / (side - 2 * size - 1);
  };
  if (count_of(region) == 0) return;
  if (is_cheap(box.rows, image.rows, region.cols) && is_cheap(box.cols, image.cols, region.rows))
    return;
  refuse(function, "'box' is ", box, ", far wider than an image of ", image,
         ", and would take long on so many pixels; give it sides of at most twice the image's");
}

template <class Job>
void mean_of_boxes(Job const& job, shape2 box) {
  using pixel = typename Job::pixel;
  if (min(box.rows, box.cols) < 1 || max(box.rows, box.cols) > max_box_side) {
    refuse(job.call.name, "'box' is ", box, ", but each side must lie in 1..", max_box_side);
  }
  using real = weight_t<pixel, typename Job::result>;
  constexpr bool is_exact = std::is_integral_v<channel_t<pixel>> && sizeof(channel_t<pixel>) <= 4;
  using sum = std::conditional_t<is_exact, std::int64_t, real>;
  using line_sum = std::conditional_t<is_exact && fits_float<pixel>, std::int32_t, sum>;
  require_affordable_box(job.call.name, box, size_of_part(job.image.region),
                         face(job.image.shape()));
  auto const area = static_cast<std::int32_t>(box.rows * box.cols);
  auto const join = [&](auto const& down, real scale) {
    detail::join_boxes<channels<line_sum, channel_count<pixel>>>(
        job, anchored(box), down,
        box_quotient<sum, real>{{}, area, static_cast<real>(area) * scale});
  };
  if constexpr (exponent_of<channel_t<pixel>> + 2 * ceil_log2(max_box_side) > exponent_of<real>) {
    real const scale = std::ldexp(real{1}, -ceil_log2(area));
    join(scaled_box_sum<line_sum>{{}, scale}, scale);
  } else {
    join(box_sum<line_sum>{}, 1);
  }
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Sets each pixel to the mean of a box of that shape, anchored at size / 2. Each side lies in
/// 1..32768. Integers of up to 32 bits are summed exactly, and an integer result is rounded once.
///
/// Takes two passes and a scratch image of sums, whatever the box.
template <executor Ex, class Src, class Out>
void box_mean(Ex ex, Src const& src, Out&& out, shape2 box) {
  detail::call_scope<detail::box_mean_call> const call("box_mean", ex, src, out);
  detail::run_filter(call, ex, src, std::forward<Out>(out),
                     [&](auto const& job) { detail::mean_of_boxes(job, box); });
}

}  // namespace FURROW_MODE
}  // namespace furrow
