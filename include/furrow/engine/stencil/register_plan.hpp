// How the kernels of `iterate` divide an image. Pure functions, tested without a GPU.
//
// Their tile lies in a block's registers: a warp holds some rows, and each lane some columns of
// those. Each step invalidates the tile's outermost pixels, so tiles overlap. A tile owns, and
// writes, only the part inside its margin.
//
// Each axis is treated as a circle, on which the image's end meets its start. The first and the
// last tile are placed so that this image edge falls between two threads. Every thread then holds
// consecutive real pixels: a wrapping border comes from the neighbouring thread like any other
// halo, and every other border is a copy between a thread's own registers.
#pragma once

#include <furrow/engine/stencil/geometry.hpp>
#include <furrow/expr/stencil_source.hpp>

namespace furrow::detail::tuning {
// Steps are not fused if a patch of the fewest rows takes more registers than this.
inline constexpr int max_patch_registers = 64;
inline constexpr int least_patch_rows = 4;
// The narrowest patch. With fewer columns, shuffles would be a third of the work.
inline constexpr int least_patch_cols = 4;
// A larger radius leaves too little of a tile, and more shared memory too few blocks per SM.
inline constexpr int max_exchange_radius = 3;
inline constexpr int max_exchange_bytes = 16 << 10;
// Up to this many pixels in all tiles, a launch costs more than any overlap.
inline constexpr index_t few_tile_pixels = 1 << 21;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// The consecutive pixels along one axis that a thread holds: the rows or the columns of its patch.
struct thread_span {
  int first;  // in the image; always a valid index, even if no pixel is needed
  int size;
  int owned_from;  // where the tile's owned part starts, relative to `first`
  int owned;       // the length of that part
  bool starts_image;
  bool ends_image;

  // Whether pixel `i` of the span lies within `margin` of the tile's owned part.
  [[nodiscard]] FURROW_HOST_DEVICE constexpr bool needs(int i, int margin = 0) const {
    return static_cast<unsigned>(i - owned_from + margin) <
           static_cast<unsigned>(owned + 2 * margin);
  }
  [[nodiscard]] FURROW_HOST_DEVICE constexpr bool needs_any(int margin = 0) const {
    return owned_from - margin < size && owned_from + owned + margin > 0;
  }
  [[nodiscard]] FURROW_HOST_DEVICE constexpr bool owns_all() const {
    return owned_from <= 0 && owned_from + owned >= size;
  }
};

// One axis of a tile, whatever the image: `spans` threads with `span` pixels each.
struct axis_shape {
  static constexpr index_t max_pixels = 1 << 30;  // so that a kernel counts them in 32 bits

  int span;
  int spans;
  int margin;

  [[nodiscard]] FURROW_HOST_DEVICE constexpr int size() const { return span * spans; }
  [[nodiscard]] FURROW_HOST_DEVICE constexpr int owned() const { return size() - 2 * margin; }
  // The pixels that the first tile holds before the image starts, and the last after it ends.
  [[nodiscard]] FURROW_HOST_DEVICE constexpr int wrapped() const { return round_up(margin, span); }

  // Whether tiles can be placed on an axis of `pixels` so that no needed span straddles its edge.
  [[nodiscard]] constexpr bool fits(index_t pixels) const {
    return owned() >= wrapped() + span - 1 && pixels >= 2 * (margin + span - 1) &&
           pixels <= max_pixels;
  }
};

// The tiles along one axis. They lie at regular steps, except that the last is aligned to the end.
class overlapped_axis {
 public:
  // Covers [first, first + count) of `size` pixels. Requires count > 0 and each.fits(size).
  constexpr overlapped_axis(axis_shape each, index_t size, index_t first, index_t count)
      : size_(static_cast<int>(size)),
        from_(static_cast<int>(first)),
        to_(static_cast<int>(first + count)),
        split_(max(size_ + each.wrapped() - each.size(), each.span - 1) + each.margin),
        last_(owner_of(each, split_ - 1) + 1),
        skipped_(from_ < split_ ? owner_of(each, from_) : last_),
        tiles_((to_ <= split_ ? owner_of(each, to_ - 1) : last_) + 1 - skipped_) {}

  [[nodiscard]] FURROW_HOST_DEVICE constexpr int tiles() const { return tiles_; }

  // Span `which` of a tile. `each` is passed again because most of it is constant in a kernel.
  [[nodiscard]] FURROW_HOST_DEVICE constexpr thread_span span(axis_shape each, int tile,
                                                              int which) const {
    bool const is_last = skipped_ + tile == last_;
    int const origin = is_last ? size_ + each.wrapped() - each.size()
                               : (skipped_ + tile) * each.owned() - each.wrapped();
    int const first = max(is_last ? split_ : origin + each.margin, from_);
    int const end = min(is_last ? size_ : min(origin + each.margin + each.owned(), split_), to_);
    int const at = origin + which * each.span;

    thread_span made{0, each.span, first - at, end - first, false, false};
    if (made.needs_any(each.margin)) made.first = at + (at < 0 ? size_ : at < size_ ? 0 : -size_);
    made.starts_image = made.first == 0;
    made.ends_image = made.first + each.span == size_;
    return made;
  }

 private:
  static constexpr int owner_of(axis_shape each, int pixel) {
    return (pixel + each.wrapped() - each.margin) / each.owned();
  }

  int size_;
  int from_;
  int to_;
  int split_;    // where the last tile's owned part starts
  int last_;     // the number of the last tile of the whole axis
  int skipped_;  // the tiles before `from_`
  int tiles_;
};

struct overlapped_shape {
  axis_shape rows;
  axis_shape cols;
};

FURROW_HOST_DEVICE constexpr overlapped_shape make_overlapped_shape(int patch_rows, int patch_cols,
                                                                    int row_margin,
                                                                    int col_margin) {
  return {{patch_rows, warps_per_block, row_margin},
          {patch_cols, warp_size, round_up(col_margin, patch_cols)}};
}

// The tiles that cover a region. Every layer has the same.
template <int Rank>
struct overlapped_tiling {
  overlapped_axis rows;
  overlapped_axis cols;
  part_t<Rank> region;
  through_layers<Rank> tile_rows;

  constexpr overlapped_tiling(overlapped_shape const& each, shape_t<Rank> image, part_t<Rank> part)
      : rows(each.rows, image.rows, part.row, part.rows),
        cols(each.cols, image.cols, part.col, part.cols),
        region(part),
        tile_rows(rows.tiles()) {}

  [[nodiscard]] constexpr shape2 tiles() const {
    return tiles_of_layers(layers_of(size_of_part(region)), {rows.tiles(), cols.tiles()});
  }
};

// Whether the tiles that cover `region` hold at most `most` times its pixels, or else so few
// in all that launches cost more than idle threads.
template <class Shape, class Part>
constexpr bool overlap_is_within(overlapped_shape const& each, Shape image, Part region,
                                 double most) {
  auto const wanted = size_of_part(region);
  if (count_of(wanted) == 0 || !each.rows.fits(image.rows) || !each.cols.fits(image.cols))
    return false;
  shape2 const tiles = overlapped_tiling<2>(each, face(image), face(region)).tiles();
  index_t const held =
      layers_of(wanted) * tiles.rows * each.rows.size() * tiles.cols * each.cols.size();
  return held <= tuning::few_tile_pixels ||
         static_cast<double>(held) <= most * static_cast<double>(count_of(wanted));
}

struct register_plan {
  int patch_rows = 0;  // 0 if the stencil does not fit a thread
  int patch_cols = 0;
  int exchange_bytes = 0;  // of shared memory, for one exchange of rows
  int registers = 0;       // for a patch with its halo
};

// Plans a patch of about `registers` registers, whose height is a multiple of `row_unit`, for the
// members of a zip with these sizes. Its rows are one vectorized access if possible, and are longer
// than the radius, so that a mirrored border stays within the thread.
constexpr register_plan plan_registers(int row_radius, int col_radius,
                                       std::initializer_list<int> sizes, int registers,
                                       int row_unit) {
  int widest = 1;
  int words = 0;
  for (int const size : sizes) {
    widest = max(widest, size);
    words += ceil_div(size, 4);
  }
  static_assert(min(tuning::least_patch_rows, tuning::least_patch_cols) >
                tuning::max_exchange_radius);
  int const cols = 1 << ceil_log2(clamp(vector_bytes / widest, tuning::least_patch_cols,
                                        tuning::max_patch_side));
  int const rows = max(registers / (cols * words) / row_unit * row_unit, tuning::least_patch_rows);
  int const exchange_bytes = 2 * block_size * cols * row_radius * widest;
  if (widest > vector_bytes || max(row_radius, col_radius) > tuning::max_exchange_radius ||
      rows * cols * words > tuning::max_patch_registers ||
      exchange_bytes > tuning::max_exchange_bytes) {
    return {};
  }
  return {rows, cols, exchange_bytes, (rows + 2 * row_radius) * (cols + 2 * col_radius) * words};
}

}  // namespace furrow::detail::inline FURROW_MODE
