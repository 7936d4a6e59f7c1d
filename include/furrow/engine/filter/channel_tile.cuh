// Loads a wide filter's tile into shared memory, converting each channel to the filter's own type.
// Adjacent lanes load adjacent channels, so loads are coalesced at any alignment. A warp maps all
// its rows through the border at once, one per lane, and then passes their offsets by shuffle.
#pragma once

#include <furrow/block/async_copy.cuh>
#include <furrow/engine/filter/batch.hpp>

namespace furrow::detail::inline FURROW_MODE {

// A rectangle of `rows` x `width` channels, which lie `step` apart. It may leave the image.
struct channel_rect {
  index_t row;
  index_t channel;  // the first, counted from the start of the row
  int rows;
  int width;
  int step = 1;
};

// The columns [first, last) of a channel_rect.
struct tile_columns {
  int first;
  int last;
};

template <class T>
__device__ tile_columns columns_inside(bordered_plane<T> const& image, channel_rect const& part) {
  auto const columns_before = [&](index_t channel) {
    auto const distance = clamp(channel - part.channel, 0, part.width * part.step);
    return ceil_div(static_cast<int>(distance), part.step);
  };
  return {columns_before(0), columns_before(image.shape().cols * channel_count<T>)};
}

// The conversion of a channel for weighted sums.
template <class Real>
struct to_real {
  template <class X>
  FURROW_HOST_DEVICE Real operator()(X channel) const {
    return static_cast<Real>(detail::as_builtin(channel));
  }
};

// A tile of 8 to 256 rows, `pitch` words apart, whose elements lie Stride words apart. Warps take
// the rows in turn, and each lane keeps Rows x Cols loads in flight.
template <class Word, int Rows, int Cols, int Stride = 1>
struct channel_tile {
  Word* words;
  int pitch;

  // The tile is complete after wait_for_async_copies and a barrier.
  template <class T, class Convert>
  __device__ __forceinline__ void start_load(bordered_plane<T> const& image,
                                             channel_rect const& part, Convert convert) const {
    start_load(image, part, detail::columns_inside(image, part), convert);
  }

  template <class T, class Convert>
  __device__ __forceinline__ void start_load(bordered_plane<T> const& image,
                                             channel_rect const& part, tile_columns inside,
                                             Convert convert) const {
    // Lane j maps the warp's j-th row. A row of the constant border is first loaded from row 0.
    int const count = part.rows % warps_per_block == 0
                          ? part.rows / warps_per_block
                          : (part.rows - uniform_warp_id() + warps_per_block - 1) / warps_per_block;
    index_t const row = map_index(part.row + tile_row(min(lane_id(), count - 1)),
                                  image.shape().rows, image.mode.rows);
    warp_rows const rows{image.leaf().offset(max<index_t>(row, 0)), count};
    auto const* const first = detail::channels_in(image.leaf(), 0) + part.channel;

    int col = inside.first;
#pragma unroll 1
    for (; inside.last - col >= (Cols - 1) * warp_size; col += Cols * warp_size) {
      int const own = col + lane_id();
      copy_columns<Cols>(rows, first + own * part.step, part.step, own,
                         own + (Cols - 1) * warp_size < inside.last, convert);
    }
    // The remaining columns go one at a time, through the border.
    int const batched = min(col, inside.last) - inside.first;
#pragma unroll 1
    for (int done = 0; done < part.width - batched; done += warp_size) {
      int const i = done + lane_id();
      int const own = i < inside.first ? i : i + batched;
      index_t channel = part.channel + own * part.step;
      if (own < part.width && (own < inside.first || own >= inside.last)) {
        channel = map_channel(image, channel);
        if (channel < 0) fill_column(image, part, own, count, all_lanes, convert);
      }
      copy_columns<1>(rows, first + (channel - part.channel), 0, own,
                      own < part.width && channel >= 0, convert);
    }

    unsigned const constant_rows = __ballot_sync(all_lanes, row == no_pixel);
    if (constant_rows == 0) return;
    wait_for_async_copies();
    __syncwarp();
#pragma unroll 1
    for (int own = lane_id(); own < part.width; own += warp_size) {
      fill_column(image, part, own, count, constant_rows, convert);
    }
  }

  // The vectorized path, for channels that need no conversion and a `pitch` of whole vectors.
  // Starts to copy the aligned vectors that cover `part`, and returns its offset in the first, in
  // words. Returns -1 if that is over `spare`, or they leave the image or exceed two per lane.
  template <class T>
  __device__ __forceinline__ int start_vectors(bordered_plane<T> const& image,
                                               channel_rect const& part, int spare) const {
    constexpr int length = vector_bytes / size_of<Word>;
    Word const* const corner = detail::channels_in(image.leaf(), part.row) + part.channel;
    int const skew = misalignment(corner, vector_bytes) / size_of<Word>;
    int const width = round_up(skew + part.width, length);

    if (skew > spare || width > 2 * warp_size * length || image.leaf().pitch % vector_bytes != 0 ||
        !is_inside(image, {part.row, part.channel - skew, part.rows, width})) {
      return -1;
    }
    copy_rows<length, 2>(corner - skew, image.leaf().pitch, part.rows, width);
    return skew;
  }

  // The same with scalar copies, at any alignment. Returns false unless `part` lies inside the
  // image and each lane has Cols - 1 or Cols words of a row.
  template <class T>
  __device__ __forceinline__ bool start_words(bordered_plane<T> const& image,
                                              channel_rect const& part) const {
    if (part.width < (Cols - 1) * warp_size || part.width > Cols * warp_size ||
        !is_inside(image, part))
      return false;
    copy_rows<1, Cols>(detail::channels_in(image.leaf(), part.row) + part.channel,
                       image.leaf().pitch, part.rows, part.width);
    return true;
  }

 private:
  struct warp_rows {
    index_t offset;  // in bytes, of the image row that this lane mapped
    int count;
  };

  struct channel_place {
    index_t pixel;
    int channel;
  };

  // Divides by Count, rounding down, since `channel` may be negative.
  template <int Count>
  __device__ static channel_place place_of(index_t channel) {
    index_t const pixel = (channel < 0 ? channel - (Count - 1) : channel) / Count;
    return {pixel, static_cast<int>(channel - pixel * Count)};
  }

  // map_index for a channel of a row. Negative where the border's constant applies.
  template <class T>
  __device__ static index_t map_channel(bordered_plane<T> const& image, index_t channel) {
    auto const place = place_of<channel_count<T>>(channel);
    return map_index(place.pixel, image.shape().cols, image.mode.cols) * channel_count<T> +
           place.channel;
  }

  template <class T>
  __device__ static bool is_inside(bordered_plane<T> const& image, channel_rect const& part) {
    return lies_within({part.row, part.channel, part.rows, part.width},
                       {image.shape().rows, image.shape().cols * channel_count<T>});
  }

  // Starts to copy rows of `width` words that need no border and no conversion. Each lane copies
  // Count packets of Length words per row, of which the last may lie past the end.
  template <int Length, int Count>
  __device__ __forceinline__ void copy_rows(Word const* corner, index_t from_pitch, int rows,
                                            int width) const {
    constexpr int apart = warp_size * Length;
    int const col = lane_id() * Length;
    Word const* from = detail::advance_bytes(corner + col, warp_id() * from_pitch);
    Word* to = words + warp_id() * pitch + col;
    bool const has_last = col + (Count - 1) * apart < width;
#pragma unroll 1
    for (int row = uniform_warp_id(); row < rows; row += warps_per_block) {
      to = detail::opaque_shared_pointer(to);
#pragma unroll
      for (int c = 0; c < Count; ++c) {
        if (c < Count - 1 || has_last)
          async_copy_word<Length * size_of<Word>>(to + c * apart, from + c * apart);
      }
      from = detail::advance_bytes(from, warps_per_block * from_pitch);
      to += warps_per_block * pitch;
    }
  }

  __device__ static int tile_row(int j) { return j * warps_per_block + warp_id(); }

  // Copies the Count columns col, col + warp_size, ..., the last only if `has_last`. `from` points
  // at the first column in the image's row 0.
  template <int Count, class X, class Convert>
  __device__ __forceinline__ void copy_columns(warp_rows const& rows, X const* from, int step,
                                               int col, bool has_last, Convert convert) const {
    constexpr bool only_copies = std::is_same_v<Convert, to_real<Word>> && std::is_same_v<X, Word>;
    Word* const to = detail::opaque_shared_pointer(words + warp_id() * pitch + col * Stride);
    from = detail::opaque_global_pointer(from);
    // Past the end, a lane repeats its last row or its first column, so loads need no predicate.
    int const last = has_last ? (Count - 1) * warp_size : 0;
    auto const column = [&](int c) { return c == Count - 1 ? last : c * warp_size; };

#pragma unroll 1
    for (int top = 0; top < rows.count; top += Rows) {
      X const* rows_from[Rows];
      Word* rows_to[Rows];
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        int const j = min(top + r, rows.count - 1);
        rows_from[r] = detail::advance_bytes(from, __shfl_sync(all_lanes, rows.offset, j));
        rows_to[r] = detail::opaque_shared_pointer(to + j * warps_per_block * pitch);
      }
      if (Count == 1 && !has_last) continue;

      auto const each = [&](auto visit) {
#pragma unroll
        for (int i = 0; i < Rows * Count; ++i) {
          int const c = column(i % Count);
          visit(i, rows_from[i / Count] + c * step, rows_to[i / Count] + c * Stride);
        }
      };
      if constexpr (only_copies) {
        // Two asynchronous copies to one word race, even from one lane, so skip the repeats.
        each([&](int i, X const* source, Word* word) {
          bool const is_new = top + i / Count < rows.count && (has_last || i % Count < Count - 1);
          if (is_new) detail::async_copy_element(word, source);
        });
      } else {
        X held[Rows * Count];
        each([&](int i, X const* source, Word* /*word*/) { held[i] = *source; });
        each([&](int i, X const* /*source*/, Word* word) { *word = convert(held[i]); });
      }
    }
  }

  // Writes the border's constant to each of the warp's `count` rows whose bit is set in `rows`.
  template <class T, class Convert>
  __device__ void fill_column(bordered_plane<T> const& image, channel_rect const& part, int col,
                              int count, unsigned rows, Convert convert) const {
    int const channel = place_of<channel_count<T>>(part.channel + col * part.step).channel;
    Word const value = convert(detail::channel_of(image.outside, channel));
#pragma unroll 1
    for (int j = 0; j < count; ++j) {
      if ((rows >> j & 1U) != 0) words[tile_row(j) * pitch + col * Stride] = value;
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
