// The last step of a labelling: each block finds the labels of its tile's runs, and writes them to
// their pixels. A blob's label is the number of roots up to its own.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/packet.cuh>
#include <furrow/label/detail/label_job.hpp>
#include <furrow/label/detail/run_forest.cuh>
#include <furrow/label/detail/tiled_mask.cuh>

namespace furrow::detail::inline FURROW_MODE {

template <class Node, class Leaf>
struct by_painting {
  static constexpr int blocks = sizeof(Node) == 4 ? tuning::label_blocks : 0;

  tiled_mask mask;
  run_forest<Node> forest;
  Node const* roots_through;  // each word
  label_job<Leaf> job;

  __device__ void run(tile_grid const& grid) const {
    __shared__ tile_storage shared;
    index2 const tile = grid.tile();
    if (tile.row >= grid.tiles.rows) return;
    auto const total = static_cast<index_t>(roots_through[forest.words - 1]);
    if (tile == index2{} && thread_id() == 0) job.report(total);

    index2 const word = mask.word_of(tile, thread_id());
    word_runs const own = mask[word];
    word_roots const roots = mask.has(word) ? forest.roots[forest.number_of(word)] : word_roots{};
    shared.words[thread_id()] = own;
    shared.roots[thread_id()] = roots;
    Node* const own_labels = shared.labels + slot_of(thread_id(), 0);

    // A run that is no root holds the slot of its root, until that has a label.
    unsigned const children = ((1U << own.count()) - 1) & ~roots.of_tile();
    Node const through = roots.of_tile() != 0 ? roots_through[forest.number_of(word)] : 0;
#pragma unroll 4
    for (int run = 0; run < own.count(); ++run) {
      own_labels[run] = (children >> run & 1U) != 0 ? slot_in_tile(forest.parent(word, run))
                                                    : label_of(roots, through, run);
    }
    __syncthreads();
    label_joined_roots(tile, shared);
    __syncthreads();
    detail::for_each_bit(children,
                         [&](int run) { own_labels[run] = shared.labels[own_labels[run]]; });
    __syncthreads();
    if (job.holds(total)) paint(tile, shared);
  }

 private:
  using label = typename Leaf::value_type;

  struct tile_storage {
    word_runs words[block_size];
    word_roots roots[block_size];
    Node labels[slots_per_tile];
  };

  [[nodiscard]] __device__ Node slot_in_tile(Node node) const {
    index2 const word = forest.word_of(node);
    auto const row = static_cast<int>(word.row) & (mask.each.rows() - 1);
    auto const col = static_cast<int>(word.col) & (mask.each.lanes() - 1);
    return static_cast<Node>(slot_of(row << mask.each.lane_bits | col, forest.run_of(node)));
  }

  // Of a blob's root, which is one of a word's `roots`.
  [[nodiscard]] __device__ static Node label_of(word_roots roots, Node through, int run) {
    return through - static_cast<Node>(__popc(roots.of_blobs() >> run >> 1));
  }

  // These crowd in the top row, and each is a long wait, so a word's go to different threads.
  __device__ void label_joined_roots(index2 tile, tile_storage& shared) const {
    auto const owner = [](int run) {
      return (thread_id() + run * (block_size / word_runs::most)) & (block_size - 1);
    };
    unsigned mine = 0;
#pragma unroll
    for (int run = 0; run < word_runs::most; ++run) {
      mine |= shared.roots[owner(run)].bits & word_roots::joined_bit(run);
    }
    detail::for_each_bit(word_roots{mine}.joined(), [&](int run) {
      Node const root = forest.root_of(forest.node(mask.word_of(tile, owner(run)), run));
      Node const number = forest.number_of(forest.word_of(root));
      shared.labels[slot_of(owner(run), run)] =
          label_of(forest.roots[number], roots_through[number], forest.run_of(root));
    });
  }

  __device__ void paint(index2 tile, tile_storage const& shared) const {
    constexpr int length = vector_bytes / size_of<label>;
    constexpr int packets_per_word = word_runs::cols / length;
    int const first = thread_id() % packets_per_word * length;
#pragma unroll 1
    for (int owner = thread_id() / packets_per_word; owner < block_size;
         owner += block_size / packets_per_word) {
      index2 const word = mask.word_of(tile, owner);
      index_t const col = word.col * word_runs::cols + first;
      if (word.row >= mask.pixels.rows || col >= mask.pixels.cols) continue;

      word_runs const runs = shared.words[owner];
      packet<label, length> labels;
      int slot = slot_of(owner, runs.at(first));
#pragma unroll
      for (int i = 0; i < length; ++i) {
        if (i != 0) slot += static_cast<int>(runs.starts() >> first >> i & 1U);
        labels.set(i, (runs.bits >> first >> i & 1U) != 0 ? static_cast<label>(shared.labels[slot])
                                                          : label{0});
      }
      label* const to = job.to.address(word.row, col);
      if (col + length <= mask.pixels.cols) {
        labels.store(to);
      } else {
#pragma unroll
        for (int i = 0; i < length - 1; ++i) {
          if (col + i < mask.pixels.cols) to[i] = labels[i];
        }
      }
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
