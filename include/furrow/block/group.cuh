// fw::block and fw::warp, the executors inside a kernel, and what their algorithms share.
//
// A group has any size and shape, which is known only at run time. Its last warp may lack lanes, so
// nothing here uses what a shuffle reads from a lane that may not exist.
//
// Every public call starts with a barrier. So its threads see what the others wrote before, and it
// can reuse the shared memory of the call before it.
#pragma once

#include <furrow/block/warp.cuh>
#include <furrow/core/partial.hpp>

namespace furrow {

/// The executor of all threads of the calling block. They all make each call, with the same
/// arguments.
struct block {};

/// The same for the threads of the calling warp. Each warp may make a call of its own.
struct warp {};

namespace detail {

template <class Group>
concept thread_group = std::same_as<Group, block> || std::same_as<Group, warp>;

inline namespace FURROW_MODE {

// The calling thread's place in its group. CUDA forms warps by x first, then y, then z.
template <thread_group Group>
struct threads_of {
  static constexpr bool is_block = std::is_same_v<Group, block>;

  [[nodiscard]] __device__ static int rank() { return is_block ? rank_in_block() : lane(); }
  [[nodiscard]] __device__ static int size() { return is_block ? threads_in_block() : lanes(); }

  // Its warp's number in the group, its lane, and the lanes that this warp has.
  [[nodiscard]] __device__ static int warp() { return rank() >> warp_bits; }
  [[nodiscard]] __device__ static int lane() { return rank_in_block() & (warp_size - 1); }
  [[nodiscard]] __device__ static int lanes() {
    return min(threads_in_block() - (rank_in_block() - lane()), warp_size);
  }

  __device__ static void sync() {
    if constexpr (is_block) {
      __syncthreads();
    } else {
      __syncwarp();
    }
  }

  // Stops the kernel, in any build, unless a condition holds that is the same in all threads. One
  // thread prints the message, and the others wait for it.
  template <class... Values>
  __device__ __forceinline__ static void require(bool holds, char const* format, Values... values) {
    if (holds) return;
    if (rank() == 0) detail::stop(format, values...);
    sync();
    __trap();
    __builtin_unreachable();
  }
};

template <int Bytes, int Alignment>
__device__ void* warp_slot_bytes() {
  __shared__ __align__(Alignment) unsigned char slots[max_block_size / warp_size * Bytes];
  return slots;
}

// A T of shared memory for each warp, which all types of that size and alignment share.
template <class T>
__device__ uninitialized_storage<T>* warp_slots() {
  return static_cast<uninitialized_storage<T>*>(warp_slot_bytes<size_of<T>, align_of<T>>());
}

template <class T>
struct warp_prefix {
  partial<T> before;  // the earlier warps
  T total;
};

// Scans one value for each of the first `warps` warps, which all of its lanes pass. It has two
// barriers, and needs another before the next call. The first warp does the scan, since a later one
// may have fewer lanes than there are warps.
template <class Group, class T, class Op>
__device__ __forceinline__ warp_prefix<T> scan_warps(T const& of_warp, int warps, Op const& op) {
  using threads = threads_of<Group>;
  if constexpr (threads::is_block) {
    using slot = uninitialized_storage<T>;
    slot* const slots = warp_slots<T>();
    int const lane = threads::lane();
    if (lane == 0) slots[threads::warp()] = detail::bit_cast<slot>(of_warp);
    threads::sync();
    if (threads::warp() == 0) {
      T const mine = lane < warps ? detail::bit_cast<T>(slots[lane]) : of_warp;
      T const through = detail::scan_lanes(mine, warps, op, lane);
      if (lane < warps) slots[lane] = detail::bit_cast<slot>(through);
    }
    threads::sync();
    T const before = detail::bit_cast<T>(slots[clamp(threads::warp() - 1, 0, warps - 1)]);
    return {partial<T>::of_if(threads::warp() != 0, before), detail::bit_cast<T>(slots[warps - 1])};
  } else {
    threads::sync();
    return {partial<T>::none(), of_warp};
  }
}

struct count_prefix {
  int before;
  int total;
};

// The sum of a count of each of `lanes`, which need not be a whole warp.
__device__ inline int sum_of_lanes(unsigned lanes, int count) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return static_cast<int>(__reduce_add_sync(lanes, static_cast<unsigned>(count)));
#else
  // Bit by bit, since a tree of shuffles would read the lanes that are missing.
  unsigned sum = 0;
  auto rest = static_cast<unsigned>(count);
  for (unsigned bit = 1; __any_sync(lanes, rest != 0) != 0; bit *= 2, rest /= 2) {
    sum += bit * static_cast<unsigned>(__popc(__ballot_sync(lanes, rest % 2 != 0)));
  }
  return static_cast<int>(sum);
#endif
}

// scan_warps for a count of every warp of the group. Each warp adds them up, which saves a barrier.
template <class Group>
__device__ __forceinline__ count_prefix count_warps(int of_warp) {
  using threads = threads_of<Group>;
  if constexpr (!threads::is_block) {
    threads::sync();
    return {0, of_warp};
  }
  auto* const slots = warp_slots<int>();
  if (threads::lane() == 0) slots[threads::warp()].parts[0] = static_cast<unsigned>(of_warp);
  threads::sync();
  count_prefix mine{};
#pragma unroll 1
  for (int w = threads::lane(); w * warp_size < threads::size(); w += threads::lanes()) {
    mine.total = add_sums{}(mine.total, static_cast<int>(slots[w].parts[0]));
    if (w < threads::warp()) mine.before = mine.total;
  }
  return {sum_of_lanes(all_lanes, mine.before), sum_of_lanes(all_lanes, mine.total)};
}

// Returns the `value` of the group's first thread. A block needs a barrier before the next call.
template <class Group>
__device__ __forceinline__ index_t from_first_thread(index_t value) {
  if constexpr (threads_of<Group>::is_block) {
    __shared__ index_t slot;
    if (threads_of<Group>::rank() == 0) slot = value;
    __syncthreads();
    return slot;
  } else {
    return __shfl_sync(all_lanes, value, 0);
  }
}

// How many of the lanes in a ballot come before `lane`.
__device__ inline int lanes_before(unsigned ballot, int lane) {
  return __popc(ballot & ((1U << lane) - 1));
}

}  // namespace FURROW_MODE
}  // namespace detail
}  // namespace furrow
