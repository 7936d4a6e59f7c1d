// The first two steps of a compaction: a warp loads its items into shared memory, and tests them.
//
// Plain items arrive by asynchronous copies, and lazy ones are computed in registers. Both ways
// take the indices I... of the staged leaves, and return a mask of the elements that hold an item.
#pragma once

#include <furrow/block/async_copy.cuh>
#include <furrow/engine/compact/warp_tile.cuh>
#include <furrow/engine/mask_sink.cuh>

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

// The common case: the items are contiguous and aligned.
template <int Items, class T>
__device__ void copy_contiguous(T* to, T const* from) {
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
__device__ void copy_valid(T* to, T const* from, unsigned valid) {
  if (valid == 0) return;
#pragma unroll
  for (int i = 0; i < Length; ++i) {
    if ((valid >> i & 1U) != 0) detail::async_copy_element(to + i, from + i);
  }
}

// Copies packet by packet. The loop is not unrolled, since asynchronous copies overlap anyway.
template <class Tile, class Leaves, std::size_t... I>
__device__ __forceinline__ auto copy_packets(Tile const& tile, Leaves const& leaves,
                                             std::index_sequence<I...> /*staged*/) {
  using source = typename Tile::source_type;
  constexpr unsigned full = Tile::masks::full;
  auto present = Tile::masks::all();
#pragma unroll 1
  for (int j = 0; j < Tile::depth; ++j) {
    index2 const at = tile.packet_position(tile.packet_index(j), leaves);
    unsigned const valid = tile.valid_at(at);
    if (valid == full) {
      (detail::async_copy_packet<Tile::length, true>(
           tile.template packet_cursor<I>(j),
           detail::item<source_leaf<source, I>>(leaves).address(at.row, at.col)),
       ...);
    } else {
      (detail::copy_valid<Tile::length>(
           tile.template packet_cursor<I>(j),
           detail::item<source_leaf<source, I>>(leaves).address(at.row, at.col), valid),
       ...);
      present.flip(j, full ^ valid);
    }
  }
  return present;
}

// A plane that addresses the rows of one layer of a stack, without a division for each row.
template <class Leaf>
__device__ auto plane_of_layer(Leaf const& leaf, [[maybe_unused]] index_t layer) {
  if constexpr (Leaf::bytes == 0) {
    return leaf;
  } else {
    return plane<typename Leaf::value_type const>{
        detail::advance_bytes(leaf.data, layer * static_cast<index_t>(leaf.gap)), leaf.pitch};
  }
}

template <std::size_t... K, class... Leaves>
__device__ auto planes_of_layer(indexed_tuple<std::index_sequence<K...>, Leaves...> const& leaves,
                                index_t layer) {
  return detail::tuple_of(detail::plane_of_layer(detail::item<K>(leaves), layer)...);
}

template <class Tile, std::size_t First, std::size_t... I>
__device__ __forceinline__ auto copy_packets(Tile const& tile,
                                             std::index_sequence<First, I...> staged) {
  auto const& leaves = tile.from().leaves;
  if constexpr (Tile::source_type::has_layers) {
    long_divisor const& rows =
        detail::item<source_leaf<typename Tile::source_type, First>>(leaves).rows;
    if (index_t const layer = rows.quotient(tile.start().row);
        tile.last_row() < (layer + 1) * rows.value()) {
      return detail::copy_packets(tile, detail::planes_of_layer(leaves, layer), staged);
    }
  }
  return detail::copy_packets(tile, leaves, staged);
}

template <class Tile, std::size_t... I>
__device__ auto copy_items(Tile const& tile, std::index_sequence<I...> staged) {
  auto present = Tile::masks::all();
  index2 const start = tile.start();
  if (tile.is_full() &&
      ((misalignment(tile.template cursor_at<I>(start), vector_bytes) == 0) && ...)) {
    (detail::copy_contiguous<Tile::items>(tile.template staged_items<I>(),
                                          tile.template cursor_at<I>(start)),
     ...);
  } else {
    present = detail::copy_packets(tile, staged);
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

template <class Tile, std::size_t... I>
__device__ __forceinline__ auto compute_items(Tile const& tile,
                                              std::index_sequence<I...> /*leaves*/) {
  constexpr unsigned full = Tile::masks::full;
  constexpr int length = Tile::length;
  constexpr int depth = Tile::depth;
  constexpr int batch =
      clamp(tuning::staging_bytes_in_flight / (Tile::source_type::bytes_read * length), 1, depth);
  index2 const start = tile.start();
#pragma unroll 1
  for (int first = 0; first < depth; first += batch) {
    decltype(detail::fetch_all<length>(tile.leaves_at(start), 0)) fetched[batch];
    bool is_complete[batch];
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      int const index = tile.packet_index(first + b);
      index2 const at = tile.is_full() ? index2{start.row, start.col + index * length}
                                       : tile.packet_position(index);
      is_complete[b] = (depth % batch == 0 || first + b < depth) &&
                       (tile.is_full() || tile.valid_at(at) == full);
      if (is_complete[b]) fetched[b] = detail::fetch_all<length>(tile.leaves_at(at), 0);
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      if (!is_complete[b]) continue;
      (detail::stage_packet<length>(tile.template packet_cursor<I>(first + b),
                                    detail::member_cursor<I>(tile.from().project.each, fetched[b])),
       ...);
    }
  }

  // The partial packets at the ends of rows.
  auto present = Tile::masks::all();
#pragma unroll 1
  for (int j = 0; j < depth && !tile.is_full(); ++j) {
    index2 const at = tile.packet_position(tile.packet_index(j));
    unsigned const valid = tile.valid_at(at);
    if (valid == full) continue;
    present.flip(j, full ^ valid);
    detail::for_each_bit(valid, [&](int i) {
      (detail::put(tile.template packet_cursor<I>(j) + i, tile.template cursor_at<I>(at)[i]), ...);
    });
  }
  return present;
}

// Finding runs: which of a warp's items differ from the previous one, in any of the leaves K...
//
// In place, an earlier tile may have overwritten the item before a warp's first. But no item moves
// to a higher index, and later tiles wait for this tile's count, so only that same item can have
// been written there.

// A bit for each item of a packet that differs from the previous one. Bit 0 is never set.
template <int Length, class Items>
__device__ __forceinline__ unsigned changes_within(Items const& items) {
  unsigned changes = 0;
#pragma unroll
  for (int i = 1; i < Length; ++i) {
    detail::add_bit_if(!detail::equal_on_device(items[i - 1], items[i]), changes, i);
  }
  return changes;
}

// A bit for each byte that is not zero. The addition carries into the top bit of such a byte, and
// the multiplication moves the four top bits next to each other.
__device__ inline unsigned nonzero_bytes(std::uint32_t word) {
  constexpr std::uint32_t low_bits = 0x7F7F7F7F;
  return ((((word & low_bits) + low_bits) | word) & ~low_bits) * 0x00204081 >> 28U;
}

// Bytes are compared a word at a time, except bools, of which any two nonzero ones are equal.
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

// For a complete packet. Its first item is compared only if `previous_is_staged`.
template <std::size_t K, class Tile>
__device__ __forceinline__ unsigned changes_in_packet(Tile const& tile, int j,
                                                      [[maybe_unused]] bool previous_is_staged) {
  auto const items = tile.template staged_packet<K>(j);
  unsigned changes = detail::changes_within<Tile::length>(items);
  if constexpr (Tile::template is_staged<K>) {
    if (previous_is_staged &&
        !detail::equal_on_device(tile.template packet_cursor<K>(j)[-1], items[0]))
      changes |= 1U;
  }
  return changes;
}

// For the `valid` items of any packet, with each previous item read from the source.
template <class Tile, std::size_t... K>
__device__ __forceinline__ unsigned changes_at(Tile const& tile, int j, unsigned valid) {
  index2 const start = tile.packet_position(Tile::packet_index(j));
  unsigned changes = 0;
  detail::for_each_bit(valid, [&](int i) {
    index2 const before = position_before({start.row, start.col + i}, tile.from().shape().cols);
    if (before.row < 0 || !(detail::equal_on_device(tile.template cursor_at<K>(before)[0],
                                                    tile.template packet_cursor<K>(j)[i]) &&
                            ...)) {
      changes |= 1U << i;
    }
  });
  return changes;
}

template <class Tile, std::size_t... K>
__device__ __forceinline__ auto run_starts(Tile const& tile, typename Tile::masks const& present,
                                           std::index_sequence<K...> /*leaves*/) {
  constexpr unsigned full = Tile::masks::full;
  constexpr bool all_staged = (Tile::template is_staged<K> && ...);
  typename Tile::masks starts;

  // First the items whose predecessor is read from the source: those of partial packets, and the
  // first of a warp or of a row.
  unsigned has_previous = ~0U;  // a bit for each packet
  int const packets_to_check = all_staged && tile.is_full() ? 1 : Tile::depth;
#pragma unroll 1
  for (int j = 0; j < packets_to_check; ++j) {
    bool const previous_is_staged =
        all_staged && Tile::packet_index(j) != 0 &&
        (tile.is_full() || tile.packet_position(Tile::packet_index(j)).col > 0);
    if (!previous_is_staged) has_previous ^= 1U << j;
    unsigned const valid = present[j] != full ? present[j] : previous_is_staged ? 0U : 1U;
    if (valid != 0) starts.flip(j, detail::changes_at<Tile, K...>(tile, j, valid));
  }
#pragma unroll
  for (int j = 0; j < Tile::depth; ++j) {
    if (present[j] != full) continue;
    starts.flip(j, (detail::changes_in_packet<K>(tile, j, (has_previous >> j & 1U) != 0) | ...));
  }
  return starts;
}

// A warp_tile that can load and test its items.
template <class Source, int ThreadBytes>
class warp_items : public warp_tile<Source, ThreadBytes> {
  using base = warp_tile<Source, ThreadBytes>;

  template <bool Staged, std::size_t First, class Leaves>
  struct leaves_where;
  template <bool Staged, std::size_t First, std::size_t... I>
  struct leaves_where<Staged, First, std::index_sequence<I...>>
      : joined_sequence<std::conditional_t<base::template is_staged<First + I> == Staged,
                                           std::index_sequence<I>, std::index_sequence<>>...> {
    static constexpr bool computes =
        ((base::template is_staged<I> && is_computed<Source, I>) || ...);
  };
  using all_staged = leaves_where<true, 0, typename staged_tuple<Source>::indices>;

 public:
  using base::base;
  using base::depth;
  using base::length;
  using typename base::masks;

  // The I... of those leaves First + I... that are staged, or of those that are not.
  template <bool Staged, std::size_t First, class Leaves>
  using select = typename leaves_where<Staged, First, Leaves>::type;

  // Loads the items into shared memory if they are staged. Returns which elements hold an item.
  [[nodiscard]] __device__ masks load() const {
    masks present = masks::all();
    if constexpr (all_staged::computes) {
      present = detail::compute_items(*this, typename all_staged::type{});
    } else if constexpr (base::staged) {
      present = detail::copy_items(*this, typename all_staged::type{});
    } else if (!this->is_full()) {
#pragma unroll 1
      for (int j = 0; j < depth; ++j) {
        present.flip(j, full ^ this->valid_at(this->packet_position(this->packet_index(j))));
      }
    }
    if constexpr (base::staged) __syncwarp();
    return present;
  }

  // Calls the predicate on the first Keys leaves, exactly once for each item that is `present`.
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
    masks kept;
#pragma unroll
    for (int j = 0; j < depth; ++j) {
      if (present[j] != full) continue;
      kept.flip(j, test_packet(passes, detail::tuple_of(this->template staged_packet<K>(j)...)));
    }
    if (this->is_full()) return kept;

    // The partial packets at the ends of rows.
#pragma unroll 1
    for (int j = 0; j < depth; ++j) {
      unsigned const valid = present[j];
      if (valid == full || valid == 0) continue;
      kept.flip(j,
                test_valid(passes, detail::tuple_of(this->template packet_cursor<K>(j)...), valid));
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
  __device__ static unsigned test_valid(Test const& passes, Keys const& keys, unsigned valid) {
    unsigned kept = 0;
    detail::for_each_bit(valid, [&](int i) {
      if (detail::invoke_at<as_bool>(passes, keys, i)) kept |= 1U << i;
    });
    return kept;
  }
};

// A stencil's tiles finish in no particular order, so it writes its flags to a bit mask first, and
// the compaction reads that. It is a source of one row, whose columns are bits.
struct mask_scratch {
  void* status;  // zeroed, for the look-back
};
using mask_source = source<2, mask_scratch, mask_word const>;

// A packet of a mask is a word. Its items are tested already, so load() returns those that are
// kept.
template <int ThreadBytes>
class warp_items<mask_source, ThreadBytes> {
 public:
  static constexpr int item_bytes = 0;
  static constexpr bool staged = false;
  static constexpr bool too_large = false;
  static constexpr int length = 32;
  static constexpr int depth = ThreadBytes == tuning::short_thread_bytes
                                   ? tuning::short_mask_words_each
                                   : tuning::mask_words_each;
  static constexpr int packets = warp_size * depth;
  static constexpr int items = packets * length;
  static constexpr int shared_bytes = 2 * min(items, tuning::mask_list_items);

  using source_type = mask_source;
  using masks = item_masks<length, depth>;

  static packet_layout layout_of(mask_source const& from) { return {from.shape().cols, length, 0}; }

  __device__ warp_items(mask_source const& from, packet_layout const& layout, index_t /*cols*/,
                        index_t index, unsigned char* shared)
      : first_(index * packets),
        words_(detail::item<0>(from.leaves).data + first_),
        left_(from.over.rows() * layout.per_row() - first_),
        shared_(shared) {}

  [[nodiscard]] __device__ unsigned char* shared() const { return shared_; }
  [[nodiscard]] __device__ static int packet_index(int j) { return j * warp_size + lane_id(); }
  [[nodiscard]] __device__ index_t item_index(int offset) const { return first_ * length + offset; }

  [[nodiscard]] __device__ masks load() const {
    masks passed;
#pragma unroll
    for (int j = 0; j < depth; ++j) {
      passed.flip(j, packet_index(j) < left_ ? words_[packet_index(j)].bits : 0U);
    }
    return passed;
  }

  template <std::size_t Keys>
  [[nodiscard]] __device__ masks test(masks const& passed) const {
    return passed;
  }

 private:
  index_t first_;  // the index of the first word
  mask_word const* words_;
  index_t left_;  // words from there to the end
  unsigned char* shared_;
};

}  // namespace furrow::detail::inline FURROW_MODE
