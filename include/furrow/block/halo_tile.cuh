// The halo tile: a rectangle of an image in shared memory, with its border filled in. A kernel that
// has loaded one reads pixels without any test for an edge.
//
// An Image has shape(), `mode`, `outside` and leaf(), which gives `data`, `pitch` and address(row,
// col); see `bordered` in expr/bordered.hpp.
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
struct halo_tile {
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
    constexpr int down = Threads::unfolded_size / across;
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
  // Shares out `cols` columns, so that adjacent threads have adjacent ones. Calls visit(col, first
  // row, rows to the next) for this thread's, of which it has one unless they outnumber the
  // threads.
  template <class Visit>
  __device__ __forceinline__ void for_own_columns(int cols, Visit visit) const {
    if (cols == 0) return;
    // An integer division takes about 20 instructions. With the half added, the quotient is far
    // enough from an integer for the approximate one to truncate correctly.
    int const across = min(cols, threads.size());
    auto const over_across = [&](int n) {
      return static_cast<int>(__fdividef(static_cast<float>(n) + 0.5F, static_cast<float>(across)));
    };
    int const top = over_across(threads.rank());
    int const down = over_across(threads.size());
    if (top >= down) return;
#pragma unroll 1
    for (int col = threads.rank() - top * across; col < cols; col += across) visit(col, top, down);
  }

  // The packets whose columns lie inside the image. Only their rows go through the border.
  template <class Image>
  __device__ __forceinline__ void load_packets(Image const& image, index2 origin, int rows,
                                               tile_cover const& cover) const {
    for_own_columns(cover.last_packet - cover.first_packet, [&](int packet_col, int top, int down) {
      int const col = (cover.first_packet + packet_col) * length;
      T const* const column = image.leaf().data + origin.col + col;
#pragma unroll 1
      for (int r = top; r < rows; r += down) {
        T* const to = pixels + r * pitch() + col;
        index_t const row = map_index(origin.row + r, image.shape().rows, image.mode.rows);
        if (row != no_pixel) [[likely]] {
          detail::async_copy_packet<length>(
              to, detail::advance_bytes(column, row * image.leaf().pitch));
        } else {
#pragma unroll 1
          for (int i = 0; i < length; ++i) detail::put(to + i, image.outside);
        }
      }
    });
  }

  // The columns on either side of those, a pixel at a time.
  template <class Image>
  __device__ __forceinline__ void load_margins(Image const& image, index2 origin, int rows,
                                               int first, int last, tile_cover const& cover) const {
    int const margins = cover.left + cover.right;
    for_own_columns(margins, [&](int margin, int top, int down) {
      int const c = margin < cover.left ? first + margin : last - margins + margin;
      index_t const col = map_index(origin.col + c, image.shape().cols, image.mode.cols);
#pragma unroll 1
      for (int r = top; r < rows; r += down) {
        index_t const row = map_index(origin.row + r, image.shape().rows, image.mode.rows);
        detail::put(pixels + r * pitch() + c,
                    (row | col) < 0 ? T(image.outside) : T(image.leaf()(row, col)));
      }
    });
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
