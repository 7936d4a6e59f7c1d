// `shape` is a pattern or a footprint that is not empty. A NaN counts only if all are NaN.
#pragma once

#include <concepts>
#include <furrow/filter/detail/extreme.hpp>
#include <furrow/filter/footprint.hpp>
#include <furrow/kernel/traced.hpp>
#include <utility>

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
  index_t const low = first + lesser<index_t>(offset, 0);
  index_t const high = first + count + greater<index_t>(offset + reach - 1, 0);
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
  scratch_planes<Ex> scratch(args.call.name, args.ex);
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
  detail::traced<detail::erode_call> const call("erode", ex, src, out);
  auto const offsets = detail::require_chords(call.name, shape);
  detail::extreme_under<detail::extreme_end::least>(
      detail::check_filter(call, ex, src, std::forward<Out>(out)), offsets);
}

/// The same for the greatest. The shape is not mirrored.
template <executor Ex, class Src, class Out, detail::morphology_shape Shape = pattern>
void dilate(Ex ex, Src const& src, Out&& out, Shape const& shape) {
  detail::traced<detail::dilate_call> const call("dilate", ex, src, out);
  auto const offsets = detail::require_chords(call.name, shape);
  detail::extreme_under<detail::extreme_end::greatest>(
      detail::check_filter(call, ex, src, std::forward<Out>(out)), offsets);
}

/// Removes what is brighter than its surroundings and too small to hold `shape`: `erode`, and then
/// `dilate` by the mirrored shape, each under the border. Takes a scratch image.
template <executor Ex, class Src, class Out, detail::morphology_shape Shape = pattern>
void opening(Ex ex, Src const& src, Out&& out, Shape const& shape) {
  detail::traced<> const call("opening", ex, src, out);
  auto const offsets = detail::require_chords(call.name, shape);
  detail::in_turn<detail::extreme_end::least, detail::extreme_end::greatest>(
      detail::check_filter(call, ex, src, std::forward<Out>(out)), offsets);
}

/// The same for what is darker: the same two steps in the other order.
template <executor Ex, class Src, class Out, detail::morphology_shape Shape = pattern>
void closing(Ex ex, Src const& src, Out&& out, Shape const& shape) {
  detail::traced<> const call("closing", ex, src, out);
  auto const offsets = detail::require_chords(call.name, shape);
  detail::in_turn<detail::extreme_end::greatest, detail::extreme_end::least>(
      detail::check_filter(call, ex, src, std::forward<Out>(out)), offsets);
}

}  // namespace FURROW_MODE
}  // namespace furrow
