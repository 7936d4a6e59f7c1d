// Build modes, and the annotations that let a header compile with or without a CUDA compiler.
// Of the macros, only FURROW_CHECKED and FURROW_NVTX are public.
#pragma once

#if __cplusplus < 202002L
#error "furrow needs C++20: pass -std=c++20"
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 750
#error "furrow needs a GPU of compute capability 7.5 or later: pass -arch=sm_75, or a newer one"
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

// For a template that passes on to a host function from host code, or to a device function from
// device code. nvcc would warn of the other side, which nothing calls.
#if defined(__NVCC__) && defined(__CUDACC__)
#define FURROW_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define FURROW_EITHER_SIDE
#endif

// The host compiler need not know the pragma.
#ifdef __CUDA_ARCH__
#define FURROW_UNROLL _Pragma("unroll")
#define FURROW_NO_UNROLL _Pragma("unroll 1")
#else
#define FURROW_UNROLL
#define FURROW_NO_UNROLL
#endif

// For host code that every call goes through, and for the paths of errors. Each is then compiled
// once in a file, rather than once for each call.
#define FURROW_OUTLINED __attribute__((noinline))
#define FURROW_COLD __attribute__((cold, noinline))

// For a function that hands a kernel to the runtime. Each shared library may have a runtime of its
// own, which knows only that library's kernels, and so must not call another's copy. The same
// goes for every function through which a user's kernel gets there.
#define FURROW_HIDDEN __attribute__((visibility("hidden")))
#define FURROW_PER_LIBRARY __attribute__((noinline)) FURROW_HIDDEN

// Types are the same in every mode, so that they pass between translation units. Their accessors do
// depend on FURROW_CHECKED; being always inlined, they leave the linker no symbol to choose.
#define FURROW_INLINED __attribute__((always_inline))
#define FURROW_ACCESSOR FURROW_INLINED FURROW_HOST_DEVICE inline

// Algorithms and kernels live in the inline namespace FURROW_MODE, such as sm900_checked_openmp,
// whose name spells out all that changes their code. Translation units built in different modes
// each run their own. It is part of every kernel's name, so a release build's is the shortest.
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
