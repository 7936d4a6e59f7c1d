// lazy_view::sub: a part of a lazy view, of which nothing else is computed. The part moves down to
// the leaves, where memory gets an offset, an index is shifted, and a stencil gets a region.
#pragma once

#include <furrow/expr/composite_views.hpp>
#include <furrow/expr/stage.hpp>

namespace furrow::detail {
inline namespace FURROW_MODE {

// A projection of Leaves, which sees each index as it is in the whole view.
template <class Projection, class... Leaves>
struct shifted {
  Projection project;
  index3 corner;

  template <class Ex>
  static constexpr void require_callable_on() {
    detail::require_callable_on<Ex, Projection>();
  }

  template <class Form, class... Values>
  [[nodiscard]] typename Form::type on_host(Values const&... values) const {
    return detail::invoke_on_host<Form>(project, in_whole<Leaves>(values)...);
  }

  template <class Form, class... Values>
  __device__ __forceinline__ typename Form::type on_device(Values const&... values) const {
    return detail::invoke_on_device<Form>(project, in_whole<Leaves>(values)...);
  }

 private:
  template <class Leaf, class Value>
  FURROW_ACCESSOR decltype(auto) in_whole(Value const& value) const {
    if constexpr (index_leaf<Leaf>) {
      index_t const index = value + (std::is_same_v<Leaf, col_index>     ? corner.col
                                     : std::is_same_v<Leaf, layer_index> ? corner.layer
                                                                         : corner.row);
      // Only a kernel sees the parameters of a __device__ lambda, and it knows only the part's
      // size.
      if constexpr (constexpr index_t most = index_limit<Leaf, Projection>; most != INT64_MAX) {
        if (index > most) stop_for_index(index, most);
      }
      return index_t{index};
    } else {
      return value;
    }
  }
};

template <class Projection, class... Leaves>
auto shifted_by(Projection const& project, tuple<Leaves...> const& /*leaves*/, index3 corner) {
  if constexpr ((index_leaf<Leaves> || ...)) {
    return shifted<Projection, std::conditional_t<index_leaf<Leaves>, Leaves, void>...>{project,
                                                                                        corner};
  } else {
    return project;
  }
}

template <class Leaves, class Part>
auto leaves_of_part(Leaves const& leaves, Part part);

template <class Op, class... Inputs, class Part>
auto stage_of_part(stage<Op, Inputs...> const& whole, Part part) {
  if constexpr (is_map_op<Op>) {
    return detail::map_stage<typename Op::value_type>(
        extent_of(size_of_part(part)), detail::leaves_of_part(whole.inputs, part),
        detail::shifted_by(whole.op.from.project, whole.inputs, in_space(corner_of(part))),
        whole.arrays);
  } else {
    Op op = whole.op;
    if constexpr (window_op<Op>) {
      op.image.region = op.region_for(part);
    } else {
      op.part = part_at(moved(corner_of(op.part), corner_of(part)), size_of_part(part));
    }
    return detail::make_stage(op, whole.inputs, whole.arrays);
  }
}

template <class Leaves, class Part>
auto leaves_of_part(Leaves const& leaves, Part part) {
  return detail::map_items(leaves, [&]<class Leaf>(Leaf const& leaf) {
    if constexpr (is_stage<Leaf>) {
      return detail::stage_of_part(*leaf, part);
    } else if constexpr (!index_leaf<Leaf>) {
      return detail::leaf_of_part(leaf, part);
    } else if constexpr (requires { leaf.rows; }) {
      return Leaf{{}, long_divisor(part.rows)};
    } else {
      return leaf;
    }
  });
}

template <class Space, int Rank, class Leaves, class Member>
auto lazy_view_of(extent over, Leaves const& leaves, Member const& member) {
  using element = typename Member::value_type;
  static_assert(is_element<element> && !std::is_const_v<element>,
                "furrow: a lazy view's type must be trivially copyable, and not const");
  auto const values = detail::source_of_members<Rank>(over, leaves, detail::tuple_of(member));
  return lazy_view<Space, std::remove_const_t<decltype(values)>>{values};
}

template <class Space, class Op, class... Inputs>
auto lazy_view_of(stage_leaf<Op, Inputs...> const& leaf) {
  return detail::lazy_view_of<Space, stage_rank<Op>>(
      extent_of(leaf->op.shape()), detail::tuple_of(leaf), leaf_member<typename Op::value_type>{});
}

}  // namespace FURROW_MODE

template <class Projection, class... Leaves>
inline constexpr bool is_composite<shifted<Projection, Leaves...>> = true;

// Declared in composite_views.hpp. A list is a rect of one row.
template <class Space, int Rank, class Member, class... Ts, class Part>
auto lazy_part(lazy_view<Space, source<Rank, members<Member>, Ts...>> const& whole, Part part) {
  auto const& from = whole.values;
  if (!lies_within(part, from.given_shape())) {
    if constexpr (Rank == 1) {
      refuse("sub", part.cols, " elements from ", part.col, " do not lie in a lazy view of size ",
             from.size());
    } else {
      refuse("sub", size_of_part(part), " elements from ", corner_of(part),
             " do not lie in a lazy view of ", from.given_shape(), axes_of(from.given_shape()));
    }
  }
  detail::require_indices_fit("sub", from);
  // An empty part may start past the last element.
  if (count_of(size_of_part(part)) == 0) part = all_of(size_of_part(part));

  auto const leaves = detail::leaves_of_part(from.leaves, part);
  auto const map = [&] {
    Member const& member = detail::item<0>(from.project.each);
    if constexpr (is_composite<Member>) {
      return detail::shifted_by(member, leaves, in_space(corner_of(part)));
    } else {
      return detail::shifted_by(identity{}, leaves, in_space(corner_of(part)));
    }
  }();
  auto const view_of_member = [&](auto const& member) {
    auto made = detail::lazy_view_of<Space, Rank>(extent_of(size_of_part(part)), leaves, member);
    made.arrays = whole.arrays;
    return made;
  };
  if constexpr ((index_leaf<Ts> || ...)) {
    return view_of_member(computed<typename Member::value_type, std::remove_const_t<decltype(map)>,
                                   leaf_member<element_t<Ts>>...>{map, {}, next_serial()});
  } else if constexpr (is_composite<Member>) {
    return view_of_member(Member{map.f, map.of, next_serial()});
  } else {
    return view_of_member(Member{});
  }
}

}  // namespace furrow::detail
