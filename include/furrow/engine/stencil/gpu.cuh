// The stencil kernels where tiles do not pay: a thread for each pixel, which reads the image
// itself. Threads count the pixels row by row, so none is idle whatever the shape.
#pragma once

#include <cuda_runtime.h>

#include <furrow/core/arithmetic.hpp>
#include <furrow/engine/stencil/brick_kernel.cuh>
#include <furrow/engine/stencil/patch_kernel.cuh>
#include <furrow/engine/stencil/registers.cuh>
#include <furrow/engine/stencil/strip_kernel.cuh>
#include <furrow/engine/tiling.hpp>
#include <furrow/expr/stencil_source.hpp>
#include <furrow/expr/writer.cuh>

namespace furrow::detail::tuning {
// Patches leave too many threads idle on a third of a tile's rows, or half of its columns.
inline constexpr int thin_rows_divisor = 3;
inline constexpr int thin_cols_divisor = 2;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// For a small window, on an image that is larger than its radius and whose bytes 32 bits count.
template <int Rank, class T, class Reach, class F, class Sink>
struct by_pixels {
  static constexpr int blocks_per_sm = 0;

  Sink sink;
  stencil_source<Rank, T, Reach, F> from;
  flat_order order{stacked(from.shape())};
  near_border map_row{from.image.shape().rows, from.image.mode.rows};
  near_border map_col{from.image.shape().cols, from.image.mode.cols};
  through_layers<Rank> rows{from.shape().rows};

  static bool applies(stored_image<Rank, T> const& image) {
    return image.shape().rows > Reach::row_radius && image.shape().cols > Reach::col_radius &&
           image.shape().rows * image.leaf().pitch <= near_border::max_size;
  }

  __device__ __forceinline__ void run(tile_grid const& /*grid*/) const {
    writer<Sink> out(sink);
    if (unsigned const i = blockIdx.x * block_size + threadIdx.x; i < order.size()) {
      index2 const at = order[i];
      layer_place const place = rows[at.row];
      index2 const centre = from.in_image(place.within, at.col);
      bordered_plane<T> const& image = detail::in_layer<Rank>(from.image, place.layer);
      held_pixels<T, Reach> held;
      if (from.image.mode.rows == border::constant || from.image.mode.cols == border::constant) {
        load<true>(held, image.leaf(), static_cast<int>(centre.row), static_cast<int>(centre.col));
      } else {
        load<false>(held, image.leaf(), static_cast<int>(centre.row), static_cast<int>(centre.col));
      }
      out.put(at, from.template compute<Sink>(held.around(centre)));
    }
    out.close(blockIdx.x);
  }

 private:
  template <bool MayMiss>
  __device__ __forceinline__ void load(held_pixels<T, Reach>& held, plane<T const> const& pixels,
                                       int row, int col) const {
#pragma unroll
    for (int y = -Reach::row_radius; y <= Reach::row_radius; ++y) {
      int const r = y == 0 ? row : map_row(row + y);
#pragma unroll
      for (int x = -Reach::col_radius; x <= Reach::col_radius; ++x) {
        int const c = x == 0 ? col : map_col(col + x);
        // By near_address, a window of uchar3 pixels would be 3 to 4% slower.
        unsigned const offset = static_cast<unsigned>(r) * static_cast<unsigned>(pixels.pitch) +
                                static_cast<unsigned>(c * size_of<T>);
        if (MayMiss && (r | c) < 0) {
          held.set(y, x, from.image.outside);
        } else {
          held.set(y, x, *detail::advance_bytes(pixels.data, offset));
        }
      }
    }
  }
};

// For any reach and any image.
template <int Rank, class T, class Reach, class F, class Sink>
struct by_far_pixels {
  // Left to itself, the compiler would spill around the calls at the border.
  static constexpr int blocks_per_sm = tuning::small_sm_blocks;

  Sink sink;
  stencil_source<Rank, T, Reach, F> from;
  through_layers<Rank> rows{from.shape().rows};

  __device__ void run(tile_grid const& grid) const {
    writer<Sink> out(sink);
    index_t const i = grid.tile().col * block_size + thread_id();
    index2 const at{i / from.shape().cols, i % from.shape().cols};
    if (at.row < stacked(from.shape()).rows) {
      layer_place const place = rows[at.row];
      bordered_plane<T> const& image = detail::in_layer<Rank>(from.image, place.layer);
      out.put(at, from.template compute<Sink>(
                      neighbours<T>::in_image(from.in_image(place.within, at.col), image)));
    }
    out.close(grid.tile().col);
  }
};

// The stencil engine on the GPU: the fastest way that the reach and the shape allow. Each way loads
// pixels, computes values from them, and hands those to the sink.

// Whether a thread for each pixel beats patches. It does where most of their tiles would be empty.
template <class Shape>
bool suits_pixels(Shape shape, patch_tiling const& plan) {
  index_t const least_rows = plan.rows / tuning::thin_rows_divisor + 1;
  index_t const least_cols = (plan.cols() >> plan.most_folds) / tuning::thin_cols_divisor + 1;
  return is_small_work(stacked(shape)) ||
         is_thin_work(stacked(shape), shape2(layers_of(shape) * least_rows, least_cols));
}

template <class Call, int Rank, class T, class Reach, class F, class Sink>
void run_stencil(Call const& call, gpu const& ex, stencil_source<Rank, T, Reach, F> const& from,
                 Sink const& sink) {
  if (count_of(from.shape()) == 0) return detail::finish_empty_sink(call, ex, sink);
  shape2 const pixel_tiles{1, ceil_div(count_of(from.shape()), block_size)};

  constexpr patch_tiling plan = patch_plan<Rank, T, Reach, F, typename Sink::stored_bytes>;
  if constexpr (plan.patch_rows != 0) {
    using pixels = by_pixels<Rank, T, Reach, F, Sink>;
    if (detail::suits_pixels(from.shape(), plan) && pixels::applies(from.image)) {
      detail::enqueue_into_sink(call, ex, pixels{sink, from}, pixel_tiles);
    } else {
      patch_kernel<Rank, T, Reach, F, Sink> const body{sink, from};
      detail::enqueue_into_sink(call, ex, body, body.tiles());
    }
  } else if (!detail::drain_strips(call, ex, from, sink)) {
    detail::enqueue_into_sink(call, ex, by_far_pixels<Rank, T, Reach, F, Sink>{sink, from},
                              pixel_tiles);
  }
}

// The engine of `stencil3` on the GPU: bricks in registers where they fit, and otherwise each voxel
// from memory.

// For any window and any volume. A thread takes a brick one voxel wide, and each of its voxels
// reads the volume itself.
template <class From, class Sink>
struct by_far_voxels {
  static constexpr int blocks_per_sm = 0;
  static constexpr int layers = tuning::brick_layers;
  static constexpr int rows = tuning::max_brick_rows;

  Sink sink;
  From from;
  brick_tiling tiling{{layers, rows, 1}, from.shape()};

  __device__ void run(tile_grid const& grid) const {
    if (grid.tile().row >= grid.tiles.rows) return;
    index3 const corner = tiling.corner(layers, rows, 1, grid.tile(), thread_id());
    writer<Sink> out(sink);
#pragma unroll 1
    for (int i = 0; i < layers * rows; ++i) {
      index3 const at{corner.layer + i / rows, corner.row + i % rows, corner.col};
      if (at.layer < from.shape().layers && at.row < from.shape().rows &&
          at.col < from.shape().cols) {
        out.put(stacked(at, from.shape()), from.template compute<Sink>(from.in_volume(at)));
      }
    }
    out.close(grid.tile_number());
  }
};

template <class Call, class Source, class Reach, class F, class Sink>
void run_stencil3(Call const& call, gpu const& ex, volume_source<Source, Reach, F> const& from,
                  Sink const& sink) {
  if (count_of(from.shape()) == 0) return detail::finish_empty_sink(call, ex, sink);
  auto const drain_by = [&](auto const& body) {
    detail::enqueue_into_sink(call, ex, body, body.tiling.tiles());
  };
  if constexpr (
      brick_plan<Reach, typename value_types<Source>::type, typename Sink::stored_bytes>.cols !=
      0) {
    using bricks = brick_kernel<Source, Reach, F, Sink>;
    if (bricks::applies(from.volume)) return drain_by(bricks{sink, from});
  }
  drain_by(by_far_voxels<volume_source<Source, Reach, F>, Sink>{sink, from});
}

}  // namespace furrow::detail::inline FURROW_MODE
