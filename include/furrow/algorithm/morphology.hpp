// The least or the greatest number in a small square, as a function for the stencil engine.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <furrow/core/numbers.hpp>
#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/filter/arguments.hpp>
#include <furrow/engine/filter/footprint.hpp>
#include <furrow/engine/filter/sliding_window.hpp>
#include <furrow/engine/filter/sorting.hpp>
#include <type_traits>
#include <utility>
#include <vector>

#ifdef __CUDACC__
#include <furrow/engine/filter/chord_kernel.cuh>
#endif

namespace furrow::detail::tuning {
// A box of so many rows is faster in two sliding passes than by its chords.
inline constexpr index_t least_sliding_rows = 12;
// So is one whose chords would be cut.
inline constexpr index_t max_chord_cols = 128;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// Row by row, so that the pixels of a patch share each row's result.
template <bool Greatest, class X, class Y, int R>
struct extreme_of_square {
  static constexpr stencil_traits traits{.cost = 4 * R + 4,
                                         .reads = std::is_same_v<X, std::uint8_t>
                                                      ? pixel_reads::byte_pairs
                                                      : pixel_reads::constant_offsets};

  FURROW_HOST_DEVICE Y operator()(neighbours<X> const& around) const {
    auto const read = [&](int row, int col) { return +detail::as_builtin(around(row, col)); };
    return result(fold(read, [](auto a, auto b) { return pick(a, b); }));
  }

#ifdef __CUDACC__
  __device__ result_pair<Y> operator()(byte_pairs const& around) const {
    std::uint32_t const both = fold(around, [](std::uint32_t a, std::uint32_t b) {
      return Greatest ? __vmaxu2(a, b) : __vminu2(a, b);
    });
    return {result(both >> 8U), result(both >> 24U)};
  }
#endif

 private:
  // Small integers are held as ints, and half floats as floats.
  template <class Wide>
  FURROW_HOST_DEVICE static Y result(Wide found) {
    auto const pixel = static_cast<decltype(detail::as_builtin(X{}))>(found);
    return narrows<X, Y> ? detail::saturate_checked<Y>(pixel) : furrow::saturate<Y>(pixel);
  }

  template <class Wide>
  FURROW_HOST_DEVICE static Wide pick(Wide a, Wide b) {
    if constexpr (std::is_floating_point_v<Wide>) {
#ifndef __CUDA_ARCH__
      // The C library would let a signalling NaN win.
      if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? b : a;
#endif
      return Greatest ? std::fmax(a, b) : std::fmin(a, b);
    } else {
      return Greatest ? max(a, b) : min(a, b);
    }
  }

  template <class Read, class Pick>
  FURROW_ACCESSOR static auto fold(Read const& read, Pick const& better) {
    auto const of_row = [&](int row) {
      auto line = read(row, -R);
      FURROW_UNROLL
      for (int col = 1 - R; col <= R; ++col) line = better(line, read(row, col));
      return line;
    };
    auto all = of_row(-R);
    FURROW_UNROLL
    for (int row = 1 - R; row <= R; ++row) all = better(all, of_row(row));
    return all;
  }
};

// The least or the greatest pixel under a footprint: which way serves, and the CPU's for any shape.

// An operation for sliding windows.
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

// Each chord slides along its row.
template <class T, class Out>
void least_by_chords(public_call const& /*call*/, cpu /*ex*/, filter_batch<T, Out> const& batch,
                     chords const& shape, extreme_end end) {
  using operation = least_key<channel_t<T>>;
  using word = typename operation::word;
  constexpr int count = channel_count<T>;
  operation const op{extreme_key<channel_t<T>>(end)};
  detail::for_each_line(batch, batch.shape().rows, [&](auto const& image, auto out, index_t row) {
    rect const region = image.region;
    std::vector<word> held(static_cast<std::size_t>(batch.width()), operation::identity);
    word* const least = held.data();
    for (chord const& each : shape) {
      index2 const first{region.row + row + each.row, region.col + each.col};
      for (int c = 0; c < count; ++c) {
        detail::slide<operation>(
            region.cols, each.cols,
            [&](index_t i) {
              return op.of(detail::channel_of(image(first.row, first.col + i), c));
            },
            [&](index_t i, word key) { least[i * count + c] = min(least[i * count + c], key); });
      }
    }
    for (index_t i = 0; i < batch.width(); ++i) {
      detail::channels_in(out, row)[i] = op.template result<channel_t<Out>>(least[i]);
    }
  });
}

template <extreme_end End, class Call, class Ex, int Rank, class T, class Out>
void extreme_under(filter_arguments<Call, Ex, Rank, T, Out> const& args, chords const& given) {
  if (!args.has_work(bounds_of(given))) return;
  chords const shape = folded(given, face(args.image.shape()), args.image.mode);
  rect const bounds = bounds_of(shape);
  bool const is_box =
      std::ssize(shape) == bounds.rows &&
      std::ranges::all_of(shape, [&](chord const& each) { return each.cols == bounds.cols; });

  auto const unrolled = [&]<int R>(std::integral_constant<int, R> /*radius*/) {
    args.template run_unrolled<R>(
        extreme_of_square<End == extreme_end::greatest, channel_t<T>, channel_t<Out>, R>{});
  };
  if (is_box &&
      detail::with_fixed_radius<tuning::max_unrolled_radius>(square_radius(bounds), unrolled)) {
    return;
  }
  if (is_box &&
      (bounds.rows >= tuning::least_sliding_rows || bounds.cols > tuning::max_chord_cols)) {
    least_key<channel_t<T>> const op{extreme_key<channel_t<T>>(End)};
    return detail::join_boxes<T>(args, bounds, op, op);
  }
  detail::least_by_chords(args.call, args.ex, args.batch(), shape, End);
}

}  // namespace furrow::detail::inline FURROW_MODE

// `shape` is a pattern or a footprint that is not empty. A NaN counts only if all are NaN.

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(erode);
FURROW_DEFINE_CALL(dilate);

// Offsets in braces make a pattern.
template <class Shape>
concept morphology_shape = std::same_as<Shape, footprint> || std::convertible_to<Shape, pattern>;

template <class Shape>
chords require_chords(char const* function, Shape const& shape) {
  chords all = detail::chords_of(shape);
  if (all.empty()) refuse(function, "'shape' is empty, so there is no pixel to choose");
  return all;
}

// The part of an axis that a second filter reads of the first one's result. Its border applies only
// at the image's own edges, and may there reach any of it.
inline void widen_to_reach(index_t& first, index_t& count, index_t offset, index_t reach,
                           index_t size) {
  index_t const low = first + min<index_t>(offset, 0);
  index_t const high = first + count + max<index_t>(offset + reach - 1, 0);
  bool const inside = low >= 0 && high <= size;
  first = inside ? low : 0;
  count = inside ? high - low : size;
}

// The same arguments for the kernels of `erode` or `dilate`, which then compile once for all four.
template <extreme_end End, class Call, class Ex, int Rank, class T, class Out>
void extreme_as_step(filter_arguments<Call, Ex, Rank, T, Out> const& args, chords const& shape) {
  using call = std::conditional_t<End == extreme_end::least, erode_call, dilate_call>;
  detail::extreme_under<End>(
      filter_arguments<call, Ex, Rank, T, Out>{{args.call}, args.ex, args.image, args.out},
      End == extreme_end::least ? shape : mirrored(shape));
}

// An erosion by `shape` and a dilation by its mirror image, in either order, each under the border.
template <extreme_end First, extreme_end Second, class Ex, int Rank, class T, class Out>
void in_turn(filter_arguments<public_call, Ex, Rank, T, Out> const& args, chords const& shape) {
  rect const eroding = bounds_of(shape);
  rect const dilating = bounds_of(mirrored(shape));
  rect const bounds = Second == extreme_end::least ? eroding : dilating;
  auto const& image = args.image;
  image.limit
      .after(args.call.name, First == extreme_end::least ? eroding : dilating, image.shape().rows,
             image.mode.rows)
      .require(args.call.name, image.region, bounds);
  if (count_of(size_of_part(image.region)) == 0) return;

  part_t<Rank> reached = image.region;
  widen_to_reach(reached.row, reached.rows, bounds.row, bounds.rows, image.shape().rows);
  widen_to_reach(reached.col, reached.cols, bounds.col, bounds.cols, image.shape().cols);
  scratch_arena<Ex> scratch(args.call.name, args.ex);
  auto const first = args.template into_scratch<T>(reached, scratch);
  detail::extreme_as_step<First>(first, shape);

  auto middle = first.written(image.mode, image.outside);
  middle.region.row = image.region.row - reached.row;
  middle.region.col = image.region.col - reached.col;
  middle.region.rows = image.region.rows;
  middle.region.cols = image.region.cols;
  detail::extreme_as_step<Second>(
      filter_arguments<public_call, Ex, Rank, T, Out>{args.call, args.ex, middle, args.out}, shape);
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Sets each pixel to the least of those at the offsets of `shape` from it.
///
/// A large box takes two passes and a scratch image, at a cost that does not grow with it. Any
/// other shape costs in proportion to its rows, or beyond a width of 130 or so, to its area.
template <executor Ex, class Src, class Out, detail::morphology_shape Shape = pattern>
void erode(Ex ex, Src const& src, Out&& out, Shape const& shape) {
  detail::call_scope<detail::erode_call> const call("erode", ex, src, out);
  auto const offsets = detail::require_chords(call.name, shape);
  detail::extreme_under<detail::extreme_end::least>(
      detail::check_filter(call, ex, src, std::forward<Out>(out)), offsets);
}

/// The same for the greatest. The shape is not mirrored.
template <executor Ex, class Src, class Out, detail::morphology_shape Shape = pattern>
void dilate(Ex ex, Src const& src, Out&& out, Shape const& shape) {
  detail::call_scope<detail::dilate_call> const call("dilate", ex, src, out);
  auto const offsets = detail::require_chords(call.name, shape);
  detail::extreme_under<detail::extreme_end::greatest>(
      detail::check_filter(call, ex, src, std::forward<Out>(out)), offsets);
}

/// Removes what is brighter than its surroundings and too small to hold `shape`: `erode`, and then
/// `dilate` by the mirrored shape, each under the border. Takes a scratch image.
template <executor Ex, class Src, class Out, detail::morphology_shape Shape = pattern>
void opening(Ex ex, Src const& src, Out&& out, Shape const& shape) {
  detail::call_scope<> const call("opening", ex, src, out);
  auto const offsets = detail::require_chords(call.name, shape);
  detail::in_turn<detail::extreme_end::least, detail::extreme_end::greatest>(
      detail::check_filter(call, ex, src, std::forward<Out>(out)), offsets);
}

/// The same for what is darker: the same two steps in the other order.
template <executor Ex, class Src, class Out, detail::morphology_shape Shape = pattern>
void closing(Ex ex, Src const& src, Out&& out, Shape const& shape) {
  detail::call_scope<> const call("closing", ex, src, out);
  auto const offsets = detail::require_chords(call.name, shape);
  detail::in_turn<detail::extreme_end::greatest, detail::extreme_end::least>(
      detail::check_filter(call, ex, src, std::forward<Out>(out)), offsets);
}

}  // namespace FURROW_MODE
}  // namespace furrow
