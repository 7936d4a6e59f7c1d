// The sink that combines all the values that it takes into one.
#pragma once

#include <cstddef>
#include <furrow/kernel/invoke.hpp>
#include <furrow/kernel/parallel.hpp>
#include <furrow/kernel/tuning.hpp>
#include <furrow/reduce/detail/partial.hpp>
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

  // Each chunk in order, then the chunks in pairs.
  template <class Make>
  void take_chunks(index_t count, Make make) const {
    std::vector<partial<T>> sums(static_cast<std::size_t>(count));
    detail::parallel_for(count, [&](index_t chunk) {
      chunk_sum out{*this};
      make(chunk, out);
      sums[static_cast<std::size_t>(chunk)] = out.sum;
    });
    for (std::size_t apart = 1; apart < sums.size(); apart *= 2) {
      for (std::size_t i = 0; i + apart < sums.size(); i += 2 * apart) {
        sums[i] = combine(sums[i], sums[i + apart]);
      }
    }
    detail::put(result, sums.empty() ? init : combine(partial<T>::of(init), sums.front()).value());
  }

 private:
  struct chunk_sum {
    reduction_sink const& sink;
    partial<T> sum = partial<T>::none();

    template <class Value>
    void put(index2 /*at*/, Value const& value) {
      sum = sink.combine(sum, partial<T>::of(value));
    }
  };

  // `b` is present.
  [[nodiscard]] partial<T> combine(partial<T> const& a, partial<T> const& b) const {
    return a.present ? partial<T>::of(detail::invoke_on_host(op, a.value(), b.value())) : b;
  }
};

template <class Ex, class T, class Op>
reduction_sink<T, held_function<Ex, Op>> reduction_into(T* result, T const& init, Op const& op) {
  detail::require_callable_on<Ex, Op>();
  return {result, nullptr, init, op};
}

}  // namespace furrow::detail::inline FURROW_MODE
