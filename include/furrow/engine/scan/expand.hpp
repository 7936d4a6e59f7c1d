// An expansion, which writes counts[i] items for each i: its arguments, and the CPU's serial pass.
#pragma once

#include <furrow/engine/walk_cpu.hpp>
#include <furrow/runtime/enqueue.hpp>

namespace furrow::detail::inline FURROW_MODE {

// Totals saturate here, far beyond the size of any output, so that they cannot overflow.
inline constexpr index_t max_expanded = (index_t{1} << 62) - 1;

struct add_totals {
  FURROW_HOST_DEVICE index_t operator()(index_t a, index_t b) const {
    return min(a + b, index_t{max_expanded});
  }
};

// The number of items for a count, which is none if it is negative.
template <class Count>
FURROW_HOST_DEVICE index_t items_of(Count count) {
  if constexpr (std::is_signed_v<Count>) count = max<Count>(count, 0);
  return static_cast<index_t>(min(static_cast<std::uint64_t>(count), std::uint64_t{max_expanded}));
}

// Writes the first `capacity` items f(i, k) to `sink`, and the number of all items to `total`.
template <class Sink, class F>
struct expand_job {
  // The highest i and k that the parameters of F hold.
  static constexpr index_t max_i = highest_index<F, 0, index_t, index_t>;
  static constexpr index_t max_k = highest_index<F, 1, index_t, index_t>;

  Sink sink;
  index_t capacity;
  index_t* total;
  F f;

  // Stops rather than throws, since the counts are known only once the output is being written.
  FURROW_ACCESSOR void require_k_fits([[maybe_unused]] index_t count) const {
    if constexpr (max_k != INT64_MAX) {
      if (min(count, capacity) - 1 > max_k) stop_for_index(count - 1, max_k);
    }
  }
};

// The CPU's sink for the counts.
template <class Count, class Sink, class F>
struct running_expansion {
  using form = as_value<Count>;

  expand_job<Sink, F> const* job;
  index_t i = 0;
  index_t total = 0;

  void put(index2 /*at*/, Count given) {
    index_t const count = detail::items_of(given);
    job->require_k_fits(count);
    for (index_t k = 0; k < min(count, job->capacity - total); ++k) {
      job->sink.put({0, total + k}, detail::invoke_on_host<typename Sink::form>(job->f, i, k));
    }
    ++i;
    total = add_totals{}(total, count);
  }
};

template <class Count, class Source, class Sink, class F>
void expand_source(public_call const& /*call*/, cpu /*ex*/, Source const& counts,
                   expand_job<Sink, F> const& job) {
  *job.total = detail::walk_in_order(counts, running_expansion<Count, Sink, F>{&job}).total;
}

}  // namespace furrow::detail::inline FURROW_MODE
