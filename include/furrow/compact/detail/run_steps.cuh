// The lengths of runs on the GPU: each is the distance from its start to the next.
//
// A warp knows those of all its runs but the last, for which it writes minus the start. A second,
// small kernel then adds the next start, which a later warp has left in its run_seam.
#pragma once

#include <cuda_runtime.h>

#include <furrow/compact/detail/runs.hpp>
#include <furrow/compact/detail/sink_steps.cuh>
#include <furrow/core/detail/buffer.hpp>
#include <furrow/kernel/enqueue.cuh>
#include <furrow/kernel/scratch_buffer.hpp>

namespace furrow::detail::inline FURROW_MODE {

template <class Source, int ThreadBytes, class Length, class... Ts>
struct sink_steps<Source, ThreadBytes, run_sink<Length, Ts...>>
    : sink_steps<Source, ThreadBytes, item_sink<rejects::dropped, Ts...>> {
  using item_steps = sink_steps<Source, ThreadBytes, item_sink<rejects::dropped, Ts...>>;
  using typename item_steps::items_type;
  using typename item_steps::verdict_type;

  __device__ static void store(run_sink<Length, Ts...> const& sink, items_type const& share,
                               verdict_type const& tested, index_t kept_before) {
    item_steps::store(sink, share, tested, kept_before);

    int const runs = tested.count[kept_side];
    index_t const first_item = share.items_before();
    run_seam& seam = sink.seams[share.index()];
    if (lane_id() == 0) seam = {kept_before, 0, runs};
    int last_start = 0;
    detail::for_each_quick_round(
        share, tested.marked[kept_side], runs,
        [&](int first, aliasing_word<2> const* offsets, int count) {
          auto const start = [&](int i) {
            int const offset = offsets[i].bits;
            return share.is_whole() ? offset
                                    : static_cast<int>(share.item_index(offset) - first_item);
          };
          if (lane_id() == 0 && first == 0) seam.start = first_item + start(0);
          if (lane_id() == 0 && first != 0)
            sink.set_length(kept_before + first - 1, start(0) - last_start);
          last_start = start(count - 1);
          Length* const to = sink.lengths + kept_before + first;
          int const stored = fitting(count - 1, kept_before + first, sink.lengths_capacity);
          if (share.is_whole()) {
            detail::store_by_line(to, stored, [&](int i) {
              to[i] = static_cast<Length>(offsets[i + 1].bits - offsets[i].bits);
            });
          } else {
#pragma unroll 1
            for (int i = lane_id(); i < stored; i += warp_size)
              to[i] = static_cast<Length>(start(i + 1) - start(i));
          }
        });
    if (lane_id() == 0 && runs != 0)
      sink.set_length(kept_before + runs - 1, -(first_item + last_start));
  }
};

template <class Input, class Sink>
struct close_seams {
  static constexpr int blocks = 0;

  Input input;
  Sink sink;

  __device__ void run(tile_grid const& grid) const {
    index_t const cols = input.from.over.cols();
    index_t const warps = (input.last_tile(cols) + 1) * warps_per_block;
    for (index_t warp = grid.tile().col * block_size + thread_id(); warp < warps;
         warp += grid.tiles.cols * block_size) {
      run_seam const seam = sink.seams[warp];
      if (seam.runs != 0 && seam.rank != 0) sink.add_to_length(seam.rank - 1, seam.start);
      if (warp == warps - 1 && seam.rank + seam.runs != 0) {
        sink.add_to_length(seam.rank + seam.runs - 1, input.from.over.rows() * cols);
      }
    }
  }
};

// Calls enqueue(the sink, with room for its seams if it has any), and then closes those.
template <class Call, class Input, class Sink, class Enqueue>
void with_seams([[maybe_unused]] Call const& call, [[maybe_unused]] gpu const& ex,
                [[maybe_unused]] Input const& input, Sink sink, Enqueue enqueue) {
  if constexpr (takes_lengths<Sink>) {
    index_t const warps = input.tiles * warps_per_block;
    scratch_buffer const seams(call.name, ex, warps * size_of<run_seam>);
    sink.seams = seams.data<run_seam>();
    enqueue(sink);
    detail::enqueue(call, ex, close_seams<Input, Sink>{input, sink},
                    {1, lesser(ceil_div(warps, block_size), tuning::looping_blocks)});
  } else {
    enqueue(sink);
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
