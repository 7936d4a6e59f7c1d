#include <algorithm>
#include <furrow/array.cuh>
#include <furrow/reduce.cuh>
#include <numeric>

#include "support/arena.hpp"
#include "support/cuda.hpp"
#include "support/functions.hpp"

namespace reduce_reduce_suite {
namespace {

struct product {
  __host__ __device__ u64 operator()(u8 a, u32 b) const { return u64{a} * b; }
};

// Larger than the pinned memory that small results come back through.
struct histogram {
  int bins[72];
};

struct histogram_ops {
  __host__ __device__ histogram operator()(u8 x) const {
    histogram one{};
    one.bins[x % 72] = 1;
    return one;
  }
  __host__ __device__ histogram operator()(histogram a, histogram const& b) const {
    for (int i = 0; i < 72; ++i) a.bins[i] += b.bins[i];
    return a;
  }
};

struct ripple {
  __host__ __device__ float operator()(index_t i) const {
    return static_cast<float>(i % 1000) * 1e-3F;
  }
};

}  // namespace

TEST_ON_BOTH("reduce adds every element once, and init once") {
  Ex const ex;
  arena<Ex> memory(1 << 23);
  memory.publish();
  for (fw::shape2 const shape : {fw::shape2{0, 0},
                                 {0, 5},
                                 {5, 0},
                                 {1, 1},
                                 {1, 15},
                                 {1, 4097},
                                 {3, 32'769},
                                 {9001, 3},
                                 {70, 1000},
                                 {1, 1'000'003}}) {
    for (index_t const padding : {0, 5}) {
      memory.clear();
      auto const bytes = memory.template rows<u8>(shape, padding, padding);
      auto const words = memory.template rows<u32>(shape, 4, padding * 4);
      u64 sum = 1000;
      u64 dot = 0;
      for (index_t i = 0; i < bytes.view.size(); ++i) {
        sum += bytes[i];
        dot += u64{bytes[i]} * words[i];
      }
      INFO(shape.rows, "x", shape.cols, " padded by ", padding);
      REQUIRE(fw::reduce(ex, bytes.view, u64{1000}, add{}) == sum);
      REQUIRE(fw::reduce(ex, fw::zip(bytes.view, words.view), u64{0}, add{}, product{}) == dot);
    }
  }
}

TEST_ON_BOTH("an operation needs no identity, and a result no default constructor") {
  Ex const ex;
  auto const values = fw::upload(ex, std::vector{-7, -3, -9});
  auto const largest = fw::reduce(
      ex, values, awkward{-8},
      [] __host__ __device__(awkward a, awkward b) { return a.id < b.id ? b : a; },
      [] __host__ __device__(int x) { return awkward{x}; });
  CHECK(largest.id == -3);
}

TEST_ON_BOTH("a large result comes back whole") {
  Ex const ex;
  auto const values = fw::upload(ex, std::vector<u8>{0, 71, 143, 71});
  histogram const found = fw::reduce(ex, values, histogram{}, histogram_ops{}, histogram_ops{});
  CHECK(found.bins[0] == 1);
  CHECK(found.bins[71] == 3);
}

TEST_ON_BOTH("a float sum is accurate, and has the same bits on every run and at any address") {
  Ex const ex;
  constexpr index_t size = 3'000'000;
  auto memory = fw::make_array<float>(ex, size + 3);
  std::vector<float> sums;
  for (index_t const offset : {0, 0, 1, 3}) {
    fw::tabulate(ex, memory.sub(offset, size), ripple{});
    sums.push_back(fw::reduce(ex, memory.sub(offset, size), 0.F, add{}));
  }
  CHECK(sums[0] == doctest::Approx(3000 * 499.5).epsilon(1e-5));
  CHECK(std::ranges::count(sums, sums[0]) == 4);
}

TEST_ON_BOTH("reduce_async stores the sum of a counted input") {
  Ex const ex;
  auto const ones = fw::make_array<u8>(ex, 500'000, u8{1});
  auto result = fw::make_array<u64>(ex, 1);
  for (index_t const total : {0, 17, 300'001, 600'000}) {
    auto const count = fw::make_array<index_t>(ex, 1, total);
    fw::reduce_async(ex, fw::counted(ones, count, fw::truncated), result, u64{5}, add{});
    CHECK(to_vector(ex, result)[0] == 5 + std::min<index_t>(total, 500'000));
  }
}

TEST_ON_BOTH("a float sum is right to a part in a million, however many there are") {
  Ex const ex;
  for (fw::shape2 const shape : {fw::shape2{1, 1000}, {3, 33'333}, {90'001, 17}, {2048, 2048}}) {
    for (float const value : {0.1F, 0.7F, 60'001.F}) {
      double const exact = double{value} * static_cast<double>(shape.rows * shape.cols);
      double const sum = fw::reduce(ex, fw::make_array<float>(ex, shape, value), 0.F, add{});
      CHECK(std::abs(sum - exact) <= exact * 1e-6);
    }
  }
}

}  // namespace reduce_reduce_suite
