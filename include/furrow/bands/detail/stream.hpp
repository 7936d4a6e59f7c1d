// Streams and events of the current device, owned.
#pragma once

#include <cuda_runtime_api.h>

#include <furrow/core/error.hpp>
#include <memory>

namespace furrow::detail {

struct destroy_handle {
  void operator()(cudaStream_t stream) const {
    dismiss(cudaStreamSynchronize(stream));
    dismiss(cudaStreamDestroy(stream));
  }
  void operator()(cudaEvent_t event) const { dismiss(cudaEventDestroy(event)); }
};

using unique_stream = std::unique_ptr<CUstream_st, destroy_handle>;
using unique_event = std::unique_ptr<CUevent_st, destroy_handle>;

inline unique_stream make_stream(char const* function) {
  cudaStream_t stream = nullptr;
  check_call(function, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return unique_stream(stream);
}

inline unique_event make_event(char const* function) {
  cudaEvent_t event = nullptr;
  check_call(function, cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return unique_event(event);
}

}  // namespace furrow::detail
