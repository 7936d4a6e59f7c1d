// A sink takes (position, value). An engine loads, computes, and hands each value over, and so does
// not know whether it is stored, summed up or dropped. Every sink has
//
//   form                      what it takes of a function's result; see convert.hpp
//   stored_bytes              the sizes of what it stores for a value, by which packets are cut
//   bytes_in_flight           what a thread of the walk loads ahead,
//   elements_each             and how many single elements it takes
//   is_exact                  on the CPU, whether the order of the values makes no difference
//   layer(which)              in three dimensions, the sink for the positions within one layer
//
// On the CPU, each run of positions gets its own out = sink.start(), and hands its values to
// out.put(). A sink that combines values also has out.merge(a later one) and sink.finish(out). On
// the GPU a sink has a `writer`; see writer.cuh.
#pragma once

#include <cstddef>
#include <furrow/kernel/convert.hpp>
#include <furrow/kernel/parallel.hpp>
#include <furrow/kernel/tuning.hpp>
#include <furrow/view/detail/source.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace furrow::detail::inline FURROW_MODE {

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

// Covers `pieces` by calls of make(flat_run, out), which returns `out`.
template <class... Ts, class Make>
void take_chunks(plane_sink<Ts...> const& sink, chunks const& pieces, Make make) {
  detail::parallel_for(pieces.count(), [&](index_t chunk) { make(pieces[chunk], sink); });
}

// Halves a run of positions until it is short, so that rounding errors grow only logarithmically.
template <class Sink, class Make>
auto take_in_pairs(Sink const& sink, flat_run part, Make const& make) -> decltype(sink.start()) {
  if (Sink::is_exact || part.count <= tuning::serial_sum_elements) return make(part, sink.start());
  index_t const half = round_up(part.count / 2, tuning::serial_sum_elements);
  auto out = detail::take_in_pairs(sink, {part.first, half}, make);
  out.merge(detail::take_in_pairs(sink, {part.first + half, part.count - half}, make));
  return out;
}

// Each chunk on its own, then the chunks in pairs.
template <class Sink, class Make>
void take_chunks(Sink const& sink, chunks const& pieces, Make make) {
  std::vector outs(static_cast<std::size_t>(greater<index_t>(pieces.count(), 1)), sink.start());
  detail::parallel_for(pieces.count(), [&](index_t chunk) {
    outs[static_cast<std::size_t>(chunk)] = detail::take_in_pairs(sink, pieces[chunk], make);
  });
  for (std::size_t apart = 1; apart < outs.size(); apart *= 2) {
    for (std::size_t i = 0; i + apart < outs.size(); i += 2 * apart) outs[i].merge(outs[i + apart]);
  }
  sink.finish(outs.front());
}

// Calls make(out, row, first col, last col) for each run of `over`, which returns `out`. That goes
// by value, or every byte stored might change it, and no loop would keep it in registers.
template <class Sink, class Make>
void take_runs(Sink const& sink, extent over, Make make) {
  chunks const pieces(over);
  take_chunks(sink, pieces, [&](flat_run part, auto out) {
    pieces.for_each_run(
        part, [&](index_t row, index_t first, index_t last) { out = make(out, row, first, last); });
    return out;
  });
}

// For a function that is called for its effects.
using discard_sink = plane_sink<>;

}  // namespace furrow::detail::inline FURROW_MODE
