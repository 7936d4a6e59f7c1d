// The stencil kernel for small windows: register blocking over a halo tile.
//
// A block loads its tile to shared memory. Each thread then computes a patch of up to 8x8 pixels,
// and stores each row of it as one vector. geometry.hpp chooses the sizes.
#pragma once

#include <furrow/block/shared_tile.cuh>
#include <furrow/engine/stencil/geometry.hpp>
#include <furrow/engine/stencil/patch_values.cuh>
#include <furrow/expr/writer.cuh>

namespace furrow::detail::inline FURROW_MODE {

template <int Rank, class T, class Reach, class F, class StoredBytes>
inline constexpr patch_tiling patch_plan{};

template <int Rank, class T, int RowR, int ColR, class F, int... StoredBytes>
inline constexpr patch_tiling
    patch_plan<Rank, T, fixed_reach<RowR, ColR>, F, std::integer_sequence<int, StoredBytes...>> =
        [] {
          patch_tiling const plan =
              plan_patches(RowR, ColR, traits_of<F>.cost, size_of<T>, {StoredBytes...});
          return Rank == 3 ? with_folds(plan, RowR, size_of<T>) : plan;
        }();

// The borders for shared_tile::load_aligned, and whether the image's region allows that.
template <class Reach>
struct batch_edges : near_borders {
  bool apply;

  template <class Image, int Length = tile_packet_length<typename Image::pixel>>
  explicit batch_edges(Image const& batch)
      : near_borders(batch.shape(), batch.mode),
        apply(is_near<Reach>(face(batch.shape()), batch.leaf().pitch) &&
              lies_within(batch.region, batch.shape()) && batch.region.cols % Length == 0 &&
              is_aligned(batch.leaf(), batch.region.col, word_width(Length * batch.leaf().bytes))) {
  }
};

// One image has few tiles at an edge, which do not pay for compiling another way to load them.
struct no_batch_edges {
  explicit no_batch_edges(auto const& /*image*/) {}
};

template <int Rank, class T, class Reach, class F, class Sink>
struct patch_kernel {
  static constexpr patch_tiling plan = patch_plan<Rank, T, Reach, F, typename Sink::stored_bytes>;
  static constexpr int blocks_per_sm =
      patch_occupancy(Reach::row_radius, Reach::col_radius, traits_of<F>, size_of<T>,
                      Rank == 2 && std::is_same_v<Sink, plane_sink<T>>);

  Sink sink;
  stencil_source<stored_source<Rank, T>, Reach, F> from;
  std::conditional_t<Rank == 3, lane_group, whole_block<>> threads = threads_for(from.shape());
  through_layers<Rank> tile_rows{ceil_div(from.shape().rows, rows)};
  std::conditional_t<Rank == 3, batch_edges<Reach>, no_batch_edges> edges{from.image};

  [[nodiscard]] shape2 tiles() const {
    return tiles_of_layers(
        ceil_div(layers_of(from.shape()), 1 << threads.folds),
        {ceil_div(from.shape().rows, rows), ceil_div(from.shape().cols, cols())});
  }

  template <class Kernel>
  __device__ __forceinline__ void run(Kernel const& grid) const {
    // In a batch of narrow layers, each group of lanes has a layer of its own.
    layer_place const place = tile_rows[grid.tile().row];
    index_t const wanted = (place.layer << threads.folds) + threads.index();
    index_t const layer = min(wanted, layers_of(from.shape()) - 1);
    index2 const corner{place.within * rows, grid.tile().col * cols()};
    if (is_past(from.shape(), place.layer << threads.folds, corner.row)) return;
    // A group of lanes past the last layer helps with the barrier, and computes nothing.
    auto const height =
        static_cast<int>(min<index_t>(from.shape().rows - corner.row, layer == wanted ? rows : 0));
    auto const width = static_cast<int>(min<index_t>(from.shape().cols - corner.col, cols()));

    T const* const first =
        load_tile<Kernel>(detail::in_layer<Rank>(from.image, layer), corner, height, width);
    auto const& to = detail::in_layer<Rank>(sink, layer);
    layer_writer out(to);
    if (height != rows || width != cols()) put_leftovers(first, corner, height, width, out);
    // Every layer of a batch may end in a narrow tile, whose rows then take fewer lanes.
    int const lane_bits =
        Rank == 3 ? 32 - __clz(max(width / patch_cols, 1) - 1) : ceil_log2(warp_size);
    int const col = (threads.rank() & ((1 << lane_bits) - 1)) * patch_cols;
#pragma unroll 1
    for (int pass = 0; pass < passes; ++pass) {
      int const row =
          static_cast<int>(static_cast<unsigned>(pass * threads.size() + threads.rank()) >>
                           lane_bits) *
          patch_rows;
      if (row + patch_rows <= height && col + patch_cols <= width) {
        // The whole patch is computed before any of it is stored. A store might alias what the
        // function reads, and so would stop the compiler from sharing loads.
        index2 const at{corner.row + row, corner.col + col};
        row_values values[patch_rows];
        detail::compute_patch<patch_rows, patch_cols, Reach, form>(
            from.f, first + row * pitch + col, pitch, from.in_image(at.row, at.col),
            [&](int y, int x, typename form::type const& value) {
              out.template collect<patch_cols>(values[y], x, value);
            });
        out.template put_patch<patch_cols>(at, values);
      }
    }
    out.close(grid.tile_number());
  }

 private:
  static constexpr int row_radius = Reach::row_radius;
  static constexpr int col_radius = Reach::col_radius;
  static constexpr int patch_cols = plan.patch_cols;
  static constexpr int patch_rows =
      computes_pairs<F, patch_cols> ? plan.paired_rows : plan.patch_rows;
  static constexpr int rows = plan.rows;
  static constexpr int most_cols = plan.cols();
  static constexpr int margin = plan.margin;
  static constexpr int pitch = plan.pitch();
  static constexpr int held_rows = rows + 2 * row_radius;
  static constexpr int passes = rows / (warps_per_block * patch_rows);

  using form = typename Sink::form;
  using layer_writer = writer<layer_t<Rank, Sink>>;
  using row_values = typename layer_writer::template values<patch_cols>;

  static whole_block<> threads_for(shape2 /*shape*/) { return {}; }
  static lane_group threads_for(shape3 shape) { return {folds_for(plan, shape.cols)}; }

  __device__ static index2 strides() { return byte_strides(pitch * size_of<T>, size_of<T>); }

  // The width of one layer's tile.
  [[nodiscard]] FURROW_HOST_DEVICE int cols() const { return most_cols >> threads.folds; }

  // Returns the address in shared memory of the pixel for the value at `corner`. Ends with a
  // barrier.
  template <class Kernel>
  [[nodiscard]] __device__ __forceinline__ T const* load_tile(bordered_plane<T> const& image,
                                                              index2 corner, int height,
                                                              int width) const {
    __shared__ alignas(
        tuning::max_packet_bytes) unsigned char shared[held_rows * pitch * size_of<T>];
    // Counted in packets, or the compiler would not know that a group's pixels are aligned.
    constexpr int length = tile_packet_length<T>;
    int const skipped = threads.index() * ((cols() + 2 * margin) / length);
    shared_tile<T, decltype(threads)> const tile{reinterpret_cast<T*>(shared) + skipped * length,
                                                 pitch / length, threads};
    index2 const origin = from.in_image(corner.row - row_radius, corner.col - margin);
    T* const first = tile.pixels + row_radius * pitch + margin;
    if (threads.folds == 0 &&
        tile.template load_inner<held_rows, most_cols + 2 * margin, pitch>(image, origin)) {
      return first;
    }
    if constexpr (Rank == 3) {
      if (edges.apply) {
        tile.template load_aligned<rows, most_cols, pitch, Reach>(
            image, edges, from.in_image(corner.row, corner.col), height, width, first);
        return first;
      }
    }
    tile.load(image, origin, height + 2 * row_radius, margin - col_radius,
              margin + width + col_radius);
    return first;
  }

  // At the right and bottom edges, the pixels that make no whole patch get a thread each: first
  // those below the patches, then those beside them.
  __device__ __forceinline__ void put_leftovers(T const* first, index2 corner, int height,
                                                int width, layer_writer& out) const {
    int const patched_rows = height / patch_rows * patch_rows;
    int const beside = width % patch_cols;
    int const below = (height - patched_rows) * width;
#pragma unroll 1
    for (int i = threads.rank(); i < below + patched_rows * beside; i += threads.size()) {
      int const y = i < below ? patched_rows + i / width : (i - below) / beside;
      int const x = i < below ? i % width : width - 1 - (i - below) % beside;
      index2 const at{corner.row + y, corner.col + x};
      out.put(at, from.template on_device<form>(neighbours<T>(from.in_image(at.row, at.col),
                                                              first + y * pitch + x, strides())));
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
