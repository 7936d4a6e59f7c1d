// The engine of `stencil3` on the GPU: bricks in registers where they fit, and otherwise each voxel
// from memory.
#pragma once

#include <cuda_runtime.h>

#include <furrow/stencil/detail/brick_kernel.cuh>

namespace furrow::detail::inline FURROW_MODE {

// For any window and any volume. A thread takes a brick one voxel wide, and each of its voxels
// reads the volume itself.
template <class From, class Sink>
struct by_far_voxels {
  static constexpr int blocks = 0;
  static constexpr int layers = tuning::brick_layers;
  static constexpr int rows = tuning::max_brick_rows;

  Sink sink;
  From from;
  brick_tiling tiling{{layers, rows, 1}, from.shape()};

  __device__ void run(tile_grid const& grid) const {
    if (grid.tile().row >= grid.tiles.rows) return;
    index3 const corner = tiling.corner(layers, rows, 1, grid.tile(), thread_id());
    writer<Sink> out(sink);
#pragma unroll 1
    for (int i = 0; i < layers * rows; ++i) {
      index3 const at{corner.layer + i / rows, corner.row + i % rows, corner.col};
      if (at.layer < from.shape().layers && at.row < from.shape().rows &&
          at.col < from.shape().cols) {
        out.put(stacked(at, from.shape()), from.template compute<Sink>(from.in_volume(at)));
      }
    }
    out.close(grid.tile_number());
  }
};

template <class Call, class Source, class Reach, class F, class Sink>
void run_stencil3(Call const& call, gpu const& ex, volume_source<Source, Reach, F> const& from,
                  Sink const& sink) {
  if (count_of(from.shape()) == 0) return detail::drain_nothing(call, ex, sink);
  auto const drain_by = [&](auto const& body) {
    detail::drain(call, ex, body, body.tiling.tiles());
  };
  if constexpr (
      brick_plan<Reach, typename value_types<Source>::type, typename Sink::stored_bytes>.cols !=
      0) {
    using bricks = by_bricks<Source, Reach, F, Sink>;
    if (bricks::applies(from.volume)) return drain_by(bricks{sink, from});
  }
  drain_by(by_far_voxels<volume_source<Source, Reach, F>, Sink>{sink, from});
}

}  // namespace furrow::detail::inline FURROW_MODE
