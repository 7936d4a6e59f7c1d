// Memory that one call uses between its kernels, and frees in the order of its stream.
//
// In a captured graph, every executable of the graph has the same scratch. A call therefore sets a
// flag while it uses it, and stops if it finds the flag set. That adds two small nodes to the
// graph, about 2 us, which an unchecked build spares the calls that take only a few microseconds
// themselves.
#pragma once

#include <cuda_runtime_api.h>

#include <cstring>
#include <furrow/block/geometry.hpp>
#include <furrow/core/checks.hpp>
#include <furrow/expr/source.hpp>
#include <furrow/runtime/buffer.hpp>
#include <furrow/runtime/enqueue.hpp>
#include <memory>
#include <vector>

#ifdef __CUDACC__
#include <furrow/block/look_back.cuh>
#include <furrow/engine/walk_kernels.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

// Whether scratch is a few bytes for each tile, or about as large as the data.
enum class scratch_size : std::uint8_t { per_tile, per_element };

#ifdef __CUDACC__

FURROW_DEFINE_CALL(guard_scratch);

struct set_scratch_flag {
  unsigned* flag;
  unsigned in_use;

  __device__ void operator()(index_t /*thread*/) const {
    if (atomicExch(flag, in_use) != in_use) return;
    detail::stop(
        "furrow: two executables of one captured graph run at once, and share its scratch memory; "
        "launch them in turn, or capture the work once for each\n");
  }
};

// Holds the flag from the first scratch buffer of a captured call to its last. A template, so that
// a file which takes no scratch gets no kernel.
template <class SetFlag = set_scratch_flag>
class scratch_guard {
 public:
  static std::shared_ptr<scratch_guard> of_this_call(char const* function, gpu const& ex) {
    thread_local std::weak_ptr<scratch_guard> current;
    auto guard = current.lock();
    if (!guard) current = guard = std::make_shared<scratch_guard>(function, ex);
    return guard;
  }

  scratch_guard(char const* function, gpu const& ex)
      : function_(function),
        ex_(ex),
        flag_(buffer::allocate(function, ex, size_of<unsigned>, memory_use::graph_flag)) {
    set(1);
  }

  scratch_guard(scratch_guard const&) = delete;
  scratch_guard& operator=(scratch_guard const&) = delete;

  ~scratch_guard() {
    ignoring_errors([&] { set(0); });
  }

 private:
  void set(unsigned in_use) const {
    detail::enqueue_for_each(guard_scratch_call{{function_}}, ex_, 1,
                             SetFlag{flag_.data<unsigned>(), in_use});
  }

  char const* function_;
  gpu ex_;
  buffer flag_;
};

#endif

class scratch_buffer : public buffer {
 public:
  template <class Ex>
  FURROW_OUTLINED scratch_buffer(char const* function, Ex const& ex, index_t bytes,
                                 [[maybe_unused]] scratch_size size = scratch_size::per_tile)
      : buffer(allocate(function, ex, bytes, memory_use::scratch)) {
#ifdef __CUDACC__
    if constexpr (std::is_same_v<Ex, gpu>) {
      using guard = scratch_guard<std::enable_if_t<std::is_same_v<Ex, gpu>, set_scratch_flag>>;
      if (bytes != 0 && static_cast<device_block*>(block())->belongs_to_graph() &&
          (FURROW_CHECKED || size == scratch_size::per_element)) {
        guard_ = guard::of_this_call(function, ex);
      }
    }
#endif
  }

  void clear(char const* /*function*/, cpu /*ex*/) const {
    if (bytes() != 0) std::memset(data<char>(), 0, bytes());
  }

  // On the stream, so that a captured graph clears it at every replay.
  void clear(char const* function, gpu const& ex) const {
    if (bytes() == 0) return;
    device_scope const scope(function, device_of(ex));
    check_call(function, cudaMemsetAsync(data<char>(), 0, bytes(), stream_of(ex)));
  }

 private:
  std::shared_ptr<void> guard_;
};

// The planes that a call keeps between its kernels. They are freed in the order of its stream.
template <class Ex>
class scratch_arena {
 public:
  scratch_arena(char const* function, Ex const& ex) : function_(function), ex_(ex) {}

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

#ifdef __CUDACC__
// So many bytes for what a kernel's tiles tell each other, and their queue, in one allocation. It
// starts at zero. A lone tile may ask for none.
template <bool Counted>
class tile_scratch {
 public:
  FURROW_OUTLINED tile_scratch(char const* function, gpu const& ex, index_t bytes)
      : memory_(function, ex, bytes == 0 ? 0 : queue_bytes + bytes) {
    memory_.clear(function, ex);
  }

  [[nodiscard]] tile_queue<Counted> queue() const {
    return tile_queue<Counted>(memory_.data<char>());
  }
  [[nodiscard]] char* data() const {
    return memory_.bytes() == 0 ? nullptr : memory_.data<char>() + queue_bytes;
  }

 private:
  static constexpr int queue_bytes = Counted ? tuning::status_alignment : 0;

  scratch_buffer memory_;
};
#endif

}  // namespace furrow::detail::inline FURROW_MODE
