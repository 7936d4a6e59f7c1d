// The lines of pixels in shared memory along which weights are applied. Each has
//
//   line[i]           the pixel at any place
//   line.from(k)      the line from that place on
//   line.read(to)     fills an array with its first pixels, from a multiple of part_alignment
#pragma once

#include <cuda_runtime.h>

#include <furrow/filter/detail/running_sum.hpp>
#include <furrow/kernel/geometry.hpp>

namespace furrow::detail::inline FURROW_MODE {

// Pixels that lie Stride apart.
template <class Real, int Stride>
struct straight_line {
  Real const* first;

  __device__ Real operator[](int i) const { return first[i * Stride]; }
  [[nodiscard]] __device__ straight_line from(int k) const { return {first + k * Stride}; }

  template <int Count>
  __device__ __forceinline__ void read(Real (&to)[Count]) const {
#pragma unroll
    for (int i = 0; i < Count; ++i) to[i] = (*this)[i];
  }
};

// A row of whole, aligned vectors.
template <class Real>
struct vector_line {
  Real const* first;

  __device__ Real operator[](int i) const { return first[i]; }
  [[nodiscard]] __device__ vector_line from(int k) const { return {first + k}; }

  template <int Count>
  __device__ __forceinline__ void read(Real (&to)[Count]) const {
    constexpr int length = vector_bytes / size_of<Real>;
    struct alignas(vector_bytes) vector {
      Real at[length];
    };
#pragma unroll
    for (int i = 0; i < Count; i += length) {
      vector const some = *reinterpret_cast<vector const*>(first + i);
#pragma unroll
      for (int j = 0; j < length && i + j < Count; ++j) to[i + j] = some.at[j];
    }
  }
};

// A column of a ring of so many rows, a multiple of part_alignment, from row `first` on.
template <class Real, int Pitch>
struct ring_line {
  Real const* column;
  int rows;
  int first;

  __device__ Real operator[](int i) const { return column[from(i).first * Pitch]; }
  [[nodiscard]] __device__ ring_line from(int k) const {
    return {column, rows, first + k < rows ? first + k : first + k - rows};
  }

  // The ring can end only between two pieces.
  template <int Count>
  __device__ __forceinline__ void read(Real (&to)[Count]) const {
#pragma unroll
    for (int i = 0; i < Count; i += part_alignment) {
      Real const* const piece = column + from(i).first * Pitch;
#pragma unroll
      for (int j = 0; j < part_alignment && i + j < Count; ++j) to[i + j] = piece[j * Pitch];
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
