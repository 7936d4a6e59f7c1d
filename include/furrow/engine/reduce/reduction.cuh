// What a thread has combined of a few values: those of a packet, or its share of a column.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <furrow/block/collectives.cuh>
#include <furrow/core/index.hpp>
#include <furrow/core/partial.hpp>
#include <furrow/engine/reduce/reduction.hpp>
#include <furrow/engine/scratch.hpp>
#include <furrow/engine/tiling.hpp>
#include <furrow/engine/walk_kernels.cuh>
#include <furrow/expr/accumulate.hpp>
#include <furrow/expr/writer.cuh>
#include <furrow/runtime/buffer.hpp>

namespace furrow::detail::tuning {
// A thread loads so many partial results at once, if they take no more bytes than this.
inline constexpr int partials_in_flight = 16;
inline constexpr int partial_bytes_in_flight = 256;
// The packets, or on short rows the elements, that make a block's reduction cheap beside its loads.
inline constexpr int reduce_steps = 16;
// Tiles are halved only where there would be fewer.
inline constexpr index_t least_reduce_blocks = 256;
// Shorter rows are all edges.
inline constexpr int reduce_least_cols = 64;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// It is empty if value-initialised.
template <class T, class Op>
struct short_sum {
  partial<T> sum;

  // Tells the compiler whether the sum is still empty, which it cannot work out across a loop.
  __device__ __forceinline__ void declare_empty(bool is_empty) {
    sum = partial<T>::of_if(!is_empty, sum.value());
  }

  __device__ __forceinline__ void add(Op const& op, partial<T> const& next) {
    sum = combine_partials<T, Op>{op}(sum, next);
  }

  [[nodiscard]] __device__ __forceinline__ partial<T> const& total() const { return sum; }
};

// The wide sums that detect an overflow are cheaper as two parts, whose carry waits until total().
// They start at 0, and so need no flag for being empty.

static_assert(tuning::serial_sum_elements <= 64 && vector_bytes <= 64);

template <>
struct short_sum<wide_sum, add_wide_sums> {
  wide_sum sum;

  __device__ __forceinline__ void declare_empty(bool /*is_empty*/) {}

  __device__ __forceinline__ void add(add_wide_sums /*op*/, partial<wide_sum> const& next) {
    sum = {sum.low + next.value().low, sum.high + next.value().high};
  }

  [[nodiscard]] __device__ __forceinline__ wide_sum total() const { return sum.carried(); }
};

#if FURROW_CHECKED
// The low 24 bits add up in an int. Where the items have no more, the compiler drops the rest.
template <>
struct short_sum<std::int64_t, add_sums> {
  int low;
  std::int64_t rest;

  __device__ __forceinline__ void declare_empty(bool /*is_empty*/) {}

  __device__ __forceinline__ void add(add_sums op, partial<std::int64_t> const& next) {
    int const bits = static_cast<int>(next.value()) << 8 >> 8;
    low += bits;
    rest = op(rest, op(next.value(), -std::int64_t{bits}));
  }

  [[nodiscard]] __device__ __forceinline__ std::int64_t total() const {
    return add_sums{}(rest, std::int64_t{low});
  }
};
#endif

// The part of a writer that combines the values which its thread is handed. What becomes of the
// threads' sums is up to the close() of the writer that derives from it.

template <class T, class Op>
class summing_writer : public unstored_writer {
 public:
  template <int Length>
  using values = short_sum<T, Op>;

  __device__ explicit summing_writer(Op const& op) : combine_{op} {}

  __device__ __forceinline__ void put(index2 /*at*/, partial<T> const& value) {
    sum_ = combine_(sum_, value);
  }

  template <int Length>
  __device__ __forceinline__ void collect(values<Length>& sum, int i,
                                          partial<T> const& value) const {
    if (i == 0) sum = {};
    sum.add(combine_.op, value);
  }

  template <class Kernel, int Length, bool Leads = true>
  __device__ __forceinline__ void put_packet(row_threads const& /*self*/, index2 first, int k,
                                             int count, values<Length> const& sum) {
    if (k < count) put(first, as_partial<T>::on_device(sum.total()));
  }

  template <int Length, int Rows>
  __device__ __forceinline__ void put_patch(index2 at, values<Length> const (&rows)[Rows]) {
#pragma unroll
    for (auto const& sum : rows) put(at, as_partial<T>::on_device(sum.total()));
  }

 protected:
  [[nodiscard]] __device__ partial<T> const& sum() const { return sum_; }
  [[nodiscard]] __device__ combine_partials<T, Op> const& combine() const { return combine_; }

 private:
  combine_partials<T, Op> combine_;
  partial<T> sum_ = partial<T>::none();
};

// Reduction on the GPU. A thread sums up what it is handed, and cub::BlockReduce the threads. Each
// tile gives a partial result, and those are walked in turn until one is left.
//
// cub::DeviceReduce loads a pitched image one element at a time, and reports an error that the user
// left pending as its own. Before CCCL 3.5 it also cannot take a size that is on the device.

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
  shape2 const shape{from.shape().rows, max<index_t>(from.shape().cols, 1)};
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
    if (sink.partials != nullptr) launch_dependents();
  }

  __device__ __forceinline__ void close(index_t tile) const {
    partial<T> const sum = detail::fold_block(this->sum(), this->combine());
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
