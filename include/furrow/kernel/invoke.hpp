// Invokes a user's function object.
//
// The two invoke functions are the same but for their execution space, and must stay apart. From
// __host__ __device__ code, calling a function of the wrong space is only a warning, and the call
// then does nothing.
//
// Each gives the result in a Form of convert.hpp. That is made within the call's own expression,
// since a result may refer to the arguments, to temporaries made of them, or to the function.
#pragma once

#include <cstddef>
#include <furrow/core/executor.hpp>
#include <furrow/kernel/convert.hpp>
#include <furrow/kernel/parameters.hpp>
#include <type_traits>
#include <utility>

namespace furrow::detail {

// Whether F is one of furrow's own, runs code of the user's on such arguments, and so has on_host
// and on_device.
template <class F, class... Args>
inline constexpr bool has_two_sides = false;

// Whether F is made of other functions. It then has on_host<Form> and on_device<Form>, which invoke
// those, and a require_callable_on<Ex>.
template <class F>
inline constexpr bool is_composite = false;

inline namespace FURROW_MODE {

// These checks return `auto`, so that their errors come before any other.
template <class Ex>
constexpr auto require_kernels() {
#ifndef __CUDACC__
  static_assert(!std::is_same_v<Ex, gpu>,
                "furrow: this call on fw::gpu needs a CUDA compiler; build the file with nvcc, or "
                "use fw::cpu");
#endif
}

template <class Ex, class F>
constexpr auto require_callable_on() {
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
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wfloat-conversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"

// An object whose operator() is not const is called on a copy: threads share the original. One that
// cannot be called at all has been refused already, in plain words.
//
// Without `inline`, GCC may leave a call for each pixel, and build the window for it in memory.
template <class Form, class F, class... Args>
  requires(!is_composite<F>)
inline typename Form::type invoke_on_host(F const& f, Args const&... args) {
  using callee = std::conditional_t<detail::takes_as_const<F, Args...>(), F const&, F>;
  if constexpr (!detail::takes<F, Args...>()) {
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
  requires is_composite<F>
inline typename Form::type invoke_on_host(F const& f, Args const&... args) {
  return f.template on_host<Form>(args...);
}

#ifdef __CUDACC__
template <class Form, class F, class... Args>
  requires is_composite<F>
__device__ __forceinline__ typename Form::type invoke_on_device(F const& f, Args const&... args) {
  return f.template on_device<Form>(args...);
}

template <class Form, class F, class... Args>
  requires(!is_composite<F>)
__device__ __forceinline__ typename Form::type invoke_on_device(F const& f, Args const&... args) {
  using callee = std::conditional_t<detail::takes_as_const<F, Args...>(), F const&, F>;
  if constexpr (!detail::takes<F, Args...>()) {
    __builtin_unreachable();
  } else if constexpr (std::is_same_v<Form, as_nothing>) {
    static_cast<void>(static_cast<callee>(f)(detail::read(args)...));
  } else if constexpr (has_two_sides<F, Args...>) {
    return Form::on_device(f.on_device(detail::read(args)...));
  } else {
    return Form::on_device(static_cast<callee>(f)(detail::read(args)...));
  }
}
#endif

#pragma GCC diagnostic pop

// A kernel needs its own copy of a function object. The CPU uses the caller's, which then need not
// be copyable.
template <class Ex, class F>
using held_function = std::conditional_t<std::is_same_v<Ex, cpu>, F const&, F>;

}  // namespace FURROW_MODE
}  // namespace furrow::detail
