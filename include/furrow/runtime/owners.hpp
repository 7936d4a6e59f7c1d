// Finds the arrays that an argument reads or writes, so that a call can order its stream against
// theirs.
#pragma once

#include <cstring>
#include <furrow/core/owners.hpp>
#include <memory>
#include <span>

namespace furrow::detail {

// The arrays behind `x`. A type that has any defines the hidden friend arrays_behind.
template <class X>
auto owners_of([[maybe_unused]] X const& x) {
  if constexpr (requires { arrays_behind(x); }) {
    return arrays_behind(x);
  } else {
    return owners<0>{};
  }
}

// ---- The samplers and appenders that a user's function has captured by value

struct byte_block;

// What a call can ask of the object that starts with a mark.
struct mark_questions {
  std::size_t arrays;  // how many follow the mark
  // Whether it reads any of `bytes`. Null unless it is a sampler.
  bool (*reads)(capture_mark const& mark, byte_block const& bytes);
};

template <auto Reads = nullptr, int Count>
marked_owners<Count> with_mark(owners<Count> const& arrays) {
  static constexpr mark_questions ask{Count, Reads};
  return {{&ask, capture_mark::pattern ^ address_of(&ask) ^ address_of(arrays.blocks[0])}, arrays};
}

inline std::span<memory_block* const> arrays_after(capture_mark const& mark) {
  return {reinterpret_cast<memory_block* const*>(&mark + 1), mark.ask->arrays};
}

// CUDA's limit on the size of a kernel's parameters.
inline constexpr std::size_t most_function_bytes = 32 << 10;

// Calls visit(mark) for each mark within `object`. Most functions are too small or too loosely
// aligned to hold one, and are ruled out at compile time.
template <class X, class Visit>
void for_each_mark([[maybe_unused]] X const& object, [[maybe_unused]] Visit visit) {
  if constexpr (std::is_class_v<X>) {
    if constexpr (alignof(X) >= alignof(capture_mark) && sizeof(X) >= least_marked_bytes &&
                  sizeof(X) <= most_function_bytes) {
      unsigned char const* const bytes = detail::as_bytes(std::addressof(object));
      for (std::size_t at = 0; at + least_marked_bytes <= sizeof(X); at += alignof(capture_mark)) {
        std::uint64_t words[3];
        std::memcpy(words, bytes + at, sizeof words);
        if ((words[0] ^ words[1] ^ words[2]) == capture_mark::pattern) {
          visit(*reinterpret_cast<capture_mark const*>(bytes + at));
        }
      }
    }
  }
}

template <class F>
bool holds_sampler(F const& f) {
  bool found = false;
  detail::for_each_mark(f, [&](capture_mark const& mark) { found |= mark.ask->reads != nullptr; });
  return found;
}

}  // namespace furrow::detail
