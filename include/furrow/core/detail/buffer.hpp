// Owned, untyped memory: on a device, pinned or pageable.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <furrow/core/detail/graph_memory.hpp>
#include <furrow/core/detail/host_cache.hpp>
#include <furrow/core/detail/pool.hpp>
#include <furrow/core/executor.hpp>
#include <utility>

namespace furrow::detail {

// Stands in for an executor where pageable memory comes from the host_cache.
struct recycled {
  using space = host;
};

class buffer {
 public:
  // The most that an element type may ask for.
  static constexpr std::size_t alignment = pageable_memory::alignment;

  buffer() = default;
  buffer(buffer&& other) noexcept : block_(std::exchange(other.block_, {})) {}
  buffer& operator=(buffer&& other) noexcept {
    buffer taken(std::move(other));
    std::swap(block_, taken.block_);
    return *this;
  }
  ~buffer() {
    if (block_.data == nullptr) return;
    try {
      block_.release(block_);
    } catch (...) {  // NOLINT(bugprone-empty-catch): a destructor has nobody to tell
    }
  }

  static buffer allocate(char const* function, cpu /*ex*/, index_t bytes,
                         memory_use /*use*/ = memory_use::array) {
    if (bytes == 0) return {};
    auto const size = static_cast<std::size_t>(bytes);
    return of_pageable(function, host_cache::of_process().allocate(size), size, release_pageable);
  }

  static buffer allocate(char const* function, recycled /*from*/, index_t bytes) {
    if (bytes == 0) return {};
    auto const size = static_cast<std::size_t>(bytes);
    return of_pageable(function, host_cache::of_process().take(size), size, release_recycled);
  }

  static buffer allocate(char const* function, gpu const& ex, index_t bytes,
                         memory_use use = memory_use::array) {
    if (bytes == 0) return {};
    device_scope const scope(function, device_of(ex));
    block made{.bytes = static_cast<std::size_t>(bytes),
               .release = release_device,
               .stream = ex.stream(),
               .resource = resource_of(ex),
               .device_id = device_of(ex)};
    graph_block::free_retired(function);
    // A graph needs its scratch at every replay, long after a resource would have reused it.
    if (made.resource == nullptr || use == memory_use::scratch) {
      if (auto const under_way = capture_on(function, made.stream)) {
        made.of_graph = &graph_block::borrow(function, ex, *under_way, made.bytes);
        made.data = made.of_graph->data();
        return buffer(made);
      }
    }
    if (made.resource != nullptr) {
      made.data = made.resource->allocate(made.bytes, made.stream);
      if (made.data == nullptr) throw_device_full(function, made.bytes);
      return buffer(made);
    }
    auto const memory =
        pool_memory::allocate(function, made.device_id, made.stream, made.bytes, use);
    made.data = memory.data;
    made.pooled = memory.pooled;
    return buffer(made);
  }

  static buffer allocate_pinned(char const* function, index_t bytes) {
    if (bytes == 0) return {};
    block made{.bytes = static_cast<std::size_t>(bytes), .release = release_pinned};
    cudaError_t const status =
        cudaHostAlloc(&made.data, made.bytes, cudaHostAllocPortable | cudaHostAllocMapped);
    if (status != cudaSuccess) {
      throw_status(status, message(function, "could not pin ", bytes, " bytes of host memory: "));
    }
    return buffer(made);
  }

  template <class T>
  [[nodiscard]] T* data() const noexcept {
    static_assert(alignof(T) <= alignment, "furrow: elements are aligned to at most 256 bytes");
    return static_cast<T*>(block_.data);
  }
  [[nodiscard]] std::size_t bytes() const noexcept { return block_.bytes; }

 private:
  struct block {
    void* data = nullptr;
    std::size_t bytes = 0;
    void (*release)(block const&) = nullptr;
    std::size_t room = 0;  // of pageable memory, which may be more
    cudaStream_t stream = nullptr;
    memory_resource* resource = nullptr;
    graph_block* of_graph = nullptr;
    int device_id = 0;
    bool pooled = false;
  };

  explicit buffer(block const& made) : block_(made) {}

  static buffer of_pageable(char const* function, pageable_memory memory, std::size_t bytes,
                            void (*release)(block const&)) {
    if (memory.data == nullptr) {
      throw out_of_memory(message(function, "could not allocate ", bytes, " bytes of host memory"));
    }
    return buffer(
        block{.data = memory.data, .bytes = bytes, .release = release, .room = memory.bytes});
  }

  static void release_pageable(block const& held) { pageable_memory{held.data, held.room}.free(); }
  static void release_recycled(block const& held) {
    host_cache::of_process().give_back({held.data, held.room});
  }
  static void release_pinned(block const& held) { dismiss(cudaFreeHost(held.data)); }
  static void release_device(block const& held) {
    device_scope const scope("array", held.device_id);
    if (held.of_graph != nullptr) {
      held.of_graph->give_back();
    } else if (held.resource != nullptr) {
      held.resource->deallocate(held.data, held.bytes, held.stream);
    } else {
      pool_memory{held.data, held.pooled}.free(held.stream);
    }
  }

  block block_;
};

}  // namespace furrow::detail
