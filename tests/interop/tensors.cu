// The C functions through which test_frameworks.py exchanges tensors with furrow.
#include <furrow/array.cuh>
#include <furrow/interop/dlpack.hpp>
#include <string>

namespace {

struct swap_ends {
  __host__ __device__ float3 operator()(uchar3 c) const {
    return {static_cast<float>(c.z), static_cast<float>(c.y), static_cast<float>(c.x)};
  }
};

template <int Rank = 2, class Ex, class Tensor>
auto swapped(Ex ex, Tensor const& tensor) {
  auto const image = fw::from_dlpack<uchar3 const, Rank>(ex, tensor);
  auto out = fw::make_array<float3>(ex, image.shape());
  fw::transform(ex, image, out, swap_ends{});
  ex.wait();
  return out;
}

std::string refusal;

template <class Body>
void* or_null(bool on_gpu, Body body) try {
  return on_gpu ? body(fw::gpu{}) : body(fw::cpu{});
} catch (fw::error const& error) {
  refusal = error.what();
  return nullptr;
}

}  // namespace

/// A new pitched tensor of floats, with the three channels reversed; or null.
extern "C" void* swap_channels(DLManagedTensor const* image, bool on_gpu) {
  return or_null(on_gpu, [&](auto ex) { return fw::to_dlpack(ex, swapped(ex, image->dl_tensor)); });
}

extern "C" void* swap_channels_versioned(DLManagedTensorVersioned const* image, bool on_gpu) {
  return or_null(on_gpu, [&](auto ex) { return fw::to_dlpack_versioned(ex, swapped(ex, *image)); });
}

/// The same for N x H x W x 3.
extern "C" void* swap_in_batch(DLManagedTensor const* images, bool on_gpu) {
  return or_null(on_gpu,
                 [&](auto ex) { return fw::to_dlpack(ex, swapped<3>(ex, images->dl_tensor)); });
}

/// A read-only tensor of the same bytes, which have to be writable; or null.
extern "C" void* freeze_versioned(DLManagedTensorVersioned const* bytes, bool on_gpu) {
  return or_null(on_gpu, [&](auto ex) {
    using constant = fw::view1d<unsigned char const, typename decltype(ex)::space>;
    return fw::to_dlpack_versioned(ex, constant{fw::from_dlpack<unsigned char, 1>(ex, *bytes)});
  });
}

extern "C" char const* last_refusal() { return refusal.c_str(); }
