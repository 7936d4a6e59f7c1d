// for_each, tabulate, transform and fill.
//
// Each is queued on the executor's stream, and calls its function once for each element, in no
// particular order. For a bad argument it throws invalid_argument before anything is written.
// Indices that the function's parameter cannot hold are refused too; where only the kernel can
// detect that, the kernel stops.
#pragma once

#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/map.hpp>
#include <furrow/expr/overlap.hpp>

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(for_each);
FURROW_DEFINE_CALL(tabulate);
FURROW_DEFINE_CALL(transform);
FURROW_DEFINE_CALL(fill);

// `items` is the counted view that the indices come from, if there is one.
template <class Ex, class Indices, class F, class... Items>
void for_each_index(Ex const& ex, Indices const& indices, F const& f, Items const&... items) {
  call_scope<for_each_call> const call("for_each", ex, f, items...);
  detail::run_map(call, ex, detail::projected<Ex>(call.name, indices, f), discard_sink{});
}

// A function that returns the value of `fill`, after checking that the elements can hold it.
template <int Rank, class... Ts, class Value>
auto fill_members(char const* function, plain_source<Rank, Ts...> const& /*out*/,
                  Value const& value) {
  if constexpr (!(is_number<element_t<Ts>> || ...)) {
    return constant<Value>{value};
  } else if constexpr (sizeof...(Ts) == 1) {
    return constant{detail::fill_value<element_t<Ts>...>(function, "value", value)};
  } else {
    return constant{detail::with_members<sizeof...(Ts)>(value, [function](auto const&... members) {
      return detail::tuple_of(detail::fill_value<element_t<Ts>>(function, "value", members)...);
    })};
  }
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Calls f(i) for each i in [0, size).
template <executor Ex, detail::number Size, class F>
void for_each(Ex ex, Size size, F f) {
  detail::for_each_index(ex, detail::index_source("for_each", size), f);
}

/// Calls f(row, col) for each position in `shape`.
template <executor Ex, class F>
void for_each(Ex ex, shape2 shape, F f) {
  detail::for_each_index(ex, detail::index_source("for_each", shape), f);
}

/// Calls f(layer, row, col) for each position in `shape`.
template <executor Ex, class F>
void for_each(Ex ex, shape3 shape, F f) {
  detail::for_each_index(ex, detail::index_source("for_each", shape), f);
}

/// Calls f(i) for each index of a `counted` view.
template <executor Ex, class View, class Space, class F>
void for_each(Ex ex, detail::counted_view<View, Space> const& items, F f) {
  detail::for_each_index(
      ex, detail::index_source<detail::counted_rank>(detail::input_source<Ex>(items).over), f,
      items);
}

/// Sets out[i] = f(i), out(row, col) = f(row, col), or out(layer, row, col) = f(layer, row, col).
template <executor Ex, class Out, class F>
void tabulate(Ex ex, Out&& out, F f) {
  detail::call_scope<detail::tabulate_call> const call("tabulate", ex, out, f);
  static_assert(detail::rank<detail::view_t<Out>> != detail::any_rank,
                "furrow::tabulate: fw::reduced has no shape; fw::reduce a fw::lazy::tabulate");
  auto const to = detail::output_source<Ex, true>(std::forward<Out>(out));
  detail::require_distinct(call.name, "out", to);
  detail::require_unsampled(call.name, f, "out", to);
  auto const indices = detail::index_source<detail::rank<detail::view_t<Out>>>(to.over);
  detail::run_map(call, ex, detail::projected<Ex>(call.name, indices, f), detail::sink_of(to));
}

/// Writes f(x) for each element x of `in` to the same place in `out`.
///
/// `in` and `out` have one shape; of a `counted` input, that is the shape of all its items. They
/// may be the same memory, but may not otherwise overlap.
template <executor Ex, class In, class Out, class F>
void transform(Ex ex, In const& in, Out&& out, F f) {
  detail::call_scope<detail::transform_call> const call("transform", ex, in, out, f);
  auto const from = detail::input_source<Ex>(in);
  auto const to = detail::output_like<Ex, detail::rank<detail::view_t<In const>>>(
      std::forward<Out>(out), from.given_shape());
  detail::require_same_shape(call.name, "in", from, "out", to);
  detail::require_distinct(call.name, "out", to);
  detail::require_apart(call.name, "in", from, "out", to, detail::sharing::same_elements);
  detail::require_unsampled(call.name, f, "out", to);
  detail::run_map(call, ex, detail::projected<Ex>(call.name, from, f), detail::sink_of(to));
}

/// Sets every element of `out` to `value`, which for a zip has a member for each view.
///
/// A number that the elements cannot hold is refused, unless it is a bit pattern: all ones, or an
/// integer of their width.
template <executor Ex, class Out, class Value = typename detail::view_t<Out>::value_type>
void fill(Ex ex, Out&& out, Value const& value) {
  detail::call_scope<detail::fill_call> const call("fill", ex, out, value);
  auto const to = detail::output_source<Ex>(std::forward<Out>(out));
  detail::require_distinct(call.name, "out", to);
  auto const f = detail::fill_members(call.name, to, value);
  detail::plain_source<2> const no_leaves{to.over, {}, {}};
  detail::run_map(call, ex, detail::projected<Ex>(call.name, no_leaves, f), detail::sink_of(to));
}

}  // namespace FURROW_MODE
}  // namespace furrow
