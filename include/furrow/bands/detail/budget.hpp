// A memory resource that enforces a budget.
#pragma once

#include <cstddef>
#include <furrow/core/detail/buffer.hpp>
#include <mutex>
#include <vector>

namespace furrow::detail {

// Allocates as `upstream` does. All of it is on that one stream, where memory that is given back
// serves the next request, so the bytes that the host counts are those that the device holds.
class budget_resource final : public memory_resource {
 public:
  budget_resource(char const* function, gpu const& upstream, index_t budget)
      : function_(function), upstream_(upstream), budget_(budget) {}

  void* allocate(std::size_t bytes, cudaStream_t /*stream*/) override {
    std::scoped_lock const lock(mutex_);
    index_t left = budget_;
    for (buffer const& held : live_) left -= static_cast<index_t>(held.bytes());
    if (static_cast<index_t>(bytes) > left) {
      throw out_of_memory(message(function_, "could not allocate ", bytes,
                                  " bytes; the budget has ", left, " free of ", budget_));
    }
    return live_.emplace_back(buffer::allocate(function_, upstream_, static_cast<index_t>(bytes)))
        .data<char>();
  }

  void deallocate(void* pointer, std::size_t /*bytes*/, cudaStream_t /*stream*/) override {
    std::scoped_lock const lock(mutex_);
    std::erase_if(live_, [pointer](buffer const& held) { return held.data<char>() == pointer; });
  }

 private:
  char const* function_;
  gpu upstream_;
  index_t budget_;
  std::mutex mutex_;
  std::vector<buffer> live_;
};

}  // namespace furrow::detail
