// Other libraries' containers: where their elements are, and whether they follow each other.
#pragma once

#include <furrow/core/detail/arithmetic.hpp>
#include <furrow/view/detail/checks.hpp>
#include <memory>
#include <type_traits>

namespace furrow::detail {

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

// Those of RMM and CCCL have raw pointers. Their headers may be missing, so they are known by name:
// a class has its own as a member, which `int X::name::*` finds.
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

// Whether the elements of `x` may be the first size() at data(), by whatever else it tells of them.
// They may come in another order, as in a ring.
template <class X>
bool is_contiguous(X& x) {
  auto const size = static_cast<index_t>(x.size());
  if (size < 2) return true;
  auto const place = [first = address_of(x.data())](auto const& element) {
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
      if (!within(place(*--last), size)) return false;
    }
    index_t const first = place(*at);
    ++at;
    return at == x.end() || place(*at) - first <= 1;
  } else if constexpr (requires { requires element_of<X, decltype(x[x.size()])>; }) {
    // Not 0, since it may count from 1.
    using index = std::remove_cvref_t<decltype(x.size())>;
    index_t const second = place(x[index{1}]);
    return (size == 2 ? second : place(x[index{2}]) - second) <= 1;
  } else {
    return true;
  }
}

template <class X>
void require_contiguous(X& x) {
  if (detail::is_contiguous(x)) return;
  refuse("view1d", "the container's elements do not follow each other in memory; make a dense ",
         "copy, or describe its rows by a fw::view2d");
}

}  // namespace furrow::detail
