// buffer, and the three kinds of memory_block that it can own. Each kind knows how it is freed, and
// how a call on a GPU is ordered against its other uses. Their functions are virtual, so that a
// program which only makes host arrays links without the CUDA runtime.
#pragma once

#include <atomic>
#include <furrow/runtime/graph_memory.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace furrow::detail {

// Whether a call may only use memory on its executor's GPU or, as a copy may, on any GPU.
enum class devices : std::uint8_t { own, any };

class memory_block : immovable {
 public:
  virtual ~memory_block() = default;

  // Called before a call on `ex` queues work on the memory. If it returns true, end_use must be
  // called once that work is queued.
  virtual bool begin_use(char const* /*function*/, gpu const& /*ex*/, devices /*allowed*/) {
    return false;
  }
  virtual void end_use(char const* /*function*/, gpu const& /*ex*/) {}

  [[nodiscard]] void* data() const { return data_; }

 protected:
  void* data_ = nullptr;
};

class pageable_block final : public memory_block {
 public:
  // A `cached` block is taken from the host_cache, and returned to it.
  pageable_block(char const* function, std::size_t bytes, bool cached)
      : memory_(cached ? host_cache::of_process().take(bytes)
                       : host_cache::of_process().allocate(bytes)),
        cached_(cached) {
    data_ = memory_.data;
    if (data_ != nullptr) return;
    throw out_of_memory(message(function, "could not allocate ", bytes, " bytes of host memory"));
  }

  ~pageable_block() override {
    if (cached_) {
      ignoring_errors([&] { host_cache::of_process().give_back(memory_); });
    } else {
      memory_.free();
    }
  }

 private:
  pageable_memory memory_;
  bool cached_;
};

// Freeing pinned memory synchronizes the device, so only a captured graph can use it after that.
class pinned_block final : public memory_block {
 public:
  pinned_block(char const* function, std::size_t bytes)
      : memory_(gpu_memory::allocate_pinned(function, bytes)) {
    data_ = memory_.data;
  }

  ~pinned_block() override {
    if (!loan_) memory_.free_now();
  }

  bool begin_use(char const* function, gpu const& ex, devices /*allowed*/) override {
    device_scope const scope(function, device_of(ex));
    if (capture const now(ex); now.is_active()) {
      std::scoped_lock const lock(mutex_);
      if (!loan_) loan_ = graph_block::adopt(memory_, ex);
      loan_->retain_in(function, now);
    }
    return false;
  }

 private:
  gpu_memory memory_;
  std::mutex mutex_;
  graph_block::loan loan_;
};

// Device memory, allocated and freed in the order of one stream, which is called its home.
//
// A call on another stream ("away") first waits for all the work that is queued at home, and then
// records an event at its own end. Home waits for that event only when it next uses or frees the
// memory, so streams that work on different arrays of one home do not serialize each other.
class device_block final : public memory_block {
 public:
  device_block(char const* function, std::size_t bytes, gpu const& ex, memory_use use)
      : home_(ex), bytes_(bytes), is_array_(use == memory_use::array) {
    device_scope const scope(function, device_of(ex));
    graph_block::free_retired(function, ex);
    // A graph needs its scratch at every replay, long after a resource would have reused it.
    if (resource_of(ex) == nullptr || !is_array_) {
      if (capture const now(ex); now.is_active()) {
        loan_ = graph_block::borrow(function, ex, now, bytes, use);
        data_ = loan_->data();
        return;
      }
    }
    if (resource_of(ex) == nullptr) {
      memory_ = gpu_memory::allocate(function, ex, bytes, use);
      data_ = memory_.data;
      return;
    }
    relaxed_capture_scope const relaxed;
    data_ = resource_of(ex)->allocate(bytes, ex.stream());
    if (data_ == nullptr) throw_device_full(function, bytes);
  }

  ~device_block() override {
    ignoring_errors([&] { release("array"); });
  }

  [[nodiscard]] bool belongs_to_graph() const { return loan_ != nullptr; }

  bool begin_use(char const* function, gpu const& ex, devices allowed) override {
    bool const is_at_home = same_stream(ex, home());
    if (is_at_home && !was_away_) return false;
    if (allowed == devices::own && device_of(ex) != device_of(home_)) {
      refuse(function, "an array is on GPU ", device_of(home_), ", but the executor works on GPU ",
             device_of(ex), "; fw::copy it there first");
    }
    device_scope const scope(function, device_of(ex));
    std::scoped_lock const lock(mutex_);
    if (capture const now(ex); !now.is_none()) {
      if (now.is_active() && !is_at_home) share_with_graph(function, now);
      return false;
    }
    last_use_away_.precede(function, ex);
    if (is_at_home) {
      was_away_ = false;
    } else {
      follow_home(function, ex);
    }
    return !is_at_home;
  }

  void end_use(char const* function, gpu const& ex) override {
    std::scoped_lock const lock(mutex_);
    last_use_away_.precede(function, ex);  // another thread's call may have ended meanwhile
    last_use_away_.record(function, ex);
    was_away_ = true;
  }

 private:
  // An ID of the calling thread that, unlike std::thread::id, is never reused.
  static unsigned long long this_thread() {
    static std::atomic<unsigned long long> threads = 0;
    thread_local unsigned long long const number = ++threads;
    return number;
  }

  // If home is a per-thread default stream, other threads cannot name it. They use the legacy
  // stream, which synchronizes with every per-thread stream.
  [[nodiscard]] gpu const& home() const {
    return home_for_other_threads_ && this_thread() != thread_ ? *home_for_other_threads_ : home_;
  }

  [[nodiscard]] bool is_from_resource() const { return !loan_ && memory_.data == nullptr; }

  // Makes `ex` wait for the work that is now queued at home.
  void follow_home(char const* function, gpu const& ex) const {
    // CUDA itself orders a blocking stream after the legacy stream. Recording an event on the
    // legacy stream would also order it after every other blocking stream.
    if (stream_of(home()) == cudaStreamLegacy && device_of(ex) == device_of(home_)) {
      unsigned flags = 0;
      check_call(function, cudaStreamGetFlags(stream_of(ex), &flags));
      if (flags == cudaStreamDefault && !home_for_other_threads_) return;
    }
    device_scope const scope(function, device_of(home_));
    if (!capture(home()).is_none()) return;
    event queued;
    queued.record(function, home());
    queued.precede(function, ex);
  }

  // Lets a graph that is captured on another stream keep the memory alive. release() looks only at
  // home, and would not notice that capture.
  void share_with_graph(char const* function, capture const& now) {
    if (is_from_resource()) return;
    if (!loan_) loan_ = graph_block::adopt(memory_, home_);
    loan_->forbid_reuse();
    loan_->retain_in(function, now);
  }

  void release(char const* function) {
    gpu const& ex = home();
    device_scope const scope(function, device_of(ex));
    // Scratch lives within one call, so no capture can have begun since it was allocated.
    if (is_array_ || loan_) {
      capture const now(ex);
      if (was_away_) {
        now.is_none() ? last_use_away_.precede(function, ex) : last_use_away_.wait(function);
      }
      if (!now.is_none() && !loan_ && !is_from_resource()) loan_ = graph_block::adopt(memory_, ex);
      if (loan_) return graph_block::give_back(function, std::move(loan_), ex, now);
    }
    if (!is_from_resource()) return memory_.free(ex);
    relaxed_capture_scope const relaxed;
    resource_of(ex)->deallocate(data_, bytes_, ex.stream());
  }

  gpu home_;
  std::optional<gpu> home_for_other_threads_ = stream_of(home_) == cudaStreamPerThread
                                                   ? std::optional(on_legacy_stream(home_))
                                                   : std::nullopt;
  unsigned long long thread_ = home_for_other_threads_ ? this_thread() : 0;
  std::size_t bytes_;
  bool is_array_;
  gpu_memory memory_;
  graph_block::loan loan_;

  std::mutex mutex_;  // several threads may read one array, each on its own stream
  event last_use_away_;
  std::atomic<bool> was_away_ = false;  // home has yet to wait for last_use_away_
};

// The arrays that one call on a GPU uses. Pairs each begin_use with its end_use, once per array.
class array_uses : immovable {
 public:
  FURROW_OUTLINED ~array_uses() {
    for (use const& each : open_) {
      ignoring_errors([&] { each.block->end_use(each.function, each.ex); });
    }
  }

  FURROW_OUTLINED void add(char const* function, gpu const& ex, memory_block* block,
                           devices allowed) {
    if (block == nullptr) return;
    for (use const& each : open_) {
      if (each.block == block) return;
    }
    if (block->begin_use(function, ex, allowed)) open_.push_back({function, ex, block});
  }

 private:
  struct use {
    char const* function;
    gpu ex;
    memory_block* block;
  };

  std::vector<use> open_;
};

// These two stand in for an executor, to allocate pinned memory or memory from the host_cache.
struct pinned_host {
  using space = host;
};
struct cached_host {
  using space = host;
};

// Owned, untyped memory: on a device, pinned or pageable. An empty buffer allocates nothing.
class buffer {
 public:
  // The largest alignment that an element type may have.
  static constexpr std::size_t alignment = pageable_memory::alignment;

  buffer() = default;

  static buffer allocate(char const* function, cpu /*ex*/, index_t bytes,
                         memory_use /*use*/ = memory_use::array) {
    return of<pageable_block>(function, bytes, false);
  }
  static buffer allocate(char const* function, cached_host /*from*/, index_t bytes) {
    return of<pageable_block>(function, bytes, true);
  }
  static buffer allocate(char const* function, pinned_host /*from*/, index_t bytes) {
    return of<pinned_block>(function, bytes);
  }
  static buffer allocate(char const* function, gpu const& ex, index_t bytes,
                         memory_use use = memory_use::array) {
    return of<device_block>(function, bytes, ex, use);
  }

  template <class T>
  [[nodiscard]] T* data() const noexcept {
    static_assert(alignof(T) <= alignment, "furrow: elements are aligned to at most 256 bytes");
    return static_cast<T*>(block_ ? block_->data() : nullptr);
  }

  [[nodiscard]] std::size_t bytes() const noexcept { return block_ ? bytes_ : 0; }

  // Null for an empty buffer. The block keeps its address when the buffer is moved.
  [[nodiscard]] memory_block* block() const noexcept { return block_.get(); }

 private:
  template <class Block, class... Args>
  FURROW_OUTLINED static buffer of(char const* function, index_t bytes, Args const&... args) {
    buffer made;
    made.bytes_ = static_cast<std::size_t>(bytes);
    if (bytes != 0) made.block_ = std::make_unique<Block>(function, made.bytes_, args...);
    return made;
  }

  std::unique_ptr<memory_block> block_;
  std::size_t bytes_ = 0;
};

}  // namespace furrow::detail
