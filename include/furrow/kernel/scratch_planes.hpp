#pragma once

#include <furrow/kernel/geometry.hpp>
#include <furrow/kernel/scratch_buffer.hpp>
#include <furrow/view/detail/source.hpp>
#include <vector>

namespace furrow::detail::inline FURROW_MODE {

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
    held_.back().clear(function_, ex_);
    return made;
  }

 private:
  FURROW_OUTLINED buffer const& allocate(index_t bytes) {
    return held_.emplace_back(function_, ex_, bytes, scratch_size::per_element);
  }

  char const* function_;
  Ex ex_;
  std::vector<scratch_buffer> held_;
};

}  // namespace furrow::detail::inline FURROW_MODE
