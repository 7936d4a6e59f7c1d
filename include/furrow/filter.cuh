// Ready-made stencils: correlate, gaussian, box_mean, erode, dilate, opening, closing, median and
// lbp.
//
// Pixels are numbers, half floats too, or CUDA vector types, which are treated channel by channel.
// `out` has the region's shape and as many channels, of any type: results round and clamp as
// fw::saturate does. It does not overlap the image. Each filter is queued on the executor's stream,
// and throws invalid_argument before anything is written.
#pragma once

#include <furrow/algorithm/box_mean.hpp>
#include <furrow/algorithm/correlate.hpp>
#include <furrow/algorithm/lbp.hpp>
#include <furrow/algorithm/median.hpp>
#include <furrow/algorithm/morphology.hpp>
#include <furrow/engine/filter/correlation.hpp>
#include <furrow/engine/filter/footprint.hpp>
#include <furrow/stencil.cuh>
