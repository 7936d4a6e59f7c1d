// Jobs on rows of 4096 items, by CUB's block primitives: a block of 256 threads for each row.
#pragma once

#include "support/elements.cuh"
#include "support/plane.cuh"

namespace bench {

inline constexpr int row_items = 4096;
inline constexpr int row_threads = 256;

/// Bytes are summed as ints.
template <class T>
using row_sum = std::conditional_t<std::is_integral_v<T>, int, T>;

/// Holds for half of the random items.
struct in_lower_half {
  __device__ bool operator()(u8 x) const { return x < 128; }
  __device__ bool operator()(f32 x) const { return x < 0; }
};

template <class T>
void cub_reduce_rows(plane<T> in, plane<row_sum<T>> sums);

template <class T>
void cub_scan_rows(plane<T> in, plane<row_sum<T>> out);

template <class T>
void cub_compact_rows(plane<T> in, plane<T> out, plane<int> sizes);

}  // namespace bench
