// Memory that one call uses between its kernels, and frees in the order of its stream.
//
// In a captured graph, every executable of the graph has the same scratch. A call therefore sets a
// flag while it uses it, and stops if it finds the flag set. That adds two small nodes to the
// graph, about 2 us, which an unchecked build spares the calls that take only a few microseconds
// themselves.
#pragma once

#include <cuda_runtime_api.h>

#include <cstring>
#include <furrow/core/detail/buffer.hpp>
#include <furrow/kernel/public_call.hpp>
#include <furrow/view/detail/checks.hpp>
#include <memory>

#ifdef __CUDACC__
#include <furrow/kernel/enqueue.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

// Whether scratch is a few bytes for each tile, or about as large as the data.
enum class scratch_size : std::uint8_t { per_tile, per_element };

#ifdef __CUDACC__

FURROW_DEFINE_CALL(guard_scratch);

struct set_scratch_flag {
  static constexpr int blocks = 0;

  unsigned* flag;
  unsigned in_use;

  __device__ void run(tile_grid const& /*grid*/) const {
    if (thread_id() != 0 || atomicExch(flag, in_use) != in_use) return;
    detail::stop(
        "furrow: two executables of one captured graph run at once, and share its scratch memory; "
        "launch them in turn, or capture the work once for each\n");
  }
};

// Holds the flag from the first scratch buffer of a captured call to its last. A template, so that
// a file which takes no scratch gets no kernel.
template <class Body = set_scratch_flag>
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
    detail::enqueue(guard_scratch_call{{function_}}, ex_, Body{flag_.data<unsigned>(), in_use},
                    {1, 1});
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

}  // namespace furrow::detail::inline FURROW_MODE
