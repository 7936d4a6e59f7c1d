// CUB's scans, and its algorithms on runs, which are scans too.
#pragma once

#include "support/elements.cuh"
#include "support/plane.cuh"
#include "support/scratch.cuh"

namespace bench {

/// cub::DeviceScan::ExclusiveScan of one row, from a zero of the type Sum.
template <class T, class Sum>
void cub_exclusive_sum(plane<T> in, plane<Sum> out, scratch temporary);

/// cub::DeviceSelect::Unique of one row.
template <class T>
void cub_unique(plane<T> in, plane<T> out, plane<index_t> total, scratch temporary);

/// cub::DeviceRunLengthEncode::Encode of one row.
template <class T>
void cub_run_lengths(plane<T> in, plane<T> values, plane<u32> lengths, plane<index_t> total,
                     scratch temporary);

}  // namespace bench
