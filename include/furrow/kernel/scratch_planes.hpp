#pragma once

#include <furrow/core/detail/buffer.hpp>
#include <furrow/kernel/geometry.hpp>
#include <furrow/view/detail/source.hpp>
#include <vector>

namespace furrow::detail {

// The planes that a call keeps between its kernels. They are freed in the order of its stream.
template <class Ex>
class scratch_planes {
 public:
  scratch_planes(char const* function, Ex const& ex) : function_(function), ex_(ex) {}

  template <class T>
  plane<T> make(shape2 shape) {
    index_t const pitch = aligned_pitch(require_bytes(function_, shape.cols, sizeof(T)));
    return {allocate(require_bytes(function_, shape.rows, pitch)).template data<T>(), pitch};
  }

 private:
  FURROW_OUTLINED buffer const& allocate(index_t bytes) {
    return held_.emplace_back(buffer::allocate(function_, ex_, bytes, memory_use::scratch));
  }

  char const* function_;
  Ex ex_;
  std::vector<buffer> held_;
};

template <class T>
plane<T const> as_input(plane<T> written) {
  return {written.data, written.pitch};
}

}  // namespace furrow::detail
