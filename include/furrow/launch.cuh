// Loops: for_each, tabulate, transform, fill, copy and the lazy maps; and for your own kernels,
// grid_stride and launch, which need a CUDA compiler. The arrays come with them.
#pragma once

#include <furrow/array/array.hpp>
#include <furrow/array/make_array.hpp>
#include <furrow/array/transfer.hpp>
#include <furrow/map/copy.hpp>
#include <furrow/map/elementwise.hpp>
#include <furrow/map/lazy.hpp>
#include <furrow/view.hpp>

#ifdef __CUDACC__
#include <furrow/launch/grid_stride.cuh>
#include <furrow/launch/launch.cuh>
#endif
