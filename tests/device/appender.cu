// appender, on both executors, and appending.
#include <algorithm>
#include <furrow/array.cuh>
#include <furrow/reduce.cuh>
#include <numeric>

#include "support/arena.hpp"
#include "support/cuda.hpp"

#ifndef WITHOUT_KERNELS
#include "device/blocks.cuh"
#endif

namespace device_appender_suite {
namespace {

template <class Ex>
std::vector<index_t> sorted_items(Ex ex, fw::array1d<index_t, typename Ex::space> const& items,
                                  fw::array1d<index_t, typename Ex::space> const& total) {
  auto all = to_vector(ex, items.sub(0, to_vector(ex, total)[0]));
  std::ranges::sort(all);
  return all;
}

template <class T, class Space>
struct push_multiples {
  fw::appender<T, Space> next;

  __host__ __device__ void operator()(int i) const {
    if (i % 3 == 0) next.push(i);
    if (i % 5 == 0) next.push(-i - 1);
  }
};

std::vector<index_t> multiples_below(int count) {
  std::vector<index_t> all;
  for (int i = 0; i < count; i += 3) all.push_back(i);
  for (int i = 0; i < count; i += 5) all.push_back(-i - 1);
  std::ranges::sort(all);
  return all;
}

#ifndef WITHOUT_KERNELS

// Most threads push a few items, some none, and some far more than they can hold.
__host__ __device__ int pushes_of(int thread, int most) {
  return thread % 11 == 3 ? most : thread * 7 % 5;
}

// Two queues are open at once, and the lanes of a warp choose between them. Each block runs twice.
template <class Group>
__global__ void __launch_bounds__(1024)
    push_unevenly(fw::appender<index_t> evens, fw::appender<index_t> odds, int most) {
  int const thread = static_cast<int>(blockIdx.x) * 1024 + flat_thread();
  for (int turn = 0; turn < 2; ++turn) {
    fw::appending(Group{}, evens, [&](auto& even) {
      fw::appending(Group{}, odds, [&](auto& odd) {
        for (int k = turn; k < pushes_of(thread, most); k += 2) {
          (thread % 2 == 0 ? even : odd).push(thread * 1000 + k);
        }
      });
    });
  }
}

struct wide_item {
  int id;
  int twice[15];
};

// The appender is made in the kernel, and the block reads the total as soon as the call returns.
__global__ void push_wide(fw::view1d<wide_item> items, fw::view1d<index_t> total,
                          fw::view1d<index_t> seen) {
  fw::appending(fw::block{}, fw::appender(items, total), [](auto& queue) {
    for (int id = flat_thread(); id < 200; id += 50) queue.push({id, {0, 2 * id}});
  });
  seen[flat_thread()] = total[0];
}

#endif

}  // namespace

TEST_ON_BOTH("push adds each item once, and counts on from the total") {
  Ex const ex;
  auto items = fw::make_array<index_t>(ex, 60'000, 1'000'000);
  auto total = fw::make_array<index_t>(ex, 1, 2);
  fw::for_each(ex, 100'000,
               push_multiples<index_t, typename Ex::space>{fw::appender(items, total)});
  auto expected = multiples_below(100'000);
  expected.insert(expected.end(), 2, 1'000'000);
  CHECK(sorted_items(ex, items, total) == expected);
  CHECK(fw::sum(ex, fw::counted(items, total)) == std::reduce(expected.begin(), expected.end()));
}

TEST_ON_BOTH("items that do not fit are counted, but not written") {
  arena<Ex> memory(1 << 12);
  auto const items = memory.template items<int>(0);
  auto const total = memory.template items<index_t>(1);
  total[0] = -4;  // nor is anything written before the list
  memory.publish();
  fw::for_each(Ex{}, 3000, push_multiples<int, typename Ex::space>{{items.line(), total.line()}});
  total[0] += std::ssize(multiples_below(3000));
  REQUIRE_MIRRORED(memory);
}

TEST_ON_BOTH("an appender needs one total, apart from its items") {
  auto items = fw::make_array<index_t>(Ex{}, 4);
  CHECK_REFUSED("'total' has 2 elements", fw::appender(items.sub(0, 2), items.sub(2, 2)));
  CHECK_REFUSED("'total' overlaps 'items'", fw::appender(items, items.sub(3, 1)));
}

#ifndef WITHOUT_KERNELS

TEST_CASE("a call on another stream is ordered after an appender's arrays <gpu>") {
  fw::gpu const ex;
  fw::stream const other;
  auto busy = fw::make_array<int>(ex, 1 << 24);
  auto items = fw::make_array<index_t>(ex, 1000);
  auto total = fw::make_array<index_t>(ex, 1);
  push_multiples<index_t, fw::device> const push{fw::appender(items, total)};
  for (int delay = 0; delay < 50; ++delay) fw::fill(ex, busy, delay);
  fw::fill(ex, total, 100);
  fw::for_each(fw::gpu{other}, 15, push);
  CHECK(to_vector(ex, total)[0] == 108);
}

TEST_ON_GROUPS("appending adds each item once, however unevenly they are pushed") {
  fw::gpu const ex;
  for (dim3 const block : block_shapes) {
    for (int const most : {0, 6, 13, 99}) {
      INFO(threads_in(block), " threads, up to ", most, " items");
      std::vector<index_t> expected[2];
      for (int thread = 0; thread < 3 * 1024; ++thread) {
        for (int k = 0; thread % 1024 < threads_in(block) && k < pushes_of(thread, most); ++k) {
          expected[thread % 2].push_back(thread * 1000 + k);
        }
      }
      auto evens = fw::make_array<index_t>(ex, expected[0].size());
      auto odds = fw::make_array<index_t>(ex, expected[1].size());
      auto even_total = fw::make_array<index_t>(ex, 1);
      auto odd_total = fw::make_array<index_t>(ex, 1);
      fw::launch(ex, {.grid = 3, .block = block}, push_unevenly<Group>,
                 fw::appender(evens, even_total), fw::appender(odds, odd_total), most);
      REQUIRE(sorted_items(ex, evens, even_total) == expected[0]);
      REQUIRE(sorted_items(ex, odds, odd_total) == expected[1]);
    }
  }
}

TEST_CASE("appending takes large items, and writes none past a short list <gpu>") {
  fw::gpu const ex;
  auto items = fw::make_array<wide_item>(ex, 200);
  auto total = fw::make_array<index_t>(ex, 1);
  auto seen = fw::make_array<index_t>(ex, 50);
  fw::launch(ex, {.grid = 1, .block = 50}, push_wide, items.sub(0, 170), total, seen);
  CHECK(to_vector(ex, seen) == std::vector<index_t>(50, 200));

  auto all = to_vector(ex, items);
  CHECK(std::all_of(all.begin() + 170, all.end(), [](wide_item const& x) { return x.id == 0; }));
  all.resize(170);
  std::ranges::sort(all, {}, &wide_item::id);
  CHECK(std::ranges::adjacent_find(all, {}, &wide_item::id) == all.end());
  CHECK(std::ranges::all_of(all, [](wide_item const& x) { return x.twice[1] == 2 * x.id; }));
}

#endif

}  // namespace device_appender_suite
