// Scans (prefix sums): one serial pass on the CPU, and one pass with decoupled look-back on the
// GPU.
#pragma once

#include <furrow/engine/walk_cpu.hpp>
#include <furrow/expr/totals.hpp>
#include <furrow/runtime/enqueue.hpp>

#ifdef __CUDACC__
#include <furrow/engine/scan/warp_values.cuh>
#include <furrow/engine/scratch.hpp>
#endif

namespace furrow::detail::tuning {
// Blocks per SM for values of 4 bytes. Shared memory bounds it; see scan_thread_bytes.
inline constexpr int scan_blocks = 6;
// The items that the CPU sums serially, as one block. With more, a float sum loses precision.
inline constexpr unsigned cpu_scan_block = 128;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// The output and the operation. With an `init` the scan is exclusive, and otherwise inclusive.
template <class Leaf, class Sum, class Op, bool ChecksSums = false>
struct scan_job {
  using value = Sum;
  using operation = Op;
  using output = typename Leaf::value_type;
  // Whether each addition is checked for overflow. A narrower output is checked as it is stored.
  static constexpr bool checks_steps = ChecksSums && std::is_same_v<Sum, output>;

  Leaf to;
  partial<Sum> init;
  Op op;

  // Sums wrap, so the difference of two consecutive outputs is always the item between them. The
  // first sum that overflows is found by adding that item again.
  FURROW_ACCESSOR static bool overflows(Sum before, Sum after) {
    using bits = std::make_unsigned_t<Sum>;
    return detail::has_wrapped(
        before, static_cast<Sum>(static_cast<bits>(after) - static_cast<bits>(before)), after);
  }

  [[noreturn]] FURROW_ACCESSOR static void stop_for_overflow() {
    detail::stop(
        "furrow: a running sum of the scan is beyond the output's type; use a wider one\n");
  }
};

// The CPU's sink. The running sum is that of the finished `blocks` plus that of the current
// `block`. Blocks are summed pairwise, like the carries of a binary counter, so that rounding
// errors grow only logarithmically: of_bit[i] is the sum of 2^i blocks.
template <class Job>
struct running_scan {
  using value = typename Job::value;
  using form = as_value<value>;
  using sums_by_bit = std::array<partial<value>, 64>;

  Job const* job;
  sums_by_bit* of_bit;
  partial<value> blocks = job->init;
  partial<value> block = partial<value>::none();
  std::uint64_t count = 0;
  partial<value> last = partial<value>::none();  // the previous output

  void put(index2 at, value const& next) {
    partial<value> const before = block;
    block = combine(block, partial<value>::of(next));
    partial<value> const sum = combine(blocks, job->init.present != 0 ? before : block);
    if constexpr (Job::checks_steps) {
      if (Job::overflows(std::exchange(last, sum).value(), sum.value())) Job::stop_for_overflow();
    }
    detail::put(job->to.address(at.row, at.col),
                detail::as_total<typename Job::output>(sum.value()));
    if (++count % tuning::cpu_scan_block == 0) end_block(count / tuning::cpu_scan_block);
  }

 private:
  void end_block(std::uint64_t ended) {
    auto const carries = static_cast<std::size_t>(std::countr_zero(ended));
    for (std::size_t bit = 0; bit < carries; ++bit)
      block = combine(std::exchange((*of_bit)[bit], {}), block);
    (*of_bit)[carries] = std::exchange(block, {});
    blocks = job->init;
    for (auto bit = static_cast<std::size_t>(std::bit_width(ended)); bit-- > carries;)
      blocks = combine(blocks, (*of_bit)[bit]);
  }

  [[nodiscard]] partial<value> combine(partial<value> const& a, partial<value> const& b) const {
    return combine_partials<value, typename Job::operation>{job->op}.on_host(a, b);
  }
};

template <class Source, class Job>
void scan_source(public_call const& /*call*/, cpu /*ex*/, Source const& from, Job const& job) {
  typename running_scan<Job>::sums_by_bit of_bit{};
  detail::walk_in_order(from, running_scan<Job>{&job, &of_bit});
}

#ifdef __CUDACC__

// A block scans a tile. It reads and writes only that tile's positions, so in place is safe.
template <class Source, class Job>
struct scan_tiles_kernel {
  using value = typename Job::value;
  using operation = typename Job::operation;
  using input_type = scanned_source<Source, value>;
  using queue_type = tile_queue<Source::is_counted>;
  // A larger value takes more registers at every step.
  static constexpr int blocks_per_sm =
      queue_type::blocks_per_sm(max(tuning::scan_blocks - (size_of<value> - 1) / 4, 1));

  input_type input;
  Job job;
  grouped_look_back<value, operation> earlier;
  queue_type queue;

  __device__ __forceinline__ void run(tile_grid const& /*grid*/) const {
    if (input.size() == 0 || !detail::check_positions(input.from)) return;
    queue.for_each(input.last_tile(), [&](index_t tile) { take(tile); });
  }

 private:
  __device__ __forceinline__ void take(index_t tile) const {
    __shared__ tile_storage<value, input_type::tile_values> shared;
    combine_partials<value, operation> const combine{job.op};
    bool const is_exclusive = job.init.present != 0;

    warp_values<Source, value> const values(input, tile, shared.data());
    values.load();

    // Reduce the tile, and publish its total. `starts` follows from the position, which saves
    // testing the partial's flag at each step.
    auto sum = partial<value>::none();
    auto const add = [&](bool starts, value const& each) {
      sum = combine(partial<value>::of_if(!starts, sum.value()), partial<value>::of(each));
    };
    values.for_each_own(add);
    auto const prefix = detail::scan_threads(sum.value(), input.threads_of_tile(tile), job.op);
    earlier.publish(tile, prefix.total, job.op);

    // Scan within the warp. This needs no earlier tile, and so overlaps the wait for them.
    sum = prefix.before_lane;
    values.replace_own([&](bool is_first, value const& each) {
      partial<value> const before = sum;
      add(is_first && lane_id() == 0, each);
      return is_exclusive ? before.value() : sum.value();
    });

    // Add all that precedes the warp, on the way out.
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

  // Stops the kernel if a running sum overflows. The lane's values are relative to its warp's
  // prefix, `carry`. They run from `first`, before the lane's items, to `last`, after them.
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
  using body = scan_tiles_kernel<Source, Job>;
  typename body::input_type const input{from};
  index_t const tiles = input.max_tiles(call.name);
  tile_scratch<Source::is_counted> const scratch(call.name, ex,
                                                 decltype(body::earlier)::bytes_for(tiles));
  detail::enqueue(call, ex, body{input, job, {scratch.data(), tiles}, scratch.queue()},
                  body::queue_type::grid(tiles));
}

#endif

}  // namespace furrow::detail::inline FURROW_MODE
