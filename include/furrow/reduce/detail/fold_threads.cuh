#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/warp.cuh>

namespace furrow::detail::inline FURROW_MODE {

// Combines the values of the threads whose numbers differ only in the bits [low, high), and gives
// the result to the first of them. Called by the whole block, and only once.
template <class T, class Combine>
__device__ __forceinline__ T fold_threads(T value, int low, int high, Combine const& combine) {
  constexpr int warp_bits = ceil_log2(warp_size);
#pragma unroll 1
  for (int bit = low; bit < lesser(high, warp_bits); ++bit) {
    value = combine(value, detail::from_lane(value, lane_id() ^ 1 << bit));
  }
  if (high <= greater(low, warp_bits)) return value;

  __shared__ T of_thread[block_size];
  of_thread[thread_id()] = value;
  __syncthreads();
  if ((thread_id() & ((1 << high) - (1 << low))) != 0) return value;
  int const apart = 1 << greater(low, warp_bits);
#pragma unroll 1
  for (int other = apart; other < 1 << high; other += apart) {
    value = combine(value, of_thread[thread_id() + other]);
  }
  return value;
}

}  // namespace furrow::detail::inline FURROW_MODE
