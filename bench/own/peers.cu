#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

#include "own/peers.cuh"

namespace bench {
namespace own_peers {

constexpr int each = row_items / row_threads;

// Sixteen bytes are one vector. Wider items would not coalesce as vectors.
template <class T, cub::BlockLoadAlgorithm Otherwise>
using row_load =
    cub::BlockLoad<T, row_threads, each, sizeof(T) == 1 ? cub::BLOCK_LOAD_VECTORIZE : Otherwise>;

template <class T>
using row_scan = cub::BlockScan<T, row_threads, cub::BLOCK_SCAN_WARP_SCANS>;

template <class T>
__global__ void __launch_bounds__(row_threads) reduce_rows(plane<T> in, row_sum<T>* sums) {
  using block_reduce = cub::BlockReduce<row_sum<T>, row_threads>;
  __shared__ typename block_reduce::TempStorage storage;
  T items[each];
  row_sum<T> wide[each];
  row_load<T, cub::BLOCK_LOAD_STRIPED>().Load(in.row(blockIdx.x), items);
  for (int i = 0; i < each; ++i) wide[i] = items[i];
  auto const sum = block_reduce(storage).Sum(wide);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

template <class T>
__global__ void __launch_bounds__(row_threads) scan_rows(plane<T> in, plane<row_sum<T>> out) {
  using load = row_load<T, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using store = cub::BlockStore<row_sum<T>, row_threads, each, cub::BLOCK_STORE_WARP_TRANSPOSE>;
  __shared__ union {
    typename load::TempStorage loading;
    typename row_scan<row_sum<T>>::TempStorage scanning;
    typename store::TempStorage storing;
  } storage;
  T items[each];
  row_sum<T> wide[each];
  load(storage.loading).Load(in.row(blockIdx.x), items);
  __syncthreads();
  for (int i = 0; i < each; ++i) wide[i] = items[i];
  row_scan<row_sum<T>>(storage.scanning).InclusiveSum(wide, wide);
  __syncthreads();
  store(storage.storing).Store(out.row(blockIdx.x), wide);
}

// The kept items are packed in shared memory, so that their stores coalesce.
template <class T>
__global__ void __launch_bounds__(row_threads) compact_rows(plane<T> in, plane<T> out, int* sizes) {
  using load = row_load<T, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  __shared__ union {
    typename load::TempStorage loading;
    T packed[row_items];
  } storage;
  __shared__ row_scan<int>::TempStorage scanning;
  T items[each];
  load(storage.loading).Load(in.row(blockIdx.x), items);
  int place = 0;
  int total = 0;
  for (T const item : items) place += in_lower_half{}(item) ? 1 : 0;
  row_scan<int>(scanning).ExclusiveSum(place, place, total);
  __syncthreads();
#pragma unroll
  for (T const item : items) {
    if (in_lower_half{}(item)) storage.packed[place++] = item;
  }
  __syncthreads();
  T* const row = out.row(blockIdx.x);
  for (auto i = static_cast<int>(threadIdx.x); i < total; i += row_threads)
    row[i] = storage.packed[i];
  if (threadIdx.x == 0) sizes[blockIdx.x] = total;
}

}  // namespace own_peers

template <class T>
void cub_reduce_rows(plane<T> in, plane<row_sum<T>> sums) {
  own_peers::reduce_rows<<<static_cast<unsigned>(in.rows), row_threads, 0, stream()>>>(in,
                                                                                       sums.data);
}

template <class T>
void cub_scan_rows(plane<T> in, plane<row_sum<T>> out) {
  own_peers::scan_rows<<<static_cast<unsigned>(in.rows), row_threads, 0, stream()>>>(in, out);
}

template <class T>
void cub_compact_rows(plane<T> in, plane<T> out, plane<int> sizes) {
  own_peers::compact_rows<<<static_cast<unsigned>(in.rows), row_threads, 0, stream()>>>(in, out,
                                                                                        sizes.data);
}

template void cub_reduce_rows(plane<f32>, plane<f32>);
template void cub_reduce_rows(plane<u8>, plane<int>);
template void cub_scan_rows(plane<f32>, plane<f32>);
template void cub_scan_rows(plane<u8>, plane<int>);
template void cub_compact_rows(plane<f32>, plane<f32>, plane<int>);
template void cub_compact_rows(plane<u8>, plane<u8>, plane<int>);

}  // namespace bench
