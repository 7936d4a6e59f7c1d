// The walk on the GPU: two kernels that pass each value of a source to a sink. packet_kernel has
// vectorized accesses, and element_kernel serves data that is too small or too narrow for those.
// Maps and reductions both use them, and differ only in their sink and in the shape of their tiles.
#pragma once

#include <furrow/engine/tiling.hpp>
#include <furrow/expr/writer.cuh>
#include <furrow/runtime/owners.hpp>

namespace furrow::detail::tuning {
// A batch is the packets that a thread loads before it uses the first. Registers bound its size.
inline constexpr int max_batch = 4;
// The size of a batch of single elements, on short rows. With more, L1 would be the bottleneck.
inline constexpr int short_row_elements = 8;

// Bytes per store for a function of the position alone, whose cost may vary, as for the Mandelbrot
// set. Narrow stores keep a warp on neighbouring elements, and with no loads cost no bandwidth.
inline constexpr int generated_word_bytes = 4;
// Packets per thread in a map without loads, to amortize the thread's index arithmetic: when it
// stores a function of the position, and in any other case.
inline constexpr int generated_steps = 16;
inline constexpr int loadless_steps = 4;
// The fewest columns in a row for a map to use packets; shorter rows leave lanes idle.
inline constexpr int map_least_cols = 16;
// The fewest packets, if it calls a user's function, which may be costly. A copy gains from even
// one.
inline constexpr int least_packets_per_row = 4;

// Packets per thread in a reduction or a count: enough to amortize the block-level reduction.
inline constexpr int reduce_steps = 16;
// An input that would give fewer blocks than this gets tiles of half the size, to fill the GPU.
inline constexpr index_t least_reduce_blocks = 256;
// Shorter rows are reduced element by element, since they hold too few whole packets.
inline constexpr int reduce_least_cols = 64;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// Whether a sink needs packet_kernel's tiles of rows, but with packets of one element.
template <class Sink>
inline constexpr bool takes_single_elements = false;

// The `length` of a packet, in elements, for a walk from Source to Sink.
template <class Source, class Sink, class LeafBytes = typename Source::leaf_bytes,
          class StoredBytes = typename Sink::stored_bytes>
struct packet_shape;

template <class Source, class Sink, int... LeafBytes, int... StoredBytes>
struct packet_shape<Source, Sink, std::integer_sequence<int, LeafBytes...>,
                    std::integer_sequence<int, StoredBytes...>> {
  static constexpr bool loads = Source::bytes_read != 0;
  // Whether the values are a function of the position alone.
  static constexpr bool generates = !loads && sizeof...(LeafBytes) != 0;
  static constexpr int length =
      takes_single_elements<Sink>
          ? 1
          : packet_length(generates ? tuning::generated_word_bytes : vector_bytes,
                          {LeafBytes..., StoredBytes...});

  // The number of packets whose loads fit in `bytes`, clamped to [1, most].
  __host__ __device__ static constexpr int packets_in(int bytes, int most) {
    return loads ? clamp(bytes / (max(Source::bytes_read, 1) * length), 1, most) : 1;
  }
};

// The packets in a batch.
template <class Source, class Sink>
inline constexpr int packet_batch = packet_shape<Source, Sink>::packets_in(
    Sink::bytes_in_flight,
    takes_single_elements<Sink> ? tuning::short_row_elements : tuning::max_batch);

// Projects element 0 of `fetched`, and passes it to the writer as the value at `at`.
template <class Source, class Fetched, class Sink>
__device__ __forceinline__ void put_element(Source const& from, Fetched const& fetched,
                                            [[maybe_unused]] index2 at,
                                            [[maybe_unused]] writer<Sink>& out) {
  if constexpr (std::is_same_v<Sink, discard_sink>) {
    detail::invoke_at<as_nothing>(from.project, fetched, 0);
  } else {
    out.put(at, detail::invoke_at<typename Sink::form>(from.project, fetched, 0));
  }
}

// Each thread processes packets of one row, interleaved with those of the row's other threads so
// that accesses coalesce; see tile_shape. The elements outside whole packets go one by one.
template <class Source, class Sink>
struct packet_kernel {
  static constexpr int blocks_per_sm = any_occupancy;
  static constexpr bool starts_early = may_start_early && is_read_early<Source>;

  Sink sink;
  tile_shape each;
  Source from;

  template <class Kernel>
  __device__ void run(Kernel const& grid) const {
    if constexpr (starts_early) wait_for_previous_kernel();
    index2 const tile = grid.tile();
    if (tile.row >= grid.tiles.rows || !detail::check_positions(from)) return;
    row_threads const self(each.lane_bits);
    index_t const row = tile.row * each.rows() + self.index;
    writer<Sink> out(sink);
    if (row < from.over.rows()) {
      row_share<length> const share(actual_tile(grid), tile.col, from.over.cols(),
                                    out.template head<length>(row));
      put_packets<Kernel>(self, {row, share.first_col}, share.packets, out);
      if constexpr (length > 1) put_edges(self, row, share, out);
    }
    out.close(grid.tile_number());
  }

 private:
  using shape = packet_shape<Source, Sink>;
  static constexpr int length = shape::length;
  static constexpr int batch = packet_batch<Source, Sink>;

  // A counted input has a fixed grid of 2^n tiles, which are sized here to cover its actual length.
  [[nodiscard]] __device__ tile_shape actual_tile([[maybe_unused]] tile_grid const& grid) const {
    if constexpr (Source::is_counted) {
      int const thread_bits = each.lane_bits + __ffsll(grid.tiles.cols) - 1;
      return {each.lane_bits, static_cast<int>((from.over.cols() / length - 1) >> thread_bits) + 1};
    } else {
      return each;
    }
  }

  template <class Kernel>
  __device__ __forceinline__ void put_packets(row_threads const& self, index2 start, int count,
                                              writer<Sink>& out) const {
    auto const leaves = detail::loop_cursors(from.leaves, start);
    [[maybe_unused]] auto const place = out.place(start);
    // If the writer needs all threads of the row, they all make as many iterations as lane 0.
    int const end = count + (writer<Sink>::template works_together<length> ? self.lane : 0);
#pragma unroll 1
    for (int first = self.lane; first < end; first += batch * self.lanes) {
      decltype(detail::fetch_all<length>(leaves, 0)) fetched[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        int const k = first + b * self.lanes;
        if (!shape::loads || k < count) fetched[b] = detail::fetch_all<length>(leaves, k * length);
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        int const k = first + b * self.lanes;
        if constexpr (writer<Sink>::takes_packets) {
          typename writer<Sink>::template values<length> values;
          if (k < count) project_packet(fetched[b], values, out);
          out.template put_packet<Kernel, length>(self, place, k, count, values);
        } else if (k < count) {
          detail::put_element(from, fetched[b], {start.row, start.col + k}, out);
        }
      }
    }
  }

  template <class Fetched, class Values>
  __device__ __forceinline__ void project_packet(Fetched const& fetched, Values& values,
                                                 writer<Sink> const& out) const {
    auto const project = [&](int i) {
      out.template collect<length>(
          values, i, detail::invoke_at<typename Sink::form>(from.project, fetched, i));
    };
    if constexpr (shape::generates) {
      // Whether to unroll is left to the compiler. A copy of a long function for each element would
      // overflow the instruction cache.
      for (int i = 0; i < length; ++i) project(i);
    } else {
#pragma unroll
      for (int i = 0; i < length; ++i) project(i);
    }
  }

  __device__ __forceinline__ void put_edges(row_threads const& self, index_t row,
                                            row_share<length> const& share,
                                            writer<Sink>& out) const {
#pragma unroll 1
    for (int e = self.lane; e < share.edges; e += self.lanes) {
      index_t const col = share.edge_col(e);
      detail::put_element(from, detail::cursors(from.leaves, row, col), {row, col}, out);
    }
  }
};

// Each thread processes ElementsEach single elements, block_size apart in row-major order.
template <class Source, class Sink, int ElementsEach>
struct element_kernel {
  static constexpr int blocks_per_sm = any_occupancy;
  static constexpr int tile_size = ElementsEach * block_size;

  Sink sink;
  flat_order order;
  Source from;

  __device__ void run(tile_grid const& /*grid*/) const {
    if (!detail::check_positions(from)) return;
    unsigned const first = blockIdx.x * tile_size + threadIdx.x;
    unsigned const size =
        Source::is_counted ? static_cast<unsigned>(from.over.cols()) : order.size();
    writer<Sink> out(sink);
    if constexpr (ElementsEach > 1) {
      put_batches(first, min(first + tile_size, size), out);
    } else if (first < size) {
      index2 const at = order[first];
      detail::put_element(from, detail::cursors(from.leaves, at.row, at.col), at, out);
    }
    out.close(blockIdx.x);
  }

 private:
  __device__ __forceinline__ void put_batches(unsigned first, unsigned last,
                                              writer<Sink>& out) const {
    constexpr unsigned batch = 2 * packet_batch<Source, Sink>;
#pragma unroll 1
    for (unsigned i = first; i < last; i += batch * block_size) {
      decltype(detail::fetch_all<1>(detail::cursors(from.leaves, 0, 0), 0)) fetched[batch];
#pragma unroll
      for (unsigned b = 0; b < batch; ++b) {
        index2 const at = order[min(i + b * block_size, last - 1)];
        fetched[b] = detail::fetch_all<1>(detail::cursors(from.leaves, at.row, at.col), 0);
      }
#pragma unroll
      for (unsigned b = 0; b < batch; ++b) {
        unsigned const k = i + b * block_size;
        if (k < last) detail::put_element(from, fetched[b], order[k], out);
      }
    }
  }
};

// Launches packet_kernel on the tiles of `plan`.
template <class Call, class Source, class Sink>
void walk_packets(Call const& call, gpu const& ex, Source const& from, Sink const& sink,
                  tiling plan, int shared_bytes = 0) {
  if constexpr (Source::is_counted) plan.tiles.cols = blocks_for_counted(plan.tiles.cols);
  detail::enqueue_into_sink(call, ex, packet_kernel<Source, Sink>{sink, plan.each, from},
                            plan.tiles, shared_bytes);
}

// Launches element_kernel. The size of the source must lie in 1..flat_order::max_size. An
// ElementsEach of 0 means Sink::elements_each.
template <int ElementsEach = 0, class Call, class Source, class Sink>
void walk_elements(Call const& call, gpu const& ex, Source const& from, Sink const& sink,
                   int shared_bytes = 0) {
  using body = element_kernel<Source, Sink, ElementsEach != 0 ? ElementsEach : Sink::elements_each>;
  detail::enqueue_into_sink(call, ex, body{sink, flat_order(from.shape()), from},
                            {1, ceil_div(from.size(), body::tile_size)}, shared_bytes);
}

// Calls f(i) on the GPU for each i in [0, count), with a thread for each; `count` lies in
// 1..flat_order::max_size. The small steps before and after a main kernel are such functions.
template <class Call, class F>
void enqueue_for_each(Call const& call, gpu const& ex, index_t count, F const& f) {
  detail::walk_elements(call, ex, source<2, F, col_index>{{{1, count}}, {}, f}, discard_sink{});
}

// Whether an accumulating sink is faster with element_kernel than with packet_kernel.
inline bool has_short_rows(shape2 shape) {
  return shape.rows > 1 && is_thin_work(shape, shape2(1, tuning::reduce_least_cols));
}

// Chooses the kernel and the tiles for a map.
template <class Call, class Source, class Sink>
void walk_map(Call const& call, gpu const& ex, Source from, Sink const& sink) {
  using packets = packet_shape<Source, Sink>;
  constexpr bool copies_or_fills =
      std::is_same_v<decltype(from.project), identity> || Source::leaf_tuple::size == 0;
  constexpr int least_cols =
      max(packets::length * (copies_or_fills ? 1 : tuning::least_packets_per_row),
          tuning::map_least_cols);
  constexpr int max_steps = packets::loads ? packet_batch<Source, Sink>
                            : packets::generates && !std::is_same_v<Sink, discard_sink>
                                ? tuning::generated_steps
                                : tuning::loadless_steps;

  if (from.size() == 0) return detail::finish_empty_sink(call, ex, sink);
  from.over = detail::merge_rows(from.over, from.leaves, detail::planes_of(sink));
  if (is_small_work(from.shape()) || is_thin_work(from.shape(), shape2(1, least_cols))) {
    return detail::walk_elements(call, ex, from, sink);
  }
  bool const samples =
      packets::generates && detail::holds_sampler(from.project) && from.shape().rows >= block_size;
  detail::walk_packets(call, ex, from, sink,
                       samples ? plan_compact_tiles(from.shape(), packets::length)
                               : plan_tiles(from.shape(), packets::length, 1, max_steps));
}

// Launches one pass. The source has at least one row, but may have no columns.
template <class Call, class Source, class Sink>
void reduce_packets(Call const& call, gpu const& ex, Source const& from, Sink const& sink) {
  constexpr int length = packet_shape<Source, Sink>::length;
  constexpr int max_steps = tuning::reduce_steps;
  shape2 const shape{from.shape().rows, max<index_t>(from.shape().cols, 1)};
  // A second launch costs more than any number of steps, so a single block covers the input if it
  // can, in as few steps as possible. The tiles decide how a float sum is rounded.
  index_t const steps_alone = ceil_div(shape.rows * shape.cols, block_size * length);
  int const min_steps = steps_alone <= max_steps ? 1 << ceil_log2(steps_alone)
                        : steps_alone < max_steps * tuning::least_reduce_blocks ? max_steps / 2
                                                                                : max_steps;
  detail::walk_packets(call, ex, from, sink, plan_tiles(shape, length, min_steps, max_steps));
}

template <class Call, class Source, class Sink>
void walk_reduction(Call const& call, gpu const& ex, Source from, Sink const& sink) {
  if (from.size() == 0) from.over.bound = {1, 0};
  if (has_short_rows(from.shape())) return detail::walk_elements(call, ex, from, sink);
  detail::reduce_packets(call, ex, from, sink);
}

}  // namespace furrow::detail::inline FURROW_MODE
