// A sink takes (position, value). An engine loads, computes, and hands each value over, and so does
// not know whether it is stored, summed up or dropped. Every sink has
//
//   form                      what it takes of a function's result; see convert.hpp
//   stored_bytes              the sizes of what it stores for a value, by which packets are cut
//   bytes_in_flight           what a thread of the walk loads ahead,
//   elements_each             and how many single elements it takes
//
// On the CPU, take_chunks(sink, pieces, make) covers them by calls of make(flat_run, out), which
// hands the values to out.put() and returns `out`. On the GPU a sink has a `writer`; see
// writer.cuh.
#pragma once

#include <furrow/kernel/convert.hpp>
#include <furrow/kernel/parallel.hpp>
#include <furrow/kernel/tuning.hpp>
#include <furrow/view/detail/source.hpp>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

// Stores a value in a plane, or each of its members in one.
template <class... Ts>
struct plane_sink {
  using form = std::conditional_t<sizeof...(Ts) == 0, as_nothing, as_members<Ts...>>;
  using stored_bytes = std::integer_sequence<int, size_of<Ts>...>;
  static constexpr int bytes_in_flight = tuning::map_bytes_in_flight;
  static constexpr int elements_each = 1;

  tuple<plane<Ts>...> planes;

  FURROW_HOST_DEVICE void put(index2 at, tuple<Ts...> const& members) const {
    put_members(at, members, std::index_sequence_for<Ts...>{});
  }

 private:
  template <std::size_t... I>
  FURROW_HOST_DEVICE void put_members(index2 at, tuple<Ts...> const& members,
                                      std::index_sequence<I...> /*planes*/) const {
    (detail::put(detail::item<I>(planes).address(at.row, at.col), detail::item<I>(members)), ...);
  }
};

template <class... Ts, class Make>
void take_chunks(plane_sink<Ts...> const& sink, chunks const& pieces, Make make) {
  detail::parallel_for(pieces.count(), [&](index_t chunk) { make(pieces[chunk], sink); });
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

template <int Rank, class... Ts>
plane_sink<Ts...> sink_of(plain_source<Rank, Ts...> const& output) {
  return {output.leaves};
}

}  // namespace furrow::detail::inline FURROW_MODE
