// The checks of a call's outputs: whether they share a byte with its inputs or with each other,
// which sharing an algorithm accepts, and whether they are large enough.
#pragma once

#include <furrow/core/overlap.hpp>
#include <furrow/expr/source_of.hpp>
#include <span>

namespace furrow::detail {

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

// Whether a source reads any of `bytes`, other than through a window.
template <class Source>
bool reads_any(Source const& from, byte_block const& bytes) {
  bool found = false;
  auto const search = [&](byte_blocks blocks) {
    for (byte_block const& read : blocks) found |= overlap(read, bytes);
  };
  search(detail::blocks_of(from));
  detail::for_each_stage(from, [&](auto const& stage) { search(stage.read_in_place); });
  return found;
}

FURROW_OUTLINED inline void require_not_read(char const* function, capture_mark const& mark,
                                             char const* out_name, byte_blocks out) {
  for (byte_block const& written : out) {
    if (mark.ask->reads == nullptr || !mark.ask->reads(mark, written)) continue;
    refuse(function, "'", out_name, "' overlaps the image of a sampler that the function holds; ",
           "give it memory of its own");
  }
}

// Throws if `f`, or a function within a lazy source, holds a sampler whose image `out` overlaps.
template <class F, class Out>
void require_unsampled(char const* function, F const& f, char const* out_name, Out const& out) {
  detail::for_each_mark(f, [&](capture_mark const& mark) {
    require_not_read(function, mark, out_name, detail::blocks_of(out));
  });
}

// Throws if `out` overlaps a leaf of `in` other than as `allowed`, anything that a window of its
// stages reads, or the total that `in` is counted by. Returns whether they share memory.
template <class In, class Out>
bool require_apart(char const* function, char const* in_name, In const& in, char const* out_name,
                   Out const& out, sharing allowed = sharing::none) {
  auto const written = detail::blocks_of(out);
  bool shared = false;
  auto const check = [&](byte_blocks read, sharing how) {
    shared |= require_blocks_apart(function, in_name, read, in.over.limit, out_name, written, how);
  };
  detail::for_each_stage(in, [&](auto const& stage) {
    check(stage.read_around, sharing::none);
    check(stage.read_in_place, allowed);
    for (capture_mark const* mark : stage.captured)
      require_not_read(function, *mark, out_name, written);
  });
  detail::require_unsampled(function, in, out_name, out);
  check(detail::blocks_of(in), allowed);
  return shared;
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
