// What a scan does with its source's values, and its side on the CPU, which is one pass in order.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <furrow/kernel/partial.hpp>
#include <furrow/kernel/public_call.hpp>
#include <furrow/kernel/walk_cpu.hpp>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

// With an `init` the scan is exclusive, and otherwise inclusive.
template <class Leaf, class Op>
struct scan_job {
  Leaf to;
  partial<typename Leaf::value_type> init;
  Op op;
};

// The sum so far is that of the whole blocks and that of the block under way. Blocks add up in
// pairs, as the bits of their count do, so that rounding errors grow only logarithmically.
template <class Leaf, class Op>
struct running_scan {
  using value = typename Leaf::value_type;
  using form = as_value<value>;
  using sums_by_bit = std::array<partial<value>, 64>;

  scan_job<Leaf, Op> const* job;
  sums_by_bit* of_bit;
  partial<value> blocks = job->init;
  partial<value> block = partial<value>::none();
  std::uint64_t count = 0;

  void put(index2 at, value const& next) {
    partial<value> const before = block;
    block = combine(block, partial<value>::of(next));
    detail::put(job->to.address(at.row, at.col),
                combine(blocks, job->init.present != 0 ? before : block).value());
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
    return combine_partials<value, Op>{job->op}.on_host(a, b);
  }
};

template <class Source, class Leaf, class Op>
void scan_source(public_call const& /*call*/, cpu /*ex*/, Source const& from,
                 scan_job<Leaf, Op> const& job) {
  typename running_scan<Leaf, Op>::sums_by_bit of_bit{};
  detail::walk_in_order(from, running_scan<Leaf, Op>{&job, &of_bit});
}

}  // namespace furrow::detail::inline FURROW_MODE
