// argmin and argmax. The items are numbers, and NaNs are skipped.
//
// Each gives an extremum, whose index is an index_t, or for a 2D or 3D input an index2 or an
// index3. If there is no item that is not NaN, the waiting forms throw invalid_argument, and the
// others store an index of which every member is -1.
#pragma once

#include <furrow/core/detail/result.hpp>
#include <furrow/kernel/traced.hpp>
#include <furrow/reduce/detail/engine.hpp>
#include <furrow/reduce/detail/extremum_sink.hpp>
#include <type_traits>
#include <utility>

#ifdef __CUDACC__
#include <furrow/reduce/detail/extremum_writer.cuh>
#endif

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(argmin);
FURROW_DEFINE_CALL(argmax);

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

template <bool Greatest, class Call, class Ex, class Source>
auto find_extremum(Call const& call, Ex const& ex, Source const& from) {
  auto const found = detail::await_result<extremum_t<Source>>(call.name, ex, [&](auto* result) {
    detail::queue_extremum<Greatest>(call, ex, from, result);
  });
  if (widened(found.index).col < 0) refuse(call.name, "'in' has no items, or only NaNs");
  return found;
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// The first of the least items of `in`. Waits.
template <executor Ex, class In>
[[nodiscard]] auto argmin(Ex ex, In const& in) {
  detail::traced<detail::argmin_call> const call("argmin", ex, in);
  return detail::find_extremum<false>(call, ex, detail::input_source<Ex>(in));
}

/// `argmin` without the wait: stores the extremum in result[0].
template <executor Ex, class In, class Result>
void argmin_async(Ex ex, In const& in, Result&& result) {
  detail::traced<detail::argmin_call> const call("argmin_async", ex, in, result);
  auto from = detail::input_source<Ex>(in);
  detail::queue_extremum<false>(call, ex, from,
                                detail::result_output<Ex, detail::extremum_t<decltype(from)>>(
                                    call.name, from, std::forward<Result>(result)));
}

/// The first of the greatest items of `in`. Waits.
template <executor Ex, class In>
[[nodiscard]] auto argmax(Ex ex, In const& in) {
  detail::traced<detail::argmax_call> const call("argmax", ex, in);
  return detail::find_extremum<true>(call, ex, detail::input_source<Ex>(in));
}

/// `argmax` without the wait: stores the extremum in result[0].
template <executor Ex, class In, class Result>
void argmax_async(Ex ex, In const& in, Result&& result) {
  detail::traced<detail::argmax_call> const call("argmax_async", ex, in, result);
  auto from = detail::input_source<Ex>(in);
  detail::queue_extremum<true>(call, ex, from,
                               detail::result_output<Ex, detail::extremum_t<decltype(from)>>(
                                   call.name, from, std::forward<Result>(result)));
}

}  // namespace FURROW_MODE
}  // namespace furrow
