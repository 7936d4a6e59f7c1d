// The walk on the CPU: loops that pass each value of a source to a sink, chunk by chunk. They are
// serial, or spread over threads when compiled with OpenMP.
#pragma once

#include <exception>
#include <furrow/core/partial.hpp>
#include <furrow/expr/projection.hpp>
#include <furrow/expr/sink.hpp>
#include <vector>

namespace furrow::detail::tuning {
// Enough chunks to balance uneven work, each long enough to amortize waking a thread.
inline constexpr index_t cpu_chunks = 256;
inline constexpr index_t least_chunk_elements = 1024;
inline constexpr index_t max_chunk_elements = 1 << 14;
}  // namespace furrow::detail::tuning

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

// Consecutive elements of a shape, in row-major order.
struct flat_run {
  index_t first;
  index_t count;
};

// A shape's elements, cut into flat_runs for the threads. The cuts depend on the shape alone,
// so a reduction gives the same bits with any number of threads.
class chunks {
 public:
  explicit chunks(extent over)
      : cols_(over.cols()),
        elements_(over.rows() * cols_),
        each_(clamp(elements_ / tuning::cpu_chunks, tuning::least_chunk_elements,
                    tuning::max_chunk_elements)) {}

  [[nodiscard]] index_t count() const { return ceil_div(elements_, each_); }

  flat_run operator[](index_t chunk) const {
    return {chunk * each_, min(each_, elements_ - chunk * each_)};
  }

  // Calls visit(row, first, last) for the columns [first, last) of each row that `part` touches.
  template <class Visit>
  void for_each_run(flat_run part, Visit visit) const {
    index_t left = part.count;
    for (index_t row = part.first / cols_, col = part.first % cols_; left > 0; ++row, col = 0) {
      index_t const length = min(cols_ - col, left);
      visit(row, col, col + length);
      left -= length;
    }
  }

 private:
  index_t cols_;
  index_t elements_;
  index_t each_;
};

// Calls fill(flat_run, out) on every chunk, which puts its values into the accumulator `out` and
// returns that. A plane_sink is its own accumulator, and has nothing to merge.
template <class... Ts, class Fill>
void fill_chunks(plane_sink<Ts...> const& sink, chunks const& pieces, Fill fill) {
  detail::parallel_for(pieces.count(), [&](index_t chunk) { fill(pieces[chunk], sink); });
}

// Pairwise summation: halves `part` until it is short, so rounding errors grow logarithmically.
template <class Sink, class Fill>
auto take_in_pairs(Sink const& sink, flat_run part, Fill const& fill) -> decltype(sink.start()) {
  if (Sink::is_exact || part.count <= tuning::serial_sum_elements) return fill(part, sink.start());
  index_t const half = round_up(part.count / 2, tuning::serial_sum_elements);
  auto out = detail::take_in_pairs(sink, {part.first, half}, fill);
  out.merge(detail::take_in_pairs(sink, {part.first + half, part.count - half}, fill));
  return out;
}

// Any other sink gets an accumulator per chunk, and those are merged pairwise too.
template <class Sink, class Fill>
void fill_chunks(Sink const& sink, chunks const& pieces, Fill fill) {
  std::vector outs(static_cast<std::size_t>(max<index_t>(pieces.count(), 1)), sink.start());
  detail::parallel_for(pieces.count(), [&](index_t chunk) {
    outs[static_cast<std::size_t>(chunk)] = detail::take_in_pairs(sink, pieces[chunk], fill);
  });
  for (std::size_t apart = 1; apart < outs.size(); apart *= 2) {
    for (std::size_t i = 0; i + apart < outs.size(); i += 2 * apart) outs[i].merge(outs[i + apart]);
  }
  sink.finish(outs.front());
}

// Covers `over` with calls of out = fill(out, row, first, last). The accumulator goes by value,
// since a store of a byte could alias a reference, and no loop would then keep it in registers.
template <class Sink, class Fill>
void take_runs(Sink const& sink, extent over, Fill fill) {
  static_assert(host_sink<Sink>, "furrow: see host_sink in expr/sink.hpp");
  chunks const pieces(over);
  fill_chunks(sink, pieces, [&](flat_run part, auto out) {
    pieces.for_each_run(
        part, [&](index_t row, index_t first, index_t last) { out = fill(out, row, first, last); });
    return out;
  });
}

// The leaves are passed by value for the same reason as `out`; see take_runs.
template <class Out, class Projection, class... Leaves>
Out walk_run(Out out, index_t row, index_t first, index_t last, Projection const& project,
             Leaves... leaves) {
  for (index_t col = first; col < last; ++col) {
    if constexpr (std::is_same_v<Out, discard_sink>) {
      detail::invoke_on_host<as_nothing>(project, leaves(row, col)...);
    } else {
      out.put({row, col}, detail::invoke_on_host<typename Out::form>(project, leaves(row, col)...));
    }
  }
  return out;
}

template <class Source, class Out>
Out walk_row(Source const& from, Out out, index_t row, index_t first, index_t last) {
  return detail::unpack(from.leaves, [&](auto const&... leaves) {
    return detail::walk_run(out, row, first, last, from.project, leaves...);
  });
}

// A serial walk, for an accumulator that needs all values in order. Returns the accumulator.
template <class Source, class Out>
Out walk_in_order(Source const& from, Out out) {
  index_t const cols = from.over.cols();
  for (index_t row = 0; row < from.over.rows() && cols != 0; ++row) {
    out = detail::walk_row(from, out, row, 0, cols);
  }
  return out;
}

template <class Source, class Sink>
void walk_on_cpu(Source const& from, Sink const& sink) {
  detail::take_runs(sink, from.over, [&](auto out, index_t row, index_t first, index_t last) {
    return detail::walk_row(from, out, row, first, last);
  });
}

}  // namespace furrow::detail::inline FURROW_MODE
