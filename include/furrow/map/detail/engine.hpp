// A map is the walk into planes, or into nothing.
#pragma once

#include <furrow/kernel/public_call.hpp>
#include <furrow/kernel/sink.hpp>
#include <furrow/kernel/walk_cpu.hpp>

#ifdef __CUDACC__
#include <furrow/map/detail/gpu.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

template <class Source, class... Ts>
void run_map(public_call const& /*call*/, cpu /*ex*/, Source from, plane_sink<Ts...> const& sink) {
  from.over = detail::merge_rows(from.over, from.leaves, sink.planes);
  detail::walk_on_cpu(from, sink);
}

}  // namespace furrow::detail::inline FURROW_MODE
