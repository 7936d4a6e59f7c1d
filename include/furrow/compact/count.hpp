#pragma once

#include <furrow/compact/detail/arguments.hpp>
#include <furrow/compact/detail/engine.hpp>
#include <furrow/kernel/traced.hpp>
#include <utility>

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(count);

// Also the first pass of other calls.
template <class Ex, class Source>
index_t count_and_wait(char const* function, Ex ex, Source const& verdicts) {
  return detail::await_result<index_t>(function, ex, [&](index_t* total) {
    detail::run_count(count_call{{function}}, ex, verdicts, total);
  });
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// How many items of `in` satisfy `pred`, which is called once for each. Waits.
template <executor Ex, class In, class Pred>
[[nodiscard]] index_t count(Ex ex, In const& in, Pred pred) {
  detail::traced<> const call("count", ex, in, pred);
  return detail::count_and_wait(
      call.name, ex, detail::projected<Ex>(call.name, detail::input_source<Ex>(in), pred));
}

/// `count` without the wait: stores the number in total[0].
template <executor Ex, class In, class Total, class Pred>
void count_async(Ex ex, In const& in, Total&& total, Pred pred) {
  detail::traced<detail::count_call> const call("count_async", ex, in, total, pred);
  auto const from = detail::input_source<Ex>(in);
  auto* const to =
      detail::total_output<Ex>(call.name, std::forward<Total>(total), std::pair{"in", from});
  detail::run_count(call, ex, detail::projected<Ex>(call.name, from, pred), to);
}

}  // namespace FURROW_MODE
}  // namespace furrow
