// Built twice, with different flags. Both copies ask furrow for the very same instantiations.
#include <furrow/compact.cuh>

/// Tells how the code that calls it was compiled.
struct build_stamp {
  FURROW_ACCESSOR int operator()(fw::index_t /*i*/) const {
#ifdef __CUDA_ARCH__
    return __CUDA_ARCH__ + FURROW_CHECKED;
#else
    return FURROW_CHECKED;
#endif
  }
};

namespace {
// Each copy's own, and so a kernel that the other does not have.
struct add_nothing {
  __host__ __device__ int operator()(int x) const { return x; }
};

__global__ void keep(fw::view1d<int> /*stamps*/) {}
}  // namespace

template <class Ex>
static int stamp_on(Ex ex) {
  auto const none = fw::compact(ex, fw::make_array<int>(ex, 100'000), fw::is_odd);
  auto stamps = fw::make_array<int>(ex, none.size() + 1);
  fw::tabulate(ex, stamps, build_stamp{});
  fw::transform(ex, stamps, stamps, add_nothing{});
  if constexpr (std::is_same_v<Ex, fw::gpu>) {
    fw::launch(ex, 1, keep, stamps);
    fw::launch(ex, fw::one_wave{1, 16}, keep, stamps);
  }
  return fw::download(ex, stamps)[0];
}

#ifndef STAMP_FUNCTION
#define STAMP_FUNCTION first_stamp
#endif

extern "C" int STAMP_FUNCTION(bool on_gpu) {
  return on_gpu ? stamp_on(fw::gpu{}) : stamp_on(fw::cpu{});
}
