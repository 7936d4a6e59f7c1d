// A tile in a block's registers, as one thread sees it: its patch, and the halo around that, whose
// rows come through shared memory and whose columns by shuffles. register_plan.hpp has the layout.
#pragma once

#include <furrow/block/patch.cuh>
#include <furrow/block/shared_tile.cuh>
#include <furrow/engine/stencil/register_plan.hpp>

namespace furrow::detail::inline FURROW_MODE {

struct exchange_memory;  // the tag of its dynamic shared memory

// Where a thread's patch lies in the image.
template <int Rows, int Cols>
struct patch_place {
  static constexpr int patch_rows = Rows;
  static constexpr int patch_cols = Cols;

  index_t layer;
  thread_span rows;
  thread_span cols;

  template <int Rank>
  __device__ __forceinline__ patch_place(overlapped_shape const& each,
                                         overlapped_tiling<Rank> const& plan, index2 tile)
      : layer(first_layer(plan.region) + plan.tile_rows[tile.row].layer),
        rows(plan.rows.span(each.rows, static_cast<int>(plan.tile_rows[tile.row].within),
                            warp_id())),
        cols(plan.cols.span(each.cols, static_cast<int>(tile.col), lane_id())) {}

  [[nodiscard]] __device__ __forceinline__ index2 index(int y, int x) const {
    return {rows.first + y, cols.first + x};
  }
};

// The kernel must be launched with 2 * ExchangeBytes of dynamic shared memory.
template <int Rows, int Cols, int ExchangeBytes>
class register_tile : public patch_place<Rows, Cols> {
 public:
  template <int Rank>
  __device__ __forceinline__ register_tile(overlapped_shape const& each,
                                           overlapped_tiling<Rank> const& plan, index2 tile)
      : patch_place<Rows, Cols>(each, plan, tile) {
    // An optimisation barrier keeps the four flags in one register, instead of one or more each.
    edges_ = edge_bits(this->rows) | edge_bits(this->cols) << 2U;
    asm("" : "+r"(edges_));
  }

  // Fills the halo above and below the patch, from other warps. Called by the whole block.
  template <class T, class Reach>
  __device__ __forceinline__ void exchange_halo_rows(patch_pixels<T, Reach, Rows, Cols>& held,
                                                     border mode, T const& outside) {
    if constexpr (Reach::row_radius != 0) {
      rows_through_shared<T, Reach::row_radius>(held);
      apply_border<Reach::row_radius, Rows, Cols>(
          edges_, mode, pixel_slot<T>::of(outside),
          [&](int y, int x) -> auto& { return held.at(y, x); });
    }
  }

  // Fills the halo on both sides of Count rows from `first`, from other lanes. For the corners, it
  // must follow exchange_halo_rows.
  template <int Count, class T, class Reach>
  __device__ __forceinline__ void exchange_halo_cols(patch_pixels<T, Reach, Rows, Cols>& held,
                                                     int first, border mode,
                                                     T const& outside) const {
    if constexpr (Reach::col_radius != 0) {
      held.template shuffle_cols<Reach::col_radius, Count>(first);
      apply_border<Reach::col_radius, Cols, Count>(
          edges_ >> 2U, mode, pixel_slot<T>::of(outside),
          [&](int x, int y) -> auto& { return held.at(first + y, x); });
    }
#pragma unroll
    for (int y = first; y < first + Count; ++y) held.assume_narrow(y);
  }

 private:
  __device__ static unsigned edge_bits(thread_span const& span) {
    return (span.starts_image ? 1U : 0U) | (span.ends_image ? 2U : 0U);
  }

  // Shared memory is double-buffered, so one barrier for each exchange is enough: a warp that
  // writes a buffer has passed the barrier of the exchange in between, and every warp finished
  // reading that buffer before it arrived there.
  template <class T, int Radius, class Held>
  __device__ __forceinline__ void rows_through_shared(Held& held) {
    using line = packet<T, Cols>;
    static_assert(2 * Radius * block_size * line::bytes <= ExchangeBytes);
    unsigned char* const buffer =
        dynamic_shared<unsigned char, exchange_memory>() + next_buffer_ * ExchangeBytes;
    next_buffer_ ^= 1;
    // `which` counts a patch's top rows and then its bottom rows.
    auto const place = [&](int which, int warps_down) {
      int const thread = (thread_id() + warps_down * warp_size) & (block_size - 1);
      return buffer + (which * block_size + thread) * line::bytes;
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

  // At an edge of the image, replaces the halo, which came from the opposite edge, by the border.
  // at(i, k) is the register at index i along the axis, on which the patch has Size pixels, and at
  // index k < Across along the other.
  template <int Radius, int Size, int Across, class Slot, class At>
  __device__ __forceinline__ static void apply_border(unsigned edges, border mode,
                                                      Slot const& constant, At at) {
    if ((edges & (mode == border::wrap ? 0U : 3U)) == 0) [[likely]]
      return;
    auto rare_mode = static_cast<unsigned>(mode);
    asm volatile("" : "+r"(edges), "+r"(rare_mode));  // keeps the tests below off the fast path
    mode = static_cast<border>(rare_mode);
    auto const apply_at_edge = [&](bool is_here, int edge, int outwards) {
#pragma unroll
      for (int j = 1; j <= Radius; ++j) {
#pragma unroll
        for (int k = 0; k < Across; ++k) {
          Slot pixel = at(edge + outwards * j, k);
          // Registers cannot be indexed dynamically, so each border is mapped at compile time.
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
    apply_at_edge((edges & 1U) != 0, 0, -1);
    apply_at_edge((edges & 2U) != 0, Size - 1, 1);
  }

  unsigned edges_;
  int next_buffer_ = 0;
};

}  // namespace furrow::detail::inline FURROW_MODE
