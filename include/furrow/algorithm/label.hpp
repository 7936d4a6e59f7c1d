// label numbers the blobs of a mask, which are its connected sets of pixels that are not zero, and
// measure_blobs finds their areas, bounds and centroids.
//
// The background becomes 0, and the blobs 1, 2, … in the order of their first pixels, row by row.
// In 3D each layer has blobs of its own, and the numbers run on through the layers. `labels` holds
// integers and has the shape of `mask`. The two may be the same memory, but may not otherwise
// overlap.
#pragma once

#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/label/label.hpp>
#include <furrow/engine/label/measure.hpp>
#include <furrow/expr/overlap.hpp>
#include <furrow/runtime/result.hpp>

#ifdef __CUDACC__
#include <furrow/engine/label/label_kernels.cuh>
#include <furrow/engine/label/measure_kernel.cuh>
#endif

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(label);
FURROW_DEFINE_CALL(measure_blobs);

template <class Pixel>
struct is_foreground {
  static_assert(is_number<Pixel>,
                "furrow::label: a mask's pixels must be numbers; make them by fw::lazy::transform");

  FURROW_HOST_DEVICE bool operator()(Pixel pixel) const {
    return static_cast<bool>(detail::as_builtin(pixel));
  }
};

template <class Ex, class Source, class Labels>
auto label_output(char const* function, Source const& from, Labels const& labels,
                  connectivity neighbours) {
  static_assert(rank<Source> != 1, "furrow::label: the mask must be 2D or 3D; use reshape()");
  static_assert(plain_view<Labels> && integer<typename Labels::value_type>,
                "furrow::label: the labels must be one view of integers");
  if (neighbours != connectivity::four && neighbours != connectivity::eight) {
    refuse(function, "the connectivity is ", static_cast<int>(neighbours),
           ", but must be fw::connectivity::four or eight");
  }
  auto const to = detail::output_source<Ex>(labels);
  detail::require_same_shape(function, "mask", from, "labels", to);
  detail::require_apart(function, "mask", from, "labels", to, sharing::same_elements);
  return to;
}

// For the overloads that catch a call without its last argument.
template <class Ex>
auto without_neighbours() {
  static_assert(!executor<Ex>,
                "furrow::label: the last argument says which pixels are neighbours, and has no "
                "default; write fw::connectivity::four or eight");
  return index_t{0};
}

template <class Ex, class Source, class Leaf>
void queue_label(label_call const& call, Ex const& ex, Source const& from, Leaf const& to,
                 index_t* total, connectivity neighbours, bool waits) {
  is_foreground<typename value_types<Source>::element> const test;
  detail::label_source(call, ex, detail::projected<Ex>(call.name, from, test),
                       label_job<Leaf>{to, total, neighbours, waits});
}

template <class Ex, class Labels, class Blobs>
void queue_measuring(Ex const& ex, Labels const& labels, Blobs&& blobs, bool is_truncated) {
  call_scope<measure_blobs_call> const call("measure_blobs", ex, labels, blobs);
  auto from = detail::input_source<Ex>(labels);
  auto to = detail::output_source<Ex>(std::forward<Blobs>(blobs));
  using label = typename value_types<decltype(from)>::element;
  static_assert(rank<decltype(from)> != 1,
                "furrow::measure_blobs: the labels must be 2D or 3D; use reshape()");
  static_assert(std::is_same_v<decltype(to), plain_source<1, blob>>,
                "furrow::measure_blobs: the output must be one 1D view of fw::blob");
  static_assert(std::is_integral_v<label>, "furrow::measure_blobs: the labels must be integers");
  detail::require_apart(call.name, "labels", from, "blobs", to);
  using key = std::conditional_t<sizeof(label) <= 4, unsigned, unsigned long long>;
  as_key<key> const cast;
  auto const keys = detail::projected<Ex>(call.name, from, cast);
  auto const last =
      static_cast<key>(min<std::uint64_t>(highest<label>, static_cast<std::uint64_t>(to.size())));
  scratch_arena<Ex> scratch(call.name, ex);
  detail::measure_source(call, ex, detail::without_stages(call, ex, keys, scratch),
                         measure_job<key>{detail::item<0>(to.leaves).data, to.size(), last,
                                          is_truncated ? last : static_cast<key>(highest<label>),
                                          long_divisor(face(from.given_shape()).rows)});
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Labels the blobs of `mask`, and returns how many there are. Waits. If the type of `labels`
/// cannot number them all, it throws invalid_argument and has written nothing.
template <executor Ex, class Mask, class Labels>
index_t label(Ex ex, Mask const& mask, Labels&& labels, connectivity neighbours) {
  detail::call_scope<detail::label_call> const call("label", ex, mask, labels);
  auto const from = detail::input_source<Ex>(mask);
  auto const to = detail::label_output<Ex>(
      call.name, from, detail::lasting_view_of(std::forward<Labels>(labels)), neighbours);
  auto const count = detail::await_result<index_t>(call.name, ex, [&](index_t* total) {
    detail::queue_label(call, ex, from, detail::item<0>(to.leaves), total, neighbours, true);
  });
  constexpr auto most = detail::highest<typename detail::view_t<Labels>::value_type>;
  if (detail::integer_less(most, count)) {
    detail::refuse(call.name, "'mask' has ", count,
                   " blobs, but the type of 'labels' counts only to ", most, "; use a wider one");
  }
  return count;
}

/// `label` without the wait: stores the number of blobs in total[0]. It stops if the type of
/// `labels` cannot hold that number.
template <executor Ex, class Mask, class Labels, class Total>
void label_async(Ex ex, Mask const& mask, Labels&& labels, Total&& total, connectivity neighbours) {
  detail::call_scope<detail::label_call> const call("label_async", ex, mask, labels, total);
  auto const from = detail::input_source<Ex>(mask);
  auto const to = detail::label_output<Ex>(
      call.name, from, detail::lasting_view_of(std::forward<Labels>(labels)), neighbours);
  auto* const count = detail::total_output<Ex>(call.name, std::forward<Total>(total),
                                               std::pair{"mask", from}, std::pair{"labels", to});
  detail::queue_label(call, ex, from, detail::item<0>(to.leaves), count, neighbours, false);
}

template <executor Ex, class Mask, class Labels>
auto label(Ex /*ex*/, Mask const& /*mask*/, Labels&& /*labels*/) {
  return detail::without_neighbours<Ex>();
}

template <executor Ex, class Mask, class Labels, class Total>
auto label_async(Ex /*ex*/, Mask const& /*mask*/, Labels&& /*labels*/, Total&& /*total*/) {
  return detail::without_neighbours<Ex>();
}

/// Sets blobs[k - 1] to the measures of the pixels of `labels` that equal k, connected or not, and
/// to blob{} if there are none. Labels of 0 or less are background, and one beyond `blobs` stops
/// the call. In 3D, rows count from the top of their own layer. Queued on the executor's stream.
template <executor Ex, class Labels, class Blobs>
void measure_blobs(Ex ex, Labels const& labels, Blobs&& blobs) {
  detail::queue_measuring(ex, labels, std::forward<Blobs>(blobs), false);
}

/// The same, but labels beyond `blobs` are ignored.
template <executor Ex, class Labels, class Blobs>
void measure_blobs(Ex ex, Labels const& labels, Blobs&& blobs, detail::truncated_t /*tag*/) {
  detail::queue_measuring(ex, labels, std::forward<Blobs>(blobs), true);
}

}  // namespace FURROW_MODE
}  // namespace furrow
