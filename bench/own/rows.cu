// A block's reduce, scan and compact of a row of 4096, against the same on CUB's block primitives.
#include <cuda/std/functional>
#include <furrow/device.cuh>

#include "own/peers.cuh"
#include "support/reference.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::own_rows_workloads {
namespace {

constexpr unsigned row_count = 32768;

template <class T>
__global__ void reduce_rows(fw::view2d<T> in, row_sum<T>* sums) {
  auto const sum = fw::reduce(fw::block{}, in.row(blockIdx.x), row_sum<T>{0}, cuda::std::plus<>{});
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

template <class T>
__global__ void scan_rows(fw::view2d<T> in, fw::view2d<row_sum<T>> out) {
  fw::inclusive_scan(fw::block{}, in.row(blockIdx.x), out.row(blockIdx.x), cuda::std::plus<>{});
}

template <class T>
__global__ void compact_rows(fw::view2d<T> in, fw::view2d<T> out, int* sizes) {
  auto const kept =
      fw::compact(fw::block{}, in.row(blockIdx.x), out.row(blockIdx.x), in_lower_half{});
  if (threadIdx.x == 0) sizes[blockIdx.x] = static_cast<int>(kept.size());
}

template <class T>
plane<row_sum<T>> running_sums(trial& t, plane<T> in) {
  auto const sums = t.allocate<row_sum<T>>(in.shape());
  reference::for_each(in.rows, [=] __device__(index_t row) {
    row_sum<T> sum = 0;
    for (index_t col = 0; col < in.cols; ++col) sums(row, col) = sum += in(row, col);
  });
  return sums;
}

template <class T>
void reduce(trial& t) {
  auto const in = reference::random<T>(t, {row_count, row_items});
  auto const running = running_sums(t, in);
  auto const sums = t.output(reference::tabulate<row_sum<T>>(
      t, {1, row_count},
      [=] __device__(index_t, index_t row) { return running(row, row_items - 1); }));
  t.moves(in.bytes());
  auto const from = view_of<layout::pitched>(in);
  t.time("furrow", [&] { reduce_rows<<<row_count, row_threads, 0, stream()>>>(from, sums.data); });
  t.time("cub", [&] { cub_reduce_rows(in, sums); });
}

template <class T>
void scan(trial& t) {
  auto const in = reference::random<T>(t, {row_count, row_items});
  auto const out = t.output(running_sums(t, in));
  t.moves(in.bytes() + out.bytes());
  auto const from = view_of<layout::pitched>(in);
  auto const to = view_of<layout::pitched>(out);
  t.time("furrow", [&] { scan_rows<<<row_count, row_threads, 0, stream()>>>(from, to); });
  t.time("cub", [&] { cub_scan_rows(in, out); });
}

template <class T>
void compact(trial& t) {
  auto const in = reference::random<T>(t, {row_count, row_items});
  auto const kept = t.allocate<T>(in.shape());
  auto const counts = t.allocate<int>({1, row_count});
  reference::for_each(in.rows, [=] __device__(index_t row) {
    int count = 0;
    for (index_t col = 0; col < in.cols; ++col) {
      if (in_lower_half{}(in(row, col))) kept(row, count++) = in(row, col);
    }
    counts.data[row] = count;
  });
  auto const out = t.output(kept);
  auto const sizes = t.output(counts);
  t.moves(in.bytes() + in.bytes() / 2);
  auto const from = view_of<layout::pitched>(in);
  auto const to = view_of<layout::pitched>(out);
  t.time("furrow",
         [&] { compact_rows<<<row_count, row_threads, 0, stream()>>>(from, to, sizes.data); });
  t.time("cub", [&] { cub_compact_rows(in, out, sizes); });
}

template <class T>
void add_for() {
  add("own/block_reduce/" + name_of<T>(), reduce<T>);
  add("own/block_scan/" + name_of<T>(), scan<T>);
  add("own/block_compact/" + name_of<T>(), compact<T>);
}

void add_workloads() {
  add_for<f32>();
  add_for<u8>();
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::own_rows_workloads
