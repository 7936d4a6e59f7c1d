// A source is the one form in which the engines see their input, be it a view, a zip or a lazy map.
// It has an extent, leaves that give a value at each position, and a projection that combines those
// values. Engines load from the leaves, and overlap with an output is checked on the leaves.
#pragma once

#include <furrow/core/leaves.hpp>
#include <furrow/core/zip.hpp>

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

FURROW_HOST_DEVICE inline extent extent_of(shape2 shape) { return {shape}; }
FURROW_HOST_DEVICE inline extent extent_of(shape3 shape) {
  return {stacked(shape), nullptr, shape.layers, shape.rows};
}

// The projection of a view, or of a zip of views, whose members a function gets as its arguments.
struct identity {
  template <class T>
  FURROW_HOST_DEVICE T operator()(T const& value) const {
    return value;
  }
};

// The projection of `fill`.
template <class T>
struct constant {
  T value;
  template <class... Indices>
  FURROW_HOST_DEVICE T const& operator()(Indices... /*at*/) const {
    return value;
  }
};

template <class T>
constant(T) -> constant<T>;

// Returns its arguments as a tuple, which is the value of a zipped output.
struct gather_members {
  template <class... Ts>
  FURROW_HOST_DEVICE tuple<Ts...> operator()(Ts const&... values) const {
    return detail::tuple_of(values...);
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
  static constexpr int planes_read = ((leaf_t<Ts>::bytes == 0 ? 0 : 1) + ... + 0);
  static constexpr bool has_stages = (is_stage<Ts> || ...);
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

}  // namespace furrow::detail
