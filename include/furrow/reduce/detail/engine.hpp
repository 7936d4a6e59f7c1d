// A reduction is the walk into a reduction_sink.
#pragma once

#include <furrow/kernel/public_call.hpp>
#include <furrow/kernel/walk_cpu.hpp>
#include <furrow/reduce/detail/sink.hpp>

#ifdef __CUDACC__
#include <furrow/reduce/detail/gpu.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

template <class Source, class Sink>
void run_reduction(public_call const& /*call*/, cpu /*ex*/, Source from, Sink const& sink) {
  from.over = detail::merge_rows(from.over, from.leaves);
  detail::walk_on_cpu(from, sink);
}

}  // namespace furrow::detail::inline FURROW_MODE
