// Loops: for_each, tabulate, transform, fill, copy and the lazy maps; and for your own kernels,
// grid_stride and launch, which need a CUDA compiler.
#pragma once

#include <furrow/array.cuh>
#include <furrow/map/copy.hpp>
#include <furrow/map/elementwise.hpp>
#include <furrow/map/lazy.hpp>
#include <furrow/view.hpp>

#ifdef __CUDACC__
#include <furrow/launch/grid_stride.cuh>
#include <furrow/launch/launch.cuh>
#endif
