// Reductions of a whole input to one value: reduce, reduced, sum, argmin and argmax.
#pragma once

#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/map.hpp>
#include <furrow/engine/reduce/extremum.hpp>
#include <furrow/expr/overlap.hpp>
#include <furrow/runtime/result.hpp>

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(reduce);
FURROW_DEFINE_CALL(sum);
FURROW_DEFINE_CALL(argmin);
FURROW_DEFINE_CALL(argmax);

// Checks the `result` of an _async call, and returns its address.
template <class Ex, class T, class Source, class Result>
T* result_output(char const* function, Source const& from, Result&& result) {
  return detail::single_output<Ex, T>(function, "result", std::forward<Result>(result),
                                      std::pair{"in", from});
}

template <class F>
inline constexpr bool is_device_lambda =
#if defined(__NVCC__) && defined(__CUDACC__)
    __nv_is_extended_device_lambda_closure_type(F);
#else
    false;
#endif

// The type that reduce works in. Host code cannot query the return type of a __device__ lambda, so
// for one of those it is Init, and the device pass checks that Init is wide enough.
template <class Init, class F, class... Args>
constexpr auto reduced_type(std::type_identity<tuple<Args...>> /*members*/) {
  if constexpr (!is_number<Init> || !detail::takes<F, Args...>()) {
    return std::type_identity<Init>{};
  } else if constexpr (is_device_lambda<F>) {
#ifdef __CUDA_ARCH__
    using item = typename result_of<F, Args...>::type;
    static_assert(
        !integer<Init> || !integer<item> || sizeof(item) <= sizeof(at_least_32_bits<Init>),
        "furrow::reduce: the type of 'init' cannot hold what the __device__ lambda "
        "returns; give it that type, as in std::int64_t{0}");
#endif
    return std::type_identity<Init>{};
  } else {
    return detail::holding_both<Init, typename result_of<F, Args...>::type>();
  }
}

// The element type that reduce_async requires of `result`, which has Given, for a total of type T.
// Any integer type will do for an integer, and any floating-point type for a float.
template <class T, class Given>
using stored_total =
    std::conditional_t<(integer<T> && integer<Given>) || (is_floating<T> && is_floating<Given>),
                       Given, T>;

template <class In, class Init, class F>
struct reduce_result
    : decltype(detail::reduced_type<Init, F>(
          std::type_identity<typename value_types<decltype(detail::source_of_view<false>(
              std::declval<view_t<In const>>()))>::type>{})) {};

// The `type` that fw::sum returns for Items, and the `exact` type that it adds in. As a function,
// it converts an item to the latter.
template <class Item>
struct sum_traits {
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
using sum_for = sum_traits<typename value_types<Source>::element>;

template <class Ex, class Source, class Result>
void queue_sum(sum_call const& call, Ex const& ex, Source const& from, Result* result) {
  using traits = sum_for<Source>;
  traits const widen;
  detail::run_reduction(call, ex, detail::projected<Ex>(call.name, from, widen),
                        reduction_sink<typename traits::exact, typename traits::operation, Result>{
                            result, nullptr, 0, {}});
}

template <class Source>
using extremum_t =
    extremum<typename value_types<Source>::element,
             std::conditional_t<rank<Source> == 1, index_t, position_t<rank<Source>>>>;

template <bool Greatest, class Call, class Ex, class Source, class T, class Index>
void queue_extremum(Call const& call, Ex const& ex, Source const& from,
                    extremum<T, Index>* result) {
  static_assert(std::is_integral_v<T> || is_floating<T>,
                "furrow: argmin and argmax take single numbers; make them by fw::lazy::transform");
  extremum_sink<T, Index, Greatest> sink{{result, nullptr, {}, {}},
                                         long_divisor(from.shape().cols),
                                         long_divisor(from.over.layer_rows)};
  sink.all.init = sink.located(sink.start().best);
  detail::run_reduction(call, ex, detail::projected<Ex>(call.name, from, identity{}), sink);
}

template <bool Greatest, class Call, class Ex, class Source, class Result>
void store_extremum(Call const& call, Ex const& ex, Source const& from, Result&& result) {
  detail::queue_extremum<Greatest>(
      call, ex, from,
      detail::result_output<Ex, extremum_t<Source>>(call.name, from, std::forward<Result>(result)));
}

template <bool Greatest, class Call, class Ex, class Source>
auto find_extremum(Call const& call, Ex const& ex, Source const& from) {
  auto const found = detail::await_result<extremum_t<Source>>(call.name, ex, [&](auto* result) {
    detail::queue_extremum<Greatest>(call, ex, from, result);
  });
  if (as_index3(found.index).col < 0) refuse(call.name, "'in' has no items, or only NaNs");
  return found;
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Combines `init` and f(x) for each element x of `in` with `op`. It works in, and returns, a type
/// that holds both `init` and those items; where `f` is a __device__ lambda, that of `init`.
///
/// `op` is associative and commutative, and needs no identity: `init` is used once. The order of
/// the operations depends only on the executor and the shape, and on whether the rows are dense, so
/// every run gives the same bits. Waits. Throws invalid_argument if a type of under 32 bits cannot
/// hold the total, and in a checked build if a signed one cannot hold that of cuda::std::plus.
template <executor Ex, class In, class Init, class Op, class F = detail::identity>
[[nodiscard]] auto reduce(Ex ex, In const& in, Init init, Op op, F f = {}) {
  static_assert(detail::is_element<Init>, "furrow::reduce: 'init' must be trivially copyable");
  detail::call_scope<detail::reduce_call> const call("reduce", ex, in, f);
  auto const values = detail::projected<Ex>(call.name, detail::input_source<Ex>(in), f);
  using value = typename detail::reduce_result<In, Init, F>::type;
  using sum = typename detail::accumulator<value, Op>::sum;
  sum const total = detail::await_result<sum>(call.name, ex, [&](sum* result) {
    detail::run_reduction(call, ex, values,
                          detail::reduction_into<Ex, value>(call.name, result, init, op));
  });
  return detail::require_total<value>(call.name, total, "give 'init' a wider one");
}

/// `reduce` without the wait: stores the value in result[0], which may be an integer of another
/// type for an integer, and a float for a float. A checked build stops if it cannot hold the value.
template <executor Ex, class In, class Result, class Init, class Op, class F = detail::identity>
void reduce_async(Ex ex, In const& in, Result&& result, Init init, Op op, F f = {}) {
  detail::call_scope<detail::reduce_call> const call("reduce_async", ex, in, result, f);
  auto const from = detail::input_source<Ex>(in);
  auto const values = detail::projected<Ex>(call.name, from, f);
  using value = typename detail::reduce_result<In, Init, F>::type;
  using stored = detail::stored_total<value, typename detail::view_t<Result>::value_type>;
  stored* const to =
      detail::result_output<Ex, stored>(call.name, from, std::forward<Result>(result));
  detail::run_reduction(call, ex, values,
                        detail::reduction_into<Ex, value>(call.name, to, init, op));
}

/// An output of transform, tabulate or stencil, alone or in a zip, that is not stored: its values
/// are combined with `init` as by reduce_async, but for the type of `result`, and result[0] is set
/// to that.
template <class Result, class Op, class Init = typename detail::view_t<Result>::value_type>
[[nodiscard]] auto reduced(Result&& result, Init const& init, Op op) {
  using value = typename detail::view_t<Result>::value_type;
  using space = typename detail::view_t<Result>::space;
  using ex = std::conditional_t<std::is_same_v<space, host>, cpu, gpu>;
  auto const arrays = detail::owners<1>::of(detail::owners_of(result));
  auto* const to =
      detail::single_element<value, space>("reduced", "result", std::forward<Result>(result));
  auto const sink = detail::reduction_into<ex, value, Op, Op>("reduced", to, init, op);
  return detail::sink_view<space, std::remove_const_t<decltype(sink)>>{sink, arrays};
}

/// The sum of the items of `in`: a std::uint64_t for unsigned integers, a std::int64_t for the
/// other integers and for bool, and a double for floats. As for reduce, every run gives the same
/// bits. Waits. Throws invalid_argument if an integer type cannot hold the total.
template <executor Ex, class In>
[[nodiscard]] auto sum(Ex ex, In const& in) {
  detail::call_scope<detail::sum_call> const call("sum", ex, in);
  auto from = detail::input_source<Ex>(in);
  using traits = detail::sum_for<decltype(from)>;
  auto const total = detail::await_result<typename traits::exact>(
      call.name, ex, [&](auto* result) { detail::queue_sum(call, ex, from, result); });
  return detail::require_total<typename traits::type>(call.name, total,
                                                      "fw::reduce the items to a double");
}

/// `sum` without the wait: stores the value in result[0], which is of that type. It stops if that
/// cannot hold the total.
template <executor Ex, class In, class Result>
void sum_async(Ex ex, In const& in, Result&& result) {
  detail::call_scope<detail::sum_call> const call("sum_async", ex, in, result);
  auto from = detail::input_source<Ex>(in);
  detail::queue_sum(call, ex, from,
                    detail::result_output<Ex, typename detail::sum_for<decltype(from)>::type>(
                        call.name, from, std::forward<Result>(result)));
}

// argmin and argmax. The items are numbers, and NaNs are skipped.
//
// Each gives an extremum, whose index is an index_t, or for a 2D or 3D input an index2 or an
// index3. If there is no item that is not NaN, the waiting forms throw invalid_argument, and the
// others store an index of which every member is -1.

/// The first of the least items of `in`. Waits.
template <executor Ex, class In>
[[nodiscard]] auto argmin(Ex ex, In const& in) {
  detail::call_scope<detail::argmin_call> const call("argmin", ex, in);
  return detail::find_extremum<false>(call, ex, detail::input_source<Ex>(in));
}

/// `argmin` without the wait: stores the extremum in result[0].
template <executor Ex, class In, class Result>
void argmin_async(Ex ex, In const& in, Result&& result) {
  detail::call_scope<detail::argmin_call> const call("argmin_async", ex, in, result);
  detail::store_extremum<false>(call, ex, detail::input_source<Ex>(in),
                                std::forward<Result>(result));
}

/// The first of the greatest items of `in`. Waits.
template <executor Ex, class In>
[[nodiscard]] auto argmax(Ex ex, In const& in) {
  detail::call_scope<detail::argmax_call> const call("argmax", ex, in);
  return detail::find_extremum<true>(call, ex, detail::input_source<Ex>(in));
}

/// `argmax` without the wait: stores the extremum in result[0].
template <executor Ex, class In, class Result>
void argmax_async(Ex ex, In const& in, Result&& result) {
  detail::call_scope<detail::argmax_call> const call("argmax_async", ex, in, result);
  detail::store_extremum<true>(call, ex, detail::input_source<Ex>(in),
                               std::forward<Result>(result));
}

}  // namespace FURROW_MODE
}  // namespace furrow
