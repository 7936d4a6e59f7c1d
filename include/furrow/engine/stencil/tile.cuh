// Loads a tile of an image, with its border, to shared memory. Every stencil kernel starts here,
// and after it reads pixels without a thought for edges.
#pragma once

#include <cuda_runtime.h>

#include <furrow/block/async_copy.cuh>
#include <furrow/block/geometry.hpp>
#include <furrow/block/threads.cuh>
#include <furrow/expr/bordered.hpp>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

// The threads that work on a tile: a whole block...
struct whole_block {
  static constexpr int folds = 0;

  [[nodiscard]] __device__ static int index() { return 0; }
  [[nodiscard]] __device__ static int rank() { return thread_id(); }
  [[nodiscard]] __device__ static int size() { return block_size; }
};

// ...or one of 2^folds groups, which has neighbouring lanes of every warp.
struct lane_group {
  int folds;

  [[nodiscard]] __device__ int index() const { return (lane_id() << folds) / warp_size; }
  [[nodiscard]] __device__ int rank() const {
    return warp_id() * lanes() + (lane_id() & (lanes() - 1));
  }
  [[nodiscard]] __device__ int size() const { return block_size >> folds; }

 private:
  [[nodiscard]] __device__ int lanes() const { return warp_size >> folds; }
};

template <class T, class Threads = whole_block>
struct shared_tile {
  static constexpr int length = tile_packet_length<T>;

  T* pixels;
  int row_packets;
  Threads threads{};

  [[nodiscard]] __device__ int pitch() const { return row_packets * length; }

  // The threads fill rows [0, rows) and columns [first, last), and may fill more of the
  // packets that hold them. The tile's corner is at `origin` in the image. Is a barrier.
  __device__ __forceinline__ void load(bordered_plane<T> const& image, index2 origin, int rows,
                                       int first, int last) const {
    tile_cover const cover = cover_columns(origin.col, first, last, image.shape().cols, length);
    load_packets(image, origin, rows, cover);
    if (cover.left + cover.right != 0) load_margins(image, origin, rows, first, last, cover);
    wait_for_async_copies();
    __syncthreads();
  }

  // The same for Rows x Cols pixels by a whole block, with little arithmetic. Declines unless the
  // tile lies inside the image, and is aligned there. Nobody reads the Unread columns at either
  // end.
  template <int Rows, int Cols, int Pitch, int Unread = 0>
  __device__ __forceinline__ bool load_inner(bordered_plane<T> const& image, index2 origin) const {
    constexpr int skipped = Unread * size_of<T> / vector_bytes;
    constexpr int across = Cols * size_of<T> / vector_bytes - 2 * skipped;
    constexpr int apart = Pitch * size_of<T> / vector_bytes;
    constexpr int down = block_size / across;
    static_assert(Cols * size_of<T> % vector_bytes == 0 && down > 0);

    T const* const corner = image.leaf().address(origin.row, origin.col);
    if (!lies_within({origin.row, origin.col, Rows, Cols}, image.shape()) ||
        misalignment(corner, vector_bytes) != 0 || image.leaf().pitch % vector_bytes != 0) {
      return false;
    }
    int const row = thread_id() / across;
    auto* const to =
        reinterpret_cast<uint4*>(pixels) + skipped + thread_id() + row * (apart - across);
    auto const* from =
        detail::advance_bytes(reinterpret_cast<uint4 const*>(corner), row * image.leaf().pitch) +
        skipped + thread_id() % across;
    if (row < down) {
#pragma unroll
      for (int r = 0; r < Rows; r += down) {
        if (r + down <= Rows || r + row < Rows) {
          async_copy_word<vector_bytes>(to + r * apart, from);
        }
        from = detail::advance_bytes(from, down * image.leaf().pitch);
      }
    }
    wait_for_async_copies();
    __syncthreads();
    return true;
  }

 private:
  // A thread keeps to one column of packets, unless there are more of those than threads.
  __device__ __forceinline__ void load_packets(bordered_plane<T> const& image, index2 origin,
                                               int rows, tile_cover const& cover) const {
    // A group has only a part of each row.
    constexpr bool has_rows = std::is_same_v<Threads, whole_block>;
    int const skipped = has_rows ? 0 : cover.first_packet;
    int const across =
        min(has_rows ? row_packets : max(cover.last_packet - skipped, 1), threads.size());
    int const down = threads.size() / across;
    if (threads.rank() >= across * down) return;
#pragma unroll 1
    for (int p = skipped + threads.rank() % across; p < cover.last_packet; p += across) {
      if (p < cover.first_packet) continue;
      plane<T const> const column{image.leaf().data + origin.col + p * length, image.leaf().pitch};
#pragma unroll 1
      for (int r = threads.rank() / across; r < rows; r += down) {
        T* const to = pixels + r * pitch() + p * length;
        index_t const row = map_index(origin.row + r, image.shape().rows, image.mode.rows);
        if (row != no_pixel) {
          detail::async_copy_packet<length>(to, column.address(row, 0));
        } else {
          for (int i = 0; i < length; ++i) detail::put(to + i, image.outside);
        }
      }
    }
  }

  __device__ void load_margins(bordered_plane<T> const& image, index2 origin, int rows, int first,
                               int last, tile_cover const& cover) const {
    int const margin = cover.left + cover.right;
#pragma unroll 1
    for (int i = threads.rank(); i < rows * margin; i += threads.size()) {
      int const r = i / margin;
      int const m = i % margin;
      int const c = m < cover.left ? first + m : last - margin + m;
      detail::put(pixels + r * pitch() + c, image(origin.row + r, origin.col + c));
    }
  }
};

// Loads the pixels that `bounds` reaches from `rows` x `cols` pixels at `corner` of the image, in
// packets at aligned addresses. Returns where the first of them lies in the tile. Is a barrier.
template <class T>
__device__ T const* load_reach(shared_tile<T> const& tile, bordered_plane<T> const& image,
                               index2 corner, int rows, int cols, rect const& bounds) {
  constexpr int length = tile_packet_length<T>;
  index2 const reach{corner.row + bounds.row, corner.col + bounds.col};
  int const aligned_col = elements_to_align(address_of(image.leaf().data), size_of<T>, length);
  int const first = static_cast<int>(reach.col - aligned_col) & (length - 1);
  tile.load(image, {reach.row, reach.col - first}, rows + static_cast<int>(bounds.rows) - 1, first,
            first + cols + static_cast<int>(bounds.cols) - 1);
  return tile.pixels + first;
}

// Loads the tile of a small window from a layer of a batch. There most tiles lie at an edge, which
// shared_tile::load takes several times as many instructions for as this does.

template <class T, class Reach>
class batch_loader {
 public:
  explicit batch_loader(stored_image<3, T> const& batch)
      : map_row_(batch.shape().rows, batch.mode.rows),
        map_col_(batch.shape().cols, batch.mode.cols),
        applies_(is_near<Reach>(face(batch.shape()), batch.leaf().pitch) &&
                 lies_within(batch.region, batch.shape()) && batch.region.cols % length == 0 &&
                 is_aligned(batch.leaf(), batch.region.col, width)) {}

  // Whether the region's rows are whole packets at aligned addresses, and its borders near.
  [[nodiscard]] __device__ bool applies() const { return applies_; }

  // Fills what `rows` x `cols` pixels at `corner` of the image reach. They go to `first`, in a tile
  // of Pitch that holds up to Rows x Cols before it is folded. Is a barrier.
  template <int Rows, int Cols, int Pitch>
  __device__ __forceinline__ void load(lane_group threads, bordered_plane<T> const& image,
                                       index2 corner, int rows, int cols, T* first) const {
    constexpr int down = block_size / (Cols / length);
    constexpr int radius = Reach::row_radius;
    int const across_bits = ceil_log2(Cols / length) - threads.folds;
    int const x = (threads.rank() & ((1 << across_bits) - 1)) * length;
    auto const top = static_cast<int>(corner.row);
    auto const left = static_cast<int>(corner.col);
    auto const pixel = [&](int row, int col) {
      return detail::near_address(image.leaf(), row, col);
    };

#pragma unroll
    for (int step = 0; step < Rows + 2 * radius; step += down) {
      int const y = (threads.rank() >> across_bits) + step - radius;
      if (y >= rows + radius || x >= cols) break;
      T* const to = first + y * Pitch + x;
      if (int const row = map_row_(top + y); row != no_pixel) [[likely]] {
#pragma unroll
        for (int i = 0; i < packet<T, length>::bytes; i += width) {
          async_copy_word<width>(detail::as_bytes(to) + i,
                                 detail::as_bytes(pixel(row, left + x)) + i);
        }
      } else {
#pragma unroll 1
        for (int i = 0; i < length; ++i) detail::put(to + i, image.outside);
      }
    }

    // A thread for each side of each row.
#pragma unroll 1
    for (int i = threads.rank(); i < 2 * (rows + 2 * radius); i += threads.size()) {
      int const y = i / 2 - radius;
      int const row = map_row_(top + y);
      int const side = i % 2 == 0 ? -Reach::col_radius : cols;
#pragma unroll
      for (int j = 0; j < Reach::col_radius; ++j) {
        int const col = map_col_(left + side + j);
        detail::put(first + y * Pitch + side + j,
                    (row | col) < 0 ? T(image.outside) : T(*pixel(row, col)));
      }
    }
    wait_for_async_copies();
    __syncthreads();
  }

 private:
  static constexpr int length = tile_packet_length<T>;
  static constexpr int width = packet<T, length>::width;

  near_border map_row_;
  near_border map_col_;
  bool applies_;
};

}  // namespace furrow::detail::inline FURROW_MODE
