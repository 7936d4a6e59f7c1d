// The inner loop of every wide weighted sum.
#pragma once

#include <cuda_runtime.h>

#include <furrow/filter/detail/running_sum.hpp>
#include <furrow/kernel/block.cuh>

namespace furrow::detail::inline FURROW_MODE {

static_assert(run_length == warp_size, "a lane looks at each weight of a run");

// Adds weights[k] * read(i + k * Step) to sums[i], for each i and for each weight in turn that is not
// zero. The run lies in shared memory, filled up with zeros.
//
// Each pixel is read once for all the sums that it enters. Up to the next multiple of run_stride,
// those of absent weights are read as well, and never used.
template <int Step, class Real, int Count, class Read>
__device__ __forceinline__ void add_run(Real (&sums)[Count], Real const* weights, Read read) {
  struct alignas(vector_bytes) group {
    Real at[run_stride];
  };
  constexpr int ahead = Count - Step;
  unsigned const present = __ballot_sync(all_lanes, weights[lane_id()] != 0);
  Real pixels[ahead + run_length * Step];
#pragma unroll
  for (int i = 0; i < ahead; ++i) pixels[i] = read(i);
#pragma unroll
  for (int first = 0; first < run_length; first += run_stride) {
    if (present >> first == 0) break;
    group const some = *reinterpret_cast<group const*>(weights + first);
#pragma unroll
    for (int i = ahead + first * Step; i < ahead + (first + run_stride) * Step; ++i) {
      pixels[i] = read(i);
    }
#pragma unroll
    for (int k = first; k < first + run_stride; ++k) {
      if ((present >> k & 1U) == 0) continue;
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        sums[i] = std::fma(some.at[k - first], pixels[i + k * Step], sums[i]);
      }
    }
  }
}

// What a thread's sums have carried, if they are long. That is rare, so it waits in local memory,
// and leaves the registers to further blocks.
template <class Real, int Count>
class carried_totals {
 public:
  __device__ explicit carried_totals(bool is_long) : is_long_(is_long) {
    if (!is_long_) return;
#pragma unroll
    for (Real volatile& total : totals_) total = 0;
  }

  // After a run of so many weights.
  __device__ __forceinline__ void note(Real (&sums)[Count], int weights) {
    if (!is_long_ || !count_.is_due(weights)) return;
#pragma unroll
    for (int i = 0; i < Count; ++i) totals_[i] = detail::carry(sums[i], Real{totals_[i]});
  }

  __device__ __forceinline__ void add_to(Real (&sums)[Count]) const {
    if (!is_long_) return;
#pragma unroll
    for (int i = 0; i < Count; ++i) sums[i] += totals_[i];
  }

 private:
  bool is_long_;
  carry_count count_;
  Real volatile totals_[Count];
};

}  // namespace furrow::detail::inline FURROW_MODE
