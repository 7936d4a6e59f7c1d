// Takes a tensor to and from the second of two GPUs while the first is current. The CUDA runtime is
// a stand-in, in which a GPU knows only its own memory.
#include <furrow/interop/dlpack.hpp>

namespace {

int current = 1;
float memory_of_second[6];

}  // namespace

cudaError_t cudaGetDevice(int* device) {
  *device = current;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  current = device;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, void const* ptr) {
  attributes->type = current == 1 ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
  attributes->devicePointer = current == 1 ? const_cast<void*>(ptr) : nullptr;
  return cudaSuccess;
}

// There is no driver to ask.
cudaError_t cudaGetDriverEntryPointByVersion(char const* /*name*/, void** /*function*/,
                                             unsigned /*version*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*status*/) {
  return cudaErrorNotSupported;
}
#if CUDART_VERSION < 13000
cudaError_t cudaGetDriverEntryPoint(char const* /*name*/, void** /*function*/,
                                    unsigned long long /*flags*/,
                                    cudaDriverEntryPointQueryResult* /*status*/) {
  return cudaErrorNotSupported;
}
#endif

cudaError_t cudaDeviceGetStreamPriorityRange(int* /*least*/, int* /*most*/) { return cudaSuccess; }
cudaError_t cudaPeekAtLastError() { return cudaSuccess; }
cudaError_t cudaGetLastError() { return cudaSuccess; }
char const* cudaGetErrorName(cudaError_t /*error*/) { return ""; }
char const* cudaGetErrorString(cudaError_t /*error*/) { return ""; }

int main() {
  fw::gpu const second;
  fw::view2d<float> const image{memory_of_second, {2, 3}};
  current = 0;

  DLManagedTensor* const tensor = fw::to_dlpack(second, image);
  auto const back = fw::from_dlpack<float, 2>(second, tensor->dl_tensor);
  tensor->deleter(tensor);
  return back.data() == image.data() && back.shape() == image.shape() && current == 0 ? 0 : 1;
}
