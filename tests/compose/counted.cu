// Calls on a counted input with more tiles than blocks, which share out or draw the live ones.
#include <algorithm>
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>
#include <furrow/scan.cuh>
#include <numeric>

#include "support/cuda.hpp"
#include "support/functions.hpp"

namespace compose_counted_suite {
namespace {

constexpr index_t capacity = 9'600'000;

struct item_at {
  FURROW_HOST_DEVICE u32 operator()(index_t i) const {
    return static_cast<u32>(i / 3 % 5 + i / 4 % 2);
  }
};

struct is_one {
  FURROW_HOST_DEVICE u32 operator()(u32 item) const { return item == 1 ? 1 : 0; }
};

struct owner {
  FURROW_HOST_DEVICE u32 operator()(index_t i, index_t /*k*/) const { return static_cast<u32>(i); }
};

}  // namespace

TEST_ON_BOTH("a counted input gives what its live items alone do, and nothing past them changes") {
  Ex const ex;
  auto items = fw::make_array<u32>(ex, capacity);
  fw::tabulate(ex, items, item_at{});
  // The CPU does the same at any size.
  for (index_t const total :
       {index_t{-1}, index_t{1}, index_t{9217}, on_gpu<Ex> ? capacity + 1 : 100'001}) {
    INFO(total, " live items");
    auto const count = fw::make_array<index_t>(ex, 1, total);
    auto const live = fw::counted(items, count, fw::truncated);
    auto const given = to_vector(ex, items.sub(0, std::clamp<index_t>(total, 0, capacity)));
    auto out = fw::make_array<u32>(ex, capacity, 77U);
    auto const check_list = [&](std::vector<u32> expected) {
      if (std::ssize(expected) < capacity) expected.push_back(77);
      CHECK((to_vector(ex, out.sub(0, std::ssize(expected))) == expected));
      fw::fill(ex, out.sub(0, std::ssize(expected)), 77U);
    };

    std::vector<u32> expected(given.size());
    fw::transform(ex, live, out, is_one{});
    std::ranges::transform(given, expected.begin(), is_one{});
    check_list(expected);

    fw::inclusive_scan(ex, live, out, add{});
    std::partial_sum(given.begin(), given.end(), expected.begin());
    check_list(expected);
    CHECK(fw::sum(ex, live) == (given.empty() ? 0 : expected.back()));

    index_t const ones = std::ranges::count(given, 1U);
    CHECK(fw::count(ex, live, is_one{}) == ones);
    CHECK(fw::compact(ex, live, out, is_one{}).size() == ones);
    check_list(std::vector<u32>(as_size(ones), 1));

    fw::histogram(ex, live, out.sub(0, 2));
    check_list({static_cast<u32>(std::ranges::count(given, 0U)), static_cast<u32>(ones)});

    expected.clear();
    for (u32 i = 0; i < given.size(); ++i) expected.insert(expected.end(), is_one{}(given[i]), i);
    CHECK(fw::expand(ex, fw::lazy::transform<u32>(live, is_one{}), out, owner{}).size() == ones);
    check_list(expected);

    expected.clear();
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (i == 0 || given[i] != given[i - 1]) expected.push_back(0);
      ++expected.back();
    }
    auto values = fw::make_array<u32>(ex, std::ssize(expected));
    CHECK(fw::run_lengths(ex, live, values, out).first.size() == values.size());
    check_list(expected);
  }
}

}  // namespace compose_counted_suite
