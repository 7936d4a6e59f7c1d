// A bit for each item that a warp holds, and the ranks of those that are set. Every lane takes
// part.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/block/warp.cuh>
#include <furrow/engine/compact/layout.hpp>
#include <furrow/engine/compact/verdicts.hpp>
#include <furrow/expr/fetch.cuh>

namespace furrow::detail::inline FURROW_MODE {

// A bit for each item of the Depth packets that a lane holds. In input order, packet j of every
// lane comes before packet j + 1 of any.
template <int Length, int Depth>
class item_masks {
 public:
  static constexpr unsigned full = all_lanes >> (32 - Length);

  __device__ static item_masks all() {
    item_masks masks;
#pragma unroll
    for (int j = 0; j < Depth; ++j) masks.flip(j, full);
    return masks;
  }

  // Neither accessor indexes by `j`, so the masks stay in registers even if it is not a constant.
  __device__ unsigned operator[](int j) const {
    unsigned holder = 0;
#pragma unroll
    for (int w = 0; w < word_count; ++w) holder |= words_[w] & if_holds(w, j);
    return holder >> shift(j) & full;
  }

  __device__ void flip(int j, unsigned bits) {
#pragma unroll
    for (int w = 0; w < word_count; ++w) words_[w] ^= bits << shift(j) & if_holds(w, j);
  }

  [[nodiscard]] __device__ item_masks without(item_masks const& other) const {
    item_masks rest;
#pragma unroll
    for (int w = 0; w < word_count; ++w) rest.words_[w] = words_[w] & ~other.words_[w];
    return rest;
  }

  // How many are set in the whole warp.
  [[nodiscard]] __device__ int warp_count() const {
    int count = 0;
#pragma unroll
    for (int w = 0; w < word_count; ++w) count += __popc(words_[w]);
    return detail::warp_sum(count);
  }

 private:
  static constexpr int per_word = 32 / Length;
  static constexpr int word_count = ceil_div(Depth, per_word);

  __device__ static unsigned shift(int j) { return static_cast<unsigned>(j) % per_word * Length; }
  // All ones if word `w` holds mask `j`, and otherwise none.
  __device__ static unsigned if_holds(int w, int j) {
    return 0U - (1U << static_cast<unsigned>(j) / per_word >> w & 1U);
  }

  unsigned words_[word_count] = {};
};

// Calls visit(j, rank) for each of a lane's packets in turn, where `rank` is `first` plus the
// number of the warp's marked items that come before it.
template <int Length, int Depth, class Visit>
__device__ __forceinline__ void for_each_rank(item_masks<Length, Depth> const& masks, int first,
                                              Visit visit) {
  // A count is at most 32 * Length, so several share a word, and one scan ranks them all.
  constexpr int bits = ceil_log2(warp_size * Length + 1);
  constexpr int per_word = 32 / bits;
  constexpr unsigned field = (1U << bits) - 1;
#pragma unroll
  for (int group = 0; group < Depth; group += per_word) {
    unsigned own = 0;
#pragma unroll
    for (int j = group; j < min(group + per_word, Depth); ++j) {
      own += static_cast<unsigned>(__popc(masks[j])) << (j - group) * bits;
    }
    unsigned const inclusive = warp_inclusive_sum(own);
    unsigned const whole = __shfl_sync(all_lanes, inclusive, warp_size - 1);
#pragma unroll
    for (int j = group; j < min(group + per_word, Depth); ++j) {
      visit(j, first + static_cast<int>((inclusive - own) >> (j - group) * bits & field));
      first += static_cast<int>(whole >> (j - group) * bits & field);
    }
  }
}

// All those ranks at once, from 0.
template <int Length, int Depth>
struct item_ranks {
  int of[Depth];

  __device__ explicit item_ranks(item_masks<Length, Depth> const& masks) {
    detail::for_each_rank(masks, 0, [this](int j, int rank) { of[j] = rank; });
  }
};

// A warp's share of a compaction's input: where its items lie, there and in shared memory.

// Lane i takes the warp's slots i, i + 32, ... An item's offset is slot * length + its place.
template <class Source, int ThreadBytes>
class warp_slots : public warp_shape<staged_tuple<Source>, ThreadBytes> {
  using shape = warp_shape<staged_tuple<Source>, ThreadBytes>;

 public:
  using source_type = Source;
  using leaf_tuple = staged_tuple<Source>;
  using shape::depth;
  using shape::length;
  using masks = item_masks<length, depth>;

  template <std::size_t I>
  static constexpr bool is_staged = shape::staged && item_t<I, leaf_tuple>::bytes != 0;

  // `index` counts warps, and `cols` is from.over.cols().
  __device__ warp_slots(Source const& from, slot_layout const& layout, index_t cols, index_t index,
                        unsigned char* shared)
      : from_(from),
        layout_(layout),
        cols_(cols),
        first_(layout.locate(index * shape::slots)),
        shared_(shared) {
    index2 const at = start();
    whole_ = at.row < from.over.rows() && at.col >= 0 && at.col + shape::items <= cols;
  }

  [[nodiscard]] __device__ unsigned char* shared() const { return shared_; }

  // Leaf I in shared memory, by item offset.
  template <std::size_t I>
  __device__ auto* staged_items() const {
    using type = typename item_t<I, leaf_tuple>::value_type;
    return reinterpret_cast<type*>(shared_ + shape::template offset<I>);
  }

  template <std::size_t I>
  __device__ auto staged_packet(int j) const {
    if constexpr (is_staged<I>) {
      packet<typename item_t<I, leaf_tuple>::value_type, length> loaded;
      loaded.load_aligned(staged_items<I>() + slot(j) * length);
      return loaded;
    } else {
      return slot_cursor<I>(j);
    }
  }

  // This lane's j-th slot.
  [[nodiscard]] __device__ static int slot(int j) { return j * warp_size + lane_id(); }

  // The row and column of the item at `offset`.
  [[nodiscard]] __device__ index2 item_position(int offset) const {
    auto const unsigned_offset = static_cast<unsigned>(offset);
    index2 const start = slot_position(static_cast<int>(unsigned_offset / length));
    return {start.row, start.col + unsigned_offset % length};
  }

  // Leaf I from a position on, from the source itself.
  template <std::size_t I>
  __device__ auto cursor_at(index2 at) const {
    if constexpr (is_computed<Source, I>) {
      return detail::member_cursor<I>(from_.project.each, leaves_at(at));
    } else {
      return detail::cursor(detail::item<own_leaf<Source, I>>(from_.leaves), at.row, at.col);
    }
  }

  // The place in the whole input, row by row, of the item at `offset`.
  [[nodiscard]] __device__ index_t item_index(int offset) const {
    index2 const at = item_position(offset);
    return at.row * cols_ + at.col;
  }

  // How many warps come before this one.
  [[nodiscard]] __device__ index_t index() const {
    return (first_.row * layout_.per_row() + first_.col) / shape::slots;
  }

  // How many items come before the warp's.
  [[nodiscard]] __device__ index_t items_before() const {
    index2 const at = start();
    return at.row * cols_ + clamp(at.col, 0, cols_);
  }

  [[nodiscard]] __device__ Source const& from() const { return from_; }

  // Whether every place holds an item, and all of one row.
  [[nodiscard]] __device__ bool is_whole() const { return whole_; }

  // Where the warp's first slot starts, and where any does.
  [[nodiscard]] __device__ index2 start() const { return position(first_, from_.leaves); }
  [[nodiscard]] __device__ index2 slot_position(int which) const {
    return slot_position(which, from_.leaves);
  }
  // The same by other leaves for the same memory.
  template <class Leaves>
  [[nodiscard]] __device__ index2 slot_position(int which, Leaves const& leaves) const {
    return position(layout_.advance(first_, which), leaves);
  }
  [[nodiscard]] __device__ index_t last_row() const {
    return layout_.advance(first_, shape::slots - 1).row;
  }

  __device__ auto leaves_at(index2 at) const {
    return detail::cursors(from_.leaves, at.row, at.col);
  }

  // The first item of leaf I in this lane's j-th slot, wherever it lies.
  template <std::size_t I>
  __device__ auto slot_cursor(int j) const {
    if constexpr (is_staged<I>) {
      return staged_items<I>() + slot(j) * length;
    } else {
      return cursor_at<I>(slot_position(slot(j)));
    }
  }

  // The places that hold an item, in the slot that starts at `at`.
  [[nodiscard]] __device__ unsigned occupied(index2 at) const {
    return at.row < from_.over.rows() ? occupied_places(at.col, cols_, length) : 0;
  }

 private:
  template <class Leaves>
  [[nodiscard]] __device__ static index2 position(index2 located, Leaves const& leaves) {
    return {located.row, located.col * length - shape::row_skew(leaves, located.row)};
  }

  Source const& from_;
  slot_layout const& layout_;
  index_t cols_;
  index2 first_;  // the row of the first slot, and its place in that row
  unsigned char* shared_;
  bool whole_;
};

}  // namespace furrow::detail::inline FURROW_MODE
