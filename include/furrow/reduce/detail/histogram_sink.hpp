// The sink that adds each value's weight to its bin, and its side on the CPU, which is one pass.
#pragma once

#include <cstdint>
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

// Integers add up modulo their width, as the atomics of a GPU do, and floats as doubles.
template <class Sum>
using counter_t =
    std::conditional_t<is_floating<Sum>, double,
                       std::conditional_t<sizeof(Sum) <= 4, unsigned, unsigned long long>>;

template <class Item, class Weight>
struct cast_vote {
  using type = vote<bin_t<Item>, Weight>;

  FURROW_HOST_DEVICE type operator()(Item item) const {
    return {static_cast<bin_t<Item>>(item), 1};
  }

  template <class Given>
  FURROW_HOST_DEVICE type operator()(Item item, Given weight) const {
    return {static_cast<bin_t<Item>>(item), static_cast<Weight>(detail::as_builtin(weight))};
  }
};

// A block adds up in Weights, and all of them together in `totals`, which start at zero.
template <class Bin, class Weight>
struct histogram_sink {
  using total = std::conditional_t<std::is_same_v<Weight, double>, double, unsigned long long>;
  using form = as_value<vote<Bin, Weight>>;
  using stored_bytes = std::integer_sequence<int>;
  static constexpr int bytes_in_flight = tuning::reduce_bytes_in_flight;
  static constexpr int elements_each = tuning::histogram_steps;

  total* totals;
  Bin last_bin;
  // On the GPU, the bins that a block has in shared memory, all or none, and how often.
  int own_bins = 0;
  int copies = 0;

  void put(index2 /*at*/, vote<Bin, Weight> const& each) const {
    if (each.bin <= last_bin) totals[each.bin] += each.weight;
  }
};

template <class Source, class Bin, class Weight>
void take_votes(public_call const& /*call*/, cpu /*ex*/, Source const& votes,
                histogram_sink<Bin, Weight> const& sink) {
  detail::walk_in_order(votes, sink);
}

// The sum of a bin, as a function of its number.
template <class Sum, class Total>
struct read_bin {
  Total const* totals;
  index_t bins;  // that have a total

  FURROW_HOST_DEVICE Sum operator()(index_t bin) const {
    return static_cast<Sum>(bin < bins ? totals[bin] : 0);
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
