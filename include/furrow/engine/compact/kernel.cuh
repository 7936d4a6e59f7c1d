// The compaction on the GPU: its kernel, and the host code that launches it. It is a single pass,
// in which a block takes a tile and each of its warps a range of consecutive items.
#pragma once

#include <furrow/engine/compact/sink_steps.cuh>
#include <furrow/engine/copy.hpp>

namespace furrow::detail::tuning {
// Blocks per SM. Other blocks hide the latency of a look-back, so each is the most that the
// kernel's registers allow.
inline constexpr int one_side_blocks = 6;  // with one output
inline constexpr int two_side_blocks = 4;  // with two
inline constexpr int byte_run_blocks = 5;  // for the lengths of runs of bytes
inline constexpr int mask_blocks = 5;      // for a bit mask
// A full tile of items of up to short_item_bytes has a latency that a short input cannot hide.
// These are the most items for each output, and the most bits of a mask, that take the short tiles.
inline constexpr int short_item_bytes = 2;
inline constexpr index_t short_list_items = 1 << 20;
inline constexpr index_t short_mask_bits = 1 << 23;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

using count_look_back = look_back<index_t, add_counts>;

// A source, cut into tiles.
template <class Source, int ThreadBytes>
struct tiled_source {
  using items_type = warp_items<Source, ThreadBytes>;
  static constexpr int tile_packets = warps_per_block * items_type::packets;

  Source from;
  packet_layout layout;
  index_t tiles;  // at least one, which writes the total of an empty input

  // The last tile that holds items. Of a counted input, only the device knows `cols`.
  [[nodiscard]] __device__ index_t last_tile([[maybe_unused]] index_t cols) const {
    if constexpr (Source::is_counted) {
      return max<index_t>(cols + items_type::row_padding(from.leaves, 0) - 1, 0) /
             (tile_packets * items_type::length);
    } else {
      return tiles - 1;
    }
  }
};

// Why in place is safe: a tile writes no item beyond where it read it, so only over its own input
// and that of earlier tiles. It writes after it has seen a count that covers every earlier tile,
// and a tile publishes its count only when all its input is in shared memory. The fences make that
// chain one of releases and acquires.
template <class Source, class Sink, int ThreadBytes>
struct compaction_kernel {
  using items_type = warp_items<Source, ThreadBytes>;
  using steps = sink_steps<items_type, Sink>;
  static constexpr int blocks_per_sm = tile_queue<Source::is_counted>::blocks_per_sm(
      Sink::sides == 2                                     ? tuning::two_side_blocks
      : takes_lengths<Sink> && items_type::item_bytes == 1 ? tuning::byte_run_blocks
      : std::is_same_v<Source, mask_source>                ? tuning::mask_blocks
                                                           : tuning::one_side_blocks);

  tiled_source<Source, ThreadBytes> input;
  Sink sink;
  count_look_back status;
  totals counts;
  tile_queue<Source::is_counted> queue;

  __device__ __forceinline__ void run(tile_grid const& /*grid*/) const {
    if (!detail::check_positions(input.from)) return;
    index_t const cols = input.from.over.cols();
    index_t const last_tile = input.last_tile(cols);
    queue.for_each(last_tile, [&](index_t tile) { compact_tile(tile, last_tile, cols); });
  }

 private:
  // Each kernel declares its own. Under -G, ptxas puts a variable that two kernels share in front
  // of the shared memory of all others, which then exceed the limit.
  struct alignas(tuning::max_packet_bytes) shared_memory {
    unsigned char of_warp[warps_per_block][items_type::shared_bytes];
  };

  __device__ __forceinline__ void compact_tile(index_t tile, index_t last_tile,
                                               index_t cols) const {
    __shared__ shared_memory shared;
    __shared__ index_t kept_before_tile;
    items_type const items = items_of_warp(tile, cols, shared);
    if constexpr (steps::packs_bytes) prepare_byte_packings();

    auto const present = items.load();
    typename steps::selection const selected(
        present, items.template test<tested_leaves<Source, Sink>>(present));
    block_sums const kept = sum_over_warps(selected.count[kept_side]);
    if (thread_id() == 0) publish(tile, tile_state::own, kept.total);

    steps::pack(items, selected);  // while the earlier tiles publish their counts

    if (warp_id() == 0) {
      index_t const before = await_count_before(tile);
      if (lane_id() == 0) {
        publish(tile, tile_state::running, before + kept.total);
        kept_before_tile = before;
        if (tile == last_tile) {
          counts.write(sink, before + kept.total, input.from.over.rows() * cols);
        }
      }
    }
    __syncthreads();

    steps::store(sink, items, selected, kept_before_tile + kept.before_warp);
  }

  [[nodiscard]] __device__ items_type items_of_warp(index_t tile, index_t cols,
                                                    shared_memory& shared) const {
    return {input.from, input.layout, cols, tile * warps_per_block + warp_id(),
            shared.of_warp[warp_id()]};
  }

  // In place, this releases the tile's loads, and what any lane acquired in the look-back.
  __device__ __forceinline__ void publish(index_t tile, tile_state state, index_t count) const {
    if (sink.in_place) fence_acquire_release();
    status.publish(tile, state, count);
  }

  // The look-back, by a whole warp. In place, it acquires the loads of all earlier tiles.
  [[nodiscard]] __device__ __forceinline__ index_t await_count_before(index_t tile) const {
    index_t const before = status.before(tile, 0);
    if (sink.in_place) {
      fence_acquire_release();
      __syncwarp();
    }
    return before;
  }
};

// Completes the length of each warp's last run, by adding where the next run starts. A grid-stride
// loop over the warps of the compaction, since only the device knows how many a counted input has.
template <class Input, class Sink>
struct finish_run_lengths {
  Input input;
  Sink sink;
  index_t threads;

  __device__ void operator()(index_t thread) const {
    index_t const cols = input.from.over.cols();
    index_t const warps = (input.last_tile(cols) + 1) * warps_per_block;
    for (index_t warp = thread; warp < warps; warp += threads) {
      warp_runs const runs = sink.runs_of_warp[warp];
      if (runs.count != 0 && runs.rank != 0) sink.add_to_length(runs.rank - 1, runs.start);
      if (warp == warps - 1 && runs.rank + runs.count != 0) {
        sink.add_to_length(runs.rank + runs.count - 1, input.from.over.rows() * cols);
      }
    }
  }
};

template <int ThreadBytes, class Source>
tiled_source<Source, ThreadBytes> tile_source(char const* function, Source from) {
  constexpr int tile_packets = tiled_source<Source, ThreadBytes>::tile_packets;
  if (from.over.bound.cols == 0) from.over.bound.rows = 0;
  packet_layout const layout = warp_items<Source, ThreadBytes>::layout_of(from);
  if (from.over.rows() > index_t{max_grid.x} * tile_packets / layout.per_row()) {
    refuse_input_size(function, from.over.bound);
  }
  return {from, layout,
          max<index_t>(ceil_div(from.over.rows() * layout.per_row(), tile_packets), 1)};
}

// Stores the flags as a bit mask. The look-back's status follows the bits, so that one allocation
// and one memset serve both. A mask can therefore be compacted only once.
template <class Call, class Source>
mask_source as_bit_mask(Call const& call, gpu const& ex, Source const& flags,
                        scratch_arena<gpu>& scratch) {
  index_t const words =
      round_up(ceil_div(flags.size(), 8), tuning::status_alignment) / size_of<mask_word>;
  mask_source const mask{{{1, flags.size()}}, {}, {}};
  index_t const max_tiles = detail::tile_source<tuning::short_thread_bytes>(call.name, mask).tiles;
  auto const memory = scratch.make_zeroed<mask_word>(
      {1, words + max_tiles * count_look_back::bytes_per_tile / size_of<mask_word>});
  detail::run_map(call, ex, flags, mask_sink{memory.data, face(flags.given_shape())});
  return {mask.over, detail::tuple_of(detail::as_input(memory)), {memory.data + words}};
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

// The items and keys of a source whose items are lazy, without its predicate.
template <class Source>
auto lazy_items_of(Source const& from) {
  return detail::source_of_members<Source::in_rows>(from.over, from.leaves, from.project.each);
}

// The same flags from a source that the kernel can load. Stencils store their flags as a bit mask,
// unless their values are the items. Such values are stored in scratch, as are computed items that
// are too large to be staged.
template <class Call, class Source>
auto ready_to_compact([[maybe_unused]] Call const& call, [[maybe_unused]] gpu const& ex,
                      Source const& flags, [[maybe_unused]] scratch_arena<gpu>& scratch) {
  if constexpr (!is_staging<Source>) {
    if constexpr (Source::has_stages) {
      return detail::as_bit_mask(call, ex, flags, scratch);
    } else {
      return flags;
    }
  } else if constexpr (!warp_items<Source, tuning::compact_thread_bytes>::too_large) {
    return detail::without_stages(call, ex, flags, scratch);
  } else {
    auto const items = detail::stored(call, ex, detail::lazy_items_of(flags), scratch);
    return detail::make_source<Source::in_rows>(flags.over, items.leaves, flags.project.test);
  }
}

template <int ThreadBytes, class Call, class Source, class Sink>
void enqueue_compaction(Call const& call, gpu const& ex, Source const& from, Sink sink,
                        totals counts) {
  auto const input = detail::tile_source<ThreadBytes>(call.name, from);
  constexpr bool is_mask = std::is_same_v<Source, mask_source>;
  tile_scratch<Source::is_counted> const scratch(
      call.name, ex,
      is_mask || input.tiles == 1 ? 0 : input.tiles * count_look_back::bytes_per_tile);
  void* status = scratch.data();
  if constexpr (is_mask) status = from.project.status;
  auto const compact = [&] {
    compaction_kernel<Source, Sink, ThreadBytes> const body{input, sink, count_look_back(status),
                                                            counts, scratch.queue()};
    detail::enqueue(call, ex, body, body.queue.grid(input.tiles));
  };
  if constexpr (takes_lengths<Sink>) {
    index_t const warps = input.tiles * warps_per_block;
    index_t const threads = min(warps, tuning::persistent_blocks * block_size);
    scratch_buffer const runs(call.name, ex, warps * size_of<warp_runs>);
    sink.runs_of_warp = runs.data<warp_runs>();
    compact();
    using finish = finish_run_lengths<tiled_source<Source, ThreadBytes>, Sink>;
    detail::enqueue_for_each(call, ex, threads, finish{input, sink, threads});
  } else {
    compact();
  }
}

template <class Call, class Source, class Sink>
void compact_source(Call const& call, gpu const& ex, Source from, Sink const& sink, totals counts) {
  using shape = warp_items<Source, tuning::compact_thread_bytes>;
  device_scope const scope(call.name, device_of(ex));

  // Large items are read again after the look-back, when a later tile may have overwritten them.
  scratch_arena<gpu> copies(call.name, ex);
  if constexpr (shape::too_large && Sink::members != 0) {
    if (sink.in_place) detail::read_from_copy(call.name, ex, from, copies);
  }
  from.over = detail::merge_rows(from.over, from.leaves);

  // A short input of small items takes short tiles, unless it would fit a single full tile and so
  // need no scratch. A short mask always does, since it comes with their scratch.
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

struct count_mask_bits {
  __device__ int operator()(mask_word word) const { return __popc(word.bits); }
};

template <class Call, class Source>
void count_source(Call const& call, gpu const& ex, Source const& from, index_t* total) {
  device_scope const scope(call.name, device_of(ex));
  if constexpr (finds_runs<Source>) {
    // The test reads the previous item too, which only the compaction kernel provides.
    scratch_arena<gpu> scratch(call.name, ex);
    auto items = detail::ready_to_compact(call, ex, from, scratch);
    items.over = detail::merge_rows(items.over, items.leaves);
    detail::enqueue_compaction<tuning::compact_thread_bytes>(call, ex, items, null_sink{}, {total});
  } else if constexpr (std::is_same_v<Source, mask_source>) {
    extent const words{{1, ceil_div(from.size(), 8 * size_of<mask_word>)}};
    detail::walk_count(call, ex, detail::make_source<2>(words, from.leaves, count_mask_bits{}),
                       count_sink<as_value<int>>{total});
  } else if constexpr (is_staging<Source>) {
    auto const flags =
        detail::projected<gpu>(call.name, detail::lazy_items_of(from), from.project.test);
    detail::walk_count(call, ex, flags, count_sink<>{total});
  } else {
    count_sink<> const sink{total};
    detail::evaluate_into(call, ex, from, sink,
                          [&](auto const& flags) { detail::walk_count(call, ex, flags, sink); });
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
