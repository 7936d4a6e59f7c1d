// How a stencil reaches a compaction. Its tiles come in no order, so it hands its verdicts to a
// mask of a bit for each pixel, row by row, and the compaction's kernel then reads that.
#pragma once

#include <cuda_runtime.h>

#include <furrow/compact/detail/warp_items.cuh>
#include <furrow/kernel/mask_sink.cuh>

namespace furrow::detail {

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
