// What a thread has combined of a few values: those of a packet, or its share of a column.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <furrow/kernel/accumulate.hpp>
#include <furrow/kernel/partial.hpp>
#include <furrow/kernel/tuning.hpp>

namespace furrow::detail::inline FURROW_MODE {

// It is empty if value-initialised.
template <class T, class Op>
struct short_sum {
  partial<T> sum;

  // Tells the compiler whether the sum is still empty, which it cannot work out across a loop.
  __device__ __forceinline__ void declare_empty(bool is_empty) {
    sum = partial<T>::of_if(!is_empty, sum.value());
  }

  __device__ __forceinline__ void add(Op const& op, partial<T> const& next) {
    sum = combine_partials<T, Op>{op}(sum, next);
  }

  [[nodiscard]] __device__ __forceinline__ partial<T> const& total() const { return sum; }
};

// The wide sums that detect an overflow are cheaper as two parts, whose carry waits until total().
// They start at 0, and so need no flag for being empty.

static_assert(tuning::serial_sum_elements <= 64 && vector_bytes <= 64);

template <>
struct short_sum<wide_sum, add_wide_sums> {
  wide_sum sum;

  __device__ __forceinline__ void declare_empty(bool /*is_empty*/) {}

  __device__ __forceinline__ void add(add_wide_sums /*op*/, partial<wide_sum> const& next) {
    sum = {sum.low + next.value().low, sum.high + next.value().high};
  }

  [[nodiscard]] __device__ __forceinline__ wide_sum total() const { return sum.carried(); }
};

#if FURROW_CHECKED
// The low 24 bits add up in an int. Where the items have no more, the compiler drops the rest.
template <>
struct short_sum<std::int64_t, add_sums> {
  int low;
  std::int64_t rest;

  __device__ __forceinline__ void declare_empty(bool /*is_empty*/) {}

  __device__ __forceinline__ void add(add_sums op, partial<std::int64_t> const& next) {
    int const bits = static_cast<int>(next.value()) << 8 >> 8;
    low += bits;
    rest = op(rest, op(next.value(), -std::int64_t{bits}));
  }

  [[nodiscard]] __device__ __forceinline__ std::int64_t total() const {
    return add_sums{}(rest, std::int64_t{low});
  }
};
#endif

}  // namespace furrow::detail::inline FURROW_MODE
