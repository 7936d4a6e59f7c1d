// A word of a thread as a set of up to 32 things.
#pragma once

#include <cuda_runtime.h>

#include <furrow/core/config.hpp>

namespace furrow::detail::inline FURROW_MODE {

// if (passes) bits |= 1 << i, as one predicated add. The compiler would select and then OR, and for
// bytes these instructions bound the kernel.
__device__ __forceinline__ void add_bit_if(bool passes, unsigned& bits, int i) {
  asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p add.u32 %0, %0, %2; }"
      : "+r"(bits)
      : "r"(passes ? 1U : 0U), "r"(1U << i));
}

// Calls visit(i) for each bit i that is set, from the lowest.
template <class Visit>
__device__ __forceinline__ void for_each_bit(unsigned bits, Visit visit) {
#pragma unroll 1
  for (; bits != 0; bits &= bits - 1) visit(__ffs(static_cast<int>(bits)) - 1);
}

}  // namespace furrow::detail::inline FURROW_MODE
