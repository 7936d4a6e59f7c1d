// How many items a warp of a compaction takes, and where they lie in its shared memory.
#pragma once

#include <cstddef>
#include <furrow/compact/detail/layout.hpp>
#include <furrow/core/detail/tuple.hpp>

namespace furrow::detail {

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
    for (index_t layer = 0; layer < lesser(from.over.layers, vector_bytes); ++layer) {
      index_t const end = lesser(layer * rows + lesser(rows, vector_bytes), from.over.rows());
      for (index_t row = layer * rows; row < end; ++row) {
        most_skew = greater(most_skew, row_skew(from.leaves, row));
      }
    }
    return {from.over.bound.cols, length, most_skew};
  }
};

}  // namespace furrow::detail
