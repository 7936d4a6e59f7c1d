// A memory resource that enforces a budget.
#pragma once

#include <cstddef>
#include <furrow/core/detail/buffer.hpp>
#include <memory>
#include <mutex>
#include <vector>

namespace furrow::detail {

// Allocates as `upstream` does. All of it is on that one stream, where memory that is given back
// serves the next request, so the bytes that the host counts are those that the device holds.
//
// A user's array may outlive the job, so this lives on, with the stream, while any memory is out.
class budget_resource final : public memory_resource,
                              public std::enable_shared_from_this<budget_resource> {
 public:
  // Works on the current device: as `outer` does if that is its own, or else on a new stream.
  budget_resource(char const* function, gpu const& outer, index_t budget)
      : function_(function),
        upstream_(device_of(gpu{}) == device_of(outer) ? outer : gpu{furrow::stream{}}),
        budget_(budget) {}

  [[nodiscard]] cudaStream_t stream() const { return stream_of(upstream_); }

  void* allocate(std::size_t bytes, cudaStream_t /*stream*/) override {
    std::scoped_lock const lock(mutex_);
    index_t left = budget_;
    for (buffer const& held : live_) left -= static_cast<index_t>(held.bytes());
    if (static_cast<index_t>(bytes) > left) {
      throw out_of_memory(message(function_, "could not allocate ", bytes,
                                  " bytes; the budget has ", left, " free of ", budget_));
    }
    live_.push_back(buffer::allocate(function_, upstream_, static_cast<index_t>(bytes)));
    self_ = shared_from_this();
    return live_.back().data<char>();
  }

  void deallocate(void* pointer, std::size_t /*bytes*/, cudaStream_t /*stream*/) override {
    auto const until_unlocked = shared_from_this();
    std::scoped_lock const lock(mutex_);
    std::erase_if(live_, [pointer](buffer const& held) { return held.data<char>() == pointer; });
    if (live_.empty()) self_.reset();
  }

 private:
  char const* function_;
  gpu upstream_;
  index_t budget_;
  std::mutex mutex_;
  std::vector<buffer> live_;
  std::shared_ptr<budget_resource> self_;
};

}  // namespace furrow::detail
