// The inner loop of every wide weighted sum: a thread adds a run of weights to the sums of
// consecutive places on a line.
//
// A multiply-add issues every cycle only if it reads a single register afresh. So the weights stay
// in the kernel's arguments, from where they reach it through uniform registers, and each pixel
// enters all its sums in a row. ptxas does that only if it is short of registers, and if it can see
// that all lanes agree on a weight's place.
#pragma once

#include <cuda_runtime.h>

#include <furrow/filter/detail/shared_lines.cuh>
#include <furrow/kernel/block.cuh>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

// sums[i] += weights[k] * line[i + k * Step], for each k in turn. Each pixel is read once.
template <int Weights, int Step, class Real, int Count, class Line>
__device__ __forceinline__ void add_unrolled(Real (&sums)[Count], Real const* weights,
                                             Line const& line) {
  Real pixels[Count + (Weights - 1) * Step];
  if constexpr (Weights == 1) {
#pragma unroll
    for (int i = 0; i < Count; ++i) pixels[i] = line[i];
  } else {
    line.read(pixels);
  }
#pragma unroll
  for (int k = 0; k < Weights; ++k) {
    Real const weight = weights[k];
#pragma unroll
    for (int i = 0; i < Count; ++i) sums[i] = std::fma(weight, pixels[i + k * Step], sums[i]);
  }
}

// The same for a part of a run of weights that starts at an even place, which load in pairs.
template <int Weights, int Step, class Real, int Count, class Line>
__device__ __forceinline__ void add_part(Real (&sums)[Count], Real const* weights,
                                         Line const& line) {
  constexpr std::size_t aligned = sizeof(Real) * (Weights == 1 ? 1 : 2);
  detail::add_unrolled<Weights, Step>(
      sums, static_cast<Real const*>(__builtin_assume_aligned(weights, aligned)), line);
}

// Calls take(the length as a constant, the weights before) for each part of a run of `count`.
template <class Take>
__device__ __forceinline__ void for_each_part(int count, Take take) {
  constexpr int some = part_alignment;
  int left = count;
  int before = 0;  // apart from `left`, or ptxas would keep it in a vector register
  auto const step = [&]<int Weights>(std::integral_constant<int, Weights> length) {
    take(length, before);
    before += Weights;
    left -= Weights;
  };
#pragma unroll 1
  for (int i = long_parts(count); i > 0; --i) step(std::integral_constant<int, 2 * some>{});
  if (has_middle_part(left)) step(std::integral_constant<int, some>{});
  // A search, since a switch would hide that all lanes agree.
  auto const either = [&]<int Low>(std::integral_constant<int, Low> low) {
    if (left >= Low + 2) return step(std::integral_constant<int, Low + 2>{});
    if constexpr (Low != 1) step(low);
  };
  if (left >= 9) {
    left >= 13 ? either(std::integral_constant<int, 13>{})
               : either(std::integral_constant<int, 9>{});
  } else {
    left >= 5 ? either(std::integral_constant<int, 5>{}) : either(std::integral_constant<int, 1>{});
  }
#pragma unroll 1
  for (int i = left; i > 0; --i) step(std::integral_constant<int, 1>{});
}

// The same in a quarter of the code, for a single line of weights. Its order is the same in any
// parts.
template <class Take>
__device__ __forceinline__ void for_each_line_part(int count, Take take) {
  int left = count;
  int before = 0;
  auto const steps = [&]<int Weights>(std::integral_constant<int, Weights> length) {
#pragma unroll 1
    for (; left >= Weights; left -= Weights, before += Weights) take(length, before);
  };
  steps(std::integral_constant<int, 2 * part_alignment>{});
  steps(std::integral_constant<int, part_alignment / 2>{});
  steps(std::integral_constant<int, 1>{});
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
