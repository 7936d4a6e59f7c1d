// Memory as whole words, whatever the type of the objects in it.
#pragma once

#include <vector_types.h>

#include <cstdint>
#include <furrow/core/config.hpp>
#include <type_traits>

namespace furrow::detail {

template <int Bytes>
using word = std::conditional_t<
    Bytes == 16, uint4,
    std::conditional_t<
        Bytes == 8, uint2,
        std::conditional_t<Bytes == 4, std::uint32_t,
                           std::conditional_t<Bytes == 2, std::uint16_t, std::uint8_t>>>>;

// Exempt from the aliasing rules, as a char is. A struct, since templates drop the attribute from
// an alias.
template <int Bytes>
struct __attribute__((may_alias)) aliasing_word {
  word<Bytes> bits;
};

// The words from an aligned address on.
template <int Bytes>
FURROW_HOST_DEVICE aliasing_word<Bytes>* words_at(void* address) {
  return static_cast<aliasing_word<Bytes>*>(address);
}

template <int Bytes>
FURROW_HOST_DEVICE aliasing_word<Bytes> const* words_at(void const* address) {
  return static_cast<aliasing_word<Bytes> const*>(address);
}

}  // namespace furrow::detail
