// histogram. The items are integers, each the number of its bin; any other binning is a
// lazy::transform. Items outside the range of the 1D output are ignored.
//
// Both forms are queued on the executor's stream, and throw before anything is written.
#pragma once

#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/map.hpp>
#include <furrow/engine/reduce/histogram.hpp>
#include <furrow/expr/overlap.hpp>

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(histogram);

template <class Ex, class Out>
auto histogram_output(Out const& out) {
  static_assert(
      plain_view<Out> && rank<Out> == 1 &&
          (integer<typename Out::value_type> || std::is_floating_point_v<typename Out::value_type>),
      "furrow::histogram: the output must be one 1D view of integers, floats or doubles");
  return detail::output_source<Ex>(out);
}

// `from` has the items, and after them the weights if there are any.
template <class Item, class Weight, class Ex, class Source, class Sum>
void queue_histogram(histogram_call const& call, Ex const& ex, Source const& from,
                     plain_source<1, Sum> const& to) {
  static_assert(std::is_integral_v<Item>,
                "furrow::histogram: the items must be integers; make them by fw::lazy::transform");
  using sink = histogram_sink<bin_t<Item>, Weight>;
  make_vote<Item, Weight> const as_vote;
  auto const projected = detail::projected<Ex>(call.name, from, as_vote);
  if (to.size() == 0) return;

  // The bins are counted in scratch memory: the output may be too narrow for the atomics, or lie
  // across the bus in pinned memory.
  auto const last_bin = static_cast<bin_t<Item>>(
      min<std::uint64_t>(highest<Item>, static_cast<std::uint64_t>(to.size() - 1)));
  index_t const bins = static_cast<index_t>(last_bin) + 1;
  scratch_arena<Ex> scratch(call.name, ex);
  auto const totals =
      scratch.template make_zeroed<typename sink::total>(shape2{sink::counts_wraps ? 2 : 1, bins});
  sink const counters{totals.data, sink::counts_wraps ? totals.address(1, 0) : nullptr, last_bin};
  if (from.size() != 0) {
    auto votes = detail::without_stages(call, ex, projected, scratch);
    votes.over = detail::merge_rows(votes.over, votes.leaves);
    detail::walk_histogram(call, ex, votes, counters);
  }
  detail::tabulate_list(call, ex, to, read_bin<Sum, bin_t<Item>, Weight>{counters});
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Sets counts[k] to the number of items of `in` that equal k. An integer type for the counts must
/// be able to count all the items.
template <executor Ex, class In, class Counts>
void histogram(Ex ex, In const& in, Counts&& counts) {
  detail::call_scope<detail::histogram_call> const call("histogram", ex, in, counts);
  auto from = detail::input_source<Ex>(in);
  auto const to =
      detail::histogram_output<Ex>(detail::lasting_view_of(std::forward<Counts>(counts)));
  using count = typename detail::view_t<Counts>::value_type;
  if constexpr (detail::integer<count>)
    detail::require_counts_to<count>(call.name, "counts", from.size(), from.size());
  detail::require_apart(call.name, "in", from, "counts", to);
  detail::queue_histogram<typename detail::value_types<decltype(from)>::element, unsigned>(
      call, ex, from, to);
}

/// Sets sums[k] to the sum of the weights of the items that equal k. `weights` has the shape of
/// `in`.
///
/// A checked build stops at an integer sum that `sums` cannot hold, except that an unsigned one of
/// 32 bits or more wraps. Floats add up as doubles, on the GPU in an order that may differ from run
/// to run, and so may the last bits.
template <executor Ex, class In, class Weights, class Sums>
void histogram(Ex ex, In const& in, Weights const& weights, Sums&& sums) {
  detail::call_scope<detail::histogram_call> const call("histogram", ex, in, weights, sums);
  static_assert(
      !detail::is_counted<detail::view_t<Weights const>>,
      "furrow::histogram: 'in' decides how many items there are; pass 'weights' uncounted");
  auto from = detail::input_source<Ex>(in);
  auto by = detail::input_source<Ex>(weights);
  auto const to = detail::histogram_output<Ex>(detail::lasting_view_of(std::forward<Sums>(sums)));
  using weight = typename detail::value_types<decltype(by)>::element;
  using sum = typename detail::view_t<Sums>::value_type;
  static_assert(
      std::is_integral_v<weight> || (detail::is_floating<weight> && detail::is_floating<sum>),
      "furrow::histogram: the weights must be integers, or floats if the sums are");
  detail::require_same_shape(call.name, "in", from, "weights", by);
  detail::require_apart(call.name, "in", from, "sums", to);
  detail::require_apart(call.name, "weights", by, "sums", to);
  detail::queue_histogram<typename detail::value_types<decltype(from)>::element,
                          detail::counter_t<sum>>(
      call, ex, detail::zip_sources<decltype(from)::in_rows>(from.over, from, by), to);
}

}  // namespace FURROW_MODE
}  // namespace furrow
