// The sink of a histogram, which adds each item's weight to its bin. The CPU makes one serial pass.
//
// On the GPU a block counts in shared memory, in as many copies of the bins as fit, up to one per
// lane. With one per lane no atomics of a warp conflict, however flat the image. Bins that do not
// fit even once are counted in global memory.
#pragma once

#include <furrow/engine/reduce/reduction.hpp>

#ifdef __CUDACC__
#include <furrow/engine/reduce/reduction.cuh>
#endif

namespace furrow::detail::tuning {
// Shared memory per block: 256 bins and one for ignored items, once per lane, so that there are no
// bank conflicts.
inline constexpr int histogram_bytes = 257 * 32 * 4;
// The most and the fewest packets (or elements) per thread. They amortize clearing and summing the
// block's counters.
inline constexpr int histogram_steps = 64;
inline constexpr int least_histogram_steps = 8;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// An item as an unsigned bin number. A negative item lands above its type's maximum, and is
// ignored.
template <class Item>
using bin_t = std::conditional_t<sizeof(Item) <= 4, std::uint32_t, std::uint64_t>;

// One item's contribution to the histogram.
template <class Bin, class Weight>
struct vote {
  Bin bin;
  Weight weight;
};

template <class Sum>
using unsigned_counter = std::conditional_t<sizeof(Sum) <= 4, unsigned, unsigned long long>;

// The counter for an output of Sums. Floats add up as doubles, and integers modulo their width, as
// atomicAdd does. Only a checked build has signed counters, whose wraps it counts to know the exact
// sum.
template <class Sum>
using counter_t = std::conditional_t<
    is_floating<Sum>, double,
    std::conditional_t<FURROW_CHECKED && std::is_signed_v<at_least_32_bits<Sum>>,
                       std::make_signed_t<unsigned_counter<Sum>>, unsigned_counter<Sum>>>;

template <class Item, class Weight>
struct make_vote {
  using type = vote<bin_t<Item>, Weight>;

  FURROW_HOST_DEVICE type operator()(Item item) const {
    return {static_cast<bin_t<Item>>(item), 1};
  }

  template <class Given>
  FURROW_HOST_DEVICE type operator()(Item item, Given weight) const {
    detail::check_holds<Weight>(weight);
    return {static_cast<bin_t<Item>>(item), static_cast<Weight>(detail::as_builtin(weight))};
  }
};

// A block accumulates in Weights, and then adds those to `totals`. For a signed Weight, a bin's
// exact sum is its total plus its `wraps` times the range of a Weight. Both arrays start at zero.
template <class Bin, class Weight>
struct histogram_sink {
  using total = std::conditional_t<std::is_same_v<Weight, double>, double, unsigned long long>;
  using form = as_value<vote<Bin, Weight>>;
  using stored_bytes = std::integer_sequence<int>;
  static constexpr int bytes_in_flight = tuning::reduce_bytes_in_flight;
  static constexpr int elements_each = tuning::histogram_steps;
  static constexpr bool counts_wraps = std::signed_integral<Weight>;

  total* totals;
  total* wraps;
  Bin last_bin;
  // On the GPU: the number of bins in shared memory, which is all or none, and of their copies.
  int shared_bins = 0;
  int copies = 0;

  // Rewraps sum + weight, and records a wrap for `bin`. `sum` is a Weight or a total.
  template <class Sum>
  [[nodiscard]] FURROW_ACCESSOR Sum add(Bin bin, Sum sum, Weight weight) const {
    Sum const next = add_sums{}(sum, static_cast<Sum>(weight));
    if constexpr (counts_wraps && sizeof(Sum) == sizeof(Weight)) {
      if (detail::has_wrapped(sum, static_cast<Sum>(weight), next) && bin <= last_bin) {
        auto const wrap = static_cast<total>(weight < 0 ? -1 : 1);
#ifdef __CUDA_ARCH__
        atomicAdd(wraps + bin, wrap);
#else
        wraps[bin] += wrap;
#endif
      }
    }
    return next;
  }

  void put(index2 /*at*/, vote<Bin, Weight> const& each) const {
    if (each.bin <= last_bin) totals[each.bin] = add(each.bin, totals[each.bin], each.weight);
  }
};

template <class Source, class Bin, class Weight>
void walk_histogram(public_call const& /*call*/, cpu /*ex*/, Source const& votes,
                    histogram_sink<Bin, Weight> const& sink) {
  detail::walk_in_order(votes, sink);
}

// Returns a bin's finished sum, as the output's type.
template <class Sum, class Bin, class Weight>
struct read_bin {
  histogram_sink<Bin, Weight> from;

  FURROW_HOST_DEVICE Sum operator()(index_t bin) const {
    if (static_cast<std::uint64_t>(bin) > from.last_bin) return 0;
    if constexpr (std::signed_integral<Weight>) {
      auto const wraps = static_cast<std::int64_t>(from.wraps[bin]);
      wide_sum const lost = sizeof(Weight) == 8 ? wide_sum(0, wraps << (64 - wide_sum::low_bits))
                                                : wraps * (index_t{1} << 32);
      return detail::as_total<Sum>(
          add_wide_sums{}(static_cast<std::int64_t>(from.totals[bin]), lost));
    } else {
      return static_cast<Sum>(from.totals[bin]);
    }
  }
};

#ifdef __CUDACC__

struct histogram_memory;  // the tag of its dynamic shared memory

template <class Bin, class Weight>
class writer<histogram_sink<Bin, Weight>>
    : public accumulating_writer<writer<histogram_sink<Bin, Weight>>> {
  using sink_type = histogram_sink<Bin, Weight>;
  using vote_type = vote<Bin, Weight>;

 public:
  template <int Length>
  struct values {
    vote_type at[Length];
  };

  // Clears the counters. Called by the whole block, and has a barrier.
  __device__ explicit writer(sink_type const& sink) : sink_(sink) {
    for (int i = thread_id(); i < sink_.shared_bins * sink_.copies; i += block_size)
      counters()[i] = 0;
    __syncthreads();
  }

  __device__ __forceinline__ void put(index2 at, vote_type const& each) const {
    put_values(at, 0, values<1>{{each}});
  }

  template <int Length>
  __device__ __forceinline__ void collect(values<Length>& all, int i, vote_type const& each) const {
    all.at[i] = each;
  }

  template <int Length>
  __device__ __forceinline__ void put_values(index2 /*at*/, int /*offset*/,
                                             values<Length> const& all) const {
    if (sink_.shared_bins != 0) {
      // An ignored item goes to a spare bin, which costs less than a branch.
      Weight* const mine = counters() + (lane_id() & (sink_.copies - 1));
      auto const spare = static_cast<Bin>(sink_.shared_bins);
      auto const bin_bytes = static_cast<unsigned>(sink_.copies * size_of<Weight>);
#pragma unroll
      for (vote_type const& each : all.at) {
        add_atomically(
            each.bin,
            detail::advance_bytes(mine, static_cast<unsigned>(min(each.bin, spare)) * bin_bytes),
            each.weight);
      }
    } else {
      // With this many bins the items are usually labels. Runs of equal ones share an atomic.
      Weight sum = 0;
#pragma unroll
      for (int i = 0; i < Length; ++i) {
        sum = sink_.add(all.at[i].bin, sum, all.at[i].weight);
        if (i + 1 < Length && all.at[min(i + 1, Length - 1)].bin == all.at[i].bin) continue;
        if (all.at[i].bin <= sink_.last_bin)
          add_atomically(all.at[i].bin, sink_.totals + all.at[i].bin, sum);
        sum = 0;
      }
    }
  }

  __device__ __forceinline__ void close(index_t /*tile*/) const {
    __syncthreads();
    for (int bin = thread_id(); bin < sink_.shared_bins; bin += block_size) {
      Weight sum = 0;
      // Each lane starts at a different copy, which avoids bank conflicts.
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

  // The addition is repeated on the counter's old value, only to record a wrap.
  template <class Counter>
  __device__ __forceinline__ void add_atomically(Bin bin, Counter* counter, Weight weight) const {
    using word = std::conditional_t<is_floating<Weight>, double, unsigned_counter<Counter>>;
    word const before = atomicAdd(reinterpret_cast<word*>(counter), static_cast<word>(weight));
    static_cast<void>(sink_.add(bin, before, weight));
  }

  sink_type const& sink_;
};

// The source must not be empty.
template <class Call, class Source, class Bin, class Weight>
void walk_histogram(Call const& call, gpu const& ex, Source const& votes,
                    histogram_sink<Bin, Weight> sink) {
  constexpr int max_counters = tuning::histogram_bytes / size_of<Weight>;
  if (sink.last_bin < max_counters - 1) {
    sink.shared_bins = static_cast<int>(sink.last_bin) + 1;
    sink.copies = static_cast<int>(std::bit_floor(
        static_cast<unsigned>(min(max_counters / (sink.shared_bins + 1), warp_size))));
  }
  int const shared_bytes = (sink.shared_bins + 1) * sink.copies * size_of<Weight>;
  if (has_short_rows(votes.shape())) {
    return detail::walk_elements(call, ex, votes, sink, shared_bytes);
  }
  constexpr int length = packet_shape<Source, histogram_sink<Bin, Weight>>::length;
  detail::walk_packets(
      call, ex, votes, sink,
      plan_tiles(votes.shape(), length, tuning::least_histogram_steps, tuning::histogram_steps),
      shared_bytes);
}

#endif

}  // namespace furrow::detail::inline FURROW_MODE
