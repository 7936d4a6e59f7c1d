// Streams, graphs and allocators for tests.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <furrow/array.cuh>
#include <vector>

#include "support/testing.hpp"

class owned_stream {
 public:
  owned_stream() { fw::check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  owned_stream(owned_stream const&) = delete;
  owned_stream& operator=(owned_stream const&) = delete;
  ~owned_stream() { cudaStreamDestroy(stream_); }

  [[nodiscard]] cudaStream_t get() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

/// The work that `queue` puts on a stream, captured in the strictest mode.
class captured_graph {
 public:
  template <class Queue>
  captured_graph(cudaStream_t stream, Queue queue) : stream_(stream) {
    fw::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    queue();
    fw::check(cudaStreamEndCapture(stream, &graph_));
    fw::check(cudaGraphInstantiate(&executable_, graph_, 0));
  }
  captured_graph(captured_graph const&) = delete;
  captured_graph& operator=(captured_graph const&) = delete;
  ~captured_graph() {
    cudaGraphExecDestroy(executable_);
    cudaGraphDestroy(graph_);
  }

  [[nodiscard]] cudaGraph_t get() const { return graph_; }
  void replay() const { fw::check(cudaGraphLaunch(executable_, stream_)); }

 private:
  cudaStream_t stream_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

/// Allocates with cudaMalloc, to the byte, so that compute-sanitizer sees any access beyond.
/// Counts, and fails on request.
class exact_resource : public fw::memory_resource {
 public:
  void* allocate(std::size_t bytes, cudaStream_t /*stream*/) override {
    if (++calls == failing_call) throw fw::out_of_memory("the test's resource is empty");
    void* data = nullptr;
    fw::check(cudaMalloc(&data, bytes));
    live_bytes += bytes;
    peak_bytes = std::max(peak_bytes, live_bytes);
    return data;
  }

  void deallocate(void* data, std::size_t bytes, cudaStream_t stream) override {
    fw::check(cudaStreamSynchronize(stream));
    fw::check(cudaFree(data));
    live_bytes -= bytes;
  }

  int calls = 0;
  int failing_call = 0;
  std::size_t live_bytes = 0;
  std::size_t peak_bytes = 0;
};

/// The elements of a view or an array, row by row.
template <class Ex, class X>
auto to_vector(Ex ex, X const& x) {
  auto const host = fw::download(ex, x);
  return std::vector(host.data(), host.data() + host.size());
}
