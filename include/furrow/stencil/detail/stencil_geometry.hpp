// How the two stencil kernels divide their work. Pure functions, so tested without a GPU.
#pragma once

#include <furrow/stencil/detail/tile_geometry.hpp>
#include <initializer_list>
#include <optional>

namespace furrow::detail {

// For a small window, a thread computes a patch of pixels, fully unrolled, so that the compiler
// shares their loads and whatever else they have in common. A warp's patches lie side by side.
//
// Narrow layers of a batch would leave most lanes idle. Each fold of a tile halves its width, and
// puts twice as many layers beside each other, each with margins of its own.
struct patch_tiling {
  int patch_rows = 0;  // 0 if the window or the pixels are too large for patches
  int patch_cols = 0;
  int rows = 0;    // of a block's output
  int margin = 0;  // the columns on either side of it in the tile: whole packets
  int blocks = 0;  // that share an SM and its registers
  int most_folds = 0;

  [[nodiscard]] FURROW_HOST_DEVICE constexpr int cols() const { return warp_size * patch_cols; }
  [[nodiscard]] FURROW_HOST_DEVICE constexpr int pitch() const {
    return cols() + (2 * margin << most_folds);
  }
};

// `cost` is that of stencil_traits.
constexpr patch_tiling plan_patches(int row_radius, int col_radius, int cost, int pixel_bytes,
                                    std::initializer_list<int> output_sizes) {
  constexpr int most_side = tuning::max_patch_side;
  int widest = pixel_bytes;
  int result_bytes = 0;
  for (int const size : output_sizes) {
    widest = greater(widest, size);
    result_bytes += size;
  }
  if (widest > vector_bytes || greater(row_radius, col_radius) > tuning::max_patch_radius ||
      (2 * row_radius + 1) * (2 * col_radius + 1) > tuning::max_patch_taps) {
    return {};
  }

  if (cost == 0) cost = (2 * row_radius + 1) * (2 * col_radius + 1);

  patch_tiling plan{.patch_rows = most_side, .patch_cols = most_side};
  // A patch's row is one vector at most, but whole words of the tile.
  while (plan.patch_cols * widest > vector_bytes && plan.patch_cols * pixel_bytes % 8 == 0 &&
         plan.patch_cols > 1) {
    plan.patch_cols /= 2;
  }
  auto const pixels = [&] { return plan.patch_rows * plan.patch_cols; };
  while (plan.patch_rows > 1 && (pixels() * cost > tuning::max_patch_instructions ||
                                 pixels() * result_bytes > tuning::max_patch_result_bytes)) {
    plan.patch_rows /= 2;
  }

  plan.margin = round_up(col_radius, packet_length(vector_bytes, {pixel_bytes}));
  plan.rows = warps_per_block * (pixel_bytes < 4 ? most_side : most_side / 2);  // about 16 KiB
  while ((plan.rows + 2 * row_radius) * plan.pitch() * pixel_bytes > tuning::max_tile_bytes) {
    if (plan.rows == warps_per_block) return {};
    plan.rows /= 2;
  }
  plan.patch_rows = lesser(plan.patch_rows, plan.rows / warps_per_block);

  bool const needs_room =
      pixel_bytes < 4 ? row_radius > tuning::roomy_patch_radius || cost > tuning::roomy_patch_cost
                      : pixel_bytes == 4 && cost > tuning::roomy_word_patch_cost;
  plan.blocks = needs_room ? tuning::patch_blocks / 2 : tuning::patch_blocks;
  return plan;
}

// The same plan, with room for the folds that a batch may need.
constexpr patch_tiling with_folds(patch_tiling plan, int row_radius, int pixel_bytes) {
  patch_tiling folded = plan;
  while (plan.patch_rows != 0 &&
         (plan.cols() >> ++folded.most_folds) >= tuning::least_folded_cols &&
         (plan.rows + 2 * row_radius) * folded.pitch() * pixel_bytes <= tuning::max_tile_bytes) {
    plan = folded;
  }
  return plan;
}

// How often to fold the tiles for layers of so many columns.
constexpr int folds_for(patch_tiling const& plan, index_t cols) {
  int folds = 0;
  while (folds < plan.most_folds && cols <= plan.cols() >> (folds + 1)) ++folds;
  return folds;
}

// For any other reach, a lane takes a column, a strip of rows at a time. Its reads are then free of
// bank conflicts at any offset.
struct strip_tiling {
  int lane_bits;  // a block's output is 2^lane_bits columns wide
  int rows;
  int row_packets;  // of the tile
  int shared_bytes;
  shape2 tiles;  // of a layer
};

// For an output of so many `layers` of `shape`, and pixels of `size` bytes in packets of `length`.
// Nothing if no tile fits, or if the centre lies so far from it that their distance might not fit
// an int.
inline std::optional<strip_tiling> plan_strips(shape2 shape, rect bounds, int size, int length,
                                               index_t layers = 1) {
  constexpr index_t farthest = 1 << 12;
  if (greater(greater(bounds.rows, bounds.cols), greater(-bounds.row, -bounds.col)) > farthest ||
      greater(bounds.row, bounds.col) > farthest) {
    return std::nullopt;
  }

  // The tile that loads the least for each pixel of output, if that leaves enough blocks.
  std::optional<strip_tiling> best;
  double least_load = 0;
  int const least_lane_bits = ceil_log2(clamped(shape.cols, tuning::least_strip_cols, warp_size));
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

}  // namespace furrow::detail
