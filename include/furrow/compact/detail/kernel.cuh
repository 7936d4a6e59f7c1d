// The compaction engine on the GPU: one pass, in which a block takes a tile and each of its warps a
// run of consecutive items.
#pragma once

#include <cuda_runtime.h>

#include <furrow/compact/detail/sink_steps.cuh>
#include <furrow/compact/detail/sinks.hpp>
#include <furrow/compact/detail/warp_items.cuh>
#include <furrow/kernel/look_back.cuh>
#include <furrow/kernel/tile_queue.cuh>
#include <furrow/kernel/warp.cuh>

namespace furrow::detail::inline FURROW_MODE {

using count_look_back = look_back<index_t, add_counts>;

// A source, with what the host has worked out about it.
template <class Source, int ThreadBytes>
struct tiled_source {
  using items_type = warp_items<Source, ThreadBytes>;
  using queue_type = tile_queue<Source::is_counted>;
  static constexpr int tile_slots = warps_per_block * items_type::slots;

  Source from;
  slot_layout layout;
  index_t tiles;  // at least one, which reports the total even of no items

  // The last tile that a counted input reaches.
  [[nodiscard]] __device__ index_t last_tile(index_t cols) const {
    if (!Source::is_counted) return tiles - 1;
    return greater<index_t>(cols + items_type::row_skew(from.leaves, 0) - 1, 0) /
           (tile_slots * items_type::length);
  }

  // Each kernel has a `shared_memory` of its own. Under -G, ptxas puts one that two kernels share
  // in front of those of all others, which then pass the limit.
  struct alignas(tuning::max_packet_bytes) shared_memory {
    unsigned char of_warp[warps_per_block][items_type::shared_bytes];
  };

  [[nodiscard]] __device__ items_type items_of_warp(index_t tile, index_t cols,
                                                    shared_memory& shared) const {
    return {from, layout, cols, tile * warps_per_block + warp_id(), shared.of_warp[warp_id()]};
  }
};

// Why in place is safe: a tile writes no item beyond where it read it, so only over its own input
// and that of earlier tiles. It writes after it has seen a count that covers every earlier tile,
// and a tile publishes its count only when all its input is in shared memory. The fences make that
// chain one of releases and acquires.
template <class Source, class Sink, int ThreadBytes>
struct one_pass {
  using input_type = tiled_source<Source, ThreadBytes>;
  static constexpr int blocks = input_type::queue_type::blocks(lesser(
      Sink::sides == 2                                                 ? tuning::two_side_blocks
      : takes_lengths<Sink> && input_type::items_type::item_bytes == 1 ? tuning::byte_run_blocks
                                                                       : tuning::one_side_blocks,
      input_type::items_type::most_blocks));

  input_type input;
  Sink sink;
  count_look_back status;
  totals counts;
  typename input_type::queue_type queue;

  __device__ __forceinline__ void run(tile_grid const& /*grid*/) const {
    if (!detail::indices_fit(input.from)) return;
    index_t const cols = input.from.over.cols();
    index_t const last_tile = input.last_tile(cols);
    queue.for_each(last_tile, [&](index_t tile) { take(tile, last_tile, cols); });
  }

 private:
  __device__ __forceinline__ void take(index_t tile, index_t last_tile, index_t cols) const {
    using steps = sink_steps<Source, ThreadBytes, Sink>;
    __shared__ typename input_type::shared_memory shared;
    __shared__ index_t kept_before_tile;

    auto const items = input.items_of_warp(tile, cols, shared);
    if constexpr (steps::packs_bytes) prepare_byte_packings();
    auto const present = items.load();
    typename steps::verdict_type const tested(
        present, items.template test<tested_leaves<Source, Sink>>(present));

    block_sums const kept = sum_over_warps(tested.count[kept_side]);
    if (thread_id() == 0) {
      if (sink.in_place) fence_acquire_release();
      status.publish(tile, tile_state::own, kept.total);
    }

    steps::pack(items, tested);

    if (warp_id() == 0) {
      index_t const before = status.before(tile, 0);
      if (sink.in_place) {
        fence_acquire_release();
        __syncwarp();
      }
      if (lane_id() == 0) {
        if (sink.in_place) fence_acquire_release();  // releases what the other lanes acquired
        status.publish(tile, tile_state::running, before + kept.total);
        kept_before_tile = before;
        if (tile == last_tile) {
          counts.write(sink, before + kept.total, input.from.over.rows() * cols);
        }
      }
    }
    __syncthreads();

    steps::store(sink, items, tested, kept_before_tile + kept.before_warp);
  }
};

// The first half of a compaction. With several tiles, `total` is zero before the launch.
template <class Source>
struct tally {
  using input_type = tiled_source<Source, tuning::compact_thread_bytes>;
  static constexpr int blocks = input_type::queue_type::blocks(input_type::items_type::most_blocks);

  input_type input;
  index_t* total;
  typename input_type::queue_type queue;

  __device__ __forceinline__ void run(tile_grid const& /*grid*/) const {
    if (!detail::indices_fit(input.from)) return;
    index_t const cols = input.from.over.cols();
    queue.for_each(input.last_tile(cols), [&](index_t tile) { take(tile, cols); });
  }

 private:
  __device__ __forceinline__ void take(index_t tile, index_t cols) const {
    __shared__ typename input_type::shared_memory shared;

    auto const items = input.items_of_warp(tile, cols, shared);
    auto const passed = items.template test<staged_tuple<Source>::size>(items.load());
    int const kept = sum_over_warps(passed.warp_count()).total;
    if (thread_id() != 0) return;
    if (input.tiles == 1) {
      *total = kept;
    } else {
      atomicAdd(reinterpret_cast<unsigned long long*>(total),
                static_cast<unsigned long long>(kept));
    }
  }
};

// A kernel rather than a copy, which the body of a conditional graph node may not make to managed
// memory.
struct report_tally {
  static constexpr int blocks = 0;

  index_t const* sum;
  index_t* total;

  __device__ void run(tile_grid const& /*grid*/) const {
    if (thread_id() == 0) *total = *sum;
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
