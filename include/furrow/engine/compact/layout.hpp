// How a compaction's input is divided among warps, and how kept bytes are packed. These are pure
// functions, so they are tested without a GPU.
#pragma once

#include <furrow/block/geometry.hpp>
#include <furrow/core/tuple.hpp>

namespace furrow::detail::tuning {
// Bytes of shared memory per thread. With a 32 KiB tile, an SM keeps enough bytes in flight, and
// tiles finish no faster than the look-back resolves them. An SM of sm_75 has 64 KiB, which holds
// two blocks only if their tiles are a little smaller. The host chooses the tile size, so a build
// that includes sm_75 has the smaller tiles on every architecture.
inline namespace FURROW_MODE {
inline constexpr int compact_thread_bytes = oldest_architecture == 750 ? 112 : 128;
}  // namespace FURROW_MODE
// The same for a short input, whose time is the latency of a tile.
inline constexpr int short_thread_bytes = 32;
// Where items are not staged in shared memory, the registers for a thread's flags bound its work:
// packets of indices per thread, indices per packet, and large items per thread.
inline constexpr int index_packets = 8;
inline constexpr int index_packet_length = 4;
inline constexpr int large_items_each = 4;
}  // namespace furrow::detail::tuning

namespace furrow::detail {

// Cuts rows into packets at aligned addresses, so a row's first and last packet may be partly
// empty. The empty elements before a row's first item are its padding. Packets are numbered row by
// row, and a warp takes a range of consecutive ones.
class packet_layout {
 public:
  // The most packets that a warp takes.
  static constexpr int max_advance = 512;

  // `length` is the items per packet, and `max_padding` the most padding of any row.
  constexpr packet_layout(index_t cols, int length, int max_padding)
      : per_row_(max<index_t>(ceil_div(cols + max_padding, length), 1)),
        short_row_(min(per_row_, max_advance)) {}

  [[nodiscard]] FURROW_HOST_DEVICE constexpr index_t per_row() const { return per_row_; }

  // The row of a packet, and its index within that row.
  [[nodiscard]] FURROW_HOST_DEVICE constexpr index2 locate(index_t index) const {
    if (index < per_row_) return {0, index};
    return {index / per_row_, index % per_row_};
  }

  // The same for the packet that lies `offset` < max_advance after `from`, without a division.
  [[nodiscard]] FURROW_HOST_DEVICE constexpr index2 advance(index2 from, int offset) const {
    index_t const col = from.col + offset;
    if (short_row_.value() == max_advance) {  // so at most one row ends on the way
      return col < per_row_ ? index2{from.row, col} : index2{from.row + 1, col - per_row_};
    }
    index2 const step = short_row_.divide(static_cast<unsigned>(col));
    return {from.row + step.row, step.col};
  }

 private:
  index_t per_row_;
  divisor short_row_;  // per_row_, up to max_advance
};

// A row's padding, given how many of its items precede an aligned address.
FURROW_HOST_DEVICE constexpr int padding_for(int to_align, int length) {
  return -to_align & (length - 1);
}

// A bit for each element that lies within its row, of the packet that starts at `first_col`.
FURROW_HOST_DEVICE constexpr unsigned valid_items(index_t first_col, index_t cols, int length) {
  auto const begin = static_cast<unsigned>(clamp(-first_col, 0, length));
  auto const end = static_cast<unsigned>(clamp(cols - first_col, 0, length));
  return ((1U << end) - 1) >> begin << begin;
}

// How to pack the bytes of a word that the 4-bit `mask` keeps. The low half is a __byte_perm
// selector that moves them to the bottom and takes the rest from a second word of zeros; the high
// half is the number of bits kept.
FURROW_HOST_DEVICE constexpr std::uint32_t byte_packing(unsigned mask) {
  constexpr std::uint32_t zero_byte = 4;
  std::uint32_t selector = 0x1111 * zero_byte;
  std::uint32_t kept = 0;
  for (std::uint32_t byte = 0; byte < 4; ++byte) {
    if ((mask >> byte & 1U) != 0) selector ^= (zero_byte ^ byte) << (4 * kept++);
  }
  return selector | (8 * kept) << 16U;
}

// How many items a warp takes, and where they lie in its shared memory. ThreadBytes is the shared
// memory per thread.
template <class LeafTuple, int ThreadBytes>
struct warp_shape;

template <class... Leaves, int ThreadBytes>
struct warp_shape<tuple<Leaves...>, ThreadBytes> {
  static constexpr int item_bytes = (Leaves::bytes + ...);

  // Items are staged in shared memory, unless they are too large for it or are only indices.
  static constexpr bool staged = item_bytes != 0 && item_bytes <= ThreadBytes &&
                                 ((Leaves::bytes <= tuning::max_packet_bytes) && ...);
  static constexpr bool too_large = item_bytes != 0 && !staged;

  // Items per packet.
  static constexpr int length = [] {
    if (!staged) return item_bytes == 0 ? tuning::index_packet_length : 1;
    // Longer packets of structs of whole words would only add bank conflicts.
    int items = packet_length(
        vector_bytes, {(Leaves::bytes % 4 == 0 && Leaves::bytes != 0 ? 1 << ceil_log2(Leaves::bytes)
                                                                     : Leaves::bytes)...});
    while (items * item_bytes > ThreadBytes) items /= 2;
    // Halve a packet that fits only once and would leave over 3/8 of the thread's bytes unused.
    if (int const bytes = items * item_bytes;
        items > 1 && 2 * bytes > ThreadBytes && 8 * bytes < 5 * ThreadBytes)
      items /= 2;
    return items;
  }();

  // Packets per thread.
  static constexpr int depth = staged            ? ThreadBytes / (length * item_bytes)
                               : item_bytes == 0 ? tuning::index_packets
                                                 : tuning::large_items_each;

  static constexpr int packets = warp_size * depth;
  static constexpr int items = packets * length;
  // Items that are not staged need shared memory only for a list of their 16-bit offsets.
  static constexpr int shared_bytes = items * (staged ? item_bytes : 2);

  static_assert(packets <= packet_layout::max_advance);

  // The byte offset of leaf I in the warp's shared memory.
  template <std::size_t I>
  static constexpr int offset = [] {
    constexpr int sizes[] = {Leaves::bytes...};
    int before = 0;
    for (std::size_t i = 0; i != I; ++i) before += sizes[i];
    return before * items;
  }();

  // The padding of a row, which aligns the packets of the first leaf in memory from leaf I on.
  template <std::size_t I = 0, class SourceLeaves>
  FURROW_HOST_DEVICE static int row_padding([[maybe_unused]] SourceLeaves const& leaves,
                                            [[maybe_unused]] index_t row) {
    if constexpr (!staged || length == 1 || I == SourceLeaves::size) {
      return 0;
    } else if constexpr (item_t<I, SourceLeaves>::bytes == 0) {
      return row_padding<I + 1>(leaves, row);
    } else {
      auto const& lead = detail::item<I>(leaves);
      return padding_for(elements_to_align(address_of(lead.address(row, 0)), lead.bytes, length),
                         length);
    }
  }

  template <class Source>
  static packet_layout layout_of(Source const& from) {
    int max_padding = 0;
    // Alignments repeat within vector_bytes rows and as many layers, so only those are examined.
    index_t const rows = Source::has_layers ? from.over.layer_rows : from.over.rows();
    for (index_t layer = 0; layer < min(from.over.layers, vector_bytes); ++layer) {
      index_t const end = min(layer * rows + min(rows, vector_bytes), from.over.rows());
      for (index_t row = layer * rows; row < end; ++row) {
        max_padding = max(max_padding, row_padding(from.leaves, row));
      }
    }
    return {from.over.bound.cols, length, max_padding};
  }
};

}  // namespace furrow::detail
