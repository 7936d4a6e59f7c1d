// Queues furrow's own kernels.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/core/executor.hpp>
#include <furrow/kernel/block.cuh>
#include <furrow/kernel/launch_by_handle.hpp>

namespace furrow::detail::inline FURROW_MODE {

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

}  // namespace furrow::detail::inline FURROW_MODE
