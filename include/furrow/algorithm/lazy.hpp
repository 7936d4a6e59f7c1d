// lazy::transform, lazy::tabulate and lazy::indices.
//
// A lazy view stands for the array that the eager call would fill, and can be an input wherever an
// array can. It is a small value that owns no pixels, so what it reads must outlive it. Its
// function may be called more than once for an element, or not at all, and so should have no side
// effects.
#pragma once

#include <furrow/expr/lazy_part.hpp>
#include <furrow/expr/source_of.hpp>

namespace furrow {
namespace detail::inline FURROW_MODE {

// A map of a stage is a stage too, since later ones may share it.
template <class T, class Space, class Source, class F, int Count = 0>
auto lazy_map(Source const& from, F const& f, owners<Count> const& arrays = {}) {
  auto map = detail::computed_of<T, F>(f, detail::members_of(from));
  if constexpr (Source::has_stages) {
    return detail::lazy_view_of<Space>(
        detail::map_stage<T>(from.over, from.leaves, map, arrays.blocks));
  } else {
    map.serial = next_serial();
    auto made =
        detail::lazy_view_of<Space, rank<Source>>(extent_of(from.given_shape()), from.leaves, map);
    made.arrays = made.arrays.of(arrays);
    return made;
  }
}

// `size` is a number, a shape2 or a shape3.
template <class T, class Size, class F>
auto lazy_table(Size size, F const& f) {
  constexpr char const* function = "lazy::tabulate";
  auto const made = detail::lazy_map<T, any_space>(detail::index_source(function, size), f);
  detail::require_indices_fit(function, made.values);
  return made;
}

// The error for a call that omits the element type T.
template <class F>
auto untyped_lazy_view() {
  static_assert(!std::is_same_v<F, F>,
                "furrow: a lazy view needs the type of its elements first, as in "
                "fw::lazy::transform<float>(in, f) or fw::lazy::stencil<float, 1>(src, f)");
}

struct make_index {
  FURROW_HOST_DEVICE index2 operator()(index_t row, index_t col) const { return {row, col}; }
  FURROW_HOST_DEVICE index3 operator()(index_t layer, index_t row, index_t col) const {
    return {layer, row, col};
  }
};

}  // namespace detail::inline FURROW_MODE

namespace lazy::inline FURROW_MODE {

/// f(x) for each element x of `in`, as a T. It is counted if `in` is.
template <class T, class In, class F>
[[nodiscard]] auto transform(In&& in, F f) {
  using view = detail::view_t<In>;
  auto const arrays = detail::owners_of(in);
  auto const from = detail::source_of_view<false>(detail::lasting_view_of(std::forward<In>(in)));
  auto made = detail::lazy_map<T, typename view::space>(from, f, arrays);
  if constexpr (detail::is_counted<view>) {
    return detail::counted_view<decltype(made), typename view::space>{
        made, from.over.limit, from.over.is_truncated, arrays};
  } else {
    return made;
  }
}

/// f(i) for each i in [0, size), as a T. It reads no memory, and so serves either executor.
template <class T, detail::number Size, class F>
[[nodiscard]] auto tabulate(Size size, F f) {
  return detail::lazy_table<T>(size, f);
}

/// f(row, col) for each position in `shape`, as a T.
template <class T, class F>
[[nodiscard]] auto tabulate(shape2 shape, F f) {
  return detail::lazy_table<T>(shape, f);
}

/// f(layer, row, col) for each position in `shape`, as a T.
template <class T, class F>
[[nodiscard]] auto tabulate(shape3 shape, F f) {
  return detail::lazy_table<T>(shape, f);
}

// These two overloads catch a call that omits T, to give a readable error.
template <int = 0, class In, class F>
auto transform(In&& /*in*/, F /*f*/) {
  return detail::untyped_lazy_view<F>();
}

template <int = 0, class Size = shape2, class F>
auto tabulate(Size /*size*/, F /*f*/) {
  return detail::untyped_lazy_view<F>();
}

/// The index_t values 0, 1, ..., size - 1.
template <detail::number Size>
[[nodiscard]] auto indices(Size size) {
  auto const all = detail::index_source("lazy::indices", size);
  return detail::lazy_view_of<detail::any_space, 1>(all.over, all.leaves,
                                                    detail::leaf_member<detail::col_index>{});
}

/// The index2 of each position in `shape`.
[[nodiscard]] inline auto indices(shape2 shape) {
  return detail::lazy_map<index2, detail::any_space>(detail::index_source("lazy::indices", shape),
                                                     detail::make_index{});
}

/// The index3 of each position in `shape`.
[[nodiscard]] inline auto indices(shape3 shape) {
  return detail::lazy_map<index3, detail::any_space>(detail::index_source("lazy::indices", shape),
                                                     detail::make_index{});
}

}  // namespace lazy::inline FURROW_MODE
}  // namespace furrow
