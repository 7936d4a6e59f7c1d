// CUB's elementwise algorithms, on planes of one row. peers.cu instantiates them.
#pragma once

#include "map/functions.cuh"

namespace bench {

/// out[i] = f(in[i]...), by cub::DeviceTransform.
template <class F, class Out, class... In>
void cub_transform(F f, plane<Out> out, plane<In>... in);

/// out[i] = ramp(i), by cub::DeviceTransform.
template <class T>
void cub_tabulate(plane<T> out);

/// out[i] = affine(in[i]), by cub::DeviceFor::Bulk.
template <class T>
void cub_for_each(plane<T> in, plane<T> out);

}  // namespace bench
