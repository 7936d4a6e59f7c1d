#pragma once

#include <cstddef>
#include <furrow/core/detail/tuple.hpp>
#include <furrow/view/detail/deferred_views.hpp>
#include <furrow/view/detail/view_of.hpp>
#include <type_traits>
#include <utility>

namespace furrow {
namespace detail {

// The place of the first view that has a shape, or else of the last.
template <class First, class... Rest>
inline constexpr std::size_t first_shaped = 0;
template <class Space, class Sink, class Next, class... Rest>
inline constexpr std::size_t first_shaped<sink_view<Space, Sink>, Next, Rest...> =
    1 + first_shaped<Next, Rest...>;

// Views of one shape and one space.
template <class... Views>
class zip_view {
 public:
  using space = typename common_space<typename Views::space...>::type;

  FURROW_EITHER_SIDE
  FURROW_HOST_DEVICE zip_view(owners<(owner_count<Views> + ...)> const& arrays,
                              Views const&... views)
      : views_(detail::tuple_of(views...)), arrays_(arrays) {}

  FURROW_EITHER_SIDE
  template <std::size_t I>
  [[nodiscard]] FURROW_HOST_DEVICE auto get() const {
    return detail::item<I>(views_);
  }

  [[nodiscard]] FURROW_HOST_DEVICE index_t size() const { return shaped().size(); }
  [[nodiscard]] FURROW_HOST_DEVICE bool empty() const { return shaped().empty(); }
  [[nodiscard]] FURROW_HOST_DEVICE auto shape() const
    requires((rank<Views> >= 2) || ...)
  {
    return shaped().shape();
  }

 private:
  [[nodiscard]] FURROW_HOST_DEVICE auto const& shaped() const {
    return detail::item<first_shaped<Views...>>(views_);
  }

  friend auto arrays_behind(zip_view const& zipped) { return zipped.arrays_; }

  tuple<Views...> views_;
  owners<(owner_count<Views> + ...)> arrays_;
};

template <class... Views>
inline constexpr int owner_count<zip_view<Views...>> = (owner_count<Views> + ...);

template <class... Views>
inline constexpr int rank<zip_view<Views...>> = greatest(rank<Views>...);
template <class... Views>
inline constexpr bool is_lazy<zip_view<Views...>> = (is_lazy<Views> || ...);
template <class... Views>
inline constexpr bool has_sink<zip_view<Views...>> = (has_sink<Views> || ...);

// A view that is neither a zip nor counted.
template <class View>
concept single_view =
    plain_view<View> || requires(View view) { view.values; } || requires(View view) { view.sink; };

template <class Owners, class... Views>
zip_view<Views...> zip_views(Owners const& arrays, Views const&... views) {
  static_assert((single_view<Views> && ...),
                "furrow::zip: zips and counted views do not nest; write "
                "fw::counted(fw::zip(a, b, c), total)");
  static_assert((serves<typename Views::space, typename zip_view<Views...>::space> && ...),
                "furrow::zip: the arguments are in different memory spaces");
  zip_view<Views...> zipped{arrays, views...};
  auto const require_like_first = [&]<class View>(View const& view) {
    if constexpr (rank<View> != any_rank) {
      detail::require_same_shape("zip", "first", zipped.template get<first_shaped<Views...>>(),
                                 "rest", view);
    }
  };
  (require_like_first(views), ...);
  return zipped;
}

// The single views that make up a view.
template <single_view View>
tuple<View> members_of(View const& view) {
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
      return View{{}, members.sub(first, count)...};
    });
  }
}

}  // namespace detail

/// Several views, arrays, containers or lazy views of one shape, as one input or output.
///
/// A function takes a zipped input as separate arguments, and returns a zipped output (of up to
/// eight members) as any aggregate with that many members. `auto [a, b] = zipped;` takes the views
/// apart again. Throws invalid_argument if the shapes differ.
template <class First, class... Rest>
[[nodiscard]] auto zip(First&& first, Rest&&... rest) {
  using arrays = detail::owners<(detail::owner_count<detail::view_t<First>> + ... +
                                 detail::owner_count<detail::view_t<Rest>>)>;
  auto const behind = arrays::of(detail::owners_of(first), detail::owners_of(rest)...);
  return detail::zip_views(behind, detail::lasting_view_of(std::forward<First>(first)),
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
