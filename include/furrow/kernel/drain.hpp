// A source with a stencil among its leaves cannot be walked. It drains itself into a sink, by two
// functions that the stencils' header defines and that are found through the source's type:
//
//   drain_stencils(call, ex, from, sink, walk)   does so; if not all in one kernel, it ends with
//                                                walk(the same source without stencils)
//   store_stencils(call, ex, from, scratch)      that source, with a plane for each stencil
//
// So an engine takes lazy stencils without knowing anything of them.
#pragma once

#include <furrow/kernel/scratch_planes.hpp>

namespace furrow::detail::inline FURROW_MODE {

template <class Call, class Ex, class Source, class Sink, class Walk>
void drain_or_walk([[maybe_unused]] Call const& call, [[maybe_unused]] Ex const& ex,
                   Source const& from, [[maybe_unused]] Sink const& sink, Walk walk) {
  if constexpr (Source::has_stencils) {
    drain_stencils(call, ex, from, sink, walk);
  } else {
    walk(from);
  }
}

template <class Call, class Ex, class Source>
auto without_stencils([[maybe_unused]] Call const& call, [[maybe_unused]] Ex const& ex,
                      Source const& from, [[maybe_unused]] scratch_planes<Ex>& scratch) {
  if constexpr (Source::has_stencils) {
    return store_stencils(call, ex, from, scratch);
  } else {
    return from;
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
