// What an engine may ask of a source, which core/source.hpp defines, and how the host builds one.
#pragma once

#include <furrow/core/overlap.hpp>
#include <furrow/core/source.hpp>
#include <furrow/expr/view_of.hpp>

namespace furrow::detail {

// The leaf for `shape` at `data`, with all rows `pitch` bytes apart, across layers too.
template <class T>
plane<T> rows_at(T* data, shape2 /*shape*/, index_t pitch) {
  return {data, pitch};
}

template <class T>
stack<T> rows_at(T* data, shape3 shape, index_t pitch) {
  return {data, pitch, shape.layers == 0 ? 0 : shape.rows * pitch, long_divisor(shape.rows)};
}

// The leaf for a part of `whole`. The part must not be empty.
template <class T>
plane<T> leaf_of_part(plane<T> const& whole, rect part) {
  return whole.at(whole.address(part.row, part.col));
}

template <class T>
stack<T> leaf_of_part(stack<T> const& whole, cuboid part) {
  return {whole.layer(part.layer).address(part.row, part.col), whole.pitch, whole.layer_pitch,
          long_divisor(part.rows)};
}

// Whether column `col` of every row lies at a multiple of `bytes`.
template <class T>
bool is_aligned(stack<T> const& rows, index_t col, int bytes) {
  return misalignment(rows.data + col, bytes) == 0 && rows.pitch % bytes == 0 &&
         rows.layer_pitch % bytes == 0;
}

// The read-only leaf of the same memory as an output's leaf.
template <class Leaf>
auto as_input(Leaf const& written) {
  return written.template at<typename Leaf::value_type const>(written.data);
}

// Calls visit(stage) for each stage among the leaves of a source.
template <class Source, class Visit>
void for_each_stage(Source const& from, [[maybe_unused]] Visit visit) {
  detail::for_each_item(from.leaves, [&]<class Leaf>(Leaf const& leaf) {
    if constexpr (is_stage<Leaf>) visit(*leaf);
  });
}

// The bytes that a leaf of that shape covers.
template <class Leaf, class Shape>
byte_block bytes_under(Leaf const& of, Shape shape) {
  if constexpr (is_sink<Leaf>) {
    // An element size of 0 matches no input, so no kind of sharing is allowed.
    constexpr index_t bytes = sizeof *of.result;
    return {static_cast<index_t>(address_of(of.result)), 1, bytes, bytes, 0};
  } else if constexpr (Leaf::bytes == 0) {
    return {};
  } else if constexpr (is_layered<Leaf>) {
    byte_block block = bytes_under(of.layer(0), face(shape));
    block.layers = shape.layers;
    block.layer_pitch = of.layer_pitch;
    return block;
  } else {
    return {static_cast<index_t>(address_of(of.data)), shape.rows, shape.cols * Leaf::bytes,
            of.pitch, Leaf::bytes};
  }
}

// Everything that an engine may ask of its input. It reads the leaves with expr/fetch.cuh, and
// calls the projection with invoke_on_host or invoke_on_device.
template <class Source>
concept source_like = requires(Source const& from) {
  { from.over } -> std::convertible_to<extent>;  // the positions to visit
  { from.shape() } -> std::same_as<shape2>;      // their bound, with a volume's layers stacked
  { from.size() } -> std::same_as<index_t>;      // its rows times its columns
  from.given_shape();  // the user's shape2 or shape3; invalid after merge_rows

  requires is_tuple<decltype(from.leaves)>;  // a Source::leaf_tuple; see core/leaves.hpp
  from.project;  // the value at (row, col) is project(leaves(row, col)...)

  typename Source::leaf_bytes;  // the bytes that each leaf loads per position; 0 for an index
  Source::bytes_read;           // their sum
  Source::has_layers;           // whether the rows count through the layers of a volume
  Source::has_stages;           // whether a leaf is a stage; see engine/map.hpp
  Source::is_counted;           // whether only the executor knows the number of columns
};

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
