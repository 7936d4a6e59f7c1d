#pragma once

#include <furrow/core/saturate.hpp>
#include <furrow/kernel/drain.hpp>
#include <furrow/kernel/traced.hpp>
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

template <class Ex, class Labels, class Blobs>
void queue_measuring(Ex const& ex, Labels const& labels, Blobs&& blobs, bool is_truncated) {
  traced<measure_blobs_call> const call("measure_blobs", ex, labels, blobs);
  auto from = detail::input_source<Ex>(labels);
  auto to = detail::output_source<Ex>(std::forward<Blobs>(blobs));
  using label = typename value_types<decltype(from)>::element;
  static_assert(rank<decltype(from)> != 1,
                "furrow::measure_blobs: the labels must be 2D or 3D; use reshape()");
  static_assert(std::is_same_v<decltype(to), plain_source<1, blob>>,
                "furrow::measure_blobs: the output must be one 1D view of fw::blob");
  static_assert(std::is_integral_v<label>, "furrow::measure_blobs: the labels must be integers");
  detail::require_apart(call.name, "labels", from, "blobs", to);
  using key = std::conditional_t<sizeof(label) <= 4, unsigned, unsigned long long>;
  as_key<key> const cast;
  auto const keys = detail::projected<Ex>(call.name, from, cast);
  auto const last = static_cast<key>(
      lesser<std::uint64_t>(highest<label>, static_cast<std::uint64_t>(to.size())));
  scratch_planes<Ex> scratch(call.name, ex);
  detail::measure_source(call, ex, detail::without_stencils(call, ex, keys, scratch),
                         measure_job<key>{detail::item<0>(to.leaves).data, to.size(), last,
                                          is_truncated ? last : static_cast<key>(highest<label>),
                                          long_divisor(face(from.given_shape()).rows)});
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Sets blobs[k - 1] to the measures of the pixels of `labels` that equal k, connected or not, and
/// to blob{} if there are none. Labels of 0 or less are background, and one beyond `blobs` stops
/// the call. In 3D, rows count from the top of their own layer. Queued on the executor's stream.
template <executor Ex, class Labels, class Blobs>
void measure_blobs(Ex ex, Labels const& labels, Blobs&& blobs) {
  detail::queue_measuring(ex, labels, std::forward<Blobs>(blobs), false);
}

/// The same, but labels beyond `blobs` are ignored.
template <executor Ex, class Labels, class Blobs>
void measure_blobs(Ex ex, Labels const& labels, Blobs&& blobs, detail::truncated_t /*tag*/) {
  detail::queue_measuring(ex, labels, std::forward<Blobs>(blobs), true);
}

}  // namespace FURROW_MODE
}  // namespace furrow
