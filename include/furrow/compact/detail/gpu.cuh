// Queues a compaction or a count on the GPU: the grid, the scratch and the launch.
#pragma once

#include <cuda_runtime.h>

#include <furrow/compact/detail/bit_mask.cuh>
#include <furrow/compact/detail/kernel.cuh>
#include <furrow/compact/detail/run_steps.cuh>
#include <furrow/core/detail/buffer.hpp>
#include <furrow/kernel/enqueue.cuh>
#include <furrow/kernel/small_work.hpp>
#include <furrow/map/detail/copy_plane.hpp>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

template <int ThreadBytes, class Source>
tiled_source<Source, ThreadBytes> tile_source(char const* function, Source from) {
  constexpr int tile_slots = tiled_source<Source, ThreadBytes>::tile_slots;
  if (from.over.bound.cols == 0) from.over.bound.rows = 0;
  slot_layout const layout = warp_shape<staged_tuple<Source>, ThreadBytes>::layout_of(from);
  if (from.over.rows() > index_t{max_grid.x} * tile_slots / layout.per_row()) {
    refuse_input_size(function, from.over.bound);
  }
  return {from, layout,
          greater<index_t>(ceil_div(from.over.rows() * layout.per_row(), tile_slots), 1)};
}

// A mask has the look-back's status behind its bits, so that one allocation and one clearing serve
// both. It can therefore be compacted only once.
constexpr index_t words_before_status(index_t bits) {
  return round_up(ceil_div(bits, 8), tuning::status_alignment) / size_of<mask_word>;
}

template <class Call, class Source>
mask_source as_bit_mask(Call const& call, gpu const& ex, Source const& verdicts,
                        scratch_planes<gpu>& scratch) {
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
                    scratch_planes<gpu>& scratch) {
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
                      Source const& verdicts, [[maybe_unused]] scratch_planes<gpu>& scratch) {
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
    one_pass<Source, Sink, ThreadBytes> const body{input, ready, count_look_back(status), counts,
                                                   scratch.queue()};
    detail::enqueue(call, ex, body, body.queue.grid(input.tiles));
  });
}

template <class Call, class Source, class Sink>
void compact_source(Call const& call, gpu const& ex, Source from, Sink const& sink, totals counts) {
  using shape = warp_shape<staged_tuple<Source>, tuning::compact_thread_bytes>;
  device_scope const scope(call.name, device_of(ex));

  // Large items are read again after the look-back, when a later tile may have overwritten them.
  scratch_planes<gpu> copies(call.name, ex);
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
