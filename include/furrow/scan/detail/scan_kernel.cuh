// A scan on the GPU: one pass, in which a block takes a tile. It reads and writes only its own
// positions, and so may work in place.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/enqueue.cuh>
#include <furrow/kernel/tile_queue.cuh>
#include <furrow/scan/detail/prefix.cuh>
#include <furrow/scan/detail/scan_job.hpp>
#include <furrow/scan/detail/warp_values.cuh>

namespace furrow::detail::inline FURROW_MODE {

template <class Source, class Job>
struct by_scanning {
  using value = typename Job::value;
  using operation = typename Job::operation;
  using input_type = scanned_source<Source, value>;
  using queue_type = tile_queue<Source::is_counted>;
  // A larger value takes more registers at every step.
  static constexpr int blocks =
      queue_type::blocks(greater(tuning::scan_blocks - (size_of<value> - 1) / 4, 1));

  input_type input;
  Job job;
  grouped_look_back<value, operation> earlier;
  queue_type queue;

  __device__ __forceinline__ void run(tile_grid const& /*grid*/) const {
    if (input.size() == 0 || !detail::indices_fit(input.from)) return;
    queue.for_each(input.last_tile(), [&](index_t tile) { take(tile); });
  }

 private:
  __device__ __forceinline__ void take(index_t tile) const {
    __shared__ tile_storage<value, input_type::tile_values> shared;
    combine_partials<value, operation> const combine{job.op};
    bool const is_exclusive = job.init.present != 0;

    warp_values<Source, value> const values(input, tile, shared.data());
    values.load();

    // Where a sum starts is known by its place, which spares each step the test of a flag.
    auto sum = partial<value>::none();
    auto const add = [&](bool starts, value const& each) {
      sum = combine(partial<value>::of_if(!starts, sum.value()), partial<value>::of(each));
    };
    values.for_each_own(add);
    auto const prefix = detail::scan_threads(sum.value(), input.threads_of_tile(tile), job.op);
    earlier.publish(tile, prefix.total, job.op);

    // The warp's own scan, which needs no earlier tile and so overlaps the wait for them.
    sum = prefix.before_lane;
    values.replace_own([&](bool is_first, value const& each) {
      partial<value> const before = sum;
      add(is_first && lane_id() == 0, each);
      return is_exclusive ? before.value() : sum.value();
    });

    partial<value> const carry =
        combine(earlier.before(tile, prefix.total, job.init, job.op), prefix.before_warp);
    values.store(job.to, [&](bool is_first, value const& own) {
      return is_first && is_exclusive ? carry.value()
                                      : combine(carry, partial<value>::of(own)).value();
    });
    if constexpr (Job::checks_steps) {
      check_steps(values, tile, carry.present != 0 ? carry.value() : 0,
                  lane_id() != 0 ? prefix.before_lane.value() : 0, sum.value());
    }
  }

  // The lane's values are sums from its warp's start, which is at `carry`. They run from `first`,
  // before its own items, to `last`, after them.
  __device__ __forceinline__ void check_steps(warp_values<Source, value> const& values,
                                              index_t tile, value carry, value first,
                                              value last) const {
    bool const is_exclusive = job.init.present != 0;
    value before = job.op(carry, first);
    bool overflows = false;
    auto const step_to = [&](value own) {
      value const after = job.op(carry, own);
      overflows |= Job::overflows(before, after);
      before = after;
    };
    values.for_each_own(
        [&](bool is_first, value own) { step_to(is_first && is_exclusive ? first : own); });
    // An exclusive scan's next output is that of the next lane, if there is one.
    index_t const next = (tile * block_size + thread_id() + 1) * input_type::thread_values;
    if (is_exclusive && next < input.size()) step_to(last);
    if (overflows) Job::stop_for_overflow();
  }
};

template <class Call, class Source, class Job>
void scan_source(Call const& call, gpu const& ex, Source const& from, Job const& job) {
  using body = by_scanning<Source, Job>;
  typename body::input_type const input{from};
  index_t const tiles = input.most_tiles(call.name);
  tile_scratch<Source::is_counted> const scratch(call.name, ex,
                                                 decltype(body::earlier)::bytes_for(tiles));
  detail::enqueue(call, ex, body{input, job, {scratch.data(), tiles}, scratch.queue()},
                  body::queue_type::grid(tiles));
}

}  // namespace furrow::detail::inline FURROW_MODE
