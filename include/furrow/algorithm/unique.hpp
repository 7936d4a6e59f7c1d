// unique and run_lengths: the runs of equal items. Inputs, outputs and errors are as for compact.
//
// Items are compared by ==, and CUDA's vector types channel by channel. Those of a zip are equal if
// all their members are. A run goes on from the end of one row to the start of the next.
#pragma once

#include <furrow/algorithm/compact.hpp>

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(unique);
FURROW_DEFINE_CALL(run_lengths);

// The input of a call that finds runs. Each item is read a second time, to compare it with the
// next, so in place nothing but that same item may be written over it.
template <class Ex, class In, class Out>
auto run_source(char const* function, In const& in, char const* name, Out const& out) {
  auto from = detail::input_source<Ex>(in);
  auto const read = detail::blocks_of(from);
  auto const written = detail::blocks_of(detail::output_source<Ex>(out));
  for (std::size_t i = 0; i < read.size(); ++i) {
    for (std::size_t j = 0; j < written.size(); ++j) {
      if ((i != j || !is_plain<decltype(from)>) && overlap(read[i], written[j])) {
        refuse(function, "'", name,
               "' overlaps 'in'; in place, no member may be lazy, or go over another");
      }
    }
  }
  return from;
}

template <class Ex, class Source, class Values, class Lengths>
auto run_lengths_sink(char const* function, Source const& from, Values const& values,
                      Lengths const& lengths) {
  static_assert(plain_view<Lengths> && rank<Lengths> == 1 && integer<typename Lengths::value_type>,
                "furrow::run_lengths: 'lengths' must be one 1D view of integers");
  auto const firsts = detail::item_output<Ex>(function, from, "values", values);
  auto const counts = detail::output_source<Ex>(lengths);
  detail::require_counts_to<typename Lengths::value_type>(function, "lengths", from.size(),
                                                          from.size());
  detail::require_apart(function, "in", from, "lengths", counts);
  detail::require_apart(function, "values", firsts, "lengths", counts);
  bool const in_place =
      detail::require_apart(function, "in", from, "values", firsts, sharing::same_start);
  auto items = detail::sink_for<rejects::dropped>(in_place, firsts);
  return run_sink<typename Lengths::value_type, decltype(items)>{items, lengths.data(),
                                                                 lengths.size()};
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Copies the first item of each run of `in` to `out`, and returns the filled part of `out`.
///
/// `out` may start where `in` does, unless that is lazy. Waits. Throws output_too_small if it
/// cannot hold them all.
template <executor Ex, class In, class Out>
auto unique(Ex ex, In const& in, Out&& out) {
  detail::call_scope<detail::unique_call> const call("unique", ex, in, out);
  auto const to = detail::lasting_view_of(std::forward<Out>(out));
  index_t const runs = detail::compact_into(
      call, ex, detail::run_source<Ex>(call.name, in, "out", to), to, detail::starts_run{});
  return detail::filled_part(call.name, "out", to, runs);
}

/// `unique` into a new array of just the right size; for a zip, a std::tuple of arrays.
template <executor Ex, class In>
[[nodiscard]] auto unique(Ex ex, In const& in) {
  detail::call_scope<detail::unique_call> const call("unique", ex, in);
  return detail::compact_to_new(call, ex, detail::input_source<Ex>(in), detail::starts_run{});
}

/// `unique` without the wait: stores the number of runs in total[0], even if `out` is too short.
template <executor Ex, class In, class Out, class Total>
void unique_async(Ex ex, In const& in, Out&& out, Total&& total) {
  detail::call_scope<detail::unique_call> const call("unique_async", ex, in, out, total);
  auto const to = detail::lasting_view_of(std::forward<Out>(out));
  detail::queue_compaction(call, ex, detail::run_source<Ex>(call.name, in, "out", to), to,
                           std::forward<Total>(total), detail::starts_run{});
}

/// `unique` into `values`, with the length of each run at the same place in `lengths`. Returns the
/// filled parts of both as a std::pair.
///
/// `lengths` holds integers of a type that can count all the items. Waits. Throws output_too_small
/// for the first output that cannot hold every run.
template <executor Ex, class In, class Values, class Lengths>
auto run_lengths(Ex ex, In const& in, Values&& values, Lengths&& lengths) {
  detail::call_scope<detail::run_lengths_call> const call("run_lengths", ex, in, values, lengths);
  auto const firsts = detail::lasting_view_of(std::forward<Values>(values));
  auto const from = detail::run_source<Ex>(call.name, in, "values", firsts);
  auto const counts = detail::lasting_view_of(std::forward<Lengths>(lengths));
  auto const sink = detail::run_lengths_sink<Ex>(call.name, from, firsts, counts);
  detail::starts_run const test;
  index_t const runs =
      detail::compact_and_wait(call, ex, detail::flags_of<Ex>(call.name, from, test), sink).kept;
  return std::pair{detail::filled_part(call.name, "values", firsts, runs),
                   detail::filled_part(call.name, "lengths", counts, runs)};
}

/// `run_lengths` without the wait: stores the number of runs in total[0].
template <executor Ex, class In, class Values, class Lengths, class Total>
void run_lengths_async(Ex ex, In const& in, Values&& values, Lengths&& lengths, Total&& total) {
  detail::call_scope<detail::run_lengths_call> const call("run_lengths_async", ex, in, values,
                                                          lengths, total);
  auto const firsts = detail::lasting_view_of(std::forward<Values>(values));
  auto const from = detail::run_source<Ex>(call.name, in, "values", firsts);
  auto const counts = detail::lasting_view_of(std::forward<Lengths>(lengths));
  auto const sink = detail::run_lengths_sink<Ex>(call.name, from, firsts, counts);
  detail::require_room_in_place(call.name, sink, from.size());
  detail::totals const runs{
      detail::total_output<Ex>(call.name, std::forward<Total>(total), std::pair{"in", from},
                               std::pair{"values", detail::output_source<Ex>(firsts)},
                               std::pair{"lengths", detail::output_source<Ex>(counts)})};
  detail::starts_run const test;
  detail::run_compaction(call, ex, detail::flags_of<Ex>(call.name, from, test), sink, runs);
}

}  // namespace FURROW_MODE
}  // namespace furrow
