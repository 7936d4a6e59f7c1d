// The sink that adds each value's weight to its bin, and its side on the CPU, which is one pass.
#pragma once

#include <cstdint>
#include <furrow/kernel/accumulate.hpp>
#include <furrow/kernel/public_call.hpp>
#include <furrow/kernel/walk_cpu.hpp>
#include <type_traits>
#include <utility>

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

}  // namespace furrow::detail::inline FURROW_MODE
