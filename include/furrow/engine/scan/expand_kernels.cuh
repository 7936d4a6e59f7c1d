// An expansion on the GPU. A block scans a tile of counts in shared memory, which gives the start
// of each count's items. Each thread then takes an output item and finds its `owner`, the count
// that it belongs to, by binary search. So stores are coalesced, whatever the counts.
//
// In the first kernel a block writes only a limited number of its tile's items. If any tile has
// more, a second kernel balances that surplus: each block takes a piece of the output, and scans
// the tiles for it again.
#pragma once

#include <furrow/engine/scan/expand.hpp>
#include <furrow/engine/scan/scan.hpp>

namespace furrow::detail::tuning {
// Blocks per SM for the second kernel, whose loop over tiles costs registers.
inline constexpr int surplus_blocks = 4;
// The items that a block of the first kernel writes: own_items_per_tile times the number of tiles,
// up to max_own_items. With more, one block would still run long after the others.
inline constexpr index_t own_items_per_tile = 128;
inline constexpr index_t max_own_items = 1 << 17;
// The items in a piece of the second kernel: enough to amortize scanning a tile again, unless that
// would leave blocks idle.
inline constexpr index_t min_piece_items = 1 << 10;
inline constexpr index_t max_piece_items = 1 << 16;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A tile of counts, each of at least 32 bits. The whole block calls each member.
template <class Source, class Count, class Job>
class expanding_tile {
 public:
  using input_type = scanned_source<Source, Count>;

  struct shared_memory {
    tile_storage<Count, input_type::tile_values + warp_size> starts;
    index_t skipped;  // the items of the first owner that precede find_starts' `first`
  };

  // Loads the counts and sums them. Has a barrier.
  __device__ __forceinline__ expanding_tile(input_type const& input, Job const& job, index_t tile,
                                            shared_memory& shared)
      : job_(job),
        shared_(shared),
        counts_(input, tile, shared.starts.data()),
        first_(tile * input_type::tile_values),
        size_(input.size_of_tile(tile)) {
    if (thread_id() == 0) shared.skipped = 0;
    counts_.load();
    index_t sum = 0;
    counts_.for_each_own([&](bool /*is_first*/, Count count) {
      job.require_k_fits(detail::items_of(count));
      sum = add(sum, count);
    });
    auto const prefix = detail::scan_threads(sum, block_size, add_totals{});
    before_thread_ = add_totals{}(warp_id() == 0 ? 0 : prefix.before_warp.value(),
                                  lane_id() == 0 ? 0 : prefix.before_lane.value());
    total_ = prefix.total;
  }

  [[nodiscard]] __device__ index_t total() const { return total_; }

  // Replaces each count with the start of its items, relative to the tile's item `first` and
  // clamped to an int. A warp's worth of sentinels follows them. Ends with a barrier.
  __device__ __forceinline__ void find_starts(index_t first) const {
    index_t start = before_thread_ - first;
    if (start >= 0 && total_ - first <= beyond_tile) {
      auto near_start = static_cast<int>(start);
      counts_.replace_own([&](bool /*is_first*/, Count count) {
        int const own = near_start;
        near_start += static_cast<int>(detail::items_of(count));
        return static_cast<Count>(own);
      });
    } else {
      counts_.replace_own([&](bool /*is_first*/, Count count) {
        index_t const own = start;
        start = add(start, count);
        if (own < 0 && start > 0) shared_.skipped = -own;
        return static_cast<Count>(clamp(own, 0, beyond_tile));
      });
    }
    __syncthreads();
    if (warp_id() == 0) shared_.starts.data()[size_ + lane_id()] = beyond_tile;
    __syncthreads();
  }

  // Writes `count` items, from find_starts' `first` on, to the output at index `place`.
  __device__ __forceinline__ void write(index_t place, int count) const {
    // A warp writes an aligned line of 32 items at a time. In each round, every lane first finds
    // the owner at the start of one line, and the searches within that line begin there.
    constexpr int round = warp_size * block_size;
    index_t const skipped = shared_.skipped;
#pragma unroll 1
    for (int first = warp_id() * warp_size - static_cast<int>(place % warp_size); first < count;
         first += round) {
      int const line_owner = search(clamp(first + lane_id() * block_size, 0, count - 1));
      int const lines = min((count - first - 1) / block_size + 1, warp_size);
#pragma unroll 1
      for (int line = 0; line < lines; ++line) {
        int const item = first + line * block_size + lane_id();
        int const owner = search_from(detail::from_lane(line_owner, line), item);
        if (static_cast<unsigned>(item) >= static_cast<unsigned>(count)) continue;
        int const start = start_of(owner);
        index_t const k = item - start + (start == 0 ? skipped : 0);
        job_.sink.put({0, place + item},
                      detail::invoke_on_device<typename decltype(job_.sink)::form>(
                          job_.f, first_ + owner, k));
      }
    }
  }

 private:
  static constexpr int beyond_tile = INT32_MAX;

  // One thread's 32-bit counts cannot overflow the sum, and so need no saturation.
  __device__ static index_t add(index_t sum, Count count) {
    return sizeof(Count) == 4 ? sum + detail::items_of(count)
                              : add_totals{}(sum, detail::items_of(count));
  }

  [[nodiscard]] __device__ int start_of(int owner) const {
    return static_cast<int>(shared_.starts.data()[owner]);
  }

  // The owner of `item`: the last count that starts no later than it.
  [[nodiscard]] __device__ int search(int item) const {
    int owner = 0;
#pragma unroll 1
    for (unsigned step = 1U << (ceil_log2(input_type::tile_values) - 1); step != 0; step /= 2) {
      if (int const next = owner + static_cast<int>(step); start_of(min(next, size_)) <= item)
        owner = next;
    }
    return owner;
  }

  // The same for an owner that is `from` or later, and usually among the next 32.
  [[nodiscard]] __device__ __forceinline__ int search_from(int from, int item) const {
    // In bytes, so that a step is a load, a compare and an add.
    constexpr int unit = size_of<Count>;
    auto const starts_by = [&](int bytes) {
      return static_cast<int>(*detail::advance_bytes(shared_.starts.data(), bytes)) <= item;
    };
    int at = from * unit;
    if (starts_by(at + warp_size * unit)) return search(item);
#pragma unroll
    for (int step = warp_size / 2 * unit; step >= unit; step /= 2) {
      if (starts_by(at + step)) at += step;
    }
    return static_cast<int>(static_cast<unsigned>(at) / unit);
  }

  Job const& job_;
  shared_memory& shared_;
  warp_values<Source, Count> counts_;
  index_t first_;  // the index of the tile's first count
  int size_;
  index_t before_thread_;
  index_t total_;
};

// The arguments of both kernels, and what a block of each does.
template <class Source, class Count, class Job>
struct expansion {
  using tile_type = expanding_tile<Source, Count, Job>;
  using look_back_type = grouped_look_back<index_t, add_totals>;

  typename tile_type::input_type input;
  Job job;
  index_t* ends;     // for each tile, the output index after its last item
  int* has_surplus;  // zero before the launch

  // Finds where a tile's items go, and writes the first own_items() of them.
  __device__ __forceinline__ void write_own(index_t tile, look_back_type const& earlier) const {
    __shared__ typename tile_type::shared_memory shared;

    tile_type const counts(input, job, tile, shared);
    earlier.publish(tile, counts.total(), {});
    counts.find_starts(0);
    index_t const start = earlier.before(tile, counts.total(), partial<index_t>::of(0), {}).value();

    index_t const end = add_totals{}(start, counts.total());
    index_t const fitting = min(end, job.capacity) - start;
    if (thread_id() == 0) {
      ends[tile] = end;
      if (fitting > own_items()) *has_surplus = 1;
      if (tile == input.last_tile()) *job.total = end;
    }
    if (fitting > 0) counts.write(start, static_cast<int>(min(fitting, own_items())));
  }

  // Writes the items in [first, last) that write_own has left.
  __device__ __forceinline__ void write_surplus(index_t first, index_t last) const {
    __shared__ typename tile_type::shared_memory shared;

    while (first < last) {
      index_t const tile = tile_of(first);
      index_t const start = tile == 0 ? 0 : ends[tile - 1];
      index_t const from = max(first, start + own_items());
      if (index_t const count = min(ends[tile], last) - from; count > 0) {
        __syncthreads();
        tile_type const counts(input, job, tile, shared);
        counts.find_starts(from - start);
        counts.write(from, static_cast<int>(count));
      }
      first = ends[tile] + own_items();  // no later tile has a surplus before that
    }
  }

 private:
  [[nodiscard]] __device__ index_t own_items() const {
    return min((input.last_tile() + 1) * tuning::own_items_per_tile,
               index_t{tuning::max_own_items});
  }

  // The tile that has an output item, by binary search.
  [[nodiscard]] __device__ index_t tile_of(index_t item) const {
    index_t low = 0;
    for (index_t high = input.last_tile(); low < high;) {
      index_t const middle = (low + high) / 2;
      if (ends[middle] <= item) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

template <class Source, class Count, class Job>
struct expand_tiles_kernel {
  using queue_type = tile_queue<Source::is_counted>;
  static constexpr int blocks_per_sm = queue_type::blocks_per_sm(tuning::scan_blocks);

  expansion<Source, Count, Job> work;
  grouped_look_back<index_t, add_totals> earlier;
  queue_type queue;

  __device__ __forceinline__ void run(tile_grid const& /*grid*/) const {
    if (!detail::check_positions(work.input.from)) return;
    if (index_t const last = work.input.size() - 1; last > Job::max_i) {
      if ((blockIdx.x | threadIdx.x) == 0) stop_for_index(last, Job::max_i);
      return;
    }
    queue.for_each(work.input.last_tile(), [&](index_t tile) { work.write_own(tile, earlier); });
  }
};

template <class Source, class Count, class Job>
struct expand_surplus_kernel {
  static constexpr int blocks_per_sm = tuning::surplus_blocks;

  expansion<Source, Count, Job> work;

  __device__ __forceinline__ void run(tile_grid const& /*grid*/) const {
    if (*work.has_surplus == 0) return;
    index_t const items = min(work.ends[work.input.last_tile()], work.job.capacity);
    index_t const piece = clamp(ceil_div(items, gridDim.x), index_t{tuning::min_piece_items},
                                index_t{tuning::max_piece_items});
    for (index_t first = blockIdx.x * piece; first < items; first += gridDim.x * piece) {
      work.write_surplus(first, min(first + piece, items));
    }
  }
};

template <class Count, class Call, class Source, class Sink, class F>
void expand_source(Call const& call, gpu const& ex, Source const& counts,
                   expand_job<Sink, F> const& job) {
  using job_type = expand_job<Sink, F>;
  using first_kernel = expand_tiles_kernel<Source, Count, job_type>;
  scanned_source<Source, Count> const input{counts};
  index_t const tiles = input.max_tiles(call.name);

  index_t const status_bytes = decltype(first_kernel::earlier)::bytes_for(tiles);
  tile_scratch<Source::is_counted> const scratch(call.name, ex,
                                                 status_bytes + (tiles + 1) * size_of<index_t>);
  auto* const ends = reinterpret_cast<index_t*>(scratch.data() + status_bytes);
  expansion<Source, Count, job_type> const work{input, job, ends,
                                                reinterpret_cast<int*>(ends + tiles)};

  detail::enqueue(call, ex, first_kernel{work, {scratch.data(), tiles}, scratch.queue()},
                  first_kernel::queue_type::grid(tiles));
  index_t const pieces =
      clamp(ceil_div(job.capacity, tuning::min_piece_items), 1, tuning::persistent_blocks);
  detail::enqueue(call, ex, expand_surplus_kernel<Source, Count, job_type>{work}, {1, pieces});
}

}  // namespace furrow::detail::inline FURROW_MODE
