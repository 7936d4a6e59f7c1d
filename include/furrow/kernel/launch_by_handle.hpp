// Starts one of furrow's own kernels, in a time that does not depend on its name.
//
// cudaLaunchKernel finds a kernel in the current context by its mangled name, at every launch and
// at about 2 ns a character. A name holds that of the user's lambda, which alone may cost 0.3 us.
// The driver takes the function's handle instead.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <furrow/core/detail/driver.hpp>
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

// The executor's device is current.
FURROW_PER_LIBRARY inline void launch_by_handle(char const* function, gpu const& ex,
                                                kernel_handle& kernel, dim3 grid,
                                                unsigned shared_bytes, void** arguments) {
  static auto* const launch = driver_function<decltype(cuLaunchKernelEx)>("cuLaunchKernelEx");
  if (launch == nullptr) {
    return check_call(function, cudaLaunchKernel(kernel.symbol, grid, block_size, arguments,
                                                 shared_bytes, stream_of(ex)));
  }
  if (kernel.context == 0 || kernel.context != current_context()) {
    check_call(function, cudaGetFuncBySymbol(&kernel.found, kernel.symbol));
    kernel.context = current_context();
  }
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  // A graph keeps plain edges, which every use of it takes.
  unsigned const attributes = kernel.starts_early && capture(ex).is_none() ? 1 : 0;
  CUlaunchConfig const config{grid.x, grid.y,       grid.z,        block_size, 1,
                              1,      shared_bytes, stream_of(ex), &early,     attributes};
  // The driver numbers a launch's errors as the runtime does.
  check_call(function, static_cast<cudaError_t>(launch(&config, kernel.found, arguments, nullptr)));
}

}  // namespace furrow::detail::inline FURROW_MODE
