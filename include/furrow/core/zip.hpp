// Zips: several views of one shape as one argument. Also the traits and the comparison of shapes
// that every kind of view has.
#pragma once

#include <furrow/core/owners.hpp>
#include <furrow/core/tuple.hpp>
#include <furrow/core/views.hpp>

namespace furrow {
namespace detail {

// The number of dimensions of a view type, and 0 for any other type.
template <class X>
inline constexpr int rank = 0;
template <class T, class Space>
inline constexpr int rank<view1d<T, Space>> = 1;
template <class T, class Space>
inline constexpr int rank<view2d<T, Space>> = 2;
template <class T, class Space>
inline constexpr int rank<view3d<T, Space>> = 3;

// Whether X is a view1d, a view2d or a view3d, rather than a zip or a counted view.
template <class X>
concept plain_view = rank<X> != 0 && requires { typename X::element_type; };

template <class... Xs>
concept plain_views = (plain_view<std::remove_cvref_t<Xs>> && ...);

// The rank of an output that takes the shape of the others, as fw::reduced does.
inline constexpr int any_rank = -1;

// The space of a view that reads no memory, and so serves either executor.
struct any_space {};

// The first of the spaces that is not any_space, if there is one.
template <class Space, class... Others>
struct common_space : std::type_identity<Space> {};

template <class Next, class... Others>
struct common_space<any_space, Next, Others...> : common_space<Next, Others...> {};

template <class Space, class Wanted>
concept serves = std::is_same_v<Space, Wanted> || std::is_same_v<Space, any_space>;

// The shape of a view or a source. One dimension counts as a single row.
template <class View>
FURROW_HOST_DEVICE auto shape_of(View const& view) {
  if constexpr (requires { view.given_shape(); }) {
    return view.given_shape();
  } else if constexpr (rank<View> == 1) {
    return shape2{1, view.size()};
  } else {
    return view.shape();
  }
}

// Throws invalid_argument; expr/view_of.hpp defines it.
template <class Shape>
[[noreturn]] FURROW_HOST void refuse_shapes(char const* function, char const* a_name, Shape a,
                                            char const* b_name, Shape b);

// Throws, or stops a kernel, unless two views have the same shape. It takes anything else with a
// rank and a shape too.
FURROW_EITHER_SIDE
template <class A, class B>
FURROW_HOST_DEVICE void require_same_shape(char const* function, char const* a_name, A const& a,
                                           char const* b_name, B const& b) {
  static_assert(
      rank<A> == rank<B> || rank<A> == 3 || rank<B> == 3,
      "furrow: one argument is 1D and the other 2D; use reshape() or row() to match them");
  static_assert(
      (rank<A> == 3) == (rank<B> == 3),
      "furrow: one argument is 3D and the other is not; use reshape() or layer() to match "
      "them");
  if constexpr (rank<A> == rank<B>) {
    auto const first = detail::shape_of(a);
    auto const second = detail::shape_of(b);
    if (first == second) return;
#ifdef __CUDA_ARCH__
    detail::stop("furrow::%s: '%s' has another shape than '%s'; use sub() to match them\n",
                 function, b_name, a_name);
#else
    if constexpr (rank<A> == 1) {
      detail::refuse_shapes(function, a_name, first.cols, b_name, second.cols);
    } else {
      detail::refuse_shapes(function, a_name, first, b_name, second);
    }
#endif
  }
}

// The index of the first view that has a shape, or of the last view if all are sinks.
template <class First, class... Rest>
inline constexpr std::size_t first_shaped = 0;

// What fw::zip returns: views of one shape and one space.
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

  template <class... Vs>
  friend FURROW_HOST_DEVICE tuple<Vs...> members_of(zip_view<Vs...> const& zipped);
  FURROW_HOST friend auto arrays_behind(zip_view const& zipped) { return zipped.arrays_; }

  tuple<Views...> views_;
  owners<(owner_count<Views> + ...)> arrays_;
};

template <class... Views>
inline constexpr int owner_count<zip_view<Views...>> = (owner_count<Views> + ...);

template <class... Views>
inline constexpr int rank<zip_view<Views...>> = max(rank<Views>...);

FURROW_EITHER_SIDE
template <class... Views>
FURROW_HOST_DEVICE tuple<Views...> members_of(zip_view<Views...> const& zipped) {
  return zipped.views_;
}

FURROW_EITHER_SIDE
template <class First, class View>
FURROW_HOST_DEVICE void require_zippable(First const& first, View const& view) {
  if constexpr (rank<View> != any_rank)
    detail::require_same_shape("zip", "first", first, "rest", view);
}

FURROW_EITHER_SIDE
template <class Owners, class... Views>
FURROW_HOST_DEVICE zip_view<Views...> zip_views(Owners const& arrays, Views const&... views) {
  static_assert((serves<typename Views::space, typename zip_view<Views...>::space> && ...),
                "furrow::zip: the arguments are in different memory spaces");
  zip_view<Views...> zipped{arrays, views...};
  auto const first = zipped.template get<first_shaped<Views...>>();
  (detail::require_zippable(first, views), ...);
  return zipped;
}

// view.sub(first, count), for a zip as well.
template <plain_view View>
FURROW_ACCESSOR View slice(View const& view, index_t first, index_t count) {
  return view.sub(first, count);
}

template <class... Views>
FURROW_ACCESSOR zip_view<Views...> slice(zip_view<Views...> const& zipped, index_t first,
                                         index_t count) {
  return detail::with_items(detail::members_of(zipped), [&](Views const&... members) {
    return zip_view<Views...>{{}, members.sub(first, count)...};
  });
}

}  // namespace detail

/// The zip of plain views, which a kernel can make too. It stops there if the shapes differ.
template <detail::plain_view First, detail::plain_view... Rest>
[[nodiscard]] FURROW_HOST_DEVICE detail::zip_view<First, Rest...> zip(First const& first,
                                                                      Rest const&... rest) {
  return detail::zip_views(detail::owners<1 + sizeof...(Rest)>{}, first, rest...);
}

}  // namespace furrow

template <class... Views>
struct std::tuple_size<furrow::detail::zip_view<Views...>> {
  static constexpr size_t value = sizeof...(Views);
};

template <size_t I, class... Views>
struct std::tuple_element<I, furrow::detail::zip_view<Views...>> {
  using type = furrow::detail::item_t<I, furrow::detail::tuple<Views...>>;
};

#ifdef __CUDACC_RTC__  // it has no standard library to derive these from the two above
template <class... Views>
struct std::tuple_size<furrow::detail::zip_view<Views...> const>
    : tuple_size<furrow::detail::zip_view<Views...>> {};

template <size_t I, class... Views>
struct std::tuple_element<I, furrow::detail::zip_view<Views...> const> {
  using type = typename tuple_element<I, furrow::detail::zip_view<Views...>>::type const;
};
#endif
