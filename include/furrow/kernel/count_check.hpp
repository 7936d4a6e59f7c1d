// A counted input whose total is beyond its room has lost items. Unless it is truncated, the call
// that takes it is refused.
#pragma once

#include <furrow/kernel/public_call.hpp>
#include <furrow/view/counted.hpp>

#ifdef __CUDACC__
#include <furrow/kernel/enqueue.cuh>
#endif

#define FURROW_COUNT_MESSAGE                                                                       \
  "furrow::counted: the total is %lld, but there is room for only %lld items; make more room, or " \
  "write fw::counted(items, total, fw::truncated) to take only those\n"

namespace furrow::detail::inline FURROW_MODE {

inline void require_count_fits(char const* /*function*/, cpu /*ex*/, extent const& over) {
  detail::require(!over.has_overflowed(), FURROW_COUNT_MESSAGE, *over.limit, over.bound.cols);
}

#ifdef __CUDACC__

// Every thread of a kernel on a counted input starts with this, and returns if it fails.
__device__ __forceinline__ bool count_fits(extent const& over) {
  if (!over.has_overflowed()) return true;
  if (is_first_thread()) detail::stop(FURROW_COUNT_MESSAGE, *over.limit, over.bound.cols);
  return false;
}

FURROW_DEFINE_CALL(check_count);

struct count_check {
  static constexpr int blocks = 0;

  extent over;

  __device__ void run(tile_grid const& /*grid*/) const { count_fits(over); }
};

// Where there is no room at all, the call itself may start no kernel.
template <class Body = count_check>
void require_count_fits(char const* function, gpu const& ex, extent const& over) {
  if (over.bound.cols == 0) detail::enqueue(check_count_call{{function}}, ex, Body{over}, {1, 1});
}

#else

inline void require_count_fits(char const* /*function*/, gpu const& /*ex*/,
                               extent const& /*over*/) {}

#endif

}  // namespace furrow::detail::inline FURROW_MODE

#undef FURROW_COUNT_MESSAGE
