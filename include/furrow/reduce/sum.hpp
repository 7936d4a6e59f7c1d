#pragma once

#include <cstdint>
#include <furrow/core/detail/result.hpp>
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

  FURROW_HOST_DEVICE type operator()(Item item) const {
    return static_cast<type>(detail::as_builtin(item));
  }
};

template <class Source>
using sum_t = typename sum_of<typename value_types<Source>::element>::type;

template <class Ex, class Source>
void queue_sum(sum_call const& call, Ex const& ex, Source const& from, sum_t<Source>* result) {
  sum_of<typename value_types<Source>::element> const widen;
  detail::run_reduction(call, ex, detail::projected<Ex>(call.name, from, widen),
                        reduction_sink<sum_t<Source>, add_sums>{result, nullptr, 0, {}});
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// The sum of the items of `in`: a std::uint64_t for unsigned integers, a std::int64_t for the
/// other integers and for bool, and a double for floats. As for reduce, every run gives the same
/// bits. Waits.
template <executor Ex, class In>
[[nodiscard]] auto sum(Ex ex, In const& in) {
  detail::traced<detail::sum_call> const call("sum");
  auto from = detail::input_source<Ex>(in);
  return detail::await_result<detail::sum_t<decltype(from)>>(
      call.name, ex, [&](auto* result) { detail::queue_sum(call, ex, from, result); });
}

/// `sum` without the wait: stores the value in result[0], which is of that type.
template <executor Ex, class In, class Result>
void sum_async(Ex ex, In const& in, Result&& result) {
  detail::traced<detail::sum_call> const call("sum_async");
  auto from = detail::input_source<Ex>(in);
  detail::queue_sum(call, ex, from,
                    detail::result_output<Ex, detail::sum_t<decltype(from)>>(
                        call.name, from, std::forward<Result>(result)));
}

}  // namespace FURROW_MODE
}  // namespace furrow
