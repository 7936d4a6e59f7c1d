// How the kernels that fuse several stencils divide an image. Pure functions, tested without a GPU.
//
// A chain is a sequence of stencils, each of which reads the results of the one before. Its tile
// lies in a block's registers: a warp holds some rows, and each lane some columns of those. Each
// stencil invalidates the tile's outermost pixels, so tiles overlap. A tile owns, and writes, only
// the part inside its margin.
//
// Each axis is treated as a circle, on which the image's end meets its start. The first and the
// last tile are placed so that this image edge falls between two threads. Every thread then holds
// consecutive real pixels: a wrapping border comes from the neighbouring thread like any other
// halo, and every other border is a copy between a thread's own registers.
#pragma once

#include <furrow/engine/stencil/geometry.hpp>
#include <furrow/expr/stencil_source.hpp>

namespace furrow::detail::tuning {
// The registers for a thread's patch without its halo: for pixels of over 2 bytes, of 2, and of 1.
// Small pixels are bound by instructions rather than loads, and gain more from a taller patch.
inline constexpr int chain_registers = 28;
inline constexpr int narrow_chain_registers = 48;
inline constexpr int byte_chain_registers = 64;
// A chain is not fused if a patch of the fewest rows takes more registers than this.
inline constexpr int max_chain_registers = 64;
inline constexpr int least_chain_rows = 4;
// A larger radius leaves too little of a tile, and more shared memory too few blocks per SM.
inline constexpr int max_chain_radius = 3;
inline constexpr int max_exchange_bytes = 16 << 10;
// The highest overlap: the pixels that tiles hold for each one that they own.
inline constexpr double max_chain_overlap = 2;
// The taps that the GPU computes in the time that it takes to move one byte of a pixel.
inline constexpr double hidden_taps_per_byte = 11.5;
// Up to this many pixels in all tiles, a launch costs more than any overlap. The limit is lower in
// a batch, where nearly all tiles lie at an edge and take longer.
inline constexpr index_t small_chain_pixels = 1 << 21;
inline constexpr index_t small_batch_chain_pixels = 1 << 19;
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
class chain_axis {
 public:
  // Covers [first, first + count) of `size` pixels. Requires count > 0 and each.fits(size).
  constexpr chain_axis(axis_shape each, index_t size, index_t first, index_t count)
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

struct chain_shape {
  axis_shape rows;
  axis_shape cols;
};

FURROW_HOST_DEVICE constexpr chain_shape make_chain_shape(int patch_rows, int patch_cols,
                                                          int row_margin, int col_margin) {
  return {{patch_rows, warps_per_block, row_margin},
          {patch_cols, warp_size, round_up(col_margin, patch_cols)}};
}

// The tiles that cover a region. Every layer has the same.
template <int Rank>
struct chain_tiling {
  chain_axis rows;
  chain_axis cols;
  part_t<Rank> region;
  through_layers<Rank> tile_rows;

  constexpr chain_tiling(chain_shape const& each, shape_t<Rank> image, part_t<Rank> part)
      : rows(each.rows, image.rows, part.row, part.rows),
        cols(each.cols, image.cols, part.col, part.cols),
        region(part),
        tile_rows(rows.tiles()) {}

  [[nodiscard]] constexpr shape2 tiles() const {
    return tiles_of_layers(layers_of(size_of_part(region)), {rows.tiles(), cols.tiles()});
  }
};

// Whether the tiles that cover `region` hold at most `most` times its pixels, or else at most
// `few_pixels` in all, where launches cost more than idle threads.
template <class Shape, class Part>
constexpr bool overlap_is_within(chain_shape const& each, Shape image, Part region, double most,
                                 index_t few_pixels = tuning::small_chain_pixels) {
  auto const wanted = size_of_part(region);
  if (count_of(wanted) == 0 || !each.rows.fits(image.rows) || !each.cols.fits(image.cols))
    return false;
  shape2 const tiles = chain_tiling<2>(each, face(image), face(region)).tiles();
  index_t const held =
      layers_of(wanted) * tiles.rows * each.rows.size() * tiles.cols * each.cols.size();
  return held <= few_pixels ||
         static_cast<double>(held) <= most * static_cast<double>(count_of(wanted));
}

// The resources that a chain needs, which decide whether it is fused and with what patch.
struct chain_needs {
  bool has_windows_only = true;
  int row_margin = 0;  // the sum of the row radii along the longest path
  int col_stages = 0;  // the stencils on that path that read other columns
  int row_radius = 0;  // this and the next three are maxima over the stages
  int col_radius = 0;
  int widest = 0;     // bytes of an element
  int exchanged = 0;  // bytes per column that a warp reads from the warp above
  int words = 0;      // registers for each pixel

  // The needs of two leaves that are held at the same time.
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

  // The needs once values of these sizes in bytes have replaced what is held.
  [[nodiscard]] constexpr chain_needs with_values(std::initializer_list<int> sizes) const {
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
inline constexpr chain_needs needs_of<plane<T>> = chain_needs{}.with_values({size_of<T>});

template <class T>
inline constexpr chain_needs needs_of<stack<T>> = needs_of<plane<T>>;

template <int Rank, class F, class... Ts>
inline constexpr chain_needs needs_of<source<Rank, F, Ts...>> = (needs_of<leaf_t<Ts>> + ...);

template <class... Pixels>
constexpr chain_needs with_window(chain_needs input,
                                  std::type_identity<tuple<Pixels...>> /*members*/, int row_radius,
                                  int col_radius) {
  chain_needs made = input.with_values({size_of<Pixels>...});
  made.row_margin += row_radius;
  made.col_stages += col_radius != 0 ? 1 : 0;
  made.row_radius = max(made.row_radius, row_radius);
  made.col_radius = max(made.col_radius, col_radius);
  made.exchanged = max(made.exchanged, row_radius * size_of<Pixels>...);
  return made;
}

template <class T>
inline constexpr int result_bytes = size_of<T>;
template <>
inline constexpr int result_bytes<void> = 0;

template <class T, class Source, class Reach, class F>
inline constexpr chain_needs needs_of<lazy_stencil<T, Source, Reach, F>> =
    chain_needs{.has_windows_only = false};

template <class T, class Source, int RowR, int ColR, class F>
inline constexpr chain_needs needs_of<lazy_stencil<T, Source, fixed_reach<RowR, ColR>, F>> =
    detail::with_window(needs_of<Source>, std::type_identity<typename value_types<Source>::type>{},
                        RowR, ColR)
        .with_values({result_bytes<T>});

struct chain_plan {
  int patch_rows = 0;  // 0 if the chain does not fit a thread
  int patch_cols = 0;
  int exchange_bytes = 0;  // of shared memory, for one exchange of rows
  int registers = 0;       // for a patch with its halo
};

// The columns of a patch: one vectorized access if possible, and more than the radius, so that a
// mirrored border stays within the thread.
constexpr int chain_cols(chain_needs const& needs, int least_cols) {
  int const in_vector = min(vector_bytes / max(needs.widest, 1), tuning::max_patch_side);
  return 1 << ceil_log2(max(in_vector, least_cols, needs.col_radius + 1));
}

// Plans a patch of about `registers` registers, whose height is a multiple of `row_unit`.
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

// The overlap up to which one fused kernel beats separate ones. Stencils of bytes are bound by
// instructions even when separate, so fusing two that end in memory saves only a launch.
constexpr double break_even_overlap(chain_needs const& needs, index_t pixels, bool stores,
                                    index_t few_pixels) {
  int const taps = (2 * needs.row_radius + 1) * (2 * needs.col_radius + 1);
  double const hidden = stores && needs.widest == 1 && needs.col_stages > 1
                            ? 1
                            : tuning::hidden_taps_per_byte * max(needs.widest, 1) / taps;
  return min(tuning::max_chain_overlap, hidden) +
         static_cast<double>(few_pixels) / static_cast<double>(max<index_t>(pixels, 1));
}

}  // namespace furrow::detail::inline FURROW_MODE
