// Packs a warp's marked items together in its shared memory, and stores such runs to global memory.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <furrow/block/packet.cuh>
#include <furrow/core/element.hpp>
#include <furrow/core/index.hpp>
#include <furrow/engine/compact/layout.hpp>
#include <furrow/engine/compact/warp_slots.cuh>

namespace furrow::detail::tuning {
// Packets of up to so many items are listed without a loop.
inline constexpr int short_packet_length = 4;
// So are longer ones, for their runs, if more than one item in so many is marked.
inline constexpr int dense_list_divisor = 12;
// The cache lines that a warp stores between two tests of its loop.
inline constexpr int lines_in_flight = 4;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// byte_packing for every mask. Usable after the barrier that follows prepare_byte_packings.
__device__ inline std::uint32_t* byte_packings() {
  __shared__ std::uint32_t table[16];
  return table;
}

__device__ inline void prepare_byte_packings() {
  if (thread_id() < 16) byte_packings()[thread_id()] = byte_packing(threadIdx.x);
}

// Bytes are packed a word at a time into zeroed memory, which is three times as fast as one by one.
template <class T, int Length>
inline constexpr bool packs_by_word = sizeof(T) == 1 && Length >= 4;

// Neighbouring lanes share words. Exactly one lane fills a word's last byte, and stores the word;
// the others then OR in what they have left over.
template <class T, int Length>
__device__ void place_marked_bytes(T* items, int rank, packet<T, Length> const& from,
                                   unsigned mask) {
  std::uint32_t packings[Length / 4];
#pragma unroll
  for (int w = 0; w < Length / 4; ++w) packings[w] = byte_packings()[mask >> 4 * w & 15U];

  auto* to = words_at<4>(detail::as_bytes(items) + (rank & ~3));
  auto bit = static_cast<unsigned>(8 * rank);         // the funnel shifts take it modulo 32
  unsigned pending = (rank & 3) != 0 ? to->bits : 0;  // what earlier calls left in the word
  __syncwarp();
#pragma unroll
  for (int w = 0; w < Length / 4; ++w) {
    unsigned packed = 0;  // __byte_perm would first mask the selector
    asm("prmt.b32 %0, %1, 0, %2;" : "=r"(packed) : "r"(from.word32(w)), "r"(packings[w]));
    pending |= __funnelshift_l(0, packed, bit);
    unsigned const next = bit + (packings[w] >> 16U);
    if (((bit ^ next) & 32U) != 0) {
      to++->bits = pending;
      pending = __funnelshift_l(packed, 0, bit);
    }
    bit = next;
  }
  __syncwarp();
  if (pending != 0) atomicOr(&to->bits, pending);
  __syncwarp();
}

// The warp writes the items of `from` that `mask` marks to items[rank], items[rank + 1], ...
template <class T, int Length>
__device__ void place_marked(T* items, int rank, packet<T, Length> const& from, unsigned mask) {
  if constexpr (packs_by_word<T, Length>) {
    detail::place_marked_bytes(items, rank, from, mask);
  } else {
    T* to = items + rank;
#pragma unroll
    for (int i = 0; i < Length; ++i) {
      packet<T, 1> one;
      one.set(0, from[i]);
      if ((mask & 1U << i) != 0) one.store_aligned(to++);
    }
  }
}

// Takes this lane's j-th packet of leaf I out of shared memory. After a __syncwarp, its slot may
// be packed into.
template <std::size_t I, class WarpItems>
__device__ auto take_packet(WarpItems const& share, int j) {
  auto const taken = share.template staged_packet<I>(j);
  auto* const items = share.template staged_items<I>();
  if constexpr (packs_by_word<std::remove_pointer_t<decltype(+items)>, WarpItems::length>) {
    words_at<WarpItems::length>(items + share.slot(j) * WarpItems::length)->bits = {};
  }
  return taken;
}

// Moves the `kept` items of leaf I to its front. No item moves up, so a step only overwrites
// slots that it or an earlier one has taken.
template <std::size_t I, class WarpItems>
__device__ void pack_kept(WarpItems const& share, typename WarpItems::masks const& kept,
                          item_ranks<WarpItems::length, WarpItems::depth> const& ranks) {
#pragma unroll
  for (int j = 0; j < WarpItems::depth; ++j) {
    auto const taken = detail::take_packet<I>(share, j);
    __syncwarp();
    detail::place_marked(share.template staged_items<I>(), ranks.of[j], taken, kept[j]);
  }
}

// Moves the `kept` items of leaf I to its front, and the `rejected` ones after them.
template <std::size_t I, class WarpItems>
__device__ void pack_both(WarpItems const& share, typename WarpItems::masks const& kept,
                          int kept_count, typename WarpItems::masks const& rejected) {
  decltype(share.template staged_packet<I>(0)) taken[WarpItems::depth];
#pragma unroll
  for (int j = 0; j < WarpItems::depth; ++j) taken[j] = detail::take_packet<I>(share, j);
  __syncwarp();

  auto const place_side = [&](typename WarpItems::masks const& marked, int first) {
    // The packets leave no registers for all the ranks at once.
    detail::for_each_rank(marked, first, [&](int j, int rank) {
      detail::place_marked(share.template staged_items<I>(), rank, taken[j], marked[j]);
    });
  };
  place_side(kept, 0);
  place_side(rejected, kept_count);
}

// Calls store(i) for to[0] up to to[count - 1], in steps of the warp that keep to the cache lines.
template <class Word, class Store>
__device__ void store_by_line(Word const* to, int count, Store store) {
  constexpr int lines_in_flight = tuning::lines_in_flight;
#pragma unroll 1
  for (int first = lane_id() - misalignment(to, cache_line_bytes) / size_of<Word>; first < count;
       first += lines_in_flight * warp_size) {
#pragma unroll
    for (int line = 0; line < lines_in_flight; ++line) {
      int const i = first + line * warp_size;
      if (static_cast<unsigned>(i) < static_cast<unsigned>(count)) store(i);
    }
  }
}

// The warp copies `count` items from shared to global memory, as aligned words.
template <class T>
__device__ void store_run(T* to, T const* from, int count) {
  int const bytes = count * size_of<T>;
  if constexpr (alignof(T) >= 4) {
    auto* const target = words_at<4>(to);
    auto const* const words = words_at<4>(from);
    detail::store_by_line(target, bytes / 4, [&](int i) { target[i].bits = words[i].bits; });
  } else {
    int const head = min(bytes, -misalignment(to, 4) & 3);
    int const body = (bytes - head) & ~3;
    if (int const edge = lane_id() + (lane_id() < head ? 0 : body); edge < bytes) {
      detail::as_bytes(to)[edge] = detail::as_bytes(from)[edge];
    }
    // Each word joins two of shared memory. Without a skew, the second may be another warp's.
    int const skew = misalignment(detail::as_bytes(from) + head, 4);
    auto* const target = words_at<4>(detail::as_bytes(to) + head);
    auto const* const words = words_at<4>(detail::as_bytes(from) + head - skew);
    auto const* const next = words + (skew == 0 ? 0 : 1);
    detail::store_by_line(target, body / 4, [&](int i) {
      target[i].bits =
          __funnelshift_r(words[i].bits, next[i].bits, static_cast<unsigned>(8 * skew));
    });
  }
}

// Lists the offsets of a warp's marked items in its shared memory, over whatever was there. They
// may not all fit at once, so a list comes in rounds.

template <class WarpItems>
inline constexpr int list_room = WarpItems::shared_bytes / 2;

template <class WarpItems>
inline constexpr bool lists_all_at_once = list_room<WarpItems> >= WarpItems::items;

// Calls visit(i) for each bit i that is set, by trying every place of a packet.
template <int Length, class Visit>
__device__ __forceinline__ void for_each_place(unsigned bits, Visit visit) {
#pragma unroll
  for (int i = 0; i < Length; ++i) {
    if ((bits & 1U << i) != 0) visit(i);
  }
}

// The round that starts with the marked item of rank `first`.
template <class WarpItems>
__device__ __forceinline__ void list_round(WarpItems const& share,
                                           typename WarpItems::masks const& marked, int first) {
  auto* const offsets = words_at<2>(share.shared());
  __syncwarp();
  detail::for_each_rank(marked, -first, [&](int j, int at) {
    auto const append = [&](int i) {
      if (lists_all_at_once<WarpItems> || (at >= 0 && at < list_room<WarpItems>)) {
        offsets[at].bits = static_cast<std::uint16_t>(share.slot(j) * WarpItems::length + i);
      }
      ++at;
    };
    // Trying every place of a short packet is faster unless few are marked, and then the loads of
    // staged items hide it.
    if constexpr (WarpItems::staged && WarpItems::length <= tuning::short_packet_length) {
      detail::for_each_place<WarpItems::length>(marked[j], append);
    } else {
      detail::for_each_bit(marked[j], append);
    }
  });
  __syncwarp();
}

// Calls visit(rank of the first, offsets, how many) for each round of the first `count` marked
// items. With `has_first_round`, that one is listed already.
template <class WarpItems, class Visit>
__device__ __forceinline__ void for_each_round(WarpItems const& share,
                                               typename WarpItems::masks const& marked, int count,
                                               bool has_first_round, Visit visit) {
  constexpr int room = list_room<WarpItems>;
#pragma unroll 1
  for (int first = 0; first < count; first += room) {
    if (first != 0 || !has_first_round) detail::list_round(share, marked, first);
    visit(first, words_at<2>(share.shared()), min(count - first, room));
    if constexpr (lists_all_at_once<WarpItems>) break;
  }
}

// Lists the marked items of the packets [first, last) by trying every place. Returns how many.
template <class WarpItems>
__device__ __forceinline__ int list_packets(WarpItems const& share,
                                            typename WarpItems::masks const& marked, int first,
                                            int last) {
  int listed = 0;
  __syncwarp();
#pragma unroll 1
  for (int j = first; j < last; ++j) {
    unsigned const bits = marked[j];
    auto const own = static_cast<unsigned>(__popc(bits));
    unsigned const through = warp_inclusive_sum(own);
    auto* to = words_at<2>(share.shared()) + (static_cast<unsigned>(listed) + through - own);
    detail::for_each_place<WarpItems::length>(bits, [&](int i) {
      to++->bits = static_cast<std::uint16_t>(share.slot(j) * WarpItems::length + i);
    });
    listed += static_cast<int>(detail::from_lane(through, warp_size - 1));
  }
  __syncwarp();
  return listed;
}

// for_each_round of all `count` marked items, where instructions rather than stores are the limit.
// Many of them go a few packets at a time, so that no round looks at those of another.
template <class WarpItems, class Visit>
__device__ __forceinline__ void for_each_quick_round(WarpItems const& share,
                                                     typename WarpItems::masks const& marked,
                                                     int count, Visit visit) {
  constexpr bool has_long_packets = WarpItems::length > tuning::short_packet_length;
  constexpr int packets = list_room<WarpItems> / (warp_size * WarpItems::length);
  static_assert(packets != 0 && (has_long_packets || lists_all_at_once<WarpItems>));
#pragma unroll 1
  for (int j = 0, first = 0; first < count; j += packets) {
    int listed = count;
    if (has_long_packets && count > WarpItems::items / tuning::dense_list_divisor) {
      listed = detail::list_packets(share, marked, j, min(j + packets, WarpItems::depth));
    } else {
      detail::list_round(share, marked, 0);
    }
    if (listed != 0) visit(first, words_at<2>(share.shared()), listed);
    first += listed;
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
