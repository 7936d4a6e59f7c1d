// `box_mean`: a sum along each axis, and a division that rounds exactly.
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
    return static_cast<Y>(sum);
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

// x / divisor, given the reciprocal. One step of Newton's method rounds it as a division does, in a
// third of the instructions and with no branch.
template <class Real>
FURROW_HOST_DEVICE Real divided(Real x, Real divisor, Real reciprocal) {
  Real const guess = x * reciprocal;
  Real const better = std::fma(std::fma(-guess, divisor, x), reciprocal, guess);
  return std::isnan(better) ? guess : better;  // from an infinity
}

// A box_sum, divided by the box's area. Real is at least as precise as the output.
template <class Word, class Real>
struct box_quotient : box_sum<Word> {
  std::int32_t area;
  Real scaled_area;
  Real reciprocal = 1 / scaled_area;  // integers are not scaled

  template <class Y>
  [[nodiscard]] FURROW_HOST_DEVICE Y result(Word sum) const {
    if constexpr (std::is_integral_v<Word> && std::is_integral_v<Y>) {
      return furrow::saturate<Y>(nearest_quotient(sum));
    } else {
      return detail::saturate_checked<Y>(
          detail::divided(static_cast<Real>(sum), scaled_area, reciprocal));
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

// How a box of channels X is summed for a result Y.
template <class X, class Y>
struct box_arithmetic {
  using real = weight_t<X, Y>;
  static constexpr bool is_exact = std::is_integral_v<X> && sizeof(X) <= 4;
  static constexpr bool may_overflow =
      exponent_of<X> + 2 * ceil_log2(max_box_side) > exponent_of<real>;
  using sum = std::conditional_t<is_exact, std::int64_t, real>;
  // Holds one side of any box, and the whole of one that fits_lines.
  using short_sum = std::conditional_t<is_exact && fits_float<X>, std::int32_t, sum>;

  std::int32_t area;
  real scale = may_overflow ? std::ldexp(real{1}, -ceil_log2(area)) : 1;

  [[nodiscard]] auto first_pass() const {
    if constexpr (may_overflow) {
      return scaled_box_sum<short_sum>{{}, scale};
    } else {
      return box_sum<short_sum>{};
    }
  }

  template <class Sum>
  [[nodiscard]] box_quotient<Sum, real> second_pass() const {
    return {{}, area, static_cast<real>(area) * scale};
  }
};

// The unrolled stencil function. Row by row, so the pixels of a patch share each row's sum.
template <class X, class Y, int R>
struct mean_of_square {
  using arithmetic = box_arithmetic<X, Y>;
  using sum = typename arithmetic::short_sum;
  static constexpr int radius = R;
  static constexpr int area = (2 * R + 1) * (2 * R + 1);
  static constexpr stencil_traits traits{.cost = 4 * R + 8,
                                         .reads = pixel_reads::constant_offsets,
                                         .converts_to_float = !arithmetic::is_exact};

  FURROW_HOST_DEVICE Y operator()(neighbours<X> const& around) const {
    using real = typename arithmetic::real;
    constexpr real scale = arithmetic::may_overflow ? real{1} / (1 << ceil_log2(area)) : 1;
    auto const read = [&](int row, int col) {
      return static_cast<sum>(detail::as_builtin(around(row, col)));
    };
    auto const of_row = [&](int row) {
      sum line = 0;
      FURROW_UNROLL
      for (int col = -R; col <= R; ++col) {
        if constexpr (arithmetic::may_overflow) {
          line = std::fma(read(row, col), scale, line);
        } else {
          line = col == -R ? read(row, col) : line + read(row, col);
        }
      }
      return line;
    };
    sum const all = detail::fold_line<R>(of_row, [](sum a, sum b) { return a + b; });
    if constexpr (arithmetic::is_exact && std::is_integral_v<Y>) {
      // An odd area has no ties. A sum that is not negative divides in fewer instructions.
      constexpr sum least = std::is_signed_v<X> ? -sum{highest<X>} - 1 : 0;
      auto const raised = static_cast<std::make_unsigned_t<sum>>(all - least * area + area / 2);
      return furrow::saturate<Y>(static_cast<X>(static_cast<sum>(raised / area) + least));
    } else {
      return around.template result<Y>(
          detail::divided(static_cast<real>(all), area * scale, 1 / (area * scale)));
    }
  }
};

struct box_filter : basic_filter<box_mean_call> {
  static constexpr bool gains_from_lines = true;
  template <class X, class Y>
  using chained_squares = tuple<mean_of_square<X, Y, 1>, mean_of_square<X, Y, 2>>;

  shape2 box;

  template <class Src>
  box_filter(char const* function, Src const& src, shape2 sides) : box(sides) {
    if (min(box.rows, box.cols) < 1 || max(box.rows, box.cols) > max_box_side) {
      refuse(function, "'box' is ", box, ", but each side must lie in 1..", max_box_side);
    }
    auto const from = detail::sampler_of(src);
    require_affordable_box(function, box, from.shape(), face(detail::image_of(from).shape()));
  }

  [[nodiscard]] rect bounds() const { return anchored(box); }

  template <class T, class Out, class X = channel_t<T>, class Y = channel_t<Out>, class Use>
  bool with_square(Use use) const {
    constexpr int most = sizeof(T) == 1 ? tuning::max_unrolled_byte_mean_radius
                                        : tuning::max_unrolled_separable_radius;
    return detail::with_fixed_radius<most>(
        square_radius(bounds()),
        [&]<int R>(std::integral_constant<int, R> /*radius*/) { use(mean_of_square<X, Y, R>{}); });
  }

  template <class T, class Out>
  [[nodiscard]] auto lines() const {
    auto const sums = arithmetic<T, Out>();
    using sum = typename decltype(sums)::short_sum;
    // A line of bytes fits 16 bits.
    using line =
        std::conditional_t<std::is_integral_v<sum> && sizeof(channel_t<T>) == 1, std::int16_t, sum>;
    using pair =
        line_pair<channels<line, channel_count<T>>, joined_line<decltype(sums.first_pass())>,
                  joined_line<decltype(sums.template second_pass<sum>())>>;
    return fits_lines(box) ? std::optional(pair{bounds(),
                                                {sums.first_pass()},
                                                {sums.template second_pass<sum>()},
                                                sliding_cost(size_of<sum>),
                                                2 * size_of<sum> * channel_count<T>})
                           : std::nullopt;
  }

  template <class Job>
  void operator()(Job const& job) const {
    if (job.try_square(*this)) return;
    using pixel = typename Job::pixel;
    auto const sums = arithmetic<pixel, typename Job::result>();
    using types = decltype(sums);
    detail::join_boxes<channels<typename types::short_sum, channel_count<pixel>>>(
        job, bounds(), sums.first_pass(), sums.template second_pass<typename types::sum>());
  }

 private:
  template <class T, class Out>
  [[nodiscard]] box_arithmetic<channel_t<T>, channel_t<Out>> arithmetic() const {
    return {static_cast<std::int32_t>(box.rows * box.cols)};
  }
};

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Sets each pixel to the mean of a box of that shape, anchored at size / 2. Each side lies in
/// 1..32768. Integers of up to 32 bits are summed exactly, and an integer result is rounded once.
///
/// A large box takes two passes and a scratch image of sums, at a cost that does not grow with it.
template <executor Ex, class Src, class Out>
void box_mean(Ex ex, Src const& src, Out&& out, shape2 box) {
  detail::run_filter("box_mean", ex, src, std::forward<Out>(out),
                     detail::box_filter("box_mean", src, box));
}

}  // namespace FURROW_MODE

namespace lazy::inline FURROW_MODE {

/// The Ts that `box_mean` would write.
template <class T, class Src>
[[nodiscard]] auto box_mean(Src const& src, shape2 box) {
  constexpr char const* function = "lazy::box_mean";
  return detail::lazy_filter<T>(function, src, detail::box_filter(function, src, box));
}

}  // namespace lazy::inline FURROW_MODE
}  // namespace furrow
