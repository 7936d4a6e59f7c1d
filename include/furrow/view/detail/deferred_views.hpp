// The two views that stand for no memory: an input that is computed, and an output that is reduced.
#pragma once

#include <furrow/view/detail/owners.hpp>
#include <furrow/view/detail/source.hpp>
#include <type_traits>

namespace furrow::detail {

// The space of a view that reads no memory, and so serves either executor.
struct any_space {};

// The first of some spaces that is a particular one.
template <class Space, class... Others>
struct common_space : std::type_identity<Space> {};

template <class Next, class... Others>
struct common_space<any_space, Next, Others...> : common_space<Next, Others...> {};

template <class Space, class Wanted>
concept serves = std::is_same_v<Space, Wanted> || std::is_same_v<Space, any_space>;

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

inline constexpr int any_rank = -1;

template <class Space, class Sink>
inline constexpr int rank<sink_view<Space, Sink>> = any_rank;

// Whether a view is one of these, or has one among its members.
template <class View>
inline constexpr bool is_lazy = false;
template <class Space, class Source>
inline constexpr bool is_lazy<lazy_view<Space, Source>> = true;

template <class View>
inline constexpr bool has_sink = false;
template <class Space, class Sink>
inline constexpr bool has_sink<sink_view<Space, Sink>> = true;

}  // namespace furrow::detail
