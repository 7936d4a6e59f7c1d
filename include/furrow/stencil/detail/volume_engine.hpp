// The engine for a stencil that reaches through the layers of a volume, and its side on the CPU.
#pragma once

#include <furrow/kernel/public_call.hpp>
#include <furrow/kernel/sink.hpp>
#include <furrow/stencil/detail/volume_source.hpp>

#ifdef __CUDACC__
#include <furrow/stencil/detail/volume_gpu.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

template <class From, class Sink>
void run_stencil3(public_call const& /*call*/, cpu /*ex*/, From const& from, Sink const& sink) {
  index_t const rows = from.shape().rows;
  detail::take_runs(sink, extent_of(from.shape()),
                    [&](auto out, index_t row, index_t first, index_t last) {
                      index3 at = from.in_volume({row / rows, row % rows, first});
                      for (index_t col = first; col < last; ++col, ++at.col) {
                        out.put({row, col}, from.template compute_on_host<Sink>(at));
                      }
                      return out;
                    });
}

}  // namespace furrow::detail::inline FURROW_MODE
