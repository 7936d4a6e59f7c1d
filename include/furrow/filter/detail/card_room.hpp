// What a GPU has room for, where that decides a wide filter's tiles.
#pragma once

#include <furrow/core/detail/arithmetic.hpp>
#include <furrow/core/executor.hpp>

namespace furrow::detail {

struct card_room {
  // What the runtime keeps of an SM's shared memory for each block.
  static constexpr int reserved_bytes = 1 << 10;
  // What every GPU that furrow runs on allows a block.
  static constexpr int least_block_bytes = 64 << 10;

  int multiprocessors;
  int shared_bytes;  // of each

  // The most that a block takes: half of an SM, so that one computes while the other loads.
  [[nodiscard]] constexpr int roomy_block_bytes() const {
    return greater(shared_bytes / 2 - reserved_bytes, least_block_bytes);
  }

  // The least that a block takes for an SM to hold no more than so many.
  [[nodiscard]] constexpr int bytes_for_at_most(int blocks) const {
    return shared_bytes / (blocks + 1) - reserved_bytes + 1;
  }

  // In the whole GPU, of a kernel whose registers allow an SM `most`.
  [[nodiscard]] constexpr index_t resident_blocks(int block_bytes, int most) const {
    return index_t{multiprocessors} *
           clamped(shared_bytes / (block_bytes + reserved_bytes), 1, most);
  }
};

inline card_room room_of(char const* function, gpu const& ex) {
  return {device_attribute(function, device_of(ex), cudaDevAttrMultiProcessorCount),
          device_attribute(function, device_of(ex), cudaDevAttrMaxSharedMemoryPerMultiprocessor)};
}

}  // namespace furrow::detail
