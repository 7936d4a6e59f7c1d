// The sink that adds each value's weight to its bin, and its side on the CPU, which is one pass.
#pragma once

#include <cstdint>
#include <furrow/engine/walk_cpu.hpp>
#include <furrow/expr/accumulate.hpp>
#include <furrow/runtime/enqueue.hpp>
#include <type_traits>
#include <utility>

#ifdef __CUDACC__
#include <cuda_runtime.h>
#include <bit>
#include <furrow/engine/reduce/reduction.cuh>
#include <furrow/engine/walk_kernels.cuh>
#endif

namespace furrow::detail::tuning {
// A block's own counters. They hold 256 bins, and one for the ignored items, once for each lane: no
// two lanes then meet in a bank.
inline constexpr int histogram_bytes = 257 * 32 * 4;
// The packets, or elements, over which a thread spreads the cost of clearing and adding up those.
inline constexpr int histogram_steps = 64;
inline constexpr int least_histogram_steps = 8;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A negative item is a higher bin than any that its type can name.
template <class Item>
using bin_t = std::conditional_t<sizeof(Item) <= 4, std::uint32_t, std::uint64_t>;

template <class Bin, class Weight>
struct vote {
  Bin bin;
  Weight weight;
};

// Floats add up as doubles, and integers modulo their width, as the atomics of a GPU do. A signed
// counter also notes each time that it wraps, so that a checked build knows the exact sum.
template <class Sum>
using unsigned_counter = std::conditional_t<sizeof(Sum) <= 4, unsigned, unsigned long long>;

template <class Sum>
using counter_t = std::conditional_t<
    is_floating<Sum>, double,
    std::conditional_t<FURROW_CHECKED && std::is_signed_v<at_least_32_bits<Sum>>,
                       std::make_signed_t<unsigned_counter<Sum>>, unsigned_counter<Sum>>>;

template <class Item, class Weight>
struct cast_vote {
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

// A block adds up in Weights, and all of them together in `totals`, which start at zero. So do
// `wraps`, which count by how many times a Weight's range each total falls short.
template <class Bin, class Weight>
struct histogram_sink {
  using total = std::conditional_t<std::is_same_v<Weight, double>, double, unsigned long long>;
  using form = as_value<vote<Bin, Weight>>;
  using stored_bytes = std::integer_sequence<int>;
  static constexpr int bytes_in_flight = tuning::reduce_bytes_in_flight;
  static constexpr int elements_each = tuning::histogram_steps;
  static constexpr bool notes_wraps = std::signed_integral<Weight>;

  total* totals;
  total* wraps;
  Bin last_bin;
  // On the GPU, the bins that a block has in shared memory, all or none, and how often.
  int own_bins = 0;
  int copies = 0;

  // sum + weight, for a Weight or a total that is part of `bin`.
  template <class Sum>
  [[nodiscard]] FURROW_ACCESSOR Sum add(Bin bin, Sum sum, Weight weight) const {
    Sum const next = add_sums{}(sum, static_cast<Sum>(weight));
    if constexpr (notes_wraps && sizeof(Sum) == sizeof(Weight)) {
      if (detail::has_wrapped(sum, static_cast<Sum>(weight), next) && bin <= last_bin) {
        auto const turn = static_cast<total>(weight < 0 ? -1 : 1);
#ifdef __CUDA_ARCH__
        atomicAdd(wraps + bin, turn);
#else
        wraps[bin] += turn;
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
void take_votes(public_call const& /*call*/, cpu /*ex*/, Source const& votes,
                histogram_sink<Bin, Weight> const& sink) {
  detail::walk_in_order(votes, sink);
}

// The sum of a bin, as a function of its number.
template <class Sum, class Bin, class Weight>
struct read_bin {
  histogram_sink<Bin, Weight> from;

  FURROW_HOST_DEVICE Sum operator()(index_t bin) const {
    if (static_cast<std::uint64_t>(bin) > from.last_bin) return 0;
    if constexpr (std::signed_integral<Weight>) {
      auto const turns = static_cast<std::int64_t>(from.wraps[bin]);
      wide_sum const lost = sizeof(Weight) == 8 ? wide_sum(0, turns << (64 - wide_sum::low_bits))
                                                : turns * (index_t{1} << 32);
      return detail::as_total<Sum>(
          add_wide_sums{}(static_cast<std::int64_t>(from.totals[bin]), lost));
    } else {
      return static_cast<Sum>(from.totals[bin]);
    }
  }
};

#ifdef __CUDACC__

// A histogram on the GPU is the walk. A block counts in shared memory, where it has as many copies
// of the bins as fit, up to one for each lane: then no image, however flat, makes lanes wait for
// each other. Bins that do not fit even once are counted in global memory.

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
            detail::advance_bytes(mine, static_cast<unsigned>(min(each.bin, spare)) * bin_bytes),
            each.weight);
      }
    } else {
      // Many bins are mostly labels, whose neighbours are the same and can share an atomic.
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
        std::bit_floor(static_cast<unsigned>(min(room / (sink.own_bins + 1), warp_size))));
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

#endif

}  // namespace furrow::detail::inline FURROW_MODE
