// How a map guesses that a function holds a sampler. It cannot see a lambda's captures, but their
// alignment and size show through, and few functions have both of a sampler's. A wrong guess only
// changes the tiles.
#pragma once

#include <cstddef>

namespace furrow::detail {

inline constexpr std::size_t sampler_alignment = 16;
inline constexpr std::size_t least_sampler_bytes = 160;

template <class F>
inline constexpr bool may_hold_sampler =
    alignof(F) >= sampler_alignment && sizeof(F) >= least_sampler_bytes;

}  // namespace furrow::detail
