// The types that may be elements, and how their bytes are moved.
#pragma once

#include <vector_types.h>

#include <cstdint>
#include <furrow/core/arithmetic.hpp>
#include <furrow/core/config.hpp>
#include <type_traits>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's own
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace furrow::detail {

// These spell out their copy constructors, but those only copy the bytes.
template <class T>
inline constexpr bool is_half_pair =
    std::is_same_v<T const, __half2 const> || std::is_same_v<T const, __nv_bfloat162 const>;

template <class T>
inline constexpr bool is_element = std::is_trivially_copyable_v<T> || is_half_pair<T>;

// An element as it is read. Other libraries store a true bool as any byte but 0, Pillow as 255,
// where C++ knows only 1.
template <class T>
FURROW_ACCESSOR decltype(auto) read(T const& element) {
  if constexpr (std::is_same_v<T, bool>) {
    return *reinterpret_cast<unsigned char const*>(&element) != 0;
  } else {
    return element;
  }
}

// std::bit_cast for any element, in device code too.
template <class To, class From>
FURROW_ACCESSOR To bit_cast(From const& from) {
  static_assert(sizeof(To) == sizeof(From));
  if constexpr (std::is_same_v<To const, bool const>) {
    return __builtin_bit_cast(unsigned char, from) != 0;
  } else if constexpr (std::is_same_v<From, bool>) {
    return __builtin_bit_cast(To, detail::read(from));
  } else if constexpr (is_half_pair<To> || is_half_pair<From>) {
    To to;
    __builtin_memcpy(static_cast<void*>(&to), static_cast<void const*>(&from), sizeof(To));
    return to;
  } else {
    return __builtin_bit_cast(To, from);
  }
}

// *to = value, for types with const members too.
template <class T>
FURROW_HOST_DEVICE void put(T* to, std::type_identity_t<T> const& value) {
  if constexpr (std::is_trivially_copy_assignable_v<T>) {
    *to = value;
  } else {
    T const copy = value;  // NOLINT(performance-unnecessary-copy-initialization): it may be *to
    __builtin_memcpy(static_cast<void*>(to), static_cast<void const*>(&copy), sizeof(T));
  }
}

// Room for a T that needs no default constructor. In words where possible, since device code keeps
// each member in a register of its own.
template <class T, int Alignment = align_of<T>>
struct alignas(Alignment) uninitialized_storage {
  using unit = std::conditional_t<alignof(T) >= 4, std::uint32_t, unsigned char>;
  unit parts[size_of<T> / size_of<unit>];
};

// Memory as whole words, whatever the type of the objects in it.

// The widest load or store of one thread.
inline constexpr int vector_bytes = 16;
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
