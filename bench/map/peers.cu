#include "map/peers.cuh"

#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_for.cuh>
#include <cub/device/device_transform.cuh>
#include <cuda/std/tuple>

namespace bench {
namespace {

// CUB gets the narrow indices that it is fastest with. Only bytes come in greater numbers.
template <class T>
int count_of(plane<T> p) {
  return static_cast<int>(p.cols);
}

template <class T>
struct affine_at {
  T const* in;
  T* out;
  __device__ void operator()(int i) const { out[i] = affine{}(in[i]); }
};

}  // namespace

template <class F, class Out, class... In>
void cub_transform(F f, plane<Out> out, plane<In>... in) {
  auto const inputs = cuda::std::make_tuple(in.data...);
  if constexpr (sizeof(Out) == 1) {
    if (out.cols > INT32_MAX) {
      return check(cub::DeviceTransform::Transform(inputs, out.data, out.cols, f, stream()));
    }
  }
  check(cub::DeviceTransform::Transform(inputs, out.data, count_of(out), f, stream()));
}

template <class T>
void cub_tabulate(plane<T> out) {
  check(cub::DeviceTransform::Transform(thrust::counting_iterator<int>{0}, out.data, count_of(out),
                                        ramp<T>{}, stream()));
}

template <class T>
void cub_for_each(plane<T> in, plane<T> out) {
  check(cub::DeviceFor::Bulk(count_of(out), affine_at<T>{in.data, out.data}, stream()));
}

template void cub_transform(constant<u8>, plane<u8>);
template void cub_transform(constant<u16>, plane<u16>);
template void cub_transform(constant<u8x3>, plane<u8x3>);
template void cub_transform(constant<f32>, plane<f32>);
template void cub_transform(constant<u64>, plane<u64>);
template void cub_transform(constant<u32x3>, plane<u32x3>);

template void cub_transform(affine, plane<u8>, plane<u8>);
template void cub_transform(affine, plane<u16>, plane<u16>);
template void cub_transform(affine, plane<u8x3>, plane<u8x3>);
template void cub_transform(affine, plane<f32>, plane<f32>);
template void cub_transform(affine, plane<u64>, plane<u64>);
template void cub_transform(affine, plane<u32x3>, plane<u32x3>);

template void cub_transform(affine, plane<u32x4>, plane<u32x4>);
template void cub_transform(costly, plane<u8>, plane<u8>);
template void cub_transform(costly, plane<f32>, plane<f32>);
template void cub_transform(sum, plane<u8>, plane<u8>, plane<u8>);
template void cub_transform(sum, plane<f32>, plane<f32>, plane<f32>);
template void cub_transform(to_unit_range, plane<f32>, plane<u8>);

template void cub_tabulate(plane<u8>);
template void cub_tabulate(plane<u16>);
template void cub_tabulate(plane<u8x3>);
template void cub_tabulate(plane<f32>);
template void cub_tabulate(plane<u64>);
template void cub_tabulate(plane<u32x3>);

template void cub_for_each(plane<u8>, plane<u8>);
template void cub_for_each(plane<f32>, plane<f32>);

}  // namespace bench
