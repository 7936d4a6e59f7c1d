// A kernel's handle belongs to one context. A suite of its own, since it resets the device.
#include <furrow/launch.cuh>
#include <future>

#include "support/testing.hpp"

namespace {

struct idle {
  __device__ void operator()(index_t /*i*/) const {}
};

// On memory that is not from furrow's pools, which do not outlast a reset.
int filled_with(int value) {
  int* data = nullptr;
  fw::check(cudaMalloc(&data, sizeof value));
  fw::fill(fw::gpu{}, fw::view1d<int>{data, 1}, value);
  int found = 0;
  fw::check(cudaMemcpy(&found, data, sizeof found, cudaMemcpyDefault));
  fw::check(cudaFree(data));
  return found;
}

}  // namespace

TEST_CASE("a kernel starts again after the device is reset <gpu>") {
  CHECK(filled_with(1) == 1);
  fw::check(cudaDeviceReset());
  CHECK(filled_with(2) == 2);
}

TEST_CASE("a launch may be a thread's first use of CUDA <gpu>") {
  fw::gpu const ex;
  int* data = nullptr;
  fw::check(cudaMallocHost(&data, sizeof(int)));
  fw::view1d<int> const one{data, 1};
  std::async(std::launch::async, [&] { fw::fill(ex, one, 5); }).get();
  ex.wait();
  CHECK(*data == 5);
  fw::check(cudaFreeHost(data));
}

TEST_CASE("a launch that the driver refuses throws its error <gpu>") {
  // The default stream may not be used while a stream that waits for it is being captured.
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  fw::check(cudaStreamCreate(&stream));
  fw::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  CHECK_THROWS_WITH_AS(fw::for_each(fw::gpu{cudaStreamLegacy}, 1, idle{}),
                       doctest::Contains("cudaErrorStreamCaptureImplicit"), fw::cuda_error);
  CHECK(cudaGetLastError() == cudaSuccess);
  CHECK(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated);
  cudaGetLastError();
  fw::check(cudaStreamDestroy(stream));
}
