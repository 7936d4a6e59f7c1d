// Makes arrays. Each throws invalid_argument for a negative or overflowing size and for an initial
// value that `fill` would refuse, and out_of_memory if the memory is not there.
#pragma once

#include <cuda_runtime_api.h>

#include <cstring>
#include <furrow/algorithm/copy.hpp>
#include <furrow/algorithm/elementwise.hpp>
#include <furrow/block/geometry.hpp>
#include <furrow/engine/call_scope.hpp>
#include <furrow/runtime/array.hpp>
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
  call_scope<> const call(function, allocator);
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

// upload and download: a copy into a new array.

namespace detail::inline FURROW_MODE {

// A copy of `x`, made by `ex`, in memory from `allocator`.
template <class Ex, class Allocator, class X>
auto duplicate(char const* function, Ex ex, Allocator allocator, X const& x, row_layout layout) {
  call_scope<public_call, devices::any> const call(function, ex, x);
  auto const from = detail::view_of(x);
  using view = view_t<X const>;
  static_assert(single_view<view>,
                "furrow: upload and download take one view, array or container, not a zip or a "
                "counted view");
  using element = typename view::value_type;
  auto made = [&] {
    if constexpr (rank<view> == 1) {
      return detail::allocate_array<element>(function, allocator, from.size());
    } else {
      return detail::allocate_array<element>(function, allocator, from.shape(), layout);
    }
  }();
  detail::copy_and_release_host(function, ex, from, made);
  return made;
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// A new array in the executor's space that holds a copy of `x`, laid out as by make_array.
/// Waits if `x` is host memory, so `x` may change or go at once.
template <executor Ex, class X>
[[nodiscard]] auto upload(Ex ex, X const& x) {
  return detail::duplicate("upload", ex, ex, x, detail::row_layout::aligned);
}

/// A new dense array in pageable host memory that holds a copy of `x`. Waits.
///
/// On a GPU, up to 1 GiB of the memory of such arrays is kept for later ones when they go. For the
/// full speed of the bus, `copy` into a pinned array instead.
template <executor Ex, class X>
[[nodiscard]] auto download(Ex ex, X const& x) {
  // On `cpu` the memory is freed at once, so that ASan sees a view that outlives it.
  using allocator = std::conditional_t<std::is_same_v<Ex, gpu>, detail::recycled, cpu>;
  return detail::duplicate("download", ex, allocator{}, x, detail::row_layout::dense);
}

}  // namespace FURROW_MODE
}  // namespace furrow
