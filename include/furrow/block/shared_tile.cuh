// A rectangle of an image in shared memory, with its border filled in. A kernel that
// has loaded one reads pixels without any test for an edge.
//
// An Image has shape(), `mode`, `outside`, a call operator that reads through the border, and
// leaf(), which gives `data`, `pitch` and address(row, col); see `bordered` in core/bordered.hpp.
#pragma once

#include <furrow/block/async_copy.cuh>
#include <furrow/core/border.hpp>

namespace furrow::detail::inline FURROW_MODE {

// The threads that load a tile. All of the block's threads make the call, whichever these are.
template <int Threads = block_size>
struct whole_block {
  static constexpr int unfolded_size = Threads;
  static constexpr int folds = 0;

  [[nodiscard]] __device__ static int index() { return 0; }
  [[nodiscard]] __device__ static int rank() { return thread_id(); }
  [[nodiscard]] __device__ static int size() { return Threads; }
};

// One of 2^folds groups, each with a tile of its own. A group has adjacent lanes of every warp.
struct lane_group {
  static constexpr int unfolded_size = block_size;

  int folds;

  [[nodiscard]] __device__ int index() const { return (lane_id() << folds) / warp_size; }
  [[nodiscard]] __device__ int rank() const {
    return warp_id() * lanes() + (lane_id() & (lanes() - 1));
  }
  [[nodiscard]] __device__ int size() const { return block_size >> folds; }

 private:
  [[nodiscard]] __device__ int lanes() const { return warp_size >> folds; }
};

// Rows of `row_packets` packets at `pixels`, which is aligned to 16 bytes in shared memory.
template <class T, class Threads = whole_block<>>
struct shared_tile {
  static constexpr int length = tile_packet_length<T>;

  T* pixels;
  int row_packets;
  Threads threads{};

  [[nodiscard]] __device__ int pitch() const { return row_packets * length; }

  // Fills rows [0, rows) and columns [first, last), and perhaps more of the packets that hold them.
  // The tile's corner is at `origin` in the image. Ends with a barrier.
  template <class Image>
  __device__ __forceinline__ void load(Image const& image, index2 origin, int rows, int first,
                                       int last) const {
    tile_cover const cover = cover_columns(origin.col, first, last, image.shape().cols, length);
    load_packets(image, origin, rows, cover);
    load_margins(image, origin, rows, first, last, cover);
    wait_for_async_copies();
    __syncthreads();
  }

  // Loads what `offsets` reach from the `rows` x `cols` pixels at `corner` of the image, shifted so
  // that the packets are aligned there. Returns the first of those pixels. Ends with a barrier.
  template <class Image>
  __device__ T const* load_around(Image const& image, index2 corner, int rows, int cols,
                                  rect const& offsets) const {
    index2 const start{corner.row + offsets.row, corner.col + offsets.col};
    int const aligned_col = elements_to_align(address_of(image.leaf().data), size_of<T>, length);
    int const first = static_cast<int>(start.col - aligned_col) & (length - 1);
    load(image, {start.row, start.col - first}, rows + static_cast<int>(offsets.rows) - 1, first,
         first + cols + static_cast<int>(offsets.cols) - 1);
    return pixels + first;
  }

  // The fast path of `load` for a whole block and a size known at compile time: unrolled 16-byte
  // copies, with no border. Returns false, and does nothing, unless the tile lies inside the image
  // and is aligned there. The Unread columns at either end may be skipped.
  template <int Rows, int Cols, int Pitch, int Unread = 0, class Image>
  __device__ __forceinline__ bool load_inner(Image const& image, index2 origin) const {
    constexpr int skipped = Unread * size_of<T> / vector_bytes;
    constexpr int across = Cols * size_of<T> / vector_bytes - 2 * skipped;
    constexpr int apart = Pitch * size_of<T> / vector_bytes;
    static_assert(Cols * size_of<T> % vector_bytes == 0);
    int const down = threads.size() / across;
    T const* const corner = image.leaf().address(origin.row, origin.col);
    if (down == 0 || !lies_within({origin.row, origin.col, Rows, Cols}, image.shape()) ||
        misalignment(corner, vector_bytes) != 0 || image.leaf().pitch % vector_bytes != 0) {
      return false;
    }
    int const row = threads.rank() / across;
    auto* const to =
        reinterpret_cast<uint4*>(pixels) + skipped + threads.rank() + row * (apart - across);
    auto const* from =
        detail::advance_bytes(reinterpret_cast<uint4 const*>(corner), row * image.leaf().pitch) +
        skipped + threads.rank() % across;
    if (row < down) {
#ifndef __CUDA__  // clang warns if it cannot unroll, as for a block whose size it does not know
#pragma unroll
#endif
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

  // The fast path at an edge, where a batch of small images has most of its tiles. Loads what Reach
  // reaches from `rows` x `cols` pixels at `corner` of the image, which go to `first`. Those are
  // whole packets inside the image, at aligned addresses, and is_near holds. The tile has room for
  // up to Rows x Cols of them at a pitch of Pitch, or for half the columns with each of the
  // threads' `folds`. Ends with a barrier.
  template <int Rows, int Cols, int Pitch, class Reach, class Image>
  __device__ __forceinline__ void load_aligned(Image const& image, near_borders const& map,
                                               index2 corner, int rows, int cols, T* first) const {
    constexpr int down = Threads::unfolded_size / (Cols / length);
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
      if (int const row = map.row(top + y); row != no_pixel) [[likely]] {
        async_copy_aligned<packet<T, length>, false>(to, pixel(row, left + x));
      } else {
#pragma unroll 1
        for (int i = 0; i < length; ++i) detail::put(to + i, image.outside);
      }
    }
    // The halo's columns, with a thread for each side of each row.
#pragma unroll 1
    for (int i = threads.rank(); i < 2 * (rows + 2 * radius); i += threads.size()) {
      int const y = i / 2 - radius;
      int const row = map.row(top + y);
      int const side = i % 2 == 0 ? -Reach::col_radius : cols;
#pragma unroll
      for (int j = 0; j < Reach::col_radius; ++j) {
        int const col = map.col(left + side + j);
        detail::put(first + y * Pitch + side + j,
                    (row | col) < 0 ? T(image.outside) : T(*pixel(row, col)));
      }
    }
    wait_for_async_copies();
    __syncthreads();
  }

 private:
  // The packets whose columns lie inside the image. Only their rows go through the border. Adjacent
  // threads take adjacent packets, and each stays in its column unless there are more of those.
  template <class Image>
  __device__ __forceinline__ void load_packets(Image const& image, index2 origin, int rows,
                                               tile_cover const& cover) const {
    // A whole block divides by the pitch, which is mostly a constant. A lane_group's tile takes
    // only a part of each row, so it divides by its own width.
    constexpr bool has_rows = !std::is_same_v<Threads, lane_group>;
    int const skipped = has_rows ? 0 : cover.first_packet;
    int const across =
        min(has_rows ? row_packets : max(cover.last_packet - skipped, 1), threads.size());
    int const down = threads.size() / across;
    if (threads.rank() >= across * down) return;
#pragma unroll 1
    for (int p = skipped + threads.rank() % across; p < cover.last_packet; p += across) {
      if (p < cover.first_packet) continue;
      T const* const column = image.leaf().data + origin.col + p * length;
#pragma unroll 1
      for (int r = threads.rank() / across; r < rows; r += down) {
        T* const to = pixels + r * pitch() + p * length;
        index_t const row = map_index(origin.row + r, image.shape().rows, image.mode.rows);
        if (row != no_pixel) {
          detail::async_copy_packet<length>(
              to, detail::advance_bytes(column, row * image.leaf().pitch));
        } else {
          for (int i = 0; i < length; ++i) detail::put(to + i, image.outside);
        }
      }
    }
  }

  // The columns on either side of those, with a thread for each pixel.
  template <class Image>
  __device__ __forceinline__ void load_margins(Image const& image, index2 origin, int rows,
                                               int first, int last, tile_cover const& cover) const {
    int const margins = cover.left + cover.right;
#pragma unroll 1
    for (int i = threads.rank(); i < rows * margins; i += threads.size()) {
      int const r = i / margins;
      int const m = i % margins;
      int const c = m < cover.left ? first + m : last - margins + m;
      detail::put(pixels + r * pitch() + c, image(origin.row + r, origin.col + c));
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
