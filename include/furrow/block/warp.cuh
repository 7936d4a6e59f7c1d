// Warp-level collectives: shuffles of any type, reductions and prefix sums. At the end are two
// helpers for the bit masks that feed them.
//
// All 32 lanes of a warp must call a collective together. None has a barrier or uses shared memory.
// Each combines values in an order that depends only on the lane numbers, so a float sum has the
// same bits on every run.
#pragma once

#include <furrow/block/threads.cuh>
#include <furrow/core/invoke.hpp>

namespace furrow::detail::inline FURROW_MODE {

// The bytes of any T as 32-bit words, the unit of a shuffle.
template <class T>
struct words_of {
  static constexpr int count = ceil_div(size_of<T>, 4);

  std::uint32_t at[count] = {};

  words_of() = default;
  __device__ explicit words_of(T const& value) { FURROW_MEMCPY(at, &value, sizeof(T)); }

  [[nodiscard]] __device__ T value() const {
    uninitialized_storage<T> bytes;
    FURROW_MEMCPY(&bytes, at, sizeof(T));
    return detail::bit_cast<T>(bytes);
  }
};

// __shfl_sync for any trivially copyable type: returns the `value` of lane `lane` modulo 32.
template <class T>
__device__ T from_lane(T const& value, int lane) {
  words_of<T> words(value);
#pragma unroll
  for (std::uint32_t& each : words.at) each = __shfl_sync(all_lanes, each, lane);
  return words.value();
}

// __shfl_xor_sync likewise: returns the `value` of the lane whose number is this one's XOR `mask`.
template <class T>
__device__ T from_lane_xor(T const& value, int mask) {
  words_of<T> words(value);
#pragma unroll
  for (std::uint32_t& each : words.at) each = __shfl_xor_sync(all_lanes, each, mask);
  return words.value();
}

// Returns the sum of an integer of each lane to every lane.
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

// The inclusive prefix sum over the lanes.
__device__ inline unsigned warp_inclusive_sum(unsigned value) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    // PTX, since __shfl_up_sync drops the predicate that says whether the source lane exists.
    asm volatile(
        "{ .reg .u32 below; .reg .pred exists;"
        "  shfl.sync.up.b32 below|exists, %0, %1, 0, 0xffffffff;"
        "  @exists add.u32 %0, %0, below; }"
        : "+r"(value)
        : "r"(distance));
  }
  return value;
}

// The inclusive scan over the lanes with any associative `op`, which need not commute. Only the
// first `count` lanes have a value and get a result, and `count` is at most Lanes. The last warp of
// a block may have fewer than 32 lanes.
template <int Lanes = warp_size, class T, class Op>
__device__ __forceinline__ T scan_lanes(T const& mine, int count, Op const& op,
                                        int lane = lane_id()) {
  words_of<T> sum(mine);
#pragma unroll
  for (int distance = 1; distance < Lanes; distance *= 2) {
    T const below = detail::from_lane(sum.value(), lane - distance);
    if (lane >= distance && lane < count) {
      sum = words_of<T>(detail::invoke_on_device<as_value<T>>(op, below, sum.value()));
    }
  }
  return sum.value();
}

// if (passes) bits |= 1 << i, for a bit that is still clear. PTX, to get one predicated add: the
// compiler emits a select and an OR, and on bytes these instructions bound the kernel.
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

}  // namespace furrow::detail::inline FURROW_MODE
