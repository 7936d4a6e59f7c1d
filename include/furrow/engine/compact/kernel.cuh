// The compaction engine on the GPU: one pass, in which a block takes a tile and each of its warps a
// run of consecutive items.
#pragma once

#include <cuda_runtime.h>

#include <furrow/block/look_back.cuh>
#include <furrow/block/warp.cuh>
#include <furrow/engine/compact/sink_steps.cuh>
#include <furrow/engine/compact/sinks.hpp>
#include <furrow/engine/compact/warp_items.cuh>
#include <furrow/engine/copy.hpp>
#include <furrow/engine/scratch.hpp>
#include <furrow/engine/tiling.hpp>
#include <furrow/runtime/buffer.hpp>
#include <furrow/runtime/enqueue.hpp>
#include <type_traits>

namespace furrow::detail::tuning {
// Items this small take such a tile longer than an input of up to so many, for each side, can hide.
inline constexpr int short_item_bytes = 2;
inline constexpr index_t short_list_items = 1 << 20;
// The words of a bit mask that a thread takes, or of a short one, and how many bits a warp lists at
// once.
inline constexpr index_t short_mask_bits = 1 << 23;
// Other blocks hide the wait of a look-back, so an SM gets as many as the registers allow.
inline constexpr int two_side_blocks = 4;
inline constexpr int byte_run_blocks = 5;  // for the lengths of runs of bytes
}  // namespace furrow::detail::tuning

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
    return max<index_t>(cols + items_type::row_skew(from.leaves, 0) - 1, 0) /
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
struct compaction_kernel {
  using input_type = tiled_source<Source, ThreadBytes>;
  static constexpr int blocks_per_sm = input_type::queue_type::blocks_per_sm(min(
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
  static constexpr int blocks_per_sm =
      input_type::queue_type::blocks_per_sm(input_type::items_type::most_blocks);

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
  static constexpr int blocks_per_sm = 0;

  index_t const* sum;
  index_t* total;

  __device__ void run(tile_grid const& /*grid*/) const {
    if (thread_id() == 0) *total = *sum;
  }
};

// Queues a compaction or a count on the GPU: the grid, the scratch and the launch.

template <int ThreadBytes, class Source>
tiled_source<Source, ThreadBytes> tile_source(char const* function, Source from) {
  constexpr int tile_slots = tiled_source<Source, ThreadBytes>::tile_slots;
  if (from.over.bound.cols == 0) from.over.bound.rows = 0;
  slot_layout const layout = warp_shape<staged_tuple<Source>, ThreadBytes>::layout_of(from);
  if (from.over.rows() > index_t{max_grid.x} * tile_slots / layout.per_row()) {
    refuse_input_size(function, from.over.bound);
  }
  return {from, layout, max<index_t>(ceil_div(from.over.rows() * layout.per_row(), tile_slots), 1)};
}

// A mask has the look-back's status behind its bits, so that one allocation and one clearing serve
// both. It can therefore be compacted only once.
constexpr index_t words_before_status(index_t bits) {
  return round_up(ceil_div(bits, 8), tuning::status_alignment) / size_of<mask_word>;
}

template <class Call, class Source>
mask_source as_bit_mask(Call const& call, gpu const& ex, Source const& verdicts,
                        scratch_arena<gpu>& scratch) {
  auto const mask_in = [&](plane<mask_word> words) {
    return detail::source_of_leaves({1, verdicts.size()}, detail::as_input(words));
  };
  index_t const most_tiles =
      detail::tile_source<tuning::short_thread_bytes>(call.name, mask_in({})).tiles;
  index_t const status_words = most_tiles * count_look_back::bytes_per_tile / size_of<mask_word>;
  auto const words =
      scratch.make_zeroed<mask_word>({1, words_before_status(verdicts.size()) + status_words});
  detail::run_map(call, ex, verdicts, mask_sink{words.data, face(verdicts.given_shape())});
  return mask_in(words);
}

// Points `from` at a copy of its leaves.
template <class Source>
void read_from_copy(char const* function, gpu const& ex, Source& from,
                    scratch_arena<gpu>& scratch) {
  from.leaves = detail::map_items(from.leaves, [&]<class Leaf>(Leaf const& original) {
    auto const copy = scratch.make<typename Leaf::value_type>(from.given_shape());
    detail::copy_plane<true>(function, ex, from.given_shape(), original, copy);
    return detail::as_input(copy);
  });
}

// The same verdicts from a source that the kernel can load. Stencils give theirs as a bit each,
// unless their values are items. Those go through memory, as do computed items too large to be
// staged.
template <class Call, class Source>
auto ready_to_compact([[maybe_unused]] Call const& call, [[maybe_unused]] gpu const& ex,
                      Source const& verdicts, [[maybe_unused]] scratch_arena<gpu>& scratch) {
  if constexpr (!is_staging<Source>) {
    if constexpr (Source::has_stencils) {
      return detail::as_bit_mask(call, ex, verdicts, scratch);
    } else {
      return verdicts;
    }
  } else if constexpr (!warp_shape<staged_tuple<Source>, tuning::compact_thread_bytes>::too_large) {
    return detail::without_stencils(call, ex, verdicts, scratch);
  } else {
    auto const values = detail::source_of_members<Source::in_rows>(verdicts.over, verdicts.leaves,
                                                                   verdicts.project.each);
    return detail::make_source<Source::in_rows>(
        verdicts.over, detail::stored(call, ex, values, scratch).leaves, verdicts.project.test);
  }
}

template <int ThreadBytes, class Call, class Source, class Sink>
void enqueue_compaction(Call const& call, gpu const& ex, Source const& from, Sink const& sink,
                        totals counts) {
  auto const input = detail::tile_source<ThreadBytes>(call.name, from);
  constexpr bool is_mask = std::is_same_v<Source, mask_source>;
  tile_scratch<Source::is_counted> const scratch(
      call.name, ex,
      is_mask || input.tiles == 1 ? 0 : input.tiles * count_look_back::bytes_per_tile);
  void* status = scratch.data();
  if constexpr (is_mask) {
    status = const_cast<mask_word*>(detail::item<0>(from.leaves).data) +
             words_before_status(from.size());
  }
  detail::with_seams(call, ex, input, sink, [&](Sink const& ready) {
    compaction_kernel<Source, Sink, ThreadBytes> const body{input, ready, count_look_back(status),
                                                            counts, scratch.queue()};
    detail::enqueue(call, ex, body, body.queue.grid(input.tiles));
  });
}

template <class Call, class Source, class Sink>
void compact_source(Call const& call, gpu const& ex, Source from, Sink const& sink, totals counts) {
  using shape = warp_shape<staged_tuple<Source>, tuning::compact_thread_bytes>;
  device_scope const scope(call.name, device_of(ex));

  // Large items are read again after the look-back, when a later tile may have overwritten them.
  scratch_arena<gpu> copies(call.name, ex);
  if constexpr (shape::too_large && Sink::members != 0) {
    if (sink.in_place) detail::read_from_copy(call.name, ex, from, copies);
  }
  from.over = detail::merge_rows(from.over, from.leaves);

  // A short list of small items takes smaller tiles, unless only they would need scratch. A short
  // mask always does: it has their scratch already.
  if constexpr (shape::staged && shape::item_bytes <= tuning::short_item_bytes) {
    if (is_small_work(from.shape(), Sink::sides * tuning::short_list_items) &&
        (from.size() > warps_per_block * shape::items ||
         detail::tile_source<tuning::short_thread_bytes>(call.name, from).tiles == 1)) {
      return detail::enqueue_compaction<tuning::short_thread_bytes>(call, ex, from, sink, counts);
    }
  } else if constexpr (std::is_same_v<Source, mask_source>) {
    if (is_small_work(from.shape(), tuning::short_mask_bits)) {
      return detail::enqueue_compaction<tuning::short_thread_bytes>(call, ex, from, sink, counts);
    }
  }
  detail::enqueue_compaction<tuning::compact_thread_bytes>(call, ex, from, sink, counts);
}

template <class Call, class Source>
void count_source(Call const& call, gpu const& ex, Source from, index_t* total) {
  device_scope const scope(call.name, device_of(ex));
  from.over = detail::merge_rows(from.over, from.leaves);
  auto const input = detail::tile_source<tuning::compact_thread_bytes>(call.name, from);
  // Tiles add to scratch rather than to `total`, which may lie across the bus in pinned memory.
  tile_scratch<Source::is_counted> const scratch(call.name, ex,
                                                 input.tiles == 1 ? 0 : size_of<index_t>);
  tally<Source> const body{input,
                           input.tiles == 1 ? total : reinterpret_cast<index_t*>(scratch.data()),
                           scratch.queue()};
  detail::enqueue(call, ex, body, body.queue.grid(input.tiles));
  if (input.tiles != 1) detail::enqueue(call, ex, report_tally{body.total, total}, {1, 1});
}

}  // namespace furrow::detail::inline FURROW_MODE
