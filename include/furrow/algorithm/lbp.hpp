// `lbp`: an unrolled stencil function for 8 points at radius 1, and a pattern for any other circle.
#pragma once

#include <furrow/engine/filter/filter.hpp>

namespace furrow {

/// What `lbp` makes of a pixel's bits. scikit-image calls these "default", "ror", "uniform" and
/// "nri_uniform".
enum class lbp_method : std::uint8_t {
  basic,               ///< the bits as they are
  rotation_invariant,  ///< the least of their rotations
  uniform,             ///< how many are set if those form one arc, and otherwise points + 1
  uniform_oriented,    ///< a code for each arc, and points * (points - 1) + 2 for all else
};

struct lbp_options {
  index_t points = 8;  ///< 1 to 64
  double radius = 1;
  lbp_method method = lbp_method::basic;
};

namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(lbp);

template <class Code>
FURROW_HOST_DEVICE Code apply_method(Code code, int points, lbp_method method) {
  auto const rotated = [points](Code bits) { return bits >> 1U | (bits & 1U) << (points - 1); };
  bool const one_arc = detail::count_bits(code ^ rotated(code)) <= 2;
  int const ones = detail::count_bits(code);
  if (method == lbp_method::uniform) return static_cast<Code>(one_arc ? ones : points + 1);
  if (method == lbp_method::uniform_oriented) {
    // Arcs are numbered by their length, and then by their rotation backwards from bit 0.
    int const before_start = detail::count_bits((~code & rotated(code)) - 1);
    int const arcs = points * (points - 1);
    int const of_arc = ones == 0 ? 0 : ones == points ? arcs + 1 : ones * points - before_start;
    return static_cast<Code>(one_arc ? of_arc : arcs + 2);
  }
  Code least = code;
  if (method == lbp_method::rotation_invariant) {
    for (int turn = 1; turn < points; ++turn) least = min(least, code = rotated(code));
  }
  return least;
}

// Samples are interpolated from differences to the centre, with fixed-point weights that are equal
// for mirrored points. For pixels of up to 16 bits the sums are exact, in an int for bytes and
// otherwise in a double, so a sample that equals the centre always compares equal.
template <class T>
struct lbp_arithmetic {
  using sum = std::conditional_t<sizeof(channel_t<T>) == 1, int, double>;
  static constexpr double one = sizeof(channel_t<T>) == 1 ? 1 << 22 : 1 << 28;

  static sum weight(double fraction) { return static_cast<sum>(std::round(fraction * one)); }

  FURROW_HOST_DEVICE static sum value(T const& pixel, int channel) {
    return static_cast<sum>(detail::as_builtin(detail::split_channels(pixel).at[channel]));
  }

  // Shifts in a bit that is set unless `difference` is at least 0.
  FURROW_HOST_DEVICE static std::uint32_t push_sign(std::uint32_t bits, sum difference) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<sum, int>) {
      return __funnelshift_l(static_cast<unsigned>(difference), bits, 1);
    } else
#endif
    {
      return bits << 1U | (difference >= 0 ? 0U : 1U);
    }
  }

  FURROW_HOST_DEVICE static sum add(sum total, sum weight, sum difference) {
    if constexpr (std::is_same_v<sum, int>) {
      return total + weight * difference;
    } else {
      return std::fma(weight, difference, total);
    }
  }
};

// A coordinate as the pixel nearer to the centre, the next one out, and the fraction between them.
// It is rounded to five decimals, as scikit-image's are.
struct lbp_coordinate {
  index_t pixel[2];
  double share[2];

  explicit lbp_coordinate(double exact) {
    double const distance = std::round(std::abs(exact) * 1e5) / 1e5;
    double const whole = std::floor(distance);
    index_t const sign = exact < 0 ? -1 : 1;
    pixel[0] = sign * static_cast<index_t>(whole);
    pixel[1] = pixel[0] + sign;
    share[1] = distance - whole;
    share[0] = 1 - share[1];
  }
};

// Eight points at radius 1, of which only the diagonal ones lie between pixels.
template <class X, class Y, lbp_method Method>
struct lbp_of_window : lbp_arithmetic<X> {
  using sum = typename lbp_arithmetic<X>::sum;
  static constexpr int radius = 1;
  // A higher cost gives smaller patches. With that of `basic`, the others and doubles would spill.
  static constexpr stencil_traits traits{.cost = std::is_same_v<sum, double>   ? 110
                                                 : Method == lbp_method::basic ? 25
                                                                               : 50,
                                         .reads = pixel_reads::constant_offsets};

  sum side_weight;
  sum corner_weight;
  sum centre_weight = -(2 * side_weight + corner_weight);

  FURROW_ACCESSOR Y operator()(neighbours<X> const& around) const {
    // Each pixel is read once, since repeated reads in every pixel of a patch are slow to compile.
    auto const at = [&](int row, int col) { return this->value(around(row, col), 0); };
    sum const centre = at(0, 0);
    // Computed first, or the compiler repeats the product for each diagonal, and spills.
    [[maybe_unused]] sum const base = centre_weight * centre;
    // A diagonal sample minus the centre, times a positive scale.
    auto const diagonal = [&](sum in_col, sum in_row, sum corner) {
      if constexpr (std::is_same_v<sum, int>) {
        return side_weight * (in_col + in_row) + (corner_weight * corner + base);
      } else {
        sum const sides = this->add(0, side_weight, (in_col - centre) + (in_row - centre));
        return this->add(sides, corner_weight, corner - centre);
      }
    };

    // From the last point to the first, a bit for each that lies below the centre.
    std::uint32_t below = 0;
    auto const push = [&](sum between, sum side) {
      below = this->push_sign(this->push_sign(below, between), side - centre);
    };
    sum const south = at(1, 0);
    sum const east = at(0, 1);
    push(diagonal(south, east, at(1, 1)), south);
    sum const west = at(0, -1);
    push(diagonal(south, west, at(1, -1)), west);
    sum const north = at(-1, 0);
    push(diagonal(north, west, at(-1, -1)), north);
    push(diagonal(north, east, at(-1, 1)), east);
    return furrow::saturate<Y>(
        static_cast<std::uint8_t>(detail::apply_method(below ^ 0xFFU, 8, Method)));
  }
};

// Tap 0 is the centre. Point j is interpolated from the taps up to ends[j].
template <class T, class Out>
struct lbp_of_samples : lbp_arithmetic<T> {
  using sum = typename lbp_arithmetic<T>::sum;
  static constexpr int most_points = 64;

  int points;
  lbp_method method;
  std::int16_t ends[most_points];
  sum weights[1 + 4 * most_points];

  FURROW_HOST_DEVICE Out operator()(samples<T> s) const {
    channels<std::uint64_t, channel_count<T>> codes{};
    FURROW_UNROLL
    for (int c = 0; c < channel_count<T>; ++c) {
      sum const centre = this->value(s[0], c);
      for (int j = 0, k = 1; j < points; ++j) {
        sum total = 0;
        for (; k < ends[j]; ++k) {
          total = this->add(total, weights[k], this->value(s[k], c) - centre);
        }
        codes.at[c] |= std::uint64_t{total >= 0} << j;
      }
      codes.at[c] = detail::apply_method(codes.at[c], points, method);
    }
    return furrow::saturate<Out>(codes);
  }
};

template <class Out>
void require_lbp_options(char const* function, lbp_options const& options) {
  constexpr int most_points = lbp_of_samples<Out, Out>::most_points;
  constexpr int most_radius = 1 << 20;
  if (options.points < 1 || options.points > most_points) {
    refuse(function, "'points' is ", options.points, ", but must lie in 1..", most_points);
  }
  if (std::isnan(options.radius) || options.radius <= 0 || options.radius > most_radius) {
    refuse(function, "'radius' is ", options.radius, ", but must be above 0 and at most ",
           most_radius);
  }
  if (options.method > lbp_method::uniform_oriented) {
    refuse(function, "'method' is ", static_cast<int>(options.method),
           ", which is no fw::lbp_method");
  }
  index_t const points = options.points;
  index_t const needed = options.method == lbp_method::uniform ? ceil_log2(points + 2)
                         : options.method == lbp_method::uniform_oriented
                             ? ceil_log2(points * (points - 1) + 3)
                             : points;
  if (int const held = digits_of<channel_t<Out>>; needed > held) {
    refuse(function, "the codes of ", options.points, " points need ", needed,
           " bits, but 'out' holds ", held, "; use a wider type");
  }
}

template <class Job>
void lbp_by_samples(Job const& job, lbp_options const& options) {
  using pixel = typename Job::pixel;
  using function = lbp_of_samples<pixel, typename Job::result>;
  function f{{}, static_cast<int>(options.points), options.method, {}, {}};
  index2 taps[1 + 4 * function::most_points];
  taps[0] = {0, 0};
  std::size_t count = 1;
  for (int j = 0; j < f.points; ++j) {
    ring_point const point = point_on_ring(options.radius, j, f.points);
    lbp_coordinate const row(-point.row);  // counter-clockwise
    lbp_coordinate const col(point.col);
    for (int corner = 0; corner < 4; ++corner) {
      auto const weight = function::weight(row.share[corner / 2] * col.share[corner % 2]);
      if (weight == 0) continue;
      f.weights[count] = weight;
      taps[count++] = {row.pixel[corner / 2], col.pixel[corner % 2]};
    }
    f.ends[j] = static_cast<std::int16_t>(count);
  }
  job.run(pattern_reach<size_of<pixel>>(pattern(std::span<index2 const>(taps, count))), f);
}

struct lbp_filter : basic_filter<lbp_call> {
  template <class X, class Y>
  using chained_squares =
      tuple<lbp_of_window<X, Y, lbp_method::basic>, lbp_of_window<X, Y, lbp_method::uniform>>;

  lbp_options options;

  [[nodiscard]] rect bounds() const {
    lbp_coordinate const farthest(options.radius);
    index_t const reach = farthest.pixel[farthest.share[1] == 0 ? 0 : 1];
    return anchored({2 * reach + 1, 2 * reach + 1});
  }

  template <class T, class Out, class X = channel_t<T>, class Y = channel_t<Out>, class Use>
  bool with_square(Use use) const {
    if (options.points != 8 || options.radius != 1) return false;
    auto const use_if = [&]<lbp_method... Methods>() {
      lbp_coordinate const at(std::sqrt(0.5));
      auto const side = lbp_arithmetic<X>::weight(at.share[0] * at.share[1]);
      auto const corner = lbp_arithmetic<X>::weight(at.share[1] * at.share[1]);
      ((options.method == Methods ? use(lbp_of_window<X, Y, Methods>{{}, side, corner}) : void()),
       ...);
    };
    use_if.template operator()<lbp_method::basic, lbp_method::rotation_invariant,
                               lbp_method::uniform, lbp_method::uniform_oriented>();
    return true;
  }

  template <class Job>
  void operator()(Job const& job) const {
    if (!job.try_square(*this)) detail::lbp_by_samples(job, options);
  }
};

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Local binary patterns. Bit j is set where the image, interpolated at point j of a circle, is at
/// least the centre. Bit 0 is east, and bits run counter-clockwise.
///
/// Both executors give the same bits. An `out` too narrow for the codes is refused.
template <executor Ex, class Src, class Out>
void lbp(Ex ex, Src const& src, Out&& out, lbp_options const& options = {}) {
  detail::require_lbp_options<typename detail::view_t<Out>::value_type>("lbp", options);
  detail::run_filter("lbp", ex, src, std::forward<Out>(out), detail::lbp_filter{{}, options});
}

}  // namespace FURROW_MODE

namespace lazy::inline FURROW_MODE {

/// The Ts that `lbp` would write.
template <class T, class Src>
[[nodiscard]] auto lbp(Src const& src, lbp_options const& options = {}) {
  detail::require_lbp_options<T>("lazy::lbp", options);
  return detail::lazy_filter<T>("lazy::lbp", src, detail::lbp_filter{{}, options});
}

}  // namespace lazy::inline FURROW_MODE
}  // namespace furrow
