// The first step of a labelling: each block joins the runs of its tile in shared memory, and gives
// each its tile's root as a parent.
#pragma once

#include <cuda_runtime.h>

#include <furrow/block/packet.cuh>
#include <furrow/engine/label/forest.cuh>
#include <furrow/engine/label/label.hpp>
#include <furrow/engine/scan/scan.hpp>
#include <furrow/engine/tiling.hpp>

namespace furrow::detail::tuning {
// Each waits for barriers and for pointers, so an SM gets all the blocks that it can have.
inline constexpr int label_blocks = 8;
}  // namespace furrow::detail::tuning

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
    int const later = max(slots.a, slots.b);
    int const earlier = min(slots.a, slots.b);
    int const had = atomicMin(&parents[later], earlier);
    return {had == later ? earlier : had, earlier};
  }
};

template <class Node>
struct join_tiles_kernel {
  static constexpr int blocks_per_sm = tuning::label_blocks;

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

// Step 2: joins the runs of each tile to those of the tiles above and to the left. A union is bound
// by latency, so each gets its own thread. A tile's threads take the words of its top row, a half
// warp each, and then the left edges of the words in its top row and its first column.
template <class Node>
struct join_tile_borders {
  tiled_mask mask;
  run_forest<Node> forest;
  connectivity neighbours;
  flat_order tile_order{mask.tiles()};  // 2^31 tiles would need terabytes of scratch
  index_t first_tile = 0;               // of this launch

  [[nodiscard]] __host__ __device__ int threads_per_tile() const {
    return mask.each.lanes() * (word_runs::most + 1) + mask.each.rows() - 1;
  }

  __device__ void operator()(index_t tile_number, index_t tile_thread) const {
    index2 const tile = tile_order[static_cast<unsigned>(first_tile + tile_number)];
    auto const thread = static_cast<int>(tile_thread);
    int const lanes = mask.each.lanes();
    if (int const edge = thread - lanes * word_runs::most; edge < 0) {
      join_up(mask.word_of(tile, thread / word_runs::most), thread % word_runs::most * 2);
    } else if (thread < threads_per_tile()) {
      join_left(mask.word_of(tile, edge < lanes ? edge : (edge - lanes + 1) * lanes));
    }
  }

 private:
  // The contacts at two columns.
  __device__ void join_up(index2 word, int first_col) const {
    if (!mask.has_above(word)) return;
    word_runs const above = mask[{word.row - 1, word.col}];
    word_runs const own = mask[word];
    // Both nodes are offsets from this one. Computed separately, 64-bit nodes would spill.
    Node const first = forest.node(word, 0);
    detail::for_each_bit(contacts(above, own, neighbours) & 3U << first_col, [&](int col) {
      forest.unite(first - forest.node({1, 0}, 0) + static_cast<Node>(above.at(col)),
                   first + static_cast<Node>(own.at(col)));
    });
  }

  __device__ void join_left(index2 word) const {
    if (word.col == 0 || !mask.has(word)) return;
    bool const has_above = mask.has_above(word);
    word_runs const above_left = has_above ? mask[{word.row - 1, word.col - 1}] : word_runs{};
    word_runs const left = mask[{word.row, word.col - 1}];
    edge_contact const edge(above_left, has_above ? mask[{word.row - 1, word.col}] : word_runs{},
                            left, mask[word], neighbours);
    if (!edge.joins) return;
    int const last_run = (edge.left_up != 0 ? above_left : left).count() - 1;
    forest.unite(forest.node({word.row - edge.left_up, word.col - 1}, last_run),
                 forest.node({word.row - edge.right_up, word.col}, 0));
  }
};

template <class Call, class Node>
void enqueue_border_joins(Call const& call, gpu const& ex, join_tile_borders<Node> join) {
  index_t const tiles = count_of(join.mask.tiles());
  index_t const threads = round_up(join.threads_per_tile(), warp_size);
  index_t const tiles_per_launch = flat_order::max_size / threads;
  for (; join.first_tile < tiles; join.first_tile += tiles_per_launch) {
    extent const part{{min(tiles - join.first_tile, tiles_per_launch), threads}};
    detail::walk_elements(call, ex,
                          source<2, join_tile_borders<Node>, row_index, col_index>{part, {}, join},
                          discard_sink{});
  }
}

// The last step of a labelling: each block finds the labels of its tile's runs, and writes them to
// their pixels. A blob's label is the number of roots up to its own.

template <class Node, class Leaf>
struct paint_kernel {
  static constexpr int blocks_per_sm = sizeof(Node) == 4 ? tuning::label_blocks : 0;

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

// Queues a labelling on the GPU. The map engine packs the verdicts as bits and the scan engine
// counts the roots, so only the packing depends on the source.

struct count_roots {
  __device__ int operator()(word_roots roots) const { return __popc(roots.of_blobs()); }
};

template <class Node, class Call, class Leaf>
void label_runs(Call const& call, gpu const& ex, tiled_mask const& mask,
                label_job<Leaf> const& job) {
  shape2 const list{1, count_of(mask.words)};
  index_t const runs_each = min<index_t>(ceil_div(mask.pixels.cols, 2), word_runs::most);
  scratch_arena<gpu> scratch(call.name, ex);
  auto const roots = scratch.make<word_roots>(list);
  auto const roots_through = scratch.make<Node>(list);
  run_forest<Node> const forest{scratch.make<Node>({1, runs_each * list.cols}).data, roots.data,
                                static_cast<Node>(list.cols), static_cast<Node>(mask.words.cols),
                                ceil_log2(mask.words.cols)};

  detail::enqueue(call, ex, join_tiles_kernel<Node>{mask, forest, job.neighbours}, mask.tiles());
  if (count_of(mask.tiles()) > 1) {
    detail::enqueue_border_joins(call, ex, join_tile_borders<Node>{mask, forest, job.neighbours});
  }
  detail::scan_source(
      call, ex, detail::make_source<2>({list}, detail::tuple_of(as_input(roots)), count_roots{}),
      scan_job<plane<Node>, Node, add_sums>{roots_through, {}, {}});
  detail::enqueue(call, ex, paint_kernel<Node, Leaf>{mask, forest, roots_through.data, job},
                  mask.tiles());
}

template <class Call, class Source, class Leaf>
void label_source(Call const& call, gpu const& ex, Source const& verdicts,
                  label_job<Leaf> const& job) {
  device_scope const scope(call.name, device_of(ex));
  if (verdicts.size() == 0) {
    return check_call(call.name, cudaMemsetAsync(job.total, 0, sizeof(index_t), stream_of(ex)));
  }
  scratch_arena<gpu> scratch(call.name, ex);
  auto* const bits =
      scratch.make_zeroed<mask_word>({1, verdicts.size() / word_runs::cols + 2}).data;
  shape2 const layer = face(verdicts.given_shape());
  detail::run_map(call, ex, verdicts, mask_sink{bits, layer});

  tiled_mask const mask{bits, verdicts.shape(), long_divisor(layer.rows)};
  shape2 const numbered{mask.words.rows, index_t{1} << ceil_log2(mask.words.cols)};
  if (is_small_work(numbered, UINT32_MAX / word_runs::most)) {
    detail::label_runs<unsigned>(call, ex, mask, job);
  } else {
    detail::label_runs<unsigned long long>(call, ex, mask, job);
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
