// What a public function is called in its errors, in its NVTX range, and in its kernels' names.
#pragma once

#include <furrow/kernel/geometry.hpp>

#ifdef __CUDACC__
#include <furrow/kernel/block.cuh>
#endif
#ifdef FURROW_NVTX
#include <nvtx3/nvToolsExt.h>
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

#ifdef FURROW_NVTX
class nvtx_range {
 public:
  explicit nvtx_range(char const* name) {
    nvtxEventAttributes_t event{};
    event.version = NVTX_VERSION;
    event.size = sizeof event;
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = name;
    nvtxDomainRangePushEx(domain(), &event);
  }
  nvtx_range(nvtx_range const&) = delete;
  nvtx_range& operator=(nvtx_range const&) = delete;
  ~nvtx_range() { nvtxDomainRangePop(domain()); }

 private:
  static nvtxDomainHandle_t domain() {
    static auto* const handle = nvtxDomainCreateA("furrow");
    return handle;
  }
};
#else
struct nvtx_range {
  explicit nvtx_range(char const* /*name*/) {}
};
#endif

// A call under way. Every public function that takes an executor starts by making one.
template <class Call = public_call>
class traced : public Call, nvtx_range {
 public:
  explicit traced(char const* function) : Call{public_call{function}}, nvtx_range(function) {}
};

}  // namespace furrow::detail::inline FURROW_MODE
