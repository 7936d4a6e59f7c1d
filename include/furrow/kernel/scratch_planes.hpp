#pragma once

#include <cuda_runtime_api.h>

#include <cstring>
#include <furrow/core/detail/buffer.hpp>
#include <furrow/kernel/geometry.hpp>
#include <furrow/view/detail/source.hpp>
#include <vector>

namespace furrow::detail {

inline void clear(char const* /*function*/, cpu /*ex*/, buffer const& memory) {
  if (memory.bytes() != 0) std::memset(memory.data<char>(), 0, memory.bytes());
}

// On the stream, so that a captured graph clears it at every replay.
inline void clear(char const* function, gpu const& ex, buffer const& memory) {
  if (memory.bytes() == 0) return;
  device_scope const scope(function, device_of(ex));
  check_call(function, cudaMemsetAsync(memory.data<char>(), 0, memory.bytes(), ex.stream()));
}

// The planes that a call keeps between its kernels. They are freed in the order of its stream.
template <class Ex>
class scratch_planes {
 public:
  scratch_planes(char const* function, Ex const& ex) : function_(function), ex_(ex) {}

  // A plane for a shape2, and a stack for a shape3.
  template <class T, class Shape = shape2>
  auto make(Shape shape) {
    index_t const pitch = aligned_pitch(require_bytes(function_, shape.cols, sizeof(T)));
    index_t const bytes = require_bytes(function_, stacked(shape).rows, pitch);
    return detail::rows_at(allocate(bytes).template data<T>(), shape, pitch);
  }

  template <class T, class Shape = shape2>
  auto make_zeroed(Shape shape) {
    auto const made = make<T>(shape);
    detail::clear(function_, ex_, held_.back());
    return made;
  }

 private:
  FURROW_OUTLINED buffer const& allocate(index_t bytes) {
    return held_.emplace_back(buffer::allocate(function_, ex_, bytes, memory_use::scratch));
  }

  char const* function_;
  Ex ex_;
  std::vector<buffer> held_;
};

}  // namespace furrow::detail
