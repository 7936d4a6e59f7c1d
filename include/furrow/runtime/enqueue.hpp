// How furrow's own kernels are defined and launched. A new primitive needs three things:
//
//   FURROW_DEFINE_CALL(scale);                    // 1. a call type, which names its kernels
//
//   struct scale_body {                           // 2. a kernel body: the arguments and the code
//     static constexpr int blocks_per_sm = any_occupancy;
//     view1d<float> items;
//     float factor;
//
//     __device__ void run(tile_grid const& grid) const {
//       index_t const i = grid.tile().col * block_size + thread_id();
//       if (i < items.size()) items[i] *= factor;
//     }
//   };
//
//   call_scope<scale_call> const call("scale", ex, items);    // 3. in the public function
//   enqueue(call, ex, scale_body{items, factor}, {1, ceil_div(items.size(), block_size)});
//
// A kernel body is a trivially copyable struct. It is passed as a __grid_constant__ parameter, so
// its members are read in place from constant memory. It has:
//
//   run(grid) const   The kernel's code, run by every thread. Blocks always have block_size threads
//                     along x. `grid` is a kernel_grid, a tile_grid with a distinct type for each
//                     kernel, and grid.tile() is the block's tile. See block/threads.cuh.
//   blocks_per_sm     The occupancy to compile for, which caps the registers per thread, or
//                     any_occupancy. It reaches __launch_bounds__ by resident_blocks.
//   starts_early      Optional. If true, the kernel may start while the one before it still runs
//                     (programmatic dependent launch), so run() must call
//                     wait_for_previous_kernel() before it touches that kernel's memory.
#pragma once

#include <furrow/block/geometry.hpp>

#ifdef __CUDACC__
#include <cuda.h>
#include <furrow/block/threads.cuh>
#include <furrow/runtime/driver.hpp>
#include <furrow/runtime/graph_memory.hpp>
#include <furrow/runtime/grid.hpp>
#endif

namespace furrow::detail::inline FURROW_MODE {

// The base of every call type. `name` is the public function that the user called, for errors.
struct public_call {
  char const* name;
};

// FURROW_DEFINE_CALL(scale) defines the call type scale_call, and the __global__ template
// scale_kernel<Body>, which only runs a body. An engine that serves many public functions launches
// whichever call it is given, so a profiler shows each kernel under the name of its function.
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

// A kernel, and its driver handle in the context where this thread last launched it.
struct kernel_handle {
  void const* symbol = nullptr;
  unsigned long long context = 0;
  cudaFunction_t found = nullptr;
  int allowed_bytes = 0;  // of dynamic shared memory, as far as is known in that context
  bool starts_early = false;

  [[nodiscard]] bool is_current() const { return context != 0 && context == current_context(); }
};

// Launches one grid. The executor's device must be current.
//
// cudaLaunchKernel looks a kernel up by its mangled name at every launch, at about 2 ns per
// character. The name includes that of the user's lambda, which alone may cost 0.3 us. So this
// caches the kernel's handle, and launches through the driver.
FURROW_PER_LIBRARY inline void launch_by_handle(char const* function, gpu const& ex,
                                                kernel_handle& kernel, dim3 grid,
                                                unsigned shared_bytes, void** arguments) {
  static auto* const launch = driver_function<decltype(cuLaunchKernelEx)>("cuLaunchKernelEx");
  if (launch == nullptr) {
    return check_call(function, cudaLaunchKernel(kernel.symbol, grid, block_size, arguments,
                                                 shared_bytes, stream_of(ex)));
  }
  if (!kernel.is_current()) {
    check_call(function, cudaGetFuncBySymbol(&kernel.found, kernel.symbol));
    kernel.context = current_context();
    kernel.allowed_bytes = 0;
  }
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  // A captured launch does not start early, since only plain edges suit every use of a graph.
  unsigned const attributes = kernel.starts_early && capture(ex).is_none() ? 1 : 0;
  CUlaunchConfig const config{grid.x, grid.y,       grid.z,        block_size, 1,
                              1,      shared_bytes, stream_of(ex), &early,     attributes};
  // The driver numbers a launch's errors as the runtime does.
  check_call(function, static_cast<cudaError_t>(launch(&config, kernel.found, arguments, nullptr)));
}

FURROW_PER_LIBRARY inline cudaFuncAttributes attributes_of(char const* function, gpu const& ex,
                                                           void const* kernel) {
  device_scope const scope(function, device_of(ex));
  cudaFuncAttributes attributes{};
  check_call(function, cudaFuncGetAttributes(&attributes, kernel));
  return attributes;
}

// Opts a kernel in to more than 48 KiB of shared memory, static and dynamic together, if it needs
// that. The limit belongs to the kernel, so all threads raise it to the same value, the device's
// maximum, and none can lower it under another's launch.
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

// The part of enqueue that does not depend on the body's type, and so is compiled only once.
FURROW_PER_LIBRARY inline void enqueue_grids(char const* function, gpu const& ex,
                                             kernel_handle& kernel, void const* body, shape2 tiles,
                                             int shared_bytes) {
  constexpr int always_fits = 24 << 10;  // in 48 KiB, beside any body's static shared memory
  auto const bytes = static_cast<unsigned>(shared_bytes);
  device_scope const scope(function, device_of(ex));
  if (shared_bytes > always_fits && (shared_bytes > kernel.allowed_bytes || !kernel.is_current())) {
    allow_shared_memory(function, ex, kernel.symbol, bytes);
    kernel.allowed_bytes = shared_bytes;
  }
  for_each_grid(tiles, [&](index2 first, grid_size grid) {
    tile_grid place{first, tiles};
    void* arguments[] = {const_cast<void*>(body), &place};
    launch_by_handle(function, ex, kernel, {grid.x, grid.y, grid.z}, bytes, arguments);
  });
}

// Queues `body` as a kernel of `call` on the executor's stream, with one block for each of the
// tiles.rows x tiles.cols tiles, and `shared_bytes` of dynamic shared memory per block. Does not
// wait, launches nothing if there are no tiles, and throws cuda_error if the launch fails.
//
// Tiles beyond CUDA's grid limits take several launches. Above 65,535 rows of tiles there may be
// spare blocks, whose grid.tile().row is past the last row, and which must do nothing. One row of
// up to max_grid.x tiles is always a single launch, in which the tile is blockIdx.x.
template <class Call, class Body>
void enqueue(Call const& call, gpu const& ex, Body const& body, shape2 tiles,
             int shared_bytes = 0) {
  thread_local kernel_handle kernel;
  // Shared libraries may share this variable, but each has its own copy of the kernel.
  if (void const* const symbol = Call::template kernel<Body>(); kernel.symbol != symbol)
    kernel = {symbol};
  if constexpr (requires { Body::starts_early; }) kernel.starts_early = Body::starts_early;
  enqueue_grids(call.name, ex, kernel, &body, tiles, shared_bytes);
}

// Programmatic dependent launch: from sm_90 on, a small kernel that finishes the work of the
// previous one may start while that still runs, and wait for it on the GPU. That hides 2 us of
// launch latency. Code compiled for an older architecture cannot wait, whichever GPU it runs on.
inline constexpr bool may_start_early = oldest_architecture >= 900;

// Whether the kernel that reads a Source is launched that way, and calls
// wait_for_previous_kernel().
template <class Source>
inline constexpr bool is_read_early = false;

// Lets a dependent kernel start once every block of this one has called it.
__device__ inline void launch_dependents() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

__device__ inline void wait_for_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

#endif

}  // namespace furrow::detail::inline FURROW_MODE
