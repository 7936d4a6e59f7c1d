// What a kernel of your own can use: views, samplers and windows, grid_stride, the halo tile, the
// algorithms of a block or a warp, and appenders. NVRTC compiles it too.
//
// It has no host side, so that it compiles quickly. Host code that makes a view, a sampler or an
// appender needs view.hpp as well.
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
