// A thread's sums under weights of any number.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <furrow/filter/detail/launch_table.cuh>
#include <furrow/filter/detail/weight_run.cuh>
#include <vector>

namespace furrow::detail::inline FURROW_MODE {

template <class Real>
struct weight_table {
  shape2 size;
  index_t apart;  // from one column to the next: even, unless there is one row
  bool is_long;
  bool has_zeros;
  launch_table<Real, tuning::max_held_weight_bytes> entries{};
};

template <class Call, class Real>
weight_table<Real> weight_table_of(Call const& call, gpu const& ex, shape2 size, bool is_long,
                                   std::vector<Real> const& by_column,
                                   scratch_planes<gpu>& scratch) {
  index_t const apart = size.rows == 1 ? 1 : round_up(size.rows, 2);
  std::vector<Real> spread(static_cast<std::size_t>(apart * size.cols));
  for (index_t col = 0; col < size.cols; ++col) {
    std::copy_n(by_column.begin() + col * size.rows, size.rows, spread.begin() + col * apart);
  }
  weight_table<Real> made{size, apart, is_long, detail::has_zeros(by_column)};
  detail::fill_table(call, ex, made.entries, spread, scratch);
  return made;
}

// For pixels of T.
template <class T, class Real, int Count, weights_shape Shape>
class thread_sums {
 public:
  // Long sums are rare, so their totals wait in `room`, which a loop keeps in local memory.
  __device__ explicit thread_sums(Real (&room)[Count]) : totals_(room) {}

  // Calls add_all(), which calls add() for every run in turn. That may be twice, by the whole
  // block. Is a barrier.
  template <class AddAll>
  __device__ __forceinline__ void compute(weight_table<Real> const& weights, AddAll add_all) {
#pragma unroll 1
    for (skips_zeros_ = false;; skips_zeros_ = true) {
      start(weights);
      add_all();
      finish(weights);
      bool const suspect = minds_zeros<T> && weights.has_zeros && !skips_zeros_;
      // The second vote only tells the compiler that the lanes agree.
      int const again = __syncthreads_or(suspect && detail::has_nan(at));
      if (!minds_zeros<T> || !__any_sync(all_lanes, again)) return;
    }
  }

  // A panel of `cols` runs of `count` weights, from entry `first` of the table. The pixels of each
  // lie Across further than those of the last.
  template <int Across, int Stride>
  __device__ __forceinline__ void add(weight_table<Real> const& weights, index_t first, int count,
                                      int cols, straight_line<Real, Stride> line) {
    int const together = weights.is_long ? 1 : cols;
#pragma unroll 1
    for (int col = 0; col < cols; col += together) {
      add_together<Across>(weights, first + col * weights.apart, count, together,
                           straight_line<Real, Stride>{line.first + col * Across});
      if (!weights.is_long || !added_.is_due(count)) continue;
#pragma unroll
      for (int i = 0; i < Count; ++i) totals_[i] = detail::carry(at[i], totals_[i]);
    }
  }

  Real at[Count];

 private:
  template <int Across, int Stride>
  __device__ __forceinline__ void add_together(weight_table<Real> const& weights, index_t first,
                                               int count, int cols,
                                               straight_line<Real, Stride> line) {
    auto const& table = weights.entries;
    if (table.stored == nullptr && !(minds_zeros<T> && skips_zeros_)) {
      auto const apart = static_cast<int>(weights.apart);
      auto const take = [&](auto part, int before) {
        auto pixels = line;
        int place = static_cast<int>(first) + before;
#pragma unroll 1
        for (int left = cols; left > 0; --left, place += apart, pixels.first += Across) {
          detail::add_part<decltype(part)::value, 1>(at, table.held + place, pixels);
        }
        line = line.from(decltype(part)::value);
      };
      if constexpr (Shape == weights_shape::any) {
        detail::for_each_part(count, take);
      } else {
        detail::for_each_line_part(count, take);
      }
      return;
    }
    // The same order, in little code.
#pragma unroll 1
    for (int before = 0, part = 0; before < count; before += part) {
      part = next_part(count - before);
#pragma unroll 1
      for (int col = 0; col < cols; ++col) {
        index_t const place = first + before + col * weights.apart;
        straight_line<Real, Stride> const pixels{line.from(before).first + col * Across};
        int done = 0;
#pragma unroll 1
        for (; !skips_zeros_ && done + part_alignment <= part; done += part_alignment) {
          detail::add_unrolled<part_alignment, 1>(at, table.stored + place + done,
                                                  pixels.from(done));
        }
        detail::add_without_zeros<1>(at, table, place + done, part - done, pixels.from(done));
      }
    }
  }

  __device__ __forceinline__ void start(weight_table<Real> const& weights) {
    added_ = {};
#pragma unroll
    for (Real& sum : at) sum = 0;
    if (!weights.is_long) return;
#pragma unroll 1
    for (int i = 0; i < Count; ++i) totals_[i] = 0;
  }

  __device__ __forceinline__ void finish(weight_table<Real> const& weights) {
    if (!weights.is_long) return;
#pragma unroll
    for (int i = 0; i < Count; ++i) at[i] += totals_[i];
  }

  Real* totals_;
  carry_count added_;
  bool skips_zeros_;
};

}  // namespace furrow::detail::inline FURROW_MODE
