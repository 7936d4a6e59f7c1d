// Stores the results of a filter whose lanes take a channel each.
#pragma once

#include <cuda_runtime.h>

#include <furrow/filter/detail/filter_batch.hpp>
#include <furrow/kernel/block.cuh>
#include <furrow/kernel/settled.cuh>

namespace furrow::detail::inline FURROW_MODE {

// Stores value(i) down a column from `to`, for each i below both Count and `rows`.
template <int Count, class Y, class Value>
__device__ __forceinline__ void store_column(Y* to, index_t pitch, int rows, Value value) {
  auto const store = [&](int most) {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      to = detail::settled_in_global(to);
      Y const stored = value(i);
      if (i < most) *to = stored;
      to = detail::advance_bytes(to, pitch);
    }
  };
  rows >= Count ? store(Count) : store(rows);
}

// The same from `at`, whose column counts channels, as far as it lies in `size`.
template <int Count, class Out, class Value>
__device__ __forceinline__ void store_column(plane<Out> const& out, shape2 size, index2 at,
                                             Value value) {
  if (at.col >= size.cols) return;
  detail::store_column<Count>(detail::channels_in(out, at.row) + at.col, out.pitch,
                              static_cast<int>(clamped(size.rows - at.row, 0, Count)), value);
}

// Lanes as lines along which a filter works: each is one channel of one row, or of one column. With
// three channels, two lanes have none, and repeat the first two.
template <int Channels>
struct lane_lines {
  static constexpr int pixels = warp_size / Channels;

  [[nodiscard]] __device__ static bool has_line() { return lane_id() < pixels * Channels; }
  [[nodiscard]] __device__ static int pixel() { return lane_id() / Channels % pixels; }
  [[nodiscard]] __device__ static int channel() { return lane_id() % Channels; }

  // For rows of so many pixels in shared memory, at which each line starts in a bank of its own.
  FURROW_HOST_DEVICE static constexpr int pitch(int cols) {
    return round_up(cols * Channels, warp_size) + Channels;
  }

  // Each warp has the next Count values of every line. Stores the lines as rows from `corner`, as
  // far as they lie in `size`, by way of `room` for that many rows. Is a barrier.
  template <class Word, int Count, class Out, class Convert>
  __device__ __forceinline__ static void store_as_rows(Word const (&values)[Count], Word* room,
                                                       plane<Out> const& out, shape2 size,
                                                       index2 corner, Convert convert) {
    constexpr int cols = warps_per_block * Count;
    Word* const mine = room + pixel() * pitch(cols) + warp_id() * Count * Channels + channel();
    if (has_line()) {
#pragma unroll
      for (int i = 0; i < Count; ++i) mine[i * Channels] = values[i];
    }
    __syncthreads();

    auto const rows = static_cast<int>(lesser<index_t>(size.rows - corner.row, pixels));
    auto const width = static_cast<int>(lesser<index_t>(size.cols - corner.col, cols)) * Channels;
    // A warp takes a part of a row at a time, since the rows may be fewer than the warps.
#pragma unroll 1
    for (int part = warp_id(); part < rows * Channels; part += warps_per_block) {
      int const row = part / Channels;
      int const first = part % Channels * cols + lane_id();
      Word const* const from = detail::settled_in_shared(room + row * pitch(cols) + first);
      auto* const to = detail::settled_in_global(detail::channels_in(out, corner.row + row) +
                                                 corner.col * Channels + first);
#pragma unroll
      for (int i = 0; i < cols; i += warp_size) {
        if (first + i < width) to[i] = convert(from[i]);
      }
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
