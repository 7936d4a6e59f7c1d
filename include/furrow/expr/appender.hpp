// The host's side of core/appender.hpp: appenders of arrays and containers, and their checks.
#pragma once

#include <furrow/core/appender.hpp>
#include <furrow/expr/overlap.hpp>

namespace furrow {
namespace detail {

template <class T, class Space, class Items, class Total>
open_list<T, Space> make_open_list(Items&& items, Total&& total) {
  static_assert(std::is_same_v<view_t<Items>, view1d<T, Space>> && !std::is_const_v<T>,
                "furrow::appender: 'items' must be one 1D view, array or container that is not "
                "const, of the appender's type and space");
  auto const arrays = owners<2>::of(detail::owners_of(items), detail::owners_of(total));
  auto const list = detail::lasting_view_of(std::forward<Items>(items));
  index_t* const count =
      detail::single_element<index_t, Space>("appender", "total", std::forward<Total>(total));
  detail::require_apart("appender", "items", detail::source_of_view<true>(list), "total",
                        detail::source_at(count));
  return {detail::with_mark(arrays), list, count};
}

}  // namespace detail

template <class Items, class Total>
appender(Items&&, Total&&)
    -> appender<typename detail::view_t<Items>::value_type, typename detail::view_t<Items>::space>;

}  // namespace furrow
