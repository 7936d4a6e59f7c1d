// Patches: the few pixels that one thread computes, held in its registers with their halo. Every
// index is a constant once loops are unrolled, so pixels that go unused are never loaded.
#pragma once

#include <furrow/block/packet.cuh>
#include <furrow/block/warp.cuh>
#include <furrow/core/window.hpp>

namespace furrow::detail::inline FURROW_MODE {

// The halo around a patch.
struct margins {
  int rows = 0;
  int cols = 0;
};

// A patch of Rows x Cols pixels and its halo, packed as in memory, for pixels that are set once.
template <class T, class Reach, int Rows = 1, int Cols = 1>
class held_pixels {
 public:
  // `y` and `x` are relative to the patch's first pixel, so they are negative in the halo.
  __device__ __forceinline__ void set(int y, int x, T const& pixel) {
    detail::put(reinterpret_cast<T*>(bytes_) + place(y, x), pixel);
  }

  // Loads the pixels of the window at (y, x) that no earlier window, in row-major order, contains.
  // Loading them any sooner would raise register pressure.
  __device__ __forceinline__ void set_new(int y, int x, neighbours<T> const& first) {
#pragma unroll
    for (int dy = -Reach::row_radius; dy <= Reach::row_radius; ++dy) {
#pragma unroll
      for (int dx = -Reach::col_radius; dx <= Reach::col_radius; ++dx) {
        if ((y == 0 || dy == Reach::row_radius) && (x == 0 || dx == Reach::col_radius)) {
          set(y + dy, x + dx, first(y + dy, x + dx));
        }
      }
    }
  }

  [[nodiscard]] __device__ __forceinline__ neighbours<T> around(index2 index, int y = 0,
                                                                int x = 0) const {
    return {index, reinterpret_cast<T const*>(bytes_) + place(y, 0),
            byte_strides(pitch * size_of<T>, size_of<T>), x};
  }

 private:
  static constexpr int pitch = Cols + 2 * Reach::col_radius;

  __device__ static int place(int y, int x) {
    return (Reach::row_radius + y) * pitch + Reach::col_radius + x;
  }

  alignas(T) unsigned char bytes_[sizeof(T) * (Rows + 2 * Reach::row_radius) * pitch];
};

// The windows of two bytes that lie two apart in a row, for 16-bit SIMD. Each read gives both
// neighbours as the high bytes of a word's halves. Whatever the low bytes are, the greater half
// then holds the greater byte.
class byte_pairs {
 public:
  static constexpr int row_bytes = 8;  // for each thread

  // Whether pairs are faster: only if the GPU has a minimum and a maximum of both halves at once.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  static constexpr bool pay = true;
#else
  static constexpr bool pay = false;
#endif

  // The centres are first[phase] and first[phase + 2]. `first` and `pitch` are multiples of 4
  // bytes, and the pixels of a row lie `step` bytes apart.
  __device__ byte_pairs(void const* first, int pitch, int phase, int step = 1)
      : words_(words_at<4>(first)), pitch_(pitch / 4), phase_(phase), step_(step) {}

  __device__ __forceinline__ std::uint32_t operator()(int drow, int dcol) const {
    int const low = phase_ + dcol * step_ - 1;
    auto const* const words = words_ + drow * pitch_ + (low >> 2);
    if ((low & 3) == 0) return words[0].bits;
    return __byte_perm(words[0].bits, words[1].bits,
                       0x3210 + 0x1111 * static_cast<unsigned>(low & 3));
  }

 private:
  aliasing_word<4> const* words_;
  int pitch_;
  int phase_;
  int step_;
};

// A function's results for the two centres of byte_pairs.
template <class Result>
struct result_pair {
  Result left;
  Result right;
};

// Calls put(x, result of f) for each of the byte_pairs::row_bytes bytes from `first`, in order.
template <class F, class Put>
__device__ __forceinline__ void compute_pairs(F const& f, void const* first, int pitch, int step,
                                              Put put) {
#pragma unroll
  for (int x = 0; x < byte_pairs::row_bytes; x += 4) {
    auto const even = f(byte_pairs(first, pitch, x, step));
    auto const odd = f(byte_pairs(first, pitch, x + 1, step));
    put(x, even.left), put(x + 1, odd.left), put(x + 2, even.right), put(x + 3, odd.right);
  }
}

// A pixel in whole 32-bit registers. The compiler would mask a narrow integer again at every use,
// and would split a copy of an array of bytes into its parts.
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

// Element `i` of a packet. A narrow one is extracted by a single byte permute, which the compiler,
// unlike a shift and a mask, does not repeat at every use.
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

// A patch and its halo with a pixel_slot for each pixel, for pixels that are shuffled or updated.
template <class T, class Reach, int Rows, int Cols>
class patch_pixels {
 public:
  using slot = pixel_slot<T>;

  // `y` and `x` are relative to the patch's first pixel, so they are negative in the halo.
  __device__ __forceinline__ slot& at(int y, int x) {
    return slots_[Reach::row_radius + y][Reach::col_radius + x];
  }
  [[nodiscard]] __device__ __forceinline__ slot const& at(int y, int x) const {
    return slots_[Reach::row_radius + y][Reach::col_radius + x];
  }

  __device__ __forceinline__ T operator()(int y, int x) const { return *at(y, x).pixel(); }
  __device__ __forceinline__ void set(int y, int x, T const& pixel) { at(y, x) = slot::of(pixel); }

  [[nodiscard]] __device__ __forceinline__ neighbours<T> around(index2 index, int y, int x) const {
    return {index, reinterpret_cast<T const*>(&at(y, x)),
            byte_strides(sizeof slots_[0], sizeof(slot))};
  }

  // In a volume, where the patches of consecutive layers lie `layer_bytes` apart.
  [[nodiscard]] __device__ __forceinline__ neighbours<T, 3> around(index3 index, int layer_bytes,
                                                                   int y, int x) const {
    return {index, reinterpret_cast<T const*>(&at(y, x)),
            byte_strides(layer_bytes, sizeof slots_[0], sizeof(slot))};
  }

  // Takes Radius columns on either side of Count rows from the next lanes, whose patches lie there.
  template <int Radius, int Count>
  __device__ __forceinline__ void shuffle_cols(int first) {
#pragma unroll
    for (int y = first; y < first + Count; ++y) {
#pragma unroll
      for (int j = 0; j < Radius; ++j) {
        at(y, -1 - j) = detail::from_lane(at(y, Cols - 1 - j), lane_id() - 1);
        at(y, Cols + j) = detail::from_lane(at(y, j), lane_id() + 1);
      }
    }
  }

  // Asserts that the upper bits of row `y` are zero: a shuffle or a loop hides that from nvcc.
  __device__ __forceinline__ void assume_narrow(int y) const {
#pragma unroll
    for (slot const& each : slots_[Reach::row_radius + y]) static_cast<void>(each.pixel());
  }

 private:
  slot slots_[Rows + 2 * Reach::row_radius][Cols + 2 * Reach::col_radius];
};

}  // namespace furrow::detail::inline FURROW_MODE
