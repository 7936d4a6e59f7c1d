// make_array, make_pinned_array, upload and download. Each throws invalid_argument for a negative
// or overflowing size and for an initial value that `fill` would refuse, and out_of_memory if the
// allocation fails.
//
// Braces deduce no type, so each rank needs its own overload for a shape such as {30, 40}. Nor can
// `init` be a default argument: in braces it has to be a T, and zeroing must not instantiate a
// kernel.
#pragma once

#include <cstring>
#include <furrow/algorithm/copy.hpp>
#include <furrow/algorithm/elementwise.hpp>
#include <furrow/runtime/array.hpp>

namespace furrow {
namespace detail {

struct uninitialized_t {
  explicit uninitialized_t() = default;
};
struct zeroed_t {};

// An `Allocator` is an executor, pinned_host or cached_host.
template <class Allocator>
buffer allocate_bytes(char const* function, Allocator allocator, index_t bytes, bool zero) {
  buffer memory = buffer::allocate(function, allocator, bytes);
  if (!zero || bytes == 0) return memory;
  if constexpr (std::is_same_v<Allocator, gpu>) {
    device_scope const scope(function, device_of(allocator));
    check_call(function,
               cudaMemsetAsync(memory.data<char>(), 0, memory.bytes(), stream_of(allocator)));
  } else {
    std::memset(memory.data<char>(), 0, memory.bytes());
  }
  return memory;
}

enum class row_layout : std::uint8_t { aligned, dense };

// The layout does not matter in one dimension.
template <class T, class Allocator>
array1d<T, typename Allocator::space> allocate_array(char const* function, Allocator allocator,
                                                     index_t size,
                                                     row_layout /*layout*/ = row_layout::dense,
                                                     bool zero = false) {
  require_size(function, size);
  buffer memory =
      detail::allocate_bytes(function, allocator, require_bytes(function, size, sizeof(T)), zero);
  T* const data = memory.data<T>();
  return {unchecked_t{}, std::move(memory), {unchecked_t{}, data, size}};
}

template <class T, class Allocator, class Shape>
  requires(!number<Shape>)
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

// make_array, or with pinned_host make_pinned_array. `size` is an index_t, a shape2 or a shape3.
template <class T, class Allocator, class Size, class Init = zeroed_t>
auto new_array(Allocator allocator, Size size, Init const& init = {}) {
  constexpr bool pinned = std::is_same_v<Allocator, pinned_host>;
  constexpr bool zeroed = std::is_same_v<Init, zeroed_t>;
  call_scope<> const call(pinned ? "make_pinned_array" : "make_array", allocator);
  [[maybe_unused]] auto const value = detail::fill_value<T>(call.name, "init", init);
  auto made = detail::allocate_array<T>(call.name, allocator, size,
                                        pinned ? row_layout::dense : row_layout::aligned, zeroed);
  if constexpr (!zeroed && !std::is_same_v<Init, uninitialized_t>) {
    if constexpr (pinned) {
      furrow::fill(cpu{}, made, as_value<T>::on_host(value));
    } else {
      furrow::fill(allocator, made, as_value<T>::on_host(value));
    }
  }
  return made;
}

// Copies `x`, by `ex`, to a new array from `allocator`.
template <class Ex, class Allocator, class X>
auto duplicate(char const* function, Ex ex, Allocator allocator, X const& x, row_layout layout) {
  copy_scope const call(function, ex, x);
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
  detail::copy_and_wait_for_host(function, ex, from, made);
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
  return detail::new_array<T>(ex, detail::to_index(size), init);
}

/// The same in two dimensions. Rows of over 64 bytes start at multiples of 128 bytes.
template <class T, executor Ex, class Init = T>
[[nodiscard]] array2d<T, typename Ex::space> make_array(Ex ex, shape2 shape, Init const& init) {
  return detail::new_array<T>(ex, shape, init);
}

/// The same in three dimensions. The row pitch is as in two, and continues through all the layers.
template <class T, executor Ex, class Init = T>
[[nodiscard]] array3d<T, typename Ex::space> make_array(Ex ex, shape3 shape, Init const& init) {
  return detail::new_array<T>(ex, shape, init);
}

/// Without an initial value, every byte is zero.
template <class T, executor Ex>
[[nodiscard]] array1d<T, typename Ex::space> make_array(Ex ex, detail::number auto size) {
  return detail::new_array<T>(ex, detail::to_index(size));
}

template <class T, executor Ex>
[[nodiscard]] array2d<T, typename Ex::space> make_array(Ex ex, shape2 shape) {
  return detail::new_array<T>(ex, shape);
}

template <class T, executor Ex>
[[nodiscard]] array3d<T, typename Ex::space> make_array(Ex ex, shape3 shape) {
  return detail::new_array<T>(ex, shape);
}

/// Dense, page-locked host memory, which the GPU copies several times faster. Needs a GPU.
///
/// Allocating and freeing one is slow and synchronizes the device, so reuse it for many copies.
template <class T, class Init = T>
[[nodiscard]] array1d<T, host> make_pinned_array(detail::number auto size, Init const& init) {
  return detail::new_array<T>(detail::pinned_host{}, detail::to_index(size), init);
}

template <class T, class Init = T>
[[nodiscard]] array2d<T, host> make_pinned_array(shape2 shape, Init const& init) {
  return detail::new_array<T>(detail::pinned_host{}, shape, init);
}

template <class T, class Init = T>
[[nodiscard]] array3d<T, host> make_pinned_array(shape3 shape, Init const& init) {
  return detail::new_array<T>(detail::pinned_host{}, shape, init);
}

template <class T>
[[nodiscard]] array1d<T, host> make_pinned_array(detail::number auto size) {
  return detail::new_array<T>(detail::pinned_host{}, detail::to_index(size));
}

template <class T>
[[nodiscard]] array2d<T, host> make_pinned_array(shape2 shape) {
  return detail::new_array<T>(detail::pinned_host{}, shape);
}

template <class T>
[[nodiscard]] array3d<T, host> make_pinned_array(shape3 shape) {
  return detail::new_array<T>(detail::pinned_host{}, shape);
}

/// A new array in the executor's space that holds a copy of `x`, laid out as by make_array. Waits
/// if `x` is host memory, so `x` may be changed or destroyed at once.
template <executor Ex, class X>
[[nodiscard]] auto upload(Ex ex, X const& x) {
  return detail::duplicate("upload", ex, ex, x, detail::row_layout::aligned);
}

/// A new dense array in pageable host memory that holds a copy of `x`. Waits.
///
/// On a GPU, up to 1 GiB of the memory of destroyed downloads is kept for later ones. For the full
/// bandwidth of the bus, `copy` into a pinned array instead.
template <executor Ex, class X>
[[nodiscard]] auto download(Ex ex, X const& x) {
  // On `cpu` the memory is freed at once, so that ASan sees a view that outlives it.
  using allocator = std::conditional_t<std::is_same_v<Ex, gpu>, detail::cached_host, cpu>;
  return detail::duplicate("download", ex, allocator{}, x, detail::row_layout::dense);
}

}  // namespace FURROW_MODE
}  // namespace furrow
