// The host's checks of a reduction or a scan: of its `init`, and of a total that it has waited for.
#pragma once

#include <furrow/core/accumulate.hpp>
#include <furrow/runtime/checks.hpp>

namespace furrow::detail::inline FURROW_MODE {

// Returns `init` as the Sum for an output of T. Throws if a T cannot hold it.
template <class T, class Sum, class Init>
partial<Sum> initial_sum(char const* function, Init const& init) {
  detail::require_holds<T>(function, "init", init);
  return partial<Sum>::of(as_value<Sum>::on_host(as_value<T>::on_host(init)));
}

// as_total for a call that has waited for the sum, and so can throw.
template <class T, class Sum>
T require_total([[maybe_unused]] char const* function, Sum const& sum,
                [[maybe_unused]] char const* remedy) {
  [[maybe_unused]] auto const refuse_total = [&](double total) {
    refuse(function, "the total is ", total, ", which the result's type cannot hold; ", remedy);
  };
  if constexpr (std::is_same_v<Sum, wide_sum>) {
    if (!sum.template fits<T>()) refuse_total(sum.rounded());
  } else if constexpr (narrows<Sum, T>) {
    if (!detail::holds<T>(sum)) refuse_total(static_cast<double>(sum));
  }
  return detail::as_total<T>(sum);
}

}  // namespace furrow::detail::inline FURROW_MODE
