// What can be known of a user's function before it is called: whether it takes some arguments, and
// as which types of number.
//
// nvcc shows the host compiler only a wrapper of a __device__ lambda, which takes anything. Its own
// front end and device code see the lambda.
#pragma once

#include <cstddef>
#include <cstdint>
#include <furrow/core/detail/tuple.hpp>
#include <furrow/kernel/narrowing.hpp>
#include <type_traits>
#include <utility>

namespace furrow::detail {

template <class F, class... Args>
FURROW_HOST_DEVICE constexpr bool takes_as_const() {
  return requires(F const& f, Args const&... args) { f(args...); };
}

template <class F, class... Args>
FURROW_HOST_DEVICE constexpr bool takes() {
  if constexpr (detail::takes_as_const<F, Args...>()) {
    return true;
  } else {
    return requires(F f, Args const&... args) { static_cast<F&&>(f)(args...); };
  }
}

template <class T, class Like>
concept same_range = std::is_same_v<T, Like> ||
                     (integer<T> && integer<Like> && !narrows<T, Like> && !narrows<Like, T>);

// Converts to no number but those of Like's range. It is passed in braces, from which a template
// cannot deduce a type: so no generic function is ever instantiated for it.
template <class Like>
struct number_like {
  template <class T>
    requires same_range<std::remove_cv_t<T>, Like>
  FURROW_HOST_DEVICE operator T() const;
};

template <class F, class Like, class Arguments, std::size_t... Before, std::size_t... After>
FURROW_HOST_DEVICE constexpr bool declares(std::index_sequence<Before...> /*before*/,
                                           std::index_sequence<After...> /*after*/) {
  return requires(F& f, Arguments const& args) {
    f(detail::item<Before>(args)..., {number_like<Like>{}},
      detail::item<sizeof...(Before) + 1 + After>(args)...);
  };
}

// The first of some types that F declares for argument K, or else that argument's own.
template <class F, std::size_t K, class Arguments, class Like, class... Others>
FURROW_HOST_DEVICE constexpr auto first_declared() {
  if constexpr (detail::declares<F, Like, Arguments>(
                    std::make_index_sequence<K>{},
                    std::make_index_sequence<Arguments::size - K - 1>{})) {
    return std::type_identity<Like>{};
  } else if constexpr (sizeof...(Others) != 0) {
    return detail::first_declared<F, K, Arguments, Others...>();
  } else {
    return std::type_identity<item_t<K, Arguments>>{};
  }
}

template <class F, class Result, class... Params>
concept has_signature = requires { static_cast<Result (F::*)(Params...) const>(&F::operator()); } ||
                        requires { static_cast<Result (F::*)(Params...)>(&F::operator()); };

template <class F, class Result, class... Args>
concept has_overload =
    has_signature<F, Result, Args...> || has_signature<F, Result, Args const&...>;

// Whether a template beside the declared overloads takes the arguments as they are.
template <class F, class... Args>
FURROW_HOST_DEVICE constexpr bool has_exact_overload() {
  if constexpr (!std::is_class_v<F> || requires { &F::operator(); }) {
    return false;
  } else {
    return has_overload<F, std::invoke_result_t<F&, Args const&...>, Args...>;
  }
}

template <class Given, class F, class... Args, class Declared>
FURROW_HOST_DEVICE constexpr auto if_narrower(std::type_identity<Declared> /*parameter*/) {
  if constexpr (narrows<Given, Declared>) {
    return std::type_identity<
        std::conditional_t<detail::has_exact_overload<F, Args...>(), Given, Declared>>{};
  } else {
    return std::type_identity<Given>{};
  }
}

template <class Given, class F, std::size_t K, class... Args>
FURROW_HOST_DEVICE constexpr auto find_parameter() {
  if constexpr ((integer<Given> || is_floating<Given>) && detail::takes<F, Args...>()) {
    // Overload resolution prefers the type itself, and then its promotion. The rest go from wide to
    // narrow, since the braces also fit an overload for a struct of bytes, say. But half floats
    // come first, since the braces make one of any number.
    return detail::if_narrower<Given, F, Args...>(
        detail::first_declared<F, K, tuple<Args...>, __half, __nv_bfloat16, Given,
                               std::conditional_t<integer<Given>, int, double>, double, float,
                               std::int64_t, std::uint64_t, int, unsigned, std::int16_t,
                               std::uint16_t, std::int8_t, std::uint8_t>());
  } else {
    return std::type_identity<Given>{};
  }
}

// The type of F's parameter K, if that is a number which cannot hold every such argument. Otherwise
// the argument's own. std::ref takes anything, and so is looked through.
template <class F, std::size_t K, class... Args>
struct narrowest_parameter
    : decltype(detail::find_parameter<item_t<K, tuple<Args...>>,
                                      std::remove_cvref_t<std::unwrap_reference_t<F>>, K,
                                      Args...>()) {};

template <class F, class... Args, std::size_t... K>
FURROW_HOST_DEVICE constexpr bool holds_all(std::index_sequence<K...> /*places*/) {
  return (!narrows<Args, typename narrowest_parameter<F, K, Args...>::type> && ...);
}

// Whether F takes the arguments, and its parameters hold them whatever their values.
template <class F, class... Args>
FURROW_HOST_DEVICE constexpr bool takes_unchanged() {
  return detail::takes<F, Args...>() &&
         detail::holds_all<F, Args...>(std::index_sequence_for<Args...>{});
}

template <class Item, class Parameter>
FURROW_HOST_DEVICE constexpr auto require_parameter_holds() {
  static_assert(!narrows<Item, Parameter>,
                "furrow: the function's parameter cannot hold every item that it is given; give it "
                "the item's own type, and convert inside");
}

}  // namespace furrow::detail
