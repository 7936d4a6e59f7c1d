// Which of a warp's items differ from the one before them, in any of the leaves K...
//
// In place, an earlier tile may have written over the item before a warp's first. But no item moves
// up, and later ones wait for this tile's count, so only that very item can have landed there.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <furrow/compact/detail/runs.hpp>
#include <furrow/compact/detail/warp_slots.cuh>
#include <type_traits>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

// A bit for each item of a packet that differs from the one before it. The first has none.
template <int Length, class Items>
__device__ __forceinline__ unsigned changes_within(Items const& items) {
  unsigned changes = 0;
#pragma unroll
  for (int i = 1; i < Length; ++i) {
    detail::add_bit_if(!detail::equal_on_device(items[i - 1], items[i]), changes, i);
  }
  return changes;
}

// A bit for each byte that is not zero. The sum carries into the top bit of those, and the product
// moves the four top bits side by side.
__device__ inline unsigned nonzero_bytes(std::uint32_t word) {
  constexpr std::uint32_t low_bits = 0x7F7F7F7F;
  return ((((word & low_bits) + low_bits) | word) & ~low_bits) * 0x00204081 >> 28U;
}

// Bytes are compared a word at a time. Not bools, of which any two true ones are equal.
template <int Length, class T>
  requires(integer<T> && sizeof(T) == 1 && Length >= 4)
__device__ __forceinline__ unsigned changes_within(packet<T, Length> const& items) {
  unsigned changes = 0;
#pragma unroll
  for (int w = 0; w < Length / 4; ++w) {
    std::uint32_t const before =
        __funnelshift_l(items.word32(greater(w - 1, 0)), items.word32(w), 8);
    changes |= nonzero_bytes(items.word32(w) ^ before) << 4 * w;
  }
  return changes & ~1U;
}

// For a full slot. Its first item is compared only if that `follows` one in shared memory.
template <std::size_t K, class Slots>
__device__ __forceinline__ unsigned changes_in_slot(Slots const& share, int j,
                                                    [[maybe_unused]] bool follows) {
  auto const items = share.template staged_packet<K>(j);
  unsigned changes = detail::changes_within<Slots::length>(items);
  if constexpr (Slots::template is_staged<K>) {
    if (follows && !detail::equal_on_device(share.template slot_cursor<K>(j)[-1], items[0]))
      changes |= 1U;
  }
  return changes;
}

// For any `places` of a slot, with the item before each from the source itself.
template <class Slots, std::size_t... K>
__device__ __forceinline__ unsigned changes_at(Slots const& share, int j, unsigned places) {
  index2 const start = share.slot_position(Slots::slot(j));
  unsigned changes = 0;
  detail::for_each_bit(places, [&](int i) {
    index2 const before = position_before({start.row, start.col + i}, share.from().shape().cols);
    if (before.row < 0 || !(detail::equal_on_device(share.template cursor_at<K>(before)[0],
                                                    share.template slot_cursor<K>(j)[i]) &&
                            ...)) {
      changes |= 1U << i;
    }
  });
  return changes;
}

template <class Slots, std::size_t... K>
__device__ __forceinline__ auto run_starts(Slots const& share, typename Slots::masks const& present,
                                           std::index_sequence<K...> /*leaves*/) {
  constexpr unsigned full = Slots::masks::full;
  constexpr bool all_staged = (Slots::template is_staged<K> && ...);
  typename Slots::masks starts;

  // The items that need the source: those of partial slots, and the first of a warp or a row.
  unsigned following = ~0U;  // a bit for each slot
  int const unusual = all_staged && share.is_whole() ? 1 : Slots::depth;
#pragma unroll 1
  for (int j = 0; j < unusual; ++j) {
    bool const follows = all_staged && Slots::slot(j) != 0 &&
                         (share.is_whole() || share.slot_position(Slots::slot(j)).col > 0);
    if (!follows) following ^= 1U << j;
    if (unsigned const places = present[j] != full ? present[j] : follows ? 0U : 1U; places != 0) {
      starts.flip(j, detail::changes_at<Slots, K...>(share, j, places));
    }
  }
#pragma unroll
  for (int j = 0; j < Slots::depth; ++j) {
    if (present[j] != full) continue;
    starts.flip(j, (detail::changes_in_slot<K>(share, j, (following >> j & 1U) != 0) | ...));
  }
  return starts;
}

}  // namespace furrow::detail::inline FURROW_MODE
