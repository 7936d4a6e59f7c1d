// The data that the labelling's kernels share: the bit mask, cut into tiles of a word for each
// thread, and a union-find forest over its runs. A batch is treated as one tall image, in which a
// layer's first row has no row above it.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <furrow/engine/label/label.hpp>
#include <furrow/engine/mask_sink.cuh>

namespace furrow::detail::tuning {
// A tile is 2^label_lane_bits words wide where the image allows, so that its 4-byte accesses for
// one row's words fill a 32-byte sector.
inline constexpr int label_lane_bits = 3;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A tile's node is the index of a run in shared memory. Nodes are in the order of their first
// pixels, and the padding after each word avoids bank conflicts between the same run of different
// lanes.
inline constexpr int nodes_per_word = word_runs::max_runs + 1;
inline constexpr int nodes_per_tile = block_size * nodes_per_word;

__device__ inline int tile_node(int thread, int run) { return thread * nodes_per_word + run; }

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

  // The word at a row and column, or an empty one past the last row or column.
  __device__ word_runs operator[](index2 word) const {
    if (!has(word)) return {};
    index_t const col = word.col * word_runs::cols;
    index_t const first = word.row * pixels.cols + col;
    mask_word const* const from = bits + (first >> 5);
    auto const past = static_cast<int>(max<index_t>(col + word_runs::cols - pixels.cols, 0));
    return {__funnelshift_r(from[0].bits, from[1].bits, static_cast<unsigned>(first)) &
            all_lanes >> past};
  }
};

// Two bit sets of a word's runs: those that are roots within their tile, and those of these that
// were later joined to an earlier root. Any other run keeps its tile's root as its parent.
struct word_roots {
  std::uint32_t bits;

  __device__ static std::uint32_t joined_bit(int run) { return 1U << (word_runs::max_runs + run); }

  [[nodiscard]] __device__ unsigned of_tile() const { return bits & (joined_bit(0) - 1); }
  [[nodiscard]] __device__ unsigned joined() const { return bits >> word_runs::max_runs; }
  [[nodiscard]] __device__ unsigned of_blobs() const { return of_tile() & ~joined(); }
};

// The union-find over the runs of a whole mask, in global memory. A Node is an unsigned integer
// with bit fields for a word's row, its column and a run.
//
// Nodes are therefore in the order of their first pixels, and a parent is never greater than its
// child. So every loop here ends, none waits for another thread, and a blob's root is its first run
// whatever the order of the unions.
template <class Node>
struct run_forest {
  Node* parents;  // a plane for each run of a word, so that words with few runs touch few
  word_roots* roots;
  Node words;   // in the whole mask
  Node across;  // words per row
  int col_bits;

  [[nodiscard]] __device__ Node node(index2 word, int run) const {
    return (static_cast<Node>(word.row) << col_bits | static_cast<Node>(word.col))
               << word_runs::run_bits |
           static_cast<Node>(run);
  }
  __device__ static int run_of(Node node) { return static_cast<int>(node % word_runs::max_runs); }
  [[nodiscard]] __device__ index2 word_of(Node node) const {
    Node const word = node >> word_runs::run_bits;
    return {word >> col_bits, word & ((Node{1} << col_bits) - 1)};
  }
  [[nodiscard]] __device__ Node number_of(index2 word) const {
    return static_cast<Node>(word.row) * across + static_cast<Node>(word.col);
  }
  [[nodiscard]] __device__ Node& parent(index2 word, int run) const {
    return parents[static_cast<Node>(run) * words + number_of(word)];
  }

  // Finds the root with path halving. Threads may race to do so, since any ancestor is a valid
  // parent.
  [[nodiscard]] __device__ Node root_of(Node node) const {
    while (true) {
      Node const up = volatile_parent(node);
      if (up == node) return node;
      Node const grandparent = volatile_parent(up);
      if (grandparent == up) return up;
      volatile_parent(node) = grandparent;
      node = grandparent;
    }
  }

  __device__ void unite(Node a, Node b) const {
    a = volatile_parent(a);
    b = volatile_parent(b);
    while (true) {
      a = root_of(a);
      b = root_of(b);
      if (a == b) return;
      Node const later = max(a, b);
      b = min(a, b);
      a = atomicCAS(&parent(word_of(later), run_of(later)), later, b);
      if (a == later) {
        atomicOr(&roots[number_of(word_of(later))].bits, word_roots::joined_bit(run_of(later)));
        return;
      }
    }
  }

 private:
  [[nodiscard]] __device__ Node volatile& volatile_parent(Node node) const {
    return parent(word_of(node), run_of(node));
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
