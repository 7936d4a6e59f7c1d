// The same addresses, of which the compiler no longer knows how they came about. It would otherwise
// compute them afresh for every access under a condition, rather than add a constant.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/core/config.hpp>

namespace furrow::detail::inline FURROW_MODE {

template <class T>
__device__ __forceinline__ T* settled_in_shared(T* address) {
  auto offset = static_cast<unsigned>(__cvta_generic_to_shared(address));
  asm volatile("" : "+r"(offset));
  return static_cast<T*>(__cvta_shared_to_generic(offset));
}

template <class T>
__device__ __forceinline__ T* settled_in_global(T* address) {
  std::size_t offset = __cvta_generic_to_global(address);
  asm volatile("" : "+l"(offset));
  return static_cast<T*>(__cvta_global_to_generic(offset));
}

}  // namespace furrow::detail::inline FURROW_MODE
