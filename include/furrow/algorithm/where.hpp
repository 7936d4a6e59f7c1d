// where: the positions at which a test holds, in order. Outputs and errors are as for compact.
#pragma once

#include <furrow/algorithm/compact.hpp>

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(where);

// The source of the items of `in`, or of its indices if it is a size or a shape.
template <class Ex, class In>
auto domain_source(char const* function, In const& in) {
  if constexpr (std::is_same_v<In, shape2> || volume_shape<In> ||
                (number<In> && !std::is_class_v<In>)) {
    return detail::index_source(function, in);
  } else {
    return detail::input_source<Ex>(in);
  }
}

template <class Ex, class Source, class Out>
auto where_sink(char const* function, Source const& from, Out const& out) {
  static_assert(plain_view<Out> && rank<Out> == 1, "furrow::where: the output must be one 1D view");
  using index = typename Out::value_type;
  if constexpr (std::is_same_v<index, index2>) {
    static_assert(rank<Source> != 1,
                  "furrow::where: a position in a 1D input is an integer, not an index2");
    static_assert(rank<Source> != 3,
                  "furrow::where: a position in a 3D input is an index3, not an index2");
  } else if constexpr (std::is_same_v<index, index3>) {
    static_assert(rank<Source> == 3, "furrow::where: only a position in a 3D input is an index3");
  } else {
    static_assert(
        std::is_integral_v<index> && !std::is_same_v<index, bool>,
        "furrow::where: the output must hold integers or fw::index2, or for a 3D input fw::index3");
    detail::require_counts_to<index>(function, "positions", from.size(), from.size() - 1);
  }
  detail::require_apart(function, "in", from, "out", detail::output_source<Ex>(out));
  return index_sink<index>{out.data(), out.size(), from.shape().cols, from.over.layer_rows};
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Writes the positions of the items of `in` that satisfy `pred` to `out`, and returns its filled
/// part. `in` may also be a size or a shape, with pred(i), pred(row, col) or pred(layer, row, col).
///
/// `out` holds index2 or index3, or integers (row * cols + col, with the rows of all layers counted
/// through) of a type that can number every item. Waits.
template <executor Ex, class In = shape2, class Out, class Pred>
auto where(Ex ex, In const& in, Out&& out, Pred pred) {
  detail::call_scope<detail::where_call> const call("where", ex, in, out, pred);
  auto const to = detail::lasting_view_of(std::forward<Out>(out));
  auto const from = detail::domain_source<Ex>(call.name, in);
  auto const sink = detail::where_sink<Ex>(call.name, from, to);
  index_t const kept =
      detail::compact_and_wait(call, ex, detail::projected<Ex>(call.name, from, pred), sink).kept;
  return detail::filled_part(call.name, "out", to, kept);
}

/// `where` into a new array of `Index`, of just the right size. Calls `pred` twice for each item.
template <class Index = index_t, executor Ex, class In = shape2, class Pred>
[[nodiscard]] array1d<Index, typename Ex::space> where(Ex ex, In const& in, Pred pred) {
  detail::call_scope<detail::where_call> const call("where", ex, in, pred);
  auto const from = detail::domain_source<Ex>(call.name, in);
  detail::where_sink<Ex>(call.name, from, view1d<Index, typename Ex::space>{});  // checks Index
  detail::scratch_arena<Ex> scratch(call.name, ex);
  auto const flags =
      detail::ready_to_compact(call, ex, detail::projected<Ex>(call.name, from, pred), scratch);
  auto owned =
      detail::allocate_array<Index>(call.name, ex, detail::count_and_wait(call.name, ex, flags));
  auto const sink = detail::where_sink<Ex>(call.name, from, owned.view());
  detail::require_same_count(call.name, owned.size(),
                             detail::compact_and_wait(call, ex, flags, sink).kept);
  return owned;
}

/// `where` without the wait: stores the number of positions in total[0], even if `out` is too short
/// for them.
template <executor Ex, class In = shape2, class Out, class Total, class Pred>
void where_async(Ex ex, In const& in, Out&& out, Total&& total, Pred pred) {
  detail::call_scope<detail::where_call> const call("where_async", ex, in, out, total, pred);
  auto const from = detail::domain_source<Ex>(call.name, in);
  auto const to = detail::lasting_view_of(std::forward<Out>(out));
  auto const sink = detail::where_sink<Ex>(call.name, from, to);
  detail::totals const counts{
      detail::total_output<Ex>(call.name, std::forward<Total>(total), std::pair{"in", from},
                               std::pair{"out", detail::output_source<Ex>(to)})};
  detail::run_compaction(call, ex, detail::projected<Ex>(call.name, from, pred), sink, counts);
}

}  // namespace FURROW_MODE
}  // namespace furrow
