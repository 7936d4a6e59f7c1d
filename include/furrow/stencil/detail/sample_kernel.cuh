// `sample` on the GPU. A thread owns one packet's width of the output and walks down it, so it
// finds each sample's place in the tile once, whatever the number of taps.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/enqueue.cuh>
#include <furrow/kernel/store_packet.cuh>
#include <furrow/stencil/detail/batch.hpp>
#include <furrow/stencil/detail/sample_geometry.hpp>
#include <furrow/stencil/detail/tile.cuh>

namespace furrow::detail::inline FURROW_MODE {

struct sample_memory;

// Where each tap lies from the corner of the pattern's bounds, in a tile of that pitch. In shared
// memory, because lanes look up different taps. Usable after the next barrier.
template <class Kernel>
__device__ std::uint16_t const* tap_offsets(near_pattern const& compact, int pitch) {
  __shared__ std::uint16_t offsets[pattern::max_size];
  for (int k = thread_id(); k < compact.size; k += block_size) {
    offsets[k] = static_cast<std::uint16_t>(compact.taps[k].row * pitch + compact.taps[k].col);
  }
  return offsets;
}

template <int Rank, class T>
struct by_columns {
  static constexpr int blocks = 0;
  static constexpr int length = tile_packet_length<T>;

  stored_image<Rank, T> images;
  leaf_t<memory_name<Rank, T>> outputs;
  sample_tiling tiles;
  near_pattern compact;
  through_layers<Rank> tile_rows{tiles.plan.tiles.rows};

  template <class Kernel>
  __device__ void run(Kernel const& grid) const {
    index2 const tile = grid.tile();
    layer_place const place = tile_rows[tile.row];
    index_t const first_row = place.within * tiles.rows;
    if (is_past(size_of_part(images.region), place.layer, first_row)) return;
    bordered_image<T> const& image = detail::in_layer<Rank>(images, place.layer);
    plane<T> const& out = detail::in_layer<Rank>(outputs, place.layer);
    int const rows = static_cast<int>(lesser<index_t>(image.region.rows - first_row, tiles.rows));
    row_share<length> const share(tiles.plan.each, tile.col, image.region.cols * compact.size,
                                  elements_to_align(address_of(out.data), size_of<T>, length));
    if (share.packets != 0) write_packets<Kernel>(image, out, share, first_row, rows);
    write_edges(image, out, share, first_row, rows);
  }

 private:
  template <class Kernel>
  __device__ void write_packets(bordered_image<T> const& image, plane<T> const& out,
                                row_share<length> const& share, index_t first_row, int rows) const {
    index_t const first_pixel = share.first_col / compact.size;
    auto const first_tap = static_cast<int>(share.first_col - first_pixel * compact.size);
    int const pixels = ceil_div(first_tap + share.packets * length, compact.size);

    shared_tile<T> const tile{dynamic_shared<T, sample_memory>(), tiles.row_packets};
    std::uint16_t const* const taps = tap_offsets<Kernel>(compact, tile.pitch());
    T const* const corner = detail::load_reach(
        tile, image, {image.region.row + first_row, image.region.col + first_pixel}, rows, pixels,
        compact.bounds);

    row_threads const self(tiles.plan.each.lane_bits);
    int offsets[length];
    int const sample = first_tap + self.lane * length;
    int pixel = sample / compact.size;
    int tap = sample % compact.size;
#pragma unroll
    for (int& offset : offsets) {
      offset = pixel + taps[tap];
      if (++tap == compact.size) {
        tap = 0;
        ++pixel;
      }
    }

#ifdef __NVCC__  // clang cannot, and warns
#pragma unroll 2
#endif
    for (int r = self.index; r < rows; r += tiles.plan.each.rows()) {
      packet<T, length> samples;
      if (self.lane < share.packets) {
#pragma unroll
        for (int i = 0; i < length; ++i) samples.set(i, corner[r * tile.pitch() + offsets[i]]);
      }
      detail::store_packet<Kernel, transposed_bytes<T, length>, false>(
          self, samples, out.address(first_row + r, share.first_col), self.lane, share.packets);
    }
  }

  // The few samples before and after a row's packets, straight from the image.
  __device__ void write_edges(bordered_image<T> const& image, plane<T> const& out,
                              row_share<length> const& share, index_t first_row, int rows) const {
#pragma unroll 1
    for (int i = thread_id(); i < rows * share.edges; i += block_size) {
      index2 const at{first_row + i / share.edges, share.edge_col(i % share.edges)};
      near_pattern::tap const tap = compact.taps[at.col % compact.size];
      detail::put(out.address(at.row, at.col),
                  image(image.region.row + at.row + compact.bounds.row + tap.row,
                        image.region.col + at.col / compact.size + compact.bounds.col + tap.col));
    }
  }
};

// Queues the kernel, unless the pattern or the pixels are too large for a tile.
template <class Call, class Image, class Out>
bool sample_from_tiles(Call const& call, gpu const& ex, Image const& image, Out const& out,
                       pattern const& taps) {
  using pixel = typename Image::pixel;
  if constexpr (size_of<pixel> <= tuning::max_packet_bytes) {
    index_t const layers = layers_of(size_of_part(image.region));
    auto const compact = near_pattern::of(taps);
    if (!compact) return false;
    auto const tiles = plan_sample({image.region.rows, image.region.cols * compact->size}, *compact,
                                   size_of<pixel>, tile_packet_length<pixel>, layers);
    if (!tiles) return false;
    by_columns<Image::dimensions, pixel> const body{image, out, *tiles, *compact};
    detail::enqueue(call, ex, body, tiles_of_layers(layers, tiles->plan.tiles),
                    tiles->shared_bytes);
    return true;
  } else {
    return false;
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
