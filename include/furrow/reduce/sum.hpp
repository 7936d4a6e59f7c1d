#pragma once

#include <cstdint>
#include <furrow/core/detail/result.hpp>
#include <furrow/kernel/traced.hpp>
#include <furrow/reduce/detail/engine.hpp>
#include <type_traits>
#include <utility>

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(sum);

template <class Item>
struct sum_of {
  static_assert(std::is_integral_v<Item> || (is_floating<Item> && sizeof(Item) <= sizeof(double)),
                "furrow::sum: the items must be single numbers; make them by fw::lazy::transform");
  using type = std::conditional_t<
      is_floating<Item>, double,
      std::conditional_t<integer<Item> && std::is_unsigned_v<Item>, std::uint64_t, std::int64_t>>;

  // No input has enough items of under 32 bits to overflow 64.
  static constexpr bool may_overflow = integer<Item> && sizeof(Item) >= 4;
  using exact = std::conditional_t<may_overflow, wide_sum, type>;
  using operation = std::conditional_t<may_overflow, add_wide_sums, add_sums>;

  FURROW_HOST_DEVICE exact operator()(Item item) const {
    return static_cast<exact>(detail::as_builtin(item));
  }
};

template <class Source>
using sum_for = sum_of<typename value_types<Source>::element>;

template <class Ex, class Source, class Result>
void queue_sum(sum_call const& call, Ex const& ex, Source const& from, Result* result) {
  using way = sum_for<Source>;
  way const widen;
  detail::run_reduction(
      call, ex, detail::projected<Ex>(call.name, from, widen),
      reduction_sink<typename way::exact, typename way::operation, Result>{result, nullptr, 0, {}});
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// The sum of the items of `in`: a std::uint64_t for unsigned integers, a std::int64_t for the
/// other integers and for bool, and a double for floats. As for reduce, every run gives the same
/// bits. Waits. Throws invalid_argument if an integer type cannot hold the total.
template <executor Ex, class In>
[[nodiscard]] auto sum(Ex ex, In const& in) {
  detail::traced<detail::sum_call> const call("sum", ex, in);
  auto from = detail::input_source<Ex>(in);
  using way = detail::sum_for<decltype(from)>;
  auto const total = detail::await_result<typename way::exact>(
      call.name, ex, [&](auto* result) { detail::queue_sum(call, ex, from, result); });
  return detail::require_total<typename way::type>(call.name, total,
                                                   "fw::reduce the items to a double");
}

/// `sum` without the wait: stores the value in result[0], which is of that type. It stops if that
/// cannot hold the total.
template <executor Ex, class In, class Result>
void sum_async(Ex ex, In const& in, Result&& result) {
  detail::traced<detail::sum_call> const call("sum_async", ex, in, result);
  auto from = detail::input_source<Ex>(in);
  detail::queue_sum(call, ex, from,
                    detail::result_output<Ex, typename detail::sum_for<decltype(from)>::type>(
                        call.name, from, std::forward<Result>(result)));
}

}  // namespace FURROW_MODE
}  // namespace furrow
