// A reduction is the walk into a reduction_sink.
#pragma once

#include <furrow/kernel/drain.hpp>
#include <furrow/kernel/public_call.hpp>
#include <furrow/kernel/walk_cpu.hpp>
#include <furrow/reduce/detail/sink.hpp>
#include <furrow/view/detail/overlap.hpp>
#include <utility>

#ifdef __CUDACC__
#include <furrow/reduce/detail/gpu.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

template <class Ex, class T, class Source, class Result>
T* result_output(char const* function, Source const& from, Result&& result) {
  return detail::single_output<Ex, T>(function, "result", std::forward<Result>(result),
                                      std::pair{"in", from});
}

template <class Source, class Sink>
void walk_reduction(public_call const& /*call*/, cpu /*ex*/, Source from, Sink const& sink) {
  from.over = detail::merge_rows(from.over, from.leaves);
  detail::walk_on_cpu(from, sink);
}

template <class Call, class Ex, class Source, class Sink>
void run_reduction(Call const& call, Ex const& ex, Source const& from, Sink const& sink) {
  detail::drain_or_walk(call, ex, from, sink, [&](auto const& values) {
    detail::walk_reduction(call, ex, values, sink);
  });
}

}  // namespace furrow::detail::inline FURROW_MODE
