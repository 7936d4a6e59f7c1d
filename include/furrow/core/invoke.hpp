// Inspects a user's function object, and invokes it.
//
// invoke_on_host and invoke_on_device differ only in their execution space, and must stay apart:
// from __host__ __device__ code, a call to a function of the wrong space is only a warning, and
// then does nothing. The same goes for every on_host and on_device pair that may run the user's
// code.
#pragma once

#include <furrow/core/convert.hpp>

namespace furrow {
class cpu;
class gpu;
}  // namespace furrow

namespace furrow::detail {

// ---- Which arguments a function takes, and as which number types
//
// The host compiler sees only nvcc's wrapper of a __device__ lambda, which takes anything. nvcc's
// own front end and device code see the lambda itself.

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

// A probe argument that converts only to number types with Like's range. It is passed in braces,
// from which a template cannot deduce a type, so it never instantiates a generic function.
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

// The first of the listed types that F declares for parameter K, or else the type of argument K.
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

// Whether F has several overloads or a template, of which one takes exactly these argument types.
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
    // Overload resolution prefers the type itself, and then its promotion. The others are tried
    // from wide to narrow, since the braces also match an overload for, say, a struct of bytes.
    // Half floats come first, since the braces construct one from any number.
    return detail::if_narrower<Given, F, Args...>(
        detail::first_declared<F, K, tuple<Args...>, __half, __nv_bfloat16, Given,
                               std::conditional_t<integer<Given>, int, double>, double, float,
                               std::int64_t, std::uint64_t, int, unsigned, std::int16_t,
                               std::uint16_t, std::int8_t, std::uint8_t>());
  } else {
    return std::type_identity<Given>{};
  }
}

// The type of F's parameter K if that is a number type too narrow for argument K, and otherwise the
// argument's own type. A std::ref takes anything, so the function behind it is inspected.
template <class F, std::size_t K, class... Args>
struct narrowest_parameter
    : decltype(detail::find_parameter<item_t<K, tuple<Args...>>,
                                      std::remove_cvref_t<std::unwrap_reference_t<F>>, K,
                                      Args...>()) {};

template <class F, class... Args, std::size_t... K>
FURROW_HOST_DEVICE constexpr bool holds_all(std::index_sequence<K...> /*indices*/) {
  return (!narrows<Args, typename narrowest_parameter<F, K, Args...>::type> && ...);
}

// Whether F takes the arguments without narrowing any of them.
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

// The highest index that F's parameter K can hold.
template <class F, std::size_t K, class... Indices>
inline constexpr index_t highest_index = static_cast<index_t>(min<std::uint64_t>(
    highest<typename narrowest_parameter<std::remove_cvref_t<F>, K, Indices...>::type>, INT64_MAX));

// ---- Invoking it

// Whether F is furrow's own but runs the user's code on these arguments, and so has on_host and
// on_device in place of a call operator.
template <class F, class... Args>
inline constexpr bool has_two_sides = false;

// Whether F is composed of other functions. It then has on_host<Form> and on_device<Form>, which
// invoke them, and require_callable_on<Ex>.
template <class F>
inline constexpr bool is_composite = false;

inline namespace FURROW_MODE {

// These checks return `auto`, so that they are instantiated at once and their errors come first.
template <class Ex>
FURROW_HOST_DEVICE constexpr auto require_kernels() {
#ifndef __CUDACC__
  static_assert(!std::is_same_v<Ex, gpu>,
                "furrow: this call on fw::gpu needs a CUDA compiler; build the file with nvcc, or "
                "use fw::cpu");
#endif
}

template <class Ex, class F>
FURROW_HOST constexpr auto require_callable_on() {
  if constexpr (is_composite<F>) {
    F::template require_callable_on<Ex>();
  } else if constexpr (std::is_same_v<Ex, gpu>) {
    detail::require_kernels<Ex>();
    static_assert(std::is_class_v<F>,
                  "furrow: fw::gpu cannot call a function pointer; pass a __device__ lambda or a "
                  "struct");
  } else {
#if defined(__NVCC__) && defined(__CUDACC__)
    static_assert(!__nv_is_extended_device_lambda_closure_type(F),
                  "furrow: fw::cpu cannot call a __device__ lambda; make it __host__ __device__");
#endif
  }
}

// furrow checks these conversions itself, and knows which are safe.
#ifndef __CUDACC_RTC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wfloat-conversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#endif

// Returns f(args...) in a Form of convert.hpp. The conversion is in the same expression as the
// call, since the result may refer to the arguments, to temporaries made from them, or to the
// function.
//
// An object whose operator() is not const is called on a copy, since threads share the original.
// One that cannot be called at all has already failed a static_assert with a readable message.
//
// Without `inline`, GCC may leave a call for each pixel, and build a stencil's window in memory.
template <class Form, class F, class... Args>
FURROW_HOST inline typename Form::type invoke_on_host(F const& f, Args const&... args) {
  using callee = std::conditional_t<detail::takes_as_const<F, Args...>(), F const&, F>;
  if constexpr (is_composite<F>) {
    return f.template on_host<Form>(args...);
  } else if constexpr (!detail::takes<F, Args...>()) {
    __builtin_unreachable();
  } else if constexpr (std::is_same_v<Form, as_nothing>) {
    static_cast<void>(static_cast<callee>(f)(args...));
  } else if constexpr (has_two_sides<F, Args...>) {
    return Form::on_host(f.on_host(args...));
  } else {
    return Form::on_host(static_cast<callee>(f)(args...));
  }
}

template <class Form, class F, class... Args>
__device__ __forceinline__ typename Form::type invoke_on_device(F const& f, Args const&... args) {
  using callee = std::conditional_t<detail::takes_as_const<F, Args...>(), F const&, F>;
  if constexpr (is_composite<F>) {
    return f.template on_device<Form>(args...);
  } else if constexpr (!detail::takes<F, Args...>()) {
    __builtin_unreachable();
  } else if constexpr (std::is_same_v<Form, as_nothing>) {
    static_cast<void>(static_cast<callee>(f)(detail::read(args)...));
  } else if constexpr (has_two_sides<F, Args...>) {
    return Form::on_device(f.on_device(detail::read(args)...));
  } else {
    return Form::on_device(static_cast<callee>(f)(detail::read(args)...));
  }
}

#ifndef __CUDACC_RTC__
#pragma GCC diagnostic pop
#endif

// A kernel needs its own copy of a function object. The CPU uses the caller's, which then need not
// be copyable.
template <class Ex, class F>
using held_function = std::conditional_t<std::is_same_v<Ex, cpu>, F const&, F>;

}  // namespace FURROW_MODE
}  // namespace furrow::detail
