// furrow's own memory pools, which serve an executor that has no memory_resource.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <furrow/runtime/executor.hpp>
#include <iterator>
#include <map>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

namespace furrow::detail {

// A pool that holds more than its threshold, live allocations included, gives its free memory back
// at every wait, and mapping it again costs about 100 us. Scratch therefore has a pool of its own,
// which large arrays cannot push over the threshold.
enum class memory_use : std::uint8_t {
  array,
  scratch,
  graph_flag,  // zero when a capture allocates it, and only ever reused as another flag
};

// Null on a device without pools, such as a virtual GPU.
inline cudaMemPool_t create_pool(char const* function, int device_id) {
  constexpr std::size_t retained_share = 16;  // of the device's memory

  if (device_attribute(function, device_id, cudaDevAttrMemoryPoolsSupported) == 0) return nullptr;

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
    std::map<std::pair<int, memory_use>, cudaMemPool_t> pools;
  };
  static auto* const known = new registry;  // never destroyed: static objects may allocate late

  std::scoped_lock const lock(known->mutex);
  auto const found = known->pools.find({device_id, use});
  if (found != known->pools.end()) return found->second;
  return known->pools[{device_id, use}] = create_pool(function, device_id);
}

// The bytes that the current device's pools hold but have not lent. They count as used in
// cudaMemGetInfo, though any allocation can have them.
inline std::size_t idle_pool_bytes(char const* function, int device_id) {
  std::size_t idle = 0;
  for (memory_use const use : {memory_use::array, memory_use::scratch}) {
    cudaMemPool_t pool = pool_for(function, device_id, use);
    if (pool == nullptr) continue;
    std::uint64_t held = 0;
    std::uint64_t lent = 0;
    check_call(function, cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &held));
    check_call(function, cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &lent));
    idle += held > lent ? held - lent : 0;  // another thread may allocate in between
  }
  return idle;
}

[[noreturn]] FURROW_COLD inline void throw_device_full(char const* function, std::size_t bytes) {
  dismiss(cudaErrorMemoryAllocation);
  relaxed_capture_scope const relaxed;
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  dismiss(cudaMemGetInfo(&free_bytes, &total_bytes));
  throw out_of_memory(message(function, "could not allocate ", bytes, " bytes; the GPU has ",
                              free_bytes, " free of ", total_bytes));
}

// Memory that a GPU reaches. Where a function takes an executor, its device is current.
struct gpu_memory {
  enum class origin : std::uint8_t { pool, device, pinned };

  void* data = nullptr;
  origin from = origin::pool;

  // In the stream's order.
  static gpu_memory allocate(char const* function, gpu const& ex, std::size_t bytes,
                             memory_use use) {
    cudaMemPool_t pool = pool_for(function, device_of(ex), use);
    relaxed_capture_scope const relaxed;
    void* data = nullptr;
    cudaError_t const status = pool == nullptr
                                   ? cudaMalloc(&data, bytes)
                                   : cudaMallocFromPoolAsync(&data, bytes, pool, stream_of(ex));
    if (status == cudaErrorMemoryAllocation) throw_device_full(function, bytes);
    check_call(function, status);
    return {data, pool == nullptr ? origin::device : origin::pool};
  }

  static gpu_memory allocate_pinned(char const* function, std::size_t bytes) {
    relaxed_capture_scope const relaxed;
    void* data = nullptr;
    cudaError_t const status =
        cudaHostAlloc(&data, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
    if (status != cudaSuccess) {
      throw_status(status, message(function, "could not pin ", bytes, " bytes of host memory: "));
    }
    return {data, origin::pinned};
  }

  // After the work that is queued on the stream.
  void free(gpu const& ex) const {
    if (from != origin::pool) return free_now();
    relaxed_capture_scope const relaxed;
    dismiss(cudaFreeAsync(data, stream_of(ex)));
  }

  // For memory that is not a pool's. Waits for the device.
  void free_now() const {
    relaxed_capture_scope const relaxed;
    dismiss(from == origin::pinned ? cudaFreeHost(data) : cudaFree(data));
  }
};

// The pageable memory of downloads, kept for the next. The system takes eight times as long to hand
// out fresh pages as the bus takes to fill them.

struct pageable_memory {
  // What cudaMalloc promises.
  static constexpr std::size_t alignment = 256;

  void* data = nullptr;
  std::size_t bytes = 0;

  // Null if the memory is not there.
  static pageable_memory allocate(std::size_t bytes) {
    return {::operator new(bytes, std::align_val_t{alignment}, std::nothrow), bytes};
  }
  void free() const { ::operator delete(data, std::align_val_t{alignment}); }
};

class host_cache {
 public:
  // The most that lies idle. What has done so longest goes first.
  static constexpr std::size_t most_bytes = std::size_t{1} << 30;
  // The C library itself keeps smaller blocks.
  static constexpr std::size_t least_block_bytes = std::size_t{1} << 20;

  static host_cache& of_process() {
    static auto* const cache = new host_cache;  // never destroyed: static arrays may go late
    return *cache;
  }

  host_cache() = default;
  host_cache(host_cache const&) = delete;
  host_cache& operator=(host_cache const&) = delete;
  ~host_cache() { shrink_to(0); }

  // The latest block that is at most a quarter larger, or else a new one.
  pageable_memory take(std::size_t bytes) {
    {
      std::scoped_lock const lock(mutex_);
      auto const found = std::find_if(idle_.rbegin(), idle_.rend(), [&](pageable_memory each) {
        return each.bytes >= bytes && each.bytes - bytes <= bytes / 4;
      });
      if (found != idle_.rend()) return remove(std::prev(found.base()));
    }
    return allocate(bytes);
  }

  // A new block, for which the idle ones give way if need be.
  pageable_memory allocate(std::size_t bytes) {
    if (auto const made = pageable_memory::allocate(bytes); made.data != nullptr) return made;
    std::scoped_lock const lock(mutex_);
    shrink_to(0);
    return pageable_memory::allocate(bytes);
  }

  void give_back(pageable_memory block) {
    if (block.bytes < least_block_bytes || block.bytes > most_bytes) return block.free();
    std::scoped_lock const lock(mutex_);
    shrink_to(most_bytes - block.bytes);
    idle_.push_back(block);
    idle_bytes_ += block.bytes;
  }

  [[nodiscard]] std::size_t idle_bytes() {
    std::scoped_lock const lock(mutex_);
    return idle_bytes_;
  }

 private:
  using blocks = std::vector<pageable_memory>;

  pageable_memory remove(blocks::iterator which) {
    pageable_memory const block = *which;
    idle_.erase(which);
    idle_bytes_ -= block.bytes;
    return block;
  }

  void shrink_to(std::size_t bytes) {
    while (idle_bytes_ > bytes) remove(idle_.begin()).free();
  }

  std::mutex mutex_;
  blocks idle_;  // from the oldest
  std::size_t idle_bytes_ = 0;
};

}  // namespace furrow::detail
