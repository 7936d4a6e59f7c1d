// The outputs of a call that makes a list of a length that it has yet to find.
#pragma once

#include <furrow/core/saturate.hpp>
#include <furrow/view/detail/overlap.hpp>
#include <furrow/view/detail/source_of.hpp>
#include <utility>

namespace furrow::detail {

template <class Ex, class Total, class... Others>
index_t* total_output(char const* function, Total&& total, Others const&... others) {
  return detail::single_output<Ex, index_t>(function, "total", std::forward<Total>(total),
                                            others...);
}

// The first `count` elements of an output, which must hold that many.
template <class View>
View filled_part(char const* function, char const* name, View const& out, index_t count) {
  if (count > out.size()) {
    throw output_too_small(
        message(function, "'", name, "' has room for ", out.size(), " items, but needs ", count),
        count);
  }
  return detail::slice(out, 0, count);
}

// Throws unless the integer T, which the output has for `what`, holds `most`.
template <class T>
void require_counts_to(char const* function, char const* what, index_t items, index_t most) {
  if (detail::integer_less(highest<T>, most)) {
    refuse(function, "'in' has ", items, " items, but the type of the ", what, " counts only to ",
           highest<T>, "; use fw::index_t");
  }
}

}  // namespace furrow::detail
