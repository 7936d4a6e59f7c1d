// How a stencil reaches a compaction. Its tiles come in no order, so it hands its verdicts to a
// mask of a bit for each pixel, row by row, and the compaction's kernel then reads that.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <furrow/compact/detail/warp_items.cuh>
#include <furrow/kernel/writer.cuh>
#include <utility>

namespace furrow::detail {

struct mask_word {
  std::uint32_t bits;
};

// Of one row, whose columns count bits.
using mask_source = plain_source<2, mask_word const>;

template <int ThreadBytes>
struct warp_shape<mask_source::leaf_tuple, ThreadBytes> {
  static constexpr int item_bytes = 0;
  static constexpr bool staged = false;
  static constexpr bool too_large = false;
  static constexpr int length = 32;
  static constexpr int depth = ThreadBytes == tuning::short_thread_bytes
                                   ? tuning::short_mask_words_each
                                   : tuning::mask_words_each;
  static constexpr int slots = warp_size * depth;
  static constexpr int items = slots * length;
  static constexpr int shared_bytes = 2 * lesser(items, tuning::mask_list_items);

  FURROW_HOST_DEVICE static int row_skew(mask_source::leaf_tuple const& /*mask*/, index_t /*row*/) {
    return 0;
  }
  static slot_layout layout_of(mask_source const& from) { return {from.shape().cols, length, 0}; }
};

inline namespace FURROW_MODE {

// The bits are zero before the launch. Positions count from the `first`.
struct mask_sink {
  using form = as_verdict;
  using stored_bytes = std::integer_sequence<int>;
  static constexpr int bytes_in_flight = tuning::reduce_bytes_in_flight;
  static constexpr int elements_each = 1;

  mask_word* words;
  shape2 shape;  // of a layer
  index_t first = 0;

  [[nodiscard]] FURROW_HOST_DEVICE mask_sink layer(index_t which) const {
    return {words, shape, which * shape.rows * shape.cols};
  }
};

template <>
class writer<mask_sink> : public unstored_writer {
 public:
  template <int Length>
  using values = std::uint32_t;

  __device__ explicit writer(mask_sink const& sink) : sink_(sink) {}

  __device__ __forceinline__ void put(index2 at, bool passes) const {
    if (passes) set_bits(at, 1);
  }

  template <int Length>
  __device__ __forceinline__ void collect(std::uint32_t& bits, int i, bool passes) const {
    if (i == 0) bits = 0;
    detail::add_bit_if(passes, bits, i);
  }

  template <int Length>
  __device__ __forceinline__ void put_packet(row_threads const& /*self*/, index2 first, int k,
                                             int count, std::uint32_t const& bits) const {
    if (k < count && bits != 0) set_bits({first.row, first.col + k * Length}, bits);
  }

  template <int Length, int Rows>
  __device__ __forceinline__ void put_patch(index2 at, std::uint32_t const (&rows)[Rows]) const {
#pragma unroll
    for (int y = 0; y < Rows; ++y) {
      if (rows[y] != 0) set_bits({at.row + y, at.col}, rows[y]);
    }
  }

  __device__ void close(index_t /*tile*/) const {}

 private:
  __device__ __forceinline__ void set_bits(index2 at, std::uint32_t bits) const {
    index_t const first = sink_.first + at.row * sink_.shape.cols + at.col;
    mask_word* const word = sink_.words + (first >> 5);
    auto const shift = static_cast<unsigned>(first);  // the funnel shifts take it modulo 32
    atomicOr(&word->bits, __funnelshift_l(0, bits, shift));
    if (unsigned const rest = __funnelshift_l(bits, 0, shift); rest != 0) {
      atomicOr(&word[1].bits, rest);
    }
  }

  mask_sink const& sink_;
};

// A warp's items are tested already: those that are present are those that pass.
template <int ThreadBytes>
class warp_items<mask_source, ThreadBytes>
    : public warp_shape<mask_source::leaf_tuple, ThreadBytes> {
  using shape = warp_shape<mask_source::leaf_tuple, ThreadBytes>;

 public:
  using masks = item_masks<shape::length, shape::depth>;

  static constexpr int most_blocks = tuning::mask_blocks;

  __device__ warp_items(mask_source const& from, slot_layout const& layout, index_t /*cols*/,
                        index_t index, unsigned char* shared)
      : first_(index * shape::slots),
        words_(detail::item<0>(from.leaves).data + first_),
        left_(from.over.rows() * layout.per_row() - first_),
        shared_(shared) {}

  [[nodiscard]] __device__ unsigned char* shared() const { return shared_; }
  [[nodiscard]] __device__ static int slot(int j) { return j * warp_size + lane_id(); }
  [[nodiscard]] __device__ index_t item_index(int offset) const {
    return first_ * shape::length + offset;
  }

  [[nodiscard]] __device__ masks load() const {
    masks passed;
#pragma unroll
    for (int j = 0; j < shape::depth; ++j) {
      passed.flip(j, slot(j) < left_ ? words_[slot(j)].bits : 0U);
    }
    return passed;
  }

  template <std::size_t Keys>
  [[nodiscard]] __device__ masks test(masks const& passed) const {
    return passed;
  }

 private:
  index_t first_;  // slot
  mask_word const* words_;
  index_t left_;
  unsigned char* shared_;
};

}  // namespace FURROW_MODE
}  // namespace furrow::detail
