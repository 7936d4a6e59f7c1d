// What each sink does with a warp's tested items. `pack` runs before their place in the output is
// known, and so overlaps the wait for it; `store` runs after.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/engine/compact/pack.cuh>
#include <furrow/engine/compact/sinks.hpp>
#include <furrow/engine/compact/verdicts.hpp>
#include <furrow/engine/compact/warp_items.cuh>
#include <furrow/engine/scratch.hpp>
#include <furrow/runtime/buffer.hpp>
#include <furrow/runtime/enqueue.hpp>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

// The items of a warp that go to each side.
template <int Sides, class Masks>
struct verdict {
  Masks marked[Sides];
  int count[Sides];

  __device__ verdict(Masks const& present, Masks const& kept) {
    marked[kept_side] = kept;
    count[kept_side] = kept.warp_count();
    if constexpr (Sides == 2) {
      marked[rejected_side] = present.without(kept);
      count[rejected_side] = marked[rejected_side].warp_count();
    }
  }
};

// How many of `count` items fit from `first` on.
__device__ inline int fitting(int count, index_t first, index_t capacity) {
  return static_cast<int>(clamp(capacity - first, 0, count));
}

template <class Source, int ThreadBytes, class Sink>
struct sink_steps;

template <class Source, int ThreadBytes, class Index>
struct sink_steps<Source, ThreadBytes, index_sink<Index>> {
  using items_type = warp_items<Source, ThreadBytes>;
  using verdict_type = verdict<1, typename items_type::masks>;
  static constexpr bool packs_bytes = false;

  __device__ static void pack(items_type const& share, verdict_type const& tested) {
    if (tested.count[kept_side] != 0) detail::list_round(share, tested.marked[kept_side], 0);
  }

  __device__ static void store(index_sink<Index> const& sink, items_type const& share,
                               verdict_type const& tested, index_t kept_before) {
    detail::for_each_round(
        share, tested.marked[kept_side],
        fitting(tested.count[kept_side], kept_before, sink.capacity), /*has_first_round=*/true,
        [&](int first, aliasing_word<2> const* offsets, int count) {
#pragma unroll 1
          for (int i = lane_id(); i < count; i += warp_size) {
            sink.write(kept_before + first + i, share.item_index(offsets[i].bits));
          }
        });
  }
};

template <class Source, int ThreadBytes, rejects Rejects, class... Ts>
struct sink_steps<Source, ThreadBytes, item_sink<Rejects, Ts...>> {
  using items_type = warp_items<Source, ThreadBytes>;
  using sink_type = item_sink<Rejects, Ts...>;
  using verdict_type = verdict<sink_type::sides, typename items_type::masks>;
  static constexpr bool packs_bytes = (packs_by_word<Ts, items_type::length> || ...);

  __device__ static void pack(items_type const& share, verdict_type const& tested) {
    if constexpr (staged_count != 0) {
      pack_members(share, tested, members<true>{});
    } else if (tested.count[kept_side] != 0) {
      detail::list_round(share, tested.marked[kept_side], 0);
    }
  }

  __device__ static void store(sink_type const& sink, items_type const& share,
                               verdict_type const& tested, index_t kept_before) {
    auto const each_side = [&](auto visit) {
      visit(kept_side, kept_before);
      if constexpr (sink_type::sides == 2) {
        visit(rejected_side, sink.start(rejected_side) + share.items_before() - kept_before);
      }
    };
    // Listing items overwrites those that are staged, which therefore go first.
    each_side([&](int side, index_t first) {
      store_staged(sink, share, tested, side, first, members<true>{});
    });
    each_side([&](int side, index_t first) {
      store_listed(sink, share, tested, side, first, members<false>{});
    });
  }

 private:
  static constexpr std::size_t first_leaf = first_item<Source, sink_type>;

  // Those that are staged, or the others.
  template <bool Staged>
  using members =
      typename items_type::template select<Staged, first_leaf, std::index_sequence_for<Ts...>>;
  static constexpr std::size_t staged_count = members<true>::size();

  template <std::size_t... I>
  __device__ static void pack_members(items_type const& share, verdict_type const& tested,
                                      std::index_sequence<I...> /*members*/) {
    auto const& kept = tested.marked[kept_side];
    if constexpr (sink_type::sides == 2) {
      (detail::pack_both<first_leaf + I>(share, kept, tested.count[kept_side],
                                         tested.marked[rejected_side]),
       ...);
    } else if (tested.count[kept_side] != 0) {
      item_ranks<items_type::length, items_type::depth> const ranks(kept);
      (detail::pack_kept<first_leaf + I>(share, kept, ranks), ...);
    }
  }

  template <std::size_t... I>
  __device__ __forceinline__ static void store_staged([[maybe_unused]] sink_type const& sink,
                                                      [[maybe_unused]] items_type const& share,
                                                      [[maybe_unused]] verdict_type const& tested,
                                                      [[maybe_unused]] int side,
                                                      [[maybe_unused]] index_t first,
                                                      std::index_sequence<I...> /*members*/) {
    [[maybe_unused]] auto const& to = sink.to[side];
    [[maybe_unused]] int const count = fitting(tested.count[side], first, to.capacity);
    [[maybe_unused]] int const packed_at = side == kept_side ? 0 : tested.count[kept_side];
    (detail::store_run(detail::item<I>(to.data) + first,
                       share.template staged_items<first_leaf + I>() + packed_at, count),
     ...);
  }

  template <std::size_t... I>
  __device__ __forceinline__ static void store_listed([[maybe_unused]] sink_type const& sink,
                                                      [[maybe_unused]] items_type const& share,
                                                      [[maybe_unused]] verdict_type const& tested,
                                                      [[maybe_unused]] int side,
                                                      [[maybe_unused]] index_t first,
                                                      std::index_sequence<I...> /*members*/) {
    if constexpr (sizeof...(I) != 0) {
      auto const& to = sink.to[side];
      detail::for_each_round(share, tested.marked[side],
                             fitting(tested.count[side], first, to.capacity),
                             staged_count == 0 && side == kept_side,
                             [&](int rank, aliasing_word<2> const* offsets, int listed) {
                               (gather<first_leaf + I>(detail::item<I>(to.data) + first + rank,
                                                       share, offsets, listed),
                                ...);
                             });
    }
  }

  // Computes items, or copies large ones from the input, a word for each lane.
  template <std::size_t Leaf, class T>
  __device__ static void gather(T* to, items_type const& share, aliasing_word<2> const* offsets,
                                int count) {
    auto const item = [&](int i) {
      return share.template cursor_at<Leaf>(share.item_position(offsets[i].bits));
    };
    if constexpr (is_staging<Source>) {
#pragma unroll 1
      for (int i = lane_id(); i < count; i += warp_size) detail::put(to + i, item(i)[0]);
    } else {
      constexpr int width = min(align_of<T>, vector_bytes);
      constexpr int words_each = size_of<T> / width;
      for (int i = lane_id(); i < count * words_each; i += warp_size) {
        words_at<width>(to)[i].bits = words_at<width>(item(i / words_each))[i % words_each].bits;
      }
    }
  }
};

// The lengths of runs on the GPU: each is the distance from its start to the next.
//
// A warp knows those of all its runs but the last, for which it writes minus the start. A second,
// small kernel then adds the next start, which a later warp has left in its run_seam.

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
  static constexpr int blocks_per_sm = 0;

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
                    {1, min(ceil_div(warps, block_size), tuning::persistent_blocks)});
  } else {
    enqueue(sink);
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
