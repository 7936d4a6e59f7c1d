// Memory that a CUDA graph keeps alive: whatever is allocated during its capture, and older arrays
// that are destroyed during it.
//
// A graph with allocation nodes cannot be cloned, or used as a child graph or in a conditional
// node. So the memory is allocated immediately, and the graph holds it through a CUDA user object,
// whose callback runs once the last graph or executable that has it is destroyed and its launches
// are done. That callback may not call CUDA, so it only retires the block. The next allocation
// frees it.
#pragma once

#include <atomic>
#include <furrow/runtime/pools.hpp>
#include <map>
#include <memory>
#include <mutex>

namespace furrow::detail {

// The capture state of an executor's stream.
struct capture {
  // "Invalidated" stands for any stream that cannot take work now: its capture has failed, or it is
  // the legacy stream and a blocking stream is being captured.
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusInvalidated;
  unsigned long long id = 0;
  cudaGraph_t graph = nullptr;

  // The executor's device must be current.
  explicit capture(gpu const& ex) {
    cudaError_t const answer = cudaStreamGetCaptureInfo(stream_of(ex), &status, &id, &graph);
    if (!succeeded(answer)) status = cudaStreamCaptureStatusInvalidated;
  }

  [[nodiscard]] bool is_none() const { return status == cudaStreamCaptureStatusNone; }
  [[nodiscard]] bool is_active() const { return status == cudaStreamCaptureStatusActive; }
};

// A reference-counted allocation. Its owners are each graph that retains it, and at most one loan:
// the handle of the array or the call that is using it. The device of any executor that is passed
// must be current.
class graph_block {
 public:
  struct end_loan {
    void operator()(graph_block* block) const { drop_owner(block); }
  };
  using loan = std::unique_ptr<graph_block, end_loan>;

  // Lends a block to the work that follows on the executor's stream, which is being captured. It is
  // an idle block of this capture, or else a new one, allocated on a side stream.
  static loan borrow(char const* function, gpu const& ex, capture const& now, std::size_t bytes,
                     memory_use use) {
    bool const is_flag = use == memory_use::graph_flag;
    if (loan idle = take_idle(now.id, stream_of(ex), bytes, is_flag)) {
      // Stream order implies this, unless the user has changed the capture's dependencies.
      idle->last_use_.precede(function, ex);
      return idle;
    }
    loan made = adopt({}, ex, now.id);
    made->bytes_ = bytes;
    made->is_flag_ = is_flag;
    relaxed_capture_scope const relaxed;
    gpu const side{furrow::stream{}};
    made->memory_ = gpu_memory::allocate(function, side, bytes, memory_use::array);
    if (is_flag) check_call(function, cudaMemsetAsync(made->data(), 0, bytes, stream_of(side)));
    wait(function, side);
    made->retain_in(function, now);
    return made;
  }

  // Takes ownership of memory that was allocated on the stream of `home`.
  static loan adopt(gpu_memory memory, gpu const& home, unsigned long long capture_id = 0) {
    std::unique_ptr<graph_block> made(new graph_block(memory, home));
    graph_block* const block = made.get();
    std::scoped_lock const lock(all().mutex);
    block->entry_ = all().live.emplace(capture_id, std::move(made));
    return loan(block);
  }

  // Keeps the block for as long as the captured graph, its clones and their executables live.
  void retain_in(char const* function, capture const& now) {
    if (std::exchange(retained_in_, now.id) == now.id) return;
    cudaUserObject_t handle = nullptr;
    check_call(function,
               cudaUserObjectCreate(&handle, this, drop_owner, 1, cudaUserObjectNoDestructorSync));
    {
      std::scoped_lock const lock(all().mutex);
      ++owners_;
    }
    cudaError_t const status = cudaGraphRetainUserObject(now.graph, handle);
    dismiss(cudaUserObjectRelease(handle));
    check_call(function, status);
  }

  // For a block that another branch of the capture uses too, and may still be using when the loan
  // ends.
  void forbid_reuse() { bytes_ = 0; }

  // Ends a loan after the work that is queued on `home`, whose capture state is `now`. Within the
  // capture that allocated the block, it becomes idle, and later calls on that stream may reuse it.
  static void give_back(char const* function, loan block, gpu const& home, capture const& now) {
    if (now.is_none()) {
      check_call(function, cudaLaunchHostFunc(stream_of(home), drop_owner, block.get()));
      // NOLINTNEXTLINE(bugprone-unused-return-value): the callback ends the loan
      static_cast<void>(block.release());
    } else if (now.is_active() && now.id == block->entry_->first) {
      block->last_use_.record(function, home);
      std::scoped_lock const lock(all().mutex);
      block->is_idle_ = true;
    } else {
      block->home_ = stream_of(home) == cudaStreamPerThread ? on_legacy_stream(home) : home;
      block->home_may_use_ = true;
      if (now.is_active()) block->retain_in(function, now);
    }
  }

  [[nodiscard]] void* data() const { return memory_.data; }

  // Frees the blocks that have no owner left. `caller` is the executor that is about to allocate.
  static void free_retired(char const* function, gpu const& caller) {
    if (!all().has_retired.load(std::memory_order_relaxed)) return;
    block_map retired;
    {
      std::scoped_lock const lock(all().mutex);
      retired.swap(all().retired);
      all().has_retired = false;
    }
    std::erase_if(retired, [&](auto const& entry) { return entry.second->free(function, caller); });
    std::scoped_lock const lock(all().mutex);
    all().retired.merge(retired);
    all().has_retired = !all().retired.empty();
  }

 private:
  using block_map = std::multimap<unsigned long long, std::unique_ptr<graph_block>>;  // by capture

  // CUDA's callbacks take the mutex, so never call CUDA while holding it.
  struct registry {
    std::mutex mutex;
    block_map live;
    block_map retired;
    std::atomic<bool> has_retired = false;
  };

  graph_block(gpu_memory memory, gpu const& home) : memory_(memory), home_(home) {}

  static registry& all() { return singleton<registry>(); }

  // The smallest idle block that is large enough, or null. It must be from the same stream, or else
  // two branches of the graph would be serialized.
  static loan take_idle(unsigned long long id, cudaStream_t stream, std::size_t bytes,
                        bool is_flag) {
    std::scoped_lock const lock(all().mutex);
    graph_block* best = nullptr;
    for (auto [at, end] = all().live.equal_range(id); at != end; ++at) {
      graph_block& block = *at->second;
      if (!block.is_idle_ || block.is_flag_ != is_flag) continue;
      if (stream_of(block.home_) != stream || block.bytes_ < bytes) continue;
      if (best == nullptr || block.bytes_ < best->bytes_) best = &block;
    }
    if (best != nullptr) {
      best->is_idle_ = false;
      ++best->owners_;
    }
    return loan(best);
  }

  static void drop_owner(void* owned) {
    auto& block = *static_cast<graph_block*>(owned);
    std::scoped_lock const lock(all().mutex);
    if (--block.owners_ != 0) return;
    all().retired.insert(all().live.extract(block.entry_));
    all().has_retired = true;
  }

  // Returns false if the block cannot be freed until a capture ends. A borrowed home stream may
  // have been destroyed by now, so it is used only if it is the caller's stream too.
  [[nodiscard]] bool free(char const* function, gpu const& caller) const {
    if (data() == nullptr) return true;
    device_scope const scope(function, device_of(home_));
    bool const in_order = home_may_use_ && (!is_borrowed(home_) || same_stream(home_, caller));
    if (in_order && !capture(home_).is_none()) return false;
    relaxed_capture_scope const relaxed;
    memory_.free(in_order ? home_ : gpu{furrow::stream{}});
    return true;
  }

  gpu_memory memory_;
  gpu home_;
  std::size_t bytes_ = 0;  // that a later call may reuse; 0 forbids reuse
  event last_use_;
  block_map::iterator entry_;
  unsigned long long retained_in_ = 0;  // the ID of the latest capture that retained it
  int owners_ = 1;
  bool is_idle_ = false;
  bool is_flag_ = false;
  bool home_may_use_ = false;  // work queued before a capture began may still use it
};

}  // namespace furrow::detail
