// A reduction by rows on the GPU is the walk, whose tiles already give each row some threads of its
// own. A row of several tiles has a result for each, and those are reduced by rows in turn.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/scratch_planes.hpp>
#include <furrow/kernel/walk.cuh>
#include <furrow/reduce/detail/fold_threads.cuh>
#include <furrow/reduce/detail/lines_cpu.hpp>
#include <furrow/reduce/detail/summing_writer.cuh>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

// A tile's result for a row goes to job.to(row, the tile's column).
template <class Job, bool Short>
struct row_sink {
  using form = as_partial<typename Job::value>;
  using stored_bytes = std::integer_sequence<int>;
  static constexpr int bytes_in_flight = tuning::reduce_bytes_in_flight;

  Job job;
  index_t rows;
  int lane_bits;
  long_divisor tiles_across;
};

template <class Job>
inline constexpr bool takes_single_elements<row_sink<Job, true>> = true;

template <class Job, bool Short>
class writer<row_sink<Job, Short>>
    : public summing_writer<typename Job::value, typename Job::operation> {
  using base = summing_writer<typename Job::value, typename Job::operation>;

 public:
  __device__ explicit writer(row_sink<Job, Short> const& sink) : base(sink.job.op), sink_(sink) {}

  __device__ __forceinline__ void close(index_t tile) const {
    row_threads const self(sink_.lane_bits);
    auto const sum = detail::fold_threads<1>(this->sum(), 0, sink_.lane_bits, this->combine());
    index_t const row =
        sink_.tiles_across.quotient(tile) * (block_size >> sink_.lane_bits) + self.index;
    if (self.lane != 0 || row >= sink_.rows) return;
    sink_.job.store(row, sink_.tiles_across.remainder(tile),
                    this->combine()(sink_.job.init, sum).value());
  }

 private:
  row_sink<Job, Short> const& sink_;
};

// For a shape that has rows.
template <bool Short, int Length>
constexpr tiling plan_rows(shape2 shape) {
  shape.cols = greater<index_t>(shape.cols, 1);
  // However short its row, a thread gets a whole batch, which pays for finding its place.
  index_t const packets = greater<index_t>(shape.cols / Length, 1);
  if (!Short && packets >= tuning::max_batch * tuning::least_row_lanes) {
    return plan_tiles(shape, Length, tuning::max_batch, tuning::reduce_steps);
  }
  index_t const lanes = ceil_div(packets, Short ? tuning::short_row_elements : tuning::max_batch);
  tile_shape const each{ceil_log2(lesser<index_t>(lanes, block_size)),
                        tuning::reduce_elements_each};
  return {each, {ceil_div(shape.rows, each.rows()), ceil_div(packets, each.packets())}};
}

template <bool Short, class Call, class Source, class Job>
void walk_rows(Call const& call, gpu const& ex, Source const& from, Job const& job) {
  tiling const plan =
      plan_rows<Short, packet_shape<Source, row_sink<Job, Short>>::length>(from.shape());
  auto const walk_into = [&]<class To>(To const& to) {
    using sink = row_sink<To, Short>;
    sink const rows{to, from.shape().rows, plan.each.lane_bits, long_divisor(plan.tiles.cols)};
    detail::enqueue(call, ex, by_packets<Source, sink>{rows, plan.each, from}, plan.tiles);
  };
  if (plan.tiles.cols == 1) return walk_into(job);

  scratch_planes<gpu> scratch(call.name, ex);
  auto const parts =
      scratch.make<typename Job::value>(shape3{1, from.shape().rows, plan.tiles.cols});
  walk_into(job.in_parts(parts));
  auto const again = detail::source_of_leaves({from.shape().rows, plan.tiles.cols},
                                              detail::as_input(parts.layer(0)));
  detail::walk_rows<true>(call, ex, again, job);
}

template <class Call, class Source, class Job>
void reduce_each_row(Call const& call, gpu const& ex, Source const& from, Job const& job) {
  if (from.shape().rows == 0) return;
  if (from.shape().cols < tuning::reduce_least_cols)
    return detail::walk_rows<true>(call, ex, from, job);
  detail::walk_rows<false>(call, ex, from, job);
}

}  // namespace furrow::detail::inline FURROW_MODE
