// A block's tile of an expansion's counts in shared memory, and then the places where their items
// start. Each thread finds the count that owns an item by a search there, so that stores are
// consecutive, whatever the counts.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <furrow/block/collectives.cuh>
#include <furrow/block/look_back.cuh>
#include <furrow/engine/scan/expand.hpp>
#include <furrow/engine/scan/scan.hpp>
#include <furrow/engine/scan/warp_values.cuh>
#include <furrow/engine/scratch.hpp>
#include <furrow/runtime/enqueue.hpp>

namespace furrow::detail::tuning {
// The second kernel has a loop around the first's steps, and needs more registers.
inline constexpr int surplus_blocks = 4;
// A tile writes up to so many of its items itself, for each tile that there is, and at most so
// many. With more it would keep the others waiting.
inline constexpr index_t own_items_per_tile = 128;
inline constexpr index_t most_own_items = 1 << 17;
// The rest is shared out in pieces: long enough to pay for scanning a tile's counts again, unless
// that would leave blocks idle.
inline constexpr index_t least_piece_items = 1 << 10;
inline constexpr index_t most_piece_items = 1 << 16;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A Count has at least 32 bits.
template <class Source, class Count, class Job>
class expanding_tile {
 public:
  using input_type = scanned_source<Source, Count>;

  struct shared_memory {
    tile_storage<Count, input_type::tile_values + warp_size> starts;
    index_t skipped;  // of the items of the count that has the first one
  };

  // Loads the counts and adds them up. Is a barrier.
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

  // Turns the counts into starts, as seen from the tile's item `first`. Is a barrier.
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

  // Writes so many items from that one on, which is at `place` in the output.
  __device__ __forceinline__ void write(index_t place, int count) const {
    // A warp writes one aligned line of 32 items at a time. Each lane looks for the start of one.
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

  // A thread's counts of 32 bits cannot overflow.
  __device__ static index_t add(index_t sum, Count count) {
    return sizeof(Count) == 4 ? sum + detail::items_of(count)
                              : add_totals{}(sum, detail::items_of(count));
  }

  [[nodiscard]] __device__ int start_of(int owner) const {
    return static_cast<int>(shared_.starts.data()[owner]);
  }

  // The last count that starts no later than `item`.
  [[nodiscard]] __device__ int search(int item) const {
    int owner = 0;
#pragma unroll 1
    for (unsigned step = 1U << (ceil_log2(input_type::tile_values) - 1); step != 0; step /= 2) {
      if (int const next = owner + static_cast<int>(step); start_of(min(next, size_)) <= item)
        owner = next;
    }
    return owner;
  }

  // The same where it is `from` or later, and mostly among the next 32.
  [[nodiscard]] __device__ __forceinline__ int search_from(int from, int item) const {
    // In bytes, so that a step is a load, a test and a sum.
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
  index_t first_;  // count
  int size_;
  index_t before_thread_;
  index_t total_;
};

// An expansion on the GPU. A block scans a tile of counts, and writes only its first so many items.
// If any tile has more, a second kernel shares those among all blocks: each takes a piece of the
// output, and scans that tile again.

// What both kernels take.
template <class Source, class Count, class Job>
struct expansion {
  using tile_type = expanding_tile<Source, Count, Job>;

  typename tile_type::input_type input;
  Job job;
  index_t* ends;     // of each tile's items
  int* has_surplus;  // zero before the launch

  // How many of its items a tile writes itself.
  [[nodiscard]] __device__ index_t own_items() const {
    return min((input.last_tile() + 1) * tuning::own_items_per_tile,
               index_t{tuning::most_own_items});
  }
};

template <class Source, class Count, class Job>
struct expand_tiles_kernel : expansion<Source, Count, Job> {
  using queue_type = tile_queue<Source::is_counted>;
  static constexpr int blocks_per_sm = queue_type::blocks_per_sm(tuning::scan_blocks);

  grouped_look_back<index_t, add_totals> earlier;
  queue_type queue;

  __device__ __forceinline__ void run(tile_grid const& /*grid*/) const {
    if (!detail::indices_fit(this->input.from)) return;
    if (index_t const last = this->input.size() - 1; last > Job::most_i) {
      if ((blockIdx.x | threadIdx.x) == 0) stop_for_index(last, Job::most_i);
      return;
    }
    queue.for_each(this->input.last_tile(), [&](index_t tile) { take(tile); });
  }

 private:
  __device__ __forceinline__ void take(index_t tile) const {
    using tile_type = expanding_tile<Source, Count, Job>;
    __shared__ typename tile_type::shared_memory shared;

    tile_type const counts(this->input, this->job, tile, shared);
    earlier.publish(tile, counts.total(), {});
    counts.find_starts(0);
    index_t const start = earlier.before(tile, counts.total(), partial<index_t>::of(0), {}).value();

    index_t const end = add_totals{}(start, counts.total());
    index_t const fitting = min(end, this->job.capacity) - start;
    if (thread_id() == 0) {
      this->ends[tile] = end;
      if (fitting > this->own_items()) *this->has_surplus = 1;
      if (tile == this->input.last_tile()) *this->job.total = end;
    }
    if (fitting > 0) counts.write(start, static_cast<int>(min(fitting, this->own_items())));
  }
};

template <class Source, class Count, class Job>
struct expand_surplus_kernel : expansion<Source, Count, Job> {
  static constexpr int blocks_per_sm = tuning::surplus_blocks;

  __device__ __forceinline__ void run(tile_grid const& /*grid*/) const {
    if (*this->has_surplus == 0) return;
    index_t const items = min(this->ends[this->input.last_tile()], this->job.capacity);
    index_t const piece = clamp(ceil_div(items, gridDim.x), index_t{tuning::least_piece_items},
                                index_t{tuning::most_piece_items});
    for (index_t first = blockIdx.x * piece; first < items; first += gridDim.x * piece) {
      take(first, min(first + piece, items));
    }
  }

 private:
  // Writes what the tiles have left of the items [first, last).
  __device__ __forceinline__ void take(index_t first, index_t last) const {
    using tile_type = expanding_tile<Source, Count, Job>;
    __shared__ typename tile_type::shared_memory shared;

    while (first < last) {
      index_t const tile = tile_of(first);
      index_t const start = tile == 0 ? 0 : this->ends[tile - 1];
      index_t const from = max(first, start + this->own_items());
      if (index_t const count = min(this->ends[tile], last) - from; count > 0) {
        __syncthreads();
        tile_type const counts(this->input, this->job, tile, shared);
        counts.find_starts(from - start);
        counts.write(from, static_cast<int>(count));
      }
      first = this->ends[tile] + this->own_items();  // no later tile leaves any before that
    }
  }

  [[nodiscard]] __device__ index_t tile_of(index_t item) const {
    index_t low = 0;
    for (index_t high = this->input.last_tile(); low < high;) {
      index_t const middle = (low + high) / 2;
      if (this->ends[middle] <= item) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

template <class Count, class Call, class Source, class Sink, class F>
void expand_source(Call const& call, gpu const& ex, Source const& counts,
                   expand_job<Sink, F> const& job) {
  using job_type = expand_job<Sink, F>;
  using first_kernel = expand_tiles_kernel<Source, Count, job_type>;
  typename first_kernel::tile_type::input_type const input{counts};
  index_t const tiles = input.most_tiles(call.name);

  index_t const status_bytes = decltype(first_kernel::earlier)::bytes_for(tiles);
  tile_scratch<Source::is_counted> const scratch(call.name, ex,
                                                 status_bytes + (tiles + 1) * size_of<index_t>);
  auto* const ends = reinterpret_cast<index_t*>(scratch.data() + status_bytes);
  expansion<Source, Count, job_type> const both{input, job, ends,
                                                reinterpret_cast<int*>(ends + tiles)};

  detail::enqueue(call, ex, first_kernel{both, {scratch.data(), tiles}, scratch.queue()},
                  first_kernel::queue_type::grid(tiles));
  index_t const pieces =
      clamp(ceil_div(job.capacity, tuning::least_piece_items), 1, tuning::persistent_blocks);
  detail::enqueue(call, ex, expand_surplus_kernel<Source, Count, job_type>{both}, {1, pieces});
}

}  // namespace furrow::detail::inline FURROW_MODE
