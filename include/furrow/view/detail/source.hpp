// The one form in which the engines see their input: an extent, its leaves, and a projection from
// the leaves to values. Engines fetch from the leaves, and overlap is checked on them.
#pragma once

#include <cstddef>
#include <furrow/core/detail/tuple.hpp>
#include <furrow/view/detail/view_of.hpp>
#include <type_traits>
#include <utility>

namespace furrow::detail {

// A leaf gives a value for each (row, col). A plane finds it in memory...
template <class T>
struct plane {
  using value_type = std::remove_const_t<T>;
  static constexpr int bytes = size_of<T>;

  T* data;
  index_t pitch;

  [[nodiscard]] FURROW_HOST_DEVICE T* address(index_t row, index_t col) const {
    return detail::advance_bytes(data, row * pitch) + col;
  }
  FURROW_HOST_DEVICE T& operator()(index_t row, index_t col) const { return *address(row, col); }
};

// ...and these two are the position itself, which makes f(i) and f(row, col) ordinary projections.
struct row_index {
  using value_type = index_t;
  static constexpr int bytes = 0;
  FURROW_HOST_DEVICE index_t operator()(index_t row, index_t /*col*/) const { return row; }
};

struct col_index {
  using value_type = index_t;
  static constexpr int bytes = 0;
  FURROW_HOST_DEVICE index_t operator()(index_t /*row*/, index_t col) const { return col; }
};

template <class T>
concept index_leaf = std::is_same_v<T, row_index> || std::is_same_v<T, col_index>;

// A leaf may also be a stencil over another source, its `input()`. That cannot be fetched from; see
// kernel/drain.hpp.
template <class Leaf>
inline constexpr bool is_stencil = false;

// And a leaf of an output may be a sink, which writes only its `result`.
template <class Leaf>
inline constexpr bool is_sink = false;

// A source names a plane by its element type alone, since its own name is part of every kernel's.
template <class T>
using leaf_t = std::conditional_t<index_leaf<T> || is_stencil<T> || is_sink<T>, T, plane<T>>;

template <class Leaf>
struct leaf_name : std::type_identity<Leaf> {};
template <class T>
struct leaf_name<plane<T>> : std::type_identity<T> {};

template <std::size_t... I, class... Leaves>
FURROW_HOST_DEVICE auto leaf_values(
    indexed_tuple<std::index_sequence<I...>, Leaves...> const& leaves, index2 at) {
  return detail::tuple_of(detail::item<I>(leaves)(at.row, at.col)...);
}

// The positions that a call visits. 1D data is one row.
struct extent {
  shape2 bound;
  index_t const* limit = nullptr;  // a counted input's total, in the executor's space

  [[nodiscard]] FURROW_HOST_DEVICE index_t rows() const { return bound.rows; }
  // Reads the limit, so only the executor may call it.
  [[nodiscard]] FURROW_HOST_DEVICE index_t cols() const {
    return limit == nullptr ? bound.cols : clamped(*limit, 0, bound.cols);
  }
};

// The projection of a view. That of a zip leaves its members apart, as a function's arguments.
struct identity {
  template <class T>
  FURROW_HOST_DEVICE T operator()(T const& value) const {
    return value;
  }
};

// A member is one argument of the function that takes a source. It uses the next so many leaves:
// this kind is one leaf's value, and the other is `computed`, in kernel/computed.hpp.
template <class T>
struct leaf_member {
  using value_type = std::conditional_t<index_leaf<T>, index_t, T>;
  static constexpr std::size_t leaves = 1;
};

// The projection of a lazy view, or of a zip that has one.
template <class... Members>
struct members {
  tuple<Members...> each;
};

// The value at (row, col) is project(leaves(row, col)...).
template <int Rank, class Projection, class... Ts>
struct source {
  using leaf_tuple = tuple<leaf_t<Ts>...>;
  using leaf_bytes = std::integer_sequence<int, leaf_t<Ts>::bytes...>;
  static constexpr int bytes_read = (leaf_t<Ts>::bytes + ... + 0);
  static constexpr bool has_stencils = (is_stencil<Ts> || ...);

  extent over;
  leaf_tuple leaves;
  Projection project;

  [[nodiscard]] FURROW_HOST_DEVICE shape2 shape() const { return over.bound; }
  [[nodiscard]] FURROW_HOST_DEVICE index_t size() const { return shape().rows * shape().cols; }
};

template <int Rank, class Projection, class... Ts>
inline constexpr int rank<source<Rank, Projection, Ts...>> = Rank;

// An argument as it was given. An output is one too while it is checked, with Ts that are not
// const.
template <int Rank, class... Ts>
using plain_source = source<Rank, identity, Ts...>;

template <int Rank, class... Ts>
plain_source<Rank, Ts...> source_of_planes(shape2 shape, plane<Ts>... planes) {
  return {{shape}, detail::tuple_of(planes...), {}};
}

template <int Rank, class Projection, class... Leaves>
source<Rank, Projection, typename leaf_name<Leaves>::type...> make_source(
    extent over, tuple<Leaves...> const& leaves, Projection const& project) {
  return {over, leaves, project};
}

template <int Rank, class... Ts>
tuple<leaf_member<std::remove_const_t<Ts>>...> members_of(
    plain_source<Rank, Ts...> const& /*from*/) {
  return {};
}

template <int Rank, class... Members, class... Ts>
tuple<Members...> const& members_of(source<Rank, members<Members...>, Ts...> const& from) {
  return from.project.each;
}

template <int Rank, class Leaves, class... Members>
auto source_of_members(extent over, Leaves const& leaves, tuple<Members...> const& each) {
  return detail::make_source<Rank>(over, leaves, members<Members...>{each});
}

// The types of an argument's members: as a tuple, and as the one `element` that stands for them.
template <class Source>
struct value_types;

template <int Rank, class... Members, class... Ts>
struct value_types<source<Rank, members<Members...>, Ts...>> {
  using type = tuple<typename Members::value_type...>;
  using element = std::conditional_t<sizeof...(Members) == 1, item_t<0, type>, type>;
};

template <int Rank, class... Ts>
struct value_types<plain_source<Rank, Ts...>>
    : value_types<source<Rank, members<leaf_member<std::remove_const_t<Ts>>...>>> {};

template <class Source>
inline constexpr bool is_plain = std::is_same_v<decltype(Source::project), identity>;

template <class T>
plain_source<1, T> source_at(T* element) {
  return detail::source_of_planes<1>({1, 1}, plane<T>{element, size_of<T>});
}

template <int Rank>
auto index_source(extent over) {
  if constexpr (Rank == 1) {
    return plain_source<1, col_index>{over, {}, {}};
  } else {
    return plain_source<2, row_index, col_index>{over, {}, {}};
  }
}

inline auto index_source(char const* function, shape2 shape) {
  require_shape(function, shape);
  return index_source<2>({shape});
}

auto index_source(char const* function, number auto size) {
  require_size(function, detail::to_index(size));
  return index_source<1>({shape2{1, size}});
}

// Whether the rows of a leaf follow each other, so that they can be taken as one long row.
// An index never can: its value is the position.
template <class Leaf>
bool is_dense(Leaf const& leaf, shape2 shape) {
  if constexpr (Leaf::bytes == 0) {
    return false;
  } else {
    return leaf.pitch == shape.cols * Leaf::bytes;
  }
}

// `over`, as one row if every leaf allows it. Long rows are what the engines are fastest at.
template <class... Tuples>
extent merge_rows(extent over, Tuples... leaves) {
  bool dense = true;
  auto const visit = [&](auto const& leaf) { dense &= detail::is_dense(leaf, over.bound); };
  (detail::for_each_item(leaves, visit), ...);
  if (dense) over.bound = {1, over.bound.rows * over.bound.cols};
  return over;
}

}  // namespace furrow::detail
