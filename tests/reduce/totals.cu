// Totals near and beyond the limits of their types. Those that stop a program are in mistakes/.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cuda/std/functional>
#include <furrow/reduce.cuh>
#include <furrow/scan.cuh>
#include <numeric>
#include <random>

#include "support/cuda.hpp"

namespace reduce_totals_suite {

using i64 = std::int64_t;
using plus = cuda::std::plus<>;

struct larger {
  template <class T>
  __host__ __device__ T operator()(T a, T b) const {
    return a < b ? b : a;
  }
};

struct further_right {
  __host__ __device__ auto operator()(auto a, auto b) const { return a.x < b.x ? b : a; }
};

struct smaller {
  __host__ __device__ int operator()(int a, int b) const { return a < b ? a : b; }
};

struct add_modulo_256 {
  __host__ __device__ u8 operator()(u8 a, u8 b) const { return static_cast<u8>(a + b); }
};

struct squared {
  __host__ __device__ i64 operator()(int x) const { return i64{x} * x; }
};

namespace own {
// Named like the standard's, but another operation.
template <class T = void>
struct plus {
  __host__ __device__ int operator()(int a, int b) const { return a + b > 255 ? 255 : a + b; }
};
}  // namespace own

template <class Init, class Item>
using result_for = decltype(fw::reduce(fw::cpu{}, fw::view1d<Item, fw::host>{}, Init{}, larger{}));

static_assert(std::is_same_v<result_for<int, u8>, int> && std::is_same_v<result_for<u8, u8>, u8>);
static_assert(std::is_same_v<result_for<int, u32>, i64> &&
              std::is_same_v<result_for<u32, int>, i64>);
static_assert(std::is_same_v<result_for<int, u64>, u64> &&
              std::is_same_v<result_for<u64, int>, i64>);
static_assert(std::is_same_v<result_for<u8, std::int8_t>, int>);
static_assert(std::is_same_v<result_for<int, float>, float>);
static_assert(std::is_same_v<result_for<float, i64>, float>);
static_assert(std::is_same_v<result_for<float, double>, double>);
static_assert(std::is_same_v<result_for<int, __half>, float>);

TEST_ON_BOTH("reduce works in a type that holds its init and its items") {
  Ex const ex;
  auto const wide = fw::upload(ex, std::vector<i64>{5'000'000'000, 1});
  CHECK(fw::reduce(ex, wide, 0, plus{}) == 5'000'000'001);
  auto result = fw::make_array<i64>(ex, 1);
  fw::reduce_async(ex, wide, result, 0, plus{});
  CHECK(to_vector(ex, result)[0] == 5'000'000'001);

  CHECK(fw::reduce(ex, fw::make_array<int>(ex, 2, 100'000), 0, plus{}, squared{}) ==
        20'000'000'000);
  CHECK(fw::reduce(ex, fw::make_array<float>(ex, 3, 0.5F), 1, plus{}) == 2.5F);
  CHECK(fw::reduce(ex, fw::make_array<u32>(ex, 1, 3'000'000'000U), -1, larger{}) == 3'000'000'000);
  CHECK_REFUSED("'init' is -1", fw::reduce(ex, fw::make_array<u64>(ex, 1), -1, larger{}));
}

TEST_ON_BOTH("a total that its type cannot hold throws, and only the total has to fit") {
  Ex const ex;
  auto const bytes = fw::make_array<u8>(ex, {4096, 4096}, 200);
  CHECK_REFUSED("the total is 3.35544e+09", fw::reduce(ex, bytes, 0, plus{}));
  CHECK(fw::reduce(ex, bytes, i64{0}, plus{}) == 3'355'443'200);
  CHECK_REFUSED("the total is 400", fw::reduce(ex, bytes.row(0).sub(0, 2), u8{0}, plus{}));

  constexpr i64 large = 1'800'000'000'000'000'000;
  std::vector<i64> items(60'000, large);
  std::fill(items.begin() + 30'001, items.end(), -large);
  auto const all = fw::upload(ex, items);
  CHECK_REFUSED("the total is 1.08e+19", fw::sum(ex, all.sub(0, 6)));
  CHECK_REFUSED("the total is -1.08e+19", fw::sum(ex, all.sub(40'000, 6)));
  CHECK_REFUSED("the total is 1.08e+19", fw::reduce(ex, all.sub(0, 6), 0, plus{}));
  CHECK(fw::sum(ex, all.sub(0, 5)) == 5 * large);
  CHECK(fw::sum(ex, all) == 2 * large);
  CHECK(fw::reduce(ex, all, 0, plus{}) == 2 * large);

  auto const ones = fw::upload(ex, std::vector<u64>{~u64{0}, 0, 1});
  CHECK(fw::sum(ex, ones.sub(0, 2)) == ~u64{0});
  CHECK_REFUSED("the total is 1.84467e+19", fw::sum(ex, ones));
}

TEST_ON_BOTH("items of any size may cancel along a row or a column") {
  Ex const ex;
  std::mt19937_64 random(1);
  auto const check = [&]<class Item, class Total>(Item /*type*/, Total /*type*/, index_t side) {
    // Each quarter is minus its neighbours, and the last row and column are small.
    index_t const mid = side / 2;
    auto image = fw::make_array<Item>(fw::cpu{}, {side, side}, Item{-3});
    for (index_t i = 0; i < mid * mid; ++i) {
      auto const item = static_cast<Item>(static_cast<Item>(random() | 1U) / (i64{1} << i % 60));
      image(i / mid, i % mid) = image(mid + i / mid, mid + i % mid) = item;
      image(mid + i / mid, i % mid) = image(i / mid, mid + i % mid) = static_cast<Item>(-item);
    }
    std::vector<Total> expected(static_cast<std::size_t>(side), Total{7 - 3});
    expected.back() = static_cast<Total>(7 - 3 * side);

    auto const in = fw::upload(ex, image);
    auto out = fw::make_array<Total>(ex, side);
    fw::reduce_cols(ex, in, out, 7, plus{});
    CHECK(to_vector(ex, out) == expected);
    fw::reduce_rows(ex, in, out, 7, plus{});
    CHECK(to_vector(ex, out) == expected);
    CHECK(fw::reduce(ex, in, Total{0}, plus{}) == -3 * (2 * side - 1));
    CHECK(fw::sum(ex, in) == -3 * (2 * side - 1));
  };
  for (index_t const side : {9, 601}) {
    check(std::int8_t{}, i64{}, side);
    check(int{}, int{}, side);
    check(i64{}, i64{}, side);
  }
}

TEST_ON_BOTH("an operation is compiled only for what it combines") {
  Ex const ex;
  auto const items = fw::upload(ex, std::vector<int2>{{1, 2}, {5, 3}, {4, 9}});
  CHECK(fw::reduce(ex, items, int2{}, further_right{}).y == 3);
}

TEST_ON_BOTH("unsigned sums of 32 bits wrap, and so does an operation that says so") {
  Ex const ex;
  CHECK(fw::reduce(ex, fw::make_array<u32>(ex, 3, 3'000'000'000U), 0U, plus{}) == 410'065'408U);
  auto const bytes = fw::make_array<u8>(ex, 1000, 1);
  CHECK(fw::reduce(ex, bytes, u8{0}, add_modulo_256{}) == 232);
  CHECK(fw::reduce(ex, bytes, u8{0}, own::plus<>{}) == 255);
}

TEST_ON_BOTH("lines of a narrow output are combined in 32 bits") {
  Ex const ex;
  auto const wide = fw::upload(ex, std::vector{300, 100});
  auto least = fw::make_array<u8>(ex, 1);
  fw::reduce_rows(ex, wide.reshape({1, 2}), least, 255, smaller{});
  CHECK(to_vector(ex, least)[0] == 100);

  // The long line takes several passes. Its power of two keeps every partial sum exact.
  for (auto const& [length, size] : {std::pair{4, 49984.0F}, {400'000, 32768.0F}}) {
    std::vector<__half> items(as_size(length), __half(size));
    std::fill(items.begin() + length / 2, items.end(), __half(-size));
    auto const halves = fw::upload(ex, items);
    auto sums = fw::make_array<__half>(ex, 2, 1.0F);
    fw::reduce_rows(ex, halves.reshape({1, length}), sums.sub(0, 1), 0, plus{});
    fw::reduce_cols(ex, halves.reshape({length, 1}), sums.sub(1, 1), 0, plus{});
    for (__half const sum : to_vector(ex, sums)) CHECK(float(sum) == 0);
  }
}

TEST_ON_BOTH("an init that the output cannot hold is refused") {
  Ex const ex;
  auto const sevens = fw::make_array<u8>(ex, {1, 3}, 7);
  auto out = fw::make_array<u8>(ex, 1);
  CHECK_REFUSED("'init' is -1", fw::reduce_rows(ex, sevens, out, -1, smaller{}));
  CHECK_REFUSED("'init' is -1", fw::exclusive_scan(ex, out, out, -1, plus{}));
  CHECK_REFUSED("'init' is -1", fw::reduced(out, -1, smaller{}));
  fw::fill(ex, out, -1);
  CHECK(to_vector(ex, out)[0] == 255);
  CHECK_REFUSED("'init' is 100000", fw::make_array<__half>(ex, 1, 1e5F));
  CHECK_REFUSED("'init' is 1e+300", fw::make_array<float>(ex, 1, 1e300));
  CHECK(float(to_vector(ex, fw::make_array<__half>(ex, 1, 65519.0F))[0]) == 65504);
}

TEST_ON_BOTH("a scan of a narrow output is kept in 32 bits") {
  Ex const ex;
  auto ones = fw::make_array<__nv_bfloat16>(ex, 100'000, 1.0F);
  fw::inclusive_scan(ex, ones, ones, plus{});
  auto const sums = to_vector(ex, ones);
  CHECK(float(sums[999]) == 1000);
  index_t wrong = 0;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    wrong += float(sums[i]) != float(__nv_bfloat16(static_cast<float>(i + 1)));
  }
  CHECK(wrong == 0);

  // The sum of all is no output here.
  auto bytes = fw::make_array<u8>(ex, 256, 1);
  fw::exclusive_scan(ex, bytes, bytes, 0, plus{});
  CHECK(to_vector(ex, bytes).back() == 255);
}

TEST_ON_BOTH("a signed scan may swing between its limits") {
  Ex const ex;
  std::mt19937 random(5);
  for (std::size_t const size : {3U, 36U, 1152U, 1153U, 9216U, 400'000U}) {
    // Every running sum fits, but not every sum of neighbours, nor the one that ends an exclusive
    // scan.
    std::vector<int> items;
    std::vector<int> sums{0};
    while (items.size() < size) {
      i64 const next =
          std::clamp<i64>(i64{sums.back()} + static_cast<int>(random()), INT32_MIN, INT32_MAX);
      items.push_back(static_cast<int>(next - sums.back()));
      sums.push_back(static_cast<int>(next));
    }
    auto out = fw::make_array<int>(ex, size);
    fw::inclusive_scan(ex, fw::upload(ex, items), out, plus{});
    CHECK(to_vector(ex, out) == std::vector(sums.begin() + 1, sums.end()));
    sums.pop_back();
    items.back() = sums.back() < 0 ? INT32_MIN : INT32_MAX;
    fw::exclusive_scan(ex, fw::upload(ex, items), out, 0, plus{});
    CHECK(to_vector(ex, out) == sums);
  }
}

template <class Sum, class Ex>
void check_cancelling_weights(Ex ex, int bins) {
  constexpr Sum large = std::numeric_limits<Sum>::max() - 5;
  std::vector<int> items(200'002, bins - 1);
  std::vector<Sum> weights(items.size(), large);
  std::fill(weights.begin() + 100'001, weights.end(), -large);
  weights.back() = 0;
  items.insert(items.end(), 1000, bins);  // these count nowhere, however much they weigh
  weights.resize(items.size(), large);
  auto sums = fw::make_array<Sum>(ex, bins);
  fw::histogram(ex, fw::upload(ex, items), fw::upload(ex, weights), sums);
  std::vector<Sum> expected(as_size(bins));
  expected.back() = large;
  CHECK(to_vector(ex, sums) == expected);
}

TEST_ON_BOTH("a bin's weights may cancel from beyond its type") {
  for (int const bins : {3, 20'000}) {
    check_cancelling_weights<int>(Ex{}, bins);
    check_cancelling_weights<i64>(Ex{}, bins);
  }
}

}  // namespace reduce_totals_suite
