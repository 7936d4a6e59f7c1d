// What each sink does with a warp's tested items. `pack` runs before their place in the output is
// known, and so overlaps the wait for it; `store` runs after.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/compact/detail/pack.cuh>
#include <furrow/compact/detail/sinks.hpp>
#include <furrow/compact/detail/warp_items.cuh>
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
  return static_cast<int>(clamped(capacity - first, 0, count));
}

template <class Source, int ThreadBytes, class Sink>
struct sink_steps;

template <class Source, int ThreadBytes, class Index>
struct sink_steps<Source, ThreadBytes, index_sink<Index>> {
  using items_type = warp_items<Source, ThreadBytes>;
  using verdict_type = verdict<1, typename items_type::masks>;
  static constexpr bool packs_bytes = false;

  __device__ static void pack(items_type const& /*share*/, verdict_type const& /*tested*/) {}

  __device__ static void store(Source const& /*from*/, index_sink<Index> const& sink,
                               items_type const& share, verdict_type const& tested,
                               index_t kept_before) {
    detail::list_marked(share, tested.marked[kept_side],
                        fitting(tested.count[kept_side], kept_before, sink.capacity),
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
    if constexpr (items_type::staged) pack_members(share, tested, members{});
  }

  __device__ static void store(Source const& from, sink_type const& sink, items_type const& share,
                               verdict_type const& tested, index_t kept_before) {
    store_side<kept_side>(from, sink, share, tested, kept_before, members{});
    if constexpr (sink_type::sides == 2) {
      index_t const first = sink.start(rejected_side) + share.items_before() - kept_before;
      store_side<rejected_side>(from, sink, share, tested, first, members{});
    }
  }

 private:
  using members = std::index_sequence_for<Ts...>;
  static constexpr std::size_t first_leaf = first_item<Source, sink_type>;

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

  template <int Side, std::size_t... I>
  __device__ static void store_side(Source const& from, sink_type const& sink,
                                    items_type const& share, verdict_type const& tested,
                                    index_t first, std::index_sequence<I...> /*members*/) {
    auto const& to = sink.to[Side];
    int const count = fitting(tested.count[Side], first, to.capacity);
    if constexpr (items_type::staged) {
      int const packed_at = Side == kept_side ? 0 : tested.count[kept_side];
      (detail::store_run(detail::item<I>(to.data) + first,
                         share.template staged_items<first_leaf + I>() + packed_at, count),
       ...);
    } else {
      detail::list_marked(
          share, tested.marked[Side], count,
          [&](int rank, aliasing_word<2> const* offsets, int listed) {
            (gather(detail::item<I>(to.data) + first + rank,
                    detail::item<first_leaf + I>(from.leaves), share, offsets, listed),
             ...);
          });
    }
  }

  // Copies large items straight from the input, with consecutive words on consecutive lanes.
  template <class T>
  __device__ static void gather(T* to, plane<T const> const& from, items_type const& share,
                                aliasing_word<2> const* offsets, int count) {
    constexpr int width = lesser(align_of<T>, vector_bytes);
    constexpr int words_each = size_of<T> / width;
    for (int i = lane_id(); i < count * words_each; i += warp_size) {
      index2 const at = share.item_position(offsets[i / words_each].bits);
      words_at<width>(to)[i].bits =
          words_at<width>(from.address(at.row, at.col))[i % words_each].bits;
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
