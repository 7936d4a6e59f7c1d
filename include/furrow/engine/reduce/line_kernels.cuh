// Reductions of each row or each column on the GPU. A line that spans several tiles leaves a
// partial result per tile, and a further launch reduces those in the same way.
//
// Rows need only a sink for packet_kernel, whose tiles already give each row threads of its own.
// Columns have their own kernel.
#pragma once

#include <furrow/engine/reduce/lines.hpp>
#include <furrow/engine/reduce/reduction.cuh>

namespace furrow::detail::tuning {
// The bytes of one vectorized load in column_kernel.
inline constexpr int column_word_bytes = 16;
// The rows that a thread loads before it uses the first. Registers bound it.
inline constexpr int column_batch = 8;
// The fewest threads along a row of a wide input: a warp, so that its loads are coalesced.
inline constexpr int column_lanes = 32;
// Up to this many elements a thread takes one column, since packets would leave too few threads.
inline constexpr index_t small_column_work = 1 << 23;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A tile's result for a row goes to job.to(row, the tile's column). Short rows are read by element.
template <class Job, bool Short>
struct row_sink {
  using form = as_partial<typename Job::value>;
  using stored_bytes = std::integer_sequence<int>;
  static constexpr int bytes_in_flight = tuning::reduce_bytes_in_flight;
  static constexpr int elements_each = tuning::reduce_elements_each;

  Job job;
  index_t rows;
  int lane_bits;
  long_divisor tiles_across;
};

template <class Job>
inline constexpr bool takes_single_elements<row_sink<Job, true>> = true;

template <class Job, bool Short>
class writer<row_sink<Job, Short>>
    : public summing_writer<typename Job::value, typename Job::operation> {
  using base = summing_writer<typename Job::value, typename Job::operation>;

 public:
  __device__ explicit writer(row_sink<Job, Short> const& sink) : base(sink.job.op), sink_(sink) {}

  __device__ __forceinline__ void close(index_t tile) const {
    row_threads const self(sink_.lane_bits);
    auto const sum = detail::fold_threads<1>(this->total, 0, sink_.lane_bits, this->combine);
    index_t const row =
        sink_.tiles_across.quotient(tile) * (block_size >> sink_.lane_bits) + self.index;
    if (self.lane != 0 || row >= sink_.rows) return;
    sink_.job.store(row, sink_.tiles_across.remainder(tile),
                    this->combine(sink_.job.init, sum).value());
  }

 private:
  row_sink<Job, Short> const& sink_;
};

// The shape must have at least one row.
template <bool Short, int Length>
constexpr tiling plan_rows(shape2 shape) {
  shape.cols = max<index_t>(shape.cols, 1);
  // However short its row, a thread gets a whole batch, to amortize its index arithmetic.
  index_t const packets = max<index_t>(shape.cols / Length, 1);
  if (!Short && packets >= tuning::max_batch * tuning::min_coalesced_lanes) {
    return plan_tiles(shape, Length, tuning::max_batch, tuning::reduce_steps);
  }
  index_t const lanes = ceil_div(packets, Short ? tuning::short_row_elements : tuning::max_batch);
  tile_shape const each{ceil_log2(min<index_t>(lanes, block_size)), tuning::reduce_elements_each};
  return {each, {ceil_div(shape.rows, each.rows()), ceil_div(packets, each.packets())}};
}

template <bool Short, class Call, class Source, class Job>
void walk_rows(Call const& call, gpu const& ex, Source const& from, Job const& job) {
  tiling const plan =
      plan_rows<Short, packet_shape<Source, row_sink<Job, Short>>::length>(from.shape());
  auto const walk_into = [&]<class To>(To const& to) {
    using sink = row_sink<To, Short>;
    sink const rows{to, from.shape().rows, plan.each.lane_bits, long_divisor(plan.tiles.cols)};
    detail::enqueue_into_sink(call, ex, packet_kernel<Source, sink>{rows, plan.each, from},
                              plan.tiles);
  };
  if (plan.tiles.cols == 1) return walk_into(job);

  scratch_arena<gpu> scratch(call.name, ex);
  auto const parts =
      scratch.make<typename Job::value>(shape3{1, from.shape().rows, plan.tiles.cols});
  walk_into(job.in_parts(parts));
  auto const again = detail::source_of_leaves({from.shape().rows, plan.tiles.cols},
                                              detail::as_input(parts.layer(0)));
  detail::walk_rows<true>(call, ex, again, job);
}

template <class Call, class Source, class Job>
void reduce_each_row(Call const& call, gpu const& ex, Source const& from, Job const& job) {
  if (from.shape().rows == 0) return;
  if (from.shape().cols < tuning::reduce_least_cols)
    return detail::walk_rows<true>(call, ex, from, job);
  detail::walk_rows<false>(call, ex, from, job);
}

// A thread sums a packet of columns over some rows of a layer, and then the threads that share
// those columns combine their sums. A tile's results go to job.to(the tile's row, col).
template <class Source, class Job, int Length>
struct column_kernel {
  using value = typename Job::value;
  using combine_type = combine_partials<value, typename Job::operation>;

  static constexpr int blocks_per_sm = any_occupancy;

  Source from;
  Job job;
  shape2 layer_shape;
  int lane_bits;
  long_divisor tiles_down;  // of a layer

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    index2 const tile = grid.tile();
    if (tile.row >= grid.tiles.rows || !detail::check_positions(from)) return;
    row_threads const self(lane_bits);
    combine_type const combine{job.op};

    // The last packet shifts left and overlaps its neighbour, so as not to read past the row.
    index_t const col = (tile.col * self.lanes + self.lane) * Length;
    index_t const start = min(col, layer_shape.cols - Length);
    bool const has_columns = col < layer_shape.cols;
    sum_type mine[Length]{};
    if (has_columns) {
      index2 const top{
          tiles_down.remainder(tile.row) * (thread_rows() * tuning::serial_sum_elements) +
              self.index,
          start};
      if constexpr (Source::has_layers) {
        add_rows(mine, detail::layer_of_each(from.leaves, tiles_down.quotient(tile.row)), top);
      } else {
        add_rows(mine, from.leaves, top);
      }
    }

    totals all;
#pragma unroll
    for (int i = 0; i < Length; ++i) all.of[i] = mine[i].total();
    all =
        detail::fold_threads<warp_size>(all, lane_bits, block_bits, [&](totals a, totals const& b) {
#pragma unroll
          for (int i = 0; i < Length; ++i) a.of[i] = combine(a.of[i], b.of[i]);
          return a;
        });
    if (self.index != 0 || !has_columns) return;
#pragma unroll
    for (int i = 0; i < Length; ++i) {
      if (start + i < col) continue;
      job.store(tile.row, start + i,
                combine(job.init, as_partial<value>::on_device(all.of[i])).value());
    }
  }

 private:
  static constexpr int batch =
      clamp(tuning::reduce_bytes_in_flight / max(Source::bytes_read * Length, 1), 1,
            Source::bytes_read == 0 ? 1 : tuning::column_batch);

  using sum_type = short_sum<value, typename Job::operation>;

  struct totals {
    std::remove_cvref_t<decltype(std::declval<sum_type>().total())> of[Length];
  };

  [[nodiscard]] __device__ int thread_rows() const { return block_size >> lane_bits; }

  template <class Leaves>
  __device__ __forceinline__ void add_rows(sum_type (&mine)[Length], Leaves const& leaves,
                                           index2 top) const {
    auto const count = static_cast<int>(
        clamp((layer_shape.rows - top.row + thread_rows() - 1) >> (block_bits - lane_bits), 0,
              tuning::serial_sum_elements));
#pragma unroll 1
    for (int first = 0; first < count; first += batch) {
      decltype(detail::fetch_all<Length>(detail::cursors(leaves, 0, 0), 0)) fetched[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        index_t const row = top.row + (first + b) * thread_rows();
        if (first + b < count)
          fetched[b] = detail::fetch_all<Length>(detail::cursors(leaves, row, top.col), 0);
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        if (first + b >= count) break;
#pragma unroll
        for (int i = 0; i < Length; ++i) {
          mine[i].declare_empty(b == 0 && first == 0);
          mine[i].add(job.op, detail::invoke_at<as_partial<value>>(from.project, fetched[b], i));
        }
      }
    }
  }
};

// The log2 of the threads along a row of a tile. The rest of the block goes down the rows, but only
// as far as each thread still gets a batch of rows.
constexpr int column_lane_bits(index_t rows, index_t packets) {
  int const for_rows = block_bits - ceil_log2(clamp(ceil_div(rows, tuning::column_batch), 1,
                                                    block_size / tuning::column_lanes));
  return min(for_rows, ceil_log2(packets));
}

template <int Length, class Call, class Source, class Job>
void walk_columns(Call const& call, gpu const& ex, Source const& from, Job const& job) {
  shape3 const shape = detail::layers_shape(from);
  index_t const packets = ceil_div(shape.cols, Length);
  int const lane_bits = column_lane_bits(shape.rows, packets);
  index_t const down = max<index_t>(
      ceil_div(shape.rows, (block_size >> lane_bits) * tuning::serial_sum_elements), 1);
  auto const walk_into = [&]<class To>(To const& to) {
    detail::enqueue(
        call, ex,
        column_kernel<Source, To, Length>{from, to, face(shape), lane_bits, long_divisor(down)},
        {shape.layers * down, ceil_div(packets, 1 << lane_bits)});
  };
  if (down == 1) return walk_into(job);

  scratch_arena<gpu> scratch(call.name, ex);
  shape3 const parts_shape{shape.layers, down, shape.cols};
  auto const parts = scratch.make<typename Job::value>(parts_shape);
  walk_into(job.in_parts(parts.layer(0)));
  detail::walk_columns<1>(call, ex, detail::source_of_leaves(parts_shape, detail::as_input(parts)),
                          job);
}

// Columns per thread: one load of the widest leaf, unless their sums would take too many registers.
template <class T, int... LeafBytes>
constexpr int column_packet_length(std::integer_sequence<int, LeafBytes...> /*leaves*/) {
  constexpr int widest = max(1, LeafBytes...);
  return clamp(tuning::column_word_bytes / (1 << ceil_log2(widest)), 1,
               sizeof(T) <= 8 || std::is_same_v<T, wide_sum> ? vector_bytes / 2 : 1);
}

template <class Call, class Source, class Job>
void reduce_each_col(Call const& call, gpu const& ex, Source const& from, Job const& job) {
  constexpr int length =
      detail::column_packet_length<typename Job::value>(typename Source::leaf_bytes{});
  if (from.over.layers == 0 || from.shape().cols == 0) return;
  if (from.shape().cols < tuning::reduce_least_cols ||
      is_small_work(from.shape(), tuning::small_column_work))
    return detail::walk_columns<1>(call, ex, from, job);
  detail::walk_columns<length>(call, ex, from, job);
}

}  // namespace furrow::detail::inline FURROW_MODE
