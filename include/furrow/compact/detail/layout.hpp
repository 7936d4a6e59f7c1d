// How a compaction's input is dealt to warps, and how kept bytes are packed. Pure functions, so
// tested without a GPU.
#pragma once

#include <cstdint>
#include <furrow/kernel/flat_order.hpp>
#include <furrow/kernel/geometry.hpp>

namespace furrow::detail {

// Rows are cut into slots of one packet each, at aligned addresses, so a row's first and last slot
// may be partly empty. Slots are numbered row by row, and a warp takes a run of consecutive ones.
class slot_layout {
 public:
  // The most slots that a warp takes.
  static constexpr int max_advance = 512;

  // `most_skew` is the most empty places at the start of a row's first slot.
  constexpr slot_layout(index_t cols, int length, int most_skew)
      : per_row_(greater<index_t>(ceil_div(cols + most_skew, length), 1)),
        short_row_(lesser(per_row_, max_advance)) {}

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
  auto const begin = static_cast<unsigned>(clamped(-first_col, 0, length));
  auto const end = static_cast<unsigned>(clamped(cols - first_col, 0, length));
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

}  // namespace furrow::detail
