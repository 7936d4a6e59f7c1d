// Finds the arrays that an argument reads or writes, so that a call can order its stream against
// theirs. A zip, a counted or lazy view and a sampler remember the arrays that they were made from.
// A plain view does not.
#pragma once

#include <cstring>
#include <furrow/core/arithmetic.hpp>
#include <memory>
#include <span>

namespace furrow::detail {

class memory_block;

// The memory of up to Count arrays. Unused entries are null.
template <int Count>
struct owners {
  memory_block* blocks[max(Count, 1)] = {};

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

// The most arrays that a view of this type can refer to.
template <class View>
inline constexpr int owner_count = 1;

// The arrays behind `x`. A type that has any defines the hidden friend arrays_behind.
template <class X>
auto owners_of([[maybe_unused]] X const& x) {
  if constexpr (requires { arrays_behind(x); }) {
    return arrays_behind(x);
  } else {
    return owners<0>{};
  }
}

// The rest of this file finds the samplers that a user's function has captured by value.
//
// C++ cannot list a lambda's captures, but they lie within its bytes. So every sampler starts with
// a mark: two words whose XOR is a magic number, which a scan of those bytes finds. Most functions
// are too small or too loosely aligned to hold a sampler, and are ruled out at compile time.

struct byte_block;

struct alignas(16) sampler_mark {
  // The type-erased operations of the sampler that starts with this mark.
  struct questions {
    bool (*reads)(sampler_mark const& mark, byte_block const& bytes);
    std::span<memory_block* const> (*arrays)(sampler_mark const& mark);
  };

  static constexpr std::uint64_t pattern = 0xF0'77'0A'D1'5A'3B'1E'C9;

  questions const* ask;
  std::uint64_t proof = pattern ^ address_of(ask);
};

// A lower bound on the size of a sampler, and CUDA's limit on the size of a kernel's parameters.
inline constexpr std::size_t least_sampler_bytes = 160;
inline constexpr std::size_t most_function_bytes = 32 << 10;

// Calls visit(mark) for each sampler within `object`.
template <class X, class Visit>
void for_each_held_sampler([[maybe_unused]] X const& object, [[maybe_unused]] Visit visit) {
  if constexpr (std::is_class_v<X>) {
    if constexpr (alignof(X) >= alignof(sampler_mark) && sizeof(X) >= least_sampler_bytes &&
                  sizeof(X) <= most_function_bytes) {
      unsigned char const* const bytes = detail::as_bytes(std::addressof(object));
      for (std::size_t at = 0; at + least_sampler_bytes <= sizeof(X); at += alignof(sampler_mark)) {
        std::uint64_t words[2];
        std::memcpy(words, bytes + at, sizeof words);
        if ((words[0] ^ words[1]) == sampler_mark::pattern) {
          visit(*reinterpret_cast<sampler_mark const*>(bytes + at));
        }
      }
    }
  }
}

template <class F>
bool holds_sampler(F const& f) {
  bool found = false;
  detail::for_each_held_sampler(f, [&](sampler_mark const& /*mark*/) { found = true; });
  return found;
}

}  // namespace furrow::detail
