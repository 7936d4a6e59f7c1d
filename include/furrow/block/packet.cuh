// Vectorized loads and stores. A packet is a few consecutive elements in registers, moved by the
// widest accesses that their address allows. No access touches a byte outside the packet.
#pragma once

#include <furrow/block/threads.cuh>
#include <furrow/core/invoke.hpp>

namespace furrow::detail::inline FURROW_MODE {

// Stores one aligned word to global memory. The compiler may merge a plain assignment with the
// branch for misaligned data, and then stores four bytes at a time in both. PTX, since __stwb
// compiles to a strong store (STG.STRONG.SM).
template <int Bytes>
__device__ void store_global(aliasing_word<Bytes>* to, word<Bytes> const& value) {
  if constexpr (Bytes == 16) {
    asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};"
                 :
                 : "l"(__cvta_generic_to_global(to)), "r"(value.x), "r"(value.y), "r"(value.z),
                   "r"(value.w)
                 : "memory");
  } else if constexpr (Bytes == 8) {
    asm volatile("st.global.v2.b32 [%0], {%1, %2};"
                 :
                 : "l"(__cvta_generic_to_global(to)), "r"(value.x), "r"(value.y)
                 : "memory");
  } else {
    to->bits = value;
  }
}

// An object of `Bytes` bytes, as 32-bit words if they divide it and otherwise as bytes.
template <int Bytes>
struct pieces {
  static constexpr int count = Bytes % 4 == 0 ? Bytes / 4 : Bytes;
  word<Bytes / count> at[count];
};

template <class T, int Length>
class packet {
 public:
  static constexpr int bytes = Length * size_of<T>;
  static constexpr int width = word_width(bytes);

  // `i` must be a constant once loops are unrolled, or the packet goes to local memory.
  __device__ T operator[](int i) const { return part<T>(i); }

  // Elements are set in order, from the first.
  __device__ void set(int i, T const& value) { set_part(i, value); }

  // An optimisation barrier. After it the compiler extracts the elements from the words again, so
  // it need not keep a register for each element until then.
  __device__ void forget() {
#pragma unroll
    for (std::uint32_t& word : words_) asm("" : "+r"(word));
  }

  [[nodiscard]] __device__ std::uint32_t word32(int i) const { return words_[i]; }

  // Loads and stores at an address that is a multiple of Width, in any memory.
  template <int Width = width>
  __device__ void load_aligned(void const* from) {
#pragma unroll
    for (int i = 0; i < bytes / Width; ++i) set_part(i, words_at<Width>(from)[i].bits);
  }

  template <int Width = width>
  __device__ void store_aligned(void* to) const {
#pragma unroll
    for (int i = 0; i < bytes / Width; ++i) words_at<Width>(to)[i].bits = part<word<Width>>(i);
  }

  // Stores to an address in global memory that is a multiple of `width`.
  __device__ void store_words(T* to) const {
#pragma unroll
    for (int i = 0; i < bytes / width; ++i) {
      detail::store_global(words_at<width>(to) + i, part<word<width>>(i));
    }
  }

  // Loads from an address of any alignment, in global or shared memory.
  __device__ void load(T const* from) {
    if (is_aligned(from, width)) {
      load_aligned(from);
    } else {
      load_unaligned(from);
    }
  }

  // load() without the attempt at the full vector width.
  __device__ void load_unaligned(T const* from) {
    if (is_aligned(from, fallback_width)) {
      load_aligned<fallback_width>(from);
    } else if constexpr (bytes % 4 == 0) {
      load_shifted(detail::as_bytes(from));
    }
  }

  __device__ void store(T* to) const {
    if (is_aligned(to, width)) {
      store_words(to);
    } else if (is_aligned(to, fallback_width)) {
      store_aligned<fallback_width>(to);
    } else if constexpr (bytes % 4 == 0) {
      store_shifted(detail::as_bytes(to));
    }
  }

  // Like store(), but the address may be in shared memory too. The compiler can mostly tell which
  // memory it is, and then drops the test.
  __device__ void store_anywhere(T* to) const {
    if (__isGlobal(to) != 0) {
      store(to);
    } else if (is_aligned(to, width)) {
      store_aligned(to);
    } else {
      store_aligned<min(align_of<T>, width)>(to);
    }
  }

  __device__ static bool is_aligned(T const* address, int alignment) {
    return align_of<T> >= alignment || misalignment(address, alignment) == 0;
  }

 private:
  static constexpr int word_count = ceil_div(bytes, 4);
  static constexpr int fallback_width = clamp(align_of<T>, bytes % 4 == 0 ? 4 : 1, width);

  // The i-th Part of the packet's bytes.
  template <class Part>
  __device__ Part part(int i) const {
    constexpr int size = size_of<Part>;
    if constexpr (size <= 2) {
      return detail::bit_cast<Part>(
          static_cast<word<size>>(words_[i * size / 4] >> (i * size % 4 * 8)));
    } else {
      pieces<size> all;
#pragma unroll
      for (int k = 0; k < pieces<size>::count; ++k) {
        if constexpr (size % 4 == 0) {
          all.at[k] = words_[i * pieces<size>::count + k];
        } else {
          all.at[k] = part<std::uint8_t>(i * pieces<size>::count + k);
        }
      }
      return detail::bit_cast<Part>(all);
    }
  }

  template <class Part>
  __device__ void set_part(int i, Part value) {
    constexpr int size = size_of<Part>;
    if constexpr (size <= 2) {
      FURROW_MEMCPY(reinterpret_cast<char*>(words_) + i * size, &value, size);
    } else {
      auto const all = detail::bit_cast<pieces<size>>(value);
#pragma unroll
      for (int k = 0; k < pieces<size>::count; ++k) {
        if constexpr (size % 4 == 0) {
          words_[i * pieces<size>::count + k] = all.at[k];
        } else {
          set_part(i * pieces<size>::count + k, all.at[k]);
        }
      }
    }
  }

  // `from` lies 1 to 3 bytes into a word. The words inside the packet are read whole, the two at
  // its ends in pieces, and a funnel shift joins neighbours.
  __device__ void load_shifted(unsigned char const* from) {
    int const skew = misalignment(from, 4);
    auto const shift = static_cast<unsigned>(8 * skew);
    unsigned char const* const base = from - skew;

    std::uint32_t aligned[word_count + 1] = {};
    if (skew != 2) aligned[0] = std::uint32_t{from[0]} << shift;
    if (skew != 3) aligned[0] |= std::uint32_t{words_at<2>(base + 2)->bits} << 16U;
#pragma unroll
    for (int i = 1; i < word_count; ++i) aligned[i] = words_at<4>(base + 4 * i)->bits;
    if (skew != 1) aligned[word_count] = words_at<2>(base + bytes)->bits;
    if (skew != 2) aligned[word_count] |= std::uint32_t{from[bytes - 1]} << (shift - 8);
#pragma unroll
    for (int i = 0; i < word_count; ++i) {
      words_[i] = __funnelshift_r(aligned[i], aligned[i + 1], shift);
    }
  }

  // The inverse of load_shifted.
  __device__ void store_shifted(unsigned char* to) const {
    int const skew = misalignment(to, 4);
    auto const shift = static_cast<unsigned>(8 * skew);
    unsigned char* const base = to - skew;

    if (skew != 2) to[0] = part<std::uint8_t>(0);
    if (skew != 3) {
      words_at<2>(base + 2)->bits = static_cast<std::uint16_t>(words_[0] >> (16 - shift));
    }
#pragma unroll
    for (int i = 1; i < word_count; ++i) {
      words_at<4>(base + 4 * i)->bits = __funnelshift_l(words_[i - 1], words_[i], shift);
    }
    if (skew != 1) {
      words_at<2>(base + bytes)->bits =
          static_cast<std::uint16_t>(words_[word_count - 1] >> (32 - shift));
    }
    if (skew != 2) to[bytes - 1] = part<std::uint8_t>(bytes - 1);
  }

  std::uint32_t words_[word_count];
};

// Indices in place of a packet or a pointer. Step is 1 for the column, and 0 for an index that is
// fixed in a row.
template <int Step>
struct index_run {
  index_t first;
  int skipped = 0;  // kept separate, so that a thread's packets share the registers of `first`

  __device__ index_t operator[](int i) const { return first + (skipped + i) * Step; }
};

// Calls f with element `i` of each packet, pointer or index_run, and converts the result by Form.
template <class Form, class F, std::size_t... I, class... Packets>
__device__ __forceinline__ typename Form::type invoke_at(
    F const& f, indexed_tuple<std::index_sequence<I...>, Packets...> const& fetched,
    [[maybe_unused]] int i) {
  return detail::invoke_on_device<Form>(f, detail::item<I>(fetched)[i]...);
}

// If each thread stores its own packet of several words, the warp's stores are not coalesced, and
// L2 pays for every partial sector. Such packets are transposed through shared memory instead. This
// is the size of such a packet, and 0 for any other.
template <class T, int Length, int Bytes = Length * size_of<T>>
inline constexpr int transposed_bytes =
    Bytes <= tuning::max_packet_bytes && Bytes % 4 == 0 && word_width(Bytes) != Bytes ? Bytes : 0;

// This warp's shared memory for the transpose, with BytesEach bytes per lane.
template <class Kernel, int BytesEach, int Threads>
__device__ void* transpose_buffer() {
  __shared__ uint4 buffer[warps_in<Threads>][warp_size * BytesEach / vector_bytes];
  return buffer[warp_id()];
}

// Stores packet `k` of the `count` that start at `first`, with coalesced accesses. `Leads` says
// that this output decided where the packets start, so that they are aligned.
//
// If such packets are transposed, all threads of the row must call this with consecutive k, even
// past `count`. It then uses BufferBytes of shared memory per thread, the largest transposed_bytes
// among the kernel's outputs. It synchronizes the warp, but has no block-wide barrier.
template <class Kernel, int BufferBytes, bool Leads, int Threads = block_size, class T, int Length>
__device__ void store_packet(row_threads const& self, packet<T, Length> const& mine, T* first,
                             int k, int count) {
  using packet_type = packet<T, Length>;
  if constexpr (transposed_bytes<T, Length> != 0) {
    if (self.lanes >= warp_size && packet_type::is_aligned(first, packet_type::width)) {
      constexpr int words_each = packet_type::bytes / packet_type::width;

      int const lane = lane_id();
      auto* const shared =
          words_at<packet_type::width>(transpose_buffer<Kernel, BufferBytes, Threads>());
      auto* const to = words_at<packet_type::width>(first + (k - lane) * Length);
      int const words = (count - (k - lane)) * words_each;

      if (k < count) mine.store_aligned(detail::advance_bytes(shared, lane * packet_type::bytes));
      __syncwarp();
#pragma unroll
      for (int i = 0; i < words_each * warp_size; i += warp_size) {
        if (i + lane < words) to[i + lane].bits = shared[i + lane].bits;
      }
      __syncwarp();
      return;
    }
  }
  if (k >= count) return;
  // The stores for the misaligned case cost issue slots even when they are predicated off.
  if constexpr (Leads && align_of<T> >= word_width(size_of<T>)) {
    mine.store_words(first + k * Length);
  } else {
    mine.store(first + k * Length);
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
