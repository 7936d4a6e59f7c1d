// Runs a function in a block or a warp, in blocks of awkward shapes.
#pragma once

#include <array>
#include <furrow/device.cuh>
#include <furrow/launch.cuh>
#include <vector>

#include "support/arena.hpp"
#include "support/thinned.hpp"

TYPE_TO_STRING_AS("block", fw::block);
TYPE_TO_STRING_AS("warp", fw::warp);

/// A test case that runs once with each group as `Group`.
#define TEST_ON_GROUPS(name) TEST_CASE_TEMPLATE(name " <gpu> ", Group, fw::block, fw::warp)

/// The last warp of 1000 threads has fewer lanes than the block has warps.
inline std::array<dim3, 6> const block_shapes{{{1}, {50}, {7, 9}, {32, 4, 2}, {1000}, {1024}}};

inline int threads_in(dim3 block) { return static_cast<int>(block.x * block.y * block.z); }

__device__ inline int flat_thread() {
  return static_cast<int>(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
}

/// A warp's tests run in the block's last one, which may lack lanes.
template <class Group>
__host__ __device__ int first_thread_of(int threads) {
  return std::is_same_v<Group, fw::block> ? 0 : (threads - 1) / 32 * 32;
}

template <class Group>
int size_of_group(dim3 block) {
  return threads_in(block) - first_thread_of<Group>(threads_in(block));
}

/// A thread's place in the group that a test runs in.
struct member {
  int rank;
  int size;
};

template <class Group, class F, class... Args>
__global__ void __launch_bounds__(1024) in_group(F f, Args... args) {
  int const threads = static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
  int const first = first_thread_of<Group>(threads);
  if (flat_thread() >= first) f(Group{}, member{flat_thread() - first, threads - first}, args...);
}

/// Calls f(group, member, args...) in each thread of one group.
template <class Group, class F, class... Args>
void run_in(dim3 block, F f, Args... args) {
  fw::launch(fw::gpu{}, {.grid = 1, .block = block}, in_group<Group, F, Args...>, f, args...);
}

/// Lengths around a warp, the group, a packet for each thread and a whole round, and many rounds.
inline std::vector<index_t> lengths_for(int size) {
  return {0,
          1,
          31,
          33,
          size - 1,
          size + 1,
          4 * size - 1,
          4 * size,
          8 * size + 3,
          16 * size,
          16 * size + 17,
          53 * size + 5};
}

/// Calls check(block, length, skew), where `skew` is the elements by which to misalign a view.
template <class Group, class Check>
void for_each_length(Check check) {
  for (dim3 const block : block_shapes) {
    index_t skew = 0;
    for (index_t const length : thinned(lengths_for(size_of_group<Group>(block)))) {
      INFO(threads_in(block), " threads, ", length, " items");
      check(block, length, skew++ % 3 == 2 ? skew % 5 : 0);
    }
  }
}
