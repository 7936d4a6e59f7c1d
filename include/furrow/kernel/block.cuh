// A thread's place in its block, and a block's in its grid.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/geometry.hpp>

namespace furrow::detail::inline FURROW_MODE {

__device__ inline int thread_id() { return static_cast<int>(threadIdx.x); }
__device__ inline int lane_id() { return static_cast<int>(threadIdx.x % warp_size); }
__device__ inline int warp_id() { return static_cast<int>(threadIdx.x / warp_size); }
// The same, which the compiler then knows to be one value for all lanes. They all call it.
__device__ inline int uniform_warp_id() { return __shfl_sync(all_lanes, warp_id(), 0); }

__device__ inline bool is_first_thread() {
  return (blockIdx.x | blockIdx.y | blockIdx.z | threadIdx.x) == 0;
}

// The tiles of a kernel that has a block for each.
struct tile_grid {
  index2 first;  // of this grid
  shape2 tiles;

  // This block's. Its row may lie past the last.
  [[nodiscard]] __device__ index2 tile() const {
    return {first.row + (blockIdx.z * gridDim.y + blockIdx.y), first.col + blockIdx.x};
  }
  [[nodiscard]] __device__ index_t tile_number() const {
    return tile().row * tiles.cols + tile().col;
  }
};

// The same, with a type for each kernel. A function that has a large `__shared__` variable is a
// template on that type, its `Kernel`, so that no other kernel reaches the variable. Under -G or
// -rdc=true, those that several kernels reach are overlaid, and each takes the room of the largest.
template <class Call, class Body>
struct kernel_grid : tile_grid {};

// The launch's dynamic shared memory. Under -G, all kernels that name one such array get the
// largest of their static sizes, so each kind of kernel names its own by a tag.
template <class Tag>
extern __shared__ __align__(tuning::max_packet_bytes) unsigned char dynamic_shared_bytes[];

template <class T, class Tag>
__device__ T* dynamic_shared() {
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wundefined-var-template"  // a launch defines it
#endif
  return reinterpret_cast<T*>(dynamic_shared_bytes<Tag>);
#ifdef __clang__
#pragma clang diagnostic pop
#endif
}

// The second argument of __launch_bounds__, for a kernel tuned to `wanted` blocks on an SM of 2048
// threads; 0 sets no bound. Relocatable code gets none, since a function from another file may need
// any number of registers, and would then not link.
FURROW_HOST_DEVICE constexpr int resident_blocks([[maybe_unused]] int wanted) {
#if defined(__CUDACC_RDC__) || defined(__CLANG_RDC__)
  return 0;
#elif defined(__CUDA_ARCH__) && \
    (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000)
  return wanted;
#else
  return lesser(wanted, tuning::small_sm_blocks);
#endif
}

}  // namespace furrow::detail::inline FURROW_MODE
