// Owned, untyped memory: on a device, pinned or pageable.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <furrow/core/detail/graph_memory.hpp>
#include <furrow/core/detail/pool.hpp>
#include <furrow/core/executor.hpp>
#include <new>
#include <utility>

namespace furrow::detail {

class buffer {
 public:
  // What cudaMalloc promises, and so the most that an element type may ask for.
  static constexpr std::size_t alignment = 256;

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
    block made{.bytes = static_cast<std::size_t>(bytes), .release = release_pageable};
    made.data = ::operator new(made.bytes, std::align_val_t{alignment}, std::nothrow);
    if (made.data == nullptr) {
      throw out_of_memory(message(function, "could not allocate ", bytes, " bytes of host memory"));
    }
    return buffer(made);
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
    cudaStream_t stream = nullptr;
    memory_resource* resource = nullptr;
    graph_block* of_graph = nullptr;
    int device_id = 0;
    bool pooled = false;
  };

  explicit buffer(block const& made) : block_(made) {}

  static void release_pageable(block const& held) {
    ::operator delete(held.data, std::align_val_t{alignment});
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
