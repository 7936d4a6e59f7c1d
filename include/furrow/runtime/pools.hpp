// Where memory comes from, unless the executor has a memory_resource: furrow's own stream-ordered
// pools on each device, pinned memory, and a cache of pageable memory.
#pragma once

#include <algorithm>
#include <furrow/runtime/executor.hpp>
#include <iterator>
#include <map>
#include <mutex>
#include <new>
#include <vector>

namespace furrow::detail {

// Selects the pool. A pool that holds more than its release threshold, live allocations included,
// returns its free memory to the system at every synchronization, and mapping it again costs about
// 100 us. Scratch therefore has a pool of its own, which large arrays cannot push over the
// threshold.
enum class memory_use : std::uint8_t {
  array,
  scratch,
  graph_flag,  // scratch_guard's flag: zeroed when allocated, and only reused as another flag
};

// Returns null on a device that does not support pools, such as a virtual GPU.
inline cudaMemPool_t create_pool(char const* function, int device_id) {
  constexpr std::size_t threshold_divisor = 16;  // a pool keeps up to 1/16 of the device's memory

  if (device_attribute(function, device_id, cudaDevAttrMemoryPoolsSupported) == 0) return nullptr;

  relaxed_capture_scope const relaxed;
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check_call(function, cudaMemGetInfo(&free_bytes, &total_bytes));
  std::uint64_t threshold = total_bytes / threshold_divisor;

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device_id;
  cudaMemPool_t pool = nullptr;
  check_call(function, cudaMemPoolCreate(&pool, &properties));
  check_call(function, cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  return pool;
}

struct pool_registry {
  std::mutex mutex;
  std::map<std::pair<int, memory_use>, cudaMemPool_t> pools;
};

// Pools are created on first use, and last as long as the process. `device_id` must be current.
inline cudaMemPool_t pool_for(char const* function, int device_id, memory_use use) {
  auto& known = singleton<pool_registry>();
  std::scoped_lock const lock(known.mutex);
  auto const found = known.pools.find({device_id, use});
  if (found != known.pools.end()) return found->second;
  return known.pools[{device_id, use}] = create_pool(function, device_id);
}

// The bytes that the current device's pools have reserved but not allocated. cudaMemGetInfo counts
// them as used, although any allocation can have them.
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

// An allocation that a GPU can access. The device of any executor that is passed must be current.
struct gpu_memory {
  enum class origin : std::uint8_t { pool, device, pinned };

  void* data = nullptr;
  origin from = origin::pool;

  // Allocates in stream order, or by cudaMalloc on a device without pools.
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

  // Frees the memory after the work that is queued on the executor's stream.
  void free(gpu const& ex) const {
    if (from != origin::pool) return free_now();
    relaxed_capture_scope const relaxed;
    dismiss(cudaFreeAsync(data, stream_of(ex)));
  }

  // Frees memory that is not from a pool. This synchronizes the device.
  void free_now() const {
    relaxed_capture_scope const relaxed;
    dismiss(from == origin::pinned ? cudaFreeHost(data) : cudaFree(data));
  }
};

struct pageable_memory {
  // The alignment that cudaMalloc guarantees.
  static constexpr std::size_t alignment = 256;

  void* data = nullptr;
  std::size_t bytes = 0;

  // `data` is null if the allocation fails.
  static pageable_memory allocate(std::size_t bytes) {
    return {::operator new(bytes, std::align_val_t{alignment}, std::nothrow), bytes};
  }
  void free() const { ::operator delete(data, std::align_val_t{alignment}); }
};

// Keeps the pageable memory of freed downloads for later ones. Faulting in fresh pages takes eight
// times as long as the transfer that fills them.
class host_cache : immovable {
 public:
  // The capacity of the cache. The oldest blocks are evicted first.
  static constexpr std::size_t most_bytes = std::size_t{1} << 30;
  // Smaller blocks are not cached, since malloc already recycles them.
  static constexpr std::size_t least_block_bytes = std::size_t{1} << 20;

  static host_cache& of_process() { return singleton<host_cache>(); }

  ~host_cache() { shrink_to(0); }

  // Returns the newest cached block that is at most a quarter too large, or else a new one.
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

  // Allocates a new block. If that fails, empties the cache and tries again.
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
  blocks idle_;  // oldest first
  std::size_t idle_bytes_ = 0;
};

}  // namespace furrow::detail
