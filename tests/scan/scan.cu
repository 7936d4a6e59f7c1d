#include <algorithm>
#include <cmath>
#include <furrow/scan.cuh>
#include <numeric>

#include "support/arena.hpp"
#include "support/cuda.hpp"
#include "support/edges.hpp"
#include "support/functions.hpp"

namespace scan_scan_suite {
namespace {

// Both scans of `in`, beside the standard library's.
template <class Sum, class Ex, class T, class Op>
void check_scans(arena<Ex>& memory, placed<T, typename Ex::space> const& in, index_t skew, Op op) {
  constexpr index_t unit = alignof(Sum);
  auto const inclusive = memory.template rows<Sum>(in.view.shape(), skew * unit, skew * unit);
  auto const exclusive = memory.template items<Sum>(in.view.size());
  Sum const init = memory.template items<Sum>(1)[0];
  fw::inclusive_scan(Ex{}, in.view, inclusive.view, op);
  fw::exclusive_scan(Ex{}, in.view, exclusive.line(), init, op);

  auto const given = in.items();
  std::vector<Sum> sums(given.begin(), given.end());
  std::exclusive_scan(sums.begin(), sums.end(), reinterpret_cast<Sum*>(exclusive.mirror), init, op);
  std::partial_sum(sums.begin(), sums.end(), sums.begin(), op);
  for (index_t i = 0; i < in.view.size(); ++i) inclusive.set(i, sums[as_size(i)]);
}

// `each` is the number of values that a thread takes on the GPU. 32 tiles make a group.
template <class T, class Sum, class Ex, class Op>
void check_sizes(index_t each, Op op) {
  index_t const tile = 256 * each;
  std::vector<fw::shape2> shapes{{0, 5}, {5, 0}, {3, tile + 1}, {tile / 2 + 1, 3}, {70, 32 * each}};
  for (index_t const size : sizes_around({each, 32 * each, tile, 2 * tile, 32 * tile}))
    shapes.emplace_back(1, size);
  shapes.emplace_back(1, 66 * tile + 7);
  for (fw::shape2 const shape : shapes) {
    arena<Ex> memory(2 * shape.rows * ((shape.cols + 3) * (bytes_of<T> + 2 * bytes_of<Sum>)) +
                     4096);
    memory.publish();
    for (index_t const skew : {0, 3}) {
      check_scans<Sum>(
          memory,
          memory.template rows<T>(shape, skew * index_t{alignof(T)}, skew * index_t{alignof(T)}),
          skew, op);
    }
    INFO(shape.rows, "x", shape.cols);
    REQUIRE_MIRRORED(memory);
  }
}

// Keeps the first half of one and the second of the other.
struct splice {
  template <class T>
  FURROW_HOST_DEVICE T operator()(T a, T const& b) const {
    for (index_t i = bytes_of<T> / 2; i < bytes_of<T>; ++i) a.bytes[i] = b.bytes[i];
    return a;
  }
};

struct ripple {
  FURROW_HOST_DEVICE float operator()(index_t i) const {
    return 0.1F + static_cast<float>(i % 1000) * 1e-3F;
  }
};

// Joins two stretches of indices. It stays whole only if they meet.
struct stretch {
  int first;
  int last;
};

struct join {
  int* faults;

  FURROW_HOST_DEVICE stretch operator()(stretch a, stretch b) const {
    if (a.last + 1 != b.first) *faults = 1;
    return {a.first, b.last};
  }
};

struct from_pair {
  FURROW_HOST_DEVICE stretch operator()(index_t i, int shift) const {
    return {static_cast<int>(i) + shift, static_cast<int>(i) + shift};
  }
};

}  // namespace

TEST_ON_BOTH("scans of words agree with the standard library at every edge") {
  check_sizes<u32, u32, Ex>(36, add{});
}

TEST_ON_BOTH("bytes are added in the type of the output") { check_sizes<u8, u32, Ex>(36, add{}); }

TEST_ON_BOTH("a scan's operation need not commute") {
  check_sizes<affine<u32>, affine<u32>, Ex>(18, compose{});
}

TEST_ON_BOTH("a scan's values may have 3 bytes, or 128") {
  check_sizes<blob<3>, blob<3>, Ex>(48, splice{});
  check_sizes<blob<128, 16>, blob<128, 16>, Ex>(1, splice{});
}

TEST_ON_BOTH("a scan works in place, on the inside of a volume") {
  Ex const ex;
  arena<Ex> memory(1 << 21);
  memory.publish();
  auto const all = memory.template items<u32>(9 * 40 * 1300);
  auto const inside = all.line().reshape({9, 40, 1300}).sub({1, 2, 3, 7, 37, 1290});
  fw::exclusive_scan(ex, inside, inside, 5, add{});
  u32 sum = 5;
  for (index_t i = 0; i < inside.size(); ++i) {
    sum += std::exchange(
        all[(1 + i / 1290 / 37) * 40 * 1300 + (2 + i / 1290 % 37) * 1300 + 3 + i % 1290], sum);
  }
  REQUIRE_MIRRORED(memory);
}

TEST_ON_BOTH("the operation sees only neighbouring parts of a zip's items, never filler") {
  Ex const ex;
  auto faults = fw::make_array<int>(ex, 1);
  for (index_t const size : {1, 7, 577, 4609, 200'001}) {
    auto const shifts = fw::make_array<int>(ex, size, 10);
    auto out = fw::make_array<stretch>(ex, size);
    fw::exclusive_scan(ex, fw::zip(fw::lazy::indices(size), shifts), out, {3, 9},
                       join{faults.data()}, from_pair{});
    CHECK(to_vector(ex, out).back().last == size + 8);
    fw::inclusive_scan(ex, fw::zip(fw::lazy::indices(size), shifts), out, join{faults.data()},
                       from_pair{});
    CHECK(to_vector(ex, out).back().first == 10);
  }
  CHECK(to_vector(ex, faults)[0] == 0);
}

TEST_ON_BOTH("a float scan is accurate, and has the same bits on every run, address and pitch") {
  Ex const ex;
  constexpr index_t size = 2000 * 1999;
  auto items = fw::make_array<float>(ex, size + 1);
  auto image = fw::make_array<float>(ex, {2000, 1999});
  auto out = fw::make_array<float>(ex, size);
  std::vector<std::vector<float>> runs;
  for (index_t const offset : {0, 0, 0, 1}) {
    fw::tabulate(ex, items.sub(offset, size), ripple{});
    fw::inclusive_scan(ex, items.sub(offset, size), out, add{});
    runs.push_back(to_vector(ex, out));
  }
  fw::copy(ex, items.sub(1, size).reshape(image.shape()), image);
  fw::inclusive_scan(ex, image, out, add{});
  CHECK(std::ranges::count(runs, to_vector(ex, out)) == 4);

  double exact = 0;
  double worst = 0;
  for (index_t i = 0; i < size; ++i) {
    exact += ripple{}(i);
    worst = std::max(worst, std::abs(runs[0][as_size(i)] - exact) / exact);
  }
  CHECK(worst < 2e-6);

  fw::fill(ex, items, 0.1F);
  fw::inclusive_scan(ex, items.sub(0, size), out, add{});
  CHECK(std::abs(to_vector(ex, out).back() / (double{0.1F} * size) - 1) < 2e-6);
}

TEST_ON_BOTH("a scan refuses a wrong size, a shifted overlap and an init that does not fit") {
  Ex const ex;
  auto words = fw::make_array<u32>(ex, 12, 1U);
  auto const image = words.view().reshape({3, 4});
  auto out = fw::make_array<u32>(ex, 11, 9U);
  CHECK_REFUSED("'out' has 11 elements but 'in' has 12", fw::inclusive_scan(ex, image, out, add{}));
  CHECK_REFUSED("'out' is 4x3 but 'in' is 3x4",
                fw::inclusive_scan(ex, image, words.view().reshape({4, 3}), add{}));
  CHECK_REFUSED("the very same memory",
                fw::inclusive_scan(ex, image.sub({0, 0, 2, 4}), words.sub(1, 8), add{}));
  CHECK_REFUSED("'init' is 4294967296",
                fw::exclusive_scan(ex, image, image, index_t{1} << 32, add{}));
  CHECK(to_vector(ex, words) == std::vector<u32>(12, 1));
  CHECK(to_vector(ex, out) == std::vector<u32>(11, 9));
}

}  // namespace scan_scan_suite
