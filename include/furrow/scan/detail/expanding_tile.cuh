// A block's tile of an expansion's counts in shared memory, and then the places where their items
// start. Each thread finds the count that owns an item by a search there, so that stores are
// consecutive, whatever the counts.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <furrow/scan/detail/expand_job.hpp>
#include <furrow/scan/detail/prefix.cuh>
#include <furrow/scan/detail/warp_values.cuh>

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
        return static_cast<Count>(clamped(own, 0, beyond_tile));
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
      int const line_owner = search(clamped(first + lane_id() * block_size, 0, count - 1));
      int const lines = lesser((count - first - 1) / block_size + 1, warp_size);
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
      if (int const next = owner + static_cast<int>(step); start_of(lesser(next, size_)) <= item)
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

}  // namespace furrow::detail::inline FURROW_MODE
