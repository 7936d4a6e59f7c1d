// A thread's place in its block, and a block's in its grid.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/block/geometry.hpp>
#include <furrow/core/config.hpp>
#include <furrow/core/index.hpp>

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
  return min(wanted, tuning::small_sm_blocks);
#endif
}

// The threads of a block that share a row, and the part of the row that is theirs.

struct row_threads {
  int lane;
  int lanes;
  int index;  // of the row, in the block's tile

  __device__ explicit row_threads(int lane_bits)
      : lane(thread_id() & ((1 << lane_bits) - 1)),
        lanes(1 << lane_bits),
        index(thread_id() >> lane_bits) {}
};

// The packets of a row that fall in one tile. The row's first tile also takes its head and tail.
template <int Length>
struct row_share {
  index_t first_col;
  int packets;
  int edges;

  __device__ row_share(tile_shape const& tile, index_t tile_col, index_t cols, int to_align) {
    row_parts const parts = split_row(cols, to_align, Length);
    index_t const skipped = tile_col * tile.packets();
    first_col = parts.head + skipped * Length;
    packets = static_cast<int>(clamp(parts.packets - skipped, 0, tile.packets()));
    edges = tile_col == 0 ? parts.head + parts.tail : 0;
    head_ = parts.head;
    body_ = parts.packets * Length;
  }

  [[nodiscard]] __device__ index_t edge_col(int e) const { return e < head_ ? e : body_ + e; }

 private:
  int head_;
  index_t body_;
};

// The same addresses, of which the compiler no longer knows how they came about. It would otherwise
// compute them afresh for every access under a condition, rather than add a constant.

template <class T>
__device__ __forceinline__ T* opaque_shared_pointer(T* address) {
  auto offset = static_cast<unsigned>(__cvta_generic_to_shared(address));
  asm volatile("" : "+r"(offset));
  return static_cast<T*>(__cvta_shared_to_generic(offset));
}

template <class T>
__device__ __forceinline__ T* opaque_global_pointer(T* address) {
  std::size_t offset = __cvta_generic_to_global(address);
  asm volatile("" : "+l"(offset));
  return static_cast<T*>(__cvta_global_to_generic(offset));
}

// From sm_90 on, a small kernel that finishes the work of the one before it may start while that
// still runs, and wait for it on the GPU. That hides 2 us of its launch.

// Code for an older architecture cannot wait, whichever GPU it runs on.
inline constexpr bool may_start_early = oldest_architecture >= 900;

// Whether the kernel that reads a source starts early, and so with wait_for_previous_kernel().
template <class Source>
inline constexpr bool is_read_early = false;

// Lets the next kernel start, if it is such a one, once every block has come here.
__device__ inline void launch_dependents() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ inline void wait_for_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
}

}  // namespace furrow::detail::inline FURROW_MODE
