// How a compaction's input is dealt to warps, and how kept bytes are packed. Pure functions, so
// tested without a GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <furrow/block/geometry.hpp>
#include <furrow/core/arithmetic.hpp>
#include <furrow/core/tuple.hpp>

namespace furrow::detail::tuning {
// A thread's share of shared memory. It makes a 32 KiB tile: an SM then keeps enough bytes in
// flight, and tiles arrive no faster than the look-back resolves them. An SM of sm_75 has 64 KiB,
// and so room for two blocks only if their tiles are a little smaller. The host cuts the tiles, so
// that holds for all the architectures of such a build.
inline namespace FURROW_MODE {
inline constexpr int compact_thread_bytes = oldest_architecture == 750 ? 112 : 128;
}  // namespace FURROW_MODE
// The same for the short tiles that a short input takes, which finish sooner.
inline constexpr int short_thread_bytes = 32;
// Where nothing waits in shared memory, a thread's masks bound its share: so many packets of so
// many indices, or so many large items.
inline constexpr int index_packets = 8;
inline constexpr int index_packet_length = 4;
inline constexpr int large_items_each = 4;
}  // namespace furrow::detail::tuning

namespace furrow::detail {

// Rows are cut into slots of one packet each, at aligned addresses, so a row's first and last slot
// may be partly empty. Slots are numbered row by row, and a warp takes a run of consecutive ones.
class slot_layout {
 public:
  // The most slots that a warp takes.
  static constexpr int max_advance = 512;

  // `most_skew` is the most empty places at the start of a row's first slot.
  constexpr slot_layout(index_t cols, int length, int most_skew)
      : per_row_(max<index_t>(ceil_div(cols + most_skew, length), 1)),
        short_row_(min(per_row_, max_advance)) {}

  [[nodiscard]] FURROW_HOST_DEVICE constexpr index_t per_row() const { return per_row_; }

  // The row of a slot, and its place in that row.
  [[nodiscard]] FURROW_HOST_DEVICE constexpr index2 locate(index_t slot) const {
    if (slot < per_row_) return {0, slot};
    return {slot / per_row_, slot % per_row_};
  }

  // The same for the slot that lies `offset` < max_advance after `from`, without a division.
  [[nodiscard]] FURROW_HOST_DEVICE constexpr index2 advance(index2 from, int offset) const {
    index_t const place = from.col + offset;
    if (short_row_.value() == max_advance) {  // so at most one row ends on the way
      return place < per_row_ ? index2{from.row, place} : index2{from.row + 1, place - per_row_};
    }
    index2 const step = short_row_.divide(static_cast<unsigned>(place));
    return {from.row + step.row, step.col};
  }

 private:
  index_t per_row_;
  divisor short_row_;  // per_row_, up to max_advance
};

// The empty places before a row's first item, given how many items precede an aligned address.
FURROW_HOST_DEVICE constexpr int skew_for(int to_align, int length) {
  return -to_align & (length - 1);
}

// A bit for each place of a slot that holds an item. The slot starts at `first_col`.
FURROW_HOST_DEVICE constexpr unsigned occupied_places(index_t first_col, index_t cols, int length) {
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

// How many items a warp of a compaction takes, and where they lie in its shared memory.

// ThreadBytes is a thread's share of shared memory.
template <class LeafTuple, int ThreadBytes>
struct warp_shape;

template <class... Leaves, int ThreadBytes>
struct warp_shape<tuple<Leaves...>, ThreadBytes> {
  static constexpr int item_bytes = (Leaves::bytes + ...);

  // Items are staged in shared memory, unless they are too large for it or are only indices.
  static constexpr bool staged = item_bytes != 0 && item_bytes <= ThreadBytes &&
                                 ((Leaves::bytes <= tuning::max_packet_bytes) && ...);
  static constexpr bool too_large = item_bytes != 0 && !staged;

  // Items in a packet.
  static constexpr int length = [] {
    if (!staged) return item_bytes == 0 ? tuning::index_packet_length : 1;
    // Structs of whole words gain nothing from longer packets but bank conflicts.
    int items = packet_length(
        vector_bytes, {(Leaves::bytes % 4 == 0 && Leaves::bytes != 0 ? 1 << ceil_log2(Leaves::bytes)
                                                                     : Leaves::bytes)...});
    while (items * item_bytes > ThreadBytes) items /= 2;
    // Nor should a lone packet leave much of the thread's share empty.
    if (int const bytes = items * item_bytes;
        items > 1 && 2 * bytes > ThreadBytes && 8 * bytes < 5 * ThreadBytes)
      items /= 2;
    return items;
  }();

  // Packets that a thread takes.
  static constexpr int depth = staged            ? ThreadBytes / (length * item_bytes)
                               : item_bytes == 0 ? tuning::index_packets
                                                 : tuning::large_items_each;

  static constexpr int slots = warp_size * depth;
  static constexpr int items = slots * length;
  // Items that are not staged need room only to be listed, as 16-bit offsets.
  static constexpr int shared_bytes = items * (staged ? item_bytes : 2);

  static_assert(slots <= slot_layout::max_advance);

  // Where leaf I lies in the warp's shared memory.
  template <std::size_t I>
  static constexpr int offset = [] {
    constexpr int sizes[] = {Leaves::bytes...};
    int before = 0;
    for (std::size_t i = 0; i != I; ++i) before += sizes[i];
    return before * items;
  }();

  // The empty places before the first item of a row, which align the packets of the first plane
  // from leaf I on.
  template <std::size_t I = 0, class SourceLeaves>
  FURROW_HOST_DEVICE static int row_skew([[maybe_unused]] SourceLeaves const& leaves,
                                         [[maybe_unused]] index_t row) {
    if constexpr (!staged || length == 1 || I == SourceLeaves::size) {
      return 0;
    } else if constexpr (item_t<I, SourceLeaves>::bytes == 0) {
      return row_skew<I + 1>(leaves, row);
    } else {
      auto const& lead = detail::item<I>(leaves);
      return skew_for(elements_to_align(address_of(lead.address(row, 0)), lead.bytes, length),
                      length);
    }
  }

  template <class Source>
  static slot_layout layout_of(Source const& from) {
    int most_skew = 0;
    // Addresses repeat modulo a vector's size within that many rows, and that many layers.
    index_t const rows = Source::has_layers ? from.over.layer_rows : from.over.rows();
    for (index_t layer = 0; layer < min(from.over.layers, vector_bytes); ++layer) {
      index_t const end = min(layer * rows + min(rows, vector_bytes), from.over.rows());
      for (index_t row = layer * rows; row < end; ++row) {
        most_skew = max(most_skew, row_skew(from.leaves, row));
      }
    }
    return {from.over.bound.cols, length, most_skew};
  }
};

}  // namespace furrow::detail
