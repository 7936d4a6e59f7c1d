// The CPU's loops: serial, or spread over threads when compiled with OpenMP.
#pragma once

#include <exception>
#include <furrow/core/detail/arithmetic.hpp>
#include <furrow/kernel/tuning.hpp>
#include <furrow/view/detail/source.hpp>

namespace furrow::detail::inline FURROW_MODE {

// Calls task(i) for each i in [0, count). An exception from one reaches the caller.
template <class Task>
void parallel_for(index_t count, Task task) {
#ifdef _OPENMP
  if (count > 1) {
    std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic)
    for (index_t i = 0; i < count; ++i) {
      try {
        task(i);
      } catch (...) {
#pragma omp critical(furrow_failure)
        failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
    return;
  }
#endif
  for (index_t i = 0; i < count; ++i) task(i);
}

// Consecutive elements of a shape, counted row by row.
struct flat_run {
  index_t first;
  index_t count;
};

// A shape's elements in row order, cut into pieces for threads. The cuts depend on the shape alone,
// so a reduction gives the same bits with any number of threads.
class chunks {
 public:
  explicit chunks(extent over)
      : cols_(over.cols()),
        elements_(over.rows() * cols_),
        each_(clamped(elements_ / tuning::cpu_chunks, tuning::least_chunk_elements,
                      tuning::max_chunk_elements)) {}

  [[nodiscard]] index_t count() const { return ceil_div(elements_, each_); }

  flat_run operator[](index_t chunk) const {
    return {chunk * each_, lesser(each_, elements_ - chunk * each_)};
  }

  // Calls visit(row, first col, last col) for each row that `part` has elements of.
  template <class Visit>
  void for_each_run(flat_run part, Visit visit) const {
    index_t left = part.count;
    for (index_t row = part.first / cols_, col = part.first % cols_; left > 0; ++row, col = 0) {
      index_t const length = lesser(cols_ - col, left);
      visit(row, col, col + length);
      left -= length;
    }
  }

 private:
  index_t cols_;
  index_t elements_;
  index_t each_;
};

}  // namespace furrow::detail::inline FURROW_MODE
