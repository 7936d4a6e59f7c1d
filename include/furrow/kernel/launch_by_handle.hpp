// Starts one of furrow's own kernels, in a time that does not depend on its name.
//
// cudaLaunchKernel finds a kernel in the current context by its mangled name, at every launch and
// at about 2 ns a character. A name holds that of the user's lambda, which alone may cost 0.3 us.
// The driver takes the function's handle instead. It is reached through the runtime, and so needs
// no library of its own on the link line.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstddef>
#include <furrow/core/error.hpp>
#include <furrow/kernel/geometry.hpp>

namespace furrow::detail::inline FURROW_MODE {

#if CUDART_VERSION >= 12050

template <class Function>
Function* driver_function(char const* function, char const* name) {
  constexpr unsigned interface_version = 12000;
  void* found = nullptr;
  check_call(function,
             cudaGetDriverEntryPointByVersion(name, &found, interface_version, cudaEnableDefault));
  if (found == nullptr) check_call(function, cudaErrorInsufficientDriver);
  return reinterpret_cast<Function*>(found);
}

// Differs for every context of the process, even after a reset. 0 until the thread has one.
inline unsigned long long current_context(char const* function) {
  static auto* const id_of = driver_function<decltype(cuCtxGetId)>(function, "cuCtxGetId");
  unsigned long long id = 0;
  return id_of(nullptr, &id) == CUDA_SUCCESS ? id + 1 : 0;
}

template <class Body>
void launch_by_handle(char const* function, void (*kernel)(Body), dim3 grid,
                      std::size_t shared_bytes, cudaStream_t stream, Body const& body) {
  static auto* const launch = driver_function<decltype(cuLaunchKernel)>(function, "cuLaunchKernel");
  thread_local struct {
    void (*kernel)(Body);
    unsigned long long context;
    cudaFunction_t handle;
  } known{};
  if (kernel != known.kernel || current_context(function) != known.context) {
    cudaFunction_t handle = nullptr;
    check_call(function, cudaGetFuncBySymbol(&handle, reinterpret_cast<void const*>(kernel)));
    known = {kernel, current_context(function), handle};
  }
  void* arguments[] = {const_cast<Body*>(&body)};
  // The driver numbers a launch's errors as the runtime does.
  check_call(function, static_cast<cudaError_t>(launch(
                           known.handle, grid.x, grid.y, grid.z, block_size, 1, 1,
                           static_cast<unsigned>(shared_bytes), stream, arguments, nullptr)));
}

#else  // CUDA 12.4 cannot ask a driver older than itself for a function.

template <class Body>
void launch_by_handle(char const* function, void (*kernel)(Body), dim3 grid,
                      std::size_t shared_bytes, cudaStream_t stream, Body const& body) {
  void* arguments[] = {const_cast<Body*>(&body)};
  check_call(function, cudaLaunchKernel(reinterpret_cast<void const*>(kernel), grid, block_size,
                                        arguments, shared_bytes, stream));
}

#endif

}  // namespace furrow::detail::inline FURROW_MODE
