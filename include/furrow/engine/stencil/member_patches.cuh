// A thread's patch of an image, or of each member of a zip, in registers: how it is loaded, given
// to a stencil's function, and written to a sink.
#pragma once

#include <furrow/engine/stencil/register_tile.cuh>
#include <furrow/expr/writer.cuh>

namespace furrow::detail::inline FURROW_MODE {

// Calls visit(y, x) for each pixel of the patch that a stage with this margin computes.
template <class Tile, class Visit>
__device__ __forceinline__ void for_each_needed(Tile const& tile, margins margin, Visit visit) {
  bool const lane_is_needed = tile.cols.needs_any(margin.cols);
#pragma unroll
  for (int y = 0; y < Tile::patch_rows; ++y) {
    if (lane_is_needed && tile.rows.needs(y, margin.rows)) {
#pragma unroll
      for (int x = 0; x < Tile::patch_cols; ++x) visit(y, x);
    }
  }
}

template <class T, int Rows, int Cols>
struct loaded_patch {
  packet<T, Cols> rows[Rows];

  __device__ __forceinline__ T operator()(int y, int x) const {
    return detail::unpacked(rows[y], x);
  }
};

template <class Tile, class T>
__device__ __forceinline__ auto leaf_patch(Tile const& tile, plane<T const> const& of) {
  loaded_patch<T, Tile::patch_rows, Tile::patch_cols> patch;
  T const* const first = of.address(tile.rows.first, tile.cols.first);
  if (constexpr int width = packet<T, Tile::patch_cols>::width;
      misalignment(first, width) == 0 && of.pitch % width == 0) [[likely]] {
#pragma unroll
    for (int y = 0; y < Tile::patch_rows; ++y) {
      patch.rows[y].load_aligned(detail::advance_bytes(first, y * of.pitch));
    }
  } else {
#pragma unroll
    for (int y = 0; y < Tile::patch_rows; ++y) {
      patch.rows[y].load_unaligned(detail::advance_bytes(first, y * of.pitch));
    }
  }
  return patch;
}

// A thread's patch of an image, with room for the halo: one patch_pixels for each member of a zip.
template <class Tile, class Reach, class Indices, class Pixels>
struct member_patches;

template <class Tile, class Reach, std::size_t... K, class... Pixels>
struct member_patches<Tile, Reach, std::index_sequence<K...>, tuple<Pixels...>> {
  tuple<patch_pixels<Pixels, Reach, Tile::patch_rows, Tile::patch_cols>...> each;

  template <class Source>
  __device__ __forceinline__ void fill(Tile const& tile, Source const& from) {
    auto const loaded = detail::tuple_of(detail::leaf_patch(
        tile, detail::in_layer<rank<Source>>(detail::item<K>(from.leaves), tile.layer))...);
#pragma unroll
    for (int i = 0; i < Tile::patch_rows * Tile::patch_cols; ++i) {
      int const y = i / Tile::patch_cols;
      int const x = i % Tile::patch_cols;
      (detail::item<K>(each).set(y, x, detail::item<K>(loaded)(y, x)), ...);
    }
  }

  template <class Image>
  __device__ __forceinline__ void exchange_halo_rows(Tile& tile, Image const& image) {
    (tile.exchange_halo_rows(detail::item<K>(each), image.mode.rows, outside_of<K>(image)), ...);
  }

  template <int Count, class Image>
  __device__ __forceinline__ void exchange_halo_cols(Tile const& tile, int first,
                                                     Image const& image) {
    (tile.template exchange_halo_cols<Count>(detail::item<K>(each), first, image.mode.cols,
                                             outside_of<K>(image)),
     ...);
  }

  template <std::size_t I, class Image>
  __device__ __forceinline__ static auto const& outside_of(Image const& image) {
    return detail::member_of<I, sizeof...(K)>(image.outside);
  }

  // Calls f on the windows around (y, x), which is the pixel at `index` in the image.
  template <class Form, class F>
  __device__ __forceinline__ typename Form::type apply(F const& f, index2 index, int y,
                                                       int x) const {
    return detail::invoke_on_device<Form>(f, Reach{}(detail::item<K>(each).around(index, y, x))...);
  }

  // The same in a volume. This must be an element of an array of patches, one for each layer.
  template <class Form, class Reach3, class F>
  __device__ __forceinline__ typename Form::type apply(Reach3 reach, F const& f, index3 index,
                                                       int y, int x) const {
    return detail::invoke_on_device<Form>(
        f, reach(detail::item<K>(each).around(index, size_of<member_patches>, y, x))...);
  }

  __device__ __forceinline__ void copy(int y, int x, member_patches const& from, int from_y,
                                       int from_x) {
    ((detail::item<K>(each).at(y, x) = detail::item<K>(from.each).at(from_y, from_x)), ...);
  }

  // The interface that write_results expects. The pixels already have the sink's types.
  template <class Form>
  __device__ __forceinline__ tuple<Pixels...> at(int y, int x) const {
    return detail::tuple_of(detail::item<K>(each)(y, x)...);
  }
  __device__ __forceinline__ void set(int y, int x, tuple<Pixels...> const& pixel) {
    (detail::item<K>(each).set(y, x, detail::item<K>(pixel)), ...);
  }
};

template <class Tile, class Reach, class Source, class Pixels = typename value_types<Source>::type>
using image_patch = member_patches<Tile, Reach, typename Pixels::indices, Pixels>;

// The whole block writes the tile's owned part to `sink`, at positions relative to `region`.
template <class Tile, class Values, class Sink, class Part>
__device__ __forceinline__ void write_results(Tile const& tile, Values const& values,
                                              Sink const& sink, Part region, index_t tile_number) {
  constexpr int dimensions = shape_rank<decltype(size_of_part(region))>;
  using layer_writer = writer<layer_t<dimensions, Sink>>;
  using form = typename Sink::form;
  constexpr int cols = Tile::patch_cols;
  auto const position = [&](int y, int x) {
    return index2{tile.rows.first - region.row + y, tile.cols.first - region.col + x};
  };

  auto const& to = detail::in_layer<dimensions>(sink, tile.layer - first_layer(region));
  layer_writer out(to);
  if (tile.cols.owns_all()) {
#pragma unroll
    for (int y = 0; y < Tile::patch_rows; ++y) {
      if (!tile.rows.needs(y)) continue;
      typename layer_writer::template values<cols> row[1];
#pragma unroll
      for (int x = 0; x < cols; ++x) {
        out.template collect<cols>(row[0], x, values.template at<form>(y, x));
      }
      out.template put_patch<cols>(position(y, 0), row);
    }
  } else if (tile.cols.needs_any()) [[unlikely]] {
    // This lane owns only some of its columns. Unrolling would double the code, so a loop indexes a
    // copy in local memory, and the patch itself stays in registers. The block waits for this lane,
    // so a wide patch of small pixels does a whole column in each iteration.
    constexpr int rows_each = cols == tuning::max_patch_side ? Tile::patch_rows : 1;
    Values const copy = values;
#pragma unroll 1
    for (int i = 0; i < Tile::patch_rows / rows_each * cols; ++i) {
      int const x = i % cols;
#pragma unroll
      for (int j = 0; j < rows_each; ++j) {
        int const y = rows_each == 1 ? i / cols : j;
        if (tile.rows.needs(y) && tile.cols.needs(x)) {
          out.put(position(y, x), copy.template at<form>(y, x));
        }
      }
    }
  }
  out.close(tile_number);
}

}  // namespace furrow::detail::inline FURROW_MODE
