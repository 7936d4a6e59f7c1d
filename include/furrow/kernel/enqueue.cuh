// Queues furrow's own kernels.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/core/executor.hpp>
#include <furrow/kernel/block.cuh>
#include <furrow/kernel/launch_by_handle.hpp>

namespace furrow::detail::inline FURROW_MODE {

// Lets a kernel have more than 48 KiB of shared memory, static and dynamic together, if it needs
// to. The limit belongs to the kernel, so every thread raises it to the same value: the device's.
inline void allow_shared_memory(char const* function, gpu const& ex, void const* kernel,
                                std::size_t dynamic_bytes) {
  device_scope const scope(function, device_of(ex));
  cudaFuncAttributes attributes{};
  check_call(function, cudaFuncGetAttributes(&attributes, kernel));
  if (dynamic_bytes <= static_cast<std::size_t>(attributes.maxDynamicSharedSizeBytes)) return;
  int most = 0;
  check_call(function,
             cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device_of(ex)));
  check_call(function, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                            most - static_cast<int>(attributes.sharedSizeBytes)));
}

// Runs a body as a kernel of `call`; see FURROW_DEFINE_CALL.
template <class Call, class Body>
void enqueue_body(Call const& call, gpu const& ex, Body const& body, dim3 grid,
                  std::size_t shared_bytes = 0) {
  constexpr std::size_t surely_allowed = 24 << 10;  // beside any of furrow's static memory
  auto const kernel = Call::template kernel<Body>();
  if (shared_bytes > surely_allowed) {
    allow_shared_memory(call.name, ex, reinterpret_cast<void const*>(kernel), shared_bytes);
  }
  device_scope const scope(call.name, device_of(ex));
  detail::launch_by_handle(call.name, kernel, grid, shared_bytes, ex.stream(), body);
}

// The same with a block for each of `tiles`, for a body that has a tile_grid `grid`.
template <class Call, class Body>
void enqueue_tiles(Call const& call, gpu const& ex, Body& body, shape2 tiles,
                   std::size_t shared_bytes = 0) {
  detail::for_each_grid(tiles, [&](index2 first, grid_size grid) {
    body.grid = {tiles, first};
    detail::enqueue_body(call, ex, body, dim3{grid.x, grid.y, grid.z}, shared_bytes);
  });
}

}  // namespace furrow::detail::inline FURROW_MODE
