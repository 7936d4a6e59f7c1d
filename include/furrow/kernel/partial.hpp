#pragma once

#include <cstdint>
#include <furrow/core/detail/element.hpp>
#include <furrow/core/detail/uninitialized_storage.hpp>
#include <furrow/kernel/geometry.hpp>
#include <furrow/kernel/invoke.hpp>
#include <type_traits>
#include <utility>

namespace furrow::detail {

// The reduction of some elements, or of none: an operation need not have an identity.
template <class T>
struct partial {
  // A bool would leave padding, which a thread carries through every step, a byte to a register.
  using flag = std::conditional_t<alignof(T) >= 8, std::uint64_t,
                                  std::conditional_t<alignof(T) == 4, std::uint32_t, std::uint8_t>>;

  // No more aligned than a load needs, or the flag could double its size.
  using storage = uninitialized_storage<T, lesser(align_of<T>, vector_bytes)>;

  storage bytes;
  flag present;

  FURROW_HOST_DEVICE static partial none() { return {{}, 0}; }

  FURROW_HOST_DEVICE static partial of(T const& value) {
    return {detail::bit_cast<storage>(value), 1};
  }

  FURROW_HOST_DEVICE static partial of_if(bool is_present, T const& value) {
    return {of(value).bytes, is_present};
  }

  [[nodiscard]] FURROW_HOST_DEVICE T value() const { return detail::bit_cast<T>(bytes); }
};

inline namespace FURROW_MODE {

// An operation on Ts as one on their partials. Its sides stay apart, as the invoke functions do.
template <class T, class Op>
struct combine_partials {
  Op const& op;

  [[nodiscard]] partial<T> on_host(partial<T> const& a, partial<T> const& b) const {
    if (a.present == 0) return b;
    if (b.present == 0) return a;
    return partial<T>::of(detail::invoke_on_host<as_value<T>>(op, a.value(), b.value()));
  }
#ifdef __CUDACC__
  __device__ __forceinline__ partial<T> operator()(partial<T> const& a, partial<T> const& b) const {
    if (a.present == 0) return b;
    if (b.present == 0) return a;
    return partial<T>::of(detail::invoke_on_device<as_value<T>>(op, a.value(), b.value()));
  }
#endif
};

// Refuses an operation that cannot combine two Ts on the executor.
template <class Ex, class T, class Op>
auto require_operation() {
  detail::require_callable_on<Ex, Op>();
  static_assert(
      detail::takes<Op, T, T>(),
      "furrow: the operation will be called as op(T const& a, T const& b), where T is the "
      "type of the result, but cannot take those");
  detail::warn_of_parameters<Op, T, T>(std::index_sequence_for<T, T>{});
}

// The `init` of a call whose output holds Ts.
template <class T, class Init>
partial<T> initial(char const* function, Init const& init) {
  detail::require_holds<T>(function, "init", init);
  return partial<T>::of(as_value<T>::on_host(init));
}

}  // namespace FURROW_MODE
}  // namespace furrow::detail
