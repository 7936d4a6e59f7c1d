// A sink takes a value for each position. An engine loads, computes and hands over, without knowing
// whether the value is then stored, combined with others, or dropped.
#pragma once

#include <cstddef>
#include <furrow/core/convert.hpp>
#include <furrow/core/index.hpp>
#include <furrow/expr/source.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace furrow::detail::tuning {
// What a thread must have in flight to saturate the memory.
inline constexpr int map_bytes_in_flight = 32;
// Reading alone needs twice the bytes in flight that a map does.
inline constexpr int reduce_bytes_in_flight = 64;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// What every sink has. On the GPU it also needs a `writer`; see writer.cuh. A stencil of a batch
// calls layer(which) too, for the sink of the positions within one layer.
template <class Sink>
concept sink_like = requires {
  typename Sink::form;          // converts a function's result to the value; see core/convert.hpp
  typename Sink::stored_bytes;  // the bytes that it stores for a value, in each of its planes
  Sink::bytes_in_flight;        // how many bytes a thread of the walk loads ahead
  Sink::elements_each;          // how many elements a thread takes where packets do not fit
};

// The value that a sink takes.
template <class Sink>
using sink_value = std::conditional_t<std::is_void_v<typename Sink::form::type>, tuple<>,
                                      typename Sink::form::type>;

// A sink for the CPU's parallel loop. Each chunk of positions has an accumulator of its own.
template <class Sink, class Accumulator = decltype(std::declval<Sink const&>().start())>
concept host_sink = sink_like<Sink> && requires(Sink const& sink, Accumulator out, index2 at,
                                                sink_value<Sink> const& value) {
  out.put(at, value);
  out.merge(out);    // takes in the accumulator of a later chunk
  sink.finish(out);  // gets all of them merged
  Sink::is_exact;    // whether the order of the values makes no difference to the result
};

template <std::size_t... I, class... Items>
FURROW_HOST_DEVICE auto layer_of_each(
    indexed_tuple<std::index_sequence<I...>, Items...> const& items, index_t which) {
  return detail::tuple_of(detail::item<I>(items).layer(which)...);
}

// Stores a value in a plane or a stack, or each of its members in one. Ts name them as in a source.
template <class... Ts>
struct plane_sink {
  using form = std::conditional_t<sizeof...(Ts) == 0, as_nothing, as_members<element_t<Ts>...>>;
  using stored_bytes = std::integer_sequence<int, size_of<element_t<Ts>>...>;
  static constexpr int bytes_in_flight = tuning::map_bytes_in_flight;
  static constexpr int elements_each = 1;
  static constexpr bool is_exact = true;

  tuple<leaf_t<Ts>...> planes;

  [[nodiscard]] plane_sink start() const { return *this; }
  void merge(plane_sink const& /*later*/) const {}
  void finish(plane_sink const& /*all*/) const {}

  FURROW_HOST_DEVICE void put(index2 at, tuple<element_t<Ts>...> const& members) const {
    put_members(at, members, std::index_sequence_for<Ts...>{});
  }

  [[nodiscard]] FURROW_HOST_DEVICE plane_sink<element_t<Ts>...> layer(index_t which) const {
    return {detail::layer_of_each(planes, which)};
  }

 private:
  template <std::size_t... I>
  FURROW_HOST_DEVICE void put_members(index2 at, tuple<element_t<Ts>...> const& members,
                                      std::index_sequence<I...> /*planes*/) const {
    (detail::put(detail::item<I>(planes).address(at.row, at.col), detail::item<I>(members)), ...);
  }
};

template <class... Leaves>
plane_sink<typename leaf_name<Leaves>::type...> sink_into(tuple<Leaves...> const& planes) {
  return {planes};
}

// The planes that a sink stores to.
template <class Sink>
auto planes_of(Sink const& sink) {
  if constexpr (requires { sink.planes; }) {
    return sink.planes;
  } else if constexpr (requires { sink.each; }) {
    return detail::unpack(sink.each,
                          [](auto const&... each) { return detail::concat(planes_of(each)...); });
  } else {
    return tuple<>{};
  }
}

// For a function that is called for its effects.
using discard_sink = plane_sink<>;

// The sink of a zipped output that is not all planes: each member of a value goes to its own.

// The CPU's side of it.
template <class... Outs>
struct joined_out {
  using form = as_each<typename Outs::form...>;

  tuple<Outs...> each;

  void put(index2 at, typename form::type const& value) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (detail::item<I>(each).put(at, detail::item<I>(value)), ...);
    }(std::index_sequence_for<Outs...>{});
  }

  void merge(joined_out const& later) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (detail::item<I>(each).merge(detail::item<I>(later.each)), ...);
    }(std::index_sequence_for<Outs...>{});
  }
};

template <class... Sinks>
struct joined_sink {
  using form = as_each<typename Sinks::form...>;
  using stored_bytes = typename joined_sequence<typename Sinks::stored_bytes...>::type;
  static constexpr int bytes_in_flight = max(Sinks::bytes_in_flight...);
  static constexpr int elements_each = min(Sinks::elements_each...);
  static constexpr bool is_exact = (Sinks::is_exact && ...);

  tuple<Sinks...> each;

  [[nodiscard]] auto start() const {
    return detail::unpack(each, [](Sinks const&... sinks) {
      return joined_out<decltype(sinks.start())...>{detail::tuple_of(sinks.start()...)};
    });
  }

  [[nodiscard]] FURROW_HOST_DEVICE auto layer(index_t which) const {
    return joined_sink<decltype(std::declval<Sinks const&>().layer(0))...>{
        detail::layer_of_each(each, which)};
  }

  template <class All>
  void finish(All const& all) const {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (detail::item<I>(each).finish(detail::item<I>(all.each)), ...);
    }(std::index_sequence_for<Sinks...>{});
  }
};

template <class Leaf>
auto sink_of_leaf(Leaf const& leaf) {
  if constexpr (is_sink<Leaf>) {
    return leaf;
  } else {
    return detail::sink_into(detail::tuple_of(leaf));
  }
}

template <int Rank, class... Ts>
auto sink_of(plain_source<Rank, Ts...> const& output) {
  if constexpr (!(is_sink<Ts> || ...)) {
    return plane_sink<Ts...>{output.leaves};
  } else if constexpr (sizeof...(Ts) == 1) {
    return detail::item<0>(output.leaves);
  } else {
    return detail::unpack(output.leaves, [](auto const&... leaves) {
      return joined_sink<decltype(detail::sink_of_leaf(leaves))...>{
          detail::tuple_of(detail::sink_of_leaf(leaves)...)};
    });
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
