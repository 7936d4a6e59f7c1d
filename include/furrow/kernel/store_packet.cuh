// Stores the packets of a row's threads, so that each access of a warp covers whole sectors.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/packet.cuh>
#include <furrow/kernel/row_threads.cuh>

namespace furrow::detail::inline FURROW_MODE {

// A packet of several words, stored by its own thread, leaves gaps in each access of the warp, and
// L2 pays for every partial sector. Such packets are transposed through shared memory instead.
template <class T, int Length>
inline constexpr int transposed_bytes = [] {
  constexpr int bytes = Length * size_of<T>;
  return bytes <= tuning::max_packet_bytes && bytes % 4 == 0 && bytes > word_width(bytes) ? bytes
                                                                                          : 0;
}();

// This warp's room for a packet a lane.
template <class Kernel, int BytesEach>
__device__ void* transpose_room() {
  __shared__ uint4 room[warps_per_block][warp_size * BytesEach / vector_bytes];
  return room[warp_id()];
}

// Stores packet `k` of the `count` that start at `first`. Where packets are transposed, all the
// row's threads call this, with consecutive k, even past the count.
// RoomBytes is the largest transposed_bytes among the kernel's outputs. `Leads` says that
// this output decided where the packets start.
template <class Kernel, int RoomBytes, bool Leads, class T, int Length>
__device__ void store_packet(row_threads const& self, packet<T, Length> const& mine, T* first,
                             int k, int count) {
  using packet_type = packet<T, Length>;
  if constexpr (transposed_bytes<T, Length> != 0) {
    if (self.lanes >= warp_size && packet_type::is_aligned(first, packet_type::width)) {
      constexpr int words_each = packet_type::bytes / packet_type::width;

      int const lane = lane_id();
      auto* const shared = words_at<packet_type::width>(transpose_room<Kernel, RoomBytes>());
      auto* const to = words_at<packet_type::width>(first + (k - lane) * Length);
      int const words = (count - (k - lane)) * words_each;

      if (k < count) mine.store_aligned(detail::advance_bytes(shared, lane * packet_type::bytes));
      __syncwarp();
#pragma unroll
      for (int i = 0; i < words_each * warp_size; i += warp_size) {
        if (i + lane < words) to[i + lane].bits = shared[i + lane].bits;
      }
      __syncwarp();
      return;
    }
  }
  if (k >= count) return;
  // Stores for the misaligned case take their turn in the pipeline even when predicated off.
  if constexpr (Leads && align_of<T> >= word_width(size_of<T>)) {
    mine.store_words(first + k * Length);
  } else {
    mine.store(first + k * Length);
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
