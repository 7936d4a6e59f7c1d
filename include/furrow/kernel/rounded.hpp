// Keeps a compiler from fusing the multiplication that made a value into the addition that uses it.
// A fused multiply-add never rounds the product, and so would see another number than memory holds.
#pragma once

#include <cstdint>
#include <furrow/core/detail/channels.hpp>
#include <furrow/core/index.hpp>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

// The members of a user's struct cannot be seen, so any that is aligned to more than a byte may.
template <class T>
inline constexpr bool may_hold_floats =
    has_channels<T> ? is_floating<channel_t<T>>
                    : std::is_class_v<T> && alignof(T) > 1 && !std::is_same_v<T, index2> &&
                          !std::is_same_v<T, index3>;

// ptxas fuses across an empty asm, so on the GPU each of these is an instruction that changes
// nothing. Adding -0 is free after a multiplication, which is fused into that instead.
template <class T>
FURROW_ACCESSOR T rounded(T value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    asm("add.f32 %0, %0, 0f80000000;" : "+f"(value));
  } else if constexpr (std::is_same_v<T, double>) {
    asm("add.f64 %0, %0, 0d8000000000000000;" : "+d"(value));
  } else if constexpr (has_channels<T> && std::is_floating_point_v<channel_t<T>>) {
    auto const parts = detail::split_channels(value);
    return detail::pixel_by_channel<T>([&](int c) { return detail::rounded(parts.at[c]); });
  } else if constexpr (may_hold_floats<T>) {
    std::uint32_t words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, static_cast<void const*>(&value), sizeof(T));
#pragma unroll
    for (std::uint32_t& word : words) asm("lop3.b32 %0, %0, 0, 0, 0xF0;" : "+r"(word));
    __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  }
#elif defined(__FP_FAST_FMAF)  // only a CPU with the instruction fuses
  if constexpr (may_hold_floats<T>) asm("" : : "r"(&value) : "memory");
#endif
  return value;
}

}  // namespace furrow::detail::inline FURROW_MODE
