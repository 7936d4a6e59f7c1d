// A call of `sample` at points, and its side on the CPU.
#pragma once

#include <cstdint>
#include <furrow/engine/walk_cpu.hpp>
#include <furrow/expr/bordered.hpp>
#include <furrow/expr/pattern.hpp>
#include <furrow/runtime/enqueue.hpp>

#ifdef __CUDACC__
#include <cuda_runtime.h>
#include <furrow/block/halo_tile.cuh>
#include <furrow/block/packet.cuh>
#include <furrow/block/threads.cuh>
#include <furrow/block/warp.cuh>
#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/stencil/geometry.hpp>
#include <furrow/engine/walk_kernels.cuh>
#endif

namespace furrow::detail::tuning {
// The samples at points that a thread loads before it stores the first. The addresses of eight take
// so many registers that only two or three blocks fit.
inline constexpr int point_batch = 4;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

template <int Rank, class T>
struct point_samples {
  stored_image<Rank, T> image;
  extent count;
  position_t<Rank> const* points;
  plane<T> out;
  pattern taps;

  // The pixel at `tap` from `point`, or null where the constant stands for it.
  [[nodiscard]] FURROW_HOST_DEVICE T const* find(position_t<Rank> point, index2 tap) const {
    // Points are data, so the sums may overflow.
    auto const sum = [](index_t a, index_t b) {
      return static_cast<index_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
    };
    position_t<Rank> wanted = point;
    wanted.row = sum(wanted.row, tap.row);
    wanted.col = sum(wanted.col, tap.col);
    image.limit.check(wanted.row, image.shape().rows);
    position_t<Rank> const at = map_position(wanted, image.shape(), image.mode);
    return is_pixel(at) ? image.leaf().address(stacked(at, image.shape()).row, at.col) : nullptr;
  }
};

template <int Rank, class T>
void sample_points(public_call const& /*call*/, cpu /*ex*/, point_samples<Rank, T> const& job) {
  chunks const pieces({{job.count.cols(), job.taps.size()}});
  detail::parallel_for(pieces.count(), [&](index_t chunk) {
    pieces.for_each_run(pieces[chunk], [&](index_t i, index_t first, index_t last) {
      for (index_t k = first; k < last; ++k) {
        T const* const pixel = job.find(job.points[i], job.taps[k]);
        detail::put(job.out.address(i, k), pixel == nullptr ? job.image.outside : *pixel);
      }
    });
  });
}

#ifdef __CUDACC__

// `sample` on the GPU. A thread owns one packet's width of the output and walks down it, so it
// finds each sample's place in the tile once, whatever the number of taps.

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
struct sample_tile_kernel {
  static constexpr int blocks_per_sm = 0;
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
    bordered_plane<T> const& image = detail::in_layer<Rank>(images, place.layer);
    plane<T> const& out = detail::in_layer<Rank>(outputs, place.layer);
    int const rows = static_cast<int>(min<index_t>(image.region.rows - first_row, tiles.rows));
    row_share<length> const share(tiles.plan.each, tile.col, image.region.cols * compact.size,
                                  elements_to_align(address_of(out.data), size_of<T>, length));
    if (share.packets != 0) write_packets<Kernel>(image, out, share, first_row, rows);
    write_edges(image, out, share, first_row, rows);
  }

 private:
  template <class Kernel>
  __device__ void write_packets(bordered_plane<T> const& image, plane<T> const& out,
                                row_share<length> const& share, index_t first_row, int rows) const {
    index_t const first_pixel = share.first_col / compact.size;
    auto const first_tap = static_cast<int>(share.first_col - first_pixel * compact.size);
    int const pixels = ceil_div(first_tap + share.packets * length, compact.size);

    halo_tile<T> const tile{dynamic_shared<T, sample_memory>(), tiles.row_packets};
    std::uint16_t const* const taps = tap_offsets<Kernel>(compact, tile.pitch());
    T const* const corner =
        tile.load_around(image, {image.region.row + first_row, image.region.col + first_pixel},
                         rows, pixels, compact.bounds);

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
  __device__ void write_edges(bordered_plane<T> const& image, plane<T> const& out,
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
    sample_tile_kernel<Image::dimensions, pixel> const body{image, out, *tiles, *compact};
    detail::enqueue(call, ex, body, tiles_of_layers(layers, tiles->plan.tiles),
                    tiles->shared_bytes);
    return true;
  } else {
    return false;
  }
}

// `sample` at points on the GPU, as a function of a thread's number. A thread takes one tap of many
// points, so a warp's stores are coalesced, and its loads lie as close together as the taps do.
template <int Rank, class T>
struct sample_points_by_tap {
  static constexpr int batch =
      clamp(tuning::map_bytes_in_flight / size_of<T>, 1, tuning::point_batch);

  point_samples<Rank, T> job;
  tile_shape each;  // its lanes are taps, and its rows points
  flat_order blocks;
  index_t points_apart;  // between the tiles of one block, since counted points have fewer blocks

  __device__ void operator()(index_t thread) const {
    if (job.count.limit != nullptr && !count_fits(job.count)) return;
    index2 const tile = blocks[static_cast<unsigned>(thread) / block_size];
    row_threads const self(each.lane_bits);
    index_t const k = tile.col * self.lanes + self.lane;
    if (k >= job.taps.size()) return;
    index_t const count = job.count.cols();
    int const tile_points = each.rows() * each.steps;
    for (index_t first = tile.row * tile_points + self.index; first < count;
         first += points_apart) {
      take_tap(k, first, static_cast<int>(min<index_t>(tile_points, count - first)));
    }
  }

 private:
  __device__ __forceinline__ void take_tap(index_t k, index_t first, int points) const {
    index2 const tap = job.taps.begin()[k];
#pragma unroll 1
    for (int i = 0; i < points; i += batch * each.rows()) {
      // No load moves above the branches of find(), so these come first.
      position_t<Rank> centres[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        centres[b] = job.points[first + min(i + b * each.rows(), points - 1)];
      }
      T const* found[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) found[b] = job.find(centres[b], tap);
      uninitialized_storage<T> pixels[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        detail::put(reinterpret_cast<T*>(pixels + b),
                    found[b] == nullptr ? T(job.image.outside) : T(*found[b]));
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        if (int const row = i + b * each.rows(); row < points) {
          detail::put(job.out.address(first + row, k), *reinterpret_cast<T const*>(pixels + b));
        }
      }
    }
  }
};

template <class Call, int Rank, class T>
void sample_points(Call const& call, gpu const& ex, point_samples<Rank, T> const& job) {
  index_t const points = job.count.bound.cols;
  tile_shape each{ceil_log2(min<index_t>(job.taps.size(), block_size)), tuning::sample_steps};
  auto const tiles = [&] {
    return shape2{ceil_div(points, each.rows() * each.steps),
                  ceil_div(job.taps.size(), each.lanes())};
  };
  while (each.steps > sample_points_by_tap<Rank, T>::batch &&
         tiles().rows * tiles().cols < tuning::least_sample_blocks)
    each.steps /= 2;
  shape2 blocks = tiles();
  blocks.rows = min(blocks.rows, job.count.limit != nullptr
                                     ? tuning::persistent_blocks
                                     : flat_order::max_size / block_size / blocks.cols);
  detail::enqueue_for_each(call, ex, count_of(blocks) * block_size,
                           sample_points_by_tap<Rank, T>{job, each, flat_order(blocks),
                                                         blocks.rows * each.rows() * each.steps});
}

#endif

}  // namespace furrow::detail::inline FURROW_MODE
