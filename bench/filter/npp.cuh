// NPP's filters on square windows, under a clamped border, its warps and its labelling. Each is
// empty unless NPP is installed.
//
// NPP has forms that read the pixels around their input instead of a border, and are sometimes
// faster, so `in` has a margin that repeats its edges.
#pragma once

#include <string>
#include <vector>

#include "support/elements.cuh"
#include "support/trial.cuh"

namespace bench::npp {

struct contender {
  std::string name;
  action call;
};

/// `weights` is the same turned by 180 degrees, since NPP convolves.
std::vector<contender> correlate(plane<f32> in, plane<f32> out, plane<f32> weights, int side);
std::vector<contender> correlate(plane<u8> in, plane<u8> out, plane<f32> weights, int side);
std::vector<contender> dilate(plane<u8> in, plane<u8> out, int side);
std::vector<contender> median(trial& t, plane<u8> in, plane<u8> out, int side);
/// With NPP's own fixed weights.
std::vector<contender> gaussian5(plane<u8> in, plane<u8> out);
/// The output's (row, col) is the input at x[0] * col + x[1] * row + x[2], and y likewise.
std::vector<contender> warp(plane<u8> in, plane<u8> out, f32 const* x, f32 const* y);
std::vector<contender> warp(plane<u8x3> in, plane<u8x3> out, f32 const* x, f32 const* y);
/// With its renumbering. It labels the parts of the background too, and numbers in its own order.
std::vector<contender> label(trial& t, plane<u8> mask, bool eight_neighbours);

}  // namespace bench::npp
