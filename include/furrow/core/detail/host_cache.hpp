// The pageable memory of downloads, kept for the next. The system takes eight times as long to hand
// out fresh pages as the bus takes to fill them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <mutex>
#include <new>
#include <vector>

namespace furrow::detail {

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
