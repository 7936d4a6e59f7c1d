#pragma once

#include <furrow/core/saturate.hpp>
#include <furrow/kernel/drain.hpp>
#include <furrow/label/detail/measure_job.hpp>
#include <furrow/view/detail/overlap.hpp>
#include <furrow/view/detail/source_of.hpp>
#include <type_traits>
#include <utility>

#ifdef __CUDACC__
#include <furrow/label/detail/measure_kernel.cuh>
#endif

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(measure_blobs);

template <class Label, class Ex, class Source>
void queue_measuring(measure_blobs_call const& call, Ex const& ex, Source const& from,
                     plain_source<1, blob> const& to) {
  static_assert(std::is_integral_v<Label>, "furrow::measure_blobs: the labels must be integers");
  using key = std::conditional_t<sizeof(Label) <= 4, unsigned, unsigned long long>;
  auto const projected = detail::projected<Ex>(call.name, from, identity{});
  if (to.size() == 0) return;

  auto const last = static_cast<key>(
      lesser<std::uint64_t>(highest<Label>, static_cast<std::uint64_t>(to.size())));
  scratch_planes<Ex> scratch(call.name, ex);
  detail::measure_source(call, ex, detail::without_stencils(call, ex, projected, scratch),
                         measure_job<key>{detail::item<0>(to.leaves).data, to.size(), last,
                                          long_divisor(face(from.given_shape()).rows)});
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Sets blobs[k - 1] to the measures of the pixels of `labels` that equal k, connected or not, and
/// to blob{} if there are none. Labels that name no element of `blobs`, as 0, are ignored. In 3D,
/// rows count from the top of their own layer. Queued on the executor's stream.
template <executor Ex, class Labels, class Blobs>
void measure_blobs(Ex ex, Labels const& labels, Blobs&& blobs) {
  detail::traced<detail::measure_blobs_call> const call("measure_blobs");
  auto from = detail::input_source<Ex>(labels);
  auto to = detail::output_source<Ex>(std::forward<Blobs>(blobs));
  static_assert(detail::rank<decltype(from)> != 1,
                "furrow::measure_blobs: the labels must be 2D or 3D; use reshape()");
  static_assert(std::is_same_v<decltype(to), detail::plain_source<1, blob>>,
                "furrow::measure_blobs: the output must be one 1D view of fw::blob");
  detail::require_apart(call.name, "labels", from, "blobs", to);
  detail::queue_measuring<typename detail::value_types<decltype(from)>::element>(call, ex, from,
                                                                                 to);
}

}  // namespace FURROW_MODE
}  // namespace furrow
