// The one form in which the engines see their input: an extent, its leaves, and a projection from
// the leaves to values. Engines fetch from the leaves, and overlap is checked on them.
#pragma once

#include <furrow/core/detail/tuple.hpp>
#include <furrow/view/counted.hpp>
#include <furrow/view/detail/view_of.hpp>
#include <furrow/view/zip.hpp>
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
  static constexpr int bytes = 0;
  FURROW_HOST_DEVICE index_t operator()(index_t row, index_t /*col*/) const { return row; }
};

struct col_index {
  static constexpr int bytes = 0;
  FURROW_HOST_DEVICE index_t operator()(index_t /*row*/, index_t col) const { return col; }
};

// A source names a plane by its element type alone, since its own name is part of every kernel's.
template <class T>
using leaf_t =
    std::conditional_t<std::is_same_v<T, row_index> || std::is_same_v<T, col_index>, T, plane<T>>;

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

// The value at (row, col) is project(leaves(row, col)...).
template <int Rank, class Projection, class... Ts>
struct source {
  using leaf_tuple = tuple<leaf_t<Ts>...>;
  using leaf_bytes = std::integer_sequence<int, leaf_t<Ts>::bytes...>;
  static constexpr int bytes_read = (leaf_t<Ts>::bytes + ... + 0);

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

template <bool Writable, class View>
auto source_of_view(View const& view) {
  if constexpr (is_counted<View>) {
    auto result = detail::source_of_view<Writable>(view.bound);
    result.over.limit = view.total;
    return result;
  } else {
    auto const to_plane = []<class Member>(Member member) {
      using element = typename Member::element_type;
      static_assert(!Writable || !std::is_const_v<element>, "furrow: an output cannot be const");
      using result = plane<std::conditional_t<Writable, element, element const>>;
      if constexpr (rank<Member> == 1) {
        return result{member.data(), member.size() * size_of<element>};
      } else {
        return result{member.data(), member.pitch().count()};
      }
    };
    return detail::unpack(detail::members_of(view), [&](auto... members) {
      return detail::source_of_planes<rank<View>>(detail::shape_of(view), to_plane(members)...);
    });
  }
}

template <class Ex, class View>
constexpr void require_space() {
  constexpr bool matches = std::is_same_v<typename View::space, typename Ex::space>;
  if constexpr (std::is_same_v<Ex, gpu>) {
    static_assert(matches, "furrow: fw::gpu was given host memory; fw::upload it first");
  } else {
    static_assert(matches, "furrow: fw::cpu was given device memory; fw::download it first");
  }
}

template <class Ex, class In>
auto input_source(In const& in) {
  detail::require_space<Ex, view_t<In const>>();
  return detail::source_of_view<false>(detail::view_of(in));
}

// In any space.
template <class Out>
auto writable_source(Out&& out) {
  static_assert(!is_counted<view_t<Out>>, "furrow: a counted view is an input, never an output");
  return detail::source_of_view<true>(detail::lasting_view_of(std::forward<Out>(out)));
}

template <class Ex, class Out>
auto output_source(Out&& out) {
  detail::require_space<Ex, view_t<Out>>();
  return detail::writable_source(std::forward<Out>(out));
}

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
