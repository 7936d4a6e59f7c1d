// Reads a source's leaves in device code, and projects what was read.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/block/packet.cuh>
#include <furrow/expr/projection.hpp>
#include <furrow/expr/source.hpp>
#include <type_traits>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

// A cursor is a leaf from some place in a row onwards: a pointer, or the run of an index.
template <int Step>
struct index_run {
  index_t first;
  int skipped = 0;  // apart, so that the packets of a batch share the registers of `first`

  __device__ index_t operator[](int i) const { return first + (skipped + i) * Step; }
};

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

// A cursor for a loop. The empty asm hides where the offset came from: to save a register, the
// compiler would work it out again before every load, which adds half to a short kernel.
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

// fetch<Length>(from, offset)[i] is from[offset + i], loaded ahead unless it is too large to hold.
template <int Length, class T>
__device__ auto fetch(T const* from, int offset) {
  if constexpr (Length * size_of < T >> tuning::max_packet_bytes) {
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

// Member K of a lazy source, over cursors or fetched packets of its leaves.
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

// f applied to element `i` of each cursor or fetched packet.
template <class Form, class F, std::size_t... I, class... Packets>
__device__ __forceinline__ typename Form::type invoke_at(
    F const& f, indexed_tuple<std::index_sequence<I...>, Packets...> const& fetched,
    [[maybe_unused]] int i) {
  return detail::invoke_on_device<Form>(f, detail::item<I>(fetched)[i]...);
}

}  // namespace furrow::detail::inline FURROW_MODE
