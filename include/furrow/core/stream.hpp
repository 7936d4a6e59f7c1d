#pragma once

#include <cuda_runtime_api.h>

#include <furrow/core/error.hpp>
#include <memory>

namespace furrow {

/// A non-blocking CUDA stream of the current device. It is destroyed when its last copy is gone,
/// and with it the last executor and the last array that were made on it.
class stream {
 public:
  /// Throws cuda_error where there is no GPU.
  stream() {
    cudaStream_t made = nullptr;
    detail::check_call("stream", cudaGetDevice(&device_));
    detail::check_call("stream", cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
    handle_.reset(made, [](cudaStream_t owned) { detail::dismiss(cudaStreamDestroy(owned)); });
  }

  // A move copies too, so that no stream is ever empty.
  stream(stream const&) = default;
  stream& operator=(stream const&) = default;

  /// For the CUDA runtime and other libraries, which must not destroy it.
  [[nodiscard]] cudaStream_t get() const noexcept { return handle_.get(); }

 private:
  friend class gpu;

  std::shared_ptr<CUstream_st> handle_;
  int device_ = 0;
};

}  // namespace furrow
