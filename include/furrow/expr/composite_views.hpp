// The views that are more than a block of memory: lazy views (computed inputs), sink views (reduced
// outputs), zips and counted views.
#pragma once

#include <furrow/expr/source.hpp>
#include <furrow/runtime/owners.hpp>

namespace furrow {
namespace detail {

// ---- Lazy views and sink views

template <class Space, class Source>
struct lazy_view;

// expr/lazy_part.hpp defines it.
template <class Space, int Rank, class Member, class... Ts, class Part>
auto lazy_part(lazy_view<Space, source<Rank, members<Member>, Ts...>> const& whole, Part part);

// What the functions of fw::lazy return: a source of one member, and the space of its leaves.
template <class Space, class Source>
struct lazy_view {
  using value_type = typename value_types<Source>::element;
  using space = Space;

  Source values;
  owners<Source::planes_read> arrays{};

  [[nodiscard]] FURROW_HOST_DEVICE index_t size() const { return values.size(); }
  [[nodiscard]] FURROW_HOST_DEVICE bool empty() const { return size() == 0; }
  [[nodiscard]] FURROW_HOST_DEVICE auto shape() const
    requires(rank<Source> >= 2)
  {
    return values.given_shape();
  }

  /// The elements of `part`, a rect or in 3D a cuboid, which must all lie in this view. Functions
  /// still see the positions and the neighbours of the whole view.
  [[nodiscard]] auto sub(part_t<rank<Source>> part) const
    requires(rank<Source> >= 2)
  {
    return detail::lazy_part(*this, part);
  }

  /// The `count` elements of a list from `first` on.
  [[nodiscard]] auto sub(number auto first, number auto count) const
    requires(rank<Source> == 1)
  {
    return detail::lazy_part(*this, rect{0, first, 1, count});
  }

  template <class... Position>
  FURROW_HOST_DEVICE value_type operator()(Position const&... /*at*/) const {
    return no_element<Position...>();
  }

  template <class Position = index2>
  FURROW_HOST_DEVICE value_type operator[](Position const& /*at*/) const {
    return no_element<Position>();
  }

 private:
  friend auto arrays_behind(lazy_view const& view) { return view.arrays; }

  template <class... Position>
  FURROW_HOST_DEVICE static value_type no_element() {
    static_assert(sizeof(tuple<Position...>) == 0,
                  "furrow: a lazy view has no elements to index; fw::copy it to an array, or for a "
                  "lazy map, read it through a fw::sampler");
    __builtin_unreachable();
  }
};

template <class Space, class Source>
inline constexpr int owner_count<lazy_view<Space, Source>> = Source::planes_read;

template <class Space, class Source>
inline constexpr int rank<lazy_view<Space, Source>> = rank<Source>;

// What fw::reduced returns: a sink, which takes the values of an output of any shape.
template <class Space, class Sink>
struct sink_view {
  using space = Space;

  Sink sink;
  owners<1> arrays;

  friend auto arrays_behind(sink_view const& view) { return view.arrays; }
};

template <class Space, class Sink>
inline constexpr int rank<sink_view<Space, Sink>> = any_rank;

// Whether a view is lazy or a sink, or is a zip with such a member.
template <class View>
inline constexpr bool is_lazy = false;
template <class Space, class Source>
inline constexpr bool is_lazy<lazy_view<Space, Source>> = true;

template <class View>
inline constexpr bool has_sink = false;
template <class Space, class Sink>
inline constexpr bool has_sink<sink_view<Space, Sink>> = true;

// ---- Zips

template <class Space, class Sink, class Next, class... Rest>
inline constexpr std::size_t first_shaped<sink_view<Space, Sink>, Next, Rest...> =
    1 + first_shaped<Next, Rest...>;

template <class... Views>
inline constexpr bool is_lazy<zip_view<Views...>> = (is_lazy<Views> || ...);
template <class... Views>
inline constexpr bool has_sink<zip_view<Views...>> = (has_sink<Views> || ...);

// A view that is neither a zip nor counted.
template <class View>
concept single_view =
    plain_view<View> || requires(View view) { view.values; } || requires(View view) { view.sink; };

// The single views that make up a view.
template <single_view View>
tuple<View> members_of(View const& view) {
  return detail::tuple_of(view);
}

// ---- Counted views

// The first *total elements of `bound`.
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

// The address of the only element of `x`, which must be a T. A const T also accepts a mutable one.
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

/// Several views, arrays, containers or lazy views of one shape, as one input or output.
///
/// A function takes a zipped input as separate arguments, and returns a zipped output (of up to
/// eight members) as any aggregate with that many members. `auto [a, b] = zipped;` takes the views
/// apart again. Throws invalid_argument if the shapes differ.
template <class First, class... Rest>
  requires(!detail::plain_views<First, Rest...>)
[[nodiscard]] auto zip(First&& first, Rest&&... rest) {
  static_assert((detail::single_view<detail::view_t<First>> && ... &&
                 detail::single_view<detail::view_t<Rest>>),
                "furrow::zip: zips and counted views do not nest; write "
                "fw::counted(fw::zip(a, b, c), total)");
  using arrays = detail::owners<(detail::owner_count<detail::view_t<First>> + ... +
                                 detail::owner_count<detail::view_t<Rest>>)>;
  auto const behind = arrays::of(detail::owners_of(first), detail::owners_of(rest)...);
  return detail::zip_views(behind, detail::lasting_view_of(std::forward<First>(first)),
                           detail::lasting_view_of(std::forward<Rest>(rest))...);
}

/// As the last argument of `counted` or `measure_blobs`: keeps only the items that fit, where an
/// excess would otherwise stop the call.
inline constexpr detail::truncated_t truncated{};

/// The first total[0] of `items`, as an input.
///
/// `total` is read when the work runs, not when it is queued, so the result of one `_async` call
/// feeds the next without a round trip to the host. A negative total counts as 0, and one beyond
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

/// The same, but a total beyond items.size() counts as items.size().
template <class Items, class Total>
[[nodiscard]] auto counted(Items&& items, Total&& total, detail::truncated_t /*tag*/) {
  auto made = furrow::counted(std::forward<Items>(items), std::forward<Total>(total));
  made.is_truncated = true;
  return made;
}

}  // namespace furrow
