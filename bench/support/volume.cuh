// Device memory in three dimensions, and the kernel that a user would write for it.
#pragma once

#include <string>

#include "support/reference.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench {

struct volume_form {
  std::string name;
  fw::shape3 shape;
  /// It is the inside of an allocation that is larger by this much on every side.
  index_t inset = 0;
};

template <class T>
struct volume {
  plane<T> memory;
  fw::shape3 shape;
  index_t inset;

  volume(trial& t, volume_form const& how)
      : memory(t.allocate<T>({(how.shape.layers + 2 * how.inset) * (how.shape.rows + 2 * how.inset),
                              how.shape.cols + 2 * how.inset})),
        shape(how.shape),
        inset(how.inset) {}

  __host__ __device__ index_t held_rows() const { return shape.rows + 2 * inset; }
  __host__ __device__ T* row(index_t layer, index_t r) const {
    return memory.row((layer + inset) * held_rows() + r + inset) + inset;
  }
  __device__ T& operator()(index_t layer, index_t r, index_t c) const { return row(layer, r)[c]; }
  __device__ T& operator[](index_t i) const {
    return (*this)(i / shape.cols / shape.rows, i / shape.cols % shape.rows, i % shape.cols);
  }

  index_t size() const { return shape.layers * shape.rows * shape.cols; }
  std::size_t bytes() const { return static_cast<std::size_t>(size()) * sizeof(T); }

  fw::view3d<T> view() const {
    auto const pitch = static_cast<index_t>(memory.pitch);
    return {row(0, 0), shape, fw::pitch_bytes{pitch}, fw::pitch_bytes{held_rows() * pitch}};
  }
  /// As many rows of the same memory, as one image.
  fw::view2d<T> as_rows() const {
    return {row(0, 0), {shape.layers * shape.rows, shape.cols}, fw::pitch_bytes{memory.pitch}};
  }
};

/// The voxels around one, as a kernel written by hand finds them under a clamped border.
template <class T>
struct clamped_voxels {
  volume<T> all;
  int layer;
  int row;
  int col;

  __device__ clamped_voxels(volume<T> const& of, index_t l, index_t r, index_t c)
      : all(of), layer(static_cast<int>(l)), row(static_cast<int>(r)), col(static_cast<int>(c)) {}

  __device__ T operator()(int dlayer, int drow, int dcol) const {
    return __ldg(&all(min(max(layer + dlayer, 0), static_cast<int>(all.shape.layers) - 1),
                      min(max(row + drow, 0), static_cast<int>(all.shape.rows) - 1),
                      min(max(col + dcol, 0), static_cast<int>(all.shape.cols) - 1)));
  }
  __device__ T operator()(int drow, int dcol) const { return (*this)(0, drow, dcol); }
};

/// F of the surroundings of each voxel.
template <class T, class F>
struct around_voxel {
  volume<T> in;
  F f{};

  __device__ T operator()(index_t layer, index_t row, index_t col) const {
    return f(clamped_voxels<T>(in, layer, row, col));
  }
};

template <class T, class F>
__global__ void voxel_kernel(volume<T> out, F f) {
  int const col = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  int const row = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (row < out.shape.rows && col < out.shape.cols)
    out(blockIdx.z, row, col) = f(blockIdx.z, row, col);
}

/// Sets out(layer, row, col) = f(layer, row, col), by a thread for each.
template <class T, class F>
void assign_by_hand(volume<T> const& out, F f) {
  dim3 const block(out.shape.cols > 32 ? 64 : 32, out.shape.cols > 32 ? 4 : 8);
  dim3 const grid((static_cast<unsigned>(out.shape.cols) + block.x - 1) / block.x,
                  (static_cast<unsigned>(out.shape.rows) + block.y - 1) / block.y,
                  static_cast<unsigned>(out.shape.layers));
  voxel_kernel<<<grid, block, 0, stream()>>>(out, f);
  check(cudaGetLastError());
}

/// A new volume of f(layer, row, col).
template <class T, class F>
volume<T> tabulated(trial& t, volume_form const& how, F f) {
  volume<T> const made(t, how);
  assign_by_hand(made, f);
  return made;
}

template <class T>
volume<T> random_volume(trial& t, volume_form const& how) {
  fw::shape3 const shape = how.shape;
  return tabulated<T>(t, how, [=] __device__(index_t layer, index_t row, index_t col) {
    return from_bits<T>(random_bits(0, (layer * shape.rows + row) * shape.cols + col));
  });
}

/// A new volume that every contender must make equal to `expected`.
template <class T>
volume<T> output_like(trial& t, volume_form const& how, volume<T> const& expected) {
  volume<T> const out(t, how);
  t.expect(out.memory, expected.memory);
  return out;
}

}  // namespace bench
