// unique and run_lengths.
#include <algorithm>
#include <cmath>
#include <furrow/compact.cuh>

#include "support/arena.hpp"
#include "support/cuda.hpp"
#include "support/edges.hpp"

namespace compact_runs_suite {
namespace {

// Too large to be staged. Its equality ignores all but one byte.
struct record {
  u32 words[40];

  FURROW_HOST_DEVICE bool operator==(record const& other) const {
    return words[39] % 256 == other.words[39] % 256;
  }
};

template <class T>
bool same(T const& a, T const& b) {
  if constexpr (std::is_same_v<T, uchar3>) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  } else {
    return a == b;
  }
}

// Each item repeats the one before it with a chance of `repeats` in 1000, or else differs in a
// byte.
template <class T, class Ex>
void check_runs(fw::shape2 shape, index_t repeats, index_t skew, bool in_place = false,
                index_t lacking = 0) {
  constexpr index_t unit = alignof(T);
  index_t const size = shape.rows * shape.cols;
  arena<Ex> memory(size * (2 * bytes_of<T> + 4) + shape.rows * skew * unit + 4096);
  auto const in = memory.template rows<T>(shape, skew * unit, skew * unit);
  for (index_t i = 1; i < size; ++i) {
    in.set(i, in[i - 1]);
    if (memory.draw(1000) < repeats) continue;
    reinterpret_cast<u8*>(&in[i])[sizeof(T) > 4 ? bytes_of<T> - 4 : memory.draw(bytes_of<T>)] ^=
        static_cast<u8>(1 << memory.draw(8));
  }
  memory.publish();

  auto const items = in.items();
  auto firsts = items;
  firsts.erase(std::unique(firsts.begin(), firsts.end(), same<T>), firsts.end());
  index_t const room = std::max<index_t>(std::ssize(firsts) - lacking, 0);
  auto const values = in_place ? in : memory.template items<T>(room, 3 * unit);
  auto const lengths =
      memory.template items<int>(in_place ? size : std::max<index_t>(room - lacking, 0), 4);
  auto const total = memory.template items<index_t>(1);
  fw::run_lengths_async(Ex{}, in.view, values.line(), lengths.line(), total.line());

  total[0] = std::ssize(firsts);
  auto start = items.begin();
  for (index_t run = 0; run < room; ++run) {
    auto const end =
        std::find_if_not(start, items.end(), [&](T const& each) { return same(each, *start); });
    values.set(run, firsts[as_size(run)]);
    if (run < lengths.view.size()) lengths[run] = static_cast<int>(end - start);
    start = end;
  }
  INFO(shape.rows, "x", shape.cols, ", repeats ", repeats, ", skew ", skew, ", lacking ", lacking);
  REQUIRE_MIRRORED(memory);
}

// `warp` is the number of items that a warp takes on the GPU.
template <class T, class Ex>
void check_type(index_t warp) {
  for (index_t const repeats : {0, 500, 999, 1000}) {
    for (index_t const size : sizes_around({16, warp, 8 * warp}))
      check_runs<T, Ex>({1, size}, repeats, size % 3);
    for (fw::shape2 const shape :
         {fw::shape2{0, 3}, {3, 0}, {2 * warp, 1}, {warp, 16}, {9, 2 * warp + 5}}) {
      check_runs<T, Ex>(shape, repeats, 16);
      check_runs<T, Ex>(shape, repeats, 1);
    }
    check_runs<T, Ex>({1, 50 * warp}, repeats, 0, true);
    check_runs<T, Ex>({1, 20 * warp}, repeats, 1, false, 1 + repeats % 7 * warp);
  }
}

struct tens {
  FURROW_HOST_DEVICE int operator()(index_t x) const { return static_cast<int>(x / 10); }
};

}  // namespace

TEST_ON_BOTH("runs of bytes agree with the standard library at every edge") {
  check_type<u8, Ex>(4096);
}

TEST_ON_BOTH("runs of words") { check_type<u32, Ex>(1024); }

TEST_ON_BOTH("runs of pixels, which have no ==, and of large items with their own") {
  check_type<uchar3, Ex>(1024);
  check_type<record, Ex>(128);
}

TEST_ON_BOTH("unique keeps every NaN, takes -0 for 0, and works in place or into a new array") {
  Ex const ex;
  auto items = fw::upload(ex, std::vector<float>{1, 1, NAN, NAN, 0.F, -0.F, 2, 1, 1});
  CHECK(fw::unique(ex, items).size() == 6);
  auto total = fw::make_array<index_t>(ex, 1);
  auto two = fw::make_array<float>(ex, 2);
  fw::unique_async(ex, items, two, total);
  CHECK(to_vector(ex, total)[0] == 6);
  CHECK_THROWS_AS(fw::unique(ex, items, two), fw::output_too_small);
  auto const kept = to_vector(ex, fw::unique(ex, items, items));
  CHECK(std::ranges::count_if(kept, [](float x) { return std::isnan(x); }) == 2);
  CHECK(std::vector(kept.begin() + 3, kept.end()) == std::vector<float>{0, 2, 1});
}

TEST_ON_BOTH("a run of a zip ends where any member changes, lazy or not") {
  Ex const ex;
  constexpr index_t size = 30'000;
  std::vector<int> sevens;
  std::vector<index_t> starts;
  for (int i = 0; i < size; ++i) {
    sevens.push_back(i / 7 * 10 + i % 7);
    if (i % 7 == 0 || i % 10 == 0) starts.push_back(i);
  }
  auto const stored = fw::upload(ex, sevens);
  auto values = fw::make_array<int>(ex, {2, size});
  auto lengths = fw::make_array<index_t>(ex, size);
  auto const [firsts, found] = fw::run_lengths(
      ex, fw::zip(fw::lazy::transform<int>(stored, tens{}), fw::lazy::tabulate<int>(size, tens{})),
      fw::zip(values.row(0), values.row(1)), lengths);
  REQUIRE(firsts.size() == std::ssize(starts));
  auto const all = to_vector(ex, values);
  auto const sizes = to_vector(ex, found);
  starts.push_back(size);
  index_t wrong = 0;
  for (std::size_t run = 0; run < sizes.size(); ++run) {
    wrong += all[run] != starts[run] / 7 || all[size + run] != starts[run] / 10 ||
             sizes[run] != starts[run + 1] - starts[run];
  }
  CHECK(wrong == 0);
}

TEST_ON_BOTH("in place, runs refuse to write anything over an item but itself") {
  Ex const ex;
  auto a = fw::upload(ex, std::vector{10, 11, 12, 25, 26, 37});
  auto b = fw::make_array<int>(ex, a.size());
  auto const rounded = fw::lazy::transform<int>(a, tens{});
  CHECK_REFUSED("no member may be lazy", fw::unique(ex, rounded, a));
  CHECK_REFUSED("or go over another", fw::unique(ex, fw::zip(a, b), fw::zip(b, a)));
  CHECK(to_vector(ex, fw::unique(ex, rounded, b)) == std::vector{1, 2, 3});
  CHECK(fw::unique(ex, fw::zip(a, b), fw::zip(a, b)).size() == 6);
}

TEST_ON_BOTH("run_lengths refuses lengths that could overflow, or that overlap") {
  Ex const ex;
  auto bytes = fw::make_array<u8>(ex, {3, 256});
  CHECK_REFUSED("the type of the lengths counts only to 255",
                fw::run_lengths(ex, bytes.row(0), bytes.row(1), bytes.row(2)));
  auto const few = bytes.row(0).sub(0, 255);
  CHECK_REFUSED("'lengths' overlaps 'in'", fw::run_lengths(ex, few, bytes.row(1), bytes.row(0)));
  CHECK_REFUSED("'lengths' overlaps 'values'",
                fw::run_lengths(ex, few, bytes.row(1), bytes.row(1)));
  CHECK(to_vector(ex, fw::run_lengths(ex, few, bytes.row(1), bytes.row(2)).second) ==
        std::vector<u8>{255});
  CHECK_THROWS_WITH_AS(fw::run_lengths(ex, few, bytes.row(1), bytes.row(2).sub(0, 0)),
                       doctest::Contains("'lengths' has room for 0"), fw::output_too_small);
}

}  // namespace compact_runs_suite
