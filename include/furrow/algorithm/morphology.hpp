// `erode`, `dilate`, `opening` and `closing`. A small square is unrolled, a large box takes two
// sliding passes, and any other shape goes by its chords.
#pragma once

#include <furrow/engine/filter/footprint.hpp>
#include <furrow/engine/filter/sliding_window.hpp>
#include <furrow/engine/filter/sorting.hpp>
#include <vector>

#ifdef __CUDACC__
#include <furrow/engine/filter/chord_kernel.cuh>
#endif

namespace furrow::detail::tuning {
// Two sliding passes beat the chords on a box of at least this height, or too wide for one panel.
inline constexpr index_t least_sliding_rows = 12;
inline constexpr index_t max_chord_cols = 128;
}  // namespace furrow::detail::tuning

namespace furrow {
namespace detail::inline FURROW_MODE {

// The least or the greatest of some channels, as an operation of lines.hpp. Small integers are
// compared as ints, and half floats as floats.
template <bool Greatest, class X>
struct extreme_of {
  using builtin = decltype(detail::as_builtin(X{}));
  using word = decltype(+builtin{});
  static constexpr word identity = std::is_floating_point_v<word>
                                       ? std::numeric_limits<word>::quiet_NaN()
                                   : Greatest ? lowest<word>
                                              : highest<word>;

  FURROW_HOST_DEVICE static word of(X channel) { return +detail::as_builtin(channel); }

  FURROW_HOST_DEVICE static word join(word a, word b) {
    if constexpr (std::is_floating_point_v<word>) {
#ifndef __CUDA_ARCH__
      // The C library would let a signalling NaN win.
      if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? b : a;
#endif
      return Greatest ? std::fmax(a, b) : std::fmin(a, b);
    } else {
      return Greatest ? max(a, b) : min(a, b);
    }
  }

  template <class Y, class Wide>
  FURROW_HOST_DEVICE static Y result(Wide found) {
    auto const pixel = static_cast<builtin>(found);
    return narrows<X, Y> ? detail::saturate_checked<Y>(pixel) : furrow::saturate<Y>(pixel);
  }
};

// The unrolled stencil function. Row by row, so the pixels of a patch share each row's result.
template <bool Greatest, class X, class Y, int R>
struct extreme_of_square {
  using op = extreme_of<Greatest, X>;
  static constexpr int radius = R;
  static constexpr stencil_traits traits{.cost = 4 * R + 4,
                                         .reads = std::is_same_v<X, std::uint8_t>
                                                      ? pixel_reads::byte_pairs
                                                      : pixel_reads::constant_offsets};

  FURROW_HOST_DEVICE Y operator()(neighbours<X> const& around) const {
    auto const read = [&](int row, int col) { return op::of(around(row, col)); };
    return op::template result<Y>(fold(read, [](auto a, auto b) { return op::join(a, b); }));
  }

#ifdef __CUDACC__
  __device__ result_pair<Y> operator()(byte_pairs const& around) const {
    std::uint32_t const both = fold(around, [](std::uint32_t a, std::uint32_t b) {
      return Greatest ? __vmaxu2(a, b) : __vminu2(a, b);
    });
    return {op::template result<Y>(both >> 8U), op::template result<Y>(both >> 24U)};
  }
#endif

 private:
  template <class Read, class Pick>
  FURROW_ACCESSOR static auto fold(Read const& read, Pick const& better) {
    auto const of_row = [&](int row) {
      return detail::fold_line<R>([&](int col) { return read(row, col); }, better);
    };
    return detail::fold_line<R>(of_row, better);
  }
};

// An operation for sliding_window.hpp: the minimum key.
template <class X>
struct least_key {
  using word = typename extreme_key<X>::type;
  static constexpr word identity = highest<word>;

  extreme_key<X> keys;

  template <class Word>
  FURROW_HOST_DEVICE static Word join(Word a, Word b) {
    return min(a, b);
  }
  [[nodiscard]] FURROW_HOST_DEVICE word of(X channel) const { return keys(channel); }
  template <class Y>
  [[nodiscard]] FURROW_HOST_DEVICE Y result(word least) const {
    return detail::saturate_checked<Y>(keys.value(least));
  }
};

// On the CPU, each chord slides along its row.
template <class Job>
  requires(!Job::on_gpu)
void least_by_chords(Job const& job, chords const& shape, extreme_end end) {
  using channel = channel_t<typename Job::pixel>;
  using result = typename Job::result;
  using operation = least_key<channel>;
  using word = typename operation::word;
  operation const op{extreme_key<channel>(end)};
  auto const batch = job.batch();
  detail::take_channel_runs<result>(
      job.sink, batch.size(), [&](index3 at, index_t count, int c, auto put) {
        auto const image = batch.layer(at.layer);
        std::vector<word> keys(static_cast<std::size_t>(count), operation::identity);
        word* const least = keys.data();
        for (chord const& each : shape) {
          index2 const first{image.region.row + at.row + each.row,
                             image.region.col + at.col + each.col};
          detail::slide<operation>(
              count, each.cols,
              [&](index_t i) {
                return op.of(detail::channel_of(image(first.row, first.col + i), c));
              },
              [&](index_t i, word key) { least[i] = min(least[i], key); });
        }
        for (index_t i = 0; i < count; ++i) put(i, op.template result<channel_t<result>>(least[i]));
      });
}

// One call type for all four functions, so that the kernels they share are compiled once.
FURROW_DEFINE_CALL(morphology);

template <extreme_end End>
struct extreme_filter : basic_filter<morphology_call> {
  static constexpr bool gains_from_lines = true;
  template <class X, class Y, int R>
  using square = extreme_of_square<End == extreme_end::greatest, X, Y, R>;
  template <class X, class Y>
  using chained_squares = tuple<square<X, Y, 1>, square<X, Y, 2>>;

  chords shape;

  [[nodiscard]] rect bounds() const { return bounds_of(shape); }

  template <class T, class Out, class X = channel_t<T>, class Y = channel_t<Out>, class Use>
  bool with_square(Use use) const {
    constexpr int most = sizeof(T) == 1 ? tuning::max_unrolled_byte_extreme_radius
                                        : tuning::max_unrolled_separable_radius;
    return is_box(shape) &&
           detail::with_fixed_radius<most>(
               square_radius(bounds()),
               [&]<int R>(std::integral_constant<int, R> /*radius*/) { use(square<X, Y, R>{}); });
  }

  template <class T, class Out,
            class Line = joined_line<extreme_of<End == extreme_end::greatest, channel_t<T>>>>
  [[nodiscard]] std::optional<line_pair<T, Line, Line>> lines() const {
    rect const box = bounds();
    index_t const radius = max(radius_of(row_span(box)), radius_of(col_span(box)));
    if (!is_box(shape) || !fits_lines({2 * radius + 1, 1})) return std::nullopt;
    return {{box, {}, {}, sliding_cost(size_of<channel_t<T>>), 2 * size_of<T>}};
  }

  template <class Job>
  void operator()(Job const& job) const {
    if (!job.has_work(bounds()) || job.try_square(*this)) return;
    chords const within = folded(shape, job.image);
    rect const box = bounds_of(within);
    if (is_box(within) &&
        (box.rows >= tuning::least_sliding_rows || box.cols > tuning::max_chord_cols)) {
      using pixel = typename Job::pixel;
      least_key<channel_t<pixel>> const op{extreme_key<channel_t<pixel>>(End)};
      return detail::join_boxes<pixel>(job, box, op, op);
    }
    detail::least_by_chords(job, within, End);
  }
};

// Offsets in braces make a pattern.
template <class Shape>
concept morphology_shape = std::same_as<Shape, footprint> || std::convertible_to<Shape, pattern>;

template <class Shape>
chords offsets_of(char const* function, Shape const& shape) {
  chords offsets = detail::chords_of(shape);
  if (offsets.empty()) refuse(function, "'shape' is empty, so there is no pixel to choose");
  return offsets;
}

using erosion = extreme_filter<extreme_end::least>;
using dilation = extreme_filter<extreme_end::greatest>;

// An erosion by `shape` and a dilation by its mirror image, in either order, each under the border.
template <class First, class Second>
struct extremes_in_turn : basic_filter<morphology_call> {
  First first;
  Second second;

  explicit extremes_in_turn(chords const& shape)
      : first{{}, std::is_same_v<First, erosion> ? shape : mirrored(shape)},
        second{{}, mirrored(first.shape)} {}

  [[nodiscard]] rect bounds() const { return first.bounds(); }

  template <class Job>
  void operator()(Job const& job) const {
    rect const offsets = second.bounds();
    auto const& image = job.image;
    row_limit const between =
        limit_after(job.call.name, image.limit, bounds(), image.shape().rows, image.mode.rows);
    detail::require_valid_rows(job.call.name, between, image.region, offsets);
    if (count_of(size_of_part(image.region)) == 0) return;

    auto const part = with_spans(
        image.region, needed(row_span(image.region), row_span(offsets), image.shape().rows),
        needed(col_span(image.region), col_span(offsets), image.shape().cols));
    scratch_arena<decltype(job.ex)> scratch(job.call.name, job.ex);
    second(job.after_stage(part, image.mode, image.outside, scratch, first));
  }
};

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Sets each pixel to the least of those at the offsets of `shape` from it. `shape` is a pattern or
/// a footprint that is not empty. The result is NaN only if all those pixels are.
///
/// A large box takes two passes and a scratch image, at a cost that does not grow with it. Any
/// other shape costs in proportion to its rows, or beyond a width of 130 or so, to its area.
template <executor Ex, class Src, class Out, detail::morphology_shape Shape = pattern>
void erode(Ex ex, Src const& src, Out&& out, Shape const& shape) {
  detail::run_filter("erode", ex, src, std::forward<Out>(out),
                     detail::erosion{{}, detail::offsets_of("erode", shape)});
}

/// The same for the greatest. The shape is not mirrored.
template <executor Ex, class Src, class Out, detail::morphology_shape Shape = pattern>
void dilate(Ex ex, Src const& src, Out&& out, Shape const& shape) {
  detail::run_filter("dilate", ex, src, std::forward<Out>(out),
                     detail::dilation{{}, detail::offsets_of("dilate", shape)});
}

/// Removes what is brighter than its surroundings and too small to hold `shape`: `erode`, and then
/// `dilate` by the mirrored shape, each under the border. Takes a scratch image.
template <executor Ex, class Src, class Out, detail::morphology_shape Shape = pattern>
void opening(Ex ex, Src const& src, Out&& out, Shape const& shape) {
  detail::run_filter("opening", ex, src, std::forward<Out>(out),
                     detail::extremes_in_turn<detail::erosion, detail::dilation>(
                         detail::offsets_of("opening", shape)));
}

/// The same for what is darker: the same two steps in the other order.
template <executor Ex, class Src, class Out, detail::morphology_shape Shape = pattern>
void closing(Ex ex, Src const& src, Out&& out, Shape const& shape) {
  detail::run_filter("closing", ex, src, std::forward<Out>(out),
                     detail::extremes_in_turn<detail::dilation, detail::erosion>(
                         detail::offsets_of("closing", shape)));
}

}  // namespace FURROW_MODE

namespace lazy::inline FURROW_MODE {

/// The Ts that `erode` would write.
template <class T, class Src, detail::morphology_shape Shape = pattern>
[[nodiscard]] auto erode(Src const& src, Shape const& shape) {
  constexpr char const* function = "lazy::erode";
  return detail::lazy_filter<T>(function, src,
                                detail::erosion{{}, detail::offsets_of(function, shape)});
}

/// The Ts that `dilate` would write.
template <class T, class Src, detail::morphology_shape Shape = pattern>
[[nodiscard]] auto dilate(Src const& src, Shape const& shape) {
  constexpr char const* function = "lazy::dilate";
  return detail::lazy_filter<T>(function, src,
                                detail::dilation{{}, detail::offsets_of(function, shape)});
}

}  // namespace lazy::inline FURROW_MODE
}  // namespace furrow
