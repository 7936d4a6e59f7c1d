// Some layers of a block's tile in shared memory, as one thread sees them: its patch, and the
// voxels next to that. The tile is that of a chain; see chain_geometry.hpp.
//
// No border is ever stored. At an edge of the volume, a thread takes a row or a column of its own
// for the next, or one that is set aside for the constant.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/stencil/detail/patch_values.cuh>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

// For one member of the voxels. Each layer lies in a numbered slot.
template <class T, int Rows, int Cols>
class shared_layers {
 public:
  static constexpr int pitch = (warp_size + 1) * Cols;
  static constexpr int rows = warps_per_block * Rows + 1;
  static constexpr int layer_bytes = round_up(rows * pitch * size_of<T>, vector_bytes);

  // Fills in the constant of `count` layers at `memory`. Usable after the next barrier.
  __device__ __forceinline__ shared_layers(unsigned char* memory, int count,
                                           patch_place<Rows, Cols> const& place, borders mode,
                                           T const& outside)
      : first_(reinterpret_cast<T*>(memory)),
        down_(place.rows, warp_id() * Rows, Rows, rows - 1, mode.rows),
        across_(place.cols, lane_id() * Cols, Cols, pitch - Cols, mode.cols) {
    if (mode.rows != border::constant && mode.cols != border::constant) return;
    static_assert(pitch + rows <= block_size);
    int const i = thread_id();
    if (i >= pitch + rows - 1) return;  // the last row, and a column of each other
    int const offset = i < pitch ? (rows - 1) * pitch + i : (i - pitch + 1) * pitch - Cols;
#pragma unroll 1
    for (int slot = 0; slot < count; ++slot) detail::put(layer(slot) + offset, outside);
  }

  // Starts to copy the patch, whose first voxel is `from`.
  __device__ __forceinline__ void copy_in(int slot, T const* from, index_t from_pitch) const {
    constexpr int width = packet<T, Cols>::width;
    if (misalignment(from, width) == 0 && from_pitch % width == 0) [[likely]] {
#pragma unroll
      for (int i = 0; i < Rows * Cols * size_of<T>; i += width) {
        int const y = i / (Cols * size_of<T>);
        int const byte = i % (Cols * size_of<T>);
        async_copy_word<width, true>(detail::as_bytes(own_row(slot, y)) + byte,
                                     detail::as_bytes(from) + y * from_pitch + byte);
      }
    } else {
#pragma unroll
      for (int i = 0; i < Rows * Cols; ++i) {
        detail::async_copy_element(own_row(slot, i / Cols) + i % Cols,
                                   detail::advance_bytes(from, i / Cols * from_pitch) + i % Cols);
      }
    }
  }

  __device__ __forceinline__ void copy(int from_slot, int to_slot) const {
#pragma unroll 1
    for (int i = 0; i < Rows * Cols; ++i)
      detail::put(own_row(to_slot, i / Cols) + i % Cols, own_row(from_slot, i / Cols)[i % Cols]);
  }

  template <class Patch>
  __device__ __forceinline__ void write(int slot, Patch const& patch) const {
#pragma unroll
    for (int y = 0; y < Rows; ++y) {
      packet<T, Cols> row;
#pragma unroll
      for (int x = 0; x < Cols; ++x) row.set(x, patch(y, x));
      row.store_aligned(own_row(slot, y));
    }
  }

  // The patch with its rim. What goes unused is never loaded.
  template <class Patch>
  __device__ __forceinline__ void read(int slot, Patch& patch) const {
#pragma unroll
    for (int y = -1; y <= Rows; ++y) {
      T const* const row = layer(slot) + (y < 0      ? down_.before
                                          : y < Rows ? down_.own + y
                                                     : down_.after) *
                                             pitch;
      packet<T, Cols> own;
      own.load_aligned(row + across_.own);
#pragma unroll
      for (int x = 0; x < Cols; ++x) patch.set(y, x, own[x]);
      T const first = row[right_first_ ? across_.after : across_.before];
      T const second = row[right_first_ ? across_.before : across_.after];
      patch.set(y, -1, right_first_ ? second : first);
      patch.set(y, Cols, right_first_ ? first : second);
    }
  }

 private:
  // Along one axis of the tile: where a thread's run starts, and the places on either side of it.
  // The constant lies at `end`, past the last run.
  struct places {
    int own;
    int before;
    int after;

    __device__ __forceinline__ places(held_run const& run, int first, int size, int end,
                                      border mode)
        : own(first), before(greater(first - 1, 0)), after(lesser(first + size, end - 1)) {
      if (mode == border::wrap) return;
      int const inwards = mode == border::mirror ? 1 : 0;
      if (run.starts_image) before = mode == border::constant ? end : first + inwards;
      if (run.ends_image) after = mode == border::constant ? end : first + size - 1 - inwards;
    }
  };

  [[nodiscard]] __device__ __forceinline__ T* layer(int slot) const {
    return detail::advance_bytes(first_, slot * layer_bytes);
  }
  [[nodiscard]] __device__ __forceinline__ T* own_row(int slot, int y) const {
    return layer(slot) + ((down_.own + y) * pitch + across_.own);
  }

  T* first_;
  places down_;
  places across_;
  // The voxels on one side of all patches lie in only a few banks. So lanes that would meet there
  // start with different sides, which halves the conflicts.
  bool right_first_ = lane_id() * Cols * size_of<T> / cache_line_bytes % 2 != 0;
};

}  // namespace furrow::detail::inline FURROW_MODE
