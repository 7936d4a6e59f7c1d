// A bit for each item that a warp holds, and the ranks of those that are set. Every lane takes
// part.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/bits.cuh>
#include <furrow/kernel/warp.cuh>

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
    for (int j = group; j < lesser(group + per_word, Depth); ++j) {
      own += static_cast<unsigned>(__popc(masks[j])) << (j - group) * bits;
    }
    unsigned const inclusive = warp_inclusive_sum(own);
    unsigned const whole = __shfl_sync(all_lanes, inclusive, warp_size - 1);
#pragma unroll
    for (int j = group; j < lesser(group + per_word, Depth); ++j) {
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

}  // namespace furrow::detail::inline FURROW_MODE
