// The kernel of `stencil3`. A thread computes a brick of voxels, and loads all that it reaches by
// itself: neighbours meet in L1, so there is no tile to fill and no barrier. What the function does
// not read is never loaded, and in a volume that is most of a window.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/engine/stencil/chain_kernel.cuh>
#include <furrow/engine/stencil/geometry.hpp>
#include <furrow/expr/stencil_source.hpp>
#include <furrow/expr/writer.cuh>
#include <utility>

namespace furrow::detail::tuning {
// A thread's brick has so many layers, and up to so many rows and columns. It then fits the
// registers of so many blocks, and L2 serves each voxel about twice.
inline constexpr int brick_blocks = 2;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

template <class Reach, class Voxels, class StoredBytes>
inline constexpr brick_shape brick_plan{};

template <class Reach, class... Ts, int... StoredBytes>
inline constexpr brick_shape
    brick_plan<Reach, tuple<Ts...>, std::integer_sequence<int, StoredBytes...>> =
        plan_brick((2 * Reach::layer_radius + 1) * count_of(size_of_part(Reach{}.bounds())),
                   {size_of<Ts>...}, {StoredBytes...});

// The places of an axis that Count from `first` reach, through its border.
template <int Count, int Radius>
class mapped_run {
 public:
  __device__ __forceinline__ mapped_run(near_border const& map, index_t first, index_t size) {
#pragma unroll
    for (int i = 0; i < Count + 2 * Radius; ++i) {
      places_[i] =
          map(min(static_cast<int>(first) - Radius + i, static_cast<int>(size) - 1 + Radius));
    }
  }

  // `i` counts from `first`. Where the constant stands, any real place serves.
  __device__ __forceinline__ int operator[](int i) const { return max(places_[Radius + i], 0); }
  [[nodiscard]] __device__ __forceinline__ bool is_constant(int i) const {
    return places_[Radius + i] == no_pixel;
  }
  [[nodiscard]] __device__ __forceinline__ bool has_constant() const {
    return is_constant(-Radius) || is_constant(Count + Radius - 1);
  }

 private:
  int places_[Count + 2 * Radius];
};

// For a small window, on a volume whose borders are near and whose layers' bytes 32
// bits count.
template <class Source, class Reach, class F, class Sink>
struct brick_kernel {
  using voxel_types = typename value_types<Source>::type;
  static constexpr brick_shape plan = brick_plan<Reach, voxel_types, typename Sink::stored_bytes>;
  static constexpr int blocks_per_sm = tuning::brick_blocks;
  static constexpr int patch_layers = plan.layers;
  static constexpr int patch_rows = plan.rows;
  static constexpr int patch_cols = plan.cols;

  Sink sink;
  stencil_source<Source, Reach, F> from;
  brick_tiling tiling{plan, from.shape()};
  near_border map_layer{from.image.shape().layers, from.image.mode.layers};
  near_border map_row{from.image.shape().rows, from.image.mode.rows};
  near_border map_col{from.image.shape().cols, from.image.mode.cols};
  bool has_packets = detail::unpack(from.image.pixels.leaves, [this](auto const&... each) {
    return (detail::is_aligned(each, from.image.region.col, word_width(patch_cols * each.bytes)) &&
            ...);
  });

  [[nodiscard]] shape2 tiles() const { return tiling.tiles(); }

  static bool applies(bordered<Source> const& volume) {
    shape3 const shape = volume.shape();
    return near_border::serves(shape.layers, deep) &&
           detail::unpack(volume.pixels.leaves, [&](auto const&... each) {
             return (is_near<around>(face(shape), each.pitch) && ...);
           });
  }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (grid.tile().row >= grid.tiles.rows) return;
    index3 const corner =
        tiling.corner(patch_layers, patch_rows, patch_cols, grid.tile(), thread_id());
    index3 const first = from.centre(corner);
    brick_place const place{
        corner,
        static_cast<int>(min<index_t>(from.shape().layers - corner.layer, patch_layers)),
        static_cast<int>(min<index_t>(from.shape().rows - corner.row, patch_rows)),
        static_cast<int>(min<index_t>(from.shape().cols - corner.col, patch_cols)),
        {map_layer, first.layer, from.image.shape().layers},
        {map_row, first.row, from.image.shape().rows},
        {map_col, first.col, from.image.shape().cols}};
    bool const is_empty = place.depth <= 0 || place.width <= 0;
    bool const is_whole = has_packets && place.depth == patch_layers &&
                          place.height == patch_rows && place.width == patch_cols &&
                          !place.layers.has_constant() && !place.rows.has_constant();

    writer<Sink> out(sink);
    // A warp goes one way, since it would otherwise take the time of both.
    bool const all_are_whole = __all_sync(all_lanes, is_whole || is_empty) != 0;
    if (!is_empty) all_are_whole ? put_brick<true>(place, out) : put_brick<false>(place, out);
    out.close(grid.tile_number());
  }

 private:
  using around = typename Reach::in_a_layer;
  static constexpr int deep = Reach::layer_radius;
  using brick = held_layers<brick_kernel, Reach, Source, patch_layers + 2 * deep>;

  struct brick_place {
    index3 corner;  // in the region
    int depth;      // of the part that lies in it
    int height;
    int width;
    mapped_run<patch_layers, deep> layers;
    mapped_run<patch_rows, around::row_radius> rows;
    mapped_run<patch_cols, around::col_radius> cols;

    __device__ __forceinline__ index3 operator()(int z, int y, int x) const {
      return {corner.layer + z, corner.row + y, corner.col + x};
    }
  };

  // A Whole brick lies in the region, with its rows at aligned addresses, and reaches no row of the
  // constant. None of its values is handed over before all are computed, since no load would pass a
  // store.
  template <bool Whole>
  __device__ __forceinline__ void put_brick(brick_place const& place, writer<Sink>& out) const {
    brick held;
    [[maybe_unused]]
    typename writer<Sink>::template values<patch_cols> values[patch_layers][patch_rows];
#pragma unroll
    for (int y = -2 * around::row_radius; y < patch_rows; ++y) {
      // Each row as late as it can be. The assembler moves loads up as far as the registers allow.
      load_rows<Whole>(held, place, y + around::row_radius, typename voxel_types::indices{});
      if (y < 0) continue;
#pragma unroll
      for (int z = 0; z < patch_layers; ++z) {
#pragma unroll
        for (int x = 0; x < patch_cols; ++x) {
          if (!Whole && (z >= place.depth || y >= place.height || x >= place.width)) break;
          auto const value = held.template apply<typename Sink::form>(
              from.f, from.centre(place(z, y, x)), deep + z, y, x);
          if constexpr (Whole) {
            out.template collect<patch_cols>(values[z][y], x, value);
          } else {
            out.put(stacked(place(z, y, x), from.shape()), value);
          }
        }
      }
    }
    if constexpr (Whole) {
#pragma unroll
      for (int z = 0; z < patch_layers; ++z) {
        out.template put_patch<patch_cols>(stacked(place(z, 0, 0), from.shape()), values[z]);
      }
    }
  }

  // Row `y` of every layer and member.
  template <bool Whole, std::size_t... K>
  __device__ __forceinline__ void load_rows(brick& held, brick_place const& place, int y,
                                            std::index_sequence<K...> /*members*/) const {
#pragma unroll
    for (int z = -deep; z < patch_layers + deep; ++z) {
      (load_row<Whole>(detail::item<K>(held.at[deep + z].each), place, z, y,
                       detail::item<K>(from.image.pixels.leaves).layer(place.layers[z]),
                       detail::member_of<K, sizeof...(K)>(from.image.outside)),
       ...);
    }
  }

  template <bool Whole, class Patch, class T>
  __device__ __forceinline__ static void load_row(Patch& patch, brick_place const& place, int z,
                                                  int y, plane<T const> layer, T const& outside) {
    auto const voxel = [&](int x) {
      return detail::near_address(layer, place.rows[y], place.cols[x]);
    };
    [[maybe_unused]] packet<T, patch_cols> own;
    if constexpr (Whole) own.load_aligned(voxel(0));
    bool const is_constant = !Whole && (place.layers.is_constant(z) || place.rows.is_constant(y));
#pragma unroll
    for (int x = -around::col_radius; x < patch_cols + around::col_radius; ++x) {
      if (Whole && x >= 0 && x < patch_cols) {
        patch.set(y, x, own[x]);
      } else {
        patch.set(y, x, *voxel(x));
        if (is_constant || place.cols.is_constant(x)) patch.set(y, x, outside);
      }
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
