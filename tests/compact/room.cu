// Outputs that are too short, in place, and lists whose count is beyond their room.
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>
#include <numeric>

#include "support/cuda.hpp"

namespace compact_room_suite {

using ints = std::vector<int>;

ints one_to(std::size_t last) {
  ints all(last);
  std::iota(all.begin(), all.end(), 1);
  return all;
}

TEST_ON_BOTH("whatever throws output_too_small leaves its input whole") {
  Ex const ex;
  for (std::size_t const size : {8U, 100'000U}) {
    ints const given = one_to(size);
    auto items = fw::upload(ex, given);
    auto one = fw::make_array<int>(ex, 1);
    auto const check = [&](auto call) {
      CHECK_THROWS_AS(call(), fw::output_too_small);
      CHECK(to_vector(ex, items) == given);
    };
    check([&] { fw::split(ex, items, items, one, fw::is_even); });
    check([&] { fw::split(ex, items, one, items, fw::is_even); });
    check([&] { fw::compact(ex, items, items.sub(0, 3), fw::is_even); });
    check([&] { fw::compact_by(ex, fw::upload(ex, given), items, items.sub(0, 3), fw::is_even); });
  }
  auto runs = fw::upload(ex, ints{1, 1, 2, 3, 3, 4});
  auto lengths = fw::make_array<int>(ex, 2);
  CHECK_THROWS_AS(fw::run_lengths(ex, runs, runs, lengths), fw::output_too_small);
  CHECK(to_vector(ex, runs) == ints{1, 1, 2, 3, 3, 4});
}

TEST_ON_BOTH("in place, an output that is just long enough serves a call that waits") {
  Ex const ex;
  auto items = fw::upload(ex, one_to(8));
  auto odds = fw::make_array<int>(ex, 4);
  auto const [yes, no] = fw::split(ex, items, items.sub(0, 4), odds, fw::is_even);
  CHECK((to_vector(ex, yes) == ints{2, 4, 6, 8} && to_vector(ex, no) == ints{1, 3, 5, 7}));
}

TEST_ON_BOTH("in place, a call that does not wait needs room for every item") {
  Ex const ex;
  auto items = fw::upload(ex, one_to(8));
  auto other = fw::make_array<int>(ex, 7);
  auto total = fw::make_array<index_t>(ex, 1);
  char const* const text = "room for all 8";
  CHECK_REFUSED(text, fw::compact_async(ex, items, items.sub(0, 7), total, fw::is_even));
  CHECK_REFUSED(text, fw::split_async(ex, items, items, other, total, fw::is_even));
  CHECK_REFUSED(text, fw::run_lengths_async(ex, items, items, other, total));
  CHECK(to_vector(ex, items) == one_to(8));
}

struct twice {
  __host__ __device__ int operator()(int x) const { return 2 * x; }
};

TEST_ON_BOTH("a truncated list is the items that there is room for") {
  Ex const ex;
  auto out = fw::make_array<int>(ex, 2);
  auto total = fw::make_array<index_t>(ex, 1);
  fw::compact_async(ex, fw::upload(ex, one_to(8)), out, total, fw::is_even);
  auto const first = fw::counted(out, total, fw::truncated);
  CHECK(fw::sum(ex, first) == 6);
  CHECK(fw::sum(ex, fw::lazy::transform<int>(first, twice{})) == 12);
  CHECK(fw::sum(ex, fw::counted(out.sub(0, 0), total, fw::truncated)) == 0);
}

}  // namespace compact_room_suite
