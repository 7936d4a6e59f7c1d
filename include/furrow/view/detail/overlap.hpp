// Whether two pitched blocks of memory share a byte, and which sharing an algorithm accepts.
#pragma once

#include <cstdint>
#include <furrow/view/detail/source.hpp>
#include <utility>

namespace furrow::detail {

// The bytes that a plane covers: `rows` runs of `width` bytes, `pitch` apart.
struct byte_block {
  index_t start;
  index_t rows;
  index_t width;
  index_t pitch;
  int element_bytes;

  [[nodiscard]] constexpr bool empty() const { return rows == 0 || width == 0; }
  [[nodiscard]] constexpr index_t end() const { return start + (rows - 1) * pitch + width; }

  // Whether the bytes [first, last) meet any row.
  [[nodiscard]] constexpr bool meets(index_t first, index_t last) const {
    index_t const past = first - start - width;
    index_t const row = past < 0 ? 0 : past / pitch + 1;  // the first that ends after `first`
    return row < rows && start + row * pitch < last;
  }
};

template <class T>
byte_block bytes_under(plane<T> const& of, shape2 shape) {
  return {static_cast<index_t>(address_of(of.data)), shape.rows, shape.cols * size_of<T>, of.pitch,
          size_of<T>};
}

// Exact: blocks that interleave, like two rectangles side by side, do not overlap.
constexpr bool overlap(byte_block a, byte_block b) {
  if (a.empty() || b.empty() || a.end() <= b.start || b.end() <= a.start) return false;
  if (a.pitch == b.pitch) {
    // Every row of the later block lies as its first does, with fewer rows of the other to meet.
    if (b.start < a.start) std::swap(a, b);
    return a.meets(b.start, b.start + b.width);
  }
  if (a.rows < b.rows) std::swap(a, b);
  for (index_t row = 0; row < b.rows; ++row) {
    index_t const first = b.start + row * b.pitch;
    if (a.meets(first, first + b.width)) return true;
  }
  return false;
}

// The ways in which an output may share memory with an input.
enum class sharing : std::uint8_t {
  none,
  same_elements,  // each element is read before it is written
  same_start,     // the output trails the input, as a compaction's does
};

constexpr bool allows(sharing allowed, byte_block const& in, byte_block const& out) {
  if (allowed == sharing::none) return false;
  if (in.start != out.start || in.element_bytes != out.element_bytes) return false;
  return allowed == sharing::same_start || in.rows == 1 || in.pitch == out.pitch;
}

template <class Source, class F>
void for_each_byte_block(Source const& of, F f) {
  detail::for_each_item(of.leaves, [&]<class Leaf>(Leaf const& leaf) {
    if constexpr (Leaf::bytes != 0) f(detail::bytes_under(leaf, of.shape()));
  });
}

// Throws if `out` overlaps `in` other than as allowed, or the total that `in` is counted by.
// Returns whether they share memory.
template <class In, class Out>
bool require_apart(char const* function, char const* in_name, In const& in, char const* out_name,
                   Out const& out, sharing allowed = sharing::none) {
  bool shared = false;
  detail::for_each_byte_block(out, [&](byte_block const& written) {
    detail::for_each_byte_block(in, [&](byte_block const& read) {
      if (!overlap(read, written)) return;
      shared = true;
      if (allows(allowed, read, written)) return;
      refuse(function, "'", out_name, "' overlaps '", in_name, "'; ",
             allowed == sharing::none         ? "give it memory of its own"
             : allowed == sharing::same_start ? "they must start at the same element, or lie apart"
                                              : "they must be the very same memory, or apart");
    });
    plane<index_t const> const limit{in.over.limit, size_of<index_t>};
    if (limit.data != nullptr && overlap(bytes_under(limit, {1, 1}), written)) {
      refuse(function, "'", out_name, "' overlaps the total that '", in_name,
             "' is counted by; give it memory of its own");
    }
  });
  return shared;
}

// Throws if the members of a zipped output overlap each other.
template <class Out>
void require_distinct(char const* function, char const* name, Out const& out) {
  int overlaps = 0;
  detail::for_each_byte_block(out, [&](byte_block const& a) {
    if (!a.empty()) --overlaps;  // each overlaps itself
    detail::for_each_byte_block(out,
                                [&](byte_block const& b) { overlaps += overlap(a, b) ? 1 : 0; });
  });
  if (overlaps != 0) refuse(function, "the members of '", name, "' overlap each other");
}

}  // namespace furrow::detail
