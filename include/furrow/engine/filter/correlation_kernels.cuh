// The kernels for correlation with wide weights. Each converts a tile to floats or doubles in
// shared memory, and gives a thread many sums in registers, so that one read of shared memory feeds
// many multiply-adds. weighted_sums.cuh has their inner loop.
#pragma once

#include <furrow/engine/filter/channel_tile.cuh>
#include <furrow/engine/filter/channel_writer.cuh>
#include <furrow/engine/filter/plans.hpp>
#include <furrow/engine/filter/weighted_sums.cuh>

namespace furrow::detail::tuning {
// These give a thread 32 float sums, at which nearly nine instructions in ten are multiply-adds.
inline constexpr int panel_tile_rows = 64;
inline constexpr int line_sum_bytes = 128;
// Blocks per SM: as many as shared memory allows. The register limit that this sets also makes
// ptxas read the weights from uniform registers.
inline constexpr int panel_blocks = 3;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

struct line_memory;  // the tag of its dynamic shared memory

// One row of weights, of any length. A lane takes one channel of one row, and a thread sums
// consecutive pixels. The results are transposed through shared memory, for coalesced stores.
template <class T, class Out, class Sink>
struct row_weights_kernel {
  using real = weight_t<T, Out>;
  static constexpr int blocks_per_sm = tuning::panel_blocks;

  Sink sink;
  filter_batch<T> batch;
  weight_table<real> weights;
  layer_tiles tiles{batch.size(), {lines::pixels, cols}};

  [[nodiscard]] int shared_bytes() const { return lines::pixels * pitch * size_of<real>; }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (!tiles.has(grid.tile())) return;
    index3 const corner = tiles.corner(grid.tile());
    bordered_plane<T> const image = batch.layer(corner.layer);
    index2 const origin{image.region.row + corner.row,
                        image.region.col + anchored(weights.size).col + corner.col};

    channel_tile<real, count == 1 ? 4 : 1, count == 1 ? 3 : 9> const tile{
        dynamic_shared<real, line_memory>(), pitch};
    straight_line<real, count> const line{detail::opaque_shared_pointer(
        tile.words + lines::pixel() * pitch + warp_id() * each * count + lines::channel())};

    real totals[each];
    thread_sums<T, real, each, weights_shape::one_row> sums(totals);
    sums.compute(weights, [&] {
#pragma unroll 1
      for (index_t first = 0; first < weights.size.cols; first += most_weights) {
        auto const wide = static_cast<int>(min<index_t>(weights.size.cols - first, most_weights));
        __syncthreads();
        tile.start_load(
            image,
            {origin.row, (origin.col + first) * count, lines::pixels, (cols + wide - 1) * count},
            to_real<real>{});
        wait_for_async_copies();
        __syncthreads();
#pragma unroll 1
        for (int k = 0; k < wide; k += run_length) {
          sums.template add<0>(weights, first + k, min(wide - k, run_length), 1, line.from(k));
        }
      }
    });
    channel_writer out(sink, corner.layer, image.region.rows);
    lines::put_as_rows(sums.at, tile.words, out, face(batch.size()), {corner.row, corner.col},
                       [](real sum) { return detail::saturate_checked<channel_t<Out>>(sum); });
    out.close(grid.tile_number());
  }

 private:
  static constexpr int count = channel_count<T>;
  using lines = lane_lines<count>;
  static constexpr int each = tuning::line_sum_bytes / size_of<real>;
  static constexpr int cols = warps_per_block * each;
  static constexpr int most_weights = cols / 4 * 3;  // the most with which a tile fits 64 KiB
  static constexpr int pitch = lines::pitch(cols + most_weights);
};

struct panel_memory;  // the tag of its dynamic shared memory

// Weights of any shape. A thread sums consecutive rows of one column, and applies the weights a
// column at a time. Weights that reach farther than a tile are cut into panels, with a tile for
// each.
template <class T, class Out, class Sink, weights_shape Shape>
struct panel_kernel {
  using real = weight_t<T, Out>;
  static constexpr int blocks_per_sm = tuning::panel_blocks;

  Sink sink;
  filter_batch<T> batch;
  weight_table<real> weights;
  layer_tiles tiles{batch.size_in_channels(), {rows, width}};

  [[nodiscard]] int shared_bytes() const {
    return (rows + static_cast<int>(min<index_t>(weights.size.rows, run_length)) - 1) * pitch *
           size_of<real>;
  }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (!tiles.has(grid.tile())) return;
    index3 const corner = tiles.corner(grid.tile());
    bordered_plane<T> const image = batch.layer(corner.layer);
    shape2 const size = weights.size;
    rect const bounds = anchored(size);
    index2 const origin{image.region.row + bounds.row + corner.row,
                        (image.region.col + bounds.col) * count + corner.col};

    int const top = thread_id() / width * each;
    int const col = thread_id() % width;
    real const* const column =
        detail::opaque_shared_pointer(dynamic_shared<real, panel_memory>() + top * pitch + col);

    channel_writer out(sink, corner.layer, image.region.rows);
    auto const to = out.opaque(out.place(corner.row + top, corner.col + col));
    int const own_rows =
        corner.col + col < batch.size_in_channels().cols
            ? static_cast<int>(clamp(image.region.rows - corner.row - top, 0, each))
            : 0;

    real totals[each];
    thread_sums<T, real, each, Shape> sums(totals);
    sums.compute(weights, [&] {
#pragma unroll 1
      for (index2 at{0, 0}; size.rows > at.row; at = next_panel(at)) {
        auto const high = static_cast<int>(min<index_t>(size.rows - at.row, run_length));
        auto const wide = static_cast<int>(min<index_t>(size.cols - at.col, panel_cols<T, Out>));
        __syncthreads();
        int const skipped = load(image, {origin.row + at.row, origin.col + at.col * count,
                                         rows + high - 1, width + (wide - 1) * count});
        sums.template add<count>(weights, at.col * weights.apart + at.row, high, wide,
                                 straight_line<real, pitch>{column + skipped});
      }
    });
    detail::put_column<each>(out, to, own_rows, [&](int i) {
      return detail::saturate_checked<channel_t<Out>>(sums.at[i]);
    });
    out.close(grid.tile_number());
  }

 private:
  static constexpr int count = channel_count<T>;
  static constexpr int rows = tuning::panel_tile_rows;
  static constexpr int width = tuning::wide_tile_row_bytes / size_of<real>;
  static constexpr int each = rows * width / block_size;
  static constexpr int spare = vector_bytes / size_of<real>;
  static constexpr int pitch = width + panel_margin<real> + spare;

  // Returns the column of the tile at which `part` starts. Ends with a barrier.
  __device__ __forceinline__ static int load(bordered_plane<T> const& image,
                                             channel_rect const& part) {
    channel_tile<real, 3, width / warp_size + 1> const tile{dynamic_shared<real, panel_memory>(),
                                                            pitch};
    int skipped = -1;
    if constexpr (std::is_same_v<channel_t<T>, real>)
      skipped = tile.start_vectors(image, part, spare);
    if (skipped < 0) tile.start_load(image, part, to_real<real>{});
    wait_for_async_copies();
    __syncthreads();
    return max(skipped, 0);
  }

  [[nodiscard]] __device__ index2 next_panel(index2 at) const {
    return at.col + panel_cols<T, Out> < weights.size.cols
               ? index2{at.row, at.col + panel_cols<T, Out>}
               : index2{at.row + run_length, 0};
  }
};

struct ring_memory;  // the tag of its dynamic shared memory

// Separable weights in one pass. A block goes down a strip of the image, 32 rows at a time. It sums
// them horizontally into a ring buffer in shared memory, and sums the ring vertically while the
// next rows load. So no row is summed twice within a block.
template <class T, class Out, class Sink>
struct separable_kernel {
  using real = weight_t<T, Out>;
  using ring = ring_shape<real>;
  static constexpr int blocks_per_sm = tuning::ring_blocks;

  Sink sink;
  filter_batch<T> batch;
  shape2 size;
  bool has_zeros;
  ring_plan plan;
  alignas(vector_bytes) real across[tuning::max_ring_weights] = {};
  alignas(vector_bytes) real down[tuning::max_ring_weights] = {};
  layer_tiles tiles{batch.size_in_channels(), {plan.rows, ring::width}};

  [[nodiscard]] int shared_bytes() const { return plan.shared_bytes; }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (!tiles.has(grid.tile())) return;
    index3 const corner = tiles.corner(grid.tile());
    bordered_plane<T> const image = batch.layer(corner.layer);
    // The shuffle stops the compiler from recomputing this in every iteration.
    int const rows =
        detail::from_lane(static_cast<int>(min(image.region.rows - corner.row, plan.rows)), 0);
    rect const bounds = anchored(size);
    index2 const origin{image.region.row + bounds.row + corner.row - plan.spare_rows,
                        (image.region.col + bounds.col) * count + corner.col};
    channel_rect const strip{origin.row, origin.col, ring::step_rows,
                             ring::width + (static_cast<int>(size.cols) - 1) * count};
    tile_columns const inside = detail::columns_inside(image, strip);
    int const own_row = uniform_warp_id() / (ring::width / warp_size) * each;
    int const own_col = thread_id() % ring::width;
    bool const has_col = corner.col + own_col < batch.size_in_channels().cols;
    // The first row of the output that falls to this thread.
    int const first = (own_row - plan.lag) & (ring::step_rows - 1);
    channel_writer out(sink, corner.layer, image.region.rows);
    auto to = out.place(corner.row + first, corner.col + own_col);

    // `summed` rows have been summed horizontally, and the next goes to row `next` of the ring.
#pragma unroll 1
    for (int summed = 0, next = 0;; summed += ring::step_rows) {
      bool const goes_on = summed < rows + plan.lag;
      if (goes_on) start_load(image, strip, inside, summed);
      if (int const top = summed - ring::step_rows - plan.lag + own_row; top >= 0 && top < rows) {
        real sums[each];
        sum<1>(
            sums, down, size.rows,
            ring_line<real, ring::ring_pitch>{detail::opaque_shared_pointer(ring_words() + own_col),
                                              plan.ring_rows, wrapped(next + own_row)});
        detail::put_column<each>(out, to, has_col ? rows - top : 0, [&](int i) {
          return detail::saturate_checked<channel_t<Out>>(sums[i]);
        });
        to = out.below(to, ring::step_rows);
      }
      if (!goes_on) return out.close(grid.tile_number());

      wait_for_async_copies();
      __syncthreads();
      sum_across(wrapped(next + lane_id()));
      next = wrapped(next + ring::step_rows);
      __syncthreads();
    }
  }

 private:
  static constexpr int count = channel_count<T>;
  static constexpr int each = ring::each;
  using step_tile =
      channel_tile<real, ring::step_rows / warps_per_block, ring::width / warp_size + 1>;

  // Shared memory holds the ring, and then a step's pixels.
  [[nodiscard]] __device__ static real* ring_words() { return dynamic_shared<real, ring_memory>(); }
  [[nodiscard]] __device__ step_tile tile() const {
    return {ring_words() + plan.ring_rows * ring::ring_pitch, plan.pitch};
  }

  [[nodiscard]] __device__ int wrapped(int row) const {
    return row < plan.ring_rows ? row : row - plan.ring_rows;
  }

  // Starts to load the rows from `skipped` rows down the strip.
  __device__ __forceinline__ void start_load(bordered_plane<T> const& image, channel_rect part,
                                             tile_columns inside, int skipped) const {
    part.row += skipped;
    if constexpr (std::is_same_v<channel_t<T>, real>) {
      if (tile().start_vectors(image, part, 0) == 0 || tile().start_words(image, part)) return;
    }
    tile().start_load(image, part, inside, to_real<real>{});
  }

  // Each lane sums one row of the tile into `ring_row`, and each warp takes a part of its width.
  __device__ __forceinline__ void sum_across(int ring_row) const {
    real sums[each];
    sum<count>(sums, across, size.cols,
               vector_line<real>{detail::opaque_shared_pointer(
                   tile().words + lane_id() * plan.pitch + warp_id() * each)});
    real* const to = ring_words() + ring_row * ring::ring_pitch + warp_id() * each;
#pragma unroll
    for (int i = 0; i < each; ++i) to[i] = sums[i];
  }

  template <int Step, class Line>
  __device__ __forceinline__ void sum(real (&sums)[each], real const* weights, index_t length,
                                      Line const& line) const {
    auto const clear = [&] {
#pragma unroll
      for (real& one : sums) one = 0;
    };
    clear();
    Line rest = line;
    detail::for_each_part(static_cast<int>(length), [&](auto part, int before) {
      detail::add_part<decltype(part)::value, Step>(sums, weights + before, rest);
      rest = rest.from(decltype(part)::value * Step);
    });
    if (!minds_zeros<T> || !has_zeros || !__any_sync(all_lanes, detail::has_nan(sums))) return;
    clear();
    detail::add_without_zeros<Step>(sums, weights, 0, static_cast<int>(length), line);
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
