// The kinds of memory that a buffer owns. Each knows how it is freed, and how a call on a GPU is
// ordered against its other uses. Their functions are virtual, so that a program which only makes
// host arrays needs no CUDA library to link.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstddef>
#include <furrow/runtime/executor.hpp>
#include <furrow/runtime/graph_memory.hpp>
#include <furrow/runtime/pools.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace furrow::detail {

// Whether a call reaches only the memory of its executor's GPU, or copies between any.
enum class devices : std::uint8_t { own, any };

class memory_block {
 public:
  memory_block() = default;
  memory_block(memory_block const&) = delete;
  memory_block& operator=(memory_block const&) = delete;
  virtual ~memory_block() = default;

  // Comes before a call on `ex` queues work on the memory. If it returns true, end_use follows.
  virtual bool begin_use(char const* /*function*/, gpu const& /*ex*/, devices /*allowed*/) {
    return false;
  }
  virtual void end_use(char const* /*function*/, gpu const& /*ex*/) {}

  [[nodiscard]] void* data() const { return data_; }

 protected:
  void* data_ = nullptr;
};

// For destructors, which have nobody to tell. A failed stream or device says so at the next wait.
template <class Work>
void ignoring_errors(Work work) noexcept {
  try {
    work();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

class pageable_block final : public memory_block {
 public:
  // A `recycled` block comes from the host_cache, and goes back there.
  pageable_block(char const* function, std::size_t bytes, bool recycled)
      : memory_(recycled ? host_cache::of_process().take(bytes)
                         : host_cache::of_process().allocate(bytes)),
        recycled_(recycled) {
    data_ = memory_.data;
    if (data_ != nullptr) return;
    throw out_of_memory(message(function, "could not allocate ", bytes, " bytes of host memory"));
  }

  ~pageable_block() override {
    if (recycled_) {
      ignoring_errors([&] { host_cache::of_process().give_back(memory_); });
    } else {
      memory_.free();
    }
  }

 private:
  pageable_memory memory_;
  bool recycled_;
};

// Freeing it waits for the device, so only a graph can use it later than that.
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

// Allocated and freed in the order of one stream, its home.
//
// A call on another stream first waits for all that is queued at home, and then marks its own end
// by an event. Home waits for that event only when it next uses or frees the memory, so streams
// that work on different arrays of one home do not hold each other up.
class device_block final : public memory_block {
 public:
  device_block(char const* function, gpu const& ex, std::size_t bytes, memory_use use)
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
  // A number for each thread that, unlike std::thread::id, no later thread gets again.
  static unsigned long long this_thread() {
    static std::atomic<unsigned long long> threads = 0;
    thread_local unsigned long long const number = ++threads;
    return number;
  }

  // No thread can name another's default stream, but the legacy stream waits for all of those.
  [[nodiscard]] gpu const& home() const {
    return home_of_others_ && this_thread() != thread_ ? *home_of_others_ : home_;
  }

  [[nodiscard]] bool is_of_resource() const { return !loan_ && memory_.data == nullptr; }

  void follow_home(char const* function, gpu const& ex) const {
    // CUDA itself orders a blocking stream after the legacy one. An event there would also order it
    // after every other blocking stream.
    if (stream_of(home()) == cudaStreamLegacy && device_of(ex) == device_of(home_)) {
      unsigned flags = 0;
      check_call(function, cudaStreamGetFlags(stream_of(ex), &flags));
      if (flags == cudaStreamDefault && !home_of_others_) return;
    }
    device_scope const scope(function, device_of(home_));
    if (!capture(home()).is_none()) return;
    event queued;
    queued.record(function, home());
    queued.precede(function, ex);
  }

  // The capture is on another stream, so release() would not learn of it.
  void share_with_graph(char const* function, capture const& now) {
    if (is_of_resource()) return;
    if (!loan_) loan_ = graph_block::adopt(memory_, home_);
    loan_->forbid_reuse();
    loan_->retain_in(function, now);
  }

  void release(char const* function) {
    gpu const& ex = home();
    device_scope const scope(function, device_of(ex));
    // Scratch lives within one call, during which no capture begins.
    if (is_array_ || loan_) {
      capture const now(ex);
      if (was_away_) {
        now.is_none() ? last_use_away_.precede(function, ex) : last_use_away_.wait(function);
      }
      if (!now.is_none() && !loan_ && !is_of_resource()) loan_ = graph_block::adopt(memory_, ex);
      if (loan_) return graph_block::give_back(function, std::move(loan_), ex, now);
    }
    if (!is_of_resource()) return memory_.free(ex);
    relaxed_capture_scope const relaxed;
    resource_of(ex)->deallocate(data_, bytes_, ex.stream());
  }

  gpu home_;
  std::optional<gpu> home_of_others_ = stream_of(home_) == cudaStreamPerThread
                                           ? std::optional(on_legacy_stream(home_))
                                           : std::nullopt;
  unsigned long long thread_ = home_of_others_ ? this_thread() : 0;
  std::size_t bytes_;
  bool is_array_;
  gpu_memory memory_;
  graph_block::loan loan_;

  std::mutex mutex_;  // several threads may read one array, each on its own stream
  event last_use_away_;
  std::atomic<bool> was_away_ = false;  // since home last waited for that
};

// The arrays that one call on a GPU is given, from before it queues its work until after.
class array_uses {
 public:
  array_uses() = default;
  array_uses(array_uses const&) = delete;
  array_uses& operator=(array_uses const&) = delete;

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

// Owned, untyped memory: on a device, pinned or pageable.

// Stands in for an executor where pageable memory comes from the host_cache.
struct recycled {
  using space = host;
};

class buffer {
 public:
  // The most that an element type may ask for.
  static constexpr std::size_t alignment = pageable_memory::alignment;

  buffer() = default;

  static buffer allocate(char const* function, cpu /*ex*/, index_t bytes,
                         memory_use /*use*/ = memory_use::array) {
    return of<pageable_block>(bytes, function, static_cast<std::size_t>(bytes), false);
  }

  static buffer allocate(char const* function, recycled /*from*/, index_t bytes) {
    return of<pageable_block>(bytes, function, static_cast<std::size_t>(bytes), true);
  }

  static buffer allocate(char const* function, gpu const& ex, index_t bytes,
                         memory_use use = memory_use::array) {
    return of<device_block>(bytes, function, ex, static_cast<std::size_t>(bytes), use);
  }

  static buffer allocate_pinned(char const* function, index_t bytes) {
    return of<pinned_block>(bytes, function, static_cast<std::size_t>(bytes));
  }

  template <class T>
  [[nodiscard]] T* data() const noexcept {
    static_assert(alignof(T) <= alignment, "furrow: elements are aligned to at most 256 bytes");
    return static_cast<T*>(block_ ? block_->data() : nullptr);
  }

  [[nodiscard]] std::size_t bytes() const noexcept { return block_ ? bytes_ : 0; }

  // Null if there are no bytes. It stays where it is when the buffer moves.
  [[nodiscard]] memory_block* block() const noexcept { return block_.get(); }

 private:
  template <class Block, class... Args>
  FURROW_OUTLINED static buffer of(index_t bytes, Args const&... args) {
    buffer made;
    if (bytes != 0) made.block_ = std::make_unique<Block>(args...);
    made.bytes_ = static_cast<std::size_t>(bytes);
    return made;
  }

  std::unique_ptr<memory_block> block_;
  std::size_t bytes_ = 0;
};

}  // namespace furrow::detail
