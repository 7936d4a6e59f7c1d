// Small windows over pixels of several channels. A patch of such pixels would need too many
// registers, so here a thread computes single channels, from a halo tile of whole pixels.
#pragma once

#include <furrow/block/patch.cuh>
#include <furrow/block/shared_tile.cuh>
#include <furrow/engine/filter/channel_tile.cuh>
#include <furrow/engine/filter/channel_writer.cuh>
#include <furrow/engine/stencil/geometry.hpp>
#include <furrow/expr/stencil_source.hpp>

namespace furrow::detail::tuning {
// The bytes in one channel's column of a tile, which make the tile about 16 KiB.
inline constexpr int channel_tile_column_bytes = 64;
// The rows that a thread unrolls. More share more loads, but a costly function would then overflow
// the instruction cache.
inline constexpr int channel_strip_rows = 16;
inline constexpr int costly_channel_strip_rows = 8;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

struct channel_memory;  // the tag of its dynamic shared memory

// A thread takes one channel down a column. F is a function of that channel's neighbours.
template <class T, class Out, int R, class F>
struct channel_kernel {
  using channel = channel_t<T>;
  static constexpr int blocks_per_sm = traits_of<F>.cost > tuning::roomy_patch_cost ||
                                               sizeof(channel) > 4
                                           ? tuning::patch_blocks / 2
                                           : tuning::patch_blocks -
                                                 (R > tuning::roomy_patch_radius ? 1 : 0);

  plane_sink<stack<Out>> sink;
  filter_batch<T> batch;
  F f;
  layer_tiles tiles{batch.size_in_channels(), {rows, block_size}};

  static constexpr int shared_bytes() { return (rows + 2 * R) * pitch; }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (!tiles.has(grid.tile())) return;
    index3 const corner = tiles.corner(grid.tile());
    bordered_plane<T> const image = batch.layer(corner.layer);
    index2 const first{image.region.row + corner.row, image.region.col + corner.col / count};
    T const* const reached =
        shared_tile<T>{dynamic_shared<T, channel_memory>(), row_packets}.load_around(
            image, first, rows, cols, fixed_reach<R, R>{}.bounds());
    auto const* const mine =
        reinterpret_cast<channel const*>(reached + R) + corner.col % count + thread_id();

    if (corner.col + thread_id() >= batch.size_in_channels().cols) return;
    channel_writer out(sink, corner.layer, image.region.rows);
    auto* to = out.place(corner.row, corner.col + thread_id());
    auto const height = static_cast<int>(min<index_t>(image.region.rows - corner.row, rows));
#pragma unroll 1
    for (int top = 0; top < height; top += strip) {
      channel_t<Out> values[strip];
      compute_strip(detail::advance_bytes(mine, (R + top) * pitch), values);
      detail::put_column<strip>(out, to, height - top, [&](int i) { return values[i]; });
      to = out.below(to, strip);
    }
  }

 private:
  static constexpr int count = channel_count<T>;
  static constexpr int rows = tuning::channel_tile_column_bytes / size_of<channel>;
  static constexpr int strip = min(rows, traits_of<F>.cost > tuning::roomy_word_patch_cost
                                             ? tuning::costly_channel_strip_rows
                                             : tuning::channel_strip_rows);
  // A block's channels may start and end within a pixel.
  static constexpr int cols = ceil_div(block_size + count - 1, count);
  static constexpr int length = tile_packet_length<T>;
  static constexpr int row_packets = ceil_div(cols + 2 * R + length - 1, length);
  static constexpr int pitch = row_packets * length * size_of<T>;

  __device__ __forceinline__ void compute_strip(channel const* first,
                                                channel_t<Out> (&values)[strip]) const {
    constexpr bool turned = traits_of<F>.shares_columns;
    auto const in_tile = neighbours<channel>(
        {}, first, turned ? byte_strides(size_of<T>, pitch) : byte_strides(pitch, size_of<T>));
    held_pixels<channel, fixed_reach<R, R>, turned ? 1 : strip, turned ? strip : 1> held;
#pragma unroll
    for (int i = 0; i < strip; ++i) {
      int const y = turned ? 0 : i;
      int const x = turned ? i : 0;
      held.set_new(y, x, in_tile);
      values[i] = f(held.around({}, y, x));
    }
  }
};

// For a function that takes byte_pairs, and so computes two bytes with each instruction. A thread
// takes eight consecutive channels of eight rows.
template <class T, class Out, int R, class F>
struct channel_pairs_kernel {
  static constexpr int blocks_per_sm = tuning::patch_blocks - 1;

  plane_sink<stack<Out>> sink;
  filter_batch<T> batch;
  F f;
  layer_tiles tiles{batch.size(), {rows, cols}};

  static constexpr int shared_bytes() { return (rows + 2 * R) * pitch; }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (!tiles.has(grid.tile())) return;
    index3 const corner = tiles.corner(grid.tile());
    bordered_plane<T> const image = batch.layer(corner.layer);
    shared_tile<T> const tile{dynamic_shared<T, channel_memory>(), (cols + 2 * margin) / length};
    index2 const origin{image.region.row + corner.row - R, image.region.col + corner.col - margin};
    constexpr int wide = cols + 2 * margin;
    if (!tile.template load_inner<rows + 2 * R, wide, wide, margin - R>(image, origin)) {
      tile.load(image, origin, rows + 2 * R, margin - R, margin + cols + R);
    }

    int const top = warp_id() * side;
    int const first = lane_id() * side;
    auto const left =
        static_cast<int>(min<index_t>(image.region.cols - corner.col, cols)) * count - first;
    if (left <= 0) return;
    auto const* const mine =
        dynamic_shared<std::uint8_t, channel_memory>() + (R + top) * pitch + margin * count + first;
    packet<channel_t<Out>, side> values[side];
#pragma unroll
    for (int y = 0; y < side; ++y) {
      detail::compute_pairs(f, mine + y * pitch, pitch, count,
                            [&](int x, auto value) { values[y].set(x, value); });
    }

    channel_writer const out(sink, corner.layer, image.region.rows);
#pragma unroll
    for (int y = 0; y < side; ++y) {
      if (corner.row + top + y >= image.region.rows) break;
      auto* const to = out.place(corner.row + top + y, corner.col * count + first);
      if (left >= side) {
        values[y].store(to);
        continue;
      }
#pragma unroll
      for (int x = 0; x < side; ++x) {
        if (x < left) to[x] = values[y][x];
      }
    }
  }

 private:
  static constexpr int count = channel_count<T>;
  static constexpr int side = byte_pairs::row_bytes;
  static constexpr int length = tile_packet_length<T>;
  static constexpr int rows = warps_per_block * side;
  static constexpr int cols = warp_size * side / count / length * length;
  static constexpr int margin = round_up(R, length);
  static constexpr int pitch = (cols + 2 * margin) * count;
};

template <class T, class Out, int R, class F>
using channel_body =
    std::conditional_t<traits_of<F>.reads == pixel_reads::byte_pairs && sizeof(channel_t<Out>) == 1,
                       channel_pairs_kernel<T, Out, R, F>, channel_kernel<T, Out, R, F>>;

}  // namespace furrow::detail::inline FURROW_MODE
