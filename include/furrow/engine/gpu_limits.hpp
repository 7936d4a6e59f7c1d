// What a plan needs to know of the GPU. A test can make up one that it does not have.
#pragma once

#include <furrow/runtime/executor.hpp>

namespace furrow::detail {

struct gpu_limits {
  // The shared memory that the runtime reserves for each block.
  static constexpr int reserved_bytes = 1 << 10;
  // The shared memory that a block may have on every supported GPU.
  static constexpr int least_block_bytes = 64 << 10;

  int multiprocessors;
  int shared_bytes;  // per SM

  friend bool operator==(gpu_limits const&, gpu_limits const&) = default;

  // Half of an SM's shared memory, so that one block computes while another loads.
  [[nodiscard]] constexpr int max_block_bytes() const {
    return max(shared_bytes / 2 - reserved_bytes, least_block_bytes);
  }

  // The least shared memory per block that limits the occupancy to `blocks` per SM.
  [[nodiscard]] constexpr int bytes_for_at_most(int blocks) const {
    return shared_bytes / (blocks + 1) - reserved_bytes + 1;
  }

  // The blocks in one wave, for a kernel whose registers allow `most` per SM.
  [[nodiscard]] constexpr index_t resident_blocks(int block_bytes, int most) const {
    return index_t{multiprocessors} * clamp(shared_bytes / (block_bytes + reserved_bytes), 1, most);
  }
};

inline gpu_limits limits_of(char const* function, gpu const& ex) {
  return {device_attribute(function, device_of(ex), cudaDevAttrMultiProcessorCount),
          device_attribute(function, device_of(ex), cudaDevAttrMaxSharedMemoryPerMultiprocessor)};
}

}  // namespace furrow::detail
