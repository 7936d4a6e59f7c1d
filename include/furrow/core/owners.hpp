// A zip, a counted or lazy view, a sampler and an appender remember the arrays that they were made
// from, so that a call can order its stream against theirs. A plain view does not.
#pragma once

#include <furrow/core/arithmetic.hpp>

namespace furrow::detail {

class memory_block;

// The memory of up to Count arrays. Unused entries are null.
template <int Count>
struct owners {
  memory_block* blocks[max(Count, 1)] = {};

  template <int... Counts>
  FURROW_HOST static owners of(owners<Counts> const&... lists) {
    owners all;
    int used = 0;
    auto const append = [&](auto const& list) {
      for (memory_block* block : list.blocks) {
        if (block != nullptr && used < Count) all.blocks[used++] = block;
      }
    };
    (append(lists), ...);
    return all;
  }
};

// The most arrays that a view of this type can refer to.
template <class View>
inline constexpr int owner_count = 1;

// C++ cannot list a lambda's captures, but they lie within its bytes. So a sampler or an appender
// starts with a mark: two words whose XOR with the first of its arrays is a magic number. Two words
// alone might be left over in padding. runtime/owners.hpp sets the mark, and scans a function's
// bytes for it. One that a kernel has made has zeros.
struct alignas(16) capture_mark {
  static constexpr std::uint64_t pattern = 0xF0'77'0A'D1'5A'3B'1E'C9;

  struct mark_questions const* ask;
  std::uint64_t proof;
};

template <int Count>
struct marked_owners {
  capture_mark mark;
  owners<Count> arrays;
};

// A lower bound on the size of an object that starts with a mark.
inline constexpr std::size_t least_marked_bytes = 64;

}  // namespace furrow::detail
