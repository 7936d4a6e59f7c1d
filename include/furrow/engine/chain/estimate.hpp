// How long a pass of the chain kernel takes, by the constants of model.hpp.
#pragma once

#include <furrow/engine/chain/layout.hpp>
#include <furrow/engine/chain/model.hpp>

namespace furrow::detail {

// The time in which memory would move the inputs and the results of a pass.
inline double memory_clocks(pass_layout const& pass) {
  auto const tile_pixels = [&](int s) {
    return static_cast<double>(pass.axis(s, 0).stride) * pass.axis(s, 1).stride;
  };
  stage_outline const& result = pass.stage(pass.last());
  double bytes = result.pixel_bytes;
  for (int s = 0; s < pass.header.loads; ++s) {
    bytes += pass.stage(s).pixel_bytes * tile_pixels(s) / tile_pixels(pass.last());
  }
  return bytes * result.pixels /
         (pass.limits().sm_bytes_per_clock * pass.limits().gpu.multiprocessors);
}

// The instructions for one tile, which is an inner one or lies at an edge of the image.
class tile_work {
 public:
  tile_work(pass_layout const& pass, bool is_inner) {
    if (!is_inner || !pass.header.is_direct) {
      for (int s = 0; s < pass.header.loads; ++s) add_copy(pass, s);
      if (pass.stores()) add_copy(pass, pass.last());
    }
    for (int s = pass.header.loads; s <= pass.last(); ++s) {
      if (!is_inner || pass.runs_inside(s)) add_step(pass, s, is_inner);
      if (!is_inner) add(block_size, tuning::edge_instructions);
    }
  }

  double total = 0;   // of all the block's threads
  double serial = 0;  // of its busiest thread

 private:
  // Idle warps are only partly free, so this is the mean of whole warps and of whole blocks.
  static int busy_threads(int items) {
    return (round_up(items, warp_size) + round_up(items, block_size)) / 2;
  }

  void add(int items, int instructions_each) {
    total += busy_threads(items) * instructions_each + block_size * tuning::step_instructions;
    serial += ceil_div(items, block_size) * instructions_each + tuning::step_instructions;
  }

  void add_copy(pass_layout const& pass, int s) {
    add(pass.axis(s, 0).count * pass.vectors_in_row(s), tuning::vector_instructions);
  }

  void add_step(pass_layout const& pass, int s, bool is_inner) {
    stage_outline const& own = pass.stage(s);
    double const charged = pass.limits().is_lean ? tuning::lean_penalty_share : 1;
    int const cost =
        is_inner && pass.inlines.data()[s]
            ? own.cost_inlined +
                  static_cast<int>(charged * tuning::inlined_penalty_share * own.penalty_inlined)
            : own.cost;
    int const cols =
        is_inner && pass.shuffles(s) ? pass.lanes(s) * own.axes[1].patch : pass.axis(s, 1).count;
    int const patch = pass.suits_patches(s) ? pass.patch_rows(s, is_inner) * own.axes[1].patch : 1;
    int const items = pass.axis(s, 0).count * cols / patch;
    // A single pixel shares no loads with its neighbours, and has its own address arithmetic.
    add(items, (patch == 1 ? 2 : 1) * (patch * cost + tuning::patch_instructions));
    int const extra_pixels =
        busy_threads(items) * patch - pass.axis(s, 0).stride * pass.axis(s, 1).stride;
    total += charged * own.penalty * extra_pixels;
  }
};

inline double estimated_clocks(pass_layout const& pass) {
  gpu_limits const& gpu = pass.limits().gpu;
  double const sms = gpu.multiprocessors;
  double const blocks_per_sm =
      static_cast<double>(gpu.resident_blocks(pass.shared_bytes, pass.limits().blocks_per_sm)) /
      sms;
  double const tiles_per_sm = std::ceil(pass.tile_count() / sms);
  double const with_tail = tiles_per_sm + tuning::tail_share * min(blocks_per_sm, tiles_per_sm);
  double const memory = memory_clocks(pass);

  // The time if all tiles were alike. Either their latency bounds it, or the GPU's throughput.
  auto const all_tiles = [&](tile_work const& work, double exposed) {
    return max(
        tiles_per_sm / blocks_per_sm * (tuning::load_clocks + tuning::least_clocks * work.serial),
        overlapped_clocks(memory, with_tail * work.total / tuning::sm_lanes_per_clock, exposed));
  };
  auto const inner_share = [&](int a) {
    return static_cast<double>(max(pass.inner_tiles(a).size(), 0)) / pass.tiles_along(a);
  };
  tile_work const edge(pass, false);
  tile_work const inner(pass, true);
  double const exposed = tuning::exposed_at_barriers / blocks_per_sm;
  double const busy =
      std::lerp(all_tiles(edge, exposed),
                all_tiles(inner, pass.header.is_direct ? tuning::exposed_share : exposed),
                inner_share(0) * inner_share(1));

  double const one_tile = tuning::load_clocks + tuning::lone_clocks * edge.serial;
  return tuning::launch_clocks + max(one_tile, busy);
}

}  // namespace furrow::detail
