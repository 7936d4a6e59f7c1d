// What a thread knows of its launch: its place in a 1D block and in the grid, its shared memory,
// and the kernel before it.
#pragma once

#include <furrow/block/geometry.hpp>

namespace furrow::detail::inline FURROW_MODE {

// The warps of a block of `Threads` threads.
template <int Threads>
  requires(Threads > 0 && Threads <= max_block_size && Threads % warp_size == 0)
inline constexpr int warps_in = Threads / warp_size;

__device__ inline int thread_id() { return static_cast<int>(threadIdx.x); }
__device__ inline int lane_id() { return static_cast<int>(threadIdx.x % warp_size); }
__device__ inline int warp_id() { return static_cast<int>(threadIdx.x / warp_size); }
// warp_id() as a value that the compiler knows to be warp-uniform. All lanes must call it.
__device__ inline int uniform_warp_id() { return __shfl_sync(all_lanes, warp_id(), 0); }

// For a user's block, which may have any shape.
__device__ inline int rank_in_block() {
  return static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}
__device__ inline int threads_in_block() {
  return static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
}

__device__ inline bool is_first_thread() {
  return (blockIdx.x | blockIdx.y | blockIdx.z | threadIdx.x) == 0;
}

// The tiles of a kernel that runs one block per tile. Too many for one grid take several launches.
struct tile_grid {
  index2 first;  // the first tile of this launch
  shape2 tiles;

  // This block's tile. Its row may be past the last, where the grid was rounded up.
  [[nodiscard]] __device__ index2 tile() const {
    return {first.row + (blockIdx.z * gridDim.y + blockIdx.y), first.col + blockIdx.x};
  }
  [[nodiscard]] __device__ index_t tile_number() const {
    return tile().row * tiles.cols + tile().col;
  }
};

// A tile_grid whose type is unique to one kernel. A function with a large `__shared__` variable
// takes that type as its template parameter `Kernel`, so that no other kernel reaches the variable.
// Under -G or -rdc=true, variables that several kernels reach are overlaid, and each of those
// kernels then pays for the largest.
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

// The minimum blocks per SM for __launch_bounds__, for a kernel tuned to `wanted` blocks on an SM
// of 2048 threads; 0 sets no bound. Relocatable code gets none, since a function from another file
// may need any number of registers, and would then not link.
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

// A thread's place in a tile that gives each row 2^lane_bits consecutive threads.
struct row_threads {
  int lane;  // among the threads of its row
  int lanes;
  int index;  // of the row, in the block's tile

  __device__ explicit row_threads(int lane_bits)
      : lane(thread_id() & ((1 << lane_bits) - 1)),
        lanes(1 << lane_bits),
        index(thread_id() >> lane_bits) {}
};

// The packets of a row that fall in one tile. The row's first tile also gets its `edges`: the
// single elements before the first packet and after the last.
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

// Optimisation barriers: they keep a base address in a register, so that accesses compile to base +
// constant. The compiler would otherwise recompute the address for every predicated access.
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

template <class T>
__device__ __forceinline__ T* opaque_pointer(T* address) {
  if (__isShared(address) != 0) return detail::opaque_shared_pointer(address);
  return __isGlobal(address) != 0 ? detail::opaque_global_pointer(address) : address;
}

}  // namespace furrow::detail::inline FURROW_MODE
