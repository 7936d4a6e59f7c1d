// Whether two pitched blocks of memory share a byte, and which sharing an algorithm accepts.
#pragma once

#include <furrow/core/arithmetic.hpp>

namespace furrow::detail {

// The bytes that a leaf covers: in each layer, `rows` runs of `width` bytes, `pitch` apart.
struct byte_block {
  index_t start;
  index_t rows;
  index_t width;
  index_t pitch;
  int element_bytes;
  index_t layers = 1;
  index_t layer_pitch = 0;

#ifndef __CUDACC_RTC__  // it would be a host function
  friend constexpr bool operator==(byte_block const&, byte_block const&) = default;
#endif

  [[nodiscard]] FURROW_HOST_DEVICE constexpr bool empty() const {
    return layers == 0 || rows == 0 || width == 0;
  }
  [[nodiscard]] FURROW_HOST_DEVICE constexpr index_t end() const {
    return start + (layers - 1) * layer_pitch + (rows - 1) * pitch + width;
  }

  [[nodiscard]] FURROW_HOST_DEVICE constexpr byte_block layer(index_t which) const {
    return {start + which * layer_pitch, rows, width, pitch, element_bytes};
  }
  // The block with one row per layer, which spans that layer from its first byte to its last.
  [[nodiscard]] FURROW_HOST_DEVICE constexpr byte_block outline() const {
    return {start, layers, layer(0).end() - start, max<index_t>(layer_pitch, 1), element_bytes};
  }

  // The first row that ends after `byte`. This and meets() are for a block of one layer.
  [[nodiscard]] FURROW_HOST_DEVICE constexpr index_t first_row_after(index_t byte) const {
    index_t const past = byte - start - width;
    return past < 0 ? 0 : past / pitch + 1;
  }
  // Whether the bytes [first, last) intersect any row.
  [[nodiscard]] FURROW_HOST_DEVICE constexpr bool meets(index_t first, index_t last) const {
    index_t const row = first_row_after(first);
    return row < rows && start + row * pitch < last;
  }
};

// The bytes of `count` consecutive elements.
template <class T>
FURROW_HOST_DEVICE byte_block bytes_of_list(T const* first, index_t count) {
  index_t const bytes = count * size_of<T>;
  return {static_cast<index_t>(address_of(first)), 1, bytes, bytes, size_of<T>};
}

FURROW_HOST_DEVICE constexpr void exchange(byte_block& a, byte_block& b) {
  byte_block const first = a;
  a = b;
  b = first;
}

// For two blocks of one layer each.
FURROW_HOST_DEVICE constexpr bool rows_overlap(byte_block a, byte_block b) {
  if (a.pitch == b.pitch) {
    // At equal pitch, every row of the later block has the same offset from a row of the earlier
    // one. So if any of its rows overlaps, its first row does.
    return b.start < a.start ? b.meets(a.start, a.start + a.width)
                             : a.meets(b.start, b.start + b.width);
  }
  if (a.rows < b.rows) exchange(a, b);
  FURROW_ROLLED
  for (index_t row = 0; row < b.rows; ++row) {
    index_t const first = b.start + row * b.pitch;
    if (a.meets(first, first + b.width)) return true;
  }
  return false;
}

FURROW_HOST_DEVICE constexpr bool layers_overlap(byte_block a, byte_block b) {
  // At equal layer pitch, only the later block's first layer needs testing, as with rows above.
  bool const same_pitch = a.layer_pitch == b.layer_pitch;
  if (same_pitch ? b.start < a.start : a.layers < b.layers) exchange(a, b);
  FURROW_ROLLED
  for (index_t k = 0; k < (same_pitch ? 1 : b.layers); ++k) {
    byte_block const one = b.layer(k);
    FURROW_ROLLED
    for (index_t j = a.outline().first_row_after(one.start);
         j < a.layers && one.end() > a.layer(j).start; ++j) {
      if (rows_overlap(a.layer(j), one)) return true;
    }
  }
  return false;
}

// The test is exact: blocks that interleave, like two rectangles side by side, do not overlap. A
// kernel knows its views' dimensions when it compiles, and keeps only the code for those.
FURROW_ACCESSOR constexpr bool overlap(byte_block const& a, byte_block const& b) {
  if (a.empty() || b.empty() || a.end() <= b.start || b.end() <= a.start) return false;
  if (a.layers > 1 || b.layers > 1) return layers_overlap(a, b);
  return (a.rows == 1 && b.rows == 1) || rows_overlap(a, b);
}

// The ways in which an output may share memory with an input.
enum class sharing : std::uint8_t {
  none,
  same_elements,  // each element is read before it is written
  same_start,     // the output trails the input, as a compaction's does
};

FURROW_HOST_DEVICE constexpr bool allows(sharing allowed, byte_block const& in,
                                         byte_block const& out) {
  if (allowed == sharing::none) return false;
  if (in.start != out.start || in.element_bytes != out.element_bytes) return false;
  return allowed == sharing::same_start || ((in.rows == 1 || in.pitch == out.pitch) &&
                                            (in.layers == 1 || in.layer_pitch == out.layer_pitch));
}

}  // namespace furrow::detail
