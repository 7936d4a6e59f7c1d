// The walk on the CPU: hands each value of a source to a sink, chunk by chunk.
#pragma once

#include <furrow/kernel/projected.hpp>
#include <furrow/kernel/sink.hpp>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

// The leaves come by value for the same reason as `out`; see take_runs.
template <class Out, class Projection, class... Leaves>
Out walk_run(Out out, index_t row, index_t first, index_t last, Projection const& project,
             Leaves... leaves) {
  for (index_t col = first; col < last; ++col) {
    if constexpr (std::is_same_v<Out, discard_sink>) {
      detail::invoke_on_host<as_nothing>(project, leaves(row, col)...);
    } else {
      out.put({row, col}, detail::invoke_on_host<typename Out::form>(project, leaves(row, col)...));
    }
  }
  return out;
}

template <class Source, class Out>
Out walk_row(Source const& from, Out out, index_t row, index_t first, index_t last) {
  return detail::unpack(from.leaves, [&](auto const&... leaves) {
    return detail::walk_run(out, row, first, last, from.project, leaves...);
  });
}

// In one thread, for an `out` that needs the values in their order. Returns it.
template <class Source, class Out>
Out walk_in_order(Source const& from, Out out) {
  index_t const cols = from.over.cols();
  for (index_t row = 0; row < from.over.rows() && cols != 0; ++row) {
    out = detail::walk_row(from, out, row, 0, cols);
  }
  return out;
}

template <class Source, class Sink>
void walk_on_cpu(Source const& from, Sink const& sink) {
  detail::take_runs(sink, from.over, [&](auto out, index_t row, index_t first, index_t last) {
    return detail::walk_row(from, out, row, first, last);
  });
}

}  // namespace furrow::detail::inline FURROW_MODE
