// Two ways for a warp to bring its marked items together in shared memory, so that its stores to
// global memory are coalesced: packing staged items, and listing the offsets of any others.
#pragma once

#include <furrow/engine/compact/warp_tile.cuh>

namespace furrow::detail::tuning {
// The longest packet, in items, that is listed by testing each bit rather than by a loop over the
// set ones.
inline constexpr int short_packet_length = 4;
// For run lengths, longer packets are listed that way too if more than one item in this many is
// marked.
inline constexpr int dense_list_divisor = 12;
// Cache lines that a warp stores per iteration, which amortizes the branch of its loop.
inline constexpr int lines_in_flight = 4;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A table of byte_packing for every mask, valid after the barrier that follows
// prepare_byte_packings.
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
// the others then OR in their remaining bytes.
template <class T, int Length>
__device__ void pack_marked_bytes(T* items, int rank, packet<T, Length> const& from,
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
__device__ void pack_marked(T* items, int rank, packet<T, Length> const& from, unsigned mask) {
  if constexpr (packs_by_word<T, Length>) {
    detail::pack_marked_bytes(items, rank, from, mask);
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

// Moves this lane's j-th packet of leaf I from shared memory to registers. After a __syncwarp, its
// memory may be packed into.
template <std::size_t I, class Tile>
__device__ auto take_packet(Tile const& tile, int j) {
  auto const taken = tile.template staged_packet<I>(j);
  auto* const items = tile.template staged_items<I>();
  if constexpr (packs_by_word<std::remove_pointer_t<decltype(+items)>, Tile::length>) {
    words_at<Tile::length>(items + tile.packet_index(j) * Tile::length)->bits = {};
  }
  return taken;
}

// Moves the `kept` items of leaf I to its front. No item moves to a higher offset, so a step
// overwrites only packets that are in registers or packed already.
template <std::size_t I, class Tile>
__device__ void pack_kept(Tile const& tile, typename Tile::masks const& kept,
                          int const (&ranks)[Tile::depth]) {
#pragma unroll
  for (int j = 0; j < Tile::depth; ++j) {
    auto const taken = detail::take_packet<I>(tile, j);
    __syncwarp();
    detail::pack_marked(tile.template staged_items<I>(), ranks[j], taken, kept[j]);
  }
}

// Moves the `kept` items of leaf I to its front, and the `rejected` ones after them.
template <std::size_t I, class Tile>
__device__ void pack_both(Tile const& tile, typename Tile::masks const& kept, int kept_count,
                          typename Tile::masks const& rejected) {
  decltype(tile.template staged_packet<I>(0)) taken[Tile::depth];
#pragma unroll
  for (int j = 0; j < Tile::depth; ++j) taken[j] = detail::take_packet<I>(tile, j);
  __syncwarp();

  auto const pack_side = [&](typename Tile::masks const& marked, int first) {
    // With all packets in registers, holding all the ranks too would spill.
    detail::for_each_rank(marked, first, [&](int j, int rank) {
      detail::pack_marked(tile.template staged_items<I>(), rank, taken[j], marked[j]);
    });
  };
  pack_side(kept, 0);
  pack_side(rejected, kept_count);
}

// Calls store(i) for i in [0, count), such that each store of the warp to to[i] is aligned to a
// cache line.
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
__device__ void store_contiguous(T* to, T const* from, int count) {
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
    // Each word is made from two of shared memory. If `shift` is 0, the second could be another
    // warp's, and is not read.
    int const shift = misalignment(detail::as_bytes(from) + head, 4);
    auto* const target = words_at<4>(detail::as_bytes(to) + head);
    auto const* const words = words_at<4>(detail::as_bytes(from) + head - shift);
    auto const* const next = words + (shift == 0 ? 0 : 1);
    detail::store_by_line(target, body / 4, [&](int i) {
      target[i].bits =
          __funnelshift_r(words[i].bits, next[i].bits, static_cast<unsigned>(8 * shift));
    });
  }
}

// A list of the offsets of a warp's marked items overwrites its shared memory. The offsets may not
// all fit at once, so a list is made in rounds.

template <class Tile>
inline constexpr int list_capacity = Tile::shared_bytes / 2;

template <class Tile>
inline constexpr bool lists_all_at_once = list_capacity<Tile> >= Tile::items;

// for_each_bit without a loop, by testing each of the Length bits.
template <int Length, class Visit>
__device__ __forceinline__ void for_each_bit_unrolled(unsigned bits, Visit visit) {
#pragma unroll
  for (int i = 0; i < Length; ++i) {
    if ((bits & 1U << i) != 0) visit(i);
  }
}

// Lists the round that starts with the marked item of rank `first`.
template <class Tile>
__device__ __forceinline__ void list_round(Tile const& tile, typename Tile::masks const& marked,
                                           int first) {
  auto* const offsets = words_at<2>(tile.shared());
  __syncwarp();
  detail::for_each_rank(marked, -first, [&](int j, int at) {
    auto const append = [&](int i) {
      if (lists_all_at_once<Tile> || (at >= 0 && at < list_capacity<Tile>)) {
        offsets[at].bits = static_cast<std::uint16_t>(tile.packet_index(j) * Tile::length + i);
      }
      ++at;
    };
    // Testing each bit of a short packet is faster unless few are marked, and then the loads of
    // staged items hide its cost.
    if constexpr (Tile::staged && Tile::length <= tuning::short_packet_length) {
      detail::for_each_bit_unrolled<Tile::length>(marked[j], append);
    } else {
      detail::for_each_bit(marked[j], append);
    }
  });
  __syncwarp();
}

// Calls visit(first rank, offsets, their number) for each round of the first `count` marked items.
// With `has_first_round`, the first round is listed already.
template <class Tile, class Visit>
__device__ __forceinline__ void for_each_round(Tile const& tile, typename Tile::masks const& marked,
                                               int count, bool has_first_round, Visit visit) {
  constexpr int room = list_capacity<Tile>;
#pragma unroll 1
  for (int first = 0; first < count; first += room) {
    if (first != 0 || !has_first_round) detail::list_round(tile, marked, first);
    visit(first, words_at<2>(tile.shared()), min(count - first, room));
    if constexpr (lists_all_at_once<Tile>) break;
  }
}

// Lists the marked items of the packets [first, last) by testing each bit. Returns their number.
template <class Tile>
__device__ __forceinline__ int list_packets(Tile const& tile, typename Tile::masks const& marked,
                                            int first, int last) {
  int listed = 0;
  __syncwarp();
#pragma unroll 1
  for (int j = first; j < last; ++j) {
    unsigned const bits = marked[j];
    auto const own = static_cast<unsigned>(__popc(bits));
    unsigned const inclusive = warp_inclusive_sum(own);
    auto* to = words_at<2>(tile.shared()) + (static_cast<unsigned>(listed) + inclusive - own);
    detail::for_each_bit_unrolled<Tile::length>(bits, [&](int i) {
      to++->bits = static_cast<std::uint16_t>(tile.packet_index(j) * Tile::length + i);
    });
    listed += static_cast<int>(detail::from_lane(inclusive, warp_size - 1));
  }
  __syncwarp();
  return listed;
}

// for_each_round of all `count` marked items, for a kernel that is bound by instructions rather
// than stores. If many are marked, a round takes whole packets, so that no packet is examined
// twice.
template <class Tile, class Visit>
__device__ __forceinline__ void for_each_dense_round(Tile const& tile,
                                                     typename Tile::masks const& marked, int count,
                                                     Visit visit) {
  constexpr bool has_long_packets = Tile::length > tuning::short_packet_length;
  constexpr int per_round = list_capacity<Tile> / (warp_size * Tile::length);
  static_assert(per_round != 0 && (has_long_packets || lists_all_at_once<Tile>));
#pragma unroll 1
  for (int j = 0, first = 0; first < count; j += per_round) {
    int listed = count;
    if (has_long_packets && count > Tile::items / tuning::dense_list_divisor) {
      listed = detail::list_packets(tile, marked, j, min(j + per_round, Tile::depth));
    } else {
      detail::list_round(tile, marked, 0);
    }
    if (listed != 0) visit(first, words_at<2>(tile.shared()), listed);
    first += listed;
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
