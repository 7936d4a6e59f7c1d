// The sink that reduces all its values to one, and the reduction on the CPU.
#pragma once

#include <cstring>
#include <furrow/engine/walk_cpu.hpp>
#include <furrow/expr/totals.hpp>
#include <furrow/runtime/enqueue.hpp>
#include <memory>

namespace furrow::detail::tuning {
// Elements per thread on short rows: enough that the block's reduction is cheap beside its loads.
inline constexpr int reduce_elements_each = 32;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// Converts a value to a partial result. A later pass reads partial results, which stay as they are.
template <class T>
struct as_partial {
  using type = partial<T>;

  template <class Value>
  static type on_host(Value const& value) {
    return type::of(as_value<T>::on_host(value));
  }

#ifdef __CUDACC__
  template <class Value>
  __device__ __forceinline__ static type on_device(Value const& value) {
    return type::of(as_value<T>::on_device(value));
  }

  __device__ __forceinline__ static type on_device(type const& value) { return value; }
#endif
};

// A running total on the CPU. A partial<T> would be slower: its words are stored one by one and
// then loaded together, which defeats store forwarding.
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
  void merge(running_sum const& later) {
    if (later.present) add(later.value());
  }

  // Stores `init`, if there is one, combined with this sum.
  template <class Result>
  void store_after(partial<T> const& init, Result* to) const {
    running_sum whole{op};
    if (init.present != 0) whole.add(init.value());
    whole.merge(*this);
    detail::put(to, detail::as_total<Result>(whole.value()));
  }
};

// Combines `init` and its values as Ts, and stores the total as a Result.
template <class T, class Op, class Result = T>
struct reduction_sink {
  using form = as_partial<T>;
  using stored_bytes = std::integer_sequence<int>;
  static constexpr int bytes_in_flight = tuning::reduce_bytes_in_flight;
  static constexpr int elements_each = tuning::reduce_elements_each;
  static constexpr bool is_exact = std::is_integral_v<T> || std::is_same_v<T, wide_sum>;
  static constexpr int bytes = 0;  // stored per element, when fw::reduced makes it an output

  Result* result;
  partial<T>* partials;  // on the GPU, one for each tile; null if there is only one
  T init;
  Op op;

  [[nodiscard]] running_sum<T, Op> start() const { return {std::addressof(op)}; }

  FURROW_EITHER_SIDE
  [[nodiscard]] FURROW_HOST_DEVICE reduction_sink layer(index_t /*which*/) const { return *this; }

  void finish(running_sum<T, Op> const& all) const {
    all.store_after(partial<T>::of(init), result);
  }
};

// Makes the sink for a reduction to a T. `result` points to an output, or to the accumulator's
// wider sum if the host is going to convert that.
template <class Ex, class T, class Op, class Held = held_function<Ex, Op>, class Result, class Init>
auto reduction_into(char const* function, Result* result, Init const& init, Op const& op) {
  detail::require_operation<Ex, T, Op>();
  using acc = accumulator<T, Held>;
  return reduction_sink<typename acc::sum, typename acc::operation, Result>{
      result, nullptr, detail::initial_sum<T, typename acc::sum>(function, init).value(),
      acc::operation_of(op)};
}

}  // namespace furrow::detail::inline FURROW_MODE

template <class T, class Op, class Result>
inline constexpr bool furrow::detail::is_sink<furrow::detail::reduction_sink<T, Op, Result>> = true;
