// Loops: for_each, tabulate, transform, fill, copy and the lazy maps; and for your own kernels,
// grid_stride and launch, which need a CUDA compiler. The arrays come with them.
#pragma once

#include <furrow/algorithm/copy.hpp>
#include <furrow/algorithm/elementwise.hpp>
#include <furrow/algorithm/lazy.hpp>
#include <furrow/algorithm/make_array.hpp>
#include <furrow/runtime/array.hpp>
#include <furrow/view.hpp>

#ifdef __CUDACC__
#include <furrow/algorithm/launch.cuh>
#include <furrow/block/grid_stride.cuh>
#endif
