// Goes in front of every CUDA file of the suites. While `small_kernels` is off, furrow takes its
// main kernels for small and thin data too, so that every edge of those is tested by a small input.
// It also takes memory to be so slow that every stage is fused which can be.
#pragma once

#include <furrow/engine/chain/model.hpp>
#include <furrow/engine/tiling.hpp>

inline bool small_kernels = true;

#define is_small_work(...) (::small_kernels && is_small_work(__VA_ARGS__))  // NOLINT(*-naming)
#define is_thin_work(...) (::small_kernels && is_thin_work(__VA_ARGS__))    // NOLINT(*-naming)
// NOLINTNEXTLINE(*-naming)
#define modelled_bandwidth(...) (::small_kernels ? modelled_bandwidth(__VA_ARGS__) : 0.01)
