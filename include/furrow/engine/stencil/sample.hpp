// The engine of `sample`, which gathers the pixels at a pattern's taps.
//
// Around every pixel, a block stages a tile in shared memory, and a thread walks down one column of
// packets of the output. So stores are vectorized, and a thread computes its offsets into the tile
// once, whatever the number of taps. At a list of points, a thread takes one tap of many points, so
// a warp's stores are coalesced and its loads lie as close together as the taps do.
#pragma once

#include <furrow/engine/walk_cpu.hpp>
#include <furrow/expr/batch.hpp>
#include <furrow/expr/pattern.hpp>
#include <furrow/runtime/enqueue.hpp>

#ifdef __CUDACC__
#include <furrow/block/shared_tile.cuh>
#include <furrow/block/warp.cuh>
#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/stencil/geometry.hpp>
#endif

namespace furrow::detail::tuning {
// The grid that fills the GPU. Tiles shrink until there are this many.
inline constexpr index_t least_sample_blocks = 1024;
// The most and the fewest rows of output for a thread, which amortize its address arithmetic.
inline constexpr int sample_steps = 32;
inline constexpr int least_sample_steps = 4;
// A tile that loads more pixels than this for each sample is slower than reading global memory.
inline constexpr int max_pixels_per_sample = 16;
// The loads in flight for a thread that samples at points. The addresses of eight take enough
// registers to lower occupancy to two or three blocks per SM.
inline constexpr int point_batch = 4;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// The arguments of `sample` at a list of points.
template <int Rank, class T>
struct point_samples {
  stored_image<Rank, T> image;
  extent count;
  position_t<Rank> const* points;
  plane<T> out;
  pattern taps;

  // The address of the pixel at `tap` from `point`, or null where a constant border applies.
  [[nodiscard]] FURROW_HOST_DEVICE T const* find(position_t<Rank> point, index2 tap) const {
    // The points are arbitrary data, so the sums wrap rather than overflow.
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

// A pattern small enough for a tile, as offsets from the corner of its bounds.
struct small_pattern {
  static constexpr index_t max_side = 256;

  struct tap {
    std::uint8_t row;
    std::uint8_t col;
  };

  int size;
  rect bounds;
  tap at[pattern::max_size];

  static std::optional<small_pattern> of(pattern const& whole) {
    small_pattern made{static_cast<int>(whole.size()), bounds_of(whole), {}};
    if (max(made.bounds.rows, made.bounds.cols) > max_side) return std::nullopt;
    for (int k = 0; k < made.size; ++k) {
      made.at[k] = {static_cast<std::uint8_t>(whole[k].row - made.bounds.row),
                    static_cast<std::uint8_t>(whole[k].col - made.bounds.col)};
    }
    return made;
  }
};

// The pitch, in packets, of a tile that holds `cols` columns at any alignment. It is padded to 3
// modulo 8, which avoids bank conflicts between nearby rows.
constexpr int tile_row_packets(index_t cols, int length) {
  auto const packets = static_cast<int>(ceil_div(cols + length - 1, length));
  return packets + ((3 - packets) & 7);
}

// A block writes `rows` rows of the output, with one packet for each thread along a row.
struct sample_tiling {
  tiling plan;
  int rows;
  int row_packets;  // the pitch of the tile
  int shared_bytes;
};

// For an output of `layers` times `shape` samples of `size` bytes, in packets of `length`. Empty if
// no tile fits, or if one would load many times more pixels than it uses.
inline std::optional<sample_tiling> plan_sample(shape2 shape, small_pattern const& taps, int size,
                                                int length, index_t layers = 1) {
  index_t const packets = max<index_t>(shape.cols / length, 1);
  int lane_bits = ceil_log2(min<index_t>(packets, block_size));
  int rows = tuning::sample_steps * (block_size >> lane_bits);
  auto const pixels_across = [&] { return ceil_div((length << lane_bits) - 1, taps.size) + 1; };
  auto const tiles = [&] {
    return shape2{ceil_div(shape.rows, rows), ceil_div(packets, 1 << lane_bits)};
  };
  auto const row_packets = [&] {
    return tile_row_packets(pixels_across() + taps.bounds.cols - 1, length);
  };
  auto const tile_pixels = [&] { return (rows + taps.bounds.rows - 1) * row_packets() * length; };

  while (tile_pixels() * size > tuning::max_tile_bytes) {
    if (rows == 1 && lane_bits == 0) return std::nullopt;
    if (lane_bits > 0 && (rows == 1 || pixels_across() > 8 * rows)) {
      --lane_bits;
    } else {
      rows /= 2;
    }
  }
  if (tile_pixels() > tuning::max_pixels_per_sample * index_t{rows} * (length << lane_bits))
    return std::nullopt;
  while (rows > tuning::least_sample_steps * (block_size >> lane_bits) &&
         layers * tiles().rows * tiles().cols < tuning::least_sample_blocks)
    rows /= 2;
  return sample_tiling{
      {{lane_bits, 1}, tiles()}, rows, row_packets(), static_cast<int>(tile_pixels()) * size};
}

struct sample_memory;  // the tag of its dynamic shared memory

// Each tap's offset from the corner of the pattern's bounds, in a tile of `pitch` pixels. The table
// is in shared memory because lanes look up different taps. Valid after the next barrier.
template <class Kernel>
__device__ std::uint16_t const* tap_offsets(small_pattern const& taps, int pitch) {
  __shared__ std::uint16_t offsets[pattern::max_size];
  for (int k = thread_id(); k < taps.size; k += block_size) {
    offsets[k] = static_cast<std::uint16_t>(taps.at[k].row * pitch + taps.at[k].col);
  }
  return offsets;
}

template <int Rank, class T>
struct sample_tile_kernel {
  static constexpr int blocks_per_sm = any_occupancy;
  static constexpr int length = tile_packet_length<T>;

  stored_image<Rank, T> images;
  leaf_t<memory_name<Rank, T>> outputs;
  sample_tiling tiles;
  small_pattern taps;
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
    row_share<length> const share(tiles.plan.each, tile.col, image.region.cols * taps.size,
                                  elements_to_align(address_of(out.data), size_of<T>, length));
    if (share.packets != 0) write_packets<Kernel>(image, out, share, first_row, rows);
    write_edges(image, out, share, first_row, rows);
  }

 private:
  template <class Kernel>
  __device__ void write_packets(bordered_plane<T> const& image, plane<T> const& out,
                                row_share<length> const& share, index_t first_row, int rows) const {
    index_t const first_pixel = share.first_col / taps.size;
    auto const first_tap = static_cast<int>(share.first_col - first_pixel * taps.size);
    int const pixels = ceil_div(first_tap + share.packets * length, taps.size);

    shared_tile<T> const tile{dynamic_shared<T, sample_memory>(), tiles.row_packets};
    std::uint16_t const* const table = tap_offsets<Kernel>(taps, tile.pitch());
    T const* const corner =
        tile.load_around(image, {image.region.row + first_row, image.region.col + first_pixel},
                         rows, pixels, taps.bounds);

    row_threads const self(tiles.plan.each.lane_bits);
    int offsets[length];
    find_offsets(offsets, table, first_tap + self.lane * length);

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

  // The offsets in the tile of the packet of samples that starts at `sample` of the tile's row.
  __device__ __forceinline__ void find_offsets(int (&offsets)[length], std::uint16_t const* table,
                                               int sample) const {
    int pixel = sample / taps.size;
    int tap = sample % taps.size;
#pragma unroll
    for (int& offset : offsets) {
      offset = pixel + table[tap];
      if (++tap == taps.size) {
        tap = 0;
        ++pixel;
      }
    }
  }

  // Writes the few unaligned samples before and after a row's packets, straight from the image.
  __device__ void write_edges(bordered_plane<T> const& image, plane<T> const& out,
                              row_share<length> const& share, index_t first_row, int rows) const {
#pragma unroll 1
    for (int i = thread_id(); i < rows * share.edges; i += block_size) {
      index2 const at{first_row + i / share.edges, share.edge_col(i % share.edges)};
      small_pattern::tap const tap = taps.at[at.col % taps.size];
      detail::put(out.address(at.row, at.col),
                  image(image.region.row + at.row + taps.bounds.row + tap.row,
                        image.region.col + at.col / taps.size + taps.bounds.col + tap.col));
    }
  }
};

// Launches the kernel, or returns false if the pattern or the pixels are too large for a tile.
template <class Call, class Image, class Out>
bool sample_from_tiles(Call const& call, gpu const& ex, Image const& image, Out const& out,
                       pattern const& taps) {
  using pixel = typename Image::pixel;
  if constexpr (size_of<pixel> <= tuning::max_packet_bytes) {
    index_t const layers = layers_of(size_of_part(image.region));
    auto const narrowed = small_pattern::of(taps);
    if (!narrowed) return false;
    auto const tiles = plan_sample({image.region.rows, image.region.cols * narrowed->size},
                                   *narrowed, size_of<pixel>, tile_packet_length<pixel>, layers);
    if (!tiles) return false;
    sample_tile_kernel<Image::dimensions, pixel> const body{image, out, *tiles, *narrowed};
    detail::enqueue(call, ex, body, tiles_of_layers(layers, tiles->plan.tiles),
                    tiles->shared_bytes);
    return true;
  } else {
    return false;
  }
}

// The GPU code for points, which enqueue_for_each calls with the number of each thread.
template <int Rank, class T>
struct sample_points_by_tap {
  static constexpr int batch =
      clamp(tuning::map_bytes_in_flight / size_of<T>, 1, tuning::point_batch);

  point_samples<Rank, T> job;
  tile_shape each;  // its lanes are taps, and its rows points
  flat_order blocks;
  index_t points_apart;  // the grid stride; counted points get a grid of bounded size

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
      gather_tap(k, first, static_cast<int>(min<index_t>(tile_points, count - first)));
    }
  }

 private:
  __device__ __forceinline__ void gather_tap(index_t k, index_t first, int points) const {
    index2 const tap = job.taps.begin()[k];
#pragma unroll 1
    for (int i = 0; i < points; i += batch * each.rows()) {
      // The compiler cannot hoist a load above the branches of find(), so the points load first.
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
