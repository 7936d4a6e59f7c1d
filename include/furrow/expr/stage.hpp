// A stage is a lazy image that cannot be read element by element: a stencil, a filter, a repeat, or
// a map of one of those. It is an operation and the leaves that it reads, which may be stages too.
//
// Stages are immutable and live on the host's heap, and a lazy view holds a shared pointer to its
// own. So a pipeline is a graph, whose size does not depend on how many readers a stage has.
// engine/chain/ evaluates it.
//
// An operation is typed by the pixels that it reads, and not by where they come from. It has:
//
//   value_type   The type of its results. It is void for the last one, where the sink decides.
//   input()      The source that it reads, with a plane in place of each stage. The engine points
//                those at the stages' results.
//   shape()      That of its results.
#pragma once

#include <algorithm>
#include <furrow/expr/projection.hpp>
#include <furrow/runtime/owners.hpp>
#include <vector>

namespace furrow::detail {

// What the checks of a call ask about a stage, gathered from it and from all stages before it.
struct stage_record {
  std::uint64_t serial = next_serial();
  std::vector<memory_block*> arrays;
  std::vector<capture_mark const*> captured;  // the samplers and appenders in its functions
  std::vector<byte_block> read_around;        // the memory that no output may overlap
  std::vector<byte_block> read_in_place;      // the memory that only maps read
  bool reads_band = false;  // whether a stencil of a band's sampler leads here, with no other after
};

template <class Op, class... Inputs>
struct stage : stage_record {
  Op op;
  tuple<Inputs...> inputs;  // one for each leaf of op.input()
};

// A stage as a leaf of a source. Only the host copies one, but sources are host and device types.
template <class Op, class... Inputs>
class stage_leaf {
 public:
  using value_type = typename Op::value_type;
  static constexpr int bytes = 0;

  explicit stage_leaf(std::shared_ptr<stage<Op, Inputs...> const> made) : stage_(std::move(made)) {}
  // NOLINTBEGIN(modernize-use-equals-default): a defaulted function ignores FURROW_EITHER_SIDE
  FURROW_EITHER_SIDE
  FURROW_HOST_DEVICE stage_leaf(stage_leaf const& other) : stage_(other.stage_) {}
  FURROW_EITHER_SIDE
  FURROW_HOST_DEVICE ~stage_leaf() {}
  stage_leaf& operator=(stage_leaf const&) = default;

  stage<Op, Inputs...> const& operator*() const { return *stage_.pointer; }
  stage<Op, Inputs...> const* operator->() const { return stage_.pointer.get(); }

 private:
  // nvcc would compile the defaulted functions of a bare shared_ptr for the device too, and warn.
  struct on_host {
    std::shared_ptr<stage<Op, Inputs...> const> pointer;

    explicit on_host(decltype(pointer) made) : pointer(std::move(made)) {}
    on_host(on_host const& other) : pointer(other.pointer) {}
    ~on_host() {}
    on_host& operator=(on_host const&) = default;
  };
  // NOLINTEND(modernize-use-equals-default)

  on_host stage_;
};

template <class Op>
inline constexpr int stage_rank = shape_rank<decltype(std::declval<Op const&>().shape())>;

template <class Op, class... Inputs>
inline constexpr bool is_stage<stage_leaf<Op, Inputs...>> = true;
template <class Op, class... Inputs>
inline constexpr bool is_layered<stage_leaf<Op, Inputs...>> = stage_rank<Op> == 3;

// The same source with a plane or a stack, as yet at no address, in place of each stage.
template <int Rank, class Projection, class... Ts>
auto with_planes(source<Rank, Projection, Ts...> const& from) {
  auto const plane_for = [&]<class Leaf>(Leaf const& leaf) {
    if constexpr (is_stage<Leaf>) {
      return detail::rows_at<typename Leaf::value_type const>(nullptr, from.given_shape(), 0);
    } else {
      return leaf;
    }
  };
  return detail::make_source<Rank>(from.over, detail::map_items(from.leaves, plane_for),
                                   from.project);
}

// The values of a source, as Ts.
template <class T, class Source>
struct map_op {
  using value_type = T;

  Source from;

  [[nodiscard]] Source& input() { return from; }
  [[nodiscard]] Source const& input() const { return from; }
  [[nodiscard]] auto shape() const { return from.given_shape(); }
};

// The `part` of an image in which each pixel of `from` stands `factors` times along each axis.
template <class T, int Rank>
struct repeat_op {
  using value_type = T;

  plain_source<Rank, memory_name<Rank, T const>> from;
  shape_t<Rank> factors;
  part_t<Rank> part;

  [[nodiscard]] auto& input() { return from; }
  [[nodiscard]] auto const& input() const { return from; }
  [[nodiscard]] shape_t<Rank> shape() const { return size_of_part(part); }
};

template <class Op>
inline constexpr bool is_map_op = false;
template <class T, class Source>
inline constexpr bool is_map_op<map_op<T, Source>> = true;

template <class Op>
concept window_op = requires(Op const& op) { op.image; };

template <class T>
void add_new(std::vector<T>& all, std::span<T const> more) {
  for (T const& each : more) {
    if (std::find(all.begin(), all.end(), each) == all.end()) all.push_back(each);
  }
}

// Adds what an operation inherits from one of its leaves. `in_place` says that it is a map.
FURROW_OUTLINED inline void add_input(stage_record& to, stage_record const& input, bool in_place) {
  add_new<memory_block*>(to.arrays, input.arrays);
  add_new<capture_mark const*>(to.captured, input.captured);
  add_new<byte_block>(to.read_around, input.read_around);
  add_new<byte_block>(in_place ? to.read_in_place : to.read_around, input.read_in_place);
  to.reads_band |= input.reads_band;
}

// `arrays` are those behind the leaves in memory. Stages with one `serial` are computed only once.
template <class Op, class... Inputs>
auto make_stage(Op const& op, tuple<Inputs...> const& inputs, std::span<memory_block* const> arrays,
                std::uint64_t serial = next_serial()) {
  static_assert(is_element<typename Op::value_type> && !std::is_const_v<typename Op::value_type>,
                "furrow: a lazy view's type must be trivially copyable, and not const");
  auto const made = std::make_shared<stage<Op, Inputs...>>(
      stage<Op, Inputs...>{{serial, {}, {}, {}, {}}, op, inputs});
  add_new(made->arrays, arrays);
  detail::for_each_item(inputs, [&]<class Leaf>(Leaf const& leaf) {
    if constexpr (is_stage<Leaf>) {
      add_input(*made, *leaf, is_map_op<Op>);
    } else {
      byte_block const read = detail::bytes_under(leaf, op.input().given_shape());
      add_new<byte_block>(is_map_op<Op> ? made->read_in_place : made->read_around, {&read, 1});
    }
  });
  detail::for_each_mark(made->op, [&](capture_mark const& mark) {
    add_new(made->arrays, arrays_after(mark));
    made->captured.push_back(&mark);
  });
  if constexpr (window_op<Op>) made->reads_band = op.image.limit.applies();
  return stage_leaf<Op, Inputs...>(made);
}

// The stage whose values are project(leaves...).
template <class T, class Leaves, class Projection>
auto map_stage(extent over, Leaves const& leaves, Projection const& project,
               std::span<memory_block* const> arrays, std::uint64_t serial = next_serial()) {
  auto const from = detail::with_planes(detail::make_source<2>(over, leaves, project));
  return detail::make_stage(map_op<T, std::remove_const_t<decltype(from)>>{from}, leaves, arrays,
                            serial);
}

// Member K of a source as a single leaf: the leaf that it is, or the stage of its lazy map.
template <std::size_t K, int Rank, class... Members, class... Ts>
auto member_as_leaf(source<Rank, members<Members...>, Ts...> const& from) {
  using member = item_t<K, tuple<Members...>>;
  constexpr std::size_t first = first_leaf_of<K, Members...>;
  if constexpr (is_composite<member>) {
    member const& map = detail::item<K>(from.project.each);
    return [&]<std::size_t... I>(std::index_sequence<I...> /*leaves*/) {
      return detail::map_stage<typename member::value_type>(
          from.over, detail::tuple_of(detail::item<first + I>(from.leaves)...), map, {},
          map.serial);
    }(std::make_index_sequence<member::leaves>{});
  } else {
    return detail::item<first>(from.leaves);
  }
}

// A leaf for each member, which is how a stencil or a repeat reads a source.
template <class Source>
auto members_as_leaves(Source const& from) {
  if constexpr (is_plain<Source>) {
    return from.leaves;
  } else {
    return [&]<std::size_t... K>(std::index_sequence<K...> /*members*/) {
      return detail::tuple_of(detail::member_as_leaf<K>(from)...);
    }(typename value_types<Source>::type::indices{});
  }
}

// The source that such an operation holds: a plane for each of those leaves.
template <class Source, class... Leaves>
auto planes_like(Source const& from, tuple<Leaves...> const& leaves) {
  return detail::with_planes(detail::make_source<rank<Source>>(from.over, leaves, identity{}));
}

}  // namespace furrow::detail
