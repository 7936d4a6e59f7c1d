// Turns a call's inputs and outputs into sources.
#pragma once

#include <furrow/expr/composite_views.hpp>

namespace furrow::detail {

// The leaf of a plain view or of a sink.
template <bool Writable, class View>
auto leaf_of(View const& view) {
  if constexpr (has_sink<View>) {
    return view.sink;
  } else {
    using element = typename View::element_type;
    static_assert(!Writable || !std::is_const_v<element>, "furrow: an output cannot be const");
    using held = std::conditional_t<Writable, element, element const>;
    if constexpr (rank<View> == 1) {
      return plane<held>{view.data(), view.size() * size_of<element>};
    } else if constexpr (rank<View> == 2) {
      return plane<held>{view.data(), view.pitch().count()};
    } else {
      return stack<held>{view.data(), view.pitch().count(), view.layer_pitch().count(),
                         long_divisor(view.rows())};
    }
  }
}

// One source with the leaves and members of several sources of the same shape, in order.
template <int Rank, class... Sources>
auto zip_sources(extent over, Sources const&... each) {
  return detail::source_of_members<Rank>(over, detail::concat(each.leaves...),
                                         detail::concat(detail::members_of(each)...));
}

template <bool Writable, class View>
auto source_of_view(View const& view) {
  static_assert(Writable || !has_sink<View>, "furrow: fw::reduced is an output, never an input");
  static_assert(!Writable || !is_lazy<View>, "furrow: a lazy view is an input, never an output");
  if constexpr (is_counted<View>) {
    auto const all = detail::source_of_view<Writable>(view.bound);
    return detail::make_source<counted_rank>(view.positions(), all.leaves, all.project);
  } else if constexpr (is_lazy<View> && single_view<View>) {
    return view.values;
  } else {
    return detail::unpack(detail::members_of(view), [&](auto const&... each) {
      extent over;
      if constexpr (rank<View> != any_rank) over = extent_of(detail::shape_of(view));
      if constexpr (is_lazy<View>) {
        return detail::zip_sources<rank<View>>(over, detail::source_of_view<false>(each)...);
      } else {
        return detail::make_source<rank<View>>(
            over, detail::tuple_of(detail::leaf_of<Writable>(each)...), identity{});
      }
    });
  }
}

template <class Ex, class View>
constexpr void require_space() {
  constexpr bool matches = serves<typename View::space, typename Ex::space>;
  if constexpr (std::is_same_v<Ex, gpu>) {
    static_assert(matches, "furrow: fw::gpu was given host memory; fw::upload it first");
  } else {
    static_assert(matches, "furrow: fw::cpu was given device memory; fw::download it first");
  }
}

template <class Ex, class In>
auto input_source(In const& in) {
  detail::require_space<Ex, view_t<In const>>();
  return detail::source_of_view<false>(detail::view_of(in));
}

template <bool TakesSinks, class View>
constexpr auto require_no_sinks() {
  static_assert(TakesSinks || !has_sink<View>,
                "furrow: only transform, tabulate and stencil take a fw::reduced output");
}

// The source of an output in any memory space. With TakesSinks, it may also be a fw::reduced.
template <bool TakesSinks = false, class Out>
auto writable_source(Out&& out) {
  static_assert(!is_counted<view_t<Out>>, "furrow: a counted view is an input, never an output");
  detail::require_no_sinks<TakesSinks, view_t<Out>>();
  return detail::source_of_view<true>(detail::lasting_view_of(std::forward<Out>(out)));
}

template <class Ex, bool TakesSinks = false, class Out>
auto output_source(Out&& out) {
  detail::require_space<Ex, view_t<Out>>();
  return detail::writable_source<TakesSinks>(std::forward<Out>(out));
}

// The source of an output that may include sinks. If it has only sinks, and so no shape of its own,
// it gets Rank and `shape`.
template <class Ex, int Rank, class Out>
auto output_like(Out&& out, shape_t<Rank> shape) {
  auto const to = detail::output_source<Ex, true>(std::forward<Out>(out));
  if constexpr (rank<view_t<Out>> == any_rank) {
    return detail::make_source<Rank>(extent_of(shape), to.leaves, to.project);
  } else {
    return to;
  }
}

}  // namespace furrow::detail
