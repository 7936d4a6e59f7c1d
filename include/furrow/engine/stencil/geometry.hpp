// How the patch, strip and march kernels divide their work. Pure functions, tested without a GPU.
#pragma once

#include <furrow/engine/tiling.hpp>
#include <furrow/expr/batch.hpp>
#include <furrow/expr/pattern.hpp>
#include <furrow/expr/stencil_source.hpp>
#include <optional>

namespace furrow::detail::tuning {
// Shared memory for a tile: within what every GPU gives a block without opting in.
inline constexpr int max_tile_bytes = 44 << 10;

// The largest window of the patch kernel. Larger ones take too long to compile unrolled, unless
// they are a filter's, whose pixels share most of their work.
inline constexpr int max_patch_radius = 8;
inline constexpr int max_patch_taps = 81;
// The largest patch. Its code must fit the instruction cache, and its results the registers.
inline constexpr int max_patch_side = 8;
inline constexpr int max_patch_instructions = 1700;
inline constexpr int max_patch_result_bytes = 64;
// Blocks per SM. Four hide each other's loads, but leave a thread only 64 registers.
inline constexpr int patch_blocks = 4;
// A filter of 4-byte pixels that costs at most this is bound by the latency of its loads, and fits
// the registers of one block more.
inline constexpr int light_patch_cost = 15;
// Above these, occupancy is halved to avoid spills: the radius and the cost for pixels of under 4
// bytes, which take a register each, and the cost for 4-byte pixels, which no plain sum exceeds but
// a 5x5 median does.
inline constexpr int roomy_patch_radius = 2;
inline constexpr int roomy_patch_cost = 64;
inline constexpr int roomy_word_patch_cost = max_patch_taps;
// The narrowest part of a tile that one layer of a batch gets. Below it, the halo dominates.
inline constexpr int least_folded_cols = 32;

// The fewest rows for a thread of the strip kernel, which amortize its address arithmetic.
inline constexpr int strip_rows = 8;
// The most windows that it computes at once, and the taps of them all, whose code must fit the
// instruction cache.
inline constexpr int strip_group = 8;
inline constexpr int max_group_taps = 2500;
// The narrowest strip. A narrower one loads more halo than pixels.
inline constexpr int least_strip_cols = 8;
// The grid that fills the GPU. Tiles grow only while there are at least this many.
inline constexpr index_t least_strip_blocks = 512;

// The most layers for a block of `iterate3`, which loads two more before its own. In a longer
// march, neighbouring blocks drift too far apart to share their halos in L2.
inline constexpr index_t max_march_layers = 64;
}  // namespace furrow::detail::tuning

namespace furrow::detail {

// In the patch kernel a thread computes a patch of pixels, fully unrolled, so that the compiler
// shares their loads and common subexpressions. A warp's patches lie side by side.
//
// Narrow layers of a batch would leave most lanes idle, so a tile can be folded: each fold halves
// the columns for one layer and doubles the layers that lie side by side, each with its own halo.
struct patch_tiling {
  int patch_rows = 0;  // 0 if the window or the pixels are too large for patches
  int patch_cols = 0;
  int rows = 0;    // of a block's output
  int margin = 0;  // halo columns on either side, rounded up to whole packets
  int most_folds = 0;
  int paired_rows = 0;  // of a patch that is computed from byte_pairs, in half the instructions

  [[nodiscard]] FURROW_HOST_DEVICE constexpr int cols() const { return warp_size * patch_cols; }
  [[nodiscard]] FURROW_HOST_DEVICE constexpr int pitch() const {
    return cols() + (2 * margin << most_folds);
  }
};

// `cost` is stencil_traits::cost: the instructions for one pixel.
constexpr patch_tiling plan_patches(int row_radius, int col_radius, int cost, int pixel_bytes,
                                    std::initializer_list<int> output_sizes) {
  constexpr int most_side = tuning::max_patch_side;
  int widest = pixel_bytes;
  int result_bytes = 0;
  for (int const size : output_sizes) {
    widest = max(widest, size);
    result_bytes += size;
  }
  if (widest > vector_bytes || max(row_radius, col_radius) > tuning::max_patch_radius ||
      (cost == 0 && (2 * row_radius + 1) * (2 * col_radius + 1) > tuning::max_patch_taps)) {
    return {};
  }

  if (cost == 0) cost = (2 * row_radius + 1) * (2 * col_radius + 1);

  patch_tiling plan{.patch_cols = most_side};
  // A row of a patch is at most one vectorized access, but always whole 32-bit words.
  while (plan.patch_cols * widest > vector_bytes && plan.patch_cols * pixel_bytes % 8 == 0 &&
         plan.patch_cols > 1) {
    plan.patch_cols /= 2;
  }

  plan.margin = round_up(col_radius, packet_length(vector_bytes, {pixel_bytes}));
  plan.rows = warps_per_block * (pixel_bytes < 4 ? most_side : most_side / 2);  // about 16 KiB
  while ((plan.rows + 2 * row_radius) * plan.pitch() * pixel_bytes > tuning::max_tile_bytes) {
    if (plan.rows == warps_per_block) return {};
    plan.rows /= 2;
  }

  auto const rows_at = [&](int cost_each) {
    int rows = min(most_side, plan.rows / warps_per_block);
    while (rows > 1 && (rows * plan.patch_cols * cost_each > tuning::max_patch_instructions ||
                        rows * plan.patch_cols * result_bytes > tuning::max_patch_result_bytes)) {
      rows /= 2;
    }
    return rows;
  };
  plan.patch_rows = rows_at(cost);
  plan.paired_rows = rows_at(cost / 2);
  return plan;
}

// The most blocks per SM that still leave a thread of the patch kernel enough registers. `is_plain`
// says that the kernel reads a single image and only stores its results, as pixels of the same
// type. A batch, or a sink that computes, takes more registers.
constexpr int patch_occupancy(int row_radius, int col_radius, stencil_traits traits,
                              int pixel_bytes, bool is_plain) {
  int const cost = traits.cost != 0 ? traits.cost : (2 * row_radius + 1) * (2 * col_radius + 1);
  bool const needs_room =
      pixel_bytes < 4 ? row_radius > tuning::roomy_patch_radius || cost > tuning::roomy_patch_cost
                      : pixel_bytes == 4 && cost > tuning::roomy_word_patch_cost;
  if (needs_room) return tuning::patch_blocks / 2;
  if (traits.extra_registers) return tuning::patch_blocks - 1;
  bool const is_light =
      is_plain && pixel_bytes == 4 && traits.cost != 0 && cost <= tuning::light_patch_cost;
  return is_light ? tuning::patch_blocks + 1 : tuning::patch_blocks;
}

// Widens the pitch for as many folds as shared memory and least_folded_cols allow.
constexpr patch_tiling with_folds(patch_tiling plan, int row_radius, int pixel_bytes) {
  patch_tiling folded = plan;
  while (plan.patch_rows != 0 &&
         (plan.cols() >> ++folded.most_folds) >= tuning::least_folded_cols &&
         (plan.rows + 2 * row_radius) * folded.pitch() * pixel_bytes <= tuning::max_tile_bytes) {
    plan = folded;
  }
  return plan;
}

// The number of folds for layers that are `cols` wide.
constexpr int folds_for(patch_tiling const& plan, index_t cols) {
  int folds = 0;
  while (folds < plan.most_folds && cols <= plan.cols() >> (folds + 1)) ++folds;
  return folds;
}

// In the strip kernel a lane computes one column of a tile.
struct strip_tiling {
  int lane_bits;  // a block's output is 2^lane_bits columns wide
  int rows;
  int row_packets;  // the pitch of the tile
  int shared_bytes;
  shape2 tiles;  // of a layer
};

// For an output of `layers` times `shape`, and pixels of `size` bytes in packets of `length`. Empty
// if no tile fits, or if `bounds` lies so far from the centre that an offset might overflow an int.
inline std::optional<strip_tiling> plan_strips(shape2 shape, rect bounds, int size, int length,
                                               index_t layers = 1) {
  constexpr index_t farthest = 1 << 12;
  if (max(max(bounds.rows, bounds.cols), max(-bounds.row, -bounds.col)) > farthest ||
      max(bounds.row, bounds.col) > farthest) {
    return std::nullopt;
  }

  // Picks the tile that loads the fewest bytes in total, among those that leave enough blocks.
  std::optional<strip_tiling> best;
  double least_load = 0;
  int const least_lane_bits = ceil_log2(clamp(shape.cols, tuning::least_strip_cols, warp_size));
  for (int lane_bits = least_lane_bits; lane_bits <= block_bits; ++lane_bits) {
    int const cols = 1 << lane_bits;
    int const least_rows = tuning::strip_rows * (block_size >> lane_bits);
    auto const row_packets = ceil_div(cols + static_cast<int>(bounds.cols) + length - 2, length);
    for (int rows = least_rows; rows <= 4 * least_rows; rows *= 2) {
      index_t const bytes = (rows + bounds.rows - 1) * row_packets * length * size;
      shape2 const tiles{ceil_div(shape.rows, rows), ceil_div(shape.cols, cols)};
      index_t const blocks = tiles.rows * tiles.cols;
      if (bytes > tuning::max_tile_bytes ||
          (rows > least_rows && layers * blocks < tuning::least_strip_blocks))
        break;
      double const load = static_cast<double>(bytes) * static_cast<double>(blocks);
      if (best && load >= least_load) continue;
      best = {lane_bits, rows, row_packets, static_cast<int>(bytes), tiles};
      least_load = load;
    }
  }
  return best;
}

// The layers for each block of `iterate3`, where a layer has `tiles` tiles and the GPU runs
// `resident` blocks at once. Blocks run long, so the depth is chosen to fill whole waves.
inline int march_depth(index_t layers, index_t tiles, index_t resident) {
  index_t const waves = ceil_div(ceil_div(layers, tuning::max_march_layers) * tiles, resident);
  return static_cast<int>(ceil_div(layers, waves * resident / tiles));
}

}  // namespace furrow::detail
