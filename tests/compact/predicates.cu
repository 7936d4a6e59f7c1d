// What a predicate may return, and what it is called for.
#include <algorithm>
#include <furrow/compact.cuh>

#include "support/cuda.hpp"

namespace {

template <class Result>
struct returns {
  Result value;
  __host__ __device__ Result operator()(int x) const { return x > 0 ? value : Result{}; }
};

// Items are their own indices into `calls`; anything else lands on element 0.
template <class Space>
struct tally {
  fw::view1d<int, Space> calls;

  __host__ __device__ bool operator()(u16 item) const {
    int& count = calls[item < calls.size() ? item : 0];
#ifdef __CUDA_ARCH__
    atomicAdd(&count, 1);
#else
    ++count;
#endif
    return item % 3 == 0;
  }
};

struct number_pixels {
  index_t cols;
  __host__ __device__ index_t operator()(index_t row, index_t col) const {
    return 1 + row * cols + col;
  }
};

}  // namespace

TEST_ON_BOTH("a predicate that returns 2, 256 or 0.5 means true") {
  Ex const ex;
  auto const in = fw::upload(ex, std::vector{1, 0, 3, 4, 0, 6, 7, 8, 9});
  std::vector const positive{1, 3, 4, 6, 7, 8, 9};
  CHECK(to_vector(ex, fw::compact(ex, in, returns<int>{2})) == positive);
  CHECK(to_vector(ex, fw::compact(ex, in, returns<int>{256})) == positive);
  CHECK(to_vector(ex, fw::compact(ex, in, returns<double>{0.5})) == positive);
}

TEST_CASE("equals compares integers as numbers") {
  CHECK(fw::equals(255)(u8{255}));
  CHECK_FALSE(fw::equals(256)(u8{0}));
  CHECK_FALSE(fw::equals(-1)(UINT32_MAX));
  CHECK(fw::equals(2)(2.F));
  CHECK_FALSE(fw::equals(2.5)(2));
}

TEST_ON_BOTH("the ready-made predicates work inside a user's lambda") {
  Ex const ex;
  auto const in = fw::upload(ex, std::vector{-3, 4, 5, 7});
  CHECK(fw::count(ex, in, [] __host__ __device__(int x) {
          return fw::is_odd(x) && !fw::equals(5)(x);
        }) == 2);
}

TEST_ON_BOTH("a single-pass form calls its predicate once for each item, and never for padding") {
  Ex const ex;
  for (fw::shape2 const shape : {fw::shape2{1, 5}, {1, 20'003}, {301, 67}}) {
    auto padded = fw::make_array<u16>(ex, {shape.rows, shape.cols + 3});
    auto const in = padded.sub({0, 1, shape.rows, shape.cols});
    fw::tabulate(ex, in, number_pixels{shape.cols});
    auto calls = fw::make_array<int>(ex, in.size() + 1);
    auto yes = fw::make_array<u16>(ex, in.size());
    auto no = fw::make_array<u16>(ex, in.size());
    tally<typename Ex::space> const pred{calls.view()};
    fw::compact(ex, in, yes, pred);
    fw::split(ex, in, yes, no, pred);
    fw::where(ex, in, yes, pred);
    CHECK(fw::count(ex, in, pred) == in.size() / 3);
    auto const found = to_vector(ex, calls);
    CHECK(found[0] == 0);
    CHECK(std::ranges::count(found, 4) == in.size());
  }
}
