// A source is the one form in which the engines see their input, be it a view, a zip or a lazy map.
// It has an extent, leaves that give a value at each position, and a projection that combines those
// values. Engines load from the leaves, and overlap with an output is checked on the leaves.
#pragma once

#include <furrow/core/tuple.hpp>
#include <furrow/expr/leaves.hpp>
#include <furrow/expr/view_of.hpp>

namespace furrow::detail {

// The positions that a call visits. 1D data is one row, and 3D data the rows of all its layers.
// The length of a counted input is in the executor's memory, so the host knows only a bound for it.
struct extent {
  shape2 bound;
  index_t const* limit = nullptr;  // the length of a counted input
  index_t layers = 1;              // this and the next are for 3D data only
  index_t layer_rows = 0;
  bool is_truncated = false;  // whether the caller accepts that *limit may exceed the bound

  [[nodiscard]] FURROW_HOST_DEVICE index_t rows() const { return bound.rows; }

  // These two read *limit, so only code that runs on the executor may call them.
  [[nodiscard]] FURROW_HOST_DEVICE index_t cols() const {
    return limit == nullptr ? bound.cols : clamp(*limit, 0, bound.cols);
  }
  [[nodiscard]] FURROW_HOST_DEVICE bool has_overflowed() const {
    return *limit > bound.cols && !is_truncated;
  }
};

inline extent extent_of(shape2 shape) { return {shape}; }
inline extent extent_of(shape3 shape) {
  return {stacked(shape), nullptr, shape.layers, shape.rows};
}

// Everything that an engine may ask of its input. It reads the leaves with expr/fetch.cuh, and
// calls the projection with invoke_on_host or invoke_on_device.
template <class Source>
concept source_like = requires(Source const& from) {
  { from.over } -> std::convertible_to<extent>;  // the positions to visit
  { from.shape() } -> std::same_as<shape2>;      // their bound, with a volume's layers stacked
  { from.size() } -> std::same_as<index_t>;      // its rows times its columns
  from.given_shape();  // the user's shape2 or shape3; invalid after merge_rows

  requires is_tuple<decltype(from.leaves)>;  // a Source::leaf_tuple; see expr/leaves.hpp
  from.project;  // the value at (row, col) is project(leaves(row, col)...)

  typename Source::leaf_bytes;  // the bytes that each leaf loads per position; 0 for an index
  Source::bytes_read;           // their sum
  Source::has_layers;           // whether the rows count through the layers of a volume
  Source::has_stencils;         // whether a leaf is a lazy stencil; see engine/map.hpp
  Source::is_counted;           // whether only the executor knows the number of columns
};

// The projection of a view, or of a zip of views, whose members a function gets as its arguments.
struct identity {
  template <class T>
  FURROW_HOST_DEVICE T operator()(T const& value) const {
    return value;
  }
};

// A member of a source is one argument of the user's function, and uses `leaves` consecutive
// leaves. It is either one leaf's value, as here, or `computed`, in expr/projection.hpp.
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

// The special Rank of a counted 1D source. Only the GPU knows its length, so its kernels launch a
// fixed number of blocks, which divide the items among themselves.
inline constexpr int counted_rank = -2;

// Ts are the short names of the leaves, such as T for a plane<T>; see leaf_t.
template <int Rank, class Projection, class... Ts>
struct source {
  using leaf_tuple = tuple<leaf_t<Ts>...>;
  using leaf_bytes = std::integer_sequence<int, leaf_t<Ts>::bytes...>;
  static constexpr int bytes_read = (leaf_t<Ts>::bytes + ... + 0);
  static constexpr int planes_read = (planes_under<leaf_t<Ts>> + ... + 0);
  static constexpr bool has_stencils = (is_stencil<Ts> || ...);
  static constexpr bool has_layers = Rank == 3 || (is_layered<Ts> || ...);
  static constexpr bool is_counted = Rank == counted_rank;
  // The Rank once a projection has been applied, after which engines see only rows and columns.
  static constexpr int in_rows = is_counted ? counted_rank : 2;

  extent over;
  leaf_tuple leaves;
  Projection project;

  [[nodiscard]] FURROW_HOST_DEVICE shape2 shape() const { return over.bound; }
  [[nodiscard]] FURROW_HOST_DEVICE index_t size() const { return shape().rows * shape().cols; }
  [[nodiscard]] FURROW_HOST_DEVICE auto given_shape() const {
    if constexpr (has_layers) {
      return shape3{over.layers, over.layer_rows, over.bound.cols};
    } else {
      return over.bound;
    }
  }
};

template <int Rank, class Projection, class... Ts>
inline constexpr int rank<source<Rank, Projection, Ts...>> = Rank == counted_rank ? 1 : Rank;

// A source that computes nothing. With Ts that are not const, it describes an output for checks.
template <int Rank, class... Ts>
using plain_source = source<Rank, identity, Ts...>;

template <int Rank, class Projection, class... Leaves>
source<Rank, Projection, typename leaf_name<Leaves>::type...> make_source(
    extent over, tuple<Leaves...> const& leaves, Projection const& project) {
  return {over, leaves, project};
}

// The leaves are planes for a shape2, or stacks for a shape3.
template <class Shape = shape2, class... Leaves>
auto source_of_leaves(Shape shape, Leaves const&... leaves) {
  return detail::make_source<shape_rank<Shape>>(extent_of(shape), detail::tuple_of(leaves...),
                                                identity{});
}

// A rect or a cuboid of such a source. The part must not be empty.
template <class Source, class Part>
Source source_of_part(Source const& whole, Part part) {
  return {extent_of(size_of_part(part)),
          detail::map_items(whole.leaves,
                            [&](auto const& each) { return detail::leaf_of_part(each, part); }),
          {}};
}

template <int Rank, class... Ts>
tuple<leaf_member<element_t<Ts>>...> members_of(plain_source<Rank, Ts...> const& /*from*/) {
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

// The types of a source's members: `type` is their tuple, and `element` unwraps a tuple of one.
template <class Source>
struct value_types;

template <int Rank, class... Members, class... Ts>
struct value_types<source<Rank, members<Members...>, Ts...>> {
  using type = tuple<typename Members::value_type...>;
  using element = std::conditional_t<sizeof...(Members) == 1, item_t<0, type>, type>;
};

template <int Rank, class... Ts>
struct value_types<plain_source<Rank, Ts...>>
    : value_types<source<Rank, members<leaf_member<element_t<Ts>>...>>> {};

template <class Source>
inline constexpr bool is_plain = std::is_same_v<decltype(Source::project), identity>;

template <class T>
plain_source<1, T> source_at(T* element) {
  return {{{1, 1}}, detail::tuple_of(plane<T>{element, size_of<T>}), {}};
}

// A source whose members are the indices of the position, one for each dimension.
template <int Rank>
auto index_source(extent over) {
  if constexpr (Rank == 1 || Rank == counted_rank) {
    return plain_source<Rank, col_index>{over, {}, {}};
  } else if constexpr (Rank == 2) {
    return plain_source<2, row_index, col_index>{over, {}, {}};
  } else {
    long_divisor const rows(over.layer_rows);
    return detail::make_source<3>(
        over, detail::tuple_of(layer_index{{}, rows}, layer_row_index{{}, rows}, col_index{}),
        identity{});
  }
}

inline auto index_source(char const* function, shape2 shape) {
  require_shape(function, shape);
  return index_source<2>({shape});
}

inline auto index_source(char const* function, shape3 shape) {
  require_shape(function, shape);
  return index_source<3>(extent_of(shape));
}

auto index_source(char const* function, number auto size) {
  require_size(function, detail::to_index(size));
  return index_source<1>({shape2{1, size}});
}

template <std::size_t... I, class... Leaves>
FURROW_HOST_DEVICE auto leaf_values(
    indexed_tuple<std::index_sequence<I...>, Leaves...> const& leaves, index2 at) {
  return detail::tuple_of(detail::item<I>(leaves)(at.row, at.col)...);
}

[[noreturn]] inline void refuse_input_size(char const* function, shape2 shape) {
  refuse(function, "an input of ", shape, " items is too large for one call");
}

// Whether a leaf has no padding between its rows, so that they can be read as one long row. An
// index leaf never qualifies, since that would change its values.
template <class Leaf>
bool is_dense(Leaf const& leaf, shape2 shape) {
  if constexpr (Leaf::bytes == 0) {
    return false;
  } else if constexpr (is_layered<Leaf>) {
    return leaf.pitch == shape.cols * Leaf::bytes && leaf.gap == 0;
  } else {
    return leaf.pitch == shape.cols * Leaf::bytes;
  }
}

// Returns `over` as a single row if every leaf is dense. The engines are fastest on long rows.
template <class... Tuples>
extent merge_rows(extent over, Tuples... leaves) {
  bool dense = true;
  auto const visit = [&](auto const& leaf) { dense &= detail::is_dense(leaf, over.bound); };
  (detail::for_each_item(leaves, visit), ...);
  if (dense) over.bound = {1, over.bound.rows * over.bound.cols};
  return over;
}

}  // namespace furrow::detail
