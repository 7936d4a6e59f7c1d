// Ranges for grid-stride loops in users' own kernels. They yield each valid index exactly once.
#pragma once

#include <furrow/core/index.hpp>

namespace furrow {
namespace detail {

struct range_end {};

// Lets the compiler drop the bounds check when `i` indexes a view of `size`.
__device__ __forceinline__ void assume_within([[maybe_unused]] index_t i,
                                              [[maybe_unused]] index_t size) {
#if FURROW_CHECKED
  __builtin_assume(static_cast<std::uint64_t>(i) < static_cast<std::uint64_t>(size));
#endif
}

// A thread's index within a group of `count` threads.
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

// A range that is its own iterator. It counts an unsigned offset from 0, so it cannot overflow for
// any bounds.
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

// The 2D range: threads in x stride over the columns, and those in y and z over the rows.
class stride_range2 {
 public:
  __device__ explicit stride_range2(shape2 shape) : shape_(shape) {
    thread_rank across = rank_along_x();
    thread_rank down = rank_along_yz();
    auto const cols = static_cast<std::uint64_t>(shape.cols);
    // A 1D launch much wider than a row would leave most threads idle, so it wraps into rows.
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

// The 3D range: a 2D range over the rows of all layers. It divides only on entering a new layer.
class stride_range3 {
 public:
  __device__ explicit stride_range3(shape3 shape)
      : layers_(shape.layers),
        rows_(shape.rows),
        stacked_(shape.layers > 0 && shape.rows > 0 ? stacked(shape) : shape2{}),
        layer_(find_layer()) {}

  [[nodiscard]] __device__ stride_range3 begin() const { return *this; }
  [[nodiscard]] __device__ range_end end() const { return {}; }

  __device__ __forceinline__ index3 operator*() const {
    index3 const at{layer_, (*stacked_).row - layer_ * rows_, (*stacked_).col};
    assume_within(at.layer, layers_);
    assume_within(at.row, rows_);
    return at;
  }
  __device__ bool operator!=(range_end end) const { return stacked_ != end; }
  __device__ stride_range3& operator++() {
    ++stacked_;
    if (stacked_ != range_end{} && (*stacked_).row - layer_ * rows_ >= rows_) layer_ = find_layer();
    return *this;
  }

 private:
  [[nodiscard]] __device__ index_t find_layer() const {
    return stacked_ != range_end{} ? (*stacked_).row / rows_ : 0;
  }

  index_t layers_;
  index_t rows_;
  stride_range2 stacked_;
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

/// This thread's share of the positions in `shape`, as index2. Adjacent threads in x get adjacent
/// columns, so accesses are coalesced.
__device__ inline detail::stride_range2 grid_stride(shape2 shape) {
  return detail::stride_range2(shape);
}

/// The same in three dimensions, as index3. The rows of all layers are distributed like the rows of
/// one shape2.
__device__ inline detail::stride_range3 grid_stride(shape3 shape) {
  return detail::stride_range3(shape);
}

/// This thread's share of [0, size) within its block: every block visits the whole range.
__device__ detail::stride_range block_stride(detail::number auto size) {
  return {0, detail::to_index(size), detail::rank_in_block()};
}

}  // namespace furrow
