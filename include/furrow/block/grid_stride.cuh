// Ranges for the loops of users' own kernels. They yield valid indices only, each exactly once.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <furrow/core/arithmetic.hpp>
#include <furrow/core/index.hpp>

namespace furrow {
namespace detail {

struct range_end {};

// Spares a view of that size its check of the index.
__device__ __forceinline__ void assume_within([[maybe_unused]] index_t i,
                                              [[maybe_unused]] index_t size) {
#if FURROW_CHECKED
  __builtin_assume(static_cast<std::uint64_t>(i) < static_cast<std::uint64_t>(size));
#endif
}

// One of `count` threads.
struct thread_rank {
  std::uint64_t rank;
  std::uint64_t count;
};

__device__ inline thread_rank rank_in_block() {
  return {(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x,
          std::uint64_t{blockDim.x * blockDim.y * blockDim.z}};
}

__device__ inline thread_rank rank_along_x() {
  return {std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x,
          std::uint64_t{gridDim.x} * blockDim.x};
}

__device__ inline thread_rank rank_along_yz() {
  return {std::uint64_t{blockIdx.z * gridDim.y + blockIdx.y} * (blockDim.y * blockDim.z) +
              (threadIdx.z * blockDim.y + threadIdx.y),
          std::uint64_t{gridDim.y * gridDim.z} * (blockDim.y * blockDim.z)};
}

__device__ inline bool launched_along_x() {
  return (gridDim.y | gridDim.z | blockDim.y | blockDim.z) == 1;
}

__device__ inline thread_rank rank_in_grid() {
  thread_rank const x = rank_along_x();
  if (launched_along_x()) return x;
  thread_rank const yz = rank_along_yz();
  return {yz.rank * x.count + x.rank, yz.count * x.count};
}

// A range that is its own iterator. It counts from 0, unsigned, so no bound can make it overflow.
class stride_range {
 public:
  __device__ stride_range(index_t first, index_t last, thread_rank thread)
      : first_(static_cast<std::uint64_t>(first)),
        size_(last > first ? static_cast<std::uint64_t>(last) - first_ : 0),
        offset_(thread.rank),
        step_(thread.count),
        last_(last) {}

  [[nodiscard]] __device__ stride_range begin() const { return *this; }
  [[nodiscard]] __device__ range_end end() const { return {}; }

  __device__ __forceinline__ index_t operator*() const {
    auto const i = static_cast<index_t>(first_ + offset_);
    if (first_ == 0) assume_within(i, last_);
    return i;
  }
  __device__ bool operator!=(range_end /*end*/) const { return offset_ < size_; }
  __device__ stride_range& operator++() {
    offset_ += step_;
    return *this;
  }

 private:
  std::uint64_t first_;
  std::uint64_t size_;
  std::uint64_t offset_;
  std::uint64_t step_;
  index_t last_;
};

// x strides over the columns, and y and z together over the rows.
class stride_range2 {
 public:
  __device__ explicit stride_range2(shape2 shape) : shape_(shape) {
    thread_rank across = rank_along_x();
    thread_rank down = rank_along_yz();
    auto const cols = static_cast<std::uint64_t>(shape.cols);
    // A line of threads longer than a row would leave most of them idle, so it folds into rows.
    if (launched_along_x() && shape.cols > 0 && across.count / 2 >= cols) {
      down = {across.rank / cols, across.count / cols};
      across.rank = down.rank < down.count ? across.rank - down.rank * cols : cols;
    }
    first_col_ = static_cast<index_t>(across.rank);
    step_ = {down.count, across.count};
    at_ = {first_col_ < shape.cols ? static_cast<index_t>(down.rank) : shape.rows, first_col_};
  }

  [[nodiscard]] __device__ stride_range2 begin() const { return *this; }
  [[nodiscard]] __device__ range_end end() const { return {}; }

  __device__ __forceinline__ index2 operator*() const {
    assume_within(at_.row, shape_.rows);
    assume_within(at_.col, shape_.cols);
    return at_;
  }
  __device__ bool operator!=(range_end /*end*/) const { return at_.row < shape_.rows; }
  __device__ stride_range2& operator++() {
    at_.col += step_.col;
    if (at_.col >= shape_.cols) at_ = {at_.row + step_.row, first_col_};
    return *this;
  }

 private:
  shape2 shape_;
  index2 at_;
  index2 step_;
  index_t first_col_;
};

// The same over the rows of all layers. It divides only where it comes to another layer.
class stride_range3 {
 public:
  __device__ explicit stride_range3(shape3 shape)
      : layers_(shape.layers),
        rows_(shape.rows),
        all_(shape.layers > 0 && shape.rows > 0 ? stacked(shape) : shape2{}),
        layer_(find_layer()) {}

  [[nodiscard]] __device__ stride_range3 begin() const { return *this; }
  [[nodiscard]] __device__ range_end end() const { return {}; }

  __device__ __forceinline__ index3 operator*() const {
    index3 const at{layer_, (*all_).row - layer_ * rows_, (*all_).col};
    assume_within(at.layer, layers_);
    assume_within(at.row, rows_);
    return at;
  }
  __device__ bool operator!=(range_end end) const { return all_ != end; }
  __device__ stride_range3& operator++() {
    ++all_;
    if (all_ != range_end{} && (*all_).row - layer_ * rows_ >= rows_) layer_ = find_layer();
    return *this;
  }

 private:
  [[nodiscard]] __device__ index_t find_layer() const {
    return all_ != range_end{} ? (*all_).row / rows_ : 0;
  }

  index_t layers_;
  index_t rows_;
  stride_range2 all_;
  index_t layer_;
};

}  // namespace detail

/// This thread's share of [first, last). The grid's threads together visit each index once, under
/// any launch geometry.
__device__ detail::stride_range grid_stride(detail::number auto first, detail::number auto last) {
  return {detail::to_index(first), detail::to_index(last), detail::rank_in_grid()};
}

/// This thread's share of [0, size).
__device__ detail::stride_range grid_stride(detail::number auto size) {
  return furrow::grid_stride(0, size);
}

/// This thread's share of the positions in `shape`, as index2. Neighbours in x get neighbouring
/// columns.
__device__ inline detail::stride_range2 grid_stride(shape2 shape) {
  return detail::stride_range2(shape);
}

/// The same as index3. The rows of all layers are shared out as those of one shape2 would be.
__device__ inline detail::stride_range3 grid_stride(shape3 shape) {
  return detail::stride_range3(shape);
}

/// This thread's share of [0, size), which each block visits whole.
__device__ detail::stride_range block_stride(detail::number auto size) {
  return {0, detail::to_index(size), detail::rank_in_block()};
}

}  // namespace furrow
