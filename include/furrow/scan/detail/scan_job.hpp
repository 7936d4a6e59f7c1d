// What a scan does with its source's values, and its side on the CPU, which is one pass in order.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <furrow/kernel/accumulate.hpp>
#include <furrow/kernel/partial.hpp>
#include <furrow/kernel/public_call.hpp>
#include <furrow/kernel/walk_cpu.hpp>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

// With an `init` the scan is exclusive, and otherwise inclusive.
template <class Leaf, class Sum, class Op, bool ChecksSums = false>
struct scan_job {
  using value = Sum;
  using operation = Op;
  using output = typename Leaf::value_type;
  // A narrower output is checked as it is stored.
  static constexpr bool checks_steps = ChecksSums && std::is_same_v<Sum, output>;

  Leaf to;
  partial<Sum> init;
  Op op;

  // Sums wrap, so the difference of two outputs in a row is always the item between them. The first
  // sum that overflows is found by adding that item again.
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

// The sum so far is that of the whole blocks and that of the block under way. Blocks add up in
// pairs, as the bits of their count do, so that rounding errors grow only logarithmically.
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
  partial<value> last = partial<value>::none();  // that was stored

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

}  // namespace furrow::detail::inline FURROW_MODE
