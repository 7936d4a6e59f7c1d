#pragma once

#include <furrow/core/detail/result.hpp>
#include <furrow/kernel/traced.hpp>
#include <furrow/reduce/detail/engine.hpp>
#include <furrow/view/detail/overlap.hpp>
#include <furrow/view/detail/source_of.hpp>
#include <type_traits>
#include <utility>

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(reduce);

// The least type that holds both an Init and any Item. Only a std::uint64_t and a signed type have
// none: the items then decide, and `init` is checked by its value.
template <class Init, class Item>
constexpr auto holding_both() {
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

template <class F>
inline constexpr bool is_device_lambda =
#if defined(__NVCC__) && defined(__CUDACC__)
    __nv_is_extended_device_lambda_closure_type(F);
#else
    false;
#endif

template <class F, class... Args>
struct result_of {
  using type = std::remove_cvref_t<decltype(std::declval<F&>()(std::declval<Args const&>()...))>;
};

// Host code cannot ask a __device__ lambda what it returns, so there `init` alone decides, and the
// pass for the device checks it.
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

// The type of reduce_async's result for a total of T. Any integer may take an integer, and any
// float a float.
template <class T, class Given>
using stored_total =
    std::conditional_t<(integer<T> && integer<Given>) || (is_floating<T> && is_floating<Given>),
                       Given, T>;

template <class In, class Init, class F>
struct reduce_result
    : decltype(detail::reduced_type<Init, F>(
          std::type_identity<typename value_types<decltype(detail::source_of_view<false>(
              std::declval<view_t<In const>>()))>::type>{})) {};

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
  detail::traced<detail::reduce_call> const call("reduce", ex, in, f);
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
  detail::traced<detail::reduce_call> const call("reduce_async", ex, in, result, f);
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

}  // namespace FURROW_MODE
}  // namespace furrow
