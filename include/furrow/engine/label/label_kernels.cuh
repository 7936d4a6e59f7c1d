// Connected-component labelling on the GPU. The walk packs the mask into bits, so nothing else
// depends on the source's type. Then:
//
// 1. Each block joins the runs of its tile in shared memory.
// 2. The runs that touch across the borders of tiles are joined in global memory.
// 3. A prefix sum counts the roots. A blob's label is the number of roots up to its own.
// 4. Each block finds the labels of its tile's runs, and writes them to their pixels.
#pragma once

#include <furrow/engine/label/label.hpp>
#include <furrow/engine/mask_sink.cuh>
#include <furrow/engine/scan/scan.hpp>

namespace furrow::detail::tuning {
// A tile is 2^label_lane_bits words wide where the image allows, so that its 4-byte accesses for
// one row's words fill a 32-byte sector.
inline constexpr int label_lane_bits = 3;
// Blocks per SM. The kernels are bound by the latency of barriers and of pointer chasing, so they
// need full occupancy.
inline constexpr int label_blocks = 8;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A tile's node is the index of a run in shared memory. Nodes are in the order of their first
// pixels, and the padding after each word avoids bank conflicts between the same run of different
// lanes.
inline constexpr int nodes_per_word = word_runs::max_runs + 1;
inline constexpr int nodes_per_tile = block_size * nodes_per_word;

__device__ inline int tile_node(int thread, int run) { return thread * nodes_per_word + run; }
__device__ inline int own_node(int run) { return tile_node(thread_id(), run); }

// The bit mask, cut into tiles of a word for each thread. A batch is treated as one tall image, in
// which a layer's first row has no row above it.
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
  Node* parents;  // a plane for each run number, so that sparse words touch few planes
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

// A union-find over a tile's nodes, in which no parent is greater than its child. Barriers separate
// its steps, and no step mixes plain accesses with atomics, so racecheck has nothing to report.
struct tile_forest {
  int parents[nodes_per_tile];

  // The root of `local`, or else its first ancestor before `limit`.
  [[nodiscard]] __device__ int climb(int local, int limit = 0) const {
    for (local = parents[local]; local >= limit;) {
      int const up = parents[local];
      if (up == local) break;
      local = up;
    }
    return local;
  }

  // Each warp compresses the paths through its own nodes to one step, so that no path is longer
  // than the number of warps. Called by the whole block, and ends with a barrier.
  __device__ void shorten_paths(int own_runs) {
    __syncwarp();
#pragma unroll 1
    for (int run = 0; __any_sync(all_lanes, static_cast<int>(run < own_runs)) != 0; ++run) {
      int const ancestor =
          run < own_runs ? climb(own_node(run), tile_node(warp_id() * warp_size, 0)) : 0;
      __syncwarp();
      parents[own_node(run)] = ancestor;  // past own_runs, a node that nothing reads
      __syncwarp();
    }
    __syncthreads();
  }

  // Two nodes that remain to be united, unless they are equal.
  struct pair {
    int a = 0;
    int b = 0;
  };

  // A step of Rem's union, which needs no roots: the later node takes the earlier as its parent,
  // and its old parent remains to be united instead.
  __device__ pair unite(pair nodes) {
    int const later = max(nodes.a, nodes.b);
    int const earlier = min(nodes.a, nodes.b);
    int const old_parent = atomicMin(&parents[later], earlier);
    return {old_parent == later ? earlier : old_parent, earlier};
  }
};

// Step 1, which leaves each run with its tile's root as its parent.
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
    for (int run = 0; run < own.count(); ++run) runs.parents[own_node(run)] = own_node(run);
    __syncthreads();

    bool const has_above = thread_above() >= 0 && mask.has_above(word);
    word_runs const above = has_above ? words[thread_above()] : word_runs{};
    unsigned const remaining = adopt_first_contacts(runs, above, own);
    runs.shorten_paths(own.count());

    unite_all(runs, left_contact(words, has_above), remaining, above, own);
    __syncthreads();

    runs.shorten_paths(own.count());
    if (mask.has(word)) publish(runs, tile, word, own.count());
  }

 private:
  [[nodiscard]] __device__ int thread_above() const { return thread_id() - mask.each.lanes(); }

  // A run's first contact needs no union: the run above becomes its parent. Returns the remaining
  // contacts.
  [[nodiscard]] __device__ unsigned adopt_first_contacts(tile_forest& runs, word_runs above,
                                                         word_runs own) const {
    unsigned remaining = 0;
    int last_run = -1;
    detail::for_each_bit(contacts(above, own, neighbours), [&](int col) {
      if (own.at(col) == last_run) {
        remaining |= 1U << col;
      } else {
        last_run = own.at(col);
        runs.parents[own_node(last_run)] = tile_node(thread_above(), above.at(col));
      }
    });
    return remaining;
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
    return {tile_node(left, words[left].count() - 1),
            tile_node(self - edge.right_up * mask.each.lanes(), 0)};
  }

  // One loop runs the steps of all of a lane's unions, so that lanes do not wait for each other's
  // longest union.
  __device__ void unite_all(tile_forest& runs, tile_forest::pair nodes, unsigned remaining,
                            word_runs above, word_runs own) const {
    while (true) {
      if (nodes.a == nodes.b) {
        if (remaining == 0) return;
        int const col = __ffs(static_cast<int>(remaining)) - 1;
        remaining &= remaining - 1;
        nodes = {own_node(own.at(col)), tile_node(thread_above(), above.at(col))};
      }
      nodes = runs.unite(nodes);
    }
  }

  __device__ void publish(tile_forest const& runs, index2 tile, index2 word, int own_runs) const {
    unsigned roots = 0;
#pragma unroll 1
    for (int run = 0; run < own_runs; ++run) {
      int const root = runs.climb(own_node(run));
      __builtin_assume(root >= 0);
      if (root == own_node(run)) roots |= 1U << run;
      forest.parent(word, run) =
          forest.node(mask.word_of(tile, root / nodes_per_word), root % nodes_per_word);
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
    return mask.each.lanes() * (word_runs::max_runs + 1) + mask.each.rows() - 1;
  }

  __device__ void operator()(index_t tile_number, index_t tile_thread) const {
    index2 const tile = tile_order[static_cast<unsigned>(first_tile + tile_number)];
    auto const thread = static_cast<int>(tile_thread);
    int const lanes = mask.each.lanes();
    if (int const edge = thread - lanes * word_runs::max_runs; edge < 0) {
      join_up(mask.word_of(tile, thread / word_runs::max_runs), thread % word_runs::max_runs * 2);
    } else if (thread < threads_per_tile()) {
      join_left(mask.word_of(tile, edge < lanes ? edge : (edge - lanes + 1) * lanes));
    }
  }

 private:
  // Unites the runs that touch the word above at `first_col` or the next column.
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

// Step 4.
template <class Node, class Leaf>
struct paint_kernel {
  static constexpr int blocks_per_sm = sizeof(Node) == 4 ? tuning::label_blocks : any_occupancy;

  tiled_mask mask;
  run_forest<Node> forest;
  Node const* root_sums;  // for each word, the roots up to and including it
  label_job<Leaf> job;

  __device__ void run(tile_grid const& grid) const {
    __shared__ tile_storage shared;
    index2 const tile = grid.tile();
    if (tile.row >= grid.tiles.rows) return;
    auto const total = static_cast<index_t>(root_sums[forest.words - 1]);
    if (tile == index2{} && thread_id() == 0) job.report(total);

    index2 const word = mask.word_of(tile, thread_id());
    word_runs const own = mask[word];
    word_roots const roots = mask.has(word) ? forest.roots[forest.number_of(word)] : word_roots{};
    shared.words[thread_id()] = own;
    shared.roots[thread_id()] = roots;
    Node* const own_labels = shared.labels + tile_node(thread_id(), 0);

    // A run that is not a root of the tile holds its root's node, until that root has a label.
    unsigned const children = ((1U << own.count()) - 1) & ~roots.of_tile();
    Node const root_sum = roots.of_tile() != 0 ? root_sums[forest.number_of(word)] : 0;
#pragma unroll 4
    for (int run = 0; run < own.count(); ++run) {
      own_labels[run] = (children >> run & 1U) != 0 ? tile_node_of(forest.parent(word, run))
                                                    : root_label(roots, root_sum, run);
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
    Node labels[nodes_per_tile];
  };

  [[nodiscard]] __device__ Node tile_node_of(Node node) const {
    index2 const word = forest.word_of(node);
    auto const row = static_cast<int>(word.row) & (mask.each.rows() - 1);
    auto const col = static_cast<int>(word.col) & (mask.each.lanes() - 1);
    return static_cast<Node>(tile_node(row << mask.each.lane_bits | col, forest.run_of(node)));
  }

  // The label of a blob's root, given its word's `roots` and the inclusive prefix sum at that word.
  [[nodiscard]] __device__ static Node root_label(word_roots roots, Node root_sum, int run) {
    return root_sum - static_cast<Node>(__popc(roots.of_blobs() >> run >> 1));
  }

  // Labels the tile's roots that step 2 joined to earlier ones. They cluster in the top row, and
  // each is a long chain of loads, so the runs of one word go to different threads.
  __device__ void label_joined_roots(index2 tile, tile_storage& shared) const {
    auto const owner = [](int run) {
      return (thread_id() + run * (block_size / word_runs::max_runs)) & (block_size - 1);
    };
    unsigned assigned = 0;
#pragma unroll
    for (int run = 0; run < word_runs::max_runs; ++run) {
      assigned |= shared.roots[owner(run)].bits & word_roots::joined_bit(run);
    }
    detail::for_each_bit(word_roots{assigned}.joined(), [&](int run) {
      Node const root = forest.root_of(forest.node(mask.word_of(tile, owner(run)), run));
      Node const number = forest.number_of(forest.word_of(root));
      shared.labels[tile_node(owner(run), run)] =
          root_label(forest.roots[number], root_sums[number], forest.run_of(root));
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
      int local = tile_node(owner, runs.at(first));
#pragma unroll
      for (int i = 0; i < length; ++i) {
        if (i != 0) local += static_cast<int>(runs.starts() >> first >> i & 1U);
        labels.set(i, (runs.bits >> first >> i & 1U) != 0 ? static_cast<label>(shared.labels[local])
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

struct count_roots {
  __device__ int operator()(word_roots roots) const { return __popc(roots.of_blobs()); }
};

template <class Node, class Call, class Leaf>
void label_runs(Call const& call, gpu const& ex, tiled_mask const& mask,
                label_job<Leaf> const& job) {
  shape2 const list{1, count_of(mask.words)};
  index_t const runs_each = min<index_t>(ceil_div(mask.pixels.cols, 2), word_runs::max_runs);
  scratch_arena<gpu> scratch(call.name, ex);
  auto const roots = scratch.make<word_roots>(list);
  auto const root_sums = scratch.make<Node>(list);
  run_forest<Node> const forest{scratch.make<Node>({1, runs_each * list.cols}).data, roots.data,
                                static_cast<Node>(list.cols), static_cast<Node>(mask.words.cols),
                                ceil_log2(mask.words.cols)};

  detail::enqueue(call, ex, join_tiles_kernel<Node>{mask, forest, job.neighbours}, mask.tiles());
  if (count_of(mask.tiles()) > 1) {
    detail::enqueue_border_joins(call, ex, join_tile_borders<Node>{mask, forest, job.neighbours});
  }
  detail::scan_source(
      call, ex, detail::make_source<2>({list}, detail::tuple_of(as_input(roots)), count_roots{}),
      scan_job<plane<Node>, Node, add_sums>{root_sums, {}, {}});
  detail::enqueue(call, ex, paint_kernel<Node, Leaf>{mask, forest, root_sums.data, job},
                  mask.tiles());
}

template <class Call, class Source, class Leaf>
void label_source(Call const& call, gpu const& ex, Source const& flags,
                  label_job<Leaf> const& job) {
  device_scope const scope(call.name, device_of(ex));
  if (flags.size() == 0) {
    return check_call(call.name, cudaMemsetAsync(job.total, 0, sizeof(index_t), stream_of(ex)));
  }
  scratch_arena<gpu> scratch(call.name, ex);
  auto* const bits = scratch.make_zeroed<mask_word>({1, flags.size() / word_runs::cols + 2}).data;
  shape2 const layer = face(flags.given_shape());
  detail::run_map(call, ex, flags, mask_sink{bits, layer});

  tiled_mask const mask{bits, flags.shape(), long_divisor(layer.rows)};
  shape2 const numbered{mask.words.rows, index_t{1} << ceil_log2(mask.words.cols)};
  if (is_small_work(numbered, UINT32_MAX / word_runs::max_runs)) {
    detail::label_runs<unsigned>(call, ex, mask, job);
  } else {
    detail::label_runs<unsigned long long>(call, ex, mask, job);
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
