// Build modes, function annotations, the version, and the standard headers that all of furrow may
// use. core/ and block/ include no others. Of the macros, only FURROW_CHECKED, FURROW_NVTX and the
// version are public.
#pragma once

#if __cplusplus < 202002L
#error "furrow needs C++20: pass -std=c++20"
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 750
#error "furrow needs a GPU of compute capability 7.5 or later: pass -arch=sm_75, or a newer one"
#endif

// NVRTC has no standard library, so there `std` inside furrow means cuda::std. Other compilers keep
// their own: it compiles faster, and needs no CCCL include path.
#ifdef __CUDACC_RTC__
#include <cuda/std/array>
#include <cuda/std/cmath>
#include <cuda/std/concepts>
#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#include <cuda/std/initializer_list>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

namespace furrow::std {
using namespace ::cuda::std;
using ::fabs, ::floor, ::fma, ::fmax, ::rint;  // NVRTC's own, since cuda::std may lack them
}  // namespace furrow::std

#define FURROW_MEMCPY memcpy
#else
#include <vector_types.h>  // also defines __device__ and __forceinline__ for a plain compiler

#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <limits>
#include <type_traits>
#include <utility>

#define FURROW_MEMCPY __builtin_memcpy
#endif

/// 1 checks every index against its view's shape, and every stored number against its type. On by
/// default, unless NDEBUG is defined.
#ifndef FURROW_CHECKED
#ifdef NDEBUG
#define FURROW_CHECKED 0
#else
#define FURROW_CHECKED 1
#endif
#endif

#ifdef __CUDACC__
#define FURROW_HOST_DEVICE __host__ __device__
#else
#define FURROW_HOST_DEVICE
#endif

// For a host function in core/ or block/. Without -default-device NVRTC rejects those, even if
// nothing calls them. It rejects generic lambdas too, so what device.cuh offers uses none.
#ifdef __CUDACC_RTC__
#define FURROW_HOST __device__
#else
#define FURROW_HOST
#endif

// For a __host__ __device__ template that forwards to a host function when called from host code,
// and to a device function from device code. nvcc would warn about the side that is never called.
#if defined(__NVCC__) && defined(__CUDACC__)
#define FURROW_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define FURROW_EITHER_SIDE
#endif

// The host compiler may not know these pragmas.
#ifdef __CUDA_ARCH__
#define FURROW_UNROLL _Pragma("unroll")
#define FURROW_ROLLED _Pragma("unroll 1")
#else
#define FURROW_ROLLED
#define FURROW_UNROLL
#endif

// For host code that every call goes through, and for error paths. It is then compiled once per
// translation unit instead of once per call site.
#define FURROW_OUTLINED __attribute__((noinline))
#define FURROW_COLD __attribute__((cold, noinline))

// For every function through which a kernel reaches the CUDA runtime. Each shared library may link
// its own runtime, which knows only that library's kernels, so it must not call another library's
// copy of the function.
#define FURROW_HIDDEN __attribute__((visibility("hidden")))
#define FURROW_PER_LIBRARY __attribute__((noinline)) FURROW_HIDDEN

// Types are the same in every mode, so that they can pass between translation units. Their
// accessors do depend on FURROW_CHECKED, so they are always inlined: that leaves no symbol for the
// linker to pick from a unit built in the other mode.
#define FURROW_INLINED __attribute__((always_inline))
#define FURROW_ACCESSOR FURROW_INLINED FURROW_HOST_DEVICE inline

// Algorithms and kernels live in the inline namespace FURROW_MODE, such as sm900_checked_openmp,
// whose name lists every option that changes their code. Translation units built in different modes
// thus each run their own. It is part of every kernel's name, so it is shortest in a release build.
#ifdef __CUDA_ARCH_LIST__
#define FURROW_MODE_TARGETS sm, __CUDA_ARCH_LIST__
#elif defined(__CUDACC__)
#define FURROW_MODE_TARGETS any_gpu
#else
#define FURROW_MODE_TARGETS no_gpu
#endif

#if FURROW_CHECKED
#define FURROW_MODE_CHECKS _checked
#else
#define FURROW_MODE_CHECKS
#endif

#ifdef _OPENMP
#define FURROW_MODE_THREADS _openmp
#else
#define FURROW_MODE_THREADS
#endif

#ifdef FURROW_NVTX
#define FURROW_MODE_RANGES _nvtx
#else
#define FURROW_MODE_RANGES
#endif

#define FURROW_PASTE(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, ...) \
  a##b##c##d##e##f##g##h##i##j##k##l##m##n##o##p##q##r##s##t##u##v##w##x
#define FURROW_JOIN(...) FURROW_PASTE(__VA_ARGS__, , , , , , , , , , , , , , , , , , , , , , , )
#define FURROW_MODE \
  FURROW_JOIN(FURROW_MODE_TARGETS, FURROW_MODE_CHECKS, FURROW_MODE_THREADS, FURROW_MODE_RANGES)

namespace furrow {}
namespace fw = furrow;

#define FURROW_VERSION_MAJOR 0
#define FURROW_VERSION_MINOR 2
#define FURROW_VERSION_PATCH 0
