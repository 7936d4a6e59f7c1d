// Returns a small result, such as a sum or a count, from an executor to the host.
#pragma once

#include <cstring>
#include <furrow/runtime/buffer.hpp>
#include <furrow/runtime/driver.hpp>
#include <map>
#include <mutex>
#include <vector>

namespace furrow::detail {

// Borrows a slot of pinned memory that a kernel writes its result to, which saves a device-to-host
// copy of about 4 us. Freeing pinned memory synchronizes the whole device, so slots are reused and
// never freed. They die with their context, as at cudaDeviceReset, so each context has its own.
class pinned_slot : immovable {
 public:
  static constexpr std::size_t bytes = 256;

  explicit pinned_slot(char const* function) {
    if (current_context() == 0) ensure_context(function);
    std::scoped_lock const lock(all().mutex);
    home_ = &all().of_context[current_context()];
    if (home_->slots.empty()) {
      data_ = gpu_memory::allocate_pinned(function, bytes).data;
      home_->slots.reserve(++home_->made);  // so that giving a slot back cannot throw
    } else {
      data_ = home_->slots.back();
      home_->slots.pop_back();
    }
  }

  ~pinned_slot() {
    std::scoped_lock const lock(all().mutex);
    home_->slots.push_back(data_);
  }

  [[nodiscard]] void* data() const noexcept { return data_; }

 private:
  struct free_list {
    std::vector<void*> slots;
    std::size_t made = 0;
  };

  struct registry {
    std::mutex mutex;
    std::map<unsigned long long, free_list> of_context;
  };

  static registry& all() { return singleton<registry>(); }

  free_list* home_ = nullptr;
  void* data_ = nullptr;
};

// Calls produce(T* result), which queues the work that writes the result. Waits, and returns it.
template <class T, class Produce>
T await_result(char const* /*function*/, cpu /*ex*/, Produce produce) {
  alignas(T) std::array<unsigned char, sizeof(T)> result{};
  produce(reinterpret_cast<T*>(result.data()));
  return detail::bit_cast<T>(result);
}

template <class T, class Produce>
T await_result(char const* function, gpu const& ex, Produce produce) {
  device_scope const scope(function, device_of(ex));
  relaxed_capture_scope const relaxed;
  uninitialized_storage<T> result{};
  if constexpr (sizeof(T) <= pinned_slot::bytes) {
    pinned_slot const slot(function);
    produce(static_cast<T*>(slot.data()));
    check_call(function, cudaStreamSynchronize(stream_of(ex)));
    std::memcpy(&result, slot.data(), sizeof(T));
  } else {
    auto const scratch = buffer::allocate(function, ex, sizeof(T), memory_use::scratch);
    produce(scratch.data<T>());
    check_call(function, cudaMemcpyAsync(&result, scratch.data<T>(), sizeof(T), cudaMemcpyDefault,
                                         stream_of(ex)));
    check_call(function, cudaStreamSynchronize(stream_of(ex)));
  }
  return detail::bit_cast<T>(result);
}

}  // namespace furrow::detail
