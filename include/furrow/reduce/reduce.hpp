#pragma once

#include <furrow/core/detail/result.hpp>
#include <furrow/reduce/detail/engine.hpp>
#include <furrow/view/detail/overlap.hpp>
#include <furrow/view/detail/source_of.hpp>
#include <type_traits>
#include <utility>

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(reduce);

template <class Item, class Init>
[[deprecated(
    "furrow::reduce: the type of 'init' cannot hold every item; give it a wider one, as in "
    "std::int64_t{0} or 0.0")]] constexpr void
narrow_init() {}

template <class T, class Source>
constexpr void warn_of_init(Source const& /*values*/) {}

template <class T, int Rank, class F, class Name>
  requires(!is_composite<F>)
constexpr void warn_of_init(source<Rank, F, Name> const& /*values*/) {
  using item = element_t<Name>;
  if constexpr (std::is_same_v<std::remove_cvref_t<F>, identity> && narrows<item, T>) {
    detail::narrow_init<item, T>();
  }
}

template <class T, int Rank, class Unused, class F, class Member, class... Ts>
constexpr void warn_of_init(source<Rank, computed<Unused, F, Member>, Ts...> const& /*values*/) {
  using item = typename Member::value_type;
  if constexpr (std::is_same_v<std::remove_cvref_t<F>, identity> && narrows<item, T>) {
    detail::narrow_init<item, T>();
  }
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Combines `init` and f(x) for each element x of `in` with `op`, all as values of type T.
///
/// `op` is associative and commutative, and needs no identity: `init` is used once. The order of
/// the operations depends only on the executor and the shape, and on whether the rows are dense, so
/// every run gives the same bits. Items that a T cannot hold draw a warning, and stop a checked
/// build. Waits.
template <executor Ex, class In, class T, class Op, class F = detail::identity>
[[nodiscard]] T reduce(Ex ex, In const& in, T init, Op op, F f = {}) {
  static_assert(detail::is_element<T>, "furrow::reduce: 'init' must be trivially copyable");
  detail::traced<detail::reduce_call> const call("reduce");
  auto const values = detail::projected<Ex>(call.name, detail::input_source<Ex>(in), f);
  detail::warn_of_init<T>(values);
  return detail::await_result<T>(call.name, ex, [&](T* result) {
    detail::run_reduction(call, ex, values, detail::reduction_into<Ex>(result, init, op));
  });
}

/// `reduce` without the wait: stores the value in result[0].
template <executor Ex, class In, class Result, class T, class Op, class F = detail::identity>
void reduce_async(Ex ex, In const& in, Result&& result, T init, Op op, F f = {}) {
  detail::traced<detail::reduce_call> const call("reduce_async");
  auto const from = detail::input_source<Ex>(in);
  T* const to = detail::result_output<Ex, T>(call.name, from, std::forward<Result>(result));
  auto const values = detail::projected<Ex>(call.name, from, f);
  detail::warn_of_init<T>(values);
  detail::run_reduction(call, ex, values, detail::reduction_into<Ex>(to, init, op));
}

/// An output of transform, tabulate or stencil, alone or in a zip, that is not stored: its values
/// are combined with `init` as by reduce_async, but in the type of `result`, and result[0] is set
/// to that.
template <class Result, class Op, class Init = typename detail::view_t<Result>::value_type>
[[nodiscard]] auto reduced(Result&& result, Init const& init, Op op) {
  using value = typename detail::view_t<Result>::value_type;
  using space = typename detail::view_t<Result>::space;
  using ex = std::conditional_t<std::is_same_v<space, host>, cpu, gpu>;
  auto* const to =
      detail::single_element<value, space>("reduced", "result", std::forward<Result>(result));
  value const first = detail::initial<value>("reduced", init).value();
  return detail::sink_view<space, detail::reduction_sink<value, Op>>{
      detail::reduction_into<ex, value, Op, Op>(to, first, op)};
}

}  // namespace FURROW_MODE
}  // namespace furrow
