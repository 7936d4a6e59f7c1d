// Scans, and the expansions that are built on them.
#include <furrow/scan.cuh>

#include "scan/peers.cuh"
#include "support/by_hand.cuh"
#include "support/reference.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::scan_scan_workloads {
namespace {

/// An image has the same items in rows of `cols`, at a pitch of its own. CUB reads the list.
template <class T, class Sum>
void scan(trial& t, index_t count, index_t cols = 0) {
  auto const in = reference::random<T>(t, {1, count});
  auto const sums =
      reference::sums_before<Sum>(t, count, [=] __device__(index_t i) { return in.data[i]; });
  auto const out = t.output(sums.columns(0, count));
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const image = cols == 0 ? in
                               : reference::tabulate<T>(t, {count / cols, cols},
                                                        [=] __device__(index_t row, index_t col) {
                                                          return in.data[row * cols + col];
                                                        });
  t.time("furrow", [&, from = view_of<layout::pitched>(image), to = view_of(out)] {
    fw::exclusive_scan(ex, from, to, 0, plus{});
  });
  scratch const temporary{t.allocate<char>(scratch_extent)};
  t.time("cub", [&] { cub_exclusive_sum(in, out, temporary); });
}

struct item_of {
  __device__ u32 operator()(index_t i, index_t k) const { return static_cast<u32>(5 * i + k); }
};

/// Sets each item by a binary search for its count in `starts`.
void write_items(plane<u32> starts, plane<u32> out) {
  by_hand(out.shape(), [=] __device__(int, int place) {
    auto const item = static_cast<u32>(place);
    u32 low = 0;
    for (auto high = static_cast<u32>(starts.cols); high - low > 1;) {
      u32 const middle = (low + high) / 2;
      (starts.data[middle] <= item ? low : high) = middle;
    }
    out.data[item] = item_of{}(low, item - starts.data[low]);
  });
}

/// Counts from 0 to `most`. If they are `skewed`, one is as large as all the others together.
void expand(trial& t, index_t size, u32 most, bool skewed) {
  auto const counts = reference::tabulate<u32>(t, {1, size}, [=] __device__(index_t, index_t i) {
    return i == size / 3 ? 0 : static_cast<u32>(random_bits(0, i) % (most + 1));
  });
  if (skewed) store(counts.columns(size / 3, 1), reference::sum<u32>(t, counts));
  auto const starts =
      reference::sums_before<u32>(t, size, [=] __device__(index_t i) { return counts.data[i]; });
  auto const expected = t.allocate<u32>({1, load(starts.columns(size, 1))});
  write_items(starts.columns(0, size), expected);
  auto const out = t.output(expected);
  auto const total = t.allocate<index_t>({1, 1});
  t.moves(counts.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  t.time("furrow", [&, from = view_of(counts), to = view_of(out), items = view_of(total)] {
    fw::expand_async(ex, from, to, items, item_of{});
  });
  scratch const temporary{t.allocate<char>(scratch_extent)};
  t.time("cub", [&] {
    cub_exclusive_sum(counts, starts.columns(0, size), temporary);
    write_items(starts.columns(0, size), out);
  });
}

void add_workloads() {
  constexpr index_t words = gibibyte_of<u32>().cols;
  add("scan/u32", [](trial& t) { scan<u32, u32>(t, words); });
  add("scan/f32", [](trial& t) { scan<f32, f32>(t, words); });
  add("scan/u8_to_u32", [](trial& t) { scan<u8, u32>(t, gibibyte); });
  add("scan/u64", [](trial& t) { scan<u64, u64>(t, words / 2); });
  add("scan/u32/pitched", [](trial& t) { scan<u32, u32>(t, 32768 * 8000, 8000); });
  add("scan/u32/1Mi", [](trial& t) { scan<u32, u32>(t, mebibyte); });
  add("scan/u32/16Mi", [](trial& t) { scan<u32, u32>(t, 16 * mebibyte); });
  add("expand/0to4", [](trial& t) { expand(t, words, 4, false); });
  add("expand/0to4/skewed", [](trial& t) { expand(t, words, 4, true); });
  add("expand/0to1", [](trial& t) { expand(t, words, 1, false); });
  add("expand/0to64", [](trial& t) { expand(t, words / 32, 64, false); });
  add("expand/0to100000", [](trial& t) { expand(t, 5000, 100'000, false); });
  add("expand/0to16/4096", [](trial& t) { expand(t, 4096, 16, false); });
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::scan_scan_workloads
