// What a function may return, and which values and elements a call takes.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <array>
#include <cuda/std/tuple>
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>
#include <furrow/stencil.cuh>

#include "support/cuda.hpp"
#include "support/functions.hpp"

namespace map_results_suite {

// Not in the unnamed namespace, where nvcc would find one overload unused.
struct brightness {
  __host__ __device__ int operator()(double grey) const { return static_cast<int>(grey); }
  __host__ __device__ int operator()(uchar3 colour) const { return colour.y; }
};

namespace {

// On either side of the size at which a map changes kernels.
constexpr std::array<index_t, 2> sizes{1000, (1 << 19) + 37};

template <class Ex, class X, class T>
bool all_are(Ex ex, X const& x, T value) {
  return std::ranges::count(to_vector(ex, x), value) == x.size();
}

enum level : u16 { too_large = 256 };

template <class Param>
struct in_order {
  __host__ __device__ auto operator()(Param const& x, Param const& y) const {
    return x < y ? cuda::std::tie(x, y) : cuda::std::tie(y, x);
  }
};

// Reads what it refers to only when it is converted.
template <class T>
struct reference_to {
  T const* value;
  __host__ __device__ operator T() const { return *value; }
};

struct refer {
  __host__ __device__ reference_to<index_t> operator()(index_t const& x) const { return {&x}; }
  __host__ __device__ reference_to<index_t> operator()(index_t const& a, index_t const& b) const {
    return {a < b ? &b : &a};
  }
};

// Is not const, and so is called on a copy.
struct own_members {
  int low = 0;
  int high = 0;

  __host__ __device__ auto operator()(fw::window<int, 1> w) {
    low = w(0, -1);
    high = w(0, 1) + 1;
    return cuda::std::tie(low, high);
  }
};

struct as_array {
  __host__ __device__ std::array<int, 2> operator()(int x) const { return {x + 1, x + 2}; }
};

struct pair_ops {
  template <class Pair>
  __host__ __device__ Pair operator()(Pair const& p) const {
    return Pair(p.y, p.x);
  }
  template <class Pair>
  __host__ __device__ Pair operator()(Pair const& a, Pair const& b) const {
    return static_cast<float>(a.x) < static_cast<float>(b.x) ? b : a;
  }
  template <class Pair>
  __host__ __device__ Pair operator()(fw::window<Pair, 1> w) const {
    return w(0, -1);
  }
};

struct starts_high {
  template <class Pair>
  __host__ __device__ bool operator()(Pair const& p) const {
    return static_cast<float>(p.x) > 1;
  }
};

template <class Pair, class Ex>
void check_pairs(Ex ex) {
  auto const same = [](Pair const& p, float x, float y) {
    return static_cast<float>(p.x) == x && static_cast<float>(p.y) == y;
  };
  for (index_t const size : sizes) {
    auto pairs = fw::make_array<Pair>(ex, size, Pair(2.F, 1.F));
    fw::fill(ex, pairs.sub(5, 1), Pair(4.F, 3.F));
    fw::transform(ex, pairs, pairs, pair_ops{});
    auto const kept = to_vector(ex, fw::compact(ex, pairs, starts_high{}));
    CHECK((kept.size() == 1 && same(kept[0], 3, 4)));
    CHECK(same(fw::reduce(ex, pairs, Pair(0.F, 0.F), pair_ops{}), 3, 4));

    auto moved = fw::make_array<Pair>(ex, {1, size});
    fw::stencil<1>(ex, fw::sampler(pairs.reshape({1, size}), fw::border::constant), moved,
                   pair_ops{});
    auto const found = to_vector(ex, moved);
    CHECK((same(found[0], 0, 0) && same(found[6], 3, 4) && same(found.back(), 1, 2)));
  }
}

}  // namespace

TEST_ON_BOTH("a result may refer to the arguments, or to temporaries made of them") {
  Ex const ex;
  for (index_t const size : sizes) {
    auto const check = [&](auto f) {
      auto a = fw::make_array<int>(ex, size, 9);
      auto b = fw::make_array<int>(ex, size, 4);
      fw::transform(ex, fw::zip(a, b), fw::zip(a, b), f);
      CHECK((all_are(ex, a, 4) && all_are(ex, b, 9)));
    };
    check(in_order<int>{});
    check(in_order<index_t>{});
  }
}

TEST_ON_BOTH("so may an index's, a predicate's and a reduction's") {
  Ex const ex;
  for (index_t const size : sizes) {
    auto numbers = fw::make_array<int>(ex, size);
    auto wide = fw::make_array<index_t>(ex, size);
    fw::tabulate(ex, wide, refer{});
    fw::transform(ex, wide, numbers, refer{});
    CHECK(to_vector(ex, numbers).back() == size - 1);
    CHECK(fw::count(ex, numbers, refer{}) == size - 1);
    CHECK(fw::reduce(ex, numbers, index_t{0}, add{}, refer{}) == size * (size - 1) / 2);
    CHECK(fw::reduce(ex, numbers, index_t{0}, refer{}) == size - 1);
  }
}

TEST_ON_BOTH("a result may refer to the function itself") {
  Ex const ex;
  for (fw::shape2 const shape : {fw::shape2{3, 5}, fw::shape2{600, 1000}}) {
    auto const sevens = fw::make_array<int>(ex, shape, 7);
    auto low = fw::make_array<int>(ex, shape);
    auto high = fw::make_array<int>(ex, shape);
    fw::stencil<1>(ex, fw::sampler(sevens, fw::border::clamp), fw::zip(low, high), own_members{});
    CHECK((all_are(ex, low, 7) && all_are(ex, high, 8)));
  }
}

TEST_ON_BOTH("a zipped result may be a std::array") {
  Ex const ex;
  for (index_t const size : sizes) {
    auto a = fw::make_array<int>(ex, size, 5);
    auto b = fw::make_array<int>(ex, size);
    fw::transform(ex, a, fw::zip(a, b), as_array{});
    CHECK((all_are(ex, a, 6) && all_are(ex, b, 7)));
    fw::fill(ex, fw::zip(a, b), std::array{1, 2});
    CHECK((all_are(ex, a, 1) && all_are(ex, b, 2)));
  }
}

TEST_ON_BOTH("a value that the elements cannot hold is refused, and a bit pattern is not") {
  Ex const ex;
  auto bytes = fw::make_array<u8>(ex, 4, 255);
  auto ints = fw::make_array<int>(ex, 4);
  CHECK_REFUSED("'value' is 300, but its type holds only 0 to 255", fw::fill(ex, bytes, 300));
  CHECK_REFUSED("'value' is -2", fw::fill(ex, bytes, -2));
  CHECK_REFUSED("'value' is 256", fw::fill(ex, bytes, too_large));
  CHECK_REFUSED("'value' is 5000000000", fw::fill(ex, ints, 5'000'000'000));
  CHECK_REFUSED("'value' is 300", fw::fill(ex, fw::zip(ints, bytes), std::array{300, 300}));
  CHECK_REFUSED("make_array: 'init' is 300", fw::make_array<u8>(ex, 4, 300));
  CHECK_REFUSED("'init' is 40000", fw::make_array<std::int16_t>(ex, {2, 2}, 40'000));
  CHECK_REFUSED("'constant' is 256", fw::sampler(bytes.reshape({2, 2}), fw::border::constant, 256));
  CHECK((all_are(ex, bytes, u8{255}) && all_are(ex, ints, 0)));

  CHECK(all_are(ex, fw::make_array<u8>(ex, 4, -1), u8{255}));
  CHECK(all_are(ex, fw::make_array<u8>(ex, 4, ~0U), u8{255}));
  CHECK(all_are(ex, fw::make_array<std::int8_t>(ex, 4, 0xFF), std::int8_t{-1}));
  CHECK(all_are(ex, fw::make_array<u64>(ex, 4, -1), UINT64_MAX));
  CHECK(all_are(ex, fw::make_array<int>(ex, 4, 0x8000'0000), INT32_MIN));
}

TEST_ON_BOTH("an overload for a struct is no narrowing") {
  Ex const ex;
  auto out = fw::make_array<int>(ex, 1);
  fw::transform(ex, fw::make_array<int>(ex, 1, 1000), out, brightness{});
  CHECK(all_are(ex, out, 1000));
}

TEST_ON_BOTH("pairs of halves are elements like any other") {
  check_pairs<__half2>(Ex{});
  check_pairs<__nv_bfloat162>(Ex{});
}

}  // namespace map_results_suite
