// One pass of sliding_window.hpp, from suffix and prefix scans in registers. Each lane reads a
// column of channels straight from global memory, coalesced, and each warp takes a segment of rows.
// The window of a segment's i-th row is
//
//   the segment from i on | whole segments | the rest | the first i rows a window further on
//                          └─ the same for every i ──┘
//
// Warps exchange their segments' totals through shared memory, and long windows read the totals of
// whole tiles from an earlier launch. So a window costs a few reads and joins at any length.
#pragma once

#include <furrow/engine/filter/channel_tile.cuh>
#include <furrow/engine/filter/channel_writer.cuh>
#include <furrow/engine/scratch.hpp>

namespace furrow::detail::tuning {
// Rows per segment, and blocks per SM for 4-byte words. Two segments must fit a thread's registers.
inline constexpr int sliding_segment_rows = 16;
inline constexpr int sliding_blocks = 4;
// The shortest window, in tiles, that gains from an extra launch to total each tile first.
inline constexpr index_t least_totalled_tiles = 3;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

template <class T, class Out, class Sink, class Op>
struct sliding_kernel {
  using word = typename Op::word;
  using lines = lane_lines<channel_count<T>>;
  static constexpr int blocks_per_sm = tuning::sliding_blocks * 4 / size_of<word>;
  static constexpr int segment = tuning::sliding_segment_rows;
  static constexpr int rows = warps_per_block * segment;

  Sink sink;  // transposed
  filter_batch<T> batch;
  Op op;
  index_t first;  // the offset of a window's first row
  index_t length;
  layer_tiles tiles{batch.size(), {rows, lines::pixels}};
  stack<word> tile_totals{};  // null, or one row per row of tiles
  bool only_totals = false;   // in the extra launch

  template <class Kernel>
  __device__ __forceinline__ void run(Kernel const& grid) const {
    if (!tiles.has(grid.tile())) return;
    index3 const corner = tiles.corner(grid.tile());
    bordered_plane<T> const image = batch.layer(corner.layer);
    column const in{
        image, op,
        map_index(image.region.col + min(corner.col + lines::pixel(), image.region.cols - 1),
                  image.shape().cols, image.mode.cols),
        image.region.row + first + corner.row};
    int const top = uniform_warp_id() * segment;

    word own[segment];
    in.read(own, top, segment);
    word common = Op::identity;
    if (length >= segment) {
#pragma unroll
      for (int i = segment - 2; i >= 0; --i) own[i] = Op::join(own[i], own[i + 1]);
      if (only_totals) return store_total(own[0], grid, corner);
      common = between(in, own[0], grid, corner);
    }
    word next[segment];
    in.read(next, top + max<index_t>(length, segment), segment - 1);
    if (length < segment) {
      join_short(own, next);
    } else {
#pragma unroll
      for (int i = 0; i < segment; ++i) {
        own[i] = Op::join(own[i], common);
        common = Op::join(common, next[i]);
      }
    }

    __shared__ word staging[lines::pixels * lines::pitch(rows)];
    channel_writer out(sink, corner.layer, image.region.cols);
    lines::put_as_rows(own, staging, out, {image.region.cols, image.region.rows},
                       {corner.col, corner.row},
                       [&](word joined) { return op.template result<channel_t<Out>>(joined); });
    out.close(grid.tile_number());
  }

 private:
  // A lane's column of channels, from image row `origin` on.
  struct column {
    bordered_plane<T> const& image;
    Op const& op;
    index_t col;
    index_t origin;

    // Reads `count` rows from `top`, and pads them with the identity.
    __device__ __forceinline__ void read(word (&to)[segment], index_t top, int count) const {
      auto const* from =
          detail::channels_in(image.leaf(), 0) + col * channel_count<T> + lines::channel();
      index_t const pitch = image.leaf().pitch;
      channel_t<T> held[segment];
      if (__all_sync(all_lanes, col != no_pixel) &&
          range_within(origin + top, segment, image.shape().rows)) {
        from = detail::advance_bytes(from, (origin + top) * pitch);
#pragma unroll
        for (int i = 0; i < segment; ++i) {
          held[i] = *from;
          if (i + 1 < count) from = detail::advance_bytes(from, pitch);
        }
      } else {
        index_t const mine =
            map_index(origin + top + lane_id(), image.shape().rows, image.mode.rows);
        auto const outside = detail::channel_of(image.outside, lines::channel());
#pragma unroll
        for (int i = 0; i < segment; ++i) {
          index_t const row = __shfl_sync(all_lanes, mine, i);
          held[i] =
              i >= count || (row | col) < 0 ? outside : *detail::advance_bytes(from, row * pitch);
        }
      }
#pragma unroll
      for (int i = 0; i < segment; ++i) to[i] = i < count ? op.of(held[i]) : Op::identity;
    }

    [[nodiscard]] __device__ __forceinline__ word total(index_t top, int count) const {
      word each[segment];
      read(each, top, count);
#pragma unroll
      for (int i = 1; i < segment; ++i) each[0] = Op::join(each[0], each[i]);
      return each[0];
    }
  };

  // A window shorter than a segment is joined row by row.
  __device__ __forceinline__ void join_short(word (&own)[segment],
                                             word const (&next)[segment]) const {
    word read[segment];
#pragma unroll
    for (int i = 0; i < segment; ++i) read[i] = own[i];
#pragma unroll
    for (int k = 1; k < segment - 1; ++k) {
      if (k >= length) continue;
#pragma unroll
      for (int i = 0; i < segment; ++i) {
        own[i] = Op::join(own[i], i + k < segment ? read[i + k] : next[(i + k) % segment]);
      }
    }
  }

  // This lane's total for the tile that lies `later` tiles below its own.
  [[nodiscard]] __device__ word& tile_total(tile_grid const& grid, index3 corner,
                                            index_t later) const {
    return tile_totals.layer(corner.layer)(corner.row / rows + later,
                                           grid.tile().col * warp_size + lane_id());
  }

  // Joins the `total` of the warps [begin, end). Contains a barrier.
  template <class Kernel>
  __device__ static word of_warps(word total, index_t begin, index_t end) {
    __shared__ word totals[warps_per_block][warp_size];
    totals[warp_id()][lane_id()] = total;
    __syncthreads();
    word joined = Op::identity;
#pragma unroll
    for (int w = 0; w < warps_per_block; ++w) {
      if (w >= begin && w < end) joined = Op::join(joined, totals[w][lane_id()]);
    }
    __syncthreads();
    return joined;
  }

  template <class Kernel>
  __device__ void store_total(word total, Kernel const& grid, index3 corner) const {
    word const all = of_warps<Kernel>(total, 0, warps_per_block);
    if (warp_id() == 0) tile_total(grid, corner, 0) = all;
  }

  // Joins the whole segments and the rest, which all windows of this warp's segment share.
  template <class Kernel>
  __device__ __forceinline__ word between(column const& in, word own_total, Kernel const& grid,
                                          index3 corner) const {
    int const warp = uniform_warp_id();
    index_t const whole = length / segment;
    word common = in.total((warp + whole) * segment, static_cast<int>(length % segment));
    index_t const needed = whole == 1 ? 0 : whole + warps_per_block - 1;
#pragma unroll 1
    for (index_t base = 0; base < needed; base += warps_per_block) {
      if (tile_totals.data != nullptr && base != 0 && base + warps_per_block <= whole) {
        common = Op::join(common, tile_total(grid, corner, base / warps_per_block));
        continue;
      }
      bool const reads = base != 0 && base + warp < needed;
      word const total = reads ? in.total((base + warp) * segment, segment) : own_total;
      common = Op::join(common, of_warps<Kernel>(total, warp + 1 - base, warp + whole - base));
    }
    return common;
  }
};

template <class Out, class Call, class T, class Sink, class Op>
void slide_down(Call const& call, gpu const& ex, filter_batch<T> const& batch, Sink const& sink,
                Op const& op, index_t first, index_t length) {
  using body = sliding_kernel<T, Out, Sink, Op>;
  body windows{sink, batch, op, first, length};
  scratch_arena<gpu> scratch(call.name, ex);
  if (length >= tuning::least_totalled_tiles * body::rows) {
    shape3 reached = batch.size();
    reached.rows += length;
    windows.tile_totals =
        scratch.make<typename Op::word>(shape3{reached.layers, ceil_div(reached.rows, body::rows),
                                               windows.tiles.count().cols * warp_size});
    body const totals{sink,
                      batch,
                      op,
                      first,
                      body::segment,
                      layer_tiles(reached, {body::rows, body::lines::pixels}),
                      windows.tile_totals,
                      true};
    detail::enqueue(call, ex, totals, totals.tiles.count());
  }
  detail::enqueue_into_sink(call, ex, windows, windows.tiles.count());
}

}  // namespace furrow::detail::inline FURROW_MODE
