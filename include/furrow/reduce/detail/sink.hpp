// The sink that combines all the values that it takes into one.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <furrow/core/detail/element.hpp>
#include <furrow/kernel/invoke.hpp>
#include <furrow/kernel/parallel.hpp>
#include <furrow/kernel/tuning.hpp>
#include <furrow/reduce/detail/partial.hpp>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace furrow::detail::inline FURROW_MODE {

// A value as a partial result of its own.
template <class T>
struct as_partial {
  using type = partial<T>;

  template <class Value>
  static type on_host(Value const& value) {
    check(value);
    return type::of(as_value<T>::on_host(value));
  }
#ifdef __CUDACC__
  template <class Value>
  __device__ __forceinline__ static type on_device(Value const& value) {
    check(value);
    return type::of(as_value<T>::on_device(value));
  }
  __device__ __forceinline__ static type on_device(type const& value) { return value; }
#endif

 private:
  template <class Value>
  FURROW_ACCESSOR static void check(Value const& value) {
    detail::check_holds<T>(value,
                           "furrow::reduce: the type of 'init' cannot hold the item %.17g\n");
  }
};

template <class T, class Op>
struct reduction_sink {
  using form = as_partial<T>;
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
  using form = as_partial<T>;

  std::remove_reference_t<Op> const* op;
  bool present = false;
  alignas(T) std::array<unsigned char, sizeof(T)> bytes{};

  [[nodiscard]] T value() const { return detail::bit_cast<T>(bytes); }

  void add(T const& next) {
    T const sum = present ? detail::invoke_on_host<as_value<T>>(*op, value(), next) : next;
    std::memcpy(bytes.data(), static_cast<void const*>(&sum), sizeof(T));
    present = true;
  }
  void put(index2 /*at*/, partial<T> const& given) { add(given.value()); }
};

// Halves a run of positions until it is short, so that rounding errors grow with the logarithm of
// its length. Integers have none.
template <class T, class Op, class Make>
running_sum<T, Op> sum_in_pairs(running_sum<T, Op> const& none, flat_run part, Make const& make) {
  if (std::is_integral_v<T> || part.count <= tuning::serial_sum_elements) return make(part, none);
  index_t const half = round_up(part.count / 2, tuning::serial_sum_elements);
  running_sum<T, Op> sum = detail::sum_in_pairs(none, {part.first, half}, make);
  sum.add(detail::sum_in_pairs(none, {part.first + half, part.count - half}, make).value());
  return sum;
}

// Each chunk on its own, then the chunks in pairs.
template <class T, class Op, class Make>
void take_chunks(reduction_sink<T, Op> const& sink, chunks const& pieces, Make make) {
  running_sum<T, Op> all{std::addressof(sink.op)};
  std::vector sums(static_cast<std::size_t>(pieces.count()), all);
  detail::parallel_for(pieces.count(), [&](index_t chunk) {
    sums[static_cast<std::size_t>(chunk)] = detail::sum_in_pairs(all, pieces[chunk], make);
  });
  for (std::size_t apart = 1; apart < sums.size(); apart *= 2) {
    for (std::size_t i = 0; i + apart < sums.size(); i += 2 * apart) {
      sums[i].add(sums[i + apart].value());
    }
  }
  all.add(sink.init);
  if (!sums.empty()) all.add(sums.front().value());
  detail::put(sink.result, all.value());
}

template <class Ex, class T, class Op>
auto reduction_into(T* result, T const& init, Op const& op) {
  detail::require_callable_on<Ex, Op>();
  static_assert(detail::takes<Op, T, T>(),
                "furrow::reduce: the operation will be called as op(T const& a, T const& b), where "
                "T is the type of 'init', but cannot take those");
  detail::warn_of_parameters<Op, T, T>(std::index_sequence_for<T, T>{});
  return reduction_sink<T, held_function<Ex, Op>>{result, nullptr, init, op};
}

}  // namespace furrow::detail::inline FURROW_MODE
