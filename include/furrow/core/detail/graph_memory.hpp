// Memory that is allocated during a capture, and belongs to the graph.
//
// An allocation node would keep the graph out of conditional nodes, child graphs and clones. So the
// memory is allocated at once, and the graph holds it through a user object: CUDA says when the
// last graph or executable that has it is gone, and its launches are done. That callback may not
// call CUDA, so it only retires the block, which the next allocation frees.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstddef>
#include <furrow/core/detail/pool.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

namespace furrow::detail {

struct capture {
  unsigned long long id = 0;
  cudaGraph_t graph = nullptr;
};

inline std::optional<capture> capture_on(char const* function, cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  capture found;
  check_call(function, cudaStreamGetCaptureInfo(stream, &status, &found.id, &found.graph));
  if (status == cudaStreamCaptureStatusInvalidated) {
    check_call(function, cudaErrorStreamCaptureInvalidated);
  }
  return status == cudaStreamCaptureStatusActive ? std::optional(found) : std::nullopt;
}

class graph_block {
 public:
  // A block for the work that follows on the executor's stream. Its device is current.
  static graph_block& borrow(char const* function, gpu const& ex, capture const& under_way,
                             std::size_t bytes) {
    graph_block* block = take_idle(under_way.id, ex.stream(), bytes);
    if (block == nullptr) return create(function, ex, under_way, bytes);
    // The stream's order implies this, unless the user has rewired the capture.
    if (cudaError_t const status = cudaStreamWaitEvent(ex.stream(), block->last_use_);
        status != cudaSuccess) {
      let_go(block);
      throw_call(function, status);
    }
    return *block;
  }

  // Within its capture, later calls on the stream take the block in turn. An array may also outlive
  // the capture, and is then let go in the stream's order.
  void give_back() {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusInvalidated;
    unsigned long long id = 0;
    dismiss(cudaStreamGetCaptureInfo(stream_, &status, &id));
    if (status == cudaStreamCaptureStatusNone) {
      if (succeeded(cudaLaunchHostFunc(stream_, let_go, this))) return;
    } else if (status == cudaStreamCaptureStatusActive && id == entry_->first &&
               succeeded(cudaEventRecord(last_use_, stream_))) {
      std::scoped_lock const lock(all().mutex);
      idle_ = true;
    }
    let_go(this);
  }

  [[nodiscard]] void* data() const { return memory_.data; }

  static void free_retired(char const* function) {
    if (!all().has_retired.load(std::memory_order_relaxed)) return;
    block_map retired;
    {
      std::scoped_lock const lock(all().mutex);
      retired.swap(all().retired);
      all().has_retired = false;
    }
    relaxed_capture_scope const relaxed;
    for (auto const& [id, block] : retired) {
      device_scope const scope(function, block->device_id_);
      if (block->last_use_ != nullptr) dismiss(cudaEventDestroy(block->last_use_));
      if (block->data() != nullptr) block->memory_.free(side_stream(function, block->device_id_));
    }
  }

 private:
  using block_map = std::multimap<unsigned long long, std::unique_ptr<graph_block>>;  // by capture

  // CUDA's callbacks take the mutex, so nobody calls CUDA while holding it.
  struct registry {
    std::mutex mutex;
    block_map live;
    block_map retired;
    std::atomic<bool> has_retired = false;
  };

  static registry& all() {
    static auto* const known = new registry;  // never destroyed: graphs may go late
    return *known;
  }

  // For allocating and freeing, on the current device.
  static cudaStream_t side_stream(char const* function, int device_id) {
    static std::mutex mutex;
    static auto* const streams = new std::map<int, cudaStream_t>;
    std::scoped_lock const lock(mutex);
    cudaStream_t& stream = (*streams)[device_id];
    if (stream == nullptr) {
      check_call(function, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    }
    return stream;
  }

  // The smallest that will do. One of another stream would make that stream's branch wait.
  static graph_block* take_idle(unsigned long long id, cudaStream_t stream, std::size_t bytes) {
    std::scoped_lock const lock(all().mutex);
    graph_block* best = nullptr;
    for (auto [at, end] = all().live.equal_range(id); at != end; ++at) {
      graph_block& block = *at->second;
      if (!block.idle_ || block.stream_ != stream || block.bytes_ < bytes) continue;
      if (best == nullptr || block.bytes_ < best->bytes_) best = &block;
    }
    if (best != nullptr) {
      best->idle_ = false;
      ++best->owners_;
    }
    return best;
  }

  static graph_block& create(char const* function, gpu const& ex, capture const& under_way,
                             std::size_t bytes) {
    auto made = std::make_unique<graph_block>();
    graph_block& block = *made;
    block.bytes_ = bytes;
    block.device_id_ = device_of(ex);
    block.stream_ = ex.stream();
    {
      std::scoped_lock const lock(all().mutex);
      block.entry_ = all().live.emplace(under_way.id, std::move(made));
    }
    try {
      block.allocate(function);
      block.hand_to(function, under_way.graph);
    } catch (...) {
      let_go(&block);
      throw;
    }
    return block;
  }

  void allocate(char const* function) {
    relaxed_capture_scope const relaxed;
    cudaStream_t side = side_stream(function, device_id_);
    check_call(function, cudaEventCreateWithFlags(&last_use_, cudaEventDisableTiming));
    memory_ = pool_memory::allocate(function, device_id_, side, bytes_, memory_use::array);
    check_call(function, cudaStreamSynchronize(side));
  }

  void hand_to(char const* function, cudaGraph_t graph) {
    cudaUserObject_t handle = nullptr;
    check_call(function,
               cudaUserObjectCreate(&handle, this, let_go, 1, cudaUserObjectNoDestructorSync));
    ++owners_;  // nobody else can reach it yet
    cudaError_t const status = cudaGraphRetainUserObject(graph, handle);
    dismiss(cudaUserObjectRelease(handle));
    check_call(function, status);
  }

  static void let_go(void* owned) {
    auto& block = *static_cast<graph_block*>(owned);
    std::scoped_lock const lock(all().mutex);
    if (--block.owners_ != 0) return;
    all().retired.insert(all().live.extract(block.entry_));
    all().has_retired = true;
  }

  pool_memory memory_;
  std::size_t bytes_ = 0;
  int device_id_ = 0;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t last_use_ = nullptr;
  block_map::iterator entry_;
  int owners_ = 1;  // whoever has borrowed it, and the graphs together
  bool idle_ = false;
};

}  // namespace furrow::detail
