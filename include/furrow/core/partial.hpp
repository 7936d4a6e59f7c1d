// Partial results of a reduction or a scan, and how the user's operation combines them.
#pragma once

#include <furrow/core/invoke.hpp>

namespace furrow::detail {
namespace tuning {
// The largest result type of a scan, or of a reduction by rows or columns. Threads exchange their
// partial results through shared memory, which bounds it.
inline constexpr int max_exchanged_bytes = 128;
// The most floats that are added serially. Their rounding error stays near one part in a million.
inline constexpr int serial_sum_elements = 32;
}  // namespace tuning

// The reduction of zero or more elements. It can be empty, since an operation need not have an
// identity.
template <class T>
struct partial {
  // A bool would leave padding, which a thread carries through every step at one register per byte.
  using flag = std::conditional_t<alignof(T) >= 8, std::uint64_t,
                                  std::conditional_t<alignof(T) == 4, std::uint32_t, std::uint8_t>>;

  // Aligned no more than a vectorized load needs, or the flag could double the size of the struct.
  using storage = uninitialized_storage<T, min(align_of<T>, vector_bytes)>;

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

// Applies an operation on Ts to partials. Host and device code stay apart, as invoke.hpp explains.
template <class T, class Op>
struct combine_partials {
  Op const& op;

  [[nodiscard]] FURROW_HOST partial<T> on_host(partial<T> const& a, partial<T> const& b) const {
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

  __device__ __forceinline__ T operator()(T const& a, T const& b) const {
    return detail::invoke_on_device<as_value<T>>(op, a, b);
  }
#endif
};

// Whether Op takes two Ts, or two floats if T is a half float. For other Ts floats are not tried,
// since that would instantiate the body of a generic operation for them.
template <class Op, class T>
concept combines = detail::takes<Op, T, T>() || (is_half<T> && detail::takes<Op, float, float>());

// Refuses an operation that cannot combine two Ts.
template <class T, class Op>
FURROW_HOST_DEVICE constexpr auto require_combines() {
  static_assert(
      combines<Op, T>,
      "furrow: the operation will be called as op(T const& a, T const& b), where T is the "
      "type of the result, but cannot take those");
  static_assert(detail::holds_all<Op, T, T>(std::index_sequence_for<T, T>{}),
                "furrow: the operation's parameters cannot hold every value that it combines; give "
                "them the type of the result, which for reduce holds both 'init' and the items");
}

// The same for a call from the host.
template <class Ex, class T, class Op>
FURROW_HOST auto require_operation() {
  detail::require_callable_on<Ex, Op>();
  detail::require_combines<T, Op>();
}

}  // namespace FURROW_MODE
}  // namespace furrow::detail
