// Lists the offsets of a warp's marked items in its shared memory, over whatever was there. They
// may not all fit at once, so a list comes in rounds.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <furrow/compact/detail/item_masks.cuh>
#include <furrow/kernel/tuning.hpp>
#include <furrow/kernel/word.hpp>

namespace furrow::detail::inline FURROW_MODE {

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
    visit(first, words_at<2>(share.shared()), lesser(count - first, room));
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
      listed = detail::list_packets(share, marked, j, lesser(j + packets, WarpItems::depth));
    } else {
      detail::list_round(share, marked, 0);
    }
    if (listed != 0) visit(first, words_at<2>(share.shared()), listed);
    first += listed;
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
