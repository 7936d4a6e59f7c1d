// How much of furrow's pools is in use.
#pragma once

#include <chrono>
#include <furrow/array.cuh>
#include <thread>

#include "support/testing.hpp"

inline u64 bytes_lent() {
  fw::detail::relaxed_capture_scope const relaxed;
  u64 all = 0;
  for (auto const use : {fw::detail::memory_use::array, fw::detail::memory_use::scratch}) {
    u64 bytes = 0;
    fw::check(cudaMemPoolGetAttribute(fw::detail::pool_for("test", 0, use),
                                      cudaMemPoolAttrUsedMemCurrent, &bytes));
    all += bytes;
  }
  return all;
}

// CUDA lets go of a graph's memory on a thread of its own.
inline bool falls_to(u64 bytes) {
  for (int tries = 0; tries < 500; ++tries) {
    (void)fw::make_array<u8>(fw::gpu{}, 1);
    fw::check(cudaDeviceSynchronize());
    if (bytes_lent() <= bytes) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}
