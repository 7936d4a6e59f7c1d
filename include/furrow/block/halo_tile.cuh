// fw::halo_tile: the shared_tile of furrow's stencils, with storage and checks, for a user's block
// of any size.
#pragma once

#include <furrow/block/group.cuh>
#include <furrow/block/shared_tile.cuh>
#include <furrow/core/sampler.hpp>

namespace furrow {
namespace detail {

// Gives window_at its access to a tile.
struct tile_windows {
  template <int RowR, int ColR, class Tile, class Row, class Col>
  __device__ __forceinline__ static window<typename Tile::value_type, RowR, ColR> at(
      Tile const& tile, Row row, Col col) {
    using pixel = typename Tile::value_type;
    return window<pixel, RowR, ColR>(
        {{tile.corner_row_ + row, tile.corner_col_ + col},
         tile.template address<RowR, ColR>(row, col),
         detail::byte_strides(Tile::pitch * size_of<pixel>, size_of<pixel>)});
  }
};

}  // namespace detail

/// Rows x Cols pixels of an image in shared memory, and Radius more on every side, with the border
/// filled in. Declare it `__shared__`.
template <class T, int Rows, int Cols, int Radius>
class halo_tile {
  static_assert(detail::is_element<T>, "furrow: elements must be trivially copyable");
  static_assert(Rows > 0 && Cols > 0 && Radius >= 0,
                "furrow::halo_tile: it needs rows and columns, and a radius that is not negative");

  // The halo is widened to whole packets, so that an aligned corner is aligned in the tile too.
  static constexpr int length = detail::tile_packet_length<T>;
  static constexpr int margin = detail::round_up(Radius, length);
  static constexpr int pitch = margin + detail::round_up(Cols + Radius, length);
  static constexpr int held_rows = Rows + 2 * Radius;

 public:
  using value_type = T;

  halo_tile() = default;
  halo_tile(halo_tile const&) = delete;
  halo_tile& operator=(halo_tile const&) = delete;

  /// Loads the pixels from `corner` of the sampler's whole image on, which may lie anywhere. All
  /// threads of the block make the call. It starts and ends with a barrier, so a loop needs no
  /// other.
  ///
  /// Pixels of another type than T convert as a function's result does.
  template <class Sampled>
  __device__ __forceinline__ void load(sampler<Sampled> const& src, index2 corner) {
    static_assert(detail::sampled_image<Sampled>::dimensions == 2,
                  "furrow::halo_tile: the corner in a 3D image is an index3, with its layer");
    auto const& image = detail::image_of(src);
    check_halo(image, corner);
    begin_load(corner);
    if constexpr (copies_from<2, Sampled>) {
      if (__isGlobal(image.leaf().data) != 0) return load_packets(image, corner);
    }
    auto whole = src;
    detail::image_of(whole).limit = {};
    load_each([&](int row, int col) { return whole(corner.row + row, corner.col + col); });
  }

  /// The same from one layer of a batch or a volume.
  template <class Sampled, std::same_as<index3> Corner>
  __device__ __forceinline__ void load(sampler<Sampled> const& src, Corner corner) {
    begin_load({corner.row, corner.col});
    auto const& image = detail::image_of(src);
    if constexpr (copies_from<3, Sampled>) {
      if (detail::within(corner.layer, image.shape().layers) &&
          __isGlobal(image.leaf().data) != 0) {
        return load_packets(image.layer(corner.layer - image.region.layer),
                            {corner.row, corner.col});
      }
    }
    load_each(
        [&](int row, int col) { return src(corner.layer, corner.row + row, corner.col + col); });
  }

  template <detail::plain_view View>
  __device__ void load(View const& /*image*/, index2 /*corner*/) {
    detail::refuse_plain_image<View>();
  }

  /// The pixel `row` rows below and `col` columns to the right of the corner. They run from -Radius
  /// to Rows + Radius - 1 and Cols + Radius - 1, and a checked build stops beyond that.
  __device__ __forceinline__ T& operator()(detail::number auto row, detail::number auto col) {
    return const_cast<T&>(*address<0, 0>(detail::to_index(row), detail::to_index(col)));
  }
  __device__ __forceinline__ T const& operator()(detail::number auto row,
                                                 detail::number auto col) const {
    return *address<0, 0>(detail::to_index(row), detail::to_index(col));
  }

 private:
  using threads = detail::threads_of<block>;

  friend struct detail::tile_windows;

  // Whether the pixels of a sampler<Sampled> can be copied as bytes. A bool has to become 0 or 1.
  template <int Rank, class Sampled>
  static constexpr bool copies_from =
      std::is_same_v<detail::sampled_source_t<Sampled>, detail::stored_source<Rank, T>> &&
      !std::is_same_v<T, bool>;

  // The address of a pixel, of whose neighbours those within these radii will be read.
  template <int RowR, int ColR, class Row, class Col>
  [[nodiscard]] __device__ __forceinline__ T const* address(Row row, Col col) const {
    detail::check_bounds(row >= RowR - Radius && row < Rows + Radius - RowR &&
                             col >= ColR - Radius && col < Cols + Radius - ColR,
                         "furrow::halo_tile: (row %lld, col %lld) with a radius of (%lld, %lld) "
                         "reaches beyond a tile of %lldx%lld (rows x cols) with a halo of %lld\n",
                         row, col, RowR, ColR, Rows, Cols, Radius);
    return reinterpret_cast<T const*>(pixels_) + (Radius * pitch + margin) + row * pitch + col;
  }

  // If the image is a band of for_each_band, its halo has to cover the radius of those rows of the
  // tile that lie in the band. The others overhang it, and may hold anything.
  template <class Image>
  __device__ __forceinline__ static void check_halo(Image const& image, index2 corner) {
    index_t const end = detail::min(corner.row + Rows, image.region.row + image.region.rows);
    index_t const first = detail::max(corner.row, image.region.row);
    if (first >= end) return;
    image.limit.check(first - Radius, image.shape().rows);
    image.limit.check(end - 1 + Radius, image.shape().rows);
  }

  __device__ __forceinline__ void begin_load(index2 corner) {
    threads::require(__isShared(this) != 0, "furrow::halo_tile: declare the tile __shared__\n");
    threads::sync();
    if (threads::rank() == 0) {
      corner_row_ = corner.row;
      corner_col_ = corner.col;
    }
  }

  template <class Image>
  __device__ __forceinline__ void load_packets(Image const& image, index2 corner) {
    detail::shared_tile<T, threads> const tile{reinterpret_cast<T*>(pixels_), pitch / length};
    index2 const origin{corner.row - Radius, corner.col - margin};
    if constexpr (pitch * sizeof(T) % detail::vector_bytes == 0) {
      if (tile.template load_inner<held_rows, pitch, pitch>(image, origin)) return;
    }
    tile.load(image, origin, held_rows, margin - Radius, margin + Cols + Radius);
  }

  // For pixels that are computed or converted, or that lie in shared memory already.
  template <class Pixel>
  __device__ __forceinline__ void load_each(Pixel pixel) {
    constexpr int held_cols = Cols + 2 * Radius;
#pragma unroll 4
    for (int i = threads::rank(); i < held_rows * held_cols; i += threads::size()) {
      int const row = i / held_cols - Radius;
      int const col = i % held_cols - Radius;
      detail::put(&(*this)(row, col), detail::as_value<T>::on_device(pixel(row, col)));
    }
    threads::sync();
  }

  // A __shared__ variable cannot have a constructor, so these are neither Ts nor an index2.
  alignas(detail::vector_bytes) alignas(T) unsigned char pixels_[sizeof(T) * held_rows * pitch];
  index_t corner_row_;
  index_t corner_col_;
};

/// The window around tile(row, col), all of which has to lie in the tile or its halo. Its index()
/// is the position in the image.
template <int RowR, int ColR = RowR, class T, int Rows, int Cols, int Radius, detail::number Row,
          detail::number Col>
[[nodiscard]] __device__ __forceinline__ window<T, RowR, ColR> window_at(
    halo_tile<T, Rows, Cols, Radius> const& tile, Row row, Col col) {
  return detail::tile_windows::at<RowR, ColR>(tile, detail::to_index(row), detail::to_index(col));
}

}  // namespace furrow
