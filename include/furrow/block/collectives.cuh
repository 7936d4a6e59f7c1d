// Block-level collectives: ranks, scans and reductions, built on those of warp.cuh.
//
// All threads of a 1D block of `Threads` threads must call a collective together. Each has static
// shared memory of its own, so a second call with the same types needs a __syncthreads() before it.
// Each combines values in an order that depends only on the thread numbers, so a float sum has the
// same bits on every run.
#pragma once

#include <furrow/block/warp.cuh>
#include <furrow/core/partial.hpp>

namespace furrow::detail::inline FURROW_MODE {

struct block_sums {
  int before_warp;  // the exclusive prefix sum, which ranks the warp's items within the block
  int total;
};

// Sums one count per warp, that of its lane 0. Every thread gets the result.
// Has one barrier, and uses an int of shared memory per warp.
template <int Threads = block_size>
__device__ block_sums sum_over_warps(int value) {
  __shared__ int of_warp[warps_in<Threads>];
  if (lane_id() == 0) of_warp[warp_id()] = value;
  __syncthreads();
  int const theirs = lane_id() < warps_in<Threads> ? of_warp[lane_id()] : 0;
  return {detail::warp_sum(lane_id() < warp_id() ? theirs : 0), detail::warp_sum(theirs)};
}

// A thread's exclusive prefix is before_warp combined with before_lane. Either may be empty.
template <class T>
struct block_prefix {
  partial<T> before_lane;  // the earlier lanes of its warp
  partial<T> before_warp;  // the earlier warps
  T total;
};

// Scans the values of the first `count` threads, of which there is at least one, with an
// associative `op` that need not commute. Those get their prefix, and every thread the total.
// Has one barrier, and uses a T of shared memory per warp.
template <int Threads = block_size, class T, class Op>
__device__ __forceinline__ block_prefix<T> scan_threads(T const& mine, int count, Op const& op) {
  __shared__ uninitialized_storage<T> of_warp[warps_in<Threads>];
  int const lanes = min(count - warp_id() * warp_size, warp_size);
  int const warps = ceil_div(count, warp_size);
  T const through_lane = detail::scan_lanes(mine, lanes, op);
  if (lane_id() == lanes - 1)
    of_warp[warp_id()] = detail::bit_cast<uninitialized_storage<T>>(through_lane);
  __syncthreads();
  T const through_warp = detail::scan_lanes<warps_in<Threads>>(
      detail::bit_cast<T>(of_warp[min(lane_id(), warps - 1)]), warps, op);
  return {
      partial<T>::of_if(lane_id() != 0, detail::from_lane(through_lane, lane_id() - 1)),
      partial<T>::of_if(warp_id() != 0, detail::from_lane(through_warp, min(warp_id(), warps) - 1)),
      detail::from_lane(through_warp, warps - 1)};
}

// Reduces each group of threads whose numbers differ only in bits [low, high): as a tree within a
// warp, and then the warps in turn. Only a group's first thread gets the result. `low` and `high`
// are the same in all threads, and T is trivially constructible, as any partial<U> is.
//
// Has one barrier if a group spans warps, and uses Lanes Ts of shared memory per warp. Lanes is at
// least the number of groups that share a warp then: 2^low, up to 32.
template <int Lanes, int Threads = block_size, class T, class Combine>
__device__ __forceinline__ T fold_threads(T value, int low, int high, Combine const& combine) {
#pragma unroll 1
  for (int bit = low; bit < min(high, warp_bits); ++bit) {
    value = combine(value, detail::from_lane_xor(value, 1 << bit));
  }
  if (high <= max(low, warp_bits)) return value;

  __shared__ T of_warp[warps_in<Threads>][Lanes];
  if (lane_id() < Lanes) of_warp[warp_id()][lane_id()] = value;
  __syncthreads();
  if ((thread_id() & ((1 << high) - (1 << low))) != 0) return value;

  int const apart = 1 << max(low - warp_bits, 0);
#pragma unroll 1
  for (int other = apart; other < 1 << (high - warp_bits); other += apart) {
    // Only a block whose size is no power of two ends within a group.
    if (lowest_bit(Threads) == Threads || warp_id() + other < warps_in<Threads>)
      value = combine(value, of_warp[warp_id() + other][lane_id()]);
  }
  return value;
}

}  // namespace furrow::detail::inline FURROW_MODE
