// Ready-made stencils: correlate, gaussian, box_mean, erode, dilate, opening, closing, median and
// lbp.
//
// Pixels are numbers, half floats too, or CUDA vector types, which are treated channel by channel.
// `out` has the region's shape and as many channels, of any type: results round and clamp as
// fw::saturate does. It does not overlap the image. Each filter is queued on the executor's stream,
// and throws invalid_argument before anything is written.
#pragma once

#include <furrow/filter/box_mean.hpp>
#include <furrow/filter/correlate.hpp>
#include <furrow/filter/footprint.hpp>
#include <furrow/filter/gaussian.hpp>
#include <furrow/filter/lbp.hpp>
#include <furrow/filter/median.hpp>
#include <furrow/filter/morphology.hpp>
#include <furrow/filter/separable.hpp>
#include <furrow/stencil.cuh>
