// The model of time by which a chain is planned, in clocks of an SM. It only ranks alternatives,
// and was fitted on an H200.
#pragma once

#include <furrow/block/geometry.hpp>

namespace furrow::detail::tuning {
// The share of its nominal bandwidth that memory reaches, and the bytes per SM and clock that this
// is on an H100 and on an H200.
inline constexpr double memory_efficiency = 0.88;
inline constexpr double least_sm_bytes_per_clock = 11;
inline constexpr double most_sm_bytes_per_clock = 16;
inline constexpr double sm_lanes_per_clock = 115;  // of 128
inline constexpr double launch_clocks = 3000;      // between two kernels
// The host's time for a launch and its scratch memory. It counts only where the kernel is shorter.
inline constexpr double host_clocks = 11000;
inline constexpr double load_clocks = 2000;  // from a block's start until its tile has arrived
// The share of memory time that instructions of the same time do not hide: where warps run freely,
// and where one block per SM waits at barriers. More blocks divide the latter.
inline constexpr double exposed_share = 0.45;
inline constexpr double exposed_at_barriers = 3;
// The share of one tile's time for which the GPU runs half empty at the end of a pass.
inline constexpr double tail_share = 0.15;
// The instructions that a thread spends on each step and on each patch, beside its pixels.
inline constexpr int step_instructions = 50;
inline constexpr int patch_instructions = 20;
inline constexpr int vector_instructions = 8;  // for each vector that it loads or stores
// And those that a step at an edge of the image is worth, for its border and its single pixels.
inline constexpr int edge_instructions = 400;
// The clocks for each of a thread's instructions, where its SM has one tile and nothing to overlap.
inline constexpr int lone_clocks = 4;
// A costly function takes many registers once it is unrolled over a patch. In a kernel with at most
// these, only this share of the doubt about its functions' costs remains.
inline constexpr int max_lean_registers = 56;
inline constexpr double lean_doubt = 0.2;
}  // namespace furrow::detail::tuning

namespace furrow::detail {

// Other GPUs differ in more than their memory, so each is taken for the nearest that the model
// knows.
constexpr double modelled_bandwidth(double nominal_bytes_per_clock) {
  return clamp(tuning::memory_efficiency * nominal_bytes_per_clock,
               tuning::least_sm_bytes_per_clock, tuning::most_sm_bytes_per_clock);
}

// The time of a kernel whose memory and whose instructions would take these times alone.
constexpr double overlapped_clocks(double memory, double instructions,
                                   double exposed = tuning::exposed_share) {
  double const shorter = min(memory, instructions);
  double const longer = max(memory, instructions, 1.0);
  return longer + exposed * shorter * shorter / longer;
}

}  // namespace furrow::detail
