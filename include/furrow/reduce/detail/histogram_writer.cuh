// A histogram on the GPU is the walk. A block counts in shared memory, where it has as many copies
// of the bins as fit, up to one for each lane: then no image, however flat, makes lanes wait for
// each other. Bins that do not fit even once are counted in global memory.
#pragma once

#include <cuda_runtime.h>

#include <bit>
#include <furrow/kernel/walk.cuh>
#include <furrow/reduce/detail/gpu.cuh>
#include <furrow/reduce/detail/histogram_sink.hpp>

namespace furrow::detail::inline FURROW_MODE {

struct histogram_memory;

template <class Bin, class Weight>
class writer<histogram_sink<Bin, Weight>> : public unstored_writer {
  using sink_type = histogram_sink<Bin, Weight>;
  using vote_type = vote<Bin, Weight>;

 public:
  template <int Length>
  struct values {
    vote_type at[Length];
  };

  // Called by the whole block, and a barrier.
  __device__ explicit writer(sink_type const& sink) : sink_(sink) {
    for (int i = thread_id(); i < sink_.own_bins * sink_.copies; i += block_size) counters()[i] = 0;
    __syncthreads();
  }

  __device__ __forceinline__ void put(index2 /*at*/, vote_type const& each) const {
    add(values<1>{{each}});
  }

  template <int Length>
  __device__ __forceinline__ void collect(values<Length>& all, int i, vote_type const& each) const {
    all.at[i] = each;
  }

  template <class Kernel, int Length>
  __device__ __forceinline__ void put_packet(row_threads const& /*self*/, index2 /*first*/, int k,
                                             int count, values<Length> const& all) const {
    if (k < count) add(all);
  }

  __device__ __forceinline__ void close(index_t /*tile*/) const {
    __syncthreads();
    for (int bin = thread_id(); bin < sink_.own_bins; bin += block_size) {
      Weight sum = 0;
      // Each lane starts at a copy of its own, and so in another bank.
      for (int c = 0; c < sink_.copies; ++c) {
        sum = sink_.add(static_cast<Bin>(bin), sum,
                        counters()[bin * sink_.copies + ((bin + c) & (sink_.copies - 1))]);
      }
      if (sum != 0) add_atomically(static_cast<Bin>(bin), sink_.totals + bin, sum);
    }
  }

 private:
  __device__ static Weight* counters() {
    return detail::dynamic_shared<Weight, histogram_memory>();
  }

  // The sum is made again from the counter's old value, only to see whether it wrapped.
  template <class Counter>
  __device__ __forceinline__ void add_atomically(Bin bin, Counter* counter, Weight weight) const {
    using word = std::conditional_t<is_floating<Weight>, double, unsigned_counter<Counter>>;
    word const before = atomicAdd(reinterpret_cast<word*>(counter), static_cast<word>(weight));
    static_cast<void>(sink_.add(bin, before, weight));
  }

  template <int Length>
  __device__ __forceinline__ void add(values<Length> const& all) const {
    if (sink_.own_bins != 0) {
      // An ignored item goes to a spare bin, which costs less than a branch.
      Weight* const mine = counters() + (lane_id() & (sink_.copies - 1));
      auto const spare = static_cast<Bin>(sink_.own_bins);
      auto const bin_bytes = static_cast<unsigned>(sink_.copies * size_of<Weight>);
#pragma unroll
      for (vote_type const& each : all.at) {
        add_atomically(
            each.bin,
            detail::advance_bytes(mine, static_cast<unsigned>(lesser(each.bin, spare)) * bin_bytes),
            each.weight);
      }
    } else {
      // Many bins are mostly labels, whose neighbours are the same and can share an atomic.
      Weight sum = 0;
#pragma unroll
      for (int i = 0; i < Length; ++i) {
        sum = sink_.add(all.at[i].bin, sum, all.at[i].weight);
        if (i + 1 < Length && all.at[lesser(i + 1, Length - 1)].bin == all.at[i].bin) continue;
        if (all.at[i].bin <= sink_.last_bin)
          add_atomically(all.at[i].bin, sink_.totals + all.at[i].bin, sum);
        sum = 0;
      }
    }
  }

  sink_type const& sink_;
};

// For a source that is not empty.
template <class Call, class Source, class Bin, class Weight>
void take_votes(Call const& call, gpu const& ex, Source const& votes,
                histogram_sink<Bin, Weight> sink) {
  constexpr int room = tuning::histogram_bytes / size_of<Weight>;
  if (sink.last_bin < room - 1) {
    sink.own_bins = static_cast<int>(sink.last_bin) + 1;
    sink.copies = static_cast<int>(
        std::bit_floor(static_cast<unsigned>(lesser(room / (sink.own_bins + 1), warp_size))));
  }
  int const shared_bytes = (sink.own_bins + 1) * sink.copies * size_of<Weight>;
  if (has_short_rows(votes.shape())) {
    return detail::walk_elements(call, ex, votes, sink, shared_bytes);
  }
  constexpr int length = packet_shape<Source, histogram_sink<Bin, Weight>>::length;
  detail::walk_packets(
      call, ex, votes, sink,
      plan_tiles(votes.shape(), length, tuning::least_histogram_steps, tuning::histogram_steps),
      shared_bytes);
}

}  // namespace furrow::detail::inline FURROW_MODE
