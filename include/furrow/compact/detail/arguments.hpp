// Checks and conversions that the compaction algorithms share.
#pragma once

#include <furrow/compact/detail/sinks.hpp>
#include <furrow/view/detail/list_output.hpp>
#include <type_traits>

namespace furrow::detail {

// The 1D output `out`, for the items of `in`.
template <class Ex, class In, class Out>
auto item_output(char const* function, In const& /*in*/, char const* name, Out const& out) {
  static_assert(rank<Out> == 1, "furrow: the output of a compaction must be 1D");
  auto const to = detail::output_source<Ex>(out);
  static_assert(std::is_same_v<typename value_types<In>::type,
                               typename value_types<std::remove_const_t<decltype(to)>>::type>,
                "furrow: a compaction's output must have the element types of its input");
  detail::require_distinct(function, name, to);
  return to;
}

// A sink with a side for each output.
template <rejects Rejects, class... Ts, class... More>
auto sink_for(bool in_place, plain_source<1, Ts...> const& kept, More const&... rejected) {
  using sink = item_sink<Rejects, Ts...>;
  auto const side = [](auto const& out) {
    return typename sink::side{
        detail::map_items(out.leaves, [](auto member) { return member.data; }), out.size()};
  };
  return sink{.to = {side(kept), side(rejected)...}, .in_place = in_place};
}

}  // namespace furrow::detail
