// What each sink does with a warp's tested items. `pack` runs before their place in the output is
// known, and so overlaps the wait for it; `store` runs after.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/engine/compact/pack.cuh>
#include <furrow/engine/compact/sinks.hpp>
#include <furrow/engine/compact/warp_items.cuh>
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

template <class Tile, class Sink>
struct sink_steps;

template <class Tile>
struct sink_steps<Tile, null_sink> {
  using verdict_type = verdict<1, typename Tile::masks>;
  static constexpr bool packs_bytes = false;

  __device__ static void pack(auto const&... /*nothing*/) {}
  __device__ static void store(auto const&... /*nothing*/) {}
};

template <class Tile, class Index>
struct sink_steps<Tile, index_sink<Index>> {
  using verdict_type = verdict<1, typename Tile::masks>;
  static constexpr bool packs_bytes = false;

  __device__ static void pack(Tile const& share, verdict_type const& tested) {
    if (tested.count[kept_side] != 0) detail::list_round(share, tested.marked[kept_side], 0);
  }

  __device__ static void store(index_sink<Index> const& sink, Tile const& share,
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

template <class Tile, rejects Rejects, class... Ts>
struct sink_steps<Tile, item_sink<Rejects, Ts...>> {
  using sink_type = item_sink<Rejects, Ts...>;
  using verdict_type = verdict<sink_type::sides, typename Tile::masks>;
  static constexpr bool packs_bytes = (packs_by_word<Ts, Tile::length> || ...);

  __device__ static void pack(Tile const& share, verdict_type const& tested) {
    if constexpr (staged_count != 0) {
      pack_members(share, tested, members<true>{});
    } else if (tested.count[kept_side] != 0) {
      detail::list_round(share, tested.marked[kept_side], 0);
    }
  }

  __device__ static void store(sink_type const& sink, Tile const& share, verdict_type const& tested,
                               index_t kept_before) {
    auto const each_side = [&](auto visit) {
      visit(kept_side, kept_before);
      if constexpr (sink_type::sides == 2) {
        visit(rejected_side, sink.start(rejected_side) + share.items_before() - kept_before);
      }
    };
    // Listing items overwrites those that are staged, which therefore go first.
    if constexpr (staged_count != 0) {
      each_side([&](int side, index_t first) {
        store_staged(sink, share, tested, side, first, members<true>{});
      });
    }
    if constexpr (staged_count != sizeof...(Ts)) {
      each_side([&](int side, index_t first) {
        store_listed(sink, share, tested, side, first, members<false>{});
      });
    }
  }

 private:
  static constexpr std::size_t first_leaf = first_item<typename Tile::source_type, sink_type>;

  // Those that are staged, or the others.
  template <bool Staged>
  using members =
      typename Tile::template select<Staged, first_leaf, std::index_sequence_for<Ts...>>;
  static constexpr std::size_t staged_count = members<true>::size();

  template <std::size_t... I>
  __device__ static void pack_members(Tile const& share, verdict_type const& tested,
                                      std::index_sequence<I...> /*members*/) {
    auto const& kept = tested.marked[kept_side];
    if constexpr (sink_type::sides == 2) {
      (detail::pack_both<first_leaf + I>(share, kept, tested.count[kept_side],
                                         tested.marked[rejected_side]),
       ...);
    } else if (tested.count[kept_side] != 0) {
      item_ranks<Tile::length, Tile::depth> const ranks(kept);
      (detail::pack_kept<first_leaf + I>(share, kept, ranks), ...);
    }
  }

  template <std::size_t... I>
  __device__ __forceinline__ static void store_staged(sink_type const& sink, Tile const& share,
                                                      verdict_type const& tested, int side,
                                                      index_t first,
                                                      std::index_sequence<I...> /*members*/) {
    auto const& to = sink.to[side];
    int const count = fitting(tested.count[side], first, to.capacity);
    int const packed_at = side == kept_side ? 0 : tested.count[kept_side];
    (detail::store_run(detail::item<I>(to.data) + first,
                       share.template staged_items<first_leaf + I>() + packed_at, count),
     ...);
  }

  template <std::size_t... I>
  __device__ __forceinline__ static void store_listed(sink_type const& sink, Tile const& share,
                                                      verdict_type const& tested, int side,
                                                      index_t first,
                                                      std::index_sequence<I...> /*members*/) {
    auto const& to = sink.to[side];
    detail::for_each_round(
        share, tested.marked[side], fitting(tested.count[side], first, to.capacity),
        staged_count == 0 && side == kept_side,
        [&](int rank, aliasing_word<2> const* offsets, int listed) {
          (gather<first_leaf + I>(detail::item<I>(to.data) + first + rank, share, offsets, listed),
           ...);
        });
  }

  // Computes items, or copies large ones from the input, a word for each lane.
  template <std::size_t Leaf, class T>
  __device__ static void gather(T* to, Tile const& share, aliasing_word<2> const* offsets,
                                int count) {
    auto const item = [&](int i) {
      return share.template cursor_at<Leaf>(share.item_position(offsets[i].bits));
    };
    if constexpr (is_staging<typename Tile::source_type>) {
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

template <class Tile, class Length, class... Ts>
struct sink_steps<Tile, run_sink<Length, Ts...>>
    : sink_steps<Tile, item_sink<rejects::dropped, Ts...>> {
  using item_steps = sink_steps<Tile, item_sink<rejects::dropped, Ts...>>;
  using typename item_steps::verdict_type;

  __device__ static void store(run_sink<Length, Ts...> const& sink, Tile const& share,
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

}  // namespace furrow::detail::inline FURROW_MODE
