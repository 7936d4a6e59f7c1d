// Correlation with separable weights in one pass. A block goes down a strip of the image. Each step
// sums its rows across, into a ring in shared memory, and then sums the ring down while the next
// rows load. So no row is summed twice within a block.
#pragma once

#include <cuda_runtime.h>

#include <furrow/core/saturate.hpp>
#include <furrow/filter/detail/channel_store.cuh>
#include <furrow/filter/detail/channel_tile.cuh>
#include <furrow/filter/detail/ring_geometry.hpp>
#include <furrow/filter/detail/weight_run.cuh>
#include <furrow/kernel/narrowing.hpp>
#include <furrow/kernel/warp.cuh>

namespace furrow::detail::inline FURROW_MODE {

struct ring_memory;

template <class T, class Out>
struct by_ring {
  using real = weight_t<T, Out>;
  using ring = ring_shape<real>;
  static constexpr int blocks = tuning::ring_blocks;

  filter_batch<T, Out> batch;
  shape2 size;
  bool has_zeros;
  ring_plan plan;
  alignas(vector_bytes) real across[tuning::max_ring_weights] = {};
  alignas(vector_bytes) real down[tuning::max_ring_weights] = {};
  layer_tiles tiles{{batch.shape().layers, batch.shape().rows, batch.width()},
                    {plan.rows, ring::width}};

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (!tiles.has(grid.tile())) return;
    index3 const corner = tiles.corner(grid.tile());
    bordered_image<T> const image = batch.image.layer(corner.layer);
    // Through a shuffle, it is computed once rather than at every step.
    int const rows =
        detail::from_lane(static_cast<int>(lesser(image.region.rows - corner.row, plan.rows)), 0);
    rect const bounds = anchored(size);
    index2 const origin{image.region.row + bounds.row + corner.row - plan.spare_rows,
                        (image.region.col + bounds.col) * count + corner.col};
    channel_rect const strip{origin.row, origin.col, ring::step_rows,
                             ring::width + (static_cast<int>(size.cols) - 1) * count};
    tile_columns const inside = detail::columns_inside(image, strip);
    int const own_row = uniform_warp_id() / (ring::width / warp_size) * each;
    int const own_col = thread_id() % ring::width;
    bool const has_col = corner.col + own_col < batch.width();
    // The first row of the output that falls to this thread.
    int const first = (own_row - plan.lag) & (ring::step_rows - 1);
    auto* to = detail::channels_in(batch.out.layer(corner.layer), corner.row + first) + corner.col +
               own_col;

    // So many rows have been summed across, and the next belongs in that row of the ring.
#pragma unroll 1
    for (int summed = 0, next = 0;; summed += ring::step_rows) {
      bool const goes_on = summed < rows + plan.lag;
      if (goes_on) start_load(image, strip, inside, summed);
      if (int const top = summed - ring::step_rows - plan.lag + own_row; top >= 0 && top < rows) {
        real sums[each];
        sum<1>(sums, down, size.rows,
               ring_line<real, ring::ring_pitch>{detail::settled_in_shared(ring_words() + own_col),
                                                 plan.ring_rows, wrapped(next + own_row)});
        detail::store_column<each>(to, batch.out.pitch, has_col ? rows - top : 0, [&](int i) {
          return detail::saturate_checked<channel_t<Out>>(sums[i]);
        });
        to = detail::advance_bytes(to, ring::step_rows * batch.out.pitch);
      }
      if (!goes_on) return;

      await_async_copies();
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

  // The step that starts so many rows down the strip.
  __device__ __forceinline__ void start_load(bordered_image<T> const& image, channel_rect part,
                                             tile_columns inside, int skipped) const {
    part.row += skipped;
    if constexpr (std::is_same_v<channel_t<T>, real>) {
      if (tile().start_vectors(image, part, 0) == 0 || tile().start_words(image, part)) return;
    }
    tile().start_load(image, part, inside, to_real<real>{});
  }

  // A lane takes a row of the step to that row of the ring, and a warp some of its channels.
  __device__ __forceinline__ void sum_across(int ring_row) const {
    real sums[each];
    sum<count>(sums, across, size.cols,
               vector_line<real>{detail::settled_in_shared(tile().words + lane_id() * plan.pitch +
                                                           warp_id() * each)});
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
