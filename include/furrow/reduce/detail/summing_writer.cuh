// The part of a writer that combines the values which its thread is handed. What becomes of the
// threads' sums is up to the close() of the writer that derives from it.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/partial.hpp>
#include <furrow/kernel/writer.cuh>

namespace furrow::detail::inline FURROW_MODE {

template <class T, class Op>
class summing_writer : public unstored_writer {
 public:
  template <int Length>
  using values = partial<T>;

  __device__ explicit summing_writer(Op const& op) : combine_{op} {}

  __device__ __forceinline__ void put(index2 /*at*/, partial<T> const& value) {
    sum_ = combine_(sum_, value);
  }

  template <int Length>
  __device__ __forceinline__ void collect(partial<T>& sum, int i, partial<T> const& value) const {
    sum = i == 0 ? value : combine_(sum, value);
  }

  template <class Kernel, int Length, bool Leads = true>
  __device__ __forceinline__ void put_packet(row_threads const& /*self*/, index2 first, int k,
                                             int count, partial<T> const& sum) {
    if (k < count) put(first, sum);
  }

  template <int Length, int Rows>
  __device__ __forceinline__ void put_patch(index2 at, partial<T> const (&rows)[Rows]) {
#pragma unroll
    for (partial<T> const& sum : rows) put(at, sum);
  }

 protected:
  [[nodiscard]] __device__ partial<T> const& sum() const { return sum_; }
  [[nodiscard]] __device__ combine_partials<T, Op> const& combine() const { return combine_; }

 private:
  combine_partials<T, Op> combine_;
  partial<T> sum_ = partial<T>::none();
};

}  // namespace furrow::detail::inline FURROW_MODE
