// What a scan does with its source's values, and its side on the CPU, which is one pass in order.
#pragma once

#include <furrow/kernel/partial.hpp>
#include <furrow/kernel/public_call.hpp>
#include <furrow/kernel/walk_cpu.hpp>
#include <memory>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

// With an `init` the scan is exclusive, and otherwise inclusive.
template <class Leaf, class Op>
struct scan_job {
  Leaf to;
  partial<typename Leaf::value_type> init;
  Op op;
};

// The sum so far is in two parts: that of whole blocks, and that of the block under way. A single
// float would stop growing at 2^24 times its items.
template <class Leaf, class Op>
struct running_scan {
  using value = typename Leaf::value_type;
  using form = as_value<value>;

  Leaf to;
  std::remove_reference_t<Op> const* op;
  bool is_exclusive;
  partial<value> blocks;
  partial<value> block = partial<value>::none();
  int in_block = 0;

  void put(index2 at, value const& next) {
    partial<value> const before = block;
    block = combine(block, partial<value>::of(next));
    detail::put(to.address(at.row, at.col), combine(blocks, is_exclusive ? before : block).value());
    if (++in_block != tuning::cpu_scan_block) return;
    blocks = combine(blocks, block);
    block = partial<value>::none();
    in_block = 0;
  }

 private:
  [[nodiscard]] partial<value> combine(partial<value> const& a, partial<value> const& b) const {
    if (a.present == 0) return b;
    if (b.present == 0) return a;
    return partial<value>::of(detail::invoke_on_host<form>(*op, a.value(), b.value()));
  }
};

template <class Source, class Leaf, class Op>
void scan_source(public_call const& /*call*/, cpu /*ex*/, Source const& from,
                 scan_job<Leaf, Op> const& job) {
  detail::walk_in_order(from, running_scan<Leaf, Op>{job.to, std::addressof(job.op),
                                                     job.init.present != 0, job.init});
}

}  // namespace furrow::detail::inline FURROW_MODE
