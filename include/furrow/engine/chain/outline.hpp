// Type-erased descriptions of a call's stages and of its chain kernel, for the planner. Its terms:
//
//   pass    one launch of the chain kernel
//   step    the part of a pass that loads or computes one stage
//   alone   a stage that is not fused, and runs in the kernel of its eager call
//   inner   a tile that touches no edge of the image
#pragma once

#include <furrow/core/border.hpp>
#include <furrow/engine/gpu_limits.hpp>
#include <vector>

namespace furrow::detail {

// How a stage reads its inputs along one axis: position p reads within `radius` of
// (corner + p * step) / factor. The `step` is that of `every`, and the `factor` that of `repeat`.
struct stage_axis {
  int size = 0;
  int corner = 0;
  int step = 1;
  int factor = 1;
  int radius = 0;
  border mode = border::clamp;
  int patch = 1;       // the positions that a thread computes at once
  int patch_step = 1;  // the step for which that code is compiled

  friend bool operator==(stage_axis const&, stage_axis const&) = default;
};

// In a list of stages, every one follows its inputs.
struct stage_outline {
  static constexpr int no_input = -1;  // stands for an index among a map's leaves

  std::vector<int> inputs;
  int readers = 0;  // the uses of it that have yet to run
  int pixel_bytes = 0;
  double pixels = 0;
  bool is_stored = false;
  bool is_aligned = true;  // whether each of its rows starts at a whole vector

  int cost_alone = 0;          // instructions per pixel in its own kernel
  int scratch_alone = 0;       // bytes per pixel that this moves beside its inputs and results
  int absorbed_by = no_input;  // an input whose own kernel can compute this stage too

  // Whether it may join or end a pass; a separable filter's first half joins only with its second.
  // Most of the rest is copied from its step_shape, which patches.cuh explains.
  bool is_step = false;
  bool is_repeat = false;
  // Whether it reads the first half of a separable filter, and so runs alone only with that.
  bool is_second_half = false;
  bool knows_parity = false;
  bool may_be_direct = false;
  stage_axis axes[2];
  index_t first_layer = 0;  // of its inputs
  int argument_bytes = 0;
  int cost = 0;
  int penalty = 0;

  // The earlier stages that can be inlined into this one, and the step_shape of them all as one.
  std::vector<int> inlined;
  int rows_inlined = 1;
  int cost_inlined = 0;
  int penalty_inlined = 0;
  bool shuffles = false;

  friend bool operator==(stage_outline const&, stage_outline const&) = default;
};

// What a chain kernel was compiled for.
struct chain_limits {
  int width;  // see chain_pitch
  int unit;   // the most columns of its inputs that a patch of any step covers
  int blocks_per_sm;
  int max_steps;
  int max_argument_bytes;
  bool is_lean;  // see tuning::max_lean_registers
  gpu_limits gpu;
  double sm_bytes_per_clock;

  friend bool operator==(chain_limits const&, chain_limits const&) = default;
};

}  // namespace furrow::detail
