// What each sink does with a warp's tested items. `pack` runs before their position in the output
// is known, and so overlaps the look-back; `store` runs after it.
#pragma once

#include <furrow/engine/compact/pack.cuh>
#include <furrow/engine/compact/sinks.hpp>
#include <furrow/engine/compact/warp_items.cuh>

namespace furrow::detail::inline FURROW_MODE {

// The items of a warp that go to each side.
template <int Sides, class Masks>
struct warp_selection {
  Masks marked[Sides];
  int count[Sides];

  __device__ warp_selection(Masks const& present, Masks const& kept) {
    marked[kept_side] = kept;
    count[kept_side] = kept.warp_count();
    if constexpr (Sides == 2) {
      marked[rejected_side] = present.without(kept);
      count[rejected_side] = marked[rejected_side].warp_count();
    }
  }
};

// How many of `count` items fit into an output from index `first` on.
__device__ inline int items_that_fit(int count, index_t first, index_t capacity) {
  return static_cast<int>(clamp(capacity - first, 0, count));
}

template <class Tile, class Sink>
struct sink_steps;

template <class Tile>
struct sink_steps<Tile, null_sink> {
  using selection = warp_selection<1, typename Tile::masks>;
  static constexpr bool packs_bytes = false;

  __device__ static void pack(auto const&... /*nothing*/) {}
  __device__ static void store(auto const&... /*nothing*/) {}
};

template <class Tile, class Index>
struct sink_steps<Tile, index_sink<Index>> {
  using selection = warp_selection<1, typename Tile::masks>;
  static constexpr bool packs_bytes = false;

  __device__ static void pack(Tile const& tile, selection const& selected) {
    if (selected.count[kept_side] != 0) detail::list_round(tile, selected.marked[kept_side], 0);
  }

  __device__ static void store(index_sink<Index> const& sink, Tile const& tile,
                               selection const& selected, index_t kept_before) {
    detail::for_each_round(
        tile, selected.marked[kept_side],
        items_that_fit(selected.count[kept_side], kept_before, sink.capacity),
        /*has_first_round=*/true, [&](int first, aliasing_word<2> const* offsets, int count) {
#pragma unroll 1
          for (int i = lane_id(); i < count; i += warp_size) {
            sink.write(kept_before + first + i, tile.item_index(offsets[i].bits));
          }
        });
  }
};

template <class Tile, rejects Rejects, class... Ts>
struct sink_steps<Tile, item_sink<Rejects, Ts...>> {
  using sink_type = item_sink<Rejects, Ts...>;
  using selection = warp_selection<sink_type::sides, typename Tile::masks>;
  static constexpr bool packs_bytes = (packs_by_word<Ts, Tile::length> || ...);

  __device__ static void pack(Tile const& tile, selection const& selected) {
    if constexpr (staged_count != 0) {
      pack_members(tile, selected, members<true>{});
    } else if (selected.count[kept_side] != 0) {
      detail::list_round(tile, selected.marked[kept_side], 0);
    }
  }

  __device__ static void store(sink_type const& sink, Tile const& tile, selection const& selected,
                               index_t kept_before) {
    auto const each_side = [&](auto visit) {
      visit(kept_side, kept_before);
      if constexpr (sink_type::sides == 2) {
        visit(rejected_side, sink.start(rejected_side) + tile.items_before() - kept_before);
      }
    };
    // Listing items overwrites those that are staged, which therefore go first.
    if constexpr (staged_count != 0) {
      each_side([&](int side, index_t first) {
        store_staged(sink, tile, selected, side, first, members<true>{});
      });
    }
    if constexpr (staged_count != sizeof...(Ts)) {
      each_side([&](int side, index_t first) {
        store_listed(sink, tile, selected, side, first, members<false>{});
      });
    }
  }

 private:
  static constexpr std::size_t first_leaf = first_item<typename Tile::source_type, sink_type>;

  // The members of an item that are staged, or the others.
  template <bool Staged>
  using members =
      typename Tile::template select<Staged, first_leaf, std::index_sequence_for<Ts...>>;
  static constexpr std::size_t staged_count = members<true>::size();

  template <std::size_t... I>
  __device__ static void pack_members(Tile const& tile, selection const& selected,
                                      std::index_sequence<I...> /*members*/) {
    auto const& kept = selected.marked[kept_side];
    if constexpr (sink_type::sides == 2) {
      (detail::pack_both<first_leaf + I>(tile, kept, selected.count[kept_side],
                                         selected.marked[rejected_side]),
       ...);
    } else if (selected.count[kept_side] != 0) {
      int ranks[Tile::depth];
      detail::for_each_rank(kept, 0, [&](int j, int rank) { ranks[j] = rank; });
      (detail::pack_kept<first_leaf + I>(tile, kept, ranks), ...);
    }
  }

  template <std::size_t... I>
  __device__ __forceinline__ static void store_staged(sink_type const& sink, Tile const& tile,
                                                      selection const& selected, int side,
                                                      index_t first,
                                                      std::index_sequence<I...> /*members*/) {
    auto const& to = sink.to[side];
    int const count = items_that_fit(selected.count[side], first, to.capacity);
    int const packed_at = side == kept_side ? 0 : selected.count[kept_side];
    (detail::store_contiguous(detail::item<I>(to.data) + first,
                              tile.template staged_items<first_leaf + I>() + packed_at, count),
     ...);
  }

  template <std::size_t... I>
  __device__ __forceinline__ static void store_listed(sink_type const& sink, Tile const& tile,
                                                      selection const& selected, int side,
                                                      index_t first,
                                                      std::index_sequence<I...> /*members*/) {
    auto const& to = sink.to[side];
    detail::for_each_round(
        tile, selected.marked[side], items_that_fit(selected.count[side], first, to.capacity),
        staged_count == 0 && side == kept_side,
        [&](int rank, aliasing_word<2> const* offsets, int listed) {
          (gather<first_leaf + I>(detail::item<I>(to.data) + first + rank, tile, offsets, listed),
           ...);
        });
  }

  // Computes the listed items, or copies large ones from the input with a word for each lane.
  template <std::size_t Leaf, class T>
  __device__ static void gather(T* to, Tile const& tile, aliasing_word<2> const* offsets,
                                int count) {
    auto const item = [&](int i) {
      return tile.template cursor_at<Leaf>(tile.item_position(offsets[i].bits));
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

// The length of a run is the distance from its start to the next start.
//
// A warp knows the lengths of all its runs but the last, for which it writes minus the start.
// finish_run_lengths then adds the next start, which a later warp has left in its warp_runs.
template <class Tile, class Length, class Items>
struct sink_steps<Tile, run_sink<Length, Items>> : sink_steps<Tile, Items> {
  using typename sink_steps<Tile, Items>::selection;

  __device__ static void store(run_sink<Length, Items> const& sink, Tile const& tile,
                               selection const& selected, index_t kept_before) {
    sink_steps<Tile, Items>::store(sink, tile, selected, kept_before);

    int const runs = selected.count[kept_side];
    index_t const first_item = tile.items_before();
    warp_runs& record = sink.runs_of_warp[tile.index()];
    if (lane_id() == 0) record = {kept_before, 0, runs};
    int last_start = 0;
    detail::for_each_dense_round(
        tile, selected.marked[kept_side], runs,
        [&](int first, aliasing_word<2> const* offsets, int count) {
          auto const start = [&](int i) {
            int const offset = offsets[i].bits;
            return tile.is_full() ? offset : static_cast<int>(tile.item_index(offset) - first_item);
          };
          if (lane_id() == 0 && first == 0) record.start = first_item + start(0);
          if (lane_id() == 0 && first != 0)
            sink.set_length(kept_before + first - 1, start(0) - last_start);
          last_start = start(count - 1);
          Length* const to = sink.lengths + kept_before + first;
          int const stored = items_that_fit(count - 1, kept_before + first, sink.lengths_capacity);
          if (tile.is_full()) {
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
