#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <furrow/core/detail/buffer.hpp>
#include <furrow/kernel/geometry.hpp>
#include <furrow/view/detail/source.hpp>
#include <type_traits>
#include <vector>

namespace furrow::detail {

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
    requires std::is_same_v<Ex, gpu>
  auto make_zeroed(Shape shape) {
    auto const made = make<T>(shape);
    if (std::size_t const bytes = held_.back().bytes(); bytes != 0) {
      device_scope const scope(function_, device_of(ex_));
      check_call(function_, cudaMemsetAsync(made.data, 0, bytes, ex_.stream()));
    }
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
