// From sm_90 on, a small kernel that finishes the work of the one before it may start while that
// still runs, and wait for it on the GPU. That hides 2 us of its launch.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/tuning.hpp>

namespace furrow::detail::inline FURROW_MODE {

// Code for an older architecture cannot wait, whichever GPU it runs on.
#ifdef __CUDA_ARCH_LIST__
inline constexpr bool may_start_early = tuning::architectures[0] >= 900;
#else
inline constexpr bool may_start_early = false;
#endif

// Whether the kernel that reads a source starts early, and so with await_kernel_before().
template <class Source>
inline constexpr bool is_read_early = false;

// Lets the next kernel start, if it is such a one, once every block has come here.
__device__ inline void admit_next_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ inline void await_kernel_before() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
}

}  // namespace furrow::detail::inline FURROW_MODE
