// Signed sums, whose overflow a checked build has to find. Their peer is a copy of the input.
#include <cuda/std/functional>
#include <furrow/reduce.cuh>
#include <furrow/scan.cuh>

#include "support/reference.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::checks_sums_workloads {
namespace {

using plus = cuda::std::plus<>;
constexpr index_t side = 16384;

// -1 and 1 in turn along each row and each column.
template <class T>
plane<T> chequered(trial& t, extent shape) {
  return reference::tabulate<T>(t, shape, [] __device__(index_t row, index_t col) {
    return static_cast<T>((row + col) % 2 == 0 ? 1 : -1);
  });
}

template <class T>
void beside_a_copy(trial& t, plane<T> in, std::size_t bytes, action const& call) {
  t.moves(bytes);
  t.time("furrow", call);
  auto const other = t.allocate<T>(in.shape());
  t.time_unverified("a copy", [&] { copy_bytes(in.data, other.data, bytes / 2); });
}

template <class T, class Sum, bool BySum = false>
void total(trial& t) {
  auto const in = chequered<T>(t, {1, side * side + 1});
  auto const to = view_of(t.scalar_output(Sum{1}));
  fw::gpu const ex{stream()};
  auto const from = view_of(in);
  beside_a_copy(t, in, in.bytes(), [&] {
    if constexpr (BySum) {
      fw::sum_async(ex, from, to);
    } else {
      fw::reduce_async(ex, from, to, Sum{0}, plus{});
    }
  });
}

template <class T, class Sum, bool OfRows>
void lines(trial& t) {
  auto const in = chequered<T>(t, {side, side});
  auto const sevens = [] __device__(index_t, index_t) { return Sum{7}; };
  auto const to = view_of(t.output(reference::tabulate<Sum>(t, {1, side}, sevens)));
  fw::gpu const ex{stream()};
  auto const from = view_of<layout::pitched>(in);
  beside_a_copy(t, in, in.bytes(), [&] {
    if constexpr (OfRows) {
      fw::reduce_rows(ex, from, to, 7, plus{});
    } else {
      fw::reduce_cols(ex, from, to, 7, plus{});
    }
  });
}

void scan(trial& t) {
  auto const in = chequered<int>(t, {1, side * side});
  auto const sums = [] __device__(index_t, index_t col) { return col % 2 == 0 ? 1 : 0; };
  auto const to = view_of(t.output(reference::tabulate<int>(t, in.shape(), sums)));
  fw::gpu const ex{stream()};
  auto const from = view_of(in);
  beside_a_copy(t, in, 2 * in.bytes(), [&] { fw::inclusive_scan(ex, from, to, plus{}); });
}

void weighted_histogram(trial& t) {
  auto const weights = chequered<int>(t, {1, side * side});
  auto const bins = reference::tabulate<u8>(
      t, weights.shape(), [] __device__(index_t, index_t col) { return static_cast<u8>(col); });
  auto const sums = [] __device__(index_t, index_t bin) {
    return static_cast<int>(side * side / 256) * (bin % 2 == 0 ? 1 : -1);
  };
  auto const to = view_of(t.output(reference::tabulate<int>(t, {1, 256}, sums)));
  fw::gpu const ex{stream()};
  auto const items = view_of(bins);
  auto const by = view_of(weights);
  beside_a_copy(t, weights, bins.bytes() + weights.bytes(),
                [&] { fw::histogram(ex, items, by, to); });
}

void add_workloads() {
  using i8 = std::int8_t;
  using i64 = std::int64_t;
  add("checks/reduce/i8_to_i32", total<i8, int>);
  add("checks/reduce/i8_to_i64", total<i8, i64>);
  add("checks/reduce/i32", total<int, int>);
  add("checks/reduce/i64", total<i64, i64>);
  add("checks/sum/i32", total<int, i64, true>);
  add("checks/sum/i64", total<i64, i64, true>);
  add("checks/reduce_rows/i8_to_i32", lines<i8, int, true>);
  add("checks/reduce_rows/i8_to_i64", lines<i8, i64, true>);
  add("checks/reduce_cols/i8_to_i32", lines<i8, int, false>);
  add("checks/reduce_cols/i8_to_i64", lines<i8, i64, false>);
  add("checks/reduce_cols/i32", lines<int, int, false>);
  add("checks/reduce_cols/i32_to_i64", lines<int, i64, false>);
  add("checks/scan/i32", scan);
  add("checks/histogram/i32", weighted_histogram);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::checks_sums_workloads
