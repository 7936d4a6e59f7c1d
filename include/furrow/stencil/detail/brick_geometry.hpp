// How `stencil3` and `iterate3` divide a volume. Pure functions, so tested without a GPU.
#pragma once

#include <furrow/kernel/geometry.hpp>
#include <furrow/stencil/detail/batch.hpp>
#include <initializer_list>

namespace furrow::detail {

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
  for (int const size : member_sizes) widest = greater(widest, size);
  for (int const size : output_sizes) widest = greater(widest, size);
  if (widest > vector_bytes || taps > tuning::max_brick_taps) return {};
  int rows = tuning::max_brick_rows / (member_sizes.size() == 1 ? 1 : 2);
  for (int const most : tuning::brick_taps) rows /= taps > most ? 2 : 1;
  return {tuning::brick_layers, greater(rows, 1),
          lesser(vector_bytes >> ceil_log2(widest), tuning::max_brick_cols)};
}

// A warp's bricks lie side by side, or in a narrow volume below each other too. Their rows are
// counted through all layers, so no thread idles however few rows a layer has.
class brick_tiling {
 public:
  // For a shape that is not empty.
  constexpr brick_tiling(brick_shape each, shape3 shape)
      : across_{ceil_log2(lesser<index_t>(ceil_div(shape.cols, each.cols), warp_size)), 1},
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

}  // namespace furrow::detail
