// A leaf gives a value for each (row, col). In three dimensions, `row` counts through all layers,
// so an engine that works row by row can ignore them. An engine that works within one layer asks
// each leaf for that layer().
#pragma once

#include <furrow/core/element.hpp>
#include <furrow/core/tuple.hpp>

namespace furrow::detail {

// ---- Leaves in memory

template <class T>
FURROW_ACCESSOR decltype(auto) element_at(T* address) {
  if constexpr (std::is_const_v<T>) {
    return detail::read(*address);
  } else {
    return *address;
  }
}

// Rows that lie `pitch` bytes apart.
template <class T>
struct plane {
  using value_type = std::remove_const_t<T>;
  static constexpr int bytes = size_of<T>;

  T* data;
  index_t pitch;

  [[nodiscard]] FURROW_HOST_DEVICE index_t offset(index_t row) const { return row * pitch; }
  [[nodiscard]] FURROW_HOST_DEVICE T* address(index_t row, index_t col) const {
    return detail::advance_bytes(data, offset(row)) + col;
  }
  FURROW_HOST_DEVICE decltype(auto) operator()(index_t row, index_t col) const {
    return detail::element_at(address(row, col));
  }

  // The same layout at another address.
  template <class U>
  [[nodiscard]] FURROW_HOST_DEVICE plane<U> at(U* first) const {
    return {first, pitch};
  }
};

// Layers of `rows` rows each, which lie `layer_pitch` bytes apart.
template <class T>
struct stack {
  using value_type = std::remove_const_t<T>;
  static constexpr int bytes = size_of<T>;

  T* data;
  index_t pitch;
  index_t layer_pitch;
  long_divisor rows;
  // The extra bytes from one layer to the next, beyond rows * pitch, modulo 2^64.
  std::uint64_t gap = static_cast<std::uint64_t>(layer_pitch) -
                      static_cast<std::uint64_t>(rows.value()) * static_cast<std::uint64_t>(pitch);

  [[nodiscard]] FURROW_HOST_DEVICE index_t offset(index_t row) const {
    return static_cast<index_t>(static_cast<std::uint64_t>(row) *
                                    static_cast<std::uint64_t>(pitch) +
                                static_cast<std::uint64_t>(rows.quotient(row)) * gap);
  }
  [[nodiscard]] FURROW_HOST_DEVICE T* address(index_t row, index_t col) const {
    return detail::advance_bytes(data, offset(row)) + col;
  }
  FURROW_HOST_DEVICE decltype(auto) operator()(index_t row, index_t col) const {
    return detail::element_at(address(row, col));
  }

  [[nodiscard]] FURROW_HOST_DEVICE plane<T> layer(index_t which) const {
    return {detail::advance_bytes(data, which * layer_pitch), pitch};
  }

  template <class U>
  [[nodiscard]] FURROW_HOST_DEVICE stack<U> at(U* first) const {
    return {first, pitch, layer_pitch, rows};
  }
};

// ---- Leaves whose value is the position, which makes f(i) and f(row, col) ordinary projections

struct position_leaf {
  using value_type = index_t;
  static constexpr int bytes = 0;
};

struct row_index : position_leaf {
  FURROW_HOST_DEVICE index_t operator()(index_t row, index_t /*col*/) const { return row; }
};

struct col_index : position_leaf {
  FURROW_HOST_DEVICE index_t operator()(index_t /*row*/, index_t col) const { return col; }
  [[nodiscard]] FURROW_HOST_DEVICE col_index layer(index_t /*which*/) const { return {}; }
};

struct fixed_index : position_leaf {
  index_t value;

  FURROW_HOST_DEVICE index_t operator()(index_t /*row*/, index_t /*col*/) const { return value; }
};

struct layer_index : position_leaf {
  long_divisor rows;

  FURROW_HOST_DEVICE index_t operator()(index_t row, index_t /*col*/) const {
    return rows.quotient(row);
  }
  [[nodiscard]] FURROW_HOST_DEVICE fixed_index layer(index_t which) const { return {{}, which}; }
};

struct layer_row_index : position_leaf {
  long_divisor rows;

  FURROW_HOST_DEVICE index_t operator()(index_t row, index_t /*col*/) const {
    return rows.remainder(row);
  }
  [[nodiscard]] FURROW_HOST_DEVICE row_index layer(index_t /*which*/) const { return {}; }
};

template <class T>
concept index_leaf = std::is_base_of_v<position_leaf, T>;

template <std::size_t... I, class... Items>
FURROW_HOST_DEVICE auto layer_of_each(
    indexed_tuple<std::index_sequence<I...>, Items...> const& items, index_t which) {
  return detail::tuple_of(detail::item<I>(items).layer(which)...);
}

// ---- Traits of leaves

// A leaf may also be a stage, such as a lazy stencil, which cannot be read element by element; see
// expr/stage.hpp.
template <class Leaf>
inline constexpr bool is_stage = false;

// A leaf of an output may be a sink, which writes only its `result`.
template <class Leaf>
inline constexpr bool is_sink = false;

// Whether a leaf makes its source three-dimensional.
template <class Leaf>
inline constexpr bool is_layered = std::is_same_v<Leaf, layer_index>;
template <class T>
inline constexpr bool is_layered<stack<T>> = true;

// ---- Short names. A source's type is part of every kernel's mangled name, so its template
// arguments spell plane<T> as just T. leaf_t expands such a name, and leaf_name shortens a leaf.

template <class T>
using leaf_t =
    std::conditional_t<index_leaf<T> || is_layered<T> || is_stage<T> || is_sink<T>, T, plane<T>>;

template <class Leaf>
struct leaf_name : std::type_identity<Leaf> {};
template <class T>
struct leaf_name<plane<T>> : std::type_identity<T> {};

// The name of a leaf that holds elements of T in Rank dimensions. element_t is the inverse.
template <int Rank, class T>
using memory_name = std::conditional_t<Rank == 3, stack<T>, T>;

template <class Name>
struct named_element : std::remove_const<Name> {};
template <class T>
struct named_element<stack<T>> : std::remove_const<T> {};

template <class Name>
using element_t = typename named_element<Name>::type;

}  // namespace furrow::detail
