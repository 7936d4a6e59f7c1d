// The checks of a call's outputs: whether they share a byte with its inputs or with each other,
// which sharing an algorithm accepts, and whether they are large enough.
#pragma once

#include <furrow/core/overlap.hpp>
#include <furrow/expr/source_of.hpp>
#include <span>

namespace furrow::detail {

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
  detail::for_each_mark(f, [&](capture_mark const& mark) {
    if (mark.ask->reads == nullptr) return;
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
