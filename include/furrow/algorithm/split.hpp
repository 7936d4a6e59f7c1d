// split and partition: the items that pass a test and those that do not, both in their order.
// Inputs, outputs and errors are as for compact.
#pragma once

#include <furrow/algorithm/compact.hpp>

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(split);
FURROW_DEFINE_CALL(partition);

template <class Ex, class Source, class Yes, class No>
auto split_sink(char const* function, Source const& from, Yes const& yes, No const& no) {
  auto const kept = detail::item_output<Ex>(function, from, "yes", yes);
  auto const rejected = detail::item_output<Ex>(function, from, "no", no);
  detail::require_apart(function, "yes", kept, "no", rejected);
  bool in_place = detail::require_apart(function, "in", from, "yes", kept, sharing::same_start);
  in_place |= detail::require_apart(function, "in", from, "no", rejected, sharing::same_start);
  return detail::sink_for<rejects::apart>(in_place, kept, rejected);
}

template <class Ex, class Source, class Yes, class No, class Pred>
side_counts split_and_wait(split_call const& call, Ex ex, Source const& from, Yes const& yes,
                           No const& no, Pred const& pred) {
  auto const sink = detail::split_sink<Ex>(call.name, from, yes, no);
  return detail::compact_and_wait(call, ex, detail::flags_of<Ex>(call.name, from, pred), sink);
}

struct partition_counts {
  index_t kept;
  index_t rejected;
  index_t kept_earlier;
};

// A partition is a count, and then a split whose second output starts at that count.
template <class Ex, class Source, class Out, class Pred>
void queue_partition(partition_call const& call, Ex ex, Source const& from, Out const& out,
                     Pred const& pred, totals counts) {
  auto const to = detail::item_output<Ex>(call.name, from, "out", out);
  detail::require_apart(call.name, "in", from, "out", to);
  scratch_arena<Ex> scratch(call.name, ex);
  auto const flags =
      detail::ready_to_compact(call, ex, detail::flags_of<Ex>(call.name, from, pred), scratch);
  scratch_buffer const middle(call.name, ex, size_of<index_t>);
  auto sink = detail::sink_for<rejects::after_kept>(false, to, to);
  sink.kept_count = middle.data<index_t>();
  detail::run_count(count_call{{call.name}}, ex, flags, middle.data<index_t>());
  detail::run_compaction(call, ex, flags, sink, counts);
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Copies the items of `in` that satisfy `pred` to `yes` and the rest to `no`, in one pass, and
/// returns the filled parts of both as a std::pair.
///
/// One of the outputs may start where `in` does. Waits. Throws output_too_small for the first
/// output that cannot hold its items.
template <executor Ex, class In, class Yes, class No, class Pred>
auto split(Ex ex, In const& in, Yes&& yes, No&& no, Pred pred) {
  detail::call_scope<detail::split_call> const call("split", ex, in, yes, no, pred);
  auto const kept = detail::lasting_view_of(std::forward<Yes>(yes));
  auto const rejected = detail::lasting_view_of(std::forward<No>(no));
  auto const counts =
      detail::split_and_wait(call, ex, detail::input_source<Ex>(in), kept, rejected, pred);
  return std::pair{detail::filled_part(call.name, "yes", kept, counts.kept),
                   detail::filled_part(call.name, "no", rejected, counts.rejected)};
}

/// `split` into a std::pair of new arrays of just the right sizes; see the same form of compact.
template <executor Ex, class In, class Pred>
[[nodiscard]] auto split(Ex ex, In const& in, Pred pred) {
  detail::call_scope<detail::split_call> const call("split", ex, in, pred);
  detail::scratch_arena<Ex> scratch(call.name, ex);
  auto const from = detail::without_stages(call, ex, detail::input_source<Ex>(in), scratch);
  // A pass that stores nothing gives both sizes, even of a counted input.
  auto none = detail::allocate_like(call.name, ex, from, 0);
  auto const nowhere = detail::view_of_owned(none);
  auto const sizes = detail::split_and_wait(call, ex, from, nowhere, nowhere, pred);
  std::pair owned{detail::allocate_like(call.name, ex, from, sizes.kept),
                  detail::allocate_like(call.name, ex, from, sizes.rejected)};
  auto const counts = detail::split_and_wait(call, ex, from, detail::view_of_owned(owned.first),
                                             detail::view_of_owned(owned.second), pred);
  detail::require_same_count(call.name, sizes.kept, counts.kept);
  return owned;
}

/// `split` without the wait: stores the number of items that satisfy `pred` in total[0]. In place,
/// both outputs must have room for all of `in`.
template <executor Ex, class In, class Yes, class No, class Total, class Pred>
void split_async(Ex ex, In const& in, Yes&& yes, No&& no, Total&& total, Pred pred) {
  detail::call_scope<detail::split_call> const call("split_async", ex, in, yes, no, total, pred);
  auto const from = detail::input_source<Ex>(in);
  auto const kept = detail::lasting_view_of(std::forward<Yes>(yes));
  auto const rejected = detail::lasting_view_of(std::forward<No>(no));
  auto const sink = detail::split_sink<Ex>(call.name, from, kept, rejected);
  detail::require_room_in_place(call.name, sink, from.size());
  detail::totals const counts{
      detail::total_output<Ex>(call.name, std::forward<Total>(total), std::pair{"in", from},
                               std::pair{"yes", detail::output_source<Ex>(kept)},
                               std::pair{"no", detail::output_source<Ex>(rejected)})};
  detail::run_compaction(call, ex, detail::flags_of<Ex>(call.name, from, pred), sink, counts);
}

/// Copies the items of `in` that satisfy `pred` to the front of `out` and the rest after them, and
/// returns both parts as a std::pair.
///
/// `out` does not overlap `in`. Calls `pred` twice for each item. Waits. Throws output_too_small
/// if `out` cannot hold all the items, and fw::error if the two counts differ.
template <executor Ex, class In, class Out, class Pred>
auto partition(Ex ex, In const& in, Out&& out, Pred pred) {
  detail::call_scope<detail::partition_call> const call("partition", ex, in, out, pred);
  auto const from = detail::input_source<Ex>(in);
  auto const to = detail::lasting_view_of(std::forward<Out>(out));
  auto const counts =
      detail::await_result<detail::partition_counts>(call.name, ex, [&](auto* found) {
        detail::queue_partition(call, ex, from, to, pred,
                                {&found->kept, &found->rejected, &found->kept_earlier});
      });
  detail::require_same_count(call.name, counts.kept_earlier, counts.kept);
  auto const all = detail::filled_part(call.name, "out", to, counts.kept + counts.rejected);
  return std::pair{detail::slice(all, 0, counts.kept),
                   detail::slice(all, counts.kept, counts.rejected)};
}

/// `partition` without the wait: stores the size of the front part in total[0]. It stops if the two
/// counts differ.
template <executor Ex, class In, class Out, class Total, class Pred>
void partition_async(Ex ex, In const& in, Out&& out, Total&& total, Pred pred) {
  detail::call_scope<detail::partition_call> const call("partition_async", ex, in, out, total,
                                                        pred);
  auto const from = detail::input_source<Ex>(in);
  auto const to = detail::lasting_view_of(std::forward<Out>(out));
  detail::totals const counts{
      detail::total_output<Ex>(call.name, std::forward<Total>(total), std::pair{"in", from},
                               std::pair{"out", detail::output_source<Ex>(to)})};
  detail::queue_partition(call, ex, from, to, pred, counts);
}

}  // namespace FURROW_MODE
}  // namespace furrow
