// The model of time by which a chain is planned, in clocks of an SM. It only ranks alternatives,
// and was fitted on an H200.
#pragma once

#include <furrow/block/geometry.hpp>

namespace furrow::detail::tuning {
// The fraction of its peak bandwidth that DRAM reaches. The result, in bytes per SM and clock, is
// clamped between an H100's and an H200's.
inline constexpr double memory_efficiency = 0.88;
inline constexpr double least_sm_bytes_per_clock = 11;
inline constexpr double most_sm_bytes_per_clock = 16;
inline constexpr double sm_lanes_per_clock = 115;  // of 128
inline constexpr double launch_clocks = 3000;      // between two kernels
// The host's time for a launch and its scratch memory. It counts only where the kernel is shorter.
inline constexpr double host_clocks = 11000;
inline constexpr double load_clocks = 2000;  // from a block's start until its tile has arrived
// If memory and instructions take equally long, this multiple of either is added, since they
// overlap only in part: without barriers, and with them, where it is divided by the blocks per SM.
inline constexpr double exposed_share = 0.45;
inline constexpr double exposed_at_barriers = 3;
// At the end of a pass the SMs run half empty, which costs as much as this share of one more wave.
inline constexpr double tail_share = 0.2;
// The instructions that a thread spends on each step and on each patch, beside its pixels.
inline constexpr int step_instructions = 50;
inline constexpr int patch_instructions = 20;
inline constexpr int vector_instructions = 8;  // for each vector that it loads or stores
// And those that a step at an edge of the image is worth, for its border and its single pixels.
inline constexpr int edge_instructions = 400;
// The clocks for each of a thread's instructions, where its SM has one tile and nothing to overlap.
inline constexpr int lone_clocks = 4;
// And the fewest, where other blocks share that SM.
inline constexpr int least_clocks = 2;
// A kernel of at most this many registers is "lean": it cannot hold a costly unrolled function, so
// only a share of step_shape::penalty is charged.
inline constexpr int max_lean_registers = 56;
inline constexpr double lean_penalty_share = 0.2;
// Steps are inlined only if they are light, so they too are charged a share.
inline constexpr double inlined_penalty_share = 0.5;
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
