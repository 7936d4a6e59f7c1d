// The stencil kernels where tiles do not pay: a thread for each pixel, which reads the image
// itself. Threads count the pixels row by row, so none is idle whatever the shape.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/flat_order.hpp>
#include <furrow/kernel/writer.cuh>
#include <furrow/stencil/detail/registers.cuh>
#include <furrow/stencil/detail/stencil_source.hpp>

namespace furrow::detail::inline FURROW_MODE {

// For a small window, on an image that is larger than its radius and whose bytes 32 bits count.
template <int Rank, class T, class Reach, class F, class Sink>
struct by_pixels {
  static constexpr int blocks = 0;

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
      bordered_image<T> const& image = detail::in_layer<Rank>(from.image, place.layer);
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
  static constexpr int blocks = tuning::small_sm_blocks;

  Sink sink;
  stencil_source<Rank, T, Reach, F> from;
  through_layers<Rank> rows{from.shape().rows};

  __device__ void run(tile_grid const& grid) const {
    writer<Sink> out(sink);
    index_t const i = grid.tile().col * block_size + thread_id();
    index2 const at{i / from.shape().cols, i % from.shape().cols};
    if (at.row < stacked(from.shape()).rows) {
      layer_place const place = rows[at.row];
      bordered_image<T> const& image = detail::in_layer<Rank>(from.image, place.layer);
      out.put(at, from.template compute<Sink>(
                      neighbours<T>::in_image(from.in_image(place.within, at.col), image)));
    }
    out.close(grid.tile().col);
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
