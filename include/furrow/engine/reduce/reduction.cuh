// Reduction on the GPU, and the thread-level sums that other reductions share. Each thread
// accumulates its values, and cub::BlockReduce combines the threads. Each tile leaves a partial
// result, and further launches reduce those until one is left.
//
// cub::DeviceReduce would not do: it loads a pitched image one element at a time, and reports an
// error that the user left pending as its own. Before CCCL 3.5 it also cannot take a size that is
// on the device.
#pragma once

#include <cub/block/block_reduce.cuh>
#include <furrow/engine/reduce/reduction.hpp>
#include <furrow/engine/scratch.hpp>

namespace furrow::detail::tuning {
// The most partial results, and bytes of them, that a thread loads at once. Registers bound both.
inline constexpr int partials_in_flight = 16;
inline constexpr int partial_bytes_in_flight = 256;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A thread's total of a few values, such as a packet. It is empty if value-initialised.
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

// The wide sums that detect an overflow are cheaper in two parts, with the carry deferred to
// total(). The low part has room for 64 additions. Both start at 0, so they need no empty state.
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
// The low 24 bits add up in an int. For items of up to 24 bits, the compiler drops `rest`.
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

// Keeps the total of one thread's values. A derived writer combines the threads in its close().
template <class T, class Op>
struct summing_writer : accumulating_writer<summing_writer<T, Op>> {
  template <int Length>
  using values = short_sum<T, Op>;

  combine_partials<T, Op> combine;
  partial<T> total = partial<T>::none();

  __device__ explicit summing_writer(Op const& op) : combine{op} {}

  __device__ __forceinline__ void put(index2 /*at*/, partial<T> const& value) {
    total = combine(total, value);
  }

  template <int Length>
  __device__ __forceinline__ void collect(values<Length>& sum, int i,
                                          partial<T> const& value) const {
    if (i == 0) sum = {};
    sum.add(combine.op, value);
  }

  __device__ __forceinline__ void put_values(index2 at, int /*offset*/,
                                             short_sum<T, Op> const& sum) {
    put(at, as_partial<T>::on_device(sum.total()));
  }
};

// The input of each pass after the first. Its kernel may start while the previous pass still runs.
template <class T>
using partials_source = plain_source<2, partial<T> const>;

template <class T>
inline constexpr bool is_read_early<partials_source<T>> = true;

// A later pass has few blocks, so occupancy cannot hide the latency of its loads, and registers are
// free. Each thread loads more at once instead.
template <class T, class Sink>
inline constexpr int packet_batch<partials_source<T>, Sink> =
    packet_shape<partials_source<T>, Sink>::packets_in(
        tuning::partial_bytes_in_flight,
        ceil_div(tuning::partials_in_flight, packet_shape<partials_source<T>, Sink>::length));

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
    using block_reduce = cub::BlockReduce<partial<T>, block_size>;
    __shared__ typename block_reduce::TempStorage storage;
    partial<T> const sum = block_reduce(storage).Reduce(this->total, this->combine);
    if (thread_id() != 0) return;
    if (sink_.partials != nullptr) {
      sink_.partials[tile] = sum;
    } else {
      detail::put(sink_.result,
                  detail::as_total<Result>(this->combine(partial<T>::of(sink_.init), sum).value()));
    }
  }

 private:
  reduction_sink<T, Op, Result> const& sink_;
};

}  // namespace furrow::detail::inline FURROW_MODE
