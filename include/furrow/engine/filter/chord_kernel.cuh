// Erosion and dilation by any footprint, decomposed into chords (Urbach and Wilkinson, 2008).
//
// A block loads a tile of keys into shared memory, and widens it in place: each key becomes the
// minimum of 2, then 4, 8, ... keys along its row. At the right width, any chord is the minimum of
// two keys, whose ranges may overlap. So a pixel costs two reads per chord, not one per offset. The
// host lists the steps (plan_chords in plans.hpp), and every block interprets that list.
#pragma once

#include <furrow/engine/filter/channel_tile.cuh>
#include <furrow/engine/filter/channel_writer.cuh>
#include <furrow/engine/filter/launch_table.cuh>
#include <furrow/engine/filter/plans.hpp>
#include <furrow/engine/filter/sorting.hpp>

namespace furrow::detail::tuning {
// Output rows per tile, at which a thread keeps 32 registers of keys; and blocks per SM.
inline constexpr int chord_tile_rows = 64;
inline constexpr int chord_blocks = 2;
// The most words that interleaved channels may add to a tile's halo. Beyond, each has its own tile.
inline constexpr index_t max_shared_margin = 48;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

struct chord_memory;  // the tag of its dynamic shared memory

template <class T, class Out, class Sink>
struct chord_kernel {
  using key = extreme_key<channel_t<T>>;
  using word = typename key::type;
  static constexpr int blocks_per_sm = tuning::chord_blocks;

  // Keys of up to 16 bits are packed in pairs, `rows` rows apart, for a SIMD minimum.
  static constexpr int halves = sizeof(channel_t<T>) <= 2 ? 2 : 1;
  static constexpr int rows = tuning::chord_tile_rows;
  static constexpr int width = tuning::wide_tile_row_bytes / size_of<word>;

  Sink sink;
  filter_batch<T> batch;
  key keys;
  int step;  // 1 if a tile interleaves all channels, and their count if it holds one
  int pitch;
  int tile_rows;
  index_t step_count;
  launch_table<chord_step> steps{};
  layer_tiles tiles{{batch.size().layers, batch.size().rows,
                     round_up(batch.size_in_channels().cols, width* step)},
                    {halves * rows, width}};

  [[nodiscard]] int shared_bytes() const { return tile_rows * pitch * size_of<word>; }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (!tiles.has(grid.tile())) return;
    index3 corner = tiles.corner(grid.tile());
    // Adjacent blocks take the channels of the same pixels, so their loads hit in L2.
    index_t const channel = stride() == 1 ? 0 : grid.tile().col % count;
    corner.col += channel - channel * width;

    word least[own_rows][own_cols];
    each_own([&](int r, int c) { least[r][c] = highest<word>; });
    bool was_reading = false;  // consecutive reads need no barrier between them
#pragma unroll 1
    for (index_t i = 0; i < step_count; ++i) {
      chord_step const now = steps[i];
      bool const reads = now.what == chord_step::action::read;
      if (!reads || !was_reading) __syncthreads();
      was_reading = reads;
      if (reads) {
        each_own([&](int r, int c) {
          word const* const own = tile() + (warp_id() * own_rows + r) * pitch + own_col(c);
          least[r][c] = least_of(least[r][c], least_of(own[now.a], own[now.b]));
        });
      } else if (now.what == chord_step::action::widen) {
        widen(now);
      } else {
        load(now, corner);
      }
    }
    channel_writer out(sink, corner.layer, batch.size().rows);
    put(least, corner, out);
    out.close(grid.tile_number());
  }

 private:
  static constexpr int count = channel_count<T>;
  static constexpr int own_rows = rows / warps_per_block;
  static constexpr int own_cols = width / warp_size;

  [[nodiscard]] __device__ static word* tile() { return dynamic_shared<word, chord_memory>(); }
  [[nodiscard]] __device__ static int own_col(int c) { return c * warp_size + lane_id(); }
  [[nodiscard]] __device__ int stride() const { return count == 1 ? 1 : step; }

  template <class Visit>
  __device__ __forceinline__ static void each_own(Visit visit) {
#pragma unroll
    for (int r = 0; r < own_rows; ++r) {
#pragma unroll
      for (int c = 0; c < own_cols; ++c) visit(r, c);
    }
  }

  __device__ static word least_of(word a, word b) {
    if constexpr (halves == 2) {
      return __vminu2(a, b);
    } else {
      return min(a, b);
    }
  }

  __device__ __forceinline__ void load(chord_step const& now, index3 corner) const {
    using part = std::conditional_t<halves == 2, std::uint16_t, word>;
    bordered_plane<T> const image = batch.layer(corner.layer);
#pragma unroll 1
    for (int half = 0; half < halves; ++half) {
      channel_tile<part, 3, own_cols + 1, halves> const parts{
          dynamic_shared<part, chord_memory>() + half, pitch * halves};
      parts.start_load(
          image,
          {image.region.row + corner.row + half * rows + now.a,
           (image.region.col + now.b) * count + corner.col, now.rows, now.width, stride()},
          [&](channel_t<T> value) { return static_cast<part>(keys(value)); });
    }
  }

  // In place, so a warp reads a whole row before it writes any of it.
  __device__ __forceinline__ void widen(chord_step const& now) const {
#pragma unroll 1
    for (int r = warp_id(); r < now.rows; r += warps_per_block) {
      word* const row = detail::opaque_shared_pointer(tile() + (now.a + r) * pitch + lane_id());
      word const* const further = detail::opaque_shared_pointer(row + now.b);
      word widened[2 * own_cols] = {};
      auto const each = [&](auto visit) {
#pragma unroll
        for (int c = 0; c < 2 * own_cols; ++c) {
          if (c < own_cols || own_col(c) < now.width) visit(widened[c], c * warp_size);
        }
      };
      each([&](word& held, int at) { held = least_of(row[at], further[at]); });
      __syncwarp();
      each([&](word const& held, int at) { row[at] = held; });
    }
  }

  __device__ __forceinline__ void put(word const (&least)[own_rows][own_cols], index3 corner,
                                      channel_writer<Sink>& out) const {
    shape3 const size = batch.size_in_channels();
#pragma unroll
    for (int half = 0; half < halves; ++half) {
#pragma unroll
      for (int c = 0; c < own_cols; ++c) {
        index2 const at{corner.row + half * rows + warp_id() * own_rows,
                        corner.col + own_col(c) * stride()};
        if (at.col >= size.cols) continue;
        detail::put_column<own_rows>(
            out, out.place(at.row, at.col),
            static_cast<int>(clamp(size.rows - at.row, 0, own_rows)), [&](int r) {
              word const found = halves == 2 ? least[r][c] >> 16 * half & 0xFFFFU : least[r][c];
              return detail::saturate_checked<channel_t<Out>>(keys.value(found));
            });
      }
    }
  }
};

template <class Job>
  requires(Job::on_gpu)
void least_by_chords(Job const& job, chords const& shape, extreme_end end) {
  using body = chord_kernel<typename Job::pixel, typename Job::result, decltype(job.batch_sink())>;
  // A tile of all channels has coalesced loads and stores, but a halo `count` times as wide.
  constexpr int count = channel_count<typename Job::pixel>;
  int const step =
      (bounds_of(shape).cols - 1) * (count - 1) <= tuning::max_shared_margin ? 1 : count;
  int const most_words =
      limits_of(job.call.name, job.ex).max_block_bytes() / size_of<typename body::word>;
  chord_plan const plan = plan_chords(shape, {body::rows, body::width, count / step, most_words});
  scratch_arena<gpu> scratch(job.call.name, job.ex);
  body made{job.batch_sink(), job.batch(), typename body::key(end), step,
            plan.pitch,       plan.rows,   std::ssize(plan.steps)};
  detail::fill_table(job.call, job.ex, made.steps, plan.steps, scratch);
  job.enqueue(made);
}

}  // namespace furrow::detail::inline FURROW_MODE
