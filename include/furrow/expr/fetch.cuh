// How a kernel reads a source: it takes a cursor into each leaf, fetches a packet from each cursor,
// and invokes the projection on each element. A cursor is a leaf from some column of a row onwards,
// indexed like a pointer. Fetching is a separate step so that many loads can be in flight at once.
#pragma once

#include <furrow/block/packet.cuh>
#include <furrow/expr/projection.hpp>

namespace furrow::detail::inline FURROW_MODE {

template <class Leaf>
__device__ auto cursor(Leaf const& of, index_t row, index_t col) {
  if constexpr (index_leaf<Leaf>) {
    return index_run<(std::is_same_v<Leaf, col_index> ? 1 : 0)>{of(row, col)};
  } else {
    return of.address(row, col);
  }
}

template <std::size_t... I, class... Leaves>
__device__ auto cursors(indexed_tuple<std::index_sequence<I...>, Leaves...> const& of,
                        [[maybe_unused]] index_t row, [[maybe_unused]] index_t col) {
  return detail::tuple_of(detail::cursor(detail::item<I>(of), row, col)...);
}

// A cursor for use in a loop. The empty asm is an optimisation barrier: to save a register, the
// compiler would recompute the offset before every load, which adds half to a short kernel.
template <class Leaf>
__device__ auto loop_cursor(Leaf const& of, index2 at) {
  if constexpr (Leaf::bytes == 0) {
    return detail::cursor(of, at.row, at.col);
  } else {
    index_t offset = of.offset(at.row) + at.col * Leaf::bytes;
    asm("" : "+l"(offset));
    return detail::advance_bytes(of.data, offset);
  }
}

template <std::size_t... I, class... Leaves>
__device__ auto loop_cursors(indexed_tuple<std::index_sequence<I...>, Leaves...> const& of,
                             [[maybe_unused]] index2 at) {
  return detail::tuple_of(detail::loop_cursor(detail::item<I>(of), at)...);
}

// fetch<Length>(from, offset)[i] is from[offset + i]. It is loaded now if it fits in registers.
template <int Length, class T>
__device__ auto fetch(T const* from, int offset) {
  if constexpr (tuning::max_packet_bytes < Length * size_of<T>) {
    return from + offset;
  } else {
    packet<T, Length> loaded;
    loaded.load(from + offset);
    return loaded;
  }
}

template <int Length, int Step>
__device__ index_run<Step> fetch(index_run<Step> from, int offset) {
  return {from.first, from.skipped + offset};
}

template <int Length, std::size_t... I, class... Cursors>
__device__ auto fetch_all(indexed_tuple<std::index_sequence<I...>, Cursors...> const& from,
                          [[maybe_unused]] int offset) {
  return detail::tuple_of(detail::fetch<Length>(detail::item<I>(from), offset)...);
}

// A cursor that computes member K of a lazy source from its leaves' cursors or fetched packets.
template <std::size_t K, class Members, class Fetched>
struct member_run {
  Members const& each;
  Fetched fetched;

  __device__ __forceinline__ auto operator[](int i) const {
    return at(i, typename Fetched::indices{});
  }

 private:
  template <std::size_t... I>
  __device__ __forceinline__ auto at(int i, std::index_sequence<I...> /*leaves*/) const {
    return detail::member_on_device<K>(each, detail::tuple_of(detail::item<I>(fetched)[i]...));
  }
};

template <std::size_t K, class Members, class Fetched>
__device__ __forceinline__ member_run<K, Members, Fetched> member_cursor(Members const& each,
                                                                         Fetched const& fetched) {
  return {each, fetched};
}

}  // namespace furrow::detail::inline FURROW_MODE
