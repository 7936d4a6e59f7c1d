// A thread's sums under weights of any number.
#pragma once

#include <cuda_runtime.h>

#include <furrow/filter/detail/launch_table.cuh>
#include <furrow/filter/detail/weight_run.cuh>

namespace furrow::detail::inline FURROW_MODE {

template <class Real>
struct weight_table {
  shape2 size;
  bool is_long;
  bool has_zeros;
  launch_table<Real> by_column;
};

// For pixels of T.
template <class T, class Real, int Count>
class thread_sums {
 public:
  // Long sums are rare, so their totals wait in `room`, which a loop keeps in local memory.
  __device__ explicit thread_sums(Real (&room)[Count]) : totals_(room) {}

  // Calls add_all(), which calls add() for every run in turn. That may be twice, by the whole block.
  // Is a barrier.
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

  // The weights [first, first + count) of the table, which are at most run_length.
  template <class Line>
  __device__ __forceinline__ void add(weight_table<Real> const& weights, index_t first, int count,
                                      Line const& line) {
    auto const& table = weights.by_column;
    if (minds_zeros<T> && skips_zeros_) {
      detail::add_without_zeros<1>(at, table, first, count, line);
    } else if (table.stored != nullptr) {
      detail::add_stored_run(at, table.stored + first, count, line);
    } else {
      detail::add_run<1>(at, table.held + static_cast<int>(first), count, line);
    }
    if (!weights.is_long || !added_.is_due(count)) return;
#pragma unroll
    for (int i = 0; i < Count; ++i) totals_[i] = detail::carry(at[i], totals_[i]);
  }

  Real at[Count];

 private:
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
