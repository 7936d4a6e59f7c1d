#pragma once

#include <cstddef>
#include <furrow/core/detail/tuple.hpp>
#include <furrow/view/detail/view_of.hpp>
#include <type_traits>
#include <utility>

namespace furrow {
namespace detail {

// Views of one shape and one space.
template <class First, class... Rest>
class zip_view {
 public:
  using space = typename First::space;

  FURROW_HOST_DEVICE zip_view(unchecked_t /*tag*/, First first, Rest... rest)
      : views_(detail::tuple_of(first, rest...)) {}

  template <std::size_t I>
  [[nodiscard]] FURROW_HOST_DEVICE auto get() const {
    return detail::item<I>(views_);
  }

  [[nodiscard]] FURROW_HOST_DEVICE index_t size() const { return get<0>().size(); }
  [[nodiscard]] FURROW_HOST_DEVICE bool empty() const { return get<0>().empty(); }
  [[nodiscard]] FURROW_HOST_DEVICE shape2 shape() const
    requires(rank<First> == 2)
  {
    return get<0>().shape();
  }

 private:
  tuple<First, Rest...> views_;
};

template <class First, class... Rest>
inline constexpr int rank<zip_view<First, Rest...>> = rank<First>;

template <class First, class... Rest>
zip_view<First, Rest...> zip_views(First first, Rest... rest) {
  static_assert(plain_view<First> && (plain_view<Rest> && ...),
                "furrow::zip: zips and counted views do not nest; write "
                "fw::counted(fw::zip(a, b, c), total)");
  static_assert((std::is_same_v<typename First::space, typename Rest::space> && ...),
                "furrow::zip: the arguments are in different memory spaces");
  (detail::require_same_shape("zip", "first", first, "rest", rest), ...);
  return {unchecked_t{}, first, rest...};
}

// The plain views that make up a view.
template <plain_view View>
tuple<View> members_of(View view) {
  return detail::tuple_of(view);
}

template <class... Views>
tuple<Views...> members_of(zip_view<Views...> const& zipped) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return detail::tuple_of(zipped.template get<I>()...);
  }(std::index_sequence_for<Views...>{});
}

// view.sub(first, count), for a zip as well.
template <class View>
View slice(View const& view, index_t first, index_t count) {
  if constexpr (plain_view<View>) {
    return view.sub(first, count);
  } else {
    return detail::unpack(detail::members_of(view), [&](auto const&... members) {
      return View{unchecked_t{}, members.sub(first, count)...};
    });
  }
}

}  // namespace detail

/// Several views, arrays or containers of one shape, as one input or output.
///
/// A function takes a zipped input as separate arguments, and returns a zipped output (of up to
/// eight members) as any aggregate with that many members. `auto [a, b] = zipped;` takes the views
/// apart again. Throws invalid_argument if the shapes differ.
template <class First, class... Rest>
[[nodiscard]] auto zip(First&& first, Rest&&... rest) {
  return detail::zip_views(detail::lasting_view_of(std::forward<First>(first)),
                           detail::lasting_view_of(std::forward<Rest>(rest))...);
}

}  // namespace furrow

template <class... Views>
struct std::tuple_size<furrow::detail::zip_view<Views...>>
    : std::integral_constant<std::size_t, sizeof...(Views)> {};

template <std::size_t I, class... Views>
struct std::tuple_element<I, furrow::detail::zip_view<Views...>> {
  using type = furrow::detail::item_t<I, furrow::detail::tuple<Views...>>;
};
