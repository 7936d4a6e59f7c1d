// How the two stencil kernels divide their work. Pure functions, so tested without a GPU.
#pragma once

#include <cstdint>
#include <furrow/block/geometry.hpp>
#include <furrow/engine/tiling.hpp>
#include <furrow/expr/bordered.hpp>
#include <furrow/expr/pattern.hpp>
#include <initializer_list>
#include <optional>

namespace furrow::detail::tuning {
// The most that a tile takes of shared memory: what any GPU gives a block without being asked.
inline constexpr int max_tile_bytes = 44 << 10;
// Larger windows take too long to compile unrolled.
inline constexpr int max_patch_radius = 8;
inline constexpr int max_patch_taps = 81;
// A patch stays in the instruction cache, and its results in registers.
inline constexpr int max_patch_side = 8;
inline constexpr int max_patch_instructions = 1700;
inline constexpr int max_patch_result_bytes = 64;
// Four blocks hide each other's loads, but leave a thread only 64 registers. Small pixels take one
// each, so a larger radius or a costlier function of them gets half as many blocks.
inline constexpr int patch_blocks = 4;
inline constexpr int roomy_patch_radius = 2;
inline constexpr int roomy_patch_cost = 64;
// So does a function of 4-byte pixels that costs more than any plain sum, as a 5x5 median does.
inline constexpr int roomy_word_patch_cost = max_patch_taps;
// A layer of a batch gets at least so many columns of a tile; its margins would outweigh fewer.
inline constexpr int least_folded_cols = 32;
// The fewest rows over which a thread of a strip spreads the cost of finding its column.
inline constexpr int strip_rows = 8;
// Narrower strips load more halo than pixels.
inline constexpr int least_strip_cols = 8;
// Tiles shrink until there are so many blocks, which fill the GPU.
inline constexpr index_t least_strip_blocks = 512;
inline constexpr index_t least_sample_blocks = 1024;
// The rows over which a thread of `sample` spreads the cost of finding its offsets.
inline constexpr int sample_steps = 32;
inline constexpr int least_sample_steps = 4;
// A tile that holds more pixels than this for each sample is slower than reading the image.
inline constexpr int max_pixels_per_sample = 16;
// A thread's brick has so many layers, and up to so many rows and columns. It then fits the
// registers of so many blocks, and L2 serves each voxel about twice.
inline constexpr int brick_layers = 2;
inline constexpr int max_brick_rows = 4;
inline constexpr int max_brick_cols = 4;
// The rows are halved beyond each of these windows, and for a zip. Those of a star then still fit,
// which is what large windows mostly hold.
inline constexpr int brick_taps[] = {27, 125};
// Larger windows take too long to compile unrolled.
inline constexpr int max_brick_taps = 729;
// A block starts two layers before its own. With more than these, neighbouring blocks drift too far
// apart to share their rims in L2.
inline constexpr index_t max_march_layers = 64;
}  // namespace furrow::detail::tuning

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
    widest = max(widest, size);
    result_bytes += size;
  }
  if (widest > vector_bytes || max(row_radius, col_radius) > tuning::max_patch_radius ||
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
  plan.patch_rows = min(plan.patch_rows, plan.rows / warps_per_block);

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
  if (max(max(bounds.rows, bounds.cols), max(-bounds.row, -bounds.col)) > farthest ||
      max(bounds.row, bounds.col) > farthest) {
    return std::nullopt;
  }

  // The tile that loads the least for each pixel of output, if that leaves enough blocks.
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

// How `stencil3` and `iterate3` divide a volume. Pure functions, so tested without a GPU.

// The voxels that one thread computes.
struct brick_shape {
  int layers = 0;
  int rows = 0;
  int cols = 0;  // 0 if the window or the voxels are too large for the registers
};

// For a window of so many `taps`, on members of such sizes.
constexpr brick_shape plan_brick(index_t taps, std::initializer_list<int> member_sizes,
                                 std::initializer_list<int> output_sizes) {
  int widest = 0;
  for (int const size : member_sizes) widest = max(widest, size);
  for (int const size : output_sizes) widest = max(widest, size);
  if (widest > vector_bytes || taps > tuning::max_brick_taps) return {};
  int rows = tuning::max_brick_rows / (member_sizes.size() == 1 ? 1 : 2);
  for (int const most : tuning::brick_taps) rows /= taps > most ? 2 : 1;
  return {tuning::brick_layers, max(rows, 1),
          min(vector_bytes >> ceil_log2(widest), tuning::max_brick_cols)};
}

// A warp's bricks lie side by side, or in a narrow volume below each other too. Their rows are
// counted through all layers, so no thread idles however few rows a layer has.
class brick_tiling {
 public:
  // For a shape that is not empty.
  constexpr brick_tiling(brick_shape each, shape3 shape)
      : across_{ceil_log2(min<index_t>(ceil_div(shape.cols, each.cols), warp_size)), 1},
        rows_(ceil_div(shape.rows, each.rows)),
        tiles_(ceil_div(ceil_div(shape.layers, each.layers) * ceil_div(shape.rows, each.rows),
                        across_.rows()),
               ceil_div(shape.cols, each.cols * across_.lanes())) {}

  [[nodiscard]] constexpr shape2 tiles() const { return tiles_; }

  // The first voxel of a thread's brick, which may lie past the shape. Its size comes again, since
  // a kernel knows that as constants.
  [[nodiscard]] FURROW_HOST_DEVICE index3 corner(int layers, int rows, int cols, index2 tile,
                                                 int thread) const {
    layer_place const place = rows_[tile.row * across_.rows() + (thread >> across_.lane_bits)];
    return {place.layer * layers, place.within * rows,
            (tile.col * across_.lanes() + (thread & (across_.lanes() - 1))) * cols};
  }

 private:
  tile_shape across_;
  through_layers<3> rows_;
  shape2 tiles_;
};

// The layers that a block of `iterate3` takes, if each has so many `tiles` and the GPU runs
// `resident` blocks at once. Blocks are long, so they are cut to fill whole waves.
inline int march_depth(index_t layers, index_t tiles, index_t resident) {
  index_t const waves = ceil_div(ceil_div(layers, tuning::max_march_layers) * tiles, resident);
  return static_cast<int>(ceil_div(layers, waves * resident / tiles));
}

// How `sample` divides its work. Pure functions, so tested without a GPU.

// A pattern small enough for a tile, as offsets from the corner of its bounds.
struct near_pattern {
  static constexpr index_t max_side = 256;

  struct tap {
    std::uint8_t row;
    std::uint8_t col;
  };

  int size;
  rect bounds;
  tap taps[pattern::max_size];

  static std::optional<near_pattern> of(pattern const& whole) {
    near_pattern made{static_cast<int>(whole.size()), bounds_of(whole), {}};
    if (max(made.bounds.rows, made.bounds.cols) > max_side) return std::nullopt;
    for (int k = 0; k < made.size; ++k) {
      made.taps[k] = {static_cast<std::uint8_t>(whole[k].row - made.bounds.row),
                      static_cast<std::uint8_t>(whole[k].col - made.bounds.col)};
    }
    return made;
  }
};

// The packets in a row of a tile that must hold `cols` columns at any alignment. Three more than a
// multiple of eight, which puts nearby rows on different banks.
constexpr int tile_row_packets(index_t cols, int length) {
  auto const packets = static_cast<int>(ceil_div(cols + length - 1, length));
  return packets + ((3 - packets) & 7);
}

// A block of `sample` writes `rows` rows of a packet for each thread of a row.
struct sample_tiling {
  tiling plan;
  int rows;
  int row_packets;  // of the tile
  int shared_bytes;
};

// For an output of so many `layers` of `shape` samples of `size` bytes. Nothing if no tile fits, or
// if one would load many times the pixels that it uses.
inline std::optional<sample_tiling> plan_sample(shape2 shape, near_pattern const& taps, int size,
                                                int length, index_t layers = 1) {
  index_t const packets = max<index_t>(shape.cols / length, 1);
  int lane_bits = ceil_log2(min<index_t>(packets, block_size));
  int rows = tuning::sample_steps * (block_size >> lane_bits);
  auto const pixels_across = [&] { return ceil_div((length << lane_bits) - 1, taps.size) + 1; };
  auto const tiles = [&] {
    return shape2{ceil_div(shape.rows, rows), ceil_div(packets, 1 << lane_bits)};
  };
  auto const row_packets = [&] {
    return tile_row_packets(pixels_across() + taps.bounds.cols - 1, length);
  };
  auto const tile_pixels = [&] { return (rows + taps.bounds.rows - 1) * row_packets() * length; };

  while (tile_pixels() * size > tuning::max_tile_bytes) {
    if (rows == 1 && lane_bits == 0) return std::nullopt;
    if (lane_bits > 0 && (rows == 1 || pixels_across() > 8 * rows)) {
      --lane_bits;
    } else {
      rows /= 2;
    }
  }
  if (tile_pixels() > tuning::max_pixels_per_sample * index_t{rows} * (length << lane_bits))
    return std::nullopt;
  while (rows > tuning::least_sample_steps * (block_size >> lane_bits) &&
         layers * tiles().rows * tiles().cols < tuning::least_sample_blocks)
    rows /= 2;
  return sample_tiling{
      {{lane_bits, 1}, tiles()}, rows, row_packets(), static_cast<int>(tile_pixels()) * size};
}

}  // namespace furrow::detail
