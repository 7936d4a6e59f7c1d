// Ranges for grid-stride loops in users' own kernels. They yield each valid index exactly once.
//
// Most launches have a thread for each index, so that the loop runs once, and each instruction of
// the range costs as much as one of the body. A range therefore tests first whether the launch
// covers it. The compiler then gives a short body a copy that is no loop. It does that only if it
// can see that all threads agree on the test, so the constructors have no branch that depends on
// the thread.
#pragma once

#include <furrow/block/threads.cuh>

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

// ---- Any launch

// A thread's index within a group of `count` threads.
struct thread_rank {
  std::uint64_t rank;
  std::uint64_t count;
};

__device__ inline thread_rank rank_along_x() {
  return {std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x,
          std::uint64_t{gridDim.x} * blockDim.x};
}

__device__ inline thread_rank rank_along_yz() {
  unsigned const in_block = blockDim.y * blockDim.z;
  return {std::uint64_t{blockIdx.z * gridDim.y + blockIdx.y} * in_block +
              (threadIdx.z * blockDim.y + threadIdx.y),
          std::uint64_t{gridDim.y * gridDim.z} * in_block};
}

__device__ inline thread_rank rank_in_grid() {
  thread_rank const x = rank_along_x();
  thread_rank const yz = rank_along_yz();
  return {yz.rank * x.count + x.rank, yz.count * x.count};
}

// Threads in x stride over the columns, and those in y and z over the rows. A 1D launch that is
// wider than a row would leave most threads idle, so it wraps into as many whole rows as it fills.
struct row_walk {
  index2 at;
  int first_col;
  int row_step;

  // These two return whether `at` is inside.
  __device__ bool start(shape2 shape) {
    at = {rank_along_yz().rank, rank_along_x().rank};
    row_step = usable(rank_along_yz());
    bool const has_work = all_hold(at.row < row_step, at.col < col_step());
    if (row_step == 1 && col_step() > shape.cols && shape.cols > 0) {
      auto const cols = static_cast<unsigned>(shape.cols);
      row_step = static_cast<int>(static_cast<unsigned>(col_step()) / cols);
      at = {static_cast<unsigned>(at.col) / cols, static_cast<unsigned>(at.col) % cols};
    }
    first_col = static_cast<int>(at.col);
    return all_hold(has_work, at.row < min<index_t>(row_step, shape.rows), at.col < shape.cols);
  }

  __device__ bool advance(shape2 shape) {
    at.col += col_step();
    if (at.col >= shape.cols) at = {at.row + row_step, first_col};
    return at.row < shape.rows;
  }

 private:
  // Threads beyond the range of an int stay idle, which saves the others registers.
  __device__ static int usable(thread_rank threads) {
    return static_cast<int>(min<std::uint64_t>(threads.count, INT32_MAX));
  }
  __device__ static int col_step() { return usable(rank_along_x()); }
};

// ---- A launch that covers its range, in 32 bits

namespace covering {

__device__ inline unsigned x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline unsigned y() { return blockIdx.y * blockDim.y + threadIdx.y; }
__device__ inline unsigned z() { return blockIdx.z * blockDim.z + threadIdx.z; }

// An objection is a word that is 0 unless it rules the launch out. Several combine by `|`, in fewer
// instructions than as many comparisons.
__device__ inline unsigned uses_y() { return (gridDim.y | blockDim.y) ^ 1U; }
__device__ inline unsigned uses_z() { return (gridDim.z | blockDim.z) ^ 1U; }
__device__ unsigned high_word(integer auto n) {
  return static_cast<unsigned>(static_cast<std::uint64_t>(n) >> 32U);
}
__device__ unsigned low_word(integer auto n) { return static_cast<unsigned>(n); }

// Whether there are `cols` threads along x and `rows` along y.
__device__ bool holds(integer auto rows, integer auto cols, unsigned objections) {
  std::uint64_t const across = rank_along_x().count;
  return all_hold((high_word(across) | high_word(rows) | high_word(cols) | objections) == 0,
                  low_word(across) >= low_word(cols), gridDim.y * blockDim.y >= low_word(rows));
}

// a / b for an `a` below 2^20, in a third of the instructions of an integer division. The quotient
// of a + 0.5 is further from an integer than its rounding error.
inline constexpr unsigned short_quotient_bits = 20;
__device__ inline unsigned short_quotient(unsigned a, unsigned b) {
  return __float2uint_rz(__fdividef(static_cast<float>(a) + 0.5F, static_cast<float>(b)));
}

}  // namespace covering

// ---- The ranges

// Makes a range that is its own iterator from a Walk, which has position(), and advance() for a
// launch that does not cover it.
template <class Walk>
class stride_range {
 public:
  __device__ explicit stride_range(Walk const& walk) : walk_(walk) {}

  [[nodiscard]] __device__ stride_range begin() const { return *this; }
  [[nodiscard]] __device__ range_end end() const { return {}; }

  __device__ __forceinline__ typename Walk::position_type operator*() const {
    return walk_.position();
  }
  __device__ bool operator!=(range_end /*end*/) const { return walk_.has_more; }
  __device__ stride_range& operator++() {
    walk_.has_more = !walk_.is_covered && walk_.advance();
    return *this;
  }

 private:
  Walk walk_;
};

struct walk_state {
  bool is_covered = true;
  bool has_more = false;
};

// It counts an unsigned offset from 0, so it cannot overflow for any bounds.
class list_walk : public walk_state {
 public:
  using position_type = index_t;

  __device__ list_walk(index_t first, index_t last)
      : first_(static_cast<std::uint64_t>(first)), last_(last) {
    std::uint64_t const size = static_cast<std::uint64_t>(last) - first_;
    unsigned const is_reversed = first != 0 && last < first ? 1 : 0;
    if (covering::holds(0, size, covering::uses_y() | covering::uses_z() | is_reversed))
        [[likely]] {
      offset_ = covering::x();
      has_more = covering::x() < covering::low_word(size);
    } else {
      start(rank_in_grid());
    }
  }

  __device__ list_walk(index_t size, thread_rank thread) : first_(0), last_(size) { start(thread); }

  [[nodiscard]] __device__ __forceinline__ index_t position() const {
    auto const i = static_cast<index_t>(first_ + offset_);
    if (first_ == 0) assume_within(i, last_);
    return i;
  }

  __device__ bool advance() { return (offset_ += step_) < size(); }

 private:
  [[nodiscard]] __device__ std::uint64_t size() const {
    return static_cast<std::uint64_t>(last_) - first_;
  }

  __device__ void start(thread_rank thread) {
    offset_ = thread.rank;
    step_ = thread.count;
    is_covered = false;
    has_more = static_cast<index_t>(first_) < last_ && offset_ < size();
  }

  std::uint64_t first_;
  index_t last_;
  std::uint64_t offset_ = 0;
  std::uint64_t step_ = 0;
};

class image_walk : public walk_state {
 public:
  using position_type = index2;

  __device__ explicit image_walk(shape2 shape) : shape_(shape) {
    using namespace covering;
    unsigned const rows = low_word(shape.rows);
    unsigned const cols = low_word(shape.cols);
    std::uint64_t const size = std::uint64_t{rows} * cols;
    if (covering::holds(shape.rows, shape.cols, uses_z())) [[likely]] {
      rows_.at = {y(), x()};
      has_more = all_hold(y() < rows, x() < cols);
    } else if (covering::holds(0, size, uses_y() | uses_z() | high_word(shape.rows | shape.cols))) {
      unsigned const row = x() / max(cols, 1U);
      rows_.at = {row, x() - row * cols};
      has_more = x() < low_word(size);
    } else {
      is_covered = false;
      has_more = rows_.start(shape);
    }
  }

  [[nodiscard]] __device__ __forceinline__ index2 position() const {
    assume_within(rows_.at.row, shape_.rows);
    assume_within(rows_.at.col, shape_.cols);
    return rows_.at;
  }

  __device__ bool advance() { return rows_.advance(shape_); }

 private:
  shape2 shape_;
  row_walk rows_;
};

// The rows of all layers follow each other, unless the launch has a thread in z for each layer.
class volume_walk : public walk_state {
 public:
  using position_type = index3;

  __device__ explicit volume_walk(shape3 shape) : shape_(shape) {
    using namespace covering;
    unsigned const layers = low_word(shape.layers);
    unsigned const rows = low_word(shape.rows);
    unsigned const is_large = high_word(shape.layers | shape.rows);
    std::uint64_t const all_rows = std::uint64_t{layers} * rows;
    bool const has_col = x() < low_word(shape.cols);
    if (covering::holds(all_rows, shape.cols,
                        uses_z() | is_large | low_word(all_rows) >> short_quotient_bits))
        [[likely]] {
      unsigned const layer = short_quotient(y(), rows);
      layer_ = layer;
      rows_.at = {y() - layer * rows, x()};
      has_more = all_hold(y() < low_word(all_rows), has_col);
    } else if (all_hold(covering::holds(rows, shape.cols, is_large),
                        gridDim.z * blockDim.z >= layers)) {
      layer_ = z();
      rows_.at = {y(), x()};
      has_more = all_hold(z() < layers, y() < rows, has_col);
    } else {
      is_covered = false;
      has_more = all_hold(shape.rows > 0, rows_.start(stacked(shape)));
      carry();
    }
  }

  [[nodiscard]] __device__ __forceinline__ index3 position() const {
    assume_within(layer_, shape_.layers);
    assume_within(rows_.at.row, shape_.rows);
    assume_within(rows_.at.col, shape_.cols);
    return {layer_, rows_.at.row, rows_.at.col};
  }

  __device__ bool advance() { return rows_.advance(face(shape_)) || carry(); }

 private:
  // Turns the rows beyond a layer into layers. Returns whether the position is still inside.
  __device__ bool carry() {
    // The row is less than one step beyond its layer, so the division has 32 bits.
    auto const beyond = static_cast<unsigned>(rows_.at.row - shape_.rows);
    auto const rows = static_cast<unsigned>(clamp(shape_.rows, 1, INT32_MAX));
    unsigned const layers = (rows_.at.row < shape_.rows ? 0 : 1) * (1 + beyond / rows);
    rows_.at.row -= layers * shape_.rows;
    layer_ += layers;
    return layer_ < shape_.layers;
  }

  shape3 shape_;
  index_t layer_ = 0;
  row_walk rows_;
};

}  // namespace detail

/// This thread's share of [first, last). The grid's threads together visit each index once, under
/// any launch geometry.
__device__ detail::stride_range<detail::list_walk> grid_stride(detail::number auto first,
                                                               detail::number auto last) {
  return detail::stride_range(detail::list_walk(detail::to_index(first), detail::to_index(last)));
}

/// This thread's share of [0, size).
__device__ detail::stride_range<detail::list_walk> grid_stride(detail::number auto size) {
  return furrow::grid_stride(0, size);
}

/// This thread's share of the positions in `shape`, as index2. Adjacent threads in x get adjacent
/// columns, so accesses are coalesced.
__device__ inline detail::stride_range<detail::image_walk> grid_stride(shape2 shape) {
  return detail::stride_range(detail::image_walk(shape));
}

/// The same in three dimensions, as index3.
__device__ inline detail::stride_range<detail::volume_walk> grid_stride(shape3 shape) {
  return detail::stride_range(detail::volume_walk(shape));
}

/// This thread's share of [0, size) within its block: every block visits the whole range.
__device__ detail::stride_range<detail::list_walk> block_stride(detail::number auto size) {
  detail::thread_rank const thread{static_cast<unsigned>(detail::rank_in_block()),
                                   static_cast<unsigned>(detail::threads_in_block())};
  return detail::stride_range(detail::list_walk(detail::to_index(size), thread));
}

}  // namespace furrow
