// Brings a warp's items to shared memory: by copies, or if they are lazy through its registers.
// Each way takes the leaves I... that are staged, and returns which places hold an item.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/compact/detail/warp_slots.cuh>
#include <furrow/kernel/async_copy.cuh>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

// The common case: the items are one aligned run.
template <int Items, class T>
__device__ void copy_run(T* to, T const* from) {
  constexpr int vectors = Items * size_of<T> / vector_bytes;
  auto* const shared = reinterpret_cast<uint4*>(to) + lane_id();
  auto const* const global = reinterpret_cast<uint4 const*>(from) + lane_id();
#pragma unroll
  for (int first = 0; first < vectors; first += warp_size) {
    if (first + warp_size <= vectors || first + lane_id() < vectors) {
      async_copy_word<vector_bytes, true>(shared + first, global + first);
    }
  }
}

template <int Length, class T>
__device__ void copy_places(T* to, T const* from, unsigned places) {
  if (places == 0) return;
#pragma unroll
  for (int i = 0; i < Length; ++i) {
    if ((places >> i & 1U) != 0) detail::async_copy_element(to + i, from + i);
  }
}

// Each slot on its own, from `leaves`. A loop, since the copies overlap without unrolling.
template <class Slots, class Leaves, std::size_t... I>
__device__ __forceinline__ auto copy_slots(Slots const& share, Leaves const& leaves,
                                           std::index_sequence<I...> /*staged*/) {
  using source = typename Slots::source_type;
  constexpr unsigned full = Slots::masks::full;
  auto present = Slots::masks::all();
#pragma unroll 1
  for (int j = 0; j < Slots::depth; ++j) {
    index2 const at = share.slot_position(share.slot(j), leaves);
    unsigned const places = share.occupied(at);
    if (places == full) {
      (detail::async_copy_packet<Slots::length, true>(
           share.template slot_cursor<I>(j),
           detail::item<own_leaf<source, I>>(leaves).address(at.row, at.col)),
       ...);
    } else {
      (detail::copy_places<Slots::length>(
           share.template slot_cursor<I>(j),
           detail::item<own_leaf<source, I>>(leaves).address(at.row, at.col), places),
       ...);
      present.flip(j, full ^ places);
    }
  }
  return present;
}

// A leaf that is right for the rows of one layer, and spares each the division that finds it.
template <class Leaf>
__device__ auto around_layer(Leaf const& leaf, [[maybe_unused]] index_t layer) {
  if constexpr (Leaf::bytes == 0) {
    return leaf;
  } else {
    return plane<typename Leaf::value_type const>{
        detail::advance_bytes(leaf.data, layer * static_cast<index_t>(leaf.gap)), leaf.pitch};
  }
}

template <std::size_t... K, class... Leaves>
__device__ auto leaves_around_layer(
    indexed_tuple<std::index_sequence<K...>, Leaves...> const& leaves, index_t layer) {
  return detail::tuple_of(detail::around_layer(detail::item<K>(leaves), layer)...);
}

template <class Slots, std::size_t First, std::size_t... I>
__device__ __forceinline__ auto copy_slots(Slots const& share,
                                           std::index_sequence<First, I...> staged) {
  auto const& leaves = share.from().leaves;
  if constexpr (Slots::source_type::has_layers) {
    long_divisor const& rows =
        detail::item<own_leaf<typename Slots::source_type, First>>(leaves).rows;
    if (index_t const layer = rows.quotient(share.start().row);
        share.last_row() < (layer + 1) * rows.value()) {
      return detail::copy_slots(share, detail::leaves_around_layer(leaves, layer), staged);
    }
  }
  return detail::copy_slots(share, leaves, staged);
}

template <class Slots, std::size_t... I>
__device__ auto copy_items(Slots const& share, std::index_sequence<I...> staged) {
  auto present = Slots::masks::all();
  index2 const start = share.start();
  if (share.is_whole() &&
      ((misalignment(share.template cursor_at<I>(start), vector_bytes) == 0) && ...)) {
    (detail::copy_run<Slots::items>(share.template staged_items<I>(),
                                    share.template cursor_at<I>(start)),
     ...);
  } else {
    present = detail::copy_slots(share, staged);
  }
  await_async_copies();
  return present;
}

template <int Length, class T, class Values>
__device__ __forceinline__ void stage_packet(T* to, Values const& from) {
  packet<T, Length> values;
#pragma unroll
  for (int i = 0; i < Length; ++i) values.set(i, from[i]);
  values.store_aligned(to);
}

template <class Slots, std::size_t... I>
__device__ __forceinline__ auto compute_items(Slots const& share,
                                              std::index_sequence<I...> /*leaves*/) {
  constexpr unsigned full = Slots::masks::full;
  constexpr int length = Slots::length;
  constexpr int depth = Slots::depth;
  constexpr int batch = clamped(
      tuning::staging_bytes_in_flight / (Slots::source_type::bytes_read * length), 1, depth);
  index2 const start = share.start();
#pragma unroll 1
  for (int first = 0; first < depth; first += batch) {
    decltype(detail::fetch_all<length>(share.leaves_at(start), 0)) fetched[batch];
    bool is_full[batch];
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      int const slot = share.slot(first + b);
      index2 const at = share.is_whole() ? index2{start.row, start.col + slot * length}
                                         : share.slot_position(slot);
      is_full[b] = (depth % batch == 0 || first + b < depth) &&
                   (share.is_whole() || share.occupied(at) == full);
      if (is_full[b]) fetched[b] = detail::fetch_all<length>(share.leaves_at(at), 0);
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      if (!is_full[b]) continue;
      (detail::stage_packet<length>(
           share.template slot_cursor<I>(first + b),
           detail::member_cursor<I>(share.from().project.each, fetched[b])),
       ...);
    }
  }

  // The slots at the ends of rows.
  auto present = Slots::masks::all();
#pragma unroll 1
  for (int j = 0; j < depth && !share.is_whole(); ++j) {
    index2 const at = share.slot_position(share.slot(j));
    unsigned const places = share.occupied(at);
    if (places == full) continue;
    present.flip(j, full ^ places);
    detail::for_each_bit(places, [&](int i) {
      (detail::put(share.template slot_cursor<I>(j) + i, share.template cursor_at<I>(at)[i]), ...);
    });
  }
  return present;
}

}  // namespace furrow::detail::inline FURROW_MODE
