// A warp's part of a compaction's tile: where its items lie in the input and in shared memory, and
// the bit masks and ranks that describe a selection of them. All lanes of the warp take part.
#pragma once

#include <furrow/block/warp.cuh>
#include <furrow/engine/compact/flags.hpp>
#include <furrow/engine/compact/layout.hpp>
#include <furrow/expr/fetch.cuh>

namespace furrow::detail::inline FURROW_MODE {

// A bit for each item of a lane's Depth packets. In input order, packet j of every lane comes
// before packet j + 1 of any lane.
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

  // Neither accessor indexes the array by `j`, so the masks stay in registers even if `j` is not a
  // constant.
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

  // The number of bits set in the whole warp.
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
  // A count is at most 32 * Length, so several fit in a word, and one prefix sum ranks them all.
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

// Lane i takes the warp's packets i, i + 32, ... An item's offset counts elements from the start of
// the warp's first packet. A cursor is a pointer or its like; see expr/fetch.cuh.
template <class Source, int ThreadBytes>
class warp_tile : public warp_shape<staged_tuple<Source>, ThreadBytes> {
  using shape = warp_shape<staged_tuple<Source>, ThreadBytes>;

 public:
  using source_type = Source;
  using leaf_tuple = staged_tuple<Source>;
  using shape::depth;
  using shape::length;
  using masks = item_masks<length, depth>;

  template <std::size_t I>
  static constexpr bool is_staged = shape::staged && item_t<I, leaf_tuple>::bytes != 0;

  // `index` numbers the warps of all tiles, and `cols` is from.over.cols().
  __device__ warp_tile(Source const& from, packet_layout const& layout, index_t cols, index_t index,
                       unsigned char* shared)
      : from_(from),
        layout_(layout),
        cols_(cols),
        first_(layout.locate(index * shape::packets)),
        shared_(shared) {
    index2 const at = start();
    is_full_ = at.row < from.over.rows() && at.col >= 0 && at.col + shape::items <= cols;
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
      loaded.load_aligned(staged_items<I>() + packet_index(j) * length);
      return loaded;
    } else {
      return packet_cursor<I>(j);
    }
  }

  // The index within the warp of this lane's j-th packet.
  [[nodiscard]] __device__ static int packet_index(int j) { return j * warp_size + lane_id(); }

  // The row and column of the item at `offset`.
  [[nodiscard]] __device__ index2 item_position(int offset) const {
    auto const unsigned_offset = static_cast<unsigned>(offset);
    index2 const start = packet_position(static_cast<int>(unsigned_offset / length));
    return {start.row, start.col + unsigned_offset % length};
  }

  // A cursor for leaf I that reads the source, and not shared memory.
  template <std::size_t I>
  __device__ auto cursor_at(index2 at) const {
    if constexpr (is_computed<Source, I>) {
      return detail::member_cursor<I>(from_.project.each, leaves_at(at));
    } else {
      return detail::cursor(detail::item<source_leaf<Source, I>>(from_.leaves), at.row, at.col);
    }
  }

  // The row-major index in the whole input of the item at `offset`.
  [[nodiscard]] __device__ index_t item_index(int offset) const {
    index2 const at = item_position(offset);
    return at.row * cols_ + at.col;
  }

  // How many warps come before this one.
  [[nodiscard]] __device__ index_t index() const {
    return (first_.row * layout_.per_row() + first_.col) / shape::packets;
  }

  // How many items come before the warp's.
  [[nodiscard]] __device__ index_t items_before() const {
    index2 const at = start();
    return at.row * cols_ + clamp(at.col, 0, cols_);
  }

  [[nodiscard]] __device__ Source const& from() const { return from_; }

  // Whether every packet is complete, and all lie in one row.
  [[nodiscard]] __device__ bool is_full() const { return is_full_; }

  // The row and column at which the warp's first packet starts, and at which any does.
  [[nodiscard]] __device__ index2 start() const { return position(first_, from_.leaves); }
  [[nodiscard]] __device__ index2 packet_position(int which) const {
    return packet_position(which, from_.leaves);
  }
  // The same, given other leaves that address the same memory.
  template <class Leaves>
  [[nodiscard]] __device__ index2 packet_position(int which, Leaves const& leaves) const {
    return position(layout_.advance(first_, which), leaves);
  }
  [[nodiscard]] __device__ index_t last_row() const {
    return layout_.advance(first_, shape::packets - 1).row;
  }

  __device__ auto leaves_at(index2 at) const {
    return detail::cursors(from_.leaves, at.row, at.col);
  }

  // A cursor for this lane's j-th packet of leaf I, in shared memory if it is staged.
  template <std::size_t I>
  __device__ auto packet_cursor(int j) const {
    if constexpr (is_staged<I>) {
      return staged_items<I>() + packet_index(j) * length;
    } else {
      return cursor_at<I>(packet_position(packet_index(j)));
    }
  }

  // A bit for each element that holds an item, of the packet that starts at `at`.
  [[nodiscard]] __device__ unsigned valid_at(index2 at) const {
    return at.row < from_.over.rows() ? valid_items(at.col, cols_, length) : 0;
  }

 private:
  template <class Leaves>
  [[nodiscard]] __device__ static index2 position(index2 located, Leaves const& leaves) {
    return {located.row, located.col * length - shape::row_padding(leaves, located.row)};
  }

  Source const& from_;
  packet_layout const& layout_;
  index_t cols_;
  index2 first_;  // the row of the first packet, and its index in that row
  unsigned char* shared_;
  bool is_full_;
};

}  // namespace furrow::detail::inline FURROW_MODE
