#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/warp.cuh>

namespace furrow::detail::inline FURROW_MODE {

// Combines the values of the threads whose numbers differ only in the bits [low, high), and gives
// the result to the first of them. Called by the whole block, and only once. Where warps meet,
// 2^low is at most Lanes, or else Lanes is the whole warp.
template <int Lanes, class T, class Combine>
__device__ __forceinline__ T fold_threads(T value, int low, int high, Combine const& combine) {
  constexpr int warp_bits = ceil_log2(warp_size);
#pragma unroll 1
  for (int bit = low; bit < lesser(high, warp_bits); ++bit) {
    value = combine(value, detail::from_lane(value, lane_id() ^ 1 << bit));
  }
  if (high <= greater(low, warp_bits)) return value;

  __shared__ T of_warp[warps_per_block][Lanes];
  if (lane_id() < Lanes) of_warp[warp_id()][lane_id()] = value;
  __syncthreads();
  if ((thread_id() & ((1 << high) - (1 << low))) != 0) return value;
  int const apart = 1 << greater(low - warp_bits, 0);
#pragma unroll 1
  for (int other = apart; other < 1 << (high - warp_bits); other += apart) {
    value = combine(value, of_warp[warp_id() + other][lane_id()]);
  }
  return value;
}

}  // namespace furrow::detail::inline FURROW_MODE
