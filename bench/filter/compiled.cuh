// The ready-made filters that several files time. wide.cu has their kernels, which take ten seconds
// each to compile.
#pragma once

#include <furrow/stencil.cuh>

#include "support/elements.cuh"

namespace bench::compiled {

using weights = fw::view2d<f32 const, fw::host>;

void correlate(fw::gpu ex, fw::sampler<u8> const& src, fw::view2d<u8> out, weights by);
void correlate(fw::gpu ex, fw::sampler<f32> const& src, fw::view2d<f32> out, weights by);
void gaussian(fw::gpu ex, fw::sampler<u8> const& src, fw::view2d<u8> out, double sigma);
/// Of radius 1 or 2.
void median(fw::gpu ex, fw::sampler<u8> const& src, fw::view2d<u8> out, int radius);
void lbp(fw::gpu ex, fw::sampler<u8> const& src, fw::view2d<u8> out);

}  // namespace bench::compiled
