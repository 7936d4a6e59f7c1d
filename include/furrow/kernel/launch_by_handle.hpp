// Starts one of furrow's own kernels, in a time that does not depend on its name.
//
// cudaLaunchKernel finds a kernel in the current context by its mangled name, at every launch and
// at about 2 ns a character. A name holds that of the user's lambda, which alone may cost 0.3 us.
// The driver takes the function's handle instead. It is reached through the runtime, and so needs
// no library of its own on the link line.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <furrow/core/detail/graph_memory.hpp>
#include <furrow/core/error.hpp>
#include <furrow/kernel/geometry.hpp>

namespace furrow::detail::inline FURROW_MODE {

// A kernel, and what one thread has found it to be in a context.
struct kernel_handle {
  void const* symbol = nullptr;
  unsigned long long context = 0;
  cudaFunction_t found = nullptr;
  bool starts_early = false;  // see early_start.cuh
};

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

FURROW_PER_LIBRARY inline void launch_by_handle(char const* function, kernel_handle& kernel,
                                                dim3 grid, unsigned shared_bytes,
                                                cudaStream_t stream, void** arguments) {
  static auto* const launch =
      driver_function<decltype(cuLaunchKernelEx)>(function, "cuLaunchKernelEx");
  if (kernel.context == 0 || kernel.context != current_context(function)) {
    check_call(function, cudaGetFuncBySymbol(&kernel.found, kernel.symbol));
    kernel.context = current_context(function);
  }
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  // A graph keeps plain edges, which every use of it takes.
  unsigned const attributes = kernel.starts_early && !capture_on(function, stream) ? 1 : 0;
  CUlaunchConfig const config{grid.x, grid.y,       grid.z, block_size, 1,
                              1,      shared_bytes, stream, &early,     attributes};
  // The driver numbers a launch's errors as the runtime does.
  check_call(function, static_cast<cudaError_t>(launch(&config, kernel.found, arguments, nullptr)));
}

#else  // CUDA 12.4 cannot ask a driver older than itself for a function.

FURROW_PER_LIBRARY inline void launch_by_handle(char const* function, kernel_handle& kernel,
                                                dim3 grid, unsigned shared_bytes,
                                                cudaStream_t stream, void** arguments) {
  check_call(function,
             cudaLaunchKernel(kernel.symbol, grid, block_size, arguments, shared_bytes, stream));
}

#endif

}  // namespace furrow::detail::inline FURROW_MODE
