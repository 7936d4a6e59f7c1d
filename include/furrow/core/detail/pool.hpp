// furrow's own memory pools, which serve an executor that has no memory_resource.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <furrow/core/executor.hpp>
#include <mutex>
#include <vector>

namespace furrow::detail {

// Lets this thread make set-up calls that would otherwise ruin a graph capture under way.
class relaxed_capture_scope {
 public:
  relaxed_capture_scope() { dismiss(cudaThreadExchangeStreamCaptureMode(&mode_)); }
  relaxed_capture_scope(relaxed_capture_scope const&) = delete;
  relaxed_capture_scope& operator=(relaxed_capture_scope const&) = delete;
  ~relaxed_capture_scope() { dismiss(cudaThreadExchangeStreamCaptureMode(&mode_)); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

// A pool that holds more than its threshold, live allocations included, gives its free memory back
// at every wait, and mapping it again costs about 100 us. Scratch therefore has a pool of its own,
// which large arrays cannot push over the threshold.
enum class memory_use : std::uint8_t { array, scratch };

inline cudaMemPool_t create_pool(char const* function, int device_id) {
  constexpr std::size_t retained_share = 16;  // of the device's memory

  relaxed_capture_scope const relaxed;
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check_call(function, cudaMemGetInfo(&free_bytes, &total_bytes));
  std::uint64_t threshold = total_bytes / retained_share;

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device_id;
  cudaMemPool_t pool = nullptr;
  check_call(function, cudaMemPoolCreate(&pool, &properties));
  check_call(function, cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  return pool;
}

// `device_id` is current. Pools are made on first use, and last as long as the process.
inline cudaMemPool_t pool_for(char const* function, int device_id, memory_use use) {
  struct registry {
    std::mutex mutex;
    std::vector<cudaMemPool_t> pools;
  };
  static auto* const known = new registry;  // never destroyed: static objects may allocate late

  auto const slot = 2 * static_cast<std::size_t>(device_id) + static_cast<std::size_t>(use);
  std::scoped_lock const lock(known->mutex);
  if (known->pools.size() <= slot) known->pools.resize(slot + 1);
  if (known->pools[slot] == nullptr) known->pools[slot] = create_pool(function, device_id);
  return known->pools[slot];
}

}  // namespace furrow::detail
