#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <furrow/kernel/packet.cuh>
#include <furrow/kernel/warp.cuh>
#include <furrow/stencil/detail/neighbours.hpp>
#include <furrow/stencil/detail/volume_neighbours.hpp>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

// A pixel in whole registers. Held as a small integer, it would be masked again at every use; as
// bytes, a copy of it would be taken apart.
template <class T>
struct pixel_slot {
  static constexpr bool is_word = size_of<T> <= 2;
  using storage = std::conditional_t<is_word, std::uint32_t,
                                     std::conditional_t<std::is_arithmetic_v<T>, T, words_of<T>>>;

  alignas(T) alignas(4) storage held;

  __device__ __forceinline__ static pixel_slot of(T const& pixel) {
    if constexpr (is_word) {
      return {detail::bit_cast<word<size_of<T>>>(pixel)};
    } else {
      return {storage(pixel)};
    }
  }

  [[nodiscard]] __device__ __forceinline__ T const* pixel() const {
    if constexpr (is_word) __builtin_assume(held < 1U << 8 * size_of<T>);
    return reinterpret_cast<T const*>(&held);
  }
};

// Element `i` of a packet. A small one comes out of its word in one instruction, which unlike a
// shift and a mask the compiler does not repeat at every use.
template <class T, int Length>
__device__ __forceinline__ T unpacked(packet<T, Length> const& from, int i) {
  if constexpr (pixel_slot<T>::is_word && packet<T, Length>::bytes % 4 == 0) {
    int const byte = i * size_of<T>;
    auto const skew = static_cast<unsigned>(byte % 4);
    pixel_slot<T> slot;
    asm volatile("prmt.b32 %0, %1, 0, %2;"
                 : "=r"(slot.held)
                 : "r"(from.word32(byte / 4)),
                   "r"(size_of<T> == 1 ? 0x4440 + skew : 0x4410 + 0x11 * skew));
    return *slot.pixel();
  } else {
    return from[i];
  }
}

// A thread's patch of a register_tile, with room for the pixels within reach of it.
template <class T, class Reach, int Rows, int Cols>
class patch_pixels {
 public:
  using slot = pixel_slot<T>;

  // `y` and `x` count from the patch's first pixel, and so may be negative.
  __device__ __forceinline__ slot& at(int y, int x) {
    return slots_[Reach::row_radius + y][Reach::col_radius + x];
  }
  [[nodiscard]] __device__ __forceinline__ slot const& at(int y, int x) const {
    return slots_[Reach::row_radius + y][Reach::col_radius + x];
  }

  __device__ __forceinline__ T operator()(int y, int x) const { return *at(y, x).pixel(); }
  __device__ __forceinline__ void set(int y, int x, T const& pixel) { at(y, x) = slot::of(pixel); }

  [[nodiscard]] __device__ __forceinline__ neighbours<T> around(index2 index, int y, int x) const {
    return neighbours<T>::in_slots(index, reinterpret_cast<T const*>(&at(y, x)), sizeof slots_[0],
                                   size_of<slot>);
  }

  // In a volume, whose patches lie `layer_bytes` apart.
  [[nodiscard]] __device__ __forceinline__ volume_neighbours<T> around(index3 index,
                                                                       int layer_bytes, int y,
                                                                       int x) const {
    return {index,
            reinterpret_cast<T const*>(&at(y, x)),
            {layer_bytes, sizeof slots_[0], sizeof(slot)}};
  }

  // Tells the compiler what it cannot see through a shuffle or a loop.
  __device__ __forceinline__ void assume_narrow(int y) const {
#pragma unroll
    for (slot const& each : slots_[Reach::row_radius + y]) static_cast<void>(each.pixel());
  }

 private:
  slot slots_[Rows + 2 * Reach::row_radius][Cols + 2 * Reach::col_radius];
};

}  // namespace furrow::detail::inline FURROW_MODE
