// What a predicate may return, and what it is called for.
#include <algorithm>
#include <furrow/compact.cuh>
#include <numeric>

#include "support/cuda.hpp"

namespace compact_predicates_suite {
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

// Keeps every item the first time that it sees it, and none the second.
template <class Space>
struct fickle {
  fw::view1d<int, Space> seen;
  __host__ __device__ bool operator()(int item) const { return seen[item]++ == 0; }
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

TEST_ON_BOTH("equals matches no number that merely rounds to its value") {
  Ex const ex;
  auto const matches = [&](auto const& items, auto value) {
    return to_vector(ex, fw::where(ex, fw::upload(ex, items), fw::equals(value)));
  };
  using places = std::vector<index_t>;
  CHECK(matches(std::vector{1 << 24, (1 << 24) + 1, INT32_MAX}, 16'777'216.F) == places{0});
  CHECK(matches(std::vector{INT32_MAX, INT32_MIN}, 0x1p31F).empty());
  CHECK(matches(std::vector{INT32_MAX, INT32_MIN}, -0x1p31F) == places{1});
  CHECK(matches(std::vector{16'777'216.F}, (1 << 24) + 1).empty());
  CHECK_FALSE(fw::equals(0x1p53)((index_t{1} << 53) + 1));
  CHECK_FALSE(fw::equals(0x1p64)(UINT64_MAX));
}

TEST_ON_BOTH("a form that counts first throws if the predicate changes its mind") {
  Ex const ex;
  for (index_t const size : {5, 100'000}) {
    std::vector<int> numbers(as_size(size));
    std::iota(numbers.begin(), numbers.end(), 0);
    auto const in = fw::upload(ex, numbers);
    auto out = fw::make_array<int>(ex, size);
    auto seen = fw::make_array<int>(ex, size);
    fickle<typename Ex::space> const pred{seen};
    auto const changed = doctest::Contains("and then for 0");
    CHECK_THROWS_WITH_AS(fw::partition(ex, in, out, pred), changed, fw::error);
    fw::fill(ex, seen, 0);
    CHECK_THROWS_WITH_AS((void)fw::compact(ex, in, pred), changed, fw::error);
  }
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

}  // namespace compact_predicates_suite
