// Reduction on the GPU. A thread sums up what it is handed, and cub::BlockReduce the threads. Each
// tile gives a partial result, and those are walked in turn until one is left.
//
// cub::DeviceReduce loads a pitched image one element at a time, and reports an error that the user
// left pending as its own. Before CCCL 3.5 it also cannot take a size that is on the device.
#pragma once

#include <cuda_runtime.h>

#include <cub/block/block_reduce.cuh>
#include <furrow/core/detail/buffer.hpp>
#include <furrow/kernel/scratch_buffer.hpp>
#include <furrow/kernel/small_work.hpp>
#include <furrow/kernel/walk.cuh>
#include <furrow/reduce/detail/sink.hpp>
#include <furrow/reduce/detail/summing_writer.cuh>

namespace furrow::detail::inline FURROW_MODE {

template <class T>
using partials_source = plain_source<2, partial<T> const>;

template <class T>
inline constexpr bool is_read_early<partials_source<T>> = true;

// Partial results are few, so no other blocks hide the wait for them or need the registers.
template <class T, class Sink>
inline constexpr int packet_batch<partials_source<T>, Sink> =
    packet_shape<partials_source<T>, Sink>::packets_in(
        tuning::partial_bytes_in_flight,
        ceil_div(tuning::partials_in_flight, packet_shape<partials_source<T>, Sink>::length));

// For a source of one row or more, which may be empty.
template <class Call, class Source, class Sink>
void reduce_packets(Call const& call, gpu const& ex, Source const& from, Sink const& sink) {
  constexpr int length = packet_shape<Source, Sink>::length;
  constexpr int max_steps = tuning::reduce_steps;
  shape2 const shape{from.shape().rows, greater<index_t>(from.shape().cols, 1)};
  // A further launch costs more than any steps do. A lone block takes as few as it can.
  index_t const steps_alone = ceil_div(shape.rows * shape.cols, block_size * length);
  int const min_steps = steps_alone <= max_steps ? 1 << ceil_log2(steps_alone)
                        : steps_alone < max_steps * tuning::least_reduce_blocks ? max_steps / 2
                                                                                : max_steps;
  detail::walk_packets(call, ex, from, sink, plan_tiles(shape, length, min_steps, max_steps));
}

template <class T, class Op, class Result>
class writer<reduction_sink<T, Op, Result>> : public summing_writer<T, Op> {
 public:
  template <class Call, class Enqueue>
  static void around_kernel(Call const& call, gpu const& ex, reduction_sink<T, Op, Result>& sink,
                            index_t tiles, Enqueue enqueue) {
    index_t const bytes = tiles == 1 ? 0 : tiles * size_of<partial<T>>;
    scratch_buffer const scratch(call.name, ex, bytes);
    sink.partials = scratch.data<partial<T>>();
    enqueue();
    if (tiles == 1) return;
    plane<partial<T> const> const sums{sink.partials, bytes};
    detail::reduce_packets(call, ex, detail::source_of_leaves({1, tiles}, sums), sink);
  }

  __device__ explicit writer(reduction_sink<T, Op, Result> const& sink)
      : summing_writer<T, Op>(sink.op), sink_(sink) {
    if (sink.partials != nullptr) admit_next_kernel();
  }

  __device__ __forceinline__ void close(index_t tile) const {
    using block_reduce = cub::BlockReduce<partial<T>, block_size>;
    __shared__ typename block_reduce::TempStorage storage;
    partial<T> const sum = block_reduce(storage).Reduce(this->sum(), this->combine());
    if (thread_id() != 0) return;
    if (sink_.partials != nullptr) {
      sink_.partials[tile] = sum;
    } else {
      detail::put(sink_.result, detail::as_total<Result>(
                                    this->combine()(partial<T>::of(sink_.init), sum).value()));
    }
  }

 private:
  reduction_sink<T, Op, Result> const& sink_;
};

// Whether a sink that stores nothing is better served by single elements than by packets.
inline bool has_short_rows(shape2 shape) {
  return shape.rows > 1 && is_thin_work(shape, shape2(1, tuning::reduce_least_cols));
}

template <class Call, class Source, class Sink>
void walk_reduction(Call const& call, gpu const& ex, Source from, Sink const& sink) {
  from.over = detail::merge_rows(from.over, from.leaves);
  if (from.size() == 0) from.over.bound = {1, 0};
  if (has_short_rows(from.shape())) return detail::walk_elements(call, ex, from, sink);
  detail::reduce_packets(call, ex, from, sink);
}

}  // namespace furrow::detail::inline FURROW_MODE
