// inclusive_scan and exclusive_scan: the running combination of an input's items, in their order.
//
// An input is 1D, or else read row by row and layer by layer. `out` has its shape, or is 1D and has
// as many elements; of a `counted` input, only the first are written. The two may be the same
// memory, but may not otherwise overlap.
//
// Each item, or f(item) if there is an `f`, is combined in the type of `out`, of up to 128 bytes,
// or in 32 bits if that is narrower. A checked build stops at a sum that `out` cannot hold. `op` is
// associative, and need not commute or have an identity.
// The order of the operations depends only on the executor and the types, so every run gives the
// same bits. Both are queued on the executor's stream, and throw before anything is written.
#pragma once

#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/map.hpp>
#include <furrow/engine/scan/scan.hpp>
#include <furrow/expr/overlap.hpp>

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(scan);

// Checks `out`, and returns it in the shape of the input.
template <class Ex, class Source, class Out>
auto scan_output(char const* function, Source const& from, Out const& out) {
  static_assert(plain_view<Out>, "furrow: a scan's output must be one view");
  static_assert(sizeof(typename Out::value_type) <= tuning::max_exchanged_bytes,
                "furrow: a scan's values may have at most 128 bytes");
  if constexpr (rank<Out> == 1 && rank<Source> != 1) {
    if (out.size() != from.size()) {
      refuse(function, "'out' has ", out.size(), " elements but 'in' has ", from.size(),
             "; use sub() to match them");
    }
    return detail::output_source<Ex>(out.reshape(from.given_shape()));
  } else {
    auto const to = detail::output_source<Ex>(out);
    detail::require_same_shape(function, "in", from, "out", to);
    return to;
  }
}

// With an `init`, the scan is exclusive.
template <class Ex, class Source, class Out, class Op, class F, class... Init>
void queue_scan(scan_call const& call, Ex const& ex, Source const& from, Out const& out,
                Op const& op, F const& f, Init const&... init) {
  using value = typename Out::value_type;
  using acc = accumulator<value, held_function<Ex, Op>, false>;
  detail::require_operation<Ex, value, Op>();
  partial<typename acc::sum> const first{
      detail::initial_sum<value, typename acc::sum>(call.name, init)...};
  auto const to = detail::scan_output<Ex>(call.name, from, out);
  detail::require_apart(call.name, "in", from, "out", to, sharing::same_elements);
  detail::require_unsampled(call.name, f, "out", to);
  auto const projected = detail::projected<Ex>(call.name, from, f);
  if (from.size() == 0) return;

  scratch_arena<Ex> scratch(call.name, ex);
  auto values = detail::without_stages(call, ex, projected, scratch);
  values.over = detail::merge_rows(values.over, values.leaves, to.leaves);
  using job = scan_job<item_t<0, decltype(to.leaves)>, typename acc::sum, typename acc::operation,
                       checks_sums<value, Op>>;
  detail::scan_source(call, ex, values,
                      job{detail::item<0>(to.leaves), first, acc::operation_of(op)});
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Sets out[i] to the combination of the items 0 to i of `in`.
template <executor Ex, class In, class Out, class Op, class F = detail::identity>
void inclusive_scan(Ex ex, In const& in, Out&& out, Op op, F f = {}) {
  detail::call_scope<detail::scan_call> const call("inclusive_scan", ex, in, out, f);
  detail::queue_scan(call, ex, detail::input_source<Ex>(in),
                     detail::lasting_view_of(std::forward<Out>(out)), op, f);
}

/// Sets out[i] to the combination of `init` and the items before i. An `init` that `out` cannot
/// hold is refused.
template <executor Ex, class In, class Out, class Op, class F = detail::identity,
          class Init = typename detail::view_t<Out>::value_type>
void exclusive_scan(Ex ex, In const& in, Out&& out, Init const& init, Op op, F f = {}) {
  detail::call_scope<detail::scan_call> const call("exclusive_scan", ex, in, out, f);
  detail::queue_scan(call, ex, detail::input_source<Ex>(in),
                     detail::lasting_view_of(std::forward<Out>(out)), op, f, init);
}

}  // namespace FURROW_MODE
}  // namespace furrow
