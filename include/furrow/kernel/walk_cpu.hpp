// The walk on the CPU: hands each value of a source to a sink, chunk by chunk.
#pragma once

#include <furrow/kernel/invoke.hpp>
#include <furrow/kernel/parallel.hpp>
#include <furrow/kernel/sink.hpp>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

template <class Source, class Sink>
void walk_on_cpu(Source const& from, Sink const& sink) {
  chunks const pieces(from.over);
  sink.take_chunks(pieces.count(), [&](index_t chunk, [[maybe_unused]] auto& out) {
    // A copy of the leaves, or every byte stored might change them.
    detail::unpack(from.leaves, [&, &project = from.project](auto... leaves) {
      pieces.for_each_run(chunk, [&](index_t row, index_t first, index_t last) {
        for (index_t col = first; col < last; ++col) {
          if constexpr (std::is_same_v<Sink, discard_sink>) {
            detail::invoke_on_host(project, leaves(row, col)...);
          } else {
            out.put({row, col}, detail::invoke_on_host(project, leaves(row, col)...));
          }
        }
      });
    });
  });
}

}  // namespace furrow::detail::inline FURROW_MODE
