// What a kernel of your own can use: views, samplers and windows, grid_stride, the halo tile, the
// algorithms of a block or a warp, and appenders. NVRTC compiles it too.
#pragma once

#include <furrow/core/appender.hpp>
#include <furrow/core/channelwise.hpp>
#include <furrow/core/predicates.hpp>
#include <furrow/core/window_at.hpp>

#ifdef __CUDACC__
#include <furrow/block/appending.cuh>
#include <furrow/block/grid_stride.cuh>
#include <furrow/block/group_compact.cuh>
#include <furrow/block/group_map.cuh>
#include <furrow/block/group_reduce.cuh>
#include <furrow/block/halo_tile.cuh>
#endif

// Host code in the same file can make the views, samplers and appenders that its kernels take.
#ifndef __CUDACC_RTC__
#include <furrow/expr/appender.hpp>
#include <furrow/expr/sampler.hpp>
#endif
