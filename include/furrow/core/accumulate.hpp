// The type in which a reduction or a scan combines its values, for an output of T.
//
// It has at least 32 bits, so that a partial result may leave the range of a byte or a half float.
// A checked build also has to know whether a signed sum overflows, and so adds those exactly.
#pragma once

#include <furrow/core/partial.hpp>

namespace furrow::detail {

// A signed integer of 120 bits, which holds the sum of any 2^55 64-bit integers. Its value is low +
// high * 2^56, and `low` has headroom for 64 additions between carries.
struct wide_sum {
  static constexpr int low_bits = 56;
  static constexpr std::int64_t low_mask = (std::int64_t{1} << low_bits) - 1;

  std::int64_t low;
  std::int64_t high;

  wide_sum() = default;
  FURROW_HOST_DEVICE wide_sum(std::int64_t low_part, std::int64_t high_part)
      : low(low_part), high(high_part) {}

  // For a type of under 64 bits `high` is the constant 0, and so costs the additions nothing.
  template <std::integral T>
  FURROW_HOST_DEVICE wide_sum(T value) : low(static_cast<std::int64_t>(value)), high(0) {
    if constexpr (sizeof(T) == 8)
      *this = {low & low_mask, static_cast<std::int64_t>(value >> low_bits)};
  }

  [[nodiscard]] FURROW_HOST_DEVICE wide_sum carried() const {
    return {low & low_mask, high + (low >> low_bits)};
  }

  template <class T>
  [[nodiscard]] FURROW_HOST_DEVICE T wrapped() const {
    return static_cast<T>(add_sums{}(high << low_bits, low));
  }

  template <class T>
  [[nodiscard]] FURROW_HOST_DEVICE bool fits() const {
    wide_sum const kept = wide_sum(wrapped<T>()).carried();
    return kept.low == carried().low && kept.high == carried().high;
  }

  [[nodiscard]] FURROW_HOST_DEVICE double rounded() const {
    return fits<std::int64_t>() ? static_cast<double>(wrapped<std::int64_t>())
                                : static_cast<double>(high) * 0x1p56 + static_cast<double>(low);
  }
};

struct add_wide_sums {
  FURROW_HOST_DEVICE wide_sum operator()(wide_sum a, wide_sum b) const {
    return wide_sum(a.low + b.low, a.high + b.high).carried();
  }
};

// Whether a + b wrapped around on its way to `sum`, with all three read as signed integers.
template <integer T>
FURROW_HOST_DEVICE bool has_wrapped(T a, T b, T sum) {
  return static_cast<std::make_signed_t<T>>((a ^ sum) & (b ^ sum)) < 0;
}

namespace by_argument {
// Recognises std::plus and cuda::std::plus without their headers, which are slow to compile: the
// injected class name is `plus`, and argument-dependent lookup finds a `forward`.
template <class Op>
concept standard_plus = requires(Op& op) {
  sizeof(int Op::plus::*);
  forward<Op>(op);
};
}  // namespace by_argument

template <class T, class Op>
inline constexpr bool adds_integers =
    integer<T> && by_argument::standard_plus<std::remove_cvref_t<Op>>;

template <class T>
using at_least_32_bits =
    std::conditional_t<is_half<T>, float, std::conditional_t<integer<T> && sizeof(T) < 4, int, T>>;

inline namespace FURROW_MODE {

// The smallest type that holds both an Init and an Item. There is none for std::uint64_t with a
// signed type: Item is used then, and the value of `init` is checked.
template <class Init, class Item>
FURROW_HOST_DEVICE constexpr auto holding_both() {
  if constexpr (!narrows<Item, Init>) {
    return std::type_identity<Init>{};
  } else if constexpr (is_half<Init> || is_half<Item>) {
    return std::type_identity<std::conditional_t<std::is_floating_point_v<Item>, Item, float>>{};
  } else if constexpr (!narrows<Init, Item> || std::is_floating_point_v<Item> ||
                       sizeof(Item) == 8) {
    return std::type_identity<Item>{};
  } else {
    return std::type_identity<
        std::conditional_t<sizeof(Init) < 4 && sizeof(Item) < 4, int, std::int64_t>>{};
  }
}

template <class F, class... Args>
struct result_of {
  using type = std::remove_cvref_t<decltype(std::declval<F&>()(std::declval<Args const&>()...))>;
};

// Applies an operation written for Ts to 32-bit values. If its parameters cannot take those
// unchanged, they are converted to Ts.
template <class T, class Op>
struct widened_operation {
  using wide = at_least_32_bits<T>;

  Op op;

  template <class Ex>
  FURROW_HOST static constexpr void require_callable_on() {}

  template <class Form>
  [[nodiscard]] FURROW_HOST typename Form::type on_host(wide a, wide b) const {
    if constexpr (detail::takes_unchanged<std::remove_cvref_t<Op>, wide, wide>()) {
      return detail::invoke_on_host<Form>(op, a, b);
    } else {
      return detail::invoke_on_host<Form>(op, as_value<T>::on_host(a), as_value<T>::on_host(b));
    }
  }

#ifdef __CUDACC__
  template <class Form>
  __device__ __forceinline__ typename Form::type on_device(wide a, wide b) const {
    if constexpr (detail::takes_unchanged<Op, wide, wide>()) {
      return detail::invoke_on_device<Form>(op, a, b);
    } else {
      return detail::invoke_on_device<Form>(op, as_value<T>::on_device(a),
                                            as_value<T>::on_device(b));
    }
  }
#endif
};

// Whether the totals of Op have to fit a T. Unsigned sums of 32 bits or more wrap instead.
template <class T, class Op>
inline constexpr bool checks_sums =
    FURROW_CHECKED && adds_integers<T, Op> && std::is_signed_v<at_least_32_bits<T>>;

// For an output of T: the type `sum` that values are combined in, and the `operation` on that type.
// Op is the user's operation, as the executor holds it. A scan outputs every running sum, and
// detects an overflow there. A reduction outputs only the last, so its sums must be Exact.
template <class T, class Op, bool Exact = true>
struct accumulator {
  static constexpr bool is_exact = Exact && checks_sums<T, Op>;
  static constexpr bool is_wider = !std::is_same_v<at_least_32_bits<T>, T>;

  using sum = std::conditional_t<!is_exact, at_least_32_bits<T>,
                                 std::conditional_t<sizeof(T) <= 4, std::int64_t, wide_sum>>;
  using operation = std::conditional_t<
      std::is_same_v<sum, wide_sum>, add_wide_sums,
      std::conditional_t<checks_sums<T, Op> || (is_wider && adds_integers<T, Op>), add_sums,
                         std::conditional_t<is_wider, widened_operation<T, Op>, Op>>>;

  FURROW_EITHER_SIDE
  FURROW_HOST_DEVICE static operation operation_of(
      [[maybe_unused]] std::remove_reference_t<Op> const& op) {
    if constexpr (std::is_same_v<operation, Op>) {
      return op;  // NOLINT(bugprone-return-const-ref-from-parameter): the caller's own
    } else if constexpr (std::is_same_v<operation, widened_operation<T, Op>>) {
      return {op};
    } else {
      return {};
    }
  }
};

// Converts a finished sum to the output's T. Stops if a T cannot hold it: always for a wide_sum,
// and otherwise in a checked build.
template <class T, class Sum>
FURROW_ACCESSOR decltype(auto) as_total(Sum const& sum) {
  if constexpr (std::is_same_v<Sum, T>) {
    return sum;  // NOLINT(bugprone-return-const-ref-from-parameter): used at once
  } else if constexpr (std::is_same_v<Sum, wide_sum>) {
    if (!sum.template fits<T>()) detail::stop_for_value(sum.rounded());
    return sum.template wrapped<T>();
  } else {
    detail::check_holds<T>(sum);
    return detail::number_cast<T>(sum);
  }
}

}  // namespace FURROW_MODE

template <class T, class Op>
inline constexpr bool is_composite<widened_operation<T, Op>> = true;

}  // namespace furrow::detail
