// The types that may be elements, and how to read, copy and store their bytes.
#pragma once

#include <furrow/core/arithmetic.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's own
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace furrow::detail {

// These have user-provided copy constructors, which only copy the bytes.
template <class T>
inline constexpr bool is_half_pair =
    std::is_same_v<T const, __half2 const> || std::is_same_v<T const, __nv_bfloat162 const>;

template <class T>
inline constexpr bool is_element = std::is_trivially_copyable_v<T> || is_half_pair<T>;

// Reads an element, and normalizes a bool. Other libraries store true as any nonzero byte (Pillow
// as 255), whereas C++ allows only 1.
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
    FURROW_MEMCPY(static_cast<void*>(&to), static_cast<void const*>(&from), sizeof(To));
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
    FURROW_MEMCPY(static_cast<void*>(to), static_cast<void const*>(&copy), sizeof(T));
  }
}

// Storage for a T that may have no default constructor. It is made of 32-bit words where possible,
// since device code keeps each array element in a register of its own.
template <class T, int Alignment = align_of<T>>
struct alignas(Alignment) uninitialized_storage {
  using unit = std::conditional_t<alignof(T) >= 4, std::uint32_t, unsigned char>;
  unit parts[size_of<T> / size_of<unit>];
};

// The bytes in the widest vectorized load or store of one thread.
inline constexpr int vector_bytes = 16;

// An unsigned type that loads or stores `Bytes` bytes in one instruction.
template <int Bytes>
using word = std::conditional_t<
    Bytes == 16, uint4,
    std::conditional_t<
        Bytes == 8, uint2,
        std::conditional_t<Bytes == 4, std::uint32_t,
                           std::conditional_t<Bytes == 2, std::uint16_t, std::uint8_t>>>>;

// A word that is exempt from the aliasing rules, as char is. It is a struct because templates drop
// the attribute from an alias.
template <int Bytes>
struct __attribute__((may_alias)) aliasing_word {
  word<Bytes> bits;
};

// The memory at an aligned address as an array of words, whatever the type of the objects in it.
template <int Bytes>
FURROW_HOST_DEVICE aliasing_word<Bytes>* words_at(void* address) {
  return static_cast<aliasing_word<Bytes>*>(address);
}

template <int Bytes>
FURROW_HOST_DEVICE aliasing_word<Bytes> const* words_at(void const* address) {
  return static_cast<aliasing_word<Bytes> const*>(address);
}

}  // namespace furrow::detail
