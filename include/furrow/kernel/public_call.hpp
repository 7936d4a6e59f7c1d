// What a public function is called in its errors and in its kernels' names.
#pragma once

#include <furrow/kernel/geometry.hpp>

#ifdef __CUDACC__
#include <furrow/kernel/block.cuh>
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
#define FURROW_DEFINE_CALL(function)                                               \
  struct function##_call;                                                          \
  template <class Body>                                                            \
  __global__ void __launch_bounds__(block_size, resident_blocks(Body::blocks))     \
      function##_kernel(__grid_constant__ Body const body, tile_grid const grid) { \
    body.run(kernel_grid<function##_call, Body>{grid});                            \
  }                                                                                \
  struct function##_call : public_call {                                           \
    template <class Body>                                                          \
    __attribute__((always_inline)) static void const* kernel() {                   \
      return reinterpret_cast<void const*>(function##_kernel<Body>);               \
    }                                                                              \
  }
#else
#define FURROW_DEFINE_CALL(function) \
  struct function##_call : public_call {}
#endif

}  // namespace furrow::detail::inline FURROW_MODE
