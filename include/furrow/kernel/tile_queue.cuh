// Deals the tiles of a 1D grid to its blocks. Each tile has a block of its own, unless the input is
// counted: then a few blocks draw the live tiles. Either way the tiles start in order, which a
// look-back rests on.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/block.cuh>
#include <furrow/kernel/scratch_planes.hpp>
#include <furrow/kernel/tuning.hpp>

namespace furrow::detail::inline FURROW_MODE {

template <bool Counted>
class tile_queue {
 public:
  // That share an SM, of a kernel that would otherwise have `wanted`.
  static constexpr int blocks(int wanted) {
    return Counted ? lesser(wanted, tuning::drawing_resident_blocks) : wanted;
  }
  static constexpr shape2 grid(index_t tiles) {
    return {1, Counted ? lesser(tiles, tuning::looping_blocks) : tiles};
  }

  // `scratch` is zero before the launch. It may be null if there is only one tile.
  explicit tile_queue(void* scratch) : drawn_(static_cast<unsigned long long*>(scratch)) {}

  // The whole block calls take(tile) for its tiles up to `last`, with a barrier between any two.
  template <class Take>
  __device__ __forceinline__ void for_each(index_t last, Take take) const {
    index_t tile = blockIdx.x;
    if constexpr (Counted) {
      // Its first tile too is drawn, since a later one must not wait for a block yet to start.
      bool const draws = last >= gridDim.x;
      do {
        if (draws) tile = draw();
        if (tile > last) return;
        take(tile);
      } while (draws);
    } else if (tile <= last) {
      take(tile);
    }
  }

 private:
  [[nodiscard]] __device__ index_t draw() const {
    __shared__ index_t tile;
    __syncthreads();
    if (thread_id() == 0) tile = static_cast<index_t>(atomicAdd(drawn_, 1));
    __syncthreads();
    return tile;
  }

  unsigned long long* drawn_;
};

// So many bytes for what a kernel's tiles tell each other, and their queue, in one allocation. It
// starts at zero. A lone tile may ask for none.
template <bool Counted>
class tile_scratch {
 public:
  FURROW_OUTLINED tile_scratch(char const* function, gpu const& ex, index_t bytes)
      : memory_(function, ex, bytes == 0 ? 0 : queue_bytes + bytes) {
    memory_.clear(function, ex);
  }

  [[nodiscard]] tile_queue<Counted> queue() const {
    return tile_queue<Counted>(memory_.data<char>());
  }
  [[nodiscard]] char* data() const {
    return memory_.bytes() == 0 ? nullptr : memory_.data<char>() + queue_bytes;
  }

 private:
  static constexpr int queue_bytes = Counted ? tuning::status_alignment : 0;

  scratch_buffer memory_;
};

}  // namespace furrow::detail::inline FURROW_MODE
