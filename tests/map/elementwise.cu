#include <algorithm>
#include <atomic>
#include <furrow/array.cuh>
#include <numeric>
#include <stdexcept>

#include "support/arena.hpp"
#include "support/cuda.hpp"

namespace map_elementwise_suite {
namespace {

struct twice {
  __host__ __device__ int operator()(int x) const { return 2 * x; }
};

template <class Space>
struct visit {
  fw::view2d<u8, Space> visits;
  __host__ __device__ void operator()(index_t row, index_t col) const { ++visits(row, col); }
  __host__ __device__ void operator()(index_t i) const { ++visits(0, i); }
};

template <class Ex>
void check_visited_once(Ex ex, fw::shape2 shape) {
  auto visits = fw::make_array<u8>(ex, shape);
  visit<typename Ex::space> const count{visits.view()};
  fw::for_each(ex, shape, count);
  if (shape.rows == 1) fw::for_each(ex, shape.cols, count);
  INFO(shape.rows, "x", shape.cols);
  CHECK(std::ranges::count(to_vector(ex, visits), shape.rows == 1 ? 2 : 1) == visits.size());
}

struct sum_and_low {
  u64 sum;
  u8 low;
  blob<3> bytes;
};

struct mix {
  __host__ __device__ sum_and_low operator()(u8 a, u32 b, u16 c) const {
    return {u64{a} + b + c, static_cast<u8>(b), {{a, static_cast<u8>(c), 7}}};
  }
};

struct two_ints {
  int first;
  int second;
};

// As older CUDA code writes them.
struct not_const {
  __host__ __device__ awkward operator()(awkward x) { return awkward{x.id ^ 1}; }
};

}  // namespace

TEST_ON_BOTH("for_each visits each index once") {
  for (fw::shape2 const shape :
       {fw::shape2{0, 5}, {5, 0}, {1, 1}, {1, 257}, {257, 1}, {33, 1025}, {70'001, 3}}) {
    check_visited_once(Ex{}, shape);
  }
}

TEST_ON_BOTH("for_each visits each index of very long and very tall shapes once [large]") {
  check_visited_once(Ex{}, {1, 67'107'841});
  check_visited_once(Ex{}, {67'107'841, 1});
}

TEST_ON_BOTH("lambdas tabulate and transform, in place too") {
  Ex const ex;
  auto values = fw::make_array<int>(ex, 1000);
  int const step = 3;
  fw::tabulate(ex, values, [step] __host__ __device__(index_t i) { return i * step; });
  fw::transform(ex, values, values, [step] __host__ __device__(int x) { return x + step; });
  auto const found = to_vector(ex, values);
  for (int i = 0; i < 1000; ++i) REQUIRE(found[as_size(i)] == 3 * i + 3);
}

#ifndef WITHOUT_KERNELS
TEST_CASE("a __device__ lambda, generic or not, runs on the GPU <gpu>") {
  fw::gpu const ex;
  auto values = fw::make_array<float>(ex, 3);
  fw::tabulate(ex, values, [] __device__(index_t i) { return i; });
  fw::transform(ex, values, values, [] __device__(auto x) { return x / 2; });
  CHECK(to_vector(ex, values) == std::vector{0.F, 0.5F, 1.F});
}
#endif

TEST_ON_BOTH("zipped inputs and outputs each have their own alignment and pitch") {
  Ex const ex;
  for (index_t const cols : {1, 37, 1500}) {
    fw::shape2 const shape{4, cols};
    arena<Ex> memory(1 << 18);
    auto const a = memory.template rows<u8>(shape, 3, 2);
    auto const b = memory.template rows<u32>(shape, 4, 0);
    auto const c = memory.template rows<u16>(shape, 6, 2);
    auto const sums = memory.template rows<u64>(shape, 8, 8);
    auto const lows = memory.template rows<u8>(shape, 1, 1);
    auto const triples = memory.template rows<blob<3>>(shape, 2, 5);
    memory.publish();
    fw::transform(ex, fw::zip(a.view, b.view, c.view), fw::zip(sums.view, lows.view, triples.view),
                  mix{});
    for (index_t i = 0; i < a.view.size(); ++i) {
      sum_and_low const expected = mix{}(a[i], b[i], c[i]);
      sums[i] = expected.sum;
      lows[i] = expected.low;
      triples[i] = expected.bytes;
    }
    REQUIRE_MIRRORED(memory);
  }
}

TEST_ON_BOTH("a zip can be filled, and its members swapped in place") {
  Ex const ex;
  auto a = fw::make_array<int>(ex, 301);
  auto b = fw::make_array<int>(ex, 301);
  fw::fill(ex, fw::zip(a, b), two_ints{1, 2});
  fw::transform(ex, fw::zip(a, b), fw::zip(b, a),
                [] __host__ __device__(int x, int y) { return two_ints{x, y}; });
  CHECK(to_vector(ex, a) == std::vector(301, 2));
  CHECK(to_vector(ex, b) == std::vector(301, 1));
}

TEST_ON_BOTH("fill sets exactly the bits of a sub-view") {
  for (float const value : {1.5F, -0.0F}) {
    arena<Ex> memory(1 << 12);
    auto const image = memory.template rows<float>({9, 21}, 0, 12);
    memory.publish();
    fw::fill(Ex{}, image.view.sub({2, 3, 5, 11}), value);
    for (index_t i = 0; i < 55; ++i) image(2 + i / 11, 3 + i % 11) = value;
    REQUIRE_MIRRORED(memory);
  }
}

TEST_ON_BOTH("elements need no default constructor, and functions no const") {
  Ex const ex;
  auto values = fw::make_array<awkward>(ex, 11, awkward{6});
  fw::transform(ex, values, values, not_const{});
  auto const found = fw::download(ex, values);
  CHECK(std::ranges::count(found, 7, &awkward::id) == 11);
}

TEST_ON_BOTH("a truncated input ends at its total, or with its items") {
  Ex const ex;
  for (index_t const total : {-4, 0, 1, 777, 5000, 5001}) {
    arena<Ex> memory(1 << 16);
    auto const in = memory.template items<int>(5000, 4);
    auto const out = memory.template items<int>(5000, 8);
    auto const visits = memory.template items<u8>(5000);
    auto const count = memory.template items<index_t>(1);
    count[0] = total;
    for (int i = 0; i < 5000; ++i) in[i] = i;
    memory.publish();
    fw::transform(ex, fw::counted(in.line(), count.line(), fw::truncated), out.line(), twice{});
    fw::for_each(ex, fw::counted(in.line(), count.line(), fw::truncated),
                 visit<typename Ex::space>{visits.view});
    for (int i = 0; i < std::min<index_t>(total, 5000); ++i) {
      out[i] = 2 * i;
      ++visits[i];
    }
    REQUIRE_MIRRORED(memory);
  }
}

TEST_ON_BOTH("bad arguments are refused before anything is written") {
  Ex const ex;
  arena<Ex> memory(1 << 12);
  auto const wide = memory.template rows<int>({3, 4}).view;
  auto const tall = memory.template rows<int>({4, 3}).view;
  auto const flat = memory.template items<int>(10).line();
  memory.publish();
  CHECK_REFUSED("furrow::copy: 'to' is 4x3 but 'from' is 3x4 (rows x cols)",
                fw::copy(ex, wide, tall));
  CHECK_REFUSED("'out' is 4x3 but 'in' is 3x4", fw::transform(ex, wide, tall, twice{}));
  CHECK_REFUSED("'out' has 9 elements but 'in' has 10",
                fw::transform(ex, flat, flat.sub(0, 9), twice{}));
  CHECK_REFUSED("'out' overlaps 'in'", fw::transform(ex, flat.sub(0, 9), flat.sub(1, 9), twice{}));
  CHECK_REFUSED("'to' overlaps 'from'",
                fw::copy(ex, wide.sub({0, 0, 2, 2}), wide.sub({1, 1, 2, 2})));
  CHECK_REFUSED("members of 'out' overlap", fw::fill(ex, fw::zip(flat, flat), two_ints{}));
  CHECK_REFUSED("negative", fw::for_each(ex, -1, visit<typename Ex::space>{}));
  CHECK_REFUSED("64 bits", fw::for_each(ex, {1LL << 32, 1LL << 32}, visit<typename Ex::space>{}));
  REQUIRE_MIRRORED(memory);
}

TEST_ON_BOTH("rectangles side by side do not overlap") {
  arena<Ex> memory(1 << 12);
  auto const image = memory.template rows<u16>({6, 40}, 2, 6);
  memory.publish();
  fw::copy(Ex{}, image.view.sub({0, 0, 6, 19}), image.view.sub({0, 19, 6, 19}));
  for (index_t i = 0; i < 6 * 19; ++i) image(i / 19, 19 + i % 19) = image(i / 19, i % 19);
  REQUIRE_MIRRORED(memory);
}

TEST_ON_BOTH("the last row past 2^32 bytes is its own [large]") {
  Ex const ex;
  constexpr index_t pitch = 1 << 20;
  auto memory = fw::make_array<int>(ex, 4097 * pitch / 4, fw::uninitialized);
  fw::view2d<int, typename Ex::space> const image{memory.data(), {4097, 5}, fw::pitch_bytes{pitch}};
  fw::tabulate(ex, image, [] __host__ __device__(index_t row, index_t /*col*/) { return row; });
  CHECK(to_vector(ex, memory.sub(0, 5)) == std::vector(5, 0));
  CHECK(to_vector(ex, memory.sub(1LL << 30, 5)) == std::vector(5, 4096));
  CHECK(fw::download(ex, image)(4096, 4) == 4096);

  // A pitch beyond what cudaMemcpy2D promises.
  fw::view2d<int, typename Ex::space> const ends{memory.data(), {2, 2}, fw::pitch_bytes{1LL << 32}};
  CHECK(to_vector(ex, ends) == std::vector{0, 0, 4096, 4096});
}

TEST_CASE("a function on the CPU need be neither copyable nor movable") {
  struct pinned_down {
    std::atomic<int> step{3};
    int operator()(index_t i) const { return step * static_cast<int>(i); }
  };
  std::vector<int> values(3);
  fw::tabulate(fw::cpu{}, values, pinned_down{});
  CHECK(values == std::vector{0, 3, 6});
}

TEST_CASE("an exception from a function on the CPU reaches the caller") {
  auto const failing = [](index_t i) {
    if (i == 70'000) throw std::domain_error("mine");
  };
  CHECK_THROWS_AS(fw::for_each(fw::cpu{}, 100'000, failing), std::domain_error);
}

}  // namespace map_elementwise_suite
