// A function of members, each a leaf or such a function in turn. That tree is all there is to a
// lazy map: its value comes from the values of its leaves, wherever an engine has those.
#pragma once

#include <cstddef>
#include <furrow/kernel/invoke.hpp>
#include <furrow/view/detail/source.hpp>
#include <type_traits>
#include <utility>

namespace furrow::detail {
inline namespace FURROW_MODE {

// The first leaf of member K.
template <std::size_t K, class... Members>
inline constexpr std::size_t first_leaf_of = [] {
  constexpr std::size_t counts[] = {Members::leaves...};
  std::size_t before = 0;
  for (std::size_t k = 0; k != K; ++k) before += counts[k];
  return before;
}();

// The value of member K of `each`, whose leaves start at item First of `leaves`. Twice, for the
// reason given in invoke.hpp.
template <std::size_t K, std::size_t First = 0, class... Members, class Leaves>
decltype(auto) member_on_host(tuple<Members...> const& each, Leaves const& leaves) {
  using member = item_t<K, tuple<Members...>>;
  constexpr std::size_t first = First + first_leaf_of<K, Members...>;
  if constexpr (is_composite<member>) {
    return detail::item<K>(each).template apply_on_host<typename member::form, first>(
        leaves, typename member::arguments{});
  } else {
    return detail::item<first>(leaves);
  }
}

#ifdef __CUDACC__
template <std::size_t K, std::size_t First = 0, class... Members, class Leaves>
__device__ __forceinline__ decltype(auto) member_on_device(tuple<Members...> const& each,
                                                           Leaves const& leaves) {
  using member = item_t<K, tuple<Members...>>;
  constexpr std::size_t first = First + first_leaf_of<K, Members...>;
  if constexpr (is_composite<member>) {
    return detail::item<K>(each).template apply_on_device<typename member::form, first>(
        leaves, typename member::arguments{});
  } else {
    return detail::item<first>(leaves);
  }
}
#endif

// f(members...) as a T. As a source's projection its T is void, and the sink gives the form.
template <class T, class F, class... Members>
struct computed {
  using value_type = T;
  using form = as_element<T>;
  using arguments = std::index_sequence_for<Members...>;
  static constexpr std::size_t leaves = (Members::leaves + ...);

  F f;
  tuple<Members...> of;

  template <class Ex>
  static constexpr void require_callable_on() {
    detail::require_callable_on<Ex, std::remove_cvref_t<F>>();
    (detail::require_callable_on<Ex, Members>(), ...);
  }

  template <class Form, class... Leaves>
  [[nodiscard]] typename Form::type on_host(Leaves const&... values) const {
    return apply_on_host<Form, 0>(tuple<Leaves const&...>{{{values}...}}, arguments{});
  }

  template <class Form, std::size_t First, class Leaves, std::size_t... K>
  [[nodiscard]] typename Form::type apply_on_host(Leaves const& values,
                                                  std::index_sequence<K...> /*members*/) const {
    return detail::invoke_on_host<Form>(f, detail::member_on_host<K, First>(of, values)...);
  }

#ifdef __CUDACC__
  template <class Form, class... Leaves>
  __device__ __forceinline__ typename Form::type on_device(Leaves const&... values) const {
    return apply_on_device<Form, 0>(tuple<Leaves const&...>{{{values}...}}, arguments{});
  }

  template <class Form, std::size_t First, class Leaves, std::size_t... K>
  __device__ __forceinline__ typename Form::type apply_on_device(
      Leaves const& values, std::index_sequence<K...> /*members*/) const {
    return detail::invoke_on_device<Form>(f, detail::member_on_device<K, First>(of, values)...);
  }
#endif
};

}  // namespace FURROW_MODE

template <class T, class F, class... Members>
inline constexpr bool is_composite<computed<T, F, Members...>> = true;

}  // namespace furrow::detail
