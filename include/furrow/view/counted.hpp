#pragma once

#include <furrow/view/detail/deferred_views.hpp>
#include <furrow/view/detail/view_of.hpp>
#include <type_traits>
#include <utility>

namespace furrow {
namespace detail {

template <class View, class Space = typename View::space>
struct counted_view {
  using space = Space;

  View bound;
  index_t const* total;
  bool is_truncated;
  owners<owner_count<View> + 1> arrays;

  [[nodiscard]] extent positions() const {
    return {.bound = {1, bound.size()}, .limit = total, .is_truncated = is_truncated};
  }

  friend auto arrays_behind(counted_view const& view) { return view.arrays; }
};

struct truncated_t {
  explicit truncated_t() = default;
};

template <class View, class Space>
inline constexpr int rank<counted_view<View, Space>> = 1;
template <class View, class Space>
inline constexpr bool is_lazy<counted_view<View, Space>> = is_lazy<View>;

template <class X>
inline constexpr bool is_counted = false;
template <class View, class Space>
inline constexpr bool is_counted<counted_view<View, Space>> = true;

// The address of the only element of `x`, which is a T or, for a const T, may be a mutable one.
template <class T, class Space, class X>
T* single_element(char const* function, char const* name, X&& x) {
  auto const view = detail::lasting_view_of(std::forward<X>(x));
  static_assert(std::is_convertible_v<decltype(view), view1d<T, Space>>,
                "furrow: a total is a view1d<fw::index_t>, and a result a view1d of the type that "
                "the waiting call returns (for reduce, one that holds both 'init' and the items), "
                "in the same memory space as the data");
  if (view.size() != 1) {
    refuse(function, "'", name, "' has ", view.size(), " elements, but must have exactly one");
  }
  return view.data();
}

}  // namespace detail

/// As the last argument of `counted` or `measure_blobs`: takes only the items that there is room
/// for, where more would otherwise stop the call.
inline constexpr detail::truncated_t truncated{};

/// The first total[0] of `items`, as an input.
///
/// `total` is read when the work runs, not when it is queued, so the result of one `_async` call
/// feeds the next without a visit to the host. A negative total counts as 0, and one beyond
/// items.size() stops the call that reads it.
template <class Items, class Total>
[[nodiscard]] auto counted(Items&& items, Total&& total) {
  using view = detail::view_t<Items>;
  static_assert(detail::rank<view> == 1 && !detail::is_counted<view>,
                "furrow::counted: the items must be a 1D view, array, container or zip");
  using space = typename detail::common_space<typename view::space,
                                              typename detail::view_t<Total>::space>::type;
  using result = detail::counted_view<view, space>;
  auto const arrays =
      decltype(result::arrays)::of(detail::owners_of(items), detail::owners_of(total));
  return result{
      detail::lasting_view_of(std::forward<Items>(items)),
      detail::single_element<index_t const, space>("counted", "total", std::forward<Total>(total)),
      false, arrays};
}

/// The same, but only the first items.size() of them if there are more.
template <class Items, class Total>
[[nodiscard]] auto counted(Items&& items, Total&& total, detail::truncated_t /*tag*/) {
  auto made = furrow::counted(std::forward<Items>(items), std::forward<Total>(total));
  made.is_truncated = true;
  return made;
}

}  // namespace furrow
