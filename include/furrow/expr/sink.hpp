// A sink receives a value for each position. An engine loads, computes and passes each value on,
// without knowing whether the sink stores it, combines it with others, or drops it.
#pragma once

#include <furrow/core/convert.hpp>
#include <furrow/expr/source.hpp>
#include <vector>

namespace furrow::detail::tuning {
// Bytes of loads that each thread must have in flight to saturate the memory bandwidth. A kernel
// that only reads needs twice as many as a map, which also stores.
inline constexpr int map_bytes_in_flight = 32;
inline constexpr int reduce_bytes_in_flight = 64;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A position `at` is (row, column), with the rows of a volume counted through all its layers. The
// walk may merge dense rows into one, so only at.row * columns + at.col, the position in row-major
// order, is the same in every engine. After layer(), `at` counts from the start of that layer.
//
// What every sink has. To run on the CPU it must also be a host_sink, and to run on the GPU it
// needs a writer; see expr/writer.cuh. Two more members are needed only in some cases:
//
//   layer(which)  For a stencil over 3D data: the sink whose row 0 is the first row of that layer.
//   planes        If it stores at a value's position: its leaves, which merge_rows must check.
template <class Sink>
concept sink_like = requires {
  typename Sink::form;          // converts a function's result to its value; see core/convert.hpp
  typename Sink::stored_bytes;  // an integer_sequence: the element size of each plane it stores to
  Sink::bytes_in_flight;        // the bytes that a thread loads before it uses the first
  Sink::elements_each;          // elements per thread where the data is too small for packets
};

template <class Sink>
using sink_value = std::conditional_t<std::is_void_v<typename Sink::form::type>, tuple<>,
                                      typename Sink::form::type>;

// A sink for the CPU's parallel loop. Each chunk of positions goes to an accumulator of its own,
// which is a small object that the loop copies freely.
template <class Sink, class Accumulator = decltype(std::declval<Sink const&>().start())>
concept host_sink = sink_like<Sink> && requires(Sink const& sink, Accumulator out, index2 at,
                                                sink_value<Sink> const& value) {
  sink.start();                // returns an empty accumulator
  typename Accumulator::form;  // the sink's form
  out.put(at, value);          // receives the values of a chunk, in row-major order
  out.merge(out);              // appends the accumulator of the positions that follow
  sink.finish(out);            // writes the result, given all accumulators merged into one
  Sink::is_exact;              // false if merging rounds; the loop then sums pairwise
};

// Stores each member of a value in a plane or a stack of its own. Ts name those as in a source.
template <class... Ts>
struct plane_sink {
  using form = std::conditional_t<sizeof...(Ts) == 0, as_nothing, as_members<element_t<Ts>...>>;
  using stored_bytes = std::integer_sequence<int, size_of<element_t<Ts>>...>;
  static constexpr int bytes_in_flight = tuning::map_bytes_in_flight;
  static constexpr int elements_each = 1;
  static constexpr bool is_exact = true;

  tuple<leaf_t<Ts>...> planes;

  [[nodiscard]] plane_sink start() const { return *this; }  // it is its own accumulator
  void merge(plane_sink const& /*later*/) const {}
  void finish(plane_sink const& /*all*/) const {}

  template <std::size_t... I>
  FURROW_HOST_DEVICE void put(
      index2 at, indexed_tuple<std::index_sequence<I...>, element_t<Ts>...> const& members) const {
    (detail::put(detail::item<I>(planes).address(at.row, at.col), detail::item<I>(members)), ...);
  }

  [[nodiscard]] FURROW_HOST_DEVICE plane_sink<element_t<Ts>...> layer(index_t which) const {
    return {detail::layer_of_each(planes, which)};
  }
};

// For a function that is called only for its side effects.
using discard_sink = plane_sink<>;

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

// The accumulator of a joined_sink.
template <class... Outs>
struct joined_accumulator {
  using form = as_each<typename Outs::form...>;

  tuple<Outs...> each;

  void put(index2 at, typename form::type const& value) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (detail::item<I>(each).put(at, detail::item<I>(value)), ...);
    }(std::index_sequence_for<Outs...>{});
  }

  void merge(joined_accumulator const& later) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (detail::item<I>(each).merge(detail::item<I>(later.each)), ...);
    }(std::index_sequence_for<Outs...>{});
  }
};

// The sink of a zipped output that is not all planes. Each member of a value goes to its own sink.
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
      return joined_accumulator<decltype(sinks.start())...>{detail::tuple_of(sinks.start()...)};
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

// The sink for a checked output, whose leaves are memory or are sinks themselves.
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
