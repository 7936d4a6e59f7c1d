// Functions of the CUDA driver. They are looked up through the runtime, so users link no libcuda.
#pragma once

#include <cuda.h>

#include <furrow/runtime/error.hpp>
#include <iterator>

namespace furrow::detail {

// Returns null if the driver predates CUDA 12. Builds with CUDA 12 use the lookup that every 12.x
// runtime exports, since a program may load an older runtime than it was built with, as happens
// under PyTorch.
template <class Function>
Function* driver_function(char const* name) {
  void* found = nullptr;
#if CUDART_VERSION >= 13000
  dismiss(cudaGetDriverEntryPointByVersion(name, &found, 12000, cudaEnableLegacyStream));
#else
  dismiss(cudaGetDriverEntryPoint(name, &found, cudaEnableLegacyStream));
#endif
  return reinterpret_cast<Function*>(found);
}

// An ID of the current context that is unique in the process, even across cudaDeviceReset. It is 0
// until the thread has a context, and if the driver lacks the query.
inline unsigned long long current_context() {
  static auto* const id_of = driver_function<decltype(cuCtxGetId)>("cuCtxGetId");
  unsigned long long id = 0;
  return id_of != nullptr && id_of(nullptr, &id) == CUDA_SUCCESS ? id + 1 : 0;
}

// Gives the thread a context, as a side effect of a query that needs one. Unlike cudaSetDevice,
// this keeps a context that the user has made current.
inline void ensure_context(char const* function) {
  check_call(function, cudaDeviceGetStreamPriorityRange(nullptr, nullptr));
}

// The bytes from `pointer` to the end of its allocation, for memory from cudaMalloc, a pool or
// cudaMallocManaged. Otherwise INT64_MAX: the driver does not know where memory ends that was
// mapped or registered piece by piece.
inline index_t bytes_allocated_from(void const* pointer) {
  static auto* const ask =
      driver_function<decltype(cuPointerGetAttributes)>("cuPointerGetAttributes");
  CUdeviceptr start = 0;
  std::size_t size = 0;
  int is_plain = 0;
  int is_managed = 0;
  CUmemoryPool pool = nullptr;
  CUpointer_attribute names[] = {
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
      CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
      CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE};
  void* answers[] = {&start, &size, &is_plain, &is_managed, static_cast<void*>(&pool)};
  auto const address = reinterpret_cast<CUdeviceptr>(pointer);
  if (ask == nullptr || ask(std::size(names), names, answers, address) != CUDA_SUCCESS)
    return INT64_MAX;
  bool const is_whole = size != 0 && (is_plain != 0 || is_managed != 0 || pool != nullptr);
  return is_whole ? static_cast<index_t>(start + size - address) : INT64_MAX;
}

}  // namespace furrow::detail
