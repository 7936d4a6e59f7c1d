// Moves the tiles of wide filters to and from shared memory. They hold channels, already converted
// to what the filter computes in. A lane takes one channel at a time, so alignment plays no part.
#pragma once

#include <cuda_runtime.h>

#include <furrow/filter/detail/filter_batch.hpp>
#include <furrow/kernel/async_copy.cuh>
#include <furrow/kernel/block.cuh>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

// Some channels of an image, which may lie outside it: of each of `rows` rows, `width` channels that
// lie `step` apart.
struct channel_rect {
  index_t row;
  index_t channel;  // counted through a row
  int rows;
  int width;
  int step = 1;
};

// The same addresses, of which the compiler no longer knows how they came about. It would otherwise
// compute them afresh for every access under a condition, rather than add a constant.
template <class T>
__device__ __forceinline__ T* settled_in_shared(T* address) {
  auto offset = static_cast<unsigned>(__cvta_generic_to_shared(address));
  asm volatile("" : "+r"(offset));
  return static_cast<T*>(__cvta_shared_to_generic(offset));
}

template <class T>
__device__ __forceinline__ T* settled_in_global(T* address) {
  std::size_t offset = __cvta_generic_to_global(address);
  asm volatile("" : "+l"(offset));
  return static_cast<T*>(__cvta_global_to_generic(offset));
}

// The conversion for sums.
template <class Real>
struct to_real {
  template <class X>
  FURROW_HOST_DEVICE Real operator()(X channel) const {
    return static_cast<Real>(detail::as_builtin(channel));
  }
};

// Words that lie Stride apart, in up to 256 rows that lie `pitch` apart. The warps take the rows in
// turn, and a lane has Rows x Cols loads under way.
template <class Word, int Rows, int Cols, int Stride = 1>
struct channel_tile {
  Word* words;
  int pitch;

  // The tile is complete after await_async_copies and a barrier.
  template <class T, class Convert>
  __device__ __forceinline__ void start_load(bordered_image<T> const& image,
                                             channel_rect const& part, Convert convert) const {
    constexpr int count = channel_count<T>;
    // Lane j finds the warp's j-th row. One of the constant is first read as the image's first.
    int const rows = (part.rows - uniform_warp_id() + warps_per_block - 1) / warps_per_block;
    index_t row = 0;
    if (lane_id() < rows) {
      row = map_index(part.row + tile_row(lane_id()), image.shape().rows, image.mode.rows);
    }
    unsigned const all_rows = __ballot_sync(all_lanes, lane_id() < rows);
    unsigned const constant_rows = __ballot_sync(all_lanes, row == no_pixel);
    warp_rows const mine{image.leaf().offset(greater<index_t>(row, 0)), rows};
    auto const* const channels = detail::channels_in(image.leaf(), 0);

    // The columns [first, last) of the tile lie in the image.
    auto const columns_before = [&](index_t channel) {
      auto const distance = clamped(channel - part.channel, 0, part.width * part.step);
      return ceil_div(static_cast<int>(distance), part.step);
    };
    int const first = columns_before(0);
    int const last = columns_before(image.shape().cols * count);
#pragma unroll 1
    for (int col = first; col < last; col += Cols * warp_size) {
      int const own = col + lane_id();
      copy_columns<Cols>(mine, channels + part.channel + own * part.step, part.step, own,
                         last - own, convert);
    }

    int const beyond = part.width - (last - first);
#pragma unroll 1
    for (int done = 0; done < beyond; done += warp_size) {
      int const i = done + lane_id();
      int const col = i < first ? i : i + last - first;
      auto const [pixel, channel] = place_of<count>(part.channel + col * part.step);
      index_t const mapped = map_index(pixel, image.shape().cols, image.mode.cols);
      copy_columns<1>(mine, channels + mapped * count + channel, 0, col,
                      i < beyond && mapped != no_pixel ? 1 : 0, convert);
      if (i < beyond && mapped == no_pixel) {
        fill_column(all_rows, col,
                    convert(detail::channel_of(image.outside, channel)));
      }
    }

    if (constant_rows == 0) return;
    await_async_copies();
    __syncwarp();
#pragma unroll 1
    for (int col = lane_id(); col < part.width; col += warp_size) {
      int const channel = place_of<count>(part.channel + col * part.step).channel;
      fill_column(constant_rows, col, convert(detail::channel_of(image.outside, channel)));
    }
  }

 private:
  struct warp_rows {
    index_t offset;  // in the image, of the row that this lane has found
    int count;
  };

  struct channel_place {
    index_t pixel;
    int channel;
  };

  // Of any channel of a row, also before its first.
  template <int Count>
  __device__ static channel_place place_of(index_t channel) {
    index_t const pixel = (channel < 0 ? channel - (Count - 1) : channel) / Count;
    return {pixel, static_cast<int>(channel - pixel * Count)};
  }

  __device__ static int tile_row(int j) { return j * warps_per_block + warp_id(); }

  // Copies Count columns, a warp's width apart, as far as they lie less than `left` from `col`. The
  // first starts at `from` in the image's first row.
  template <int Count, class X, class Convert>
  __device__ __forceinline__ void copy_columns(warp_rows const& rows, X const* from, int step,
                                               int col, int left, Convert convert) const {
    constexpr bool only_copies = std::is_same_v<Convert, to_real<Word>> && std::is_same_v<X, Word>;
    Word* const to = detail::settled_in_shared(words + warp_id() * pitch + col * Stride);
    from = detail::settled_in_global(from);
    int const apart = warps_per_block * pitch;
    auto const in_row = [&](int j) {
      return detail::settled_in_global(detail::advance_bytes(from, __shfl_sync(all_lanes, rows.offset, j)));
    };

    if constexpr (only_copies) {
#pragma unroll 1
      for (int j = 0; j < rows.count; ++j) {
        X const* const row = in_row(j);
        Word* const words_of_row = detail::settled_in_shared(to + j * apart);
#pragma unroll
        for (int c = 0; c < Count * warp_size; c += warp_size) {
          if (c < left) detail::async_copy_element(words_of_row + c * Stride, row + c * step);
        }
      }
    } else {
      // A lane repeats its last row and its last column, which costs less than a test for each.
      int const last_col = (left - 1) & -warp_size;
#pragma unroll 1
      for (int top = 0; top < rows.count; top += Rows) {
        X const* rows_from[Rows];
#pragma unroll
        for (int r = 0; r < Rows; ++r) rows_from[r] = in_row(lesser(top + r, rows.count - 1));
        if (left <= 0) continue;
        X held[Rows][Count];
#pragma unroll
        for (int i = 0; i < Rows * Count; ++i) {
          int const c = lesser(i % Count * warp_size, last_col);
          held[i / Count][i % Count] = rows_from[i / Count][static_cast<unsigned>(c * step)];
        }
#pragma unroll
        for (int r = 0; r < Rows; ++r) {
          Word* const words_of_row =
              detail::settled_in_shared(to + lesser(top + r, rows.count - 1) * apart);
#pragma unroll
          for (int c = 0; c < Count; ++c) {
            words_of_row[lesser(c * warp_size, last_col) * Stride] = convert(held[r][c]);
          }
        }
      }
    }
  }

  // In the warp's rows whose bits are set.
  __device__ void fill_column(unsigned rows, int col, Word value) const {
#pragma unroll 1
    for (; rows != 0; rows &= rows - 1) {
      words[tile_row(__ffs(static_cast<int>(rows)) - 1) * pitch + col * Stride] = value;
    }
  }
};

// Stores value(i), for each i in [0, Count), down a column of channels from `at`, as far as it lies
// in `size`.
template <int Count, class Out, class Value>
__device__ __forceinline__ void store_column(plane<Out> const& out, shape2 size, index2 at,
                                             Value value) {
  if (at.col >= size.cols) return;
  auto const rows = static_cast<int>(clamped(size.rows - at.row, 0, Count));
  auto* to = detail::settled_in_global(detail::channels_in(out, at.row) + at.col);
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    auto const stored = value(i);
    if (i < rows) *to = stored;
    to = detail::settled_in_global(detail::advance_bytes(to, out.pitch));
  }
}

// Lanes as lines along which a filter works: each is one channel of one row, or of one column. With
// three channels, two lanes have none, and repeat the first two.
template <int Channels>
struct lane_lines {
  static constexpr int pixels = warp_size / Channels;

  [[nodiscard]] __device__ static bool has_line() { return lane_id() < pixels * Channels; }
  [[nodiscard]] __device__ static int pixel() { return lane_id() / Channels % pixels; }
  [[nodiscard]] __device__ static int channel() { return lane_id() % Channels; }

  // For rows of so many pixels in shared memory, at which each line starts in a bank of its own.
  FURROW_HOST_DEVICE static constexpr int pitch(int cols) {
    return round_up(cols * Channels, warp_size) + Channels;
  }

  // Each warp has the next Count values of every line. Stores the lines as rows from `corner`, as
  // far as they lie in `size`, by way of `room` for that many rows. Is a barrier.
  template <class Word, int Count, class Out, class Convert>
  __device__ __forceinline__ static void store_as_rows(Word const (&values)[Count], Word* room,
                                                       plane<Out> const& out, shape2 size,
                                                       index2 corner, Convert convert) {
    constexpr int cols = warps_per_block * Count;
    Word* const mine = room + pixel() * pitch(cols) + warp_id() * Count * Channels + channel();
    if (has_line()) {
#pragma unroll
      for (int i = 0; i < Count; ++i) mine[i * Channels] = values[i];
    }
    __syncthreads();

    auto const rows = static_cast<int>(lesser<index_t>(size.rows - corner.row, pixels));
    auto const width = static_cast<int>(lesser<index_t>(size.cols - corner.col, cols)) * Channels;
    // A warp takes a part of a row at a time, since the rows may be fewer than the warps.
#pragma unroll 1
    for (int part = warp_id(); part < rows * Channels; part += warps_per_block) {
      int const row = part / Channels;
      int const first = part % Channels * cols + lane_id();
      Word const* const from = detail::settled_in_shared(room + row * pitch(cols) + first);
      auto* const to = detail::settled_in_global(detail::channels_in(out, corner.row + row) + corner.col * Channels + first);
#pragma unroll
      for (int i = 0; i < cols; i += warp_size) {
        if (first + i < width) to[i] = convert(from[i]);
      }
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
