// The checks of a call's outputs: whether they share a byte with its inputs or with each other,
// which sharing an algorithm accepts, and whether they are large enough.
#pragma once

#include <furrow/expr/source_of.hpp>
#include <span>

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

  friend constexpr bool operator==(byte_block const&, byte_block const&) = default;

  [[nodiscard]] constexpr bool empty() const { return layers == 0 || rows == 0 || width == 0; }
  [[nodiscard]] constexpr index_t end() const {
    return start + (layers - 1) * layer_pitch + (rows - 1) * pitch + width;
  }

  [[nodiscard]] constexpr byte_block layer(index_t which) const {
    return {start + which * layer_pitch, rows, width, pitch, element_bytes};
  }
  // The block with one row per layer, which spans that layer from its first byte to its last.
  [[nodiscard]] constexpr byte_block outline() const {
    return {start, layers, layer(0).end() - start, max<index_t>(layer_pitch, 1), element_bytes};
  }

  // The first row that ends after `byte`. This and meets() are for a block of one layer.
  [[nodiscard]] constexpr index_t first_row_after(index_t byte) const {
    index_t const past = byte - start - width;
    return past < 0 ? 0 : past / pitch + 1;
  }
  // Whether the bytes [first, last) intersect any row.
  [[nodiscard]] constexpr bool meets(index_t first, index_t last) const {
    index_t const row = first_row_after(first);
    return row < rows && start + row * pitch < last;
  }
};

template <class Leaf, class Shape>
byte_block bytes_under(Leaf const& of, Shape shape) {
  if constexpr (is_sink<Leaf>) {
    // An element size of 0 matches no input, so no kind of sharing is allowed.
    constexpr index_t bytes = sizeof *of.result;
    return {static_cast<index_t>(address_of(of.result)), 1, bytes, bytes, 0};
  } else if constexpr (Leaf::bytes == 0) {
    return {};
  } else if constexpr (is_layered<Leaf>) {
    byte_block block = bytes_under(of.layer(0), face(shape));
    block.layers = shape.layers;
    block.layer_pitch = of.layer_pitch;
    return block;
  } else {
    return {static_cast<index_t>(address_of(of.data)), shape.rows, shape.cols * Leaf::bytes,
            of.pitch, Leaf::bytes};
  }
}

// For two blocks of one layer each.
constexpr bool rows_overlap(byte_block a, byte_block b) {
  if (a.pitch == b.pitch) {
    // At equal pitch, every row of the later block has the same offset from a row of the earlier
    // one. So if any of its rows overlaps, its first row does.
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

// The test is exact: blocks that interleave, like two rectangles side by side, do not overlap.
constexpr bool overlap(byte_block a, byte_block b) {
  if (a.empty() || b.empty() || a.end() <= b.start || b.end() <= a.start) return false;
  // At equal layer pitch, only the later block's first layer needs testing, as with rows above.
  bool const same_pitch = a.layer_pitch == b.layer_pitch;
  if (same_pitch ? b.start < a.start : a.layers < b.layers) std::swap(a, b);
  for (index_t k = 0; k < (same_pitch ? 1 : b.layers); ++k) {
    byte_block const one = b.layer(k);
    for (index_t j = a.outline().first_row_after(one.start);
         j < a.layers && one.end() > a.layer(j).start; ++j) {
      if (rows_overlap(a.layer(j), one)) return true;
    }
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
  return allowed == sharing::same_start || ((in.rows == 1 || in.pitch == out.pitch) &&
                                            (in.layers == 1 || in.layer_pitch == out.layer_pitch));
}

using byte_blocks = std::span<byte_block const>;

// The byte_block of each leaf of a source.
template <class Source>
auto blocks_of(Source const& of) {
  return detail::unpack(of.leaves, [&](auto const&... leaves) {
    return std::array<byte_block, sizeof...(leaves)>{
        detail::bytes_under(leaves, of.given_shape())...};
  });
}

FURROW_OUTLINED inline bool require_blocks_apart(char const* function, char const* in_name,
                                                 byte_blocks in, index_t const* limit,
                                                 char const* out_name, byte_blocks out,
                                                 sharing allowed) {
  bool shared = false;
  for (byte_block const& written : out) {
    for (byte_block const& read : in) {
      if (!overlap(read, written)) continue;
      shared = true;
      if (allows(allowed, read, written)) continue;
      refuse(function, "'", out_name, "' overlaps '", in_name, "'; ",
             allowed == sharing::none         ? "give it memory of its own"
             : allowed == sharing::same_start ? "they must start at the same element, or lie apart"
                                              : "they must be the very same memory, or apart");
    }
    if (limit != nullptr && overlap(blocks_of(source_at(limit))[0], written)) {
      refuse(function, "'", out_name, "' overlaps the total that '", in_name,
             "' is counted by; give it memory of its own");
    }
  }
  return shared;
}

// Whether a source reads any of `bytes`.
template <class Source>
bool reads_any(Source const& from, byte_block const& bytes) {
  for (byte_block const& read : detail::blocks_of(from)) {
    if (overlap(read, bytes)) return true;
  }
  return false;
}

// Throws if `f`, or a function within a lazy source, holds a sampler whose image `out` overlaps.
template <class F, class Out>
void require_unsampled(char const* function, F const& f, char const* out_name, Out const& out) {
  detail::for_each_held_sampler(f, [&](sampler_mark const& mark) {
    for (byte_block const& written : detail::blocks_of(out)) {
      if (!mark.ask->reads(mark, written)) continue;
      refuse(function, "'", out_name, "' overlaps the image of a sampler that the function holds; ",
             "give it memory of its own");
    }
  });
}

// Throws if `out` overlaps a leaf of `in` other than as `allowed`, the input of a stencil among the
// leaves, or the total that `in` is counted by. Returns whether they share memory.
template <class In, class Out>
bool require_apart(char const* function, char const* in_name, In const& in, char const* out_name,
                   Out const& out, sharing allowed = sharing::none) {
  if constexpr (In::has_stencils) {
    detail::for_each_item(in.leaves, [&]<class Leaf>(Leaf const& leaf) {
      if constexpr (is_stencil<Leaf>) require_apart(function, in_name, leaf.input(), out_name, out);
    });
  }
  detail::require_unsampled(function, in, out_name, out);
  return require_blocks_apart(function, in_name, detail::blocks_of(in), in.over.limit, out_name,
                              detail::blocks_of(out), allowed);
}

// Throws if the members of a zipped output overlap each other.
template <class Out>
void require_distinct(char const* function, char const* name, Out const& out) {
  auto const members = detail::blocks_of(out);
  for (std::size_t i = 1; i < members.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (overlap(members[i], members[j])) {
        refuse(function, "the members of '", name, "' overlap each other");
      }
    }
  }
}

// The address of the single value that an _async call stores. `others` are the names and sources of
// the call's other arguments, none of which it may overlap.
template <class Ex, class T, class X, class... Sources>
T* single_output(char const* function, char const* name, X&& x,
                 std::pair<char const*, Sources> const&... others) {
  T* const to = detail::single_element<T, typename Ex::space>(function, name, std::forward<X>(x));
  (detail::require_apart(function, others.first, others.second, name, detail::source_at(to)), ...);
  return to;
}

// ---- Outputs of calls that produce a list whose length is not known in advance

template <class Ex, class Total, class... Others>
index_t* total_output(char const* function, Total&& total, Others const&... others) {
  return detail::single_output<Ex, index_t>(function, "total", std::forward<Total>(total),
                                            others...);
}

// The first `count` elements of an output. Throws output_too_small if it has fewer.
template <class View>
View filled_part(char const* function, char const* name, View const& out, index_t count) {
  if (count > out.size()) {
    throw output_too_small(
        message(function, "'", name, "' has room for ", out.size(), " items, but needs ", count),
        count);
  }
  return detail::slice(out, 0, count);
}

// Throws unless the integer type T can hold `most`. `what` names the output in the message.
template <class T>
void require_counts_to(char const* function, char const* what, index_t items, index_t most) {
  if (detail::integer_less(highest<T>, most)) {
    refuse(function, "'in' has ", items, " items, but the type of the ", what, " counts only to ",
           highest<T>, "; use fw::index_t");
  }
}

}  // namespace furrow::detail
