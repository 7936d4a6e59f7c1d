// The memory spaces, and the checks that views make: of the pointer when it is wrapped, and of the
// space and the indices at each access.
#pragma once

#include <furrow/core/element.hpp>

#ifdef __CUDACC__
// Never defined: a kernel that touches a host view fails to build, with this name as the message.
// A static_assert would also fire for host code, which the device pass instantiates as well.
extern "C" __device__ void furrow_error_a_host_view_is_touched_in_device_code();
#endif

namespace furrow {

/// Memory that the GPU can reach: device, managed or pinned.
struct device {};
/// Memory that the CPU can reach.
struct host {};

namespace detail {

// Selects the constructor that trusts its arguments.
struct unchecked_t {
  explicit unchecked_t() = default;
};

// Converts a printf argument to suit %lld, or leaves a double for %g and a string for %s.
template <class Value>
FURROW_HOST_DEVICE auto printable(Value value) {
  constexpr bool stays = std::is_same_v<Value, double> || std::is_same_v<Value, char const*>;
  return static_cast<std::conditional_t<stays, Value, long long>>(value);
}

// Prints a message, then traps the kernel or aborts the process. Neither a kernel nor an OpenMP
// loop can throw. It is inlined, since a call to a function that prints can cost a kernel 8 to 14
// registers.
template <class... Values>
[[noreturn]] FURROW_ACCESSOR void stop(char const* format, Values... values) {
  // The extra argument avoids -Wformat-security for a format without values.
#ifdef __CUDA_ARCH__
  printf(format, detail::printable(values)..., 0);
  __trap();
  __builtin_unreachable();
#else
  std::fprintf(stderr, format, detail::printable(values)..., 0);
  std::abort();
#endif
}

// stop() as a call, for the checks that a checked build repeats at every access.
template <class... Values>
[[noreturn]] FURROW_OUTLINED FURROW_HOST_DEVICE void stop_outlined(char const* format,
                                                                   Values... values) {
  detail::stop(format, values...);
}

// The bounds check of every accessor: stops a checked build unless the index is `inside`.
template <class... Values>
FURROW_ACCESSOR void check_bounds([[maybe_unused]] bool inside, [[maybe_unused]] char const* format,
                                  [[maybe_unused]] Values... values) {
#if FURROW_CHECKED
  if (!inside) detail::stop_outlined(format, values...);
#endif
}

// Throws invalid_argument; runtime/checks.hpp defines it.
template <class... Values>
[[noreturn]] FURROW_HOST void throw_formatted(char const* format, Values... values);

// Reports a bad argument: host code always throws, and device code stops in a checked build.
template <class... Values>
FURROW_ACCESSOR void require(bool holds, char const* format, Values... values) {
#ifndef __CUDA_ARCH__
  if (!holds) detail::throw_formatted(format, detail::printable(values)...);
#else
  if (FURROW_CHECKED && !holds) detail::stop(format, values...);
#endif
}

// Rejects an access to memory in Space from the other side.
template <class Space>
FURROW_ACCESSOR void touch() {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Space, host>) furrow_error_a_host_view_is_touched_in_device_code();
#else
  if constexpr (std::is_same_v<Space, device>) {
    detail::stop_outlined("furrow: a device view is touched in host code; fw::download it first\n");
  }
#endif
}

FURROW_HOST_DEVICE constexpr bool within(index_t i, index_t size) {
  return static_cast<std::uint64_t>(i) < static_cast<std::uint64_t>(size);
}

// The bounds check folds away in a loop up to the size, if nvcc sees that both compare the same
// values. It sees that only if the size comes from known_size, the index comes from a plain cast,
// and each axis has its own branch with the comparison written directly in it.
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
    detail::stop_outlined(format, values...);
#endif
}

// Converts `index` to index_t and checks it against `size`. `format` prints both, in that order.
template <number Index>
FURROW_ACCESSOR index_t checked_index(Index index, index_t size, char const* format) {
  auto const i = static_cast<index_from<Index>>(index);
  detail::check_axis(i, size, format, i, size);
  return i;
}

// Like `&&`, but evaluates all conditions, so that a kernel needs no branch between them.
template <std::same_as<bool>... Bools>
FURROW_ACCESSOR constexpr bool all_hold(Bools... conditions) {
  return (... & conditions);
}

FURROW_HOST_DEVICE constexpr bool lies_within(index2 at, shape2 shape) {
  return all_hold(within(at.row, shape.rows), within(at.col, shape.cols));
}

FURROW_HOST_DEVICE constexpr bool lies_within(index3 at, shape3 shape) {
  return all_hold(within(at.layer, shape.layers), lies_within(index2{at.row, at.col}, face(shape)));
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

// The checks of host code that wraps a pointer. They throw, so runtime/checks.hpp defines them.
template <class T, class Space>
FURROW_HOST void validate_view(T* data, index_t size);
template <class T, class Space>
FURROW_HOST void validate_view(T* data, shape2 shape, index_t pitch);
template <class T, class Space>
FURROW_HOST void validate_view(T* data, shape3 shape, index_t pitch, index_t layer_pitch);

}  // namespace detail
}  // namespace furrow
