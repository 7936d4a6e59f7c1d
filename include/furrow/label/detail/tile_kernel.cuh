// The first step of a labelling: each block joins the runs of its tile in shared memory, and gives
// each its tile's root as a parent.
#pragma once

#include <cuda_runtime.h>

#include <furrow/label/detail/run_forest.cuh>
#include <furrow/label/detail/tiled_mask.cuh>

namespace furrow::detail::inline FURROW_MODE {

__device__ inline int own_slot(int run) { return slot_of(thread_id(), run); }

// A union-find over a tile's slots, in which no parent is later than its child. Its steps lie
// between barriers, and none mixes plain accesses with atomics, so racecheck has nothing to report.
struct tile_forest {
  int parents[slots_per_tile];

  // The root of `slot`, or else its first ancestor before `limit`.
  [[nodiscard]] __device__ int climb(int slot, int limit = 0) const {
    for (slot = parents[slot]; slot >= limit;) {
      int const up = parents[slot];
      if (up == slot) break;
      slot = up;
    }
    return slot;
  }

  // Each warp cuts the paths through its own slots to one step, so that no path is longer than
  // there are warps. Called by the whole block, and a barrier.
  __device__ void shorten_paths(int own_runs) {
    __syncwarp();
#pragma unroll 1
    for (int run = 0; __any_sync(all_lanes, static_cast<int>(run < own_runs)) != 0; ++run) {
      int const ancestor =
          run < own_runs ? climb(own_slot(run), slot_of(warp_id() * warp_size, 0)) : 0;
      __syncwarp();
      parents[own_slot(run)] = ancestor;  // past own_runs, a slot that nothing reads
      __syncwarp();
    }
    __syncthreads();
  }

  // Two slots that are yet to be united, unless they are the same.
  struct pair {
    int a = 0;
    int b = 0;
  };

  // A step of Rem's union, which needs no roots: the later slot takes the earlier as its parent,
  // and the parent that it had is left to be united in its place.
  __device__ pair unite(pair slots) {
    int const later = greater(slots.a, slots.b);
    int const earlier = lesser(slots.a, slots.b);
    int const had = atomicMin(&parents[later], earlier);
    return {had == later ? earlier : had, earlier};
  }
};

template <class Node>
struct by_joining_tiles {
  static constexpr int blocks = tuning::label_blocks;

  tiled_mask mask;
  run_forest<Node> forest;
  connectivity neighbours;

  __device__ void run(tile_grid const& grid) const {
    __shared__ tile_forest runs;
    __shared__ word_runs words[block_size];
    index2 const tile = grid.tile();
    if (tile.row >= grid.tiles.rows) return;
    index2 const word = mask.word_of(tile, thread_id());
    word_runs const own = mask[word];
    words[thread_id()] = own;
#pragma unroll 1
    for (int run = 0; run < own.count(); ++run) runs.parents[own_slot(run)] = own_slot(run);
    __syncthreads();

    bool const has_above = thread_above() >= 0 && mask.has_above(word);
    word_runs const above = has_above ? words[thread_above()] : word_runs{};
    unsigned const further = adopt_first_contacts(runs, above, own);
    runs.shorten_paths(own.count());

    unite_all(runs, left_contact(words, has_above), further, above, own);
    __syncthreads();

    runs.shorten_paths(own.count());
    if (mask.has(word)) publish(runs, tile, word, own.count());
  }

 private:
  [[nodiscard]] __device__ int thread_above() const { return thread_id() - mask.each.lanes(); }

  // A run's first contact needs no union: the run above becomes its parent. Returns the others.
  [[nodiscard]] __device__ unsigned adopt_first_contacts(tile_forest& runs, word_runs above,
                                                         word_runs own) const {
    unsigned further = 0;
    int last_run = -1;
    detail::for_each_bit(contacts(above, own, neighbours), [&](int col) {
      if (own.at(col) == last_run) {
        further |= 1U << col;
      } else {
        last_run = own.at(col);
        runs.parents[own_slot(last_run)] = slot_of(thread_above(), above.at(col));
      }
    });
    return further;
  }

  [[nodiscard]] __device__ tile_forest::pair left_contact(word_runs const* words,
                                                          bool has_above) const {
    int const self = thread_id();
    if ((self & (mask.each.lanes() - 1)) == 0) return {};
    edge_contact const edge(has_above ? words[thread_above() - 1] : word_runs{},
                            has_above ? words[thread_above()] : word_runs{}, words[self - 1],
                            words[self], neighbours);
    if (!edge.joins) return {};
    int const left = self - edge.left_up * mask.each.lanes() - 1;
    return {slot_of(left, words[left].count() - 1),
            slot_of(self - edge.right_up * mask.each.lanes(), 0)};
  }

  // One loop for the steps of all unions, so that no lane waits for another's longer one.
  __device__ void unite_all(tile_forest& runs, tile_forest::pair slots, unsigned further,
                            word_runs above, word_runs own) const {
    while (true) {
      if (slots.a == slots.b) {
        if (further == 0) return;
        int const col = __ffs(static_cast<int>(further)) - 1;
        further &= further - 1;
        slots = {own_slot(own.at(col)), slot_of(thread_above(), above.at(col))};
      }
      slots = runs.unite(slots);
    }
  }

  __device__ void publish(tile_forest const& runs, index2 tile, index2 word, int own_runs) const {
    unsigned roots = 0;
#pragma unroll 1
    for (int run = 0; run < own_runs; ++run) {
      int const root = runs.climb(own_slot(run));
      __builtin_assume(root >= 0);
      if (root == own_slot(run)) roots |= 1U << run;
      forest.parent(word, run) =
          forest.node(mask.word_of(tile, root / slots_per_word), root % slots_per_word);
    }
    forest.roots[forest.number_of(word)] = {roots};
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
