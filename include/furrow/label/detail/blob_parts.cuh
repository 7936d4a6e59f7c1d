// The parts of blobs that blocks hand in. A blob's first part goes straight to the output, and most
// small blobs have no other. The rest add up in scratch, since a rect does not suit atomics and the
// output may lie across the bus. A last kernel joins the two.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/block.cuh>
#include <furrow/kernel/scratch_planes.hpp>
#include <furrow/kernel/word.hpp>
#include <furrow/label/detail/measure_job.hpp>

namespace furrow::detail::inline FURROW_MODE {

// Three sums and four maxima. The first row and column are kept as complements, so that those are
// maxima too, and every field starts at zero.
enum blob_field : int {
  blob_area,
  blob_row_sum,
  blob_col_sum,
  blob_last_row,
  blob_last_col,
  blob_not_first_row,
  blob_not_first_col,
  blob_fields
};

template <class T>
struct blob_sums {
  T at[blob_fields];
};

using blob_total = blob_sums<unsigned long long>;

template <class T>
__device__ void add_field(int field, T& total, T value) {
  field <= blob_col_sum ? atomicAdd(&total, value) : atomicMax(&total, value);
}

// Of sums whose positions count from `corner`.
__device__ inline blob_total total_of(blob_sums<unsigned> const& sums, index2 corner) {
  auto const top = static_cast<unsigned long long>(corner.row);
  auto const left = static_cast<unsigned long long>(corner.col);
  auto const& [area, row_sum, col_sum, last_row, last_col, not_first_row, not_first_col] = sums.at;
  return {{area, row_sum + area * top, col_sum + area * left, last_row + top, last_col + left,
           ~(~not_first_row + top), ~(~not_first_col + left)}};
}

// Of a total that is not empty.
__device__ inline blob blob_of(blob_total const& total) {
  auto const field = [&](int which) { return static_cast<index_t>(total.at[which]); };
  index2 const first{~field(blob_not_first_row), ~field(blob_not_first_col)};
  return {field(blob_area),
          {first.row, first.col, field(blob_last_row) - first.row + 1,
           field(blob_last_col) - first.col + 1},
          field(blob_row_sum),
          field(blob_col_sum)};
}

struct blob_parts {
  blob* blobs;
  index_t named;               // so many of them can have parts
  unsigned long long* counts;  // of each one's parts
  blob_total* totals;          // of those after its first

  // The counts lie together, so the total of a blob in one part is only ever cleared.
  blob_parts(blob* output, index_t size, scratch_planes<gpu>& scratch)
      : blobs(output),
        named(size),
        counts(scratch.make_zeroed<unsigned long long>({1, size * (1 + blob_fields)}).data),
        totals(reinterpret_cast<blob_total*>(counts + size)) {}

  __device__ void add(index_t i, blob_total const& part) const {
    if (atomicAdd(&counts[i], 1ULL) == 0) {
      blobs[i] = blob_of(part);
    } else {
#pragma unroll
      for (int field = 0; field < blob_fields; ++field) {
        detail::add_field(field, totals[i].at[field], part.at[field]);
      }
    }
  }
};

// A thread for each of `count` blobs, once all parts are in.
struct by_completing_blobs {
  static constexpr int blocks = 0;

  blob_parts parts;
  index_t count;

  __device__ void run(tile_grid const& grid) const {
    index_t const i = grid.tile().col * block_size + thread_id();
    unsigned long long const found = i < parts.named ? parts.counts[i] : 0;
    if (found > 1) parts.blobs[i] = joined(parts.blobs[i], blob_of(parts.totals[i]));

    // A warp clears its empty blobs together, so that its stores fill their sectors.
    constexpr int each = size_of<blob> / size_of<index_t>;
    unsigned const empty = __ballot_sync(all_lanes, i < count && found == 0);
    if (empty == 0) return;
    auto* const words = words_at<size_of<index_t>>(parts.blobs + (i - lane_id()));
    for (int k = lane_id(); k < each * warp_size; k += warp_size) {
      if ((empty >> k / each & 1U) != 0) words[k].bits = {};
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
