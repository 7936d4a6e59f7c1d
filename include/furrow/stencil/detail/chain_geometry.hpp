// How a chain of stencils in one kernel divides an image. Pure functions, so tested without a GPU.
//
// A tile lies in its block's registers: a warp holds some rows, and each lane some columns of
// those. Every stencil spoils the tile's rim, so tiles overlap by a margin, and each owns what is
// inside it.
//
// An axis is taken as a circle, on which the image's end meets its start. The first and last tiles
// lie so that this seam falls between two threads. So every thread holds a run of real pixels, one
// that wraps needs no more than its neighbour's, and any other border is made from its own.
#pragma once

#include <furrow/core/detail/shapes.hpp>
#include <furrow/kernel/geometry.hpp>
#include <furrow/stencil/detail/batch.hpp>

namespace furrow::detail {

// The run of an axis that one thread holds.
struct held_run {
  int first;  // in the image; of some real pixels even if none is needed
  int size;
  int before;  // how far after `first` the tile's own part starts
  int owned;   // and its length
  bool starts_image;
  bool ends_image;

  // Whether place `i` lies within `margin` of the tile's own part.
  [[nodiscard]] FURROW_HOST_DEVICE constexpr bool needs(int i, int margin = 0) const {
    return static_cast<unsigned>(i - before + margin) < static_cast<unsigned>(owned + 2 * margin);
  }
  [[nodiscard]] FURROW_HOST_DEVICE constexpr bool needs_any(int margin = 0) const {
    return before - margin < size && before + owned + margin > 0;
  }
  [[nodiscard]] FURROW_HOST_DEVICE constexpr bool owns_all() const {
    return before <= 0 && before + owned >= size;
  }
};

// What is fixed before the image is known: a tile has `runs` runs of `run` pixels.
struct axis_shape {
  static constexpr index_t max_pixels = 1 << 30;  // so that a kernel counts them in 32 bits

  int run;
  int runs;
  int margin;

  [[nodiscard]] FURROW_HOST_DEVICE constexpr int size() const { return run * runs; }
  [[nodiscard]] FURROW_HOST_DEVICE constexpr int owned() const { return size() - 2 * margin; }
  // What the first tile holds before the seam, and the last after it.
  [[nodiscard]] FURROW_HOST_DEVICE constexpr int lead() const { return round_up(margin, run); }

  // Whether tiles can lie so that no run which one of them needs has the seam inside it.
  [[nodiscard]] constexpr bool fits(index_t pixels) const {
    return owned() >= lead() + run - 1 && pixels >= 2 * (margin + run - 1) && pixels <= max_pixels;
  }
};

class chain_axis {
 public:
  // For the pixels [first, first + count) of `size`: at least one, and a size that `each` fits.
  constexpr chain_axis(axis_shape each, index_t size, index_t first, index_t count)
      : size_(static_cast<int>(size)),
        from_(static_cast<int>(first)),
        to_(static_cast<int>(first + count)),
        split_(greater(size_ + each.lead() - each.size(), each.run - 1) + each.margin),
        last_(inner_tile(each, split_ - 1) + 1),
        skipped_(from_ < split_ ? inner_tile(each, from_) : last_),
        tiles_((to_ <= split_ ? inner_tile(each, to_ - 1) : last_) + 1 - skipped_) {}

  [[nodiscard]] FURROW_HOST_DEVICE constexpr int tiles() const { return tiles_; }

  // Run `which` of a tile. `each` comes again, since a kernel knows most of it as constants.
  [[nodiscard]] FURROW_HOST_DEVICE constexpr held_run run(axis_shape each, int tile,
                                                          int which) const {
    bool const is_last = skipped_ + tile == last_;
    int const origin = is_last ? size_ + each.lead() - each.size()
                               : (skipped_ + tile) * each.owned() - each.lead();
    int const first = greater(is_last ? split_ : origin + each.margin, from_);
    int const end =
        lesser(is_last ? size_ : lesser(origin + each.margin + each.owned(), split_), to_);
    int const at = origin + which * each.run;

    held_run made{0, each.run, first - at, end - first, false, false};
    if (made.needs_any(each.margin)) made.first = at + (at < 0 ? size_ : at < size_ ? 0 : -size_);
    made.starts_image = made.first == 0;
    made.ends_image = made.first + each.run == size_;
    return made;
  }

 private:
  static constexpr int inner_tile(axis_shape each, int pixel) {
    return (pixel + each.lead() - each.margin) / each.owned();
  }

  int size_;
  int from_;
  int to_;
  int split_;  // where the last tile's own part starts
  int last_;
  int skipped_;  // the tiles before `from_`
  int tiles_;
};

// A thread's patch, and the margins of a tile.
struct chain_shape {
  axis_shape rows;
  axis_shape cols;

  [[nodiscard]] constexpr bool fits(shape2 image) const {
    return rows.fits(image.rows) && cols.fits(image.cols);
  }
};

FURROW_HOST_DEVICE constexpr chain_shape shape_chain(int patch_rows, int patch_cols, int row_margin,
                                                     int col_margin) {
  return {{patch_rows, warps_per_block, row_margin},
          {patch_cols, warp_size, round_up(col_margin, patch_cols)}};
}

struct chain_tiling {
  chain_axis rows;
  chain_axis cols;

  constexpr chain_tiling(chain_shape const& each, shape2 image, rect region)
      : rows(each.rows, image.rows, region.row, region.rows),
        cols(each.cols, image.cols, region.col, region.cols) {}

  [[nodiscard]] constexpr shape2 tiles() const { return {rows.tiles(), cols.tiles()}; }
};

// The same tiles in each layer of a region.
template <int Rank>
struct chain_grid {
  chain_tiling each_layer;
  part_t<Rank> region;
  through_layers<Rank> tile_rows;

  constexpr chain_grid(chain_shape const& each, shape_t<Rank> image, part_t<Rank> part)
      : each_layer(each, face(image), face(part)),
        region(part),
        tile_rows(each_layer.rows.tiles()) {}

  [[nodiscard]] constexpr shape2 tiles() const {
    return tiles_of_layers(layers_of(size_of_part(region)), each_layer.tiles());
  }
};

// Whether the tiles that cover `region` hold at most `most` times its pixels, or so few,
// up to `few_pixels`, that launches cost more than idle threads do.
template <class Shape = shape2, class Part = rect>
constexpr bool fills_tiles(chain_shape const& each, Shape image, Part region, double most,
                           index_t few_pixels = tuning::small_chain_pixels) {
  auto const wanted = size_of_part(region);
  if (count_of(wanted) == 0 || !each.fits(face(image))) return false;
  shape2 const tiles = chain_tiling(each, face(image), face(region)).tiles();
  index_t const held =
      layers_of(wanted) * tiles.rows * each.rows.size() * tiles.cols * each.cols.size();
  return held <= few_pixels ||
         static_cast<double>(held) <= most * static_cast<double>(count_of(wanted));
}

}  // namespace furrow::detail
