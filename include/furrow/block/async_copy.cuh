// Asynchronous copies from global to shared memory (cp.async), which hold no registers while they
// are in flight. Any thread may call these on its own, and none has a barrier.
//
// They are PTX, since __pipeline_memcpy_async always bypasses L1 for 16 bytes, and
// __pipeline_wait_prior does not keep the compiler from moving a load ahead of it.
#pragma once

#include <furrow/block/packet.cuh>

namespace furrow::detail::inline FURROW_MODE {

// Starts to copy one aligned word. Before sm_80, and for words under 4 bytes, the copy is
// synchronous.
//
// Bypassing L1 suits long aligned runs. On a stencil's tile, whose rows start in the middle of a
// 32-byte sector, it makes L2 the bottleneck, and costs a tenth of the speed.
template <int Bytes, bool BypassL1 = false>
__device__ void async_copy_word(void* shared, void const* global) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (Bytes >= 4) {
    auto const to = static_cast<unsigned>(__cvta_generic_to_shared(shared));
    if constexpr (BypassL1 && Bytes == vector_bytes) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" : : "r"(to), "l"(global) : "memory");
    } else {
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2;"
                   :
                   : "r"(to), "l"(global), "n"(Bytes)
                   : "memory");
    }
  } else
#endif
  {
    words_at<Bytes>(shared)->bits = words_at<Bytes>(global)->bits;
  }
}

// Waits for the copies that this thread has started. Other threads see them after a barrier.
__device__ inline void wait_for_async_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" : : : "memory");
#endif
}

// Starts to copy a packet between addresses that are multiples of Packet::width.
template <class Packet, bool BypassL1>
__device__ __forceinline__ void async_copy_aligned(void* shared, void const* global) {
#pragma unroll
  for (int i = 0; i < Packet::bytes; i += Packet::width) {
    async_copy_word<Packet::width, BypassL1>(detail::as_bytes(shared) + i,
                                             detail::as_bytes(global) + i);
  }
}

// The same from any address in global memory. A misaligned packet goes through registers.
template <int Length, bool BypassL1 = false, class T>
__device__ void async_copy_packet(T* shared, T const* global) {
  using packet_type = packet<T, Length>;
  if (packet_type::is_aligned(global, packet_type::width)) {
    async_copy_aligned<packet_type, BypassL1>(shared, global);
  } else {
    packet_type loaded;
    loaded.load(global);
    loaded.store_aligned(shared);
  }
}

// Starts to copy one element.
template <class T>
__device__ void async_copy_element(T* shared, T const* global) {
  constexpr int width = min(align_of<T>, vector_bytes);
#pragma unroll 8
  for (int i = 0; i < size_of<T>; i += width) {
    async_copy_word<width>(detail::as_bytes(shared) + i, detail::as_bytes(global) + i);
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
