// What a public function is called in its errors and in its kernels' names.
#pragma once

#include <furrow/block/geometry.hpp>

#ifdef __CUDACC__
#include <cuda.h>
#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/block/threads.cuh>
#include <furrow/runtime/driver.hpp>
#include <furrow/runtime/error.hpp>
#include <furrow/runtime/executor.hpp>
#include <furrow/runtime/graph_memory.hpp>
#include <furrow/runtime/grid.hpp>
#endif

namespace furrow::detail::inline FURROW_MODE {

struct public_call {
  char const* name;
};

// Defines transform_call, say: a public_call whose kernel<Body>() is transform_kernel<Body>.
//
// A body is a kernel's arguments and its code: it has run(kernel_grid), and `blocks`, how many of
// them should share an SM, or 0.
#ifdef __CUDACC__
#define FURROW_DEFINE_CALL(function)                                                  \
  struct function##_call;                                                             \
  template <class Body>                                                               \
  __global__ void __launch_bounds__(block_size, resident_blocks(Body::blocks_per_sm)) \
      function##_kernel(__grid_constant__ Body const body, tile_grid const grid) {    \
    body.run(kernel_grid<function##_call, Body>{grid});                               \
  }                                                                                   \
  struct function##_call : public_call {                                              \
    template <class Body>                                                             \
    __attribute__((always_inline)) static void const* kernel() {                      \
      return reinterpret_cast<void const*>(function##_kernel<Body>);                  \
    }                                                                                 \
  }
#else
#define FURROW_DEFINE_CALL(function) \
  struct function##_call : public_call {}
#endif

#ifdef __CUDACC__

// Starts one of furrow's own kernels, in a time that does not depend on its name.
//
// cudaLaunchKernel finds a kernel in the current context by its mangled name, at every launch and
// at about 2 ns a character. A name holds that of the user's lambda, which alone may cost 0.3 us.
// The driver takes the function's handle instead.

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

// Queues furrow's own kernels.

FURROW_PER_LIBRARY inline cudaFuncAttributes attributes_of(char const* function, gpu const& ex,
                                                           void const* kernel) {
  device_scope const scope(function, device_of(ex));
  cudaFuncAttributes attributes{};
  check_call(function, cudaFuncGetAttributes(&attributes, kernel));
  return attributes;
}

// Lets a kernel have more than 48 KiB of shared memory, static and dynamic together, if it needs
// to. The limit belongs to the kernel, so every thread raises it to the same value: the device's.
FURROW_PER_LIBRARY inline void allow_shared_memory(char const* function, gpu const& ex,
                                                   void const* kernel, std::size_t dynamic_bytes) {
  device_scope const scope(function, device_of(ex));
  cudaFuncAttributes const attributes = attributes_of(function, ex, kernel);
  if (dynamic_bytes <= static_cast<std::size_t>(attributes.maxDynamicSharedSizeBytes)) return;
  int const most =
      device_attribute(function, device_of(ex), cudaDevAttrMaxSharedMemoryPerBlockOptin);
  check_call(function, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                            most - static_cast<int>(attributes.sharedSizeBytes)));
}

// Starts a block for each of `tiles`.
FURROW_PER_LIBRARY inline void enqueue_grids(char const* function, gpu const& ex,
                                             kernel_handle& kernel, void const* body, shape2 tiles,
                                             int shared_bytes) {
  constexpr int surely_allowed = 24 << 10;  // beside any of furrow's static memory
  auto const bytes = static_cast<unsigned>(shared_bytes);
  if (shared_bytes > surely_allowed) allow_shared_memory(function, ex, kernel.symbol, bytes);
  device_scope const scope(function, device_of(ex));
  for_each_grid(tiles, [&](index2 first, grid_size grid) {
    tile_grid place{first, tiles};
    void* arguments[] = {const_cast<void*>(body), &place};
    launch_by_handle(function, ex, kernel, {grid.x, grid.y, grid.z}, bytes, arguments);
  });
}

// Runs a body as a kernel of `call`, with a block for each of `tiles`; see FURROW_DEFINE_CALL. One
// row of at most max_grid.x tiles is one grid, in which a tile is blockIdx.x.
template <class Call, class Body>
void enqueue(Call const& call, gpu const& ex, Body const& body, shape2 tiles,
             int shared_bytes = 0) {
  thread_local kernel_handle kernel;
  // Shared libraries may have this variable in common, but never a kernel.
  if (void const* const symbol = Call::template kernel<Body>(); kernel.symbol != symbol)
    kernel = {symbol};
  if constexpr (requires { Body::starts_early; }) kernel.starts_early = Body::starts_early;
  enqueue_grids(call.name, ex, kernel, &body, tiles, shared_bytes);
}

#endif

}  // namespace furrow::detail::inline FURROW_MODE
