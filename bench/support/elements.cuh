// The element types that are measured, their names, and how values of them are made.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <string>
#include <type_traits>

struct __half;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming): CUDA's own

namespace bench {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using f16 = __half;
using f32 = float;
using u8x3 = uchar3;
using u8x4 = uchar4;
using u16x3 = ushort3;
using f32x4 = float4;
using u32x3 = uint3;
using u32x4 = uint4;

/// The name of T as spelled above.
template <class T>
std::string name_of() {
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, f16>) {
    return std::string{std::is_integral_v<T> ? 'u' : 'f'} + std::to_string(8 * sizeof(T));
  } else {
    using channel = decltype(T::x);
    return name_of<channel>() + 'x' + std::to_string(sizeof(T) / sizeof(channel));
  }
}

/// A value of T that depends on `bits`. Floats are small whole numbers other than zero, so that
/// arithmetic on them is exact however it is fused or ordered, and results compare bit for bit.
template <class T>
__host__ __device__ T from_bits(u64 bits) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(bits);
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(2 * static_cast<int>(bits % 256) - 255);
  } else {
    using channel = decltype(T::x);
    auto const at = [bits](int shift) { return static_cast<channel>(bits >> shift); };
    if constexpr (sizeof(T) == 3 * sizeof(channel)) {
      return {at(0), at(8), at(16)};
    } else {
      return {at(0), at(8), at(16), at(24)};
    }
  }
}

struct plus {
  template <class T>
  __host__ __device__ T operator()(T a, T b) const {
    return a + b;
  }
};

/// The `index`-th number of a SplitMix64 sequence.
__device__ inline u64 random_bits(u64 seed, std::int64_t index) {
  u64 z = seed + (static_cast<u64>(index) + 1) * 0x9E3779B97F4A7C15U;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
  return z ^ (z >> 31);
}

}  // namespace bench
