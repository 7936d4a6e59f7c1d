// A minimal tuple for device code. <cuda/std/tuple> would add over a second to every compilation.
#pragma once

#include <furrow/core/config.hpp>

namespace furrow::detail {

template <std::size_t I, class T>
struct tuple_leaf {
  T value;
};

template <class Indices, class... Ts>
struct indexed_tuple;

template <std::size_t... I, class... Ts>
struct indexed_tuple<std::index_sequence<I...>, Ts...> : tuple_leaf<I, Ts>... {};

template <class... Ts>
struct tuple : indexed_tuple<std::index_sequence_for<Ts...>, Ts...> {
  static constexpr std::size_t size = sizeof...(Ts);
  using indices = std::index_sequence_for<Ts...>;
};

template <class T>
inline constexpr bool is_tuple = false;
template <class... Ts>
inline constexpr bool is_tuple<tuple<Ts...>> = true;

FURROW_EITHER_SIDE
template <class... Ts>
FURROW_HOST_DEVICE constexpr tuple<Ts...> tuple_of(Ts const&... values) {
  return {{{values}...}};
}

template <std::size_t I, class T>
FURROW_HOST_DEVICE constexpr T& item(tuple_leaf<I, T>& leaf) {
  return leaf.value;
}

template <std::size_t I, class T>
FURROW_HOST_DEVICE constexpr T const& item(tuple_leaf<I, T> const& leaf) {
  return leaf.value;
}

template <std::size_t I, class Tuple>
using item_t = std::remove_cvref_t<decltype(detail::item<I>(*static_cast<Tuple*>(nullptr)))>;

// use(items...), in host or device code.
FURROW_EITHER_SIDE
template <std::size_t... I, class... Ts, class Use>
FURROW_ACCESSOR auto with_items(indexed_tuple<std::index_sequence<I...>, Ts...> const& all,
                                Use use) {
  return use(detail::item<I>(all)...);
}

// f(items...), on the host.
template <class F, std::size_t... I, class... Ts>
FURROW_HOST decltype(auto) unpack(indexed_tuple<std::index_sequence<I...>, Ts...> const& items,
                                  F&& f) {
  return f(detail::item<I>(items)...);
}

// f(item) for each item in turn, on the host.
template <class F, class... Ts>
FURROW_HOST void for_each_item(tuple<Ts...> const& items, F f) {
  detail::unpack(items, [&](auto const&... each) { (f(each), ...); });
}

// The tuple of f(item), on the host.
template <class F, class... Ts>
FURROW_HOST auto map_items(tuple<Ts...> const& items, F f) {
  return detail::unpack(items, [&](auto const&... each) { return detail::tuple_of(f(each)...); });
}

template <class... Ts>
FURROW_HOST tuple<Ts...> concat(tuple<Ts...> const& all) {
  return all;
}

template <class... As, class... Bs, class... More>
FURROW_HOST auto concat(tuple<As...> const& front, tuple<Bs...> const& back, More const&... more) {
  return detail::unpack(front, [&](As const&... as) {
    return detail::unpack(
        back, [&](Bs const&... bs) { return concat(detail::tuple_of(as..., bs...), more...); });
  });
}

// Concatenates std::integer_sequences.
template <class First, class... Rest>
struct joined_sequence : std::type_identity<First> {};

template <class T, T... A, T... B, class... Rest>
struct joined_sequence<std::integer_sequence<T, A...>, std::integer_sequence<T, B...>, Rest...>
    : joined_sequence<std::integer_sequence<T, A..., B...>, Rest...> {};

}  // namespace furrow::detail
