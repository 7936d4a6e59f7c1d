// The inner loop of every wide weighted sum: a thread adds a run of weights to the sums of
// consecutive places on a line.
//
// A multiply-add issues every cycle only if it reads a single register afresh. So the weights stay in
// the kernel's arguments, from where they reach it through uniform registers, and each pixel enters
// all its sums in a row. ptxas does that unless a launch bound offers it registers to spare.
#pragma once

#include <cuda_runtime.h>

#include <furrow/filter/detail/running_sum.hpp>
#include <furrow/kernel/block.cuh>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

// Pixels that lie Stride apart. Any other line also has from(k), for a multiple of run_alignment, and
// unrolled(), which is to be read at constant places.
template <class Real, int Stride>
struct straight_line {
  Real const* first;

  __device__ Real operator[](int i) const { return first[i * Stride]; }
  [[nodiscard]] __device__ straight_line from(int k) const { return {first + k * Stride}; }
  [[nodiscard]] __device__ straight_line unrolled() const { return *this; }
};

// sums[i] += weights[k] * line[i + k * Step], for each k in turn. Each pixel is read once.
template <int Weights, int Step, class Real, int Count, class Line>
__device__ __forceinline__ void add_unrolled(Real (&sums)[Count], Real const* weights,
                                             Line const& line) {
  auto const places = line.unrolled();
  Real pixels[Count + (Weights - 1) * Step];
#pragma unroll
  for (int i = 0; i < Count + (Weights - 1) * Step; ++i) pixels[i] = places[i];
#pragma unroll
  for (int k = 0; k < Weights; ++k) {
    Real const weight = weights[k];
#pragma unroll
    for (int i = 0; i < Count; ++i) sums[i] = std::fma(weight, pixels[i + k * Step], sums[i]);
  }
}

// The same for `count` weights: by sixteens, perhaps eight, and then up to nine. A Gaussian of a
// whole sigma ends with nine.
template <int Step, class Real, int Count, class Line>
__device__ __forceinline__ void add_run(Real (&sums)[Count], Real const* weights, int count,
                                        Line line) {
  constexpr int some = run_alignment;
  int left = count;
  auto const take = [&]<int Weights>(std::integral_constant<int, Weights> /*count*/) {
    detail::add_unrolled<Weights, Step>(sums, weights + count - left, line);
    if constexpr (Weights % some == 0) line = line.from(Weights * Step);
    if constexpr (Weights % some == 0) left -= Weights;
  };
#pragma unroll 1
  while (left >= 2 * some && left != 2 * some + 1) take(std::integral_constant<int, 2 * some>{});
  if (left == some || left > some + 1) take(std::integral_constant<int, some>{});
  // As a switch, this would hide from the compiler that all lanes agree.
  unsigned const last = 1U << left;
  [&]<int... K>(std::integer_sequence<int, K...> /*counts*/) {
    (((last >> K & 1U) != 0 ? take(std::integral_constant<int, K>{}) : void()), ...);
  }(std::integer_sequence<int, 1, 2, 3, 4, 5, 6, 7, some + 1>{});
}

// The same for weights in global memory, in less code.
template <class Real, int Count, class Line>
__device__ __forceinline__ void add_stored_run(Real (&sums)[Count], Real const* weights, int count,
                                               Line const& line) {
  int done = 0;
#pragma unroll 1
  for (; done + run_alignment <= count; done += run_alignment) {
    detail::add_unrolled<run_alignment, 1>(sums, weights + done, line.from(done));
  }
#pragma unroll 1
  for (; done < count; ++done) detail::add_unrolled<1, 1>(sums, weights + done, line.from(done));
}

// Those test no weight. A zero that has met an infinity or a NaN shows as a NaN...
template <class Real, int Count>
__device__ __forceinline__ bool has_nan(Real const (&sums)[Count]) {
  bool found = false;
#pragma unroll
  for (Real const sum : sums) found |= std::isnan(sum);
  return found;
}

// ...and the sums are then made again by this, which is slow.
template <int Step, class Real, int Count, class Weights, class Line>
__device__ __forceinline__ void add_without_zeros(Real (&sums)[Count], Weights const& weights,
                                                  index_t first, int count, Line const& line) {
#pragma unroll 1
  for (int k = 0; k < count; ++k) {
    Real const weight = weights[first + k];
    if (weight == 0) continue;
#pragma unroll
    for (int i = 0; i < Count; ++i) sums[i] = std::fma(weight, line[i + k * Step], sums[i]);
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
