#pragma once

#include <furrow/core/detail/result.hpp>
#include <furrow/reduce/detail/engine.hpp>
#include <furrow/view/detail/overlap.hpp>
#include <furrow/view/detail/source.hpp>
#include <type_traits>
#include <utility>

namespace furrow {
namespace detail::inline FURROW_MODE {
FURROW_DEFINE_CALL(reduce);
}

inline namespace FURROW_MODE {

/// Combines `init` and f(x) for each element x of `in` with `op`, all as values of type T.
///
/// `op` is associative and commutative, and needs no identity: `init` is used once. The order of
/// the operations depends only on the executor and the shape, and on whether the rows are dense, so
/// every run gives the same bits. Waits.
template <executor Ex, class In, class T, class Op, class F = detail::identity>
[[nodiscard]] T reduce(Ex ex, In const& in, T init, Op op, F f = {}) {
  static_assert(std::is_trivially_copyable_v<T>,
                "furrow::reduce: 'init' must be trivially copyable");
  detail::traced<detail::reduce_call> const call("reduce");
  auto const values = detail::projected<Ex>(detail::input_source<Ex>(in), f);
  return detail::await_result<T>(call.name, ex, [&](T* result) {
    detail::run_reduction(call, ex, values, detail::reduction_into<Ex>(result, init, op));
  });
}

/// `reduce` without the wait: stores the value in result[0].
template <executor Ex, class In, class Result, class T, class Op, class F = detail::identity>
void reduce_async(Ex ex, In const& in, Result&& result, T init, Op op, F f = {}) {
  detail::traced<detail::reduce_call> const call("reduce_async");
  auto const from = detail::input_source<Ex>(in);
  T* const to = detail::single_element<T, typename Ex::space>(call.name, "result",
                                                              std::forward<Result>(result));
  detail::require_apart(call.name, "in", from, "result", detail::source_at(to));
  detail::run_reduction(call, ex, detail::projected<Ex>(from, f),
                        detail::reduction_into<Ex>(to, init, op));
}

}  // namespace FURROW_MODE
}  // namespace furrow
