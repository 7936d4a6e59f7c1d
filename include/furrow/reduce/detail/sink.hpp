// The sink that combines all the values that it takes into one.
#pragma once

#include <cstddef>
#include <cstring>
#include <furrow/kernel/invoke.hpp>
#include <furrow/kernel/parallel.hpp>
#include <furrow/kernel/tuning.hpp>
#include <furrow/reduce/detail/partial.hpp>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace furrow::detail::inline FURROW_MODE {

template <class T, class Op>
struct reduction_sink {
  using stored_bytes = std::integer_sequence<int>;
  static constexpr int bytes_in_flight = tuning::reduce_bytes_in_flight;
  static constexpr int elements_each = tuning::reduce_elements_each;

  T* result;
  partial<T>* partials;  // on the GPU, one for each tile; null if there is only one
  T init;
  Op op;
};

// A sum on the CPU. Not a partial, whose words would be stored one by one and loaded together.
template <class T, class Op>
struct running_sum {
  std::remove_reference_t<Op> const* op;
  bool present = false;
  alignas(T) unsigned char bytes[sizeof(T)] = {};

  [[nodiscard]] T value() const { return __builtin_bit_cast(T, bytes); }

  template <class Value>
  void put(index2 /*at*/, Value const& given) {
    T const next = detail::convert<T>(given);
    T const sum = present ? detail::convert<T>(detail::invoke_on_host(*op, value(), next)) : next;
    std::memcpy(bytes, &sum, sizeof(T));
    present = true;
  }
};

// Each chunk in order, then the chunks in pairs.
template <class T, class Op, class Make>
void take_chunks(reduction_sink<T, Op> const& sink, index_t count, Make make) {
  running_sum<T, Op> all{std::addressof(sink.op)};
  std::vector sums(static_cast<std::size_t>(count), all);
  detail::parallel_for(
      count, [&](index_t chunk) { sums[static_cast<std::size_t>(chunk)] = make(chunk, all); });
  for (std::size_t apart = 1; apart < sums.size(); apart *= 2) {
    for (std::size_t i = 0; i + apart < sums.size(); i += 2 * apart) {
      sums[i].put({}, sums[i + apart].value());
    }
  }
  all.put({}, sink.init);
  if (!sums.empty()) all.put({}, sums.front().value());
  detail::put(sink.result, all.value());
}

template <class Ex, class T, class Op>
reduction_sink<T, held_function<Ex, Op>> reduction_into(T* result, T const& init, Op const& op) {
  detail::require_callable_on<Ex, Op>();
  return {result, nullptr, init, op};
}

}  // namespace furrow::detail::inline FURROW_MODE
