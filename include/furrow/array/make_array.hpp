// Makes arrays. Each throws invalid_argument for a negative or overflowing size and for an initial
// value that `fill` would refuse, and out_of_memory if the memory is not there.
#pragma once

#include <cuda_runtime_api.h>

#include <cstring>
#include <furrow/array/array.hpp>
#include <furrow/kernel/geometry.hpp>
#include <furrow/kernel/traced.hpp>
#include <furrow/map/elementwise.hpp>
#include <type_traits>
#include <utility>

namespace furrow {
namespace detail {

struct uninitialized_t {
  explicit uninitialized_t() = default;
};
struct zeroed_t {};

// Stands in for an executor where memory is pinned.
struct pinned {
  using space = host;
};

template <class Allocator>
buffer allocate_bytes(char const* function, Allocator allocator, index_t bytes, bool zero) {
  buffer memory;
  if constexpr (std::is_same_v<Allocator, pinned>) {
    memory = buffer::allocate_pinned(function, bytes);
  } else {
    memory = buffer::allocate(function, allocator, bytes);
  }
  if (!zero || bytes == 0) return memory;
  if constexpr (std::is_same_v<Allocator, gpu>) {
    device_scope const scope(function, device_of(allocator));
    check_call(function,
               cudaMemsetAsync(memory.data<char>(), 0, memory.bytes(), allocator.stream()));
  } else {
    std::memset(memory.data<char>(), 0, memory.bytes());
  }
  return memory;
}

template <class T, class Allocator>
array1d<T, typename Allocator::space> allocate_array(char const* function, Allocator allocator,
                                                     index_t size, bool zero = false) {
  require_size(function, size);
  buffer memory =
      detail::allocate_bytes(function, allocator, require_bytes(function, size, sizeof(T)), zero);
  T* const data = memory.data<T>();
  return {unchecked_t{}, std::move(memory), {unchecked_t{}, data, size}};
}

enum class row_layout : std::uint8_t { aligned, dense };

template <class T, class Allocator, class Shape>
auto allocate_array(char const* function, Allocator allocator, Shape shape, row_layout layout,
                    bool zero = false) {
  using space = typename Allocator::space;
  require_shape(function, shape);
  index_t const row_bytes = require_bytes(function, shape.cols, sizeof(T));
  index_t const pitch = layout == row_layout::dense ? row_bytes : aligned_pitch(row_bytes);
  index_t const layer_bytes = require_bytes(function, shape.rows, pitch);
  buffer memory = detail::allocate_bytes(
      function, allocator, require_bytes(function, layers_of(shape), layer_bytes), zero);
  T* const data = memory.data<T>();
  if constexpr (volume_shape<Shape>) {
    return array3d<T, space>{
        unchecked_t{}, std::move(memory), {unchecked_t{}, data, shape, pitch, layer_bytes}};
  } else {
    return array2d<T, space>{unchecked_t{}, std::move(memory), {unchecked_t{}, data, shape, pitch}};
  }
}

inline namespace FURROW_MODE {

// `size` is an index_t, or a shape and a row_layout.
template <class T, class Allocator, class Init, class... Size>
auto new_array(char const* function, Allocator allocator, Init const& init, Size... size) {
  traced<> const call(function, allocator);
  [[maybe_unused]] auto const value = detail::fill_value<T>(function, "init", init);
  auto made =
      detail::allocate_array<T>(function, allocator, size..., std::is_same_v<Init, zeroed_t>);
  if constexpr (!std::is_same_v<Init, zeroed_t> && !std::is_same_v<Init, uninitialized_t>) {
    if constexpr (std::is_same_v<Allocator, pinned>) {
      furrow::fill(cpu{}, made, as_value<T>::on_host(value));
    } else {
      furrow::fill(allocator, made, as_value<T>::on_host(value));
    }
  }
  return made;
}

}  // namespace FURROW_MODE
}  // namespace detail

/// In place of an initial value: leaves the elements as the allocator found them.
inline constexpr detail::uninitialized_t uninitialized{};

inline namespace FURROW_MODE {

/// `size` elements in the executor's space, each `init`, which may be `uninitialized`.
///
/// The array is allocated, filled and later freed in the order of the executor's stream.
template <class T, executor Ex, class Init = T>
[[nodiscard]] array1d<T, typename Ex::space> make_array(Ex ex, detail::number auto size,
                                                        Init const& init) {
  return detail::new_array<T>("make_array", ex, init, detail::to_index(size));
}

/// The same in two dimensions. Rows of over 64 bytes start at multiples of 128.
template <class T, executor Ex, class Init = T>
[[nodiscard]] array2d<T, typename Ex::space> make_array(Ex ex, shape2 shape, Init const& init) {
  return detail::new_array<T>("make_array", ex, init, shape, detail::row_layout::aligned);
}

/// The same in three. Rows lie as in two, through all the layers.
template <class T, executor Ex, class Init = T>
[[nodiscard]] array3d<T, typename Ex::space> make_array(Ex ex, shape3 shape, Init const& init) {
  return detail::new_array<T>("make_array", ex, init, shape, detail::row_layout::aligned);
}

/// Without an initial value, every byte is zero.
template <class T, executor Ex>
[[nodiscard]] array1d<T, typename Ex::space> make_array(Ex ex, detail::number auto size) {
  return furrow::make_array<T>(ex, size, detail::zeroed_t{});
}

template <class T, executor Ex>
[[nodiscard]] array2d<T, typename Ex::space> make_array(Ex ex, shape2 shape) {
  return furrow::make_array<T>(ex, shape, detail::zeroed_t{});
}

template <class T, executor Ex>
[[nodiscard]] array3d<T, typename Ex::space> make_array(Ex ex, shape3 shape) {
  return furrow::make_array<T>(ex, shape, detail::zeroed_t{});
}

/// Dense, page-locked host memory, which the GPU copies several times faster. Needs a GPU.
///
/// Making and freeing one is slow and waits for the device, so keep it for many copies.
template <class T, class Init = T>
[[nodiscard]] array1d<T, host> make_pinned_array(detail::number auto size, Init const& init) {
  return detail::new_array<T>("make_pinned_array", detail::pinned{}, init, detail::to_index(size));
}

template <class T, class Init = T>
[[nodiscard]] array2d<T, host> make_pinned_array(shape2 shape, Init const& init) {
  return detail::new_array<T>("make_pinned_array", detail::pinned{}, init, shape,
                              detail::row_layout::dense);
}

template <class T, class Init = T>
[[nodiscard]] array3d<T, host> make_pinned_array(shape3 shape, Init const& init) {
  return detail::new_array<T>("make_pinned_array", detail::pinned{}, init, shape,
                              detail::row_layout::dense);
}

template <class T>
[[nodiscard]] array1d<T, host> make_pinned_array(detail::number auto size) {
  return furrow::make_pinned_array<T>(size, detail::zeroed_t{});
}

template <class T>
[[nodiscard]] array2d<T, host> make_pinned_array(shape2 shape) {
  return furrow::make_pinned_array<T>(shape, detail::zeroed_t{});
}

template <class T>
[[nodiscard]] array3d<T, host> make_pinned_array(shape3 shape) {
  return furrow::make_pinned_array<T>(shape, detail::zeroed_t{});
}

}  // namespace FURROW_MODE
}  // namespace furrow
