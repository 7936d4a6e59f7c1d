// What a view checks: its pointer when it is wrapped, its space and its indices when it is touched.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <furrow/core/detail/arithmetic.hpp>
#include <furrow/core/detail/driver.hpp>
#include <furrow/core/detail/element.hpp>
#include <furrow/core/executor.hpp>
#include <type_traits>

#ifdef __CUDACC__
// Never defined: a kernel that touches a host view fails to build, with this name as the message.
// A static_assert would also fire for host code, which the device pass instantiates as well.
extern "C" __device__ void furrow_error_a_host_view_is_touched_in_device_code();
#endif

namespace furrow::detail {

// Selects the constructor that trusts its arguments.
struct unchecked_t {
  explicit unchecked_t() = default;
};

// As %lld, or for a double as %g.
template <class Value>
FURROW_HOST_DEVICE auto printable(Value value) {
  return static_cast<std::conditional_t<std::is_same_v<Value, double>, double, long long>>(value);
}

// Prints a line and ends the kernel or the process. Neither a kernel nor an OpenMP loop can throw.
template <class... Values>
[[noreturn]] __attribute__((noinline)) FURROW_HOST_DEVICE void stop(char const* format,
                                                                    Values... values) {
  // The last argument keeps a format without values from looking like a user's string.
#ifdef __CUDA_ARCH__
  std::printf(format, detail::printable(values)..., 0);
  __trap();
  __builtin_unreachable();
#else
  std::fprintf(stderr, format, detail::printable(values)..., 0);
  std::abort();
#endif
}

// The bounds check of every accessor: stops a checked build unless the index is `inside`.
template <class... Values>
FURROW_ACCESSOR void check_bounds([[maybe_unused]] bool inside, [[maybe_unused]] char const* format,
                                  [[maybe_unused]] Values... values) {
#if FURROW_CHECKED
  if (!inside) detail::stop(format, values...);
#endif
}

// Reports a bad argument: host code always throws, and device code stops in a checked build.
template <class... Values>
FURROW_ACCESSOR void require(bool holds, char const* format, Values... values) {
#ifndef __CUDA_ARCH__
  if (holds) return;
  char text[256];
  std::snprintf(text, sizeof text, format, detail::printable(values)...);
  std::string line = text;
  line.pop_back();  // the newline that stop() needs
  throw invalid_argument(line);
#else
  detail::check_bounds(holds, format, values...);
#endif
}

template <class Space>
FURROW_ACCESSOR void touch() {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Space, host>) furrow_error_a_host_view_is_touched_in_device_code();
#else
  if constexpr (std::is_same_v<Space, device>) {
    detail::stop("furrow: a device view is touched in host code; fw::download it first\n");
  }
#endif
}

FURROW_HOST_DEVICE constexpr bool within(index_t i, index_t size) {
  return static_cast<std::uint64_t>(i) < static_cast<std::uint64_t>(size);
}

// The check of an index costs nothing in a loop up to its size, if nvcc sees that the two compare
// the same values. It does so only where the size comes from known_size, the index from a plain
// cast, and each axis has a branch of its own, with the comparison written in it.
FURROW_ACCESSOR index_t known_size(index_t size) {
#if FURROW_CHECKED && defined(__CUDA_ARCH__)
  __builtin_assume(size >= 0);
#endif
  return size;
}

template <class... Values>
FURROW_ACCESSOR void check_axis([[maybe_unused]] index_t i, [[maybe_unused]] index_t size,
                                [[maybe_unused]] char const* format,
                                [[maybe_unused]] Values... values) {
#if FURROW_CHECKED
  if (static_cast<std::uint64_t>(i) >= static_cast<std::uint64_t>(size))
    detail::stop(format, values...);
#endif
}

// `index` as an index_t, checked against `size`. The format takes the two.
template <number Index>
FURROW_ACCESSOR index_t checked_index(Index index, index_t size, char const* format) {
  auto const i = static_cast<index_from<Index>>(index);
  detail::check_axis(i, size, format, i, size);
  return i;
}

FURROW_HOST_DEVICE constexpr bool range_within(index_t first, index_t count, index_t size) {
  return first >= 0 && count >= 0 && count <= size - first;
}

FURROW_HOST_DEVICE constexpr bool lies_within(rect part, shape2 shape) {
  return range_within(part.row, part.rows, shape.rows) &&
         range_within(part.col, part.cols, shape.cols);
}

FURROW_HOST_DEVICE constexpr bool lies_within(cuboid part, shape3 shape) {
  return range_within(part.layer, part.layers, shape.layers) &&
         lies_within(face(part), face(shape));
}

// Whether two sizes are not negative, and their product is at most `most`.
FURROW_HOST_DEVICE constexpr bool product_within(index_t a, index_t b, index_t most) {
  return a >= 0 && b >= 0 && (b == 0 || a <= most / b);
}

// Whether the current device reaches memory by this very address. Another GPU's memory and, on some
// systems, registered memory have none or a different one. Pageable memory does not count even
// where the driver can page it in: a program that relies on that fails on the next machine.
inline bool gpu_can_reach(char const* function, void const* pointer) {
  cudaPointerAttributes attributes{};
  check_call(function, cudaPointerGetAttributes(&attributes, pointer));
  if (attributes.type == cudaMemoryTypeUnregistered) return false;
  if (attributes.devicePointer == nullptr) {
    ensure_context(function);  // since that is also the answer to a thread without one
    check_call(function, cudaPointerGetAttributes(&attributes, pointer));
  }
  return attributes.devicePointer == pointer;
}

// `data` is the start of `bytes` bytes that a view of T in Space is about to cover.
template <class T, class Space>
void require_memory(char const* function, T* data, index_t bytes) {
  if (bytes == 0) return;
  if (data == nullptr) refuse(function, "the pointer is null, but the view is not empty");
  if (int const past = misalignment(data, align_of<T>); past != 0) {
    refuse(function, "the pointer lies ", past, " bytes past the element type's alignment of ",
           alignof(T));
  }
  if constexpr (std::is_same_v<Space, device>) {
    if (!gpu_can_reach(function, data)) {
      refuse(function, "the GPU cannot reach this pointer; wrap host memory in a fw::host view, ",
             "and fw::upload it; for another GPU's memory, call cudaSetDevice first");
    }
    if (bytes > bytes_allocated_from(data) ||
        !gpu_can_reach(function, detail::as_bytes(data) + (bytes - 1))) {
      refuse(function, "the GPU cannot reach the last of the view's ", bytes,
             " bytes; the view is larger than its allocation");
    }
  }
}

// `count` parts of `bytes` each, which lie `pitch` apart: the rows of an image, or the layers of a
// volume. Returns the bytes from the first to the end of the last.
template <class T>
index_t require_pitch(char const* function, char const* name, index_t pitch, index_t count,
                      index_t bytes) {
  if (pitch % align_of<T> != 0) {
    refuse(function, "the ", name, " is ", pitch,
           " bytes, but must be a multiple of the element type's alignment, ", alignof(T));
  }
  index_t const padded_bytes = require_bytes(function, count, pitch);
  return count == 0 || bytes == 0 ? 0 : padded_bytes - (pitch - bytes);
}

// The same for rows of `shape`.
template <class T>
index_t require_rows(char const* function, char const* name, index_t pitch, shape2 shape) {
  index_t const row_bytes = require_bytes(function, shape.cols, sizeof(T));
  if (pitch < 0) {
    refuse(function, "the ", name, " is ", pitch, " bytes, but cannot be negative; wrap the rows ",
           "from the lowest address on, which turns them upside down");
  }
  if (pitch < row_bytes) {
    refuse(function, "the ", name, " is ", pitch, " bytes, but a row of ", shape.cols,
           " elements takes ", row_bytes, "; a pitch counts bytes, not elements");
  }
  return require_pitch<T>(function, name, pitch, shape.rows, row_bytes);
}

template <class T, class Space>
FURROW_HOST_DEVICE constexpr void require_view_types() {
  static_assert(is_element<T>, "furrow: elements must be trivially copyable");
  static_assert(std::is_same_v<Space, device> || std::is_same_v<Space, host>,
                "furrow: a memory space is fw::device or fw::host");
}

}  // namespace furrow::detail
