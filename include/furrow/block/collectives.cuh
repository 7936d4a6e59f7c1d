// What comes before a thread's values: in its warp, in its block's tile, and in all earlier tiles.
//
// Each level combines in an order that its positions alone decide, so a float sum has the same bits
// on every run, and the operation need not commute.
#pragma once

#include <cuda_runtime.h>

#include <furrow/block/warp.cuh>
#include <furrow/core/partial.hpp>

namespace furrow::detail::inline FURROW_MODE {

// The values of lanes 0 to this one, combined in their order. Only the first `count` lanes, of at
// most Lanes, have a value or get a result.
template <int Lanes = warp_size, class T, class Op>
__device__ __forceinline__ T scan_lanes(T const& mine, int count, Op const& op) {
  words_of<T> sum(mine);
#pragma unroll
  for (int distance = 1; distance < Lanes; distance *= 2) {
    T const below = detail::from_lane(sum.value(), lane_id() - distance);
    if (lane_id() >= distance && lane_id() < count) {
      sum = words_of<T>(detail::invoke_on_device<as_value<T>>(op, below, sum.value()));
    }
  }
  return sum.value();
}

template <class T>
struct tile_prefix {
  partial<T> before_lane;  // within its warp
  partial<T> before_warp;
  T total;
};

// Only the first `count` threads have a value, and at least one. Is a barrier.
template <class T, class Op>
__device__ __forceinline__ tile_prefix<T> scan_threads(T const& mine, int count, Op const& op) {
  __shared__ uninitialized_storage<T> of_warp[warps_per_block];
  int const lanes = min(count - warp_id() * warp_size, warp_size);
  int const warps = ceil_div(count, warp_size);
  T const through_lane = detail::scan_lanes(mine, lanes, op);
  if (lane_id() == lanes - 1)
    of_warp[warp_id()] = detail::bit_cast<uninitialized_storage<T>>(through_lane);
  __syncthreads();
  T const through_warp = detail::scan_lanes<warps_per_block>(
      detail::bit_cast<T>(of_warp[min(lane_id(), warps - 1)]), warps, op);
  return {
      partial<T>::of_if(lane_id() != 0, detail::from_lane(through_lane, lane_id() - 1)),
      partial<T>::of_if(warp_id() != 0, detail::from_lane(through_warp, min(warp_id(), warps) - 1)),
      detail::from_lane(through_warp, warps - 1)};
}

// Combines the values of the threads whose numbers differ only in the bits [low, high), and gives
// the result to the first of them. Called by the whole block, and only once. Where warps meet,
// 2^low is at most Lanes, or else Lanes is the whole warp.
template <int Lanes, class T, class Combine>
__device__ __forceinline__ T fold_threads(T value, int low, int high, Combine const& combine) {
  constexpr int warp_bits = ceil_log2(warp_size);
#pragma unroll 1
  for (int bit = low; bit < min(high, warp_bits); ++bit) {
    value = combine(value, detail::from_lane(value, lane_id() ^ 1 << bit));
  }
  if (high <= max(low, warp_bits)) return value;

  __shared__ T of_warp[warps_per_block][Lanes];
  if (lane_id() < Lanes) of_warp[warp_id()][lane_id()] = value;
  __syncthreads();
  if ((thread_id() & ((1 << high) - (1 << low))) != 0) return value;
  int const apart = 1 << max(low - warp_bits, 0);
#pragma unroll 1
  for (int other = apart; other < 1 << (high - warp_bits); other += apart) {
    value = combine(value, of_warp[warp_id() + other][lane_id()]);
  }
  return value;
}

}  // namespace furrow::detail::inline FURROW_MODE
