// upload and download: a copy into a new array.
#pragma once

#include <furrow/array/make_array.hpp>
#include <furrow/kernel/traced.hpp>
#include <furrow/map/copy.hpp>
#include <type_traits>

namespace furrow {
namespace detail::inline FURROW_MODE {

// A copy of `x`, made by `ex`, in memory from `allocator`.
template <class Ex, class Allocator, class X>
auto duplicate(char const* function, Ex ex, Allocator allocator, X const& x, row_layout layout) {
  traced<public_call, devices::any> const call(function, ex, x);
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
