#include "filter/npp.cuh"

namespace bench::npp {

std::vector<contender> correlate(plane<f32>, plane<f32>, plane<f32>, int) { return {}; }
std::vector<contender> correlate(plane<u8>, plane<u8>, plane<f32>, int) { return {}; }
std::vector<contender> dilate(plane<u8>, plane<u8>, int) { return {}; }
std::vector<contender> median(trial&, plane<u8>, plane<u8>, int) { return {}; }
std::vector<contender> gaussian5(plane<u8>, plane<u8>) { return {}; }
std::vector<contender> warp(plane<u8>, plane<u8>, f32 const*, f32 const*) { return {}; }
std::vector<contender> warp(plane<u8x3>, plane<u8x3>, f32 const*, f32 const*) { return {}; }
std::vector<contender> label(trial&, plane<u8>, bool) { return {}; }

}  // namespace bench::npp
