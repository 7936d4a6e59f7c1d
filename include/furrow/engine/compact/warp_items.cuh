// Brings a warp's items to shared memory: by copies, or if they are lazy through its registers.
// Each way takes the leaves I... that are staged, and returns which places hold an item.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <furrow/block/async_copy.cuh>
#include <furrow/engine/compact/verdicts.hpp>
#include <furrow/engine/compact/warp_slots.cuh>
#include <furrow/engine/mask_sink.cuh>
#include <type_traits>
#include <utility>

namespace furrow::detail::tuning {
// Bytes that a thread loads ahead where items are computed. Its registers bound this.
inline constexpr int staging_bytes_in_flight = 64;
// Words of a bit mask per thread, in a full tile and in a short one. They stay in registers.
inline constexpr int mask_words_each = 8;
inline constexpr int short_mask_words_each = 2;
// The most set bits that a warp lists at once. Shared memory bounds this.
inline constexpr int mask_list_items = 2048;
}  // namespace furrow::detail::tuning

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
  wait_for_async_copies();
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
  constexpr int batch =
      clamp(tuning::staging_bytes_in_flight / (Slots::source_type::bytes_read * length), 1, depth);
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

// Which of a warp's items differ from the one before them, in any of the leaves K...
//
// In place, an earlier tile may have written over the item before a warp's first. But no item moves
// up, and later ones wait for this tile's count, so only that very item can have landed there.

// A bit for each item of a packet that differs from the one before it. The first has none.
template <int Length, class Items>
__device__ __forceinline__ unsigned changes_within(Items const& items) {
  unsigned changes = 0;
#pragma unroll
  for (int i = 1; i < Length; ++i) {
    detail::add_bit_if(!detail::equal_on_device(items[i - 1], items[i]), changes, i);
  }
  return changes;
}

// A bit for each byte that is not zero. The sum carries into the top bit of those, and the product
// moves the four top bits side by side.
__device__ inline unsigned nonzero_bytes(std::uint32_t word) {
  constexpr std::uint32_t low_bits = 0x7F7F7F7F;
  return ((((word & low_bits) + low_bits) | word) & ~low_bits) * 0x00204081 >> 28U;
}

// Bytes are compared a word at a time. Not bools, of which any two true ones are equal.
template <int Length, class T>
  requires(integer<T> && sizeof(T) == 1 && Length >= 4)
__device__ __forceinline__ unsigned changes_within(packet<T, Length> const& items) {
  unsigned changes = 0;
#pragma unroll
  for (int w = 0; w < Length / 4; ++w) {
    std::uint32_t const before = __funnelshift_l(items.word32(max(w - 1, 0)), items.word32(w), 8);
    changes |= nonzero_bytes(items.word32(w) ^ before) << 4 * w;
  }
  return changes & ~1U;
}

// For a full slot. Its first item is compared only if that `follows` one in shared memory.
template <std::size_t K, class Slots>
__device__ __forceinline__ unsigned changes_in_slot(Slots const& share, int j,
                                                    [[maybe_unused]] bool follows) {
  auto const items = share.template staged_packet<K>(j);
  unsigned changes = detail::changes_within<Slots::length>(items);
  if constexpr (Slots::template is_staged<K>) {
    if (follows && !detail::equal_on_device(share.template slot_cursor<K>(j)[-1], items[0]))
      changes |= 1U;
  }
  return changes;
}

// For any `places` of a slot, with the item before each from the source itself.
template <class Slots, std::size_t... K>
__device__ __forceinline__ unsigned changes_at(Slots const& share, int j, unsigned places) {
  index2 const start = share.slot_position(Slots::slot(j));
  unsigned changes = 0;
  detail::for_each_bit(places, [&](int i) {
    index2 const before = position_before({start.row, start.col + i}, share.from().shape().cols);
    if (before.row < 0 || !(detail::equal_on_device(share.template cursor_at<K>(before)[0],
                                                    share.template slot_cursor<K>(j)[i]) &&
                            ...)) {
      changes |= 1U << i;
    }
  });
  return changes;
}

template <class Slots, std::size_t... K>
__device__ __forceinline__ auto run_starts(Slots const& share, typename Slots::masks const& present,
                                           std::index_sequence<K...> /*leaves*/) {
  constexpr unsigned full = Slots::masks::full;
  constexpr bool all_staged = (Slots::template is_staged<K> && ...);
  typename Slots::masks starts;

  // The items that need the source: those of partial slots, and the first of a warp or a row.
  unsigned following = ~0U;  // a bit for each slot
  int const unusual = all_staged && share.is_whole() ? 1 : Slots::depth;
#pragma unroll 1
  for (int j = 0; j < unusual; ++j) {
    bool const follows = all_staged && Slots::slot(j) != 0 &&
                         (share.is_whole() || share.slot_position(Slots::slot(j)).col > 0);
    if (!follows) following ^= 1U << j;
    if (unsigned const places = present[j] != full ? present[j] : follows ? 0U : 1U; places != 0) {
      starts.flip(j, detail::changes_at<Slots, K...>(share, j, places));
    }
  }
#pragma unroll
  for (int j = 0; j < Slots::depth; ++j) {
    if (present[j] != full) continue;
    starts.flip(j, (detail::changes_in_slot<K>(share, j, (following >> j & 1U) != 0) | ...));
  }
  return starts;
}

// A warp's share of a compaction's input: loading it, and testing its items.

template <class Source, int ThreadBytes>
class warp_items : public warp_slots<Source, ThreadBytes> {
  using slots_type = warp_slots<Source, ThreadBytes>;

  template <bool Staged, std::size_t First, class Leaves>
  struct selected;
  template <bool Staged, std::size_t First, std::size_t... I>
  struct selected<Staged, First, std::index_sequence<I...>>
      : joined_sequence<std::conditional_t<slots_type::template is_staged<First + I> == Staged,
                                           std::index_sequence<I>, std::index_sequence<>>...> {
    static constexpr bool computes =
        ((slots_type::template is_staged<I> && is_computed<Source, I>) || ...);
  };
  using all_staged = selected<true, 0, typename staged_tuple<Source>::indices>;

 public:
  using slots_type::depth;
  using slots_type::length;
  using slots_type::slots_type;
  using typename slots_type::masks;

  // Those of the leaves First + I... that are staged, or that are not, as their I.
  template <bool Staged, std::size_t First, class Leaves>
  using select = typename selected<Staged, First, Leaves>::type;

  // Brings the items to shared memory if they are staged. Returns which places hold an item.
  [[nodiscard]] __device__ masks load() const {
    masks present = masks::all();
    if constexpr (all_staged::computes) {
      present = detail::compute_items(*this, typename all_staged::type{});
    } else if constexpr (slots_type::staged) {
      present = detail::copy_items(*this, typename all_staged::type{});
    } else if (!this->is_whole()) {
#pragma unroll 1
      for (int j = 0; j < depth; ++j) {
        present.flip(j, full ^ this->occupied(this->slot_position(this->slot(j))));
      }
    }
    if constexpr (slots_type::staged) __syncwarp();
    return present;
  }

  // Projects the first Keys leaves once for each item that is `present`, and for nothing else.
  template <std::size_t Keys>
  [[nodiscard]] __device__ masks test(masks const& present) const {
    if constexpr (finds_runs<Source>) {
      return detail::run_starts(*this, present, std::make_index_sequence<Keys>{});
    } else {
      return test_items(detail::test_of(this->from()), present, std::make_index_sequence<Keys>{});
    }
  }

 private:
  static constexpr unsigned full = masks::full;

  template <class Test, std::size_t... K>
  [[nodiscard]] __device__ masks test_items(Test const& passes, masks const& present,
                                            std::index_sequence<K...> /*keys*/) const {
    auto const keys = [&](int j) { return detail::tuple_of(this->template slot_cursor<K>(j)...); };

    masks kept;
#pragma unroll
    for (int j = 0; j < depth; ++j) {
      if (present[j] != full) continue;
      kept.flip(j, test_packet(passes, detail::tuple_of(this->template staged_packet<K>(j)...)));
    }
    if (this->is_whole()) return kept;

    // The slots at the ends of rows.
#pragma unroll 1
    for (int j = 0; j < depth; ++j) {
      unsigned const places = present[j];
      if (places != full && places != 0) kept.flip(j, test_places(passes, keys(j), places));
    }
    return kept;
  }

  template <class Test, class Keys>
  __device__ static unsigned test_packet(Test const& passes, Keys const& keys) {
    unsigned kept = 0;
#pragma unroll
    for (int i = 0; i < length; ++i) {
      detail::add_bit_if(detail::invoke_at<as_bool>(passes, keys, i), kept, i);
    }
    return kept;
  }

  template <class Test, class Keys>
  __device__ static unsigned test_places(Test const& passes, Keys const& keys, unsigned places) {
    unsigned kept = 0;
    detail::for_each_bit(places, [&](int i) {
      if (detail::invoke_at<as_bool>(passes, keys, i)) kept |= 1U << i;
    });
    return kept;
  }
};

}  // namespace furrow::detail::inline FURROW_MODE

// How a stencil reaches a compaction. Its tiles come in no order, so it hands its verdicts to a
// mask of a bit for each pixel, row by row, and the compaction's kernel then reads that.

namespace furrow::detail {

// Of one row, whose columns count bits.
struct mask_scratch {
  void* status;  // zeroed, for the look-back
};
using mask_source = source<2, mask_scratch, mask_word const>;

template <int ThreadBytes>
struct warp_shape<mask_source::leaf_tuple, ThreadBytes> {
  static constexpr int item_bytes = 0;
  static constexpr bool staged = false;
  static constexpr bool too_large = false;
  static constexpr int length = 32;
  static constexpr int depth = ThreadBytes == tuning::short_thread_bytes
                                   ? tuning::short_mask_words_each
                                   : tuning::mask_words_each;
  static constexpr int slots = warp_size * depth;
  static constexpr int items = slots * length;
  static constexpr int shared_bytes = 2 * min(items, tuning::mask_list_items);

  FURROW_HOST_DEVICE static int row_skew(mask_source::leaf_tuple const& /*mask*/, index_t /*row*/) {
    return 0;
  }
  static slot_layout layout_of(mask_source const& from) { return {from.shape().cols, length, 0}; }
};

inline namespace FURROW_MODE {

// A warp's items are tested already: those that are present are those that pass.
template <int ThreadBytes>
class warp_items<mask_source, ThreadBytes>
    : public warp_shape<mask_source::leaf_tuple, ThreadBytes> {
  using shape = warp_shape<mask_source::leaf_tuple, ThreadBytes>;

 public:
  using source_type = mask_source;
  using masks = item_masks<shape::length, shape::depth>;

  __device__ warp_items(mask_source const& from, slot_layout const& layout, index_t /*cols*/,
                        index_t index, unsigned char* shared)
      : first_(index * shape::slots),
        words_(detail::item<0>(from.leaves).data + first_),
        left_(from.over.rows() * layout.per_row() - first_),
        shared_(shared) {}

  [[nodiscard]] __device__ unsigned char* shared() const { return shared_; }
  [[nodiscard]] __device__ static int slot(int j) { return j * warp_size + lane_id(); }
  [[nodiscard]] __device__ index_t item_index(int offset) const {
    return first_ * shape::length + offset;
  }

  [[nodiscard]] __device__ masks load() const {
    masks passed;
#pragma unroll
    for (int j = 0; j < shape::depth; ++j) {
      passed.flip(j, slot(j) < left_ ? words_[slot(j)].bits : 0U);
    }
    return passed;
  }

  template <std::size_t Keys>
  [[nodiscard]] __device__ masks test(masks const& passed) const {
    return passed;
  }

 private:
  index_t first_;  // slot
  mask_word const* words_;
  index_t left_;
  unsigned char* shared_;
};

}  // namespace FURROW_MODE
}  // namespace furrow::detail
