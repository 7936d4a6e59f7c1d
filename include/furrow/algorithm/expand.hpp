// expand: any number of output items for each input item, where a compaction gives one or none.
#pragma once

#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/map.hpp>
#include <furrow/engine/scan/expand.hpp>
#include <furrow/expr/overlap.hpp>
#include <furrow/runtime/result.hpp>

#ifdef __CUDACC__
#include <furrow/engine/scan/expand_kernels.cuh>
#endif

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(expand);

template <class Ex, class Source, class Out, class F>
void queue_expansion(expand_call const& call, Ex const& ex, Source const& from, Out const& out,
                     index_t* total, F const& f) {
  using count = typename value_types<Source>::element;
  static_assert(std::is_integral_v<count>,
                "furrow::expand: the counts must be integers; make them by fw::lazy::transform");
  static_assert(rank<Out> == 1, "furrow::expand: the output must be 1D");
  detail::require_callable_on<Ex, F>();
  static_assert(detail::takes<F, index_t, index_t>(),
                "furrow::expand: the function will be called as f(fw::index_t i, fw::index_t k), "
                "but cannot take those");
  auto const to = detail::output_source<Ex>(out);
  detail::require_distinct(call.name, "out", to);
  detail::require_apart(call.name, "counts", from, "out", to);
  detail::require_unsampled(call.name, f, "out", to);

  using job = expand_job<decltype(detail::sink_into(to.leaves)), held_function<Ex, F>>;
  if (std::is_same_v<Ex, cpu> || !Source::is_counted) {
    index_t const last = from.over.rows() * from.over.cols() - 1;
    if (last > job::max_i) refuse_index(call.name, last, job::max_i);
  }
  identity const as_given;
  scratch_arena<Ex> scratch(call.name, ex);
  auto counts =
      detail::without_stages(call, ex, detail::projected<Ex>(call.name, from, as_given), scratch);
  counts.over = detail::merge_rows(counts.over, counts.leaves);
  detail::expand_source<decltype(+count{})>(call, ex, counts,
                                            job{detail::sink_into(to.leaves), to.size(), total, f});
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Writes f(i, k) for each k < counts[i] to the 1D `out`, in that order, and returns its filled
/// part.
///
/// `counts` holds integers, of which a negative one gives no items. If it is not 1D, i counts it
/// row by row. `f` is called once for each item that is written, in no particular order. Waits.
/// Throws output_too_small if `out` cannot hold every item, and has then written those that it can.
template <executor Ex, class Counts, class Out, class F>
auto expand(Ex ex, Counts const& counts, Out&& out, F f) {
  detail::call_scope<detail::expand_call> const call("expand", ex, counts, out, f);
  auto const to = detail::lasting_view_of(std::forward<Out>(out));
  auto const items = detail::await_result<index_t>(call.name, ex, [&](index_t* total) {
    detail::queue_expansion(call, ex, detail::input_source<Ex>(counts), to, total, f);
  });
  return detail::filled_part(call.name, "out", to, items);
}

/// `expand` without the wait: stores the number of items in total[0], even if `out` is too short
/// for them.
template <executor Ex, class Counts, class Out, class Total, class F>
void expand_async(Ex ex, Counts const& counts, Out&& out, Total&& total, F f) {
  detail::call_scope<detail::expand_call> const call("expand_async", ex, counts, out, total, f);
  auto const from = detail::input_source<Ex>(counts);
  auto const to = detail::lasting_view_of(std::forward<Out>(out));
  auto* const items =
      detail::total_output<Ex>(call.name, std::forward<Total>(total), std::pair{"counts", from},
                               std::pair{"out", detail::output_source<Ex>(to)});
  detail::queue_expansion(call, ex, from, to, items, f);
}

}  // namespace FURROW_MODE
}  // namespace furrow
