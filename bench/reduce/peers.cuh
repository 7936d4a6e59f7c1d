// CUB's reductions and histogram. Each writes the one element of `out`, unless it says otherwise.
#pragma once

#include "support/elements.cuh"
#include "support/plane.cuh"
#include "support/scratch.cuh"

namespace bench {

/// cub::DeviceReduce::Sum, in the type Sum.
template <class T, class Sum>
void cub_sum(plane<T> in, plane<Sum> out, scratch temporary);

/// cub::DeviceReduce::ArgMax of one row.
template <class T>
void cub_argmax(plane<T> in, plane<T> value, plane<index_t> index, scratch temporary);

/// cub::DeviceSegmentedReduce::Sum, with a segment and an element of `out` for each row.
template <class T, class Sum>
void cub_row_sums(plane<T> in, plane<Sum> out, scratch temporary);

/// cub::DeviceHistogram::HistogramEven, with a bin for each value.
void cub_histogram(plane<u8> in, plane<u32> counts, scratch temporary);

}  // namespace bench
