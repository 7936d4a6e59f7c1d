// The kernel of `stencil3`: register blocking in three dimensions. A thread computes a brick, which
// is a patch of a few layers, and loads its windows straight from global memory. Neighbouring
// threads share those loads through L1, so there is no shared memory and no barrier. The compiler
// drops the loads of voxels that the function does not read, which in 3D is most of a window.
#pragma once

#include <furrow/engine/stencil/member_patches.cuh>

namespace furrow::detail::tuning {
// The largest brick that fits the registers at brick_blocks per SM. L2 serves a voxel about twice.
inline constexpr int brick_layers = 2;
inline constexpr int max_brick_rows = 4;
inline constexpr int max_brick_cols = 4;
inline constexpr int brick_blocks = 2;
// The rows are halved for each of these window sizes that is exceeded, and for a zip. The registers
// then still hold a star-shaped stencil, which is what large windows are mostly used for.
inline constexpr int brick_taps[] = {27, 125};
// Larger windows take too long to compile unrolled.
inline constexpr int max_brick_taps = 729;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// The voxels that one thread computes; empty if the window or the voxels do not fit its registers.
template <class Reach, class Voxels, class StoredBytes>
inline constexpr shape3 brick_plan{};

template <class Reach, class... Ts, int... StoredBytes>
inline constexpr shape3
    brick_plan<Reach, tuple<Ts...>, std::integer_sequence<int, StoredBytes...>> = [] {
      index_t const taps = (2 * Reach::layer_radius + 1) * count_of(size_of_part(Reach{}.bounds()));
      int const widest = max(0, size_of<Ts>..., StoredBytes...);
      if (widest > vector_bytes || taps > tuning::max_brick_taps) return shape3{};
      int rows = tuning::max_brick_rows / (sizeof...(Ts) == 1 ? 1 : 2);
      for (int const most : tuning::brick_taps) rows /= taps > most ? 2 : 1;
      return shape3{tuning::brick_layers, max(rows, 1),
                    min(vector_bytes >> ceil_log2(widest), tuning::max_brick_cols)};
    }();

// A warp's bricks lie side by side, and in a narrow volume also below each other. Rows of bricks
// are numbered through all layers, so no thread idles however few rows a layer has.
class brick_tiling {
 public:
  // `shape` must not be empty.
  constexpr brick_tiling(shape3 each, shape3 shape)
      : across_{ceil_log2(min<index_t>(ceil_div(shape.cols, each.cols), warp_size)), 1},
        rows_(ceil_div(shape.rows, each.rows)),
        tiles_(ceil_div(ceil_div(shape.layers, each.layers) * ceil_div(shape.rows, each.rows),
                        across_.rows()),
               ceil_div(shape.cols, each.cols * across_.lanes())) {}

  [[nodiscard]] constexpr shape2 tiles() const { return tiles_; }

  // The first voxel of a thread's brick, which may lie outside the shape. The brick's size is
  // passed again so that it is a compile-time constant in a kernel.
  [[nodiscard]] FURROW_HOST_DEVICE index3 corner(int layers, int rows, int cols, index2 tile,
                                                 int thread) const {
    layer_place const place = rows_[tile.row * across_.rows() + (thread >> across_.lane_bits)];
    return {place.layer * layers, place.within * rows,
            (tile.col * across_.lanes() + (thread & (across_.lanes() - 1))) * cols};
  }

 private:
  tile_shape across_;
  through_layers<3> rows_;
  shape2 tiles_;
};

// The indices along one axis of Count voxels from `first` and of their halo, mapped by the border.
template <int Count, int Radius>
class mapped_indices {
 public:
  __device__ __forceinline__ mapped_indices(near_border const& map, index_t first, index_t size) {
#pragma unroll
    for (int i = 0; i < Count + 2 * Radius; ++i) {
      indices_[i] =
          map(min(static_cast<int>(first) - Radius + i, static_cast<int>(size) - 1 + Radius));
    }
  }

  // `i` is relative to `first`. Where a constant border applies, gives 0, which is safe to load.
  __device__ __forceinline__ int operator[](int i) const { return max(indices_[Radius + i], 0); }
  [[nodiscard]] __device__ __forceinline__ bool is_constant(int i) const {
    return indices_[Radius + i] == no_pixel;
  }
  [[nodiscard]] __device__ __forceinline__ bool has_constant() const {
    return is_constant(-Radius) || is_constant(Count + Radius - 1);
  }

 private:
  int indices_[Count + 2 * Radius];
};

template <class Source, class Reach, class F, class Sink>
struct brick_kernel {
  using voxel_types = typename value_types<Source>::type;
  static constexpr shape3 plan = brick_plan<Reach, voxel_types, typename Sink::stored_bytes>;
  static constexpr int blocks_per_sm = tuning::brick_blocks;
  static constexpr int patch_layers = plan.layers;
  static constexpr int patch_rows = plan.rows;
  static constexpr int patch_cols = plan.cols;

  Sink sink;
  stencil_source<Source, Reach, F> from;
  brick_tiling tiling{plan, from.shape()};
  near_borders map{from.image.shape(), from.image.mode};
  bool has_aligned_rows = detail::unpack(from.image.pixels.leaves, [this](auto const&... each) {
    return (detail::is_aligned(each, from.image.region.col, word_width(patch_cols * each.bytes)) &&
            ...);
  });

  [[nodiscard]] shape2 tiles() const { return tiling.tiles(); }

  // Whether near_border serves every axis, and offsets within a layer fit 32 bits.
  static bool applies(bordered<Source> const& volume) {
    shape3 const shape = volume.shape();
    return near_border::serves(shape.layers, layer_radius) &&
           detail::unpack(volume.pixels.leaves, [&](auto const&... each) {
             return (is_near<Reach>(face(shape), each.pitch) && ...);
           });
  }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (grid.tile().row >= grid.tiles.rows) return;
    brick_place const place = locate_brick(grid.tile());
    bool const is_empty = place.depth <= 0 || place.width <= 0;
    bool const is_whole = has_aligned_rows && place.depth == patch_layers &&
                          place.height == patch_rows && place.width == patch_cols &&
                          !place.layers.has_constant() && !place.rows.has_constant();

    writer<Sink> out(sink);
    // The choice is uniform across the warp, since a divergent warp would run both paths.
    bool const all_are_whole = __all_sync(all_lanes, is_whole || is_empty) != 0;
    if (!is_empty)
      all_are_whole ? compute_brick<true>(place, out) : compute_brick<false>(place, out);
    out.close(grid.tile_number());
  }

 private:
  static constexpr int layer_radius = Reach::layer_radius;
  static constexpr int row_radius = Reach::row_radius;
  static constexpr int col_radius = Reach::col_radius;
  using brick = image_patch<brick_kernel, typename Reach::in_a_layer, Source>[patch_layers +
                                                                              2 * layer_radius];

  struct brick_place {
    index3 corner;  // in the region
    int depth;      // of the part of the brick that lies in the region
    int height;
    int width;
    mapped_indices<patch_layers, layer_radius> layers;
    mapped_indices<patch_rows, row_radius> rows;
    mapped_indices<patch_cols, col_radius> cols;

    __device__ __forceinline__ index3 operator()(int z, int y, int x) const {
      return {corner.layer + z, corner.row + y, corner.col + x};
    }
  };

  [[nodiscard]] __device__ __forceinline__ brick_place locate_brick(index2 tile) const {
    index3 const corner = tiling.corner(patch_layers, patch_rows, patch_cols, tile, thread_id());
    index3 const first = from.centre(corner);
    return {corner,
            static_cast<int>(min<index_t>(from.shape().layers - corner.layer, patch_layers)),
            static_cast<int>(min<index_t>(from.shape().rows - corner.row, patch_rows)),
            static_cast<int>(min<index_t>(from.shape().cols - corner.col, patch_cols)),
            {map.layer, first.layer, from.image.shape().layers},
            {map.row, first.row, from.image.shape().rows},
            {map.col, first.col, from.image.shape().cols}};
  }

  // Whole is the fast path: the brick lies inside the region, its rows are aligned, and no row of
  // its halo is a constant border. It stores only after computing every value, since the compiler
  // cannot move a load above a store.
  template <bool Whole>
  __device__ __forceinline__ void compute_brick(brick_place const& place, writer<Sink>& out) const {
    brick held;
    [[maybe_unused]]
    typename writer<Sink>::template values<patch_cols> values[patch_layers][patch_rows];
#pragma unroll
    for (int y = -2 * row_radius; y < patch_rows; ++y) {
      // Loads each row as late as possible; ptxas hoists the loads as far as registers allow.
      load_rows<Whole>(held, place, y + row_radius, typename voxel_types::indices{});
      if (y < 0) continue;
#pragma unroll
      for (int z = 0; z < patch_layers; ++z) {
#pragma unroll
        for (int x = 0; x < patch_cols; ++x) {
          if (!Whole && (z >= place.depth || y >= place.height || x >= place.width)) break;
          auto const value = held[layer_radius + z].template apply<typename Sink::form>(
              Reach{}, from.f, from.centre(place(z, y, x)), y, x);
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

  // Loads row `y` of every layer and member.
  template <bool Whole, std::size_t... K>
  __device__ __forceinline__ void load_rows(brick& held, brick_place const& place, int y,
                                            std::index_sequence<K...> /*members*/) const {
#pragma unroll
    for (int z = -layer_radius; z < patch_layers + layer_radius; ++z) {
      (load_row<Whole>(detail::item<K>(held[layer_radius + z].each), place, z, y,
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
    for (int x = -col_radius; x < patch_cols + col_radius; ++x) {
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
