// Inputs and expected results, by kernels that are too plain to be wrong. None is timed.
#pragma once

#include <numeric>

#include "support/elements.cuh"
#include "support/trial.cuh"

namespace bench::reference {

template <class F>
__global__ void for_each_kernel(index_t count, F f) {
  auto const threads = index_t{gridDim.x} * blockDim.x;
  for (auto i = index_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += threads) f(i);
}

/// Calls f(i) for each i below `count`.
template <class F>
void for_each(index_t count, F f) {
  for_each_kernel<<<2048, 256, 0, stream()>>>(count, f);
  check(cudaGetLastError());
}

/// Sets out(row, col) = f(row, col).
template <class T, class F>
void assign(plane<T> out, F f) {
  for_each(out.size(), [=] __device__(index_t i) {
    auto const row = i / out.cols;
    auto const col = i % out.cols;
    out(row, col) = f(row, col);
  });
}

/// A new plane of f(row, col).
template <class T, class F>
plane<T> tabulate(trial& t, extent shape, F f) {
  auto const out = t.allocate<T>(shape);
  assign(out, f);
  return out;
}

/// A new plane of random values, which depend on the seed alone.
template <class T>
plane<T> random(trial& t, extent shape, u64 seed = 0) {
  return tabulate<T>(t, shape, [=] __device__(index_t row, index_t col) {
    return from_bits<T>(random_bits(seed, row * shape.cols + col));
  });
}

/// The values are small whole numbers of either sign, so any order of addition gives this sum.
template <class T, class Item>
T sum(trial& t, plane<Item> in) {
  constexpr index_t lanes = 65536;
  auto const partial = tabulate<T>(t, {1, lanes}, [=] __device__(index_t, index_t lane) {
    T total = 0;
    for (auto i = lane; i < in.rows * in.cols; i += lanes) total += in(i / in.cols, i % in.cols);
    return total;
  });
  auto const totals = to_host(partial);
  return std::accumulate(totals.begin(), totals.end(), T{0});
}

/// A new row of count + 1 elements: the sums of value(j) for j < i. A thread walks a chunk twice,
/// and the host adds up the chunks in between.
template <class T, class Value>
plane<T> sums_before(trial& t, index_t count, Value value) {
  constexpr index_t chunk = 1024;
  auto const chunks = count / chunk + 1;
  auto const offsets = tabulate<T>(t, {1, chunks}, [=] __device__(index_t, index_t c) {
    T total = 0;
    for (auto i = c * chunk; i < (c + 1) * chunk && i < count; ++i) total += value(i);
    return total;
  });
  auto totals = to_host(offsets);
  std::exclusive_scan(totals.begin(), totals.end(), totals.begin(), T{0});
  copy_bytes(totals.data(), offsets.data, offsets.bytes());
  synchronize();

  auto const out = t.allocate<T>({1, count + 1});
  for_each(chunks, [=] __device__(index_t c) {
    T total = offsets.data[c];
    for (auto i = c * chunk; i < (c + 1) * chunk && i <= count; ++i) {
      out.data[i] = total;
      if (i < count) total += value(i);
    }
  });
  return out;
}

}  // namespace bench::reference
