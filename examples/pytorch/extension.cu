// A stencil and a compaction on tensors. They arrive through DLPack, so nvcc never has to read
// PyTorch's own headers. edges.py builds and uses this.
#include <pybind11/pybind11.h>

#include <cstdint>
#include <furrow/compact.cuh>
#include <furrow/interop/dlpack.hpp>
#include <furrow/stencil.cuh>
#include <string>

namespace {

namespace py = pybind11;

// `stream` is torch.cuda.Stream.cuda_stream.
fw::gpu on(std::uintptr_t stream) { return fw::gpu{reinterpret_cast<cudaStream_t>(stream)}; }

// Only a capsule's name says what it points to. Whoever takes the tensor out renames it "used_...".
template <class T, int Rank>
auto view(fw::gpu ex, py::capsule const& tensor) {
  std::string const name = tensor.name() == nullptr ? "" : tensor.name();
#ifdef DLPACK_MAJOR_VERSION  // older PyTorch has an older header
  if (name == "dltensor_versioned") {
    return fw::from_dlpack<T, Rank>(ex, *tensor.get_pointer<DLManagedTensorVersioned>());
  }
#endif
  if (name != "dltensor") throw py::type_error{"the capsule '" + name + "' holds no tensor"};
  return fw::from_dlpack<T, Rank>(ex, tensor.get_pointer<DLManagedTensor>()->dl_tensor);
}

void laplace(std::uintptr_t stream, py::capsule const& image, py::capsule const& out) {
  auto const ex = on(stream);
  auto const src = fw::sampler(view<float const, 2>(ex, image), fw::border::constant);
  fw::stencil<1>(ex, src, view<float, 2>(ex, out), [] __device__(fw::window<float, 1> w) {
    return w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1) - 4 * w(0, 0);
  });
}

// The result is furrow's array, which belongs to whoever takes it out of the capsule.
py::capsule where_above(std::uintptr_t stream, py::capsule const& image, float level) {
  auto const ex = on(stream);
  auto const pixels = view<float const, 2>(ex, image);
  auto places =
      fw::where<fw::index2>(ex, pixels, [level] __device__(float x) { return x > level; });
  return py::capsule{fw::to_dlpack(ex, std::move(places)), "dltensor", [](PyObject* capsule) {
                       if (PyCapsule_IsValid(capsule, "dltensor") == 0) return;  // taken
                       auto* const left =
                           static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, "dltensor"));
                       left->deleter(left);
                     }};
}

}  // namespace

PYBIND11_MODULE(furrow_edges, module) {
  module.def("laplace", laplace);
  module.def("where_above", where_above);
}
