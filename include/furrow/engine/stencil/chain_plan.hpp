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

#include <furrow/block/geometry.hpp>
#include <furrow/core/index.hpp>
#include <furrow/engine/stencil/geometry.hpp>
#include <furrow/expr/bordered.hpp>
#include <furrow/expr/stencil_source.hpp>
#include <initializer_list>
#include <type_traits>
#include <utility>

namespace furrow::detail::tuning {
// The registers that a thread's patch takes. Three blocks then hide each other's loads, if the
// patch with its surroundings stays within `light_chain_registers`, and otherwise two. Small pixels
// are bound by instructions rather than loads, and gain more from a higher patch.
inline constexpr int chain_registers = 28;
inline constexpr int narrow_chain_registers = 48;
inline constexpr int byte_chain_registers = 64;
inline constexpr int max_chain_registers = 64;
inline constexpr int least_chain_rows = 4;
// Wider windows, or more shared memory for their rows, leave too little of a tile or of an SM.
inline constexpr int max_chain_radius = 3;
inline constexpr int max_exchange_bytes = 16 << 10;
// The most pixels that tiles hold for each one that they own...
inline constexpr double max_chain_overlap = 2;
// ...and the most taps that they compute in the time that each byte of a pixel takes to move.
inline constexpr double hidden_taps_per_byte = 11.5;
// Where all tiles hold no more than this, a launch costs more than their overlap does.
inline constexpr index_t small_chain_pixels = 1 << 21;
// Fewer columns would make shuffles a third of the work.
inline constexpr int least_step_cols = 4;
// The rows that get their sides at once; registers bound it.
inline constexpr int widened_rows = 4;
}  // namespace furrow::detail::tuning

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
        split_(max(size_ + each.lead() - each.size(), each.run - 1) + each.margin),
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
    int const first = max(is_last ? split_ : origin + each.margin, from_);
    int const end = min(is_last ? size_ : min(origin + each.margin + each.owned(), split_), to_);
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

// What a chain asks of a thread, and so whether it runs in one kernel and in what shape.

namespace furrow::detail::inline FURROW_MODE {

struct chain_needs {
  bool has_windows_only = true;
  int row_margin = 0;  // along the longest path
  int col_stages = 0;  // on it, that read other columns
  int row_radius = 0;  // these are the greatest of any stage
  int col_radius = 0;
  int widest = 0;     // bytes of an element
  int exchanged = 0;  // bytes of a column that a warp needs from the one above
  int words = 0;      // registers for each pixel

  // Both at once.
  constexpr chain_needs operator+(chain_needs const& other) const {
    return {has_windows_only && other.has_windows_only,
            max(row_margin, other.row_margin),
            max(col_stages, other.col_stages),
            max(row_radius, other.row_radius),
            max(col_radius, other.col_radius),
            max(widest, other.widest),
            max(exchanged, other.exchanged),
            words + other.words};
  }

  // These, and then values of such sizes in the place of what is held.
  [[nodiscard]] constexpr chain_needs giving(std::initializer_list<int> sizes) const {
    chain_needs made = *this;
    int given = 0;
    for (int const size : sizes) {
      made.widest = max(made.widest, size);
      given += ceil_div(size, 4);
    }
    made.words = max(words, given);
    return made;
  }
};

// Of a leaf, or of a source.
template <class Of>
inline constexpr chain_needs needs_of{};

template <class T>
inline constexpr chain_needs needs_of<plane<T>> = chain_needs{}.giving({size_of<T>});

template <class T>
inline constexpr chain_needs needs_of<stack<T>> = needs_of<plane<T>>;

template <int Rank, class F, class... Ts>
inline constexpr chain_needs needs_of<source<Rank, F, Ts...>> = (needs_of<leaf_t<Ts>> + ...);

template <class... Pixels>
constexpr chain_needs with_window(chain_needs input,
                                  std::type_identity<tuple<Pixels...>> /*members*/, int row_radius,
                                  int col_radius) {
  chain_needs made = input.giving({size_of<Pixels>...});
  made.row_margin += row_radius;
  made.col_stages += col_radius != 0 ? 1 : 0;
  made.row_radius = max(made.row_radius, row_radius);
  made.col_radius = max(made.col_radius, col_radius);
  made.exchanged = max(made.exchanged, row_radius * size_of<Pixels>...);
  return made;
}

template <class T>
inline constexpr int held_bytes = size_of<T>;
template <>
inline constexpr int held_bytes<void> = 0;

template <class T, class Source, class Reach, class F>
inline constexpr chain_needs needs_of<lazy_stencil<T, Source, Reach, F>> =
    chain_needs{.has_windows_only = false};

template <class T, class Source, int RowR, int ColR, class F>
inline constexpr chain_needs needs_of<lazy_stencil<T, Source, fixed_reach<RowR, ColR>, F>> =
    detail::with_window(needs_of<Source>, std::type_identity<typename value_types<Source>::type>{},
                        RowR, ColR)
        .giving({held_bytes<T>});

struct chain_plan {
  int patch_rows = 0;  // 0 if the chain does not fit a thread
  int patch_cols = 0;
  int exchange_bytes = 0;  // of shared memory, for one exchange of rows
  int registers = 0;       // for a patch with its surroundings
};

// A patch's row is one vector if it can be, and longer than a mirror reaches.
constexpr int chain_cols(chain_needs const& needs, int least_cols) {
  int const in_vector = min(vector_bytes / max(needs.widest, 1), tuning::max_patch_side);
  return 1 << ceil_log2(max(in_vector, least_cols, needs.col_radius + 1));
}

// For a patch of about `registers`, whose rows come in groups of `row_unit`.
constexpr chain_plan plan_patch(chain_needs const& needs, int cols, int registers,
                                int row_unit = 1) {
  int const words = max(needs.words, 1);
  int const rows = max(registers / (cols * words) / row_unit * row_unit, tuning::least_chain_rows);
  int const exchange_bytes = 2 * block_size * cols * needs.exchanged;
  static_assert(tuning::least_chain_rows > tuning::max_chain_radius);
  if (!needs.has_windows_only || needs.widest > vector_bytes ||
      max(needs.row_radius, needs.col_radius) > tuning::max_chain_radius ||
      rows * cols * words > tuning::max_chain_registers ||
      exchange_bytes > tuning::max_exchange_bytes) {
    return {};
  }
  return {rows, cols, exchange_bytes,
          (rows + 2 * needs.row_radius) * (cols + 2 * needs.col_radius) * words};
}

constexpr chain_plan plan_chain(chain_needs const& needs) {
  int const cols = chain_cols(needs, 2);
  if (cols != tuning::max_patch_side) return plan_patch(needs, cols, tuning::chain_registers);
  return plan_patch(
      needs, cols,
      needs.widest == 1 ? tuning::byte_chain_registers : tuning::narrow_chain_registers);
}

constexpr chain_plan plan_steps(chain_needs const& needs, int registers) {
  return plan_patch(needs, chain_cols(needs, tuning::least_step_cols), registers,
                    tuning::widened_rows);
}

// The overlap of tiles up to which a chain is faster in one kernel than in several. Stencils of
// bytes are bound by their instructions even as separate calls, so two of them into memory gain
// only the launch that they save.
constexpr double paying_overlap(chain_needs const& needs, index_t pixels, bool stores,
                                index_t few_pixels) {
  int const taps = (2 * needs.row_radius + 1) * (2 * needs.col_radius + 1);
  double const hidden = stores && needs.widest == 1 && needs.col_stages > 1
                            ? 1
                            : tuning::hidden_taps_per_byte * max(needs.widest, 1) / taps;
  return min(tuning::max_chain_overlap, hidden) +
         static_cast<double>(few_pixels) / static_cast<double>(max<index_t>(pixels, 1));
}

}  // namespace furrow::detail::inline FURROW_MODE
