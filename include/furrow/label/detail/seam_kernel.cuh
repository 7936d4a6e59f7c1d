// The second step of a labelling: each block joins its tile's runs to those of the tiles above and
// to the left. A union is mostly waiting, so each has a thread of its own.
#pragma once

#include <cuda_runtime.h>

#include <furrow/label/detail/run_forest.cuh>
#include <furrow/label/detail/tiled_mask.cuh>

namespace furrow::detail::inline FURROW_MODE {

template <class Node>
struct by_joining_seams {
  static constexpr int blocks = tuning::label_blocks;

  tiled_mask mask;
  run_forest<Node> forest;
  connectivity neighbours;

  __device__ void run(tile_grid const& grid) const {
    index2 const tile = grid.tile();
    if (tile.row >= grid.tiles.rows) return;
    // The top row's words, a half warp each; then the left edges of those and of the first column.
    int const lanes = mask.each.lanes();
    int const pairs = lanes * word_runs::most;
#pragma unroll 1
    for (int job = thread_id(); job < pairs + lanes + mask.each.rows() - 1; job += block_size) {
      if (job < pairs) {
        join_up(mask.word_of(tile, job / word_runs::most), job % word_runs::most * 2);
      } else {
        int const edge = job - pairs;
        join_left(mask.word_of(tile, edge < lanes ? edge : (edge - lanes + 1) * lanes));
      }
    }
  }

 private:
  // The contacts at two columns.
  __device__ void join_up(index2 word, int first_col) const {
    if (!mask.has_above(word)) return;
    index2 const up{word.row - 1, word.col};
    word_runs const above = mask[up];
    word_runs const own = mask[word];
    detail::for_each_bit(contacts(above, own, neighbours) & 3U << first_col,
                         [&](int col) { forest.unite(up, above.at(col), word, own.at(col)); });
  }

  __device__ void join_left(index2 word) const {
    if (word.col == 0 || !mask.has(word)) return;
    bool const has_above = mask.has_above(word);
    word_runs const above_left = has_above ? mask[{word.row - 1, word.col - 1}] : word_runs{};
    word_runs const left = mask[{word.row, word.col - 1}];
    edge_contact const edge(above_left, has_above ? mask[{word.row - 1, word.col}] : word_runs{},
                            left, mask[word], neighbours);
    if (!edge.joins) return;
    forest.unite({word.row - edge.left_up, word.col - 1},
                 (edge.left_up != 0 ? above_left : left).count() - 1,
                 {word.row - edge.right_up, word.col}, 0);
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
