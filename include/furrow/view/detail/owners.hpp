// Which arrays an argument reads or writes. A zip, a counted or lazy view and a sampler remember
// the arrays that they were made of, so that a call can order its stream against theirs. A plain
// view remembers none.
#pragma once

#include <furrow/core/detail/arithmetic.hpp>

namespace furrow::detail {

class memory_block;

// Up to Count arrays. The places that are left are null.
template <int Count>
struct owners {
  memory_block* blocks[greater(Count, 1)] = {};

  template <int... Counts>
  static owners of(owners<Counts> const&... lists) {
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

// The most arrays that a view type stands for.
template <class View>
inline constexpr int owner_count = 1;

// A type that has any gives them by a hidden friend.
template <class X>
auto owners_of([[maybe_unused]] X const& x) {
  if constexpr (requires { arrays_behind(x); }) {
    return arrays_behind(x);
  } else {
    return owners<0>{};
  }
}

}  // namespace furrow::detail
