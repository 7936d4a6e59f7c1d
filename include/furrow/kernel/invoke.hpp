// Invokes a user's function object.
//
// The two invoke functions are the same but for their execution space, and must stay apart. From
// __host__ __device__ code, calling a function of the wrong space is only a warning, and the call
// then does nothing.
#pragma once

#include <furrow/core/executor.hpp>
#include <furrow/view/detail/source.hpp>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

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
  if constexpr (std::is_same_v<Ex, gpu>) {
    detail::require_kernels<Ex>();
    static_assert(std::is_class_v<F>,
                  "furrow: fw::gpu cannot call a function pointer; pass a __device__ lambda or a "
                  "struct");
  } else {
#ifdef __NVCC__
    static_assert(!__nv_is_extended_device_lambda_closure_type(F),
                  "furrow: fw::cpu cannot call a __device__ lambda; make it __host__ __device__");
#endif
  }
}

// An object whose operator() is not const is called on a copy: threads share the original.
template <class F, class... Args>
auto invoke_on_host(F const& f, Args const&... args) {
  if constexpr (requires { f(args...); }) {
    return f(args...);
  } else {
    return F(f)(args...);
  }
}

#ifdef __CUDACC__
template <class F, class... Args>
__device__ __forceinline__ auto invoke_on_device(F const& f, Args const&... args) {
  if constexpr (requires { f(args...); }) {
    return f(args...);
  } else {
    return F(f)(args...);
  }
}
#endif

// A kernel needs its own copy of a function object. The CPU uses the caller's, which then need not
// be copyable.
template <class Ex, class F>
using held_function = std::conditional_t<std::is_same_v<Ex, cpu>, F const&, F>;

// The source whose values are f(those of `from`), as an engine takes it: in rows, whatever its
// rank.
template <class Ex, int Rank, class... Ts, class F>
auto projected(plain_source<Rank, Ts...> const& from, F const& f) {
  detail::require_callable_on<Ex, F>();
  return source<2, held_function<Ex, F>, Ts...>{from.over, from.leaves, f};
}

}  // namespace furrow::detail::inline FURROW_MODE
