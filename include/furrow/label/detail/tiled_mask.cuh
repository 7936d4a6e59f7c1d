// A bit mask as the labelling's kernels see it: rows of words, in tiles of a word for each thread.
// A batch is one tall image, in which a layer's first row has none above it.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/mask_sink.cuh>
#include <furrow/label/detail/word_runs.hpp>

namespace furrow::detail::inline FURROW_MODE {

// A run's place in its tile's shared memory. These go in the order of first pixels, and the gap
// after each word's puts the same run of all lanes in different banks.
inline constexpr int slots_per_word = word_runs::most + 1;
inline constexpr int slots_per_tile = block_size * slots_per_word;

__device__ inline int slot_of(int thread, int run) { return thread * slots_per_word + run; }

struct tiled_mask {
  mask_word const* bits;  // with a spare word at the end
  shape2 pixels;
  long_divisor layer_rows;
  shape2 words{pixels.rows, ceil_div(pixels.cols, word_runs::cols)};
  tile_shape each = fitting_tile(words, tuning::label_lane_bits);

  [[nodiscard]] shape2 tiles() const {
    return {ceil_div(words.rows, each.rows()), ceil_div(words.cols, each.lanes())};
  }

  [[nodiscard]] __device__ index2 word_of(index2 tile, int thread) const {
    return {tile.row * each.rows() + (thread >> each.lane_bits),
            tile.col * each.lanes() + (thread & (each.lanes() - 1))};
  }

  [[nodiscard]] __device__ bool has(index2 word) const {
    return word.row < words.rows && word.col < words.cols;
  }
  [[nodiscard]] __device__ bool has_above(index2 word) const {
    return layer_rows.remainder(word.row) != 0;
  }

  // Empty past the last row and column.
  __device__ word_runs operator[](index2 word) const {
    if (!has(word)) return {};
    index_t const col = word.col * word_runs::cols;
    index_t const first = word.row * pixels.cols + col;
    mask_word const* const from = bits + (first >> 5);
    auto const past = static_cast<int>(greater<index_t>(col + word_runs::cols - pixels.cols, 0));
    return {__funnelshift_r(from[0].bits, from[1].bits, static_cast<unsigned>(first)) &
            all_lanes >> past};
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
