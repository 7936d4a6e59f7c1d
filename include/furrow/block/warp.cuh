// A word of a thread as a set of up to 32 things.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <furrow/block/threads.cuh>
#include <furrow/core/config.hpp>
#include <furrow/core/element.hpp>

namespace furrow::detail::inline FURROW_MODE {

// if (passes) bits |= 1 << i, as one predicated add. The compiler would select and then OR, and for
// bytes these instructions bound the kernel.
__device__ __forceinline__ void add_bit_if(bool passes, unsigned& bits, int i) {
  asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p add.u32 %0, %0, %2; }"
      : "+r"(bits)
      : "r"(passes ? 1U : 0U), "r"(1U << i));
}

// Calls visit(i) for each bit i that is set, from the lowest.
template <class Visit>
__device__ __forceinline__ void for_each_bit(unsigned bits, Visit visit) {
#pragma unroll 1
  for (; bits != 0; bits &= bits - 1) visit(__ffs(static_cast<int>(bits)) - 1);
}

// Steps that all lanes of a warp take together.

// The bytes of any T in 32-bit words, the unit that lanes exchange.
template <class T>
struct words_of {
  static constexpr int count = ceil_div(size_of<T>, 4);

  std::uint32_t at[count] = {};

  words_of() = default;
  __device__ explicit words_of(T const& value) { __builtin_memcpy(at, &value, sizeof(T)); }

  [[nodiscard]] __device__ T value() const {
    uninitialized_storage<T> bytes;
    __builtin_memcpy(&bytes, at, sizeof(T));
    return detail::bit_cast<T>(bytes);
  }
};

// The value that `lane` has.
template <class T>
__device__ T from_lane(T const& value, int lane) {
  words_of<T> words(value);
#pragma unroll
  for (std::uint32_t& each : words.at) each = __shfl_sync(all_lanes, each, lane);
  return words.value();
}

template <class T>
__device__ T warp_sum(T value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) == 4) {
    return static_cast<T>(__reduce_add_sync(all_lanes, static_cast<unsigned>(value)));
  } else
#endif
  {
#pragma unroll
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
      value += __shfl_xor_sync(all_lanes, value, distance);
    }
    return value;
  }
}

__device__ inline unsigned warp_inclusive_sum(unsigned value) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    // The shuffle's own predicate says whether there is a lane that far down.
    asm volatile(
        "{ .reg .u32 below; .reg .pred exists;"
        "  shfl.sync.up.b32 below|exists, %0, %1, 0, 0xffffffff;"
        "  @exists add.u32 %0, %0, below; }"
        : "+r"(value)
        : "r"(distance));
  }
  return value;
}

struct block_sums {
  int before_warp;
  int total;
};

// Adds up a value of each warp. Is a barrier.
__device__ inline block_sums sum_over_warps(int value) {
  __shared__ int values[warps_per_block];
  if (lane_id() == 0) values[warp_id()] = value;
  __syncthreads();
  int const theirs = lane_id() < warps_per_block ? values[lane_id()] : 0;
  return {detail::warp_sum(lane_id() < warp_id() ? theirs : 0), detail::warp_sum(theirs)};
}

}  // namespace furrow::detail::inline FURROW_MODE
