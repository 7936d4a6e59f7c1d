#include <thrust/copy.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/tuple.h>

#include "compact/peers.cuh"

namespace bench {

namespace {

struct first_is_kept {
  template <class Tuple>
  __host__ __device__ bool operator()(Tuple const& items) const {
    return is_kept{}(thrust::get<0>(items));
  }
};

auto zipped(four_arrays const& a) {
  return thrust::make_zip_iterator(a[0].data, a[1].data, a[2].data, a[3].data);
}

}  // namespace

index_t thrust_copy_if(four_arrays const& in, four_arrays const& out, scratch temporary) {
  auto const policy = thrust::cuda::par_nosync(temporary).on(stream());
  auto const from = zipped(in);
  auto const to = zipped(out);
  return thrust::copy_if(policy, from, from + in[0].size(), to, first_is_kept{}) - to;
}

}  // namespace bench
