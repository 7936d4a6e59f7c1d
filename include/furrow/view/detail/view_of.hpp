// Turns whatever a user passes (a view, an array, a contiguous container) into a view.
#pragma once

#include <cstddef>
#include <furrow/view/detail/containers.hpp>
#include <furrow/view/view1d.hpp>
#include <furrow/view/view2d.hpp>
#include <furrow/view/view3d.hpp>
#include <type_traits>

namespace furrow::detail {

// The number of dimensions of a view type, and 0 for any other type.
template <class X>
inline constexpr int rank = 0;
template <class T, class Space>
inline constexpr int rank<view1d<T, Space>> = 1;
template <class T, class Space>
inline constexpr int rank<view2d<T, Space>> = 2;
template <class T, class Space>
inline constexpr int rank<view3d<T, Space>> = 3;

// Whether X is a view1d, a view2d or a view3d, rather than a zip or a counted view.
template <class X>
concept plain_view = rank<X> != 0 && requires { typename X::element_type; };

template <class X>
concept has_view = requires(X& x) { requires plain_view<decltype(x.view())>; };

template <class T, class Space>
view1d<T, Space> base_view(view1d<T, Space> const& derived) {
  return derived;
}

template <class T, class Space>
view2d<T, Space> base_view(view2d<T, Space> const& derived) {
  return derived;
}

template <class T, class Space>
view3d<T, Space> base_view(view3d<T, Space> const& derived) {
  return derived;
}

template <class X>
concept derived_view = requires(X& x) { detail::base_view(x); };

// A container may lie on any GPU, since it is looked at while the caller's is current.
template <class T>
view1d<T, device> container_on_device(T* data, index_t size) {
  cudaPointerAttributes attributes{};
  if (size != 0) check_call("view1d", cudaPointerGetAttributes(&attributes, data));
  if (attributes.type != cudaMemoryTypeDevice) return {data, size};
  return {unchecked_t{}, data, size};
}

// Whether destroying an X leaves its elements alive. Spans are known by their `extent`.
template <class X>
concept borrowed = rank<std::remove_cvref_t<X>> != 0 || std::is_lvalue_reference_v<X> || requires {
  std::remove_cvref_t<X>::extent;
} || (derived_view<X> && std::is_trivially_destructible_v<X>);

template <class X>
auto view_of(X& x) {
  if constexpr (rank<std::remove_const_t<X>> != 0) {
    return x;
  } else if constexpr (has_view<X>) {
    return x.view();
  } else if constexpr (derived_view<X>) {
    static_assert(
        std::is_same_v<decltype(&X::size), decltype(&decltype(detail::base_view(x))::size)>,
        "furrow: a class that is derived from a view has that view's size, but this one "
        "has a size() of its own; pass x.sub(0, x.size())");
    return detail::base_view(x);
  } else if constexpr (std::is_bounded_array_v<X>) {
    return view1d<std::remove_extent_t<X>, host>{x, std::extent_v<X>};
  } else if constexpr (thrust_container<X>) {
    return detail::container_on_device(x.data().get(), detail::to_index(x.size()));
  } else if constexpr (raw_device_container<X>) {
    return detail::container_on_device(x.data(), detail::to_index(x.size()));
  } else if constexpr (raw_container<X>) {
    detail::require_contiguous(x);
    return view1d<std::remove_pointer_t<decltype(x.data())>, host>{x.data(), x.size()};
  } else {
    static_assert(has_view<X>,
                  "furrow: expected a view, an array, a contiguous container or a fw::zip of "
                  "them; wrap a raw pointer in fw::view1d, fw::view2d or fw::view3d");
  }
}

// A class, since nvcc 12.4 hands the host compiler wrong code for an alias of a decltype.
template <class X>
struct view_type {
  using type = decltype(detail::view_of(std::declval<X&>()));
};

template <class X>
using view_t = typename view_type<X>::type;

// For a view that outlives the call which takes it.
template <class X>
auto lasting_view_of(X&& x) {
  static_assert(borrowed<X>,
                "furrow: this array or container is a temporary, and would be freed while still "
                "in use; give it a name");
  return detail::view_of(x);
}

// A 1D view is one row. Also of a source.
template <class View>
FURROW_HOST_DEVICE auto shape_of(View const& view) {
  if constexpr (requires { view.given_shape(); }) {
    return view.given_shape();
  } else if constexpr (rank<View> == 1) {
    return shape2{1, view.size()};
  } else {
    return view.shape();
  }
}

// Throws unless two views, or anything else with a rank and a shape, have the same shape.
template <class A, class B>
void require_same_shape(char const* function, char const* a_name, A const& a, char const* b_name,
                        B const& b) {
  static_assert(
      rank<A> == rank<B> || rank<A> == 3 || rank<B> == 3,
      "furrow: one argument is 1D and the other 2D; use reshape() or row() to match them");
  static_assert(
      (rank<A> == 3) == (rank<B> == 3),
      "furrow: one argument is 3D and the other is not; use reshape() or layer() to match "
      "them");
  if constexpr (rank<A> == rank<B>) {
    auto const first = detail::shape_of(a);
    auto const second = detail::shape_of(b);
    if (first == second) return;
    if constexpr (rank<A> == 1) {
      refuse(function, "'", b_name, "' has ", second.cols, " elements but '", a_name, "' has ",
             first.cols, "; use sub() to match them");
    } else {
      refuse(function, "'", b_name, "' is ", second, " but '", a_name, "' is ", first,
             axes_of(first));
    }
  }
}

}  // namespace furrow::detail
