// Goes in front of every CUDA file of the suites. While `small_kernels` is off, furrow takes its
// main kernels for small and thin data too, so that every edge of those is tested by a small input.
#pragma once

#include <furrow/engine/tiling.hpp>

inline bool small_kernels = true;

#define is_small_work(...) (::small_kernels && is_small_work(__VA_ARGS__))  // NOLINT(*-naming)
#define is_thin_work(...) (::small_kernels && is_thin_work(__VA_ARGS__))    // NOLINT(*-naming)
