// Turns whatever a user passes (a view, an array or another library's contiguous container) into a
// view.
#pragma once

#include <furrow/core/zip.hpp>
#include <furrow/runtime/checks.hpp>
#include <memory>

namespace furrow::detail {

// ---- Containers

template <class X>
concept raw_container = requires(X& x) {
  x.size();
  requires std::is_pointer_v<decltype(x.data())>;
};

// Thrust's containers mark device memory with a pointer class.
template <class X>
concept thrust_container = requires(X& x) {
  x.size();
  requires std::is_pointer_v<decltype(x.data().get())>;
};

// RMM's and CCCL's containers have raw pointers. Their headers may be missing, so they are detected
// by name: a class has its own name as a member, which `int X::name::*` finds.
template <class X>
concept rmm_container =
    requires { sizeof(int X::device_uvector::*); } || requires { sizeof(int X::device_scalar::*); };

template <class Properties>
inline constexpr bool on_device_only = false;

template <template <class...> class List, class... Properties>
inline constexpr bool on_device_only<List<Properties...>> =
    (requires { sizeof(int Properties::device_accessible::*); } || ...) &&
    !(requires { sizeof(int Properties::host_accessible::*); } || ...);

template <class X>
concept raw_device_container =
    raw_container<X> && (rmm_container<X> || on_device_only<typename X::properties_list>);

template <class X, class Reference>
concept element_of = std::is_lvalue_reference_v<Reference> &&
                     std::is_same_v<std::remove_cvref_t<Reference>,
                                    std::remove_cvref_t<decltype(*std::declval<X&>().data())>>;

// Whether the elements of `x` can be the size() elements at data(), judging by its strides, its
// iterators or its operator[]. They may be in another order, as in a ring buffer.
template <class X>
bool is_contiguous(X& x) {
  auto const size = static_cast<index_t>(x.size());
  if (size < 2) return true;
  auto const offset_of = [first = address_of(x.data())](auto const& element) {
    return static_cast<index_t>(address_of(std::addressof(element)) - first) /
           static_cast<index_t>(sizeof element);
  };
  if constexpr (requires { x.innerStride(), x.outerStride(), x.innerSize(); }) {  // Eigen's
    return x.innerStride() == 1 && (x.innerSize() == size || x.outerStride() == x.innerSize());
  } else if constexpr (requires(decltype(x.begin()) at) {
                         ++at == x.end();
                         requires element_of<X, decltype(*at)>;
                       }) {
    auto at = x.begin();
    if (at == x.end()) return true;
    if constexpr (requires(decltype(x.end()) end) { *--end; }) {
      auto last = x.end();
      if (!within(offset_of(*--last), size)) return false;
    }
    index_t const first = offset_of(*at);
    ++at;
    return at == x.end() || offset_of(*at) - first <= 1;
  } else if constexpr (requires { requires element_of<X, decltype(x[x.size()])>; }) {
    // Index 0 is avoided, since the container may be 1-based.
    using index = std::remove_cvref_t<decltype(x.size())>;
    index_t const second = offset_of(x[index{1}]);
    return (size == 2 ? second : offset_of(x[index{2}]) - second) <= 1;
  } else {
    return true;
  }
}

// ---- Views

template <class X>
concept has_view = requires(X& x) { requires plain_view<decltype(x.view())>; };

// Declared only, to deduce the view that a user's class derives from.
template <class T, class Space>
view1d<T, Space> base_view(view1d<T, Space> const& derived);
template <class T, class Space>
view2d<T, Space> base_view(view2d<T, Space> const& derived);
template <class T, class Space>
view3d<T, Space> base_view(view3d<T, Space> const& derived);

template <class X>
concept derived_view = requires(X& x) { detail::base_view(x); };

// Wraps a container's device memory without checking that the current GPU reaches it: the container
// may be on any GPU, and the executor's is not current yet.
template <class T>
view1d<T, device> container_on_device(T* data, index_t size) {
  cudaPointerAttributes attributes{};
  if (size != 0) check_call("view1d", cudaPointerGetAttributes(&attributes, data));
  if (attributes.type != cudaMemoryTypeDevice) return {data, size};
  return {unchecked_t{}, data, size};
}

// Whether destroying an X leaves its elements alive. Spans are detected by their `extent`.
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
    return static_cast<decltype(detail::base_view(x)) const&>(x);
  } else if constexpr (std::is_bounded_array_v<X>) {
    return view1d<std::remove_extent_t<X>, host>{x, std::extent_v<X>};
  } else if constexpr (thrust_container<X>) {
    return detail::container_on_device(x.data().get(), detail::to_index(x.size()));
  } else if constexpr (raw_device_container<X>) {
    return detail::container_on_device(x.data(), detail::to_index(x.size()));
  } else if constexpr (raw_container<X>) {
    if (!detail::is_contiguous(x)) {
      refuse("view1d", "the container's elements do not follow each other in memory; make a dense ",
             "copy, or describe its rows by a fw::view2d");
    }
    return view1d<std::remove_pointer_t<decltype(x.data())>, host>{x.data(), x.size()};
  } else {
    static_assert(has_view<X>,
                  "furrow: expected a view, an array, a contiguous container or a fw::zip of "
                  "them; wrap a raw pointer in fw::view1d, fw::view2d or fw::view3d");
  }
}

// A class rather than an alias of a decltype, for which nvcc 12.4 generates wrong host code.
template <class X>
struct view_type {
  using type = decltype(detail::view_of(std::declval<X&>()));
};

template <class X>
using view_t = typename view_type<X>::type;

// view_of for a view that outlives the call that takes it, which rules out owning temporaries.
template <class X>
auto lasting_view_of(X&& x) {
  static_assert(borrowed<X>,
                "furrow: this array or container is a temporary, and would be freed while still "
                "in use; give it a name");
  return detail::view_of(x);
}

template <class Shape>
[[noreturn]] void refuse_shapes(char const* function, char const* a_name, Shape a,
                                char const* b_name, Shape b) {
  if constexpr (number<Shape>) {
    refuse(function, "'", b_name, "' has ", b, " elements but '", a_name, "' has ", a,
           "; use sub() to match them");
  } else {
    refuse(function, "'", b_name, "' is ", b, " but '", a_name, "' is ", a, axes_of(a));
  }
}

}  // namespace furrow::detail
