// Scratch: temporary memory for one call, in the executor's space.
//
//   scratch_buffer   raw bytes
//   scratch_arena    any number of pitched 2D or 3D intermediate results
//   tile_scratch     zeroed memory through which the blocks of one kernel communicate
//
// Make them local variables. On a GPU they are allocated and freed in stream order, so one may go
// out of scope as soon as the kernels that use it are queued. During a capture, the graph keeps the
// memory alive instead; see runtime/graph_memory.hpp.
#pragma once

#include <cstring>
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

// Whether scratch is a few bytes per tile, or about as large as the data. An unchecked build omits
// the scratch_guard for the former, since such a call may take only a few microseconds itself.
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

// All executables of one captured graph share its scratch, so they must not run at once. To catch
// that, a captured call sets a flag on the device for as long as it has any scratch buffer, and
// stops if the flag was already set. This adds two small nodes to the graph, about 2 us.
//
// A template, so that a file which uses no scratch gets no kernel.
template <class SetFlag = set_scratch_flag>
class scratch_guard : immovable {
 public:
  // All the scratch buffers that are alive on this thread share one guard.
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

// `bytes` bytes of scratch, aligned to 256 bytes and uninitialized until clear() zeroes them.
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

  // Queued on the stream, so that a captured graph clears the memory at every replay.
  void clear(char const* function, gpu const& ex) const {
    if (bytes() == 0) return;
    device_scope const scope(function, device_of(ex));
    check_call(function, cudaMemsetAsync(data<char>(), 0, bytes(), stream_of(ex)));
  }

 private:
  std::shared_ptr<void> guard_;
};

// Allocates a call's intermediate images and volumes, and frees them all when it is destroyed.
template <class Ex>
class scratch_arena {
 public:
  scratch_arena(char const* function, Ex const& ex) : function_(function), ex_(ex) {}

  // Returns uninitialized rows, pitched as an array's: a plane<T> for a shape2, and a stack<T> for
  // a shape3.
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

  void adopt(scratch_buffer&& memory) { held_.push_back(std::move(memory)); }

 private:
  FURROW_OUTLINED buffer const& allocate(index_t bytes) {
    return held_.emplace_back(function_, ex_, bytes, scratch_size::per_element);
  }

  char const* function_;
  Ex ex_;
  std::vector<scratch_buffer> held_;
};

#ifdef __CUDACC__
// One zeroed allocation for a single-pass kernel: the counter of its tile_queue, if the input is
// counted, and then `bytes` bytes at data() for its tiles' look-back. A kernel of one tile needs
// neither, and may pass 0.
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
