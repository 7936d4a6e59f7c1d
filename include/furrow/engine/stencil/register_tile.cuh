// A tile in its block's registers, as one thread sees it: its patch, and how it gets the pixels
// around that. See chain_geometry.hpp.
#pragma once

#include <cuda_runtime.h>

#include <furrow/block/halo_tile.cuh>
#include <furrow/block/packet.cuh>
#include <furrow/block/patch.cuh>
#include <furrow/block/warp.cuh>
#include <furrow/engine/stencil/chain_plan.hpp>

namespace furrow::detail::inline FURROW_MODE {

struct exchange_memory;

// Where a thread's patch lies in the image.
template <int Rows, int Cols>
struct patch_place {
  static constexpr int patch_rows = Rows;
  static constexpr int patch_cols = Cols;

  index_t layer;
  held_run rows;
  held_run cols;

  template <int Rank>
  __device__ __forceinline__ patch_place(chain_shape const& each, chain_grid<Rank> const& plan,
                                         index2 tile)
      : layer(first_layer(plan.region) + plan.tile_rows[tile.row].layer),
        rows(plan.each_layer.rows.run(each.rows, static_cast<int>(plan.tile_rows[tile.row].within),
                                      warp_id())),
        cols(plan.each_layer.cols.run(each.cols, static_cast<int>(tile.col), lane_id())) {}

  [[nodiscard]] __device__ __forceinline__ index2 index(int y, int x) const {
    return {rows.first + y, cols.first + x};
  }
};

// A block has twice ExchangeBytes of dynamic shared memory.
template <int Rows, int Cols, int ExchangeBytes>
class register_tile : public patch_place<Rows, Cols> {
 public:
  template <int Rank>
  __device__ __forceinline__ register_tile(chain_shape const& each, chain_grid<Rank> const& plan,
                                           index2 tile)
      : patch_place<Rows, Cols>(each, plan, tile) {
    // In one register: the compiler would hold each test, or what it is made from.
    seams_ = seam_bits(this->rows) | seam_bits(this->cols) << 2U;
    asm("" : "+r"(seams_));
  }

  // What lies within reach of the patch is filled in by the whole block, in two steps. First the
  // rows above and below, from other warps...
  template <class T, class Reach>
  __device__ __forceinline__ void heighten(patch_pixels<T, Reach, Rows, Cols>& held, border mode,
                                           T const& outside) {
    if constexpr (Reach::row_radius != 0) {
      exchange_rows<T, Reach::row_radius>(held);
      continue_edges<Reach::row_radius, Rows, Cols>(
          seams_, mode, pixel_slot<T>::of(outside),
          [&](int y, int x) -> auto& { return held.at(y, x); });
    }
  }

  // ...and then the columns on either side of Count rows from `first`, from other lanes.
  template <int Count, class T, class Reach>
  __device__ __forceinline__ void widen(patch_pixels<T, Reach, Rows, Cols>& held, int first,
                                        border mode, T const& outside) const {
    if constexpr (Reach::col_radius != 0) {
      exchange_cols<Reach::col_radius, Count>(held, first);
      continue_edges<Reach::col_radius, Cols, Count>(
          seams_ >> 2U, mode, pixel_slot<T>::of(outside),
          [&](int x, int y) -> auto& { return held.at(first + y, x); });
    }
#pragma unroll
    for (int y = first; y < first + Count; ++y) held.assume_narrow(y);
  }

 private:
  __device__ static unsigned seam_bits(held_run const& run) {
    return (run.starts_image ? 1U : 0U) | (run.ends_image ? 2U : 0U);
  }

  // Exchanges take the two halves of shared memory in turn. A warp that writes to one has passed
  // the barrier of the exchange in between, before which every warp has finished reading it.
  template <class T, int Radius, class Held>
  __device__ __forceinline__ void exchange_rows(Held& held) {
    using line = packet<T, Cols>;
    static_assert(2 * Radius * block_size * line::bytes <= ExchangeBytes);
    unsigned char* const room =
        dynamic_shared<unsigned char, exchange_memory>() + half_ * ExchangeBytes;
    half_ ^= 1;
    // The top rows of a patch, then its bottom rows.
    auto const place = [&](int which, int warps_down) {
      int const thread = (thread_id() + warps_down * warp_size) & (block_size - 1);
      return room + (which * block_size + thread) * line::bytes;
    };

#pragma unroll
    for (int j = 0; j < 2 * Radius; ++j) {
      line mine;
#pragma unroll
      for (int x = 0; x < Cols; ++x) mine.set(x, held(j < Radius ? j : Rows - 2 * Radius + j, x));
      mine.store_aligned(place(j, 0));
    }
    __syncthreads();
#pragma unroll
    for (int j = 0; j < 2 * Radius; ++j) {
      line theirs;
      theirs.load_aligned(place(j, j < Radius ? 1 : -1));
#pragma unroll
      for (int x = 0; x < Cols; ++x) {
        held.set(j < Radius ? Rows + j : j - 2 * Radius, x, detail::unpacked(theirs, x));
      }
    }
  }

  template <int Radius, int Count, class Held>
  __device__ __forceinline__ static void exchange_cols(Held& held, int first) {
#pragma unroll
    for (int y = first; y < first + Count; ++y) {
#pragma unroll
      for (int j = 0; j < Radius; ++j) {
        held.at(y, -1 - j) = detail::from_lane(held.at(y, Cols - 1 - j), lane_id() - 1);
        held.at(y, Cols + j) = detail::from_lane(held.at(y, j), lane_id() + 1);
      }
    }
  }

  // At the seam, replaces what came from the other edge by the border. at(i, k) is the slot at
  // place i along the axis, of Size in the patch, and at place k < Across along the other.
  template <int Radius, int Size, int Across, class Slot, class At>
  __device__ __forceinline__ static void continue_edges(unsigned seams, border mode,
                                                        Slot const& constant, At at) {
    if ((seams & (mode == border::wrap ? 0U : 3U)) == 0) [[likely]]
      return;
    auto rare_mode = static_cast<unsigned>(mode);
    asm volatile("" : "+r"(seams), "+r"(rare_mode));  // keeps the tests below out of the usual path
    mode = static_cast<border>(rare_mode);
    auto const continue_edge = [&](bool is_here, int edge, int outwards) {
#pragma unroll
      for (int j = 1; j <= Radius; ++j) {
#pragma unroll
        for (int k = 0; k < Across; ++k) {
          Slot pixel = at(edge + outwards * j, k);
          // A register's index must be a constant, so each border is mapped at compile time.
          auto const under = [&](border known) -> Slot const& {
            return at(edge - outwards * static_cast<int>(map_border(-j, Size, known)), k);
          };
          if (is_here) pixel = under(border::clamp);
          if (is_here && mode == border::symmetric) pixel = under(border::symmetric);
          if (is_here && mode == border::mirror) pixel = under(border::mirror);
          if (is_here && mode == border::constant) pixel = constant;
          at(edge + outwards * j, k) = pixel;
        }
      }
    };
    continue_edge((seams & 1U) != 0, 0, -1);
    continue_edge((seams & 2U) != 0, Size - 1, 1);
  }

  unsigned seams_;
  int half_ = 0;
};

}  // namespace furrow::detail::inline FURROW_MODE
