// The part of a writer that combines the values which its thread is handed. What becomes of the
// threads' sums is up to the close() of the writer that derives from it.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/writer.cuh>
#include <furrow/reduce/detail/short_sum.cuh>
#include <furrow/reduce/detail/sink.hpp>

namespace furrow::detail::inline FURROW_MODE {

template <class T, class Op>
class summing_writer : public unstored_writer {
 public:
  template <int Length>
  using values = short_sum<T, Op>;

  __device__ explicit summing_writer(Op const& op) : combine_{op} {}

  __device__ __forceinline__ void put(index2 /*at*/, partial<T> const& value) {
    sum_ = combine_(sum_, value);
  }

  template <int Length>
  __device__ __forceinline__ void collect(values<Length>& sum, int i,
                                          partial<T> const& value) const {
    if (i == 0) sum = {};
    sum.add(combine_.op, value);
  }

  template <class Kernel, int Length, bool Leads = true>
  __device__ __forceinline__ void put_packet(row_threads const& /*self*/, index2 first, int k,
                                             int count, values<Length> const& sum) {
    if (k < count) put(first, as_partial<T>::on_device(sum.total()));
  }

  template <int Length, int Rows>
  __device__ __forceinline__ void put_patch(index2 at, values<Length> const (&rows)[Rows]) {
#pragma unroll
    for (auto const& sum : rows) put(at, as_partial<T>::on_device(sum.total()));
  }

 protected:
  [[nodiscard]] __device__ partial<T> const& sum() const { return sum_; }
  [[nodiscard]] __device__ combine_partials<T, Op> const& combine() const { return combine_; }

 private:
  combine_partials<T, Op> combine_;
  partial<T> sum_ = partial<T>::none();
};

}  // namespace furrow::detail::inline FURROW_MODE
