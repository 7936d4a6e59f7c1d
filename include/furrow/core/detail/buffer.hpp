// Owned, untyped memory: on a device, pinned or pageable.
#pragma once

#include <cstddef>
#include <furrow/core/detail/memory_block.hpp>
#include <furrow/core/executor.hpp>
#include <memory>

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
