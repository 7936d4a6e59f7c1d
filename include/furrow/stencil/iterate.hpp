#pragma once

#include <furrow/stencil/detail/arguments.hpp>
#include <furrow/stencil/detail/stepper.hpp>
#include <type_traits>
#include <utility>

#ifdef __CUDACC__
#include <furrow/stencil/detail/march_kernel.cuh>
#include <furrow/stencil/detail/steps_kernel.cuh>
#endif

namespace furrow {
namespace detail::inline FURROW_MODE {

// Throws if the steps together reach beyond the rows that the image holds of a larger one.
template <class Image>
void require_steps_within(char const* function, Image const& image, rect bounds, index_t steps) {
  row_limit limit = image.limit;
  if (!limit.applies() || bounds.rows == 1 || steps == 0) return;
  for (index_t step = 1; step < steps && limit.spent <= limit.reach; ++step) {
    limit = limit.after(function, bounds, image.shape().rows, image.mode.rows);
  }
  limit.require(function, image.region, bounds);
}

template <class Reach, class Ex, class Source, class F, int Rank, class... Ts>
void iterate_into(iterate_call const& call, Ex const& ex, bordered<Source> const& image,
                  plain_source<Rank, Ts...> const& to, index_t steps, F const& f) {
  static_assert(std::is_same_v<typename value_types<Source>::type, tuple<element_t<Ts>...>>,
                "furrow::iterate: 'out' must have the element types of 'src'");
  bool const shares =
      detail::require_apart(call.name, "src", image.pixels, "out", to,
                            image.is_whole() ? sharing::same_elements : sharing::none);
  if (steps < 0) refuse(call.name, "'steps' is ", steps, ", but cannot be negative");
  detail::require_steps_within(call.name, image, Reach{}.bounds(), steps);
  if (to.size() == 0) return;

  scratch_planes<Ex> scratch(call.name, ex);
  stepper<Ex, Rank, Reach, F, element_t<Ts>...>(
      call, ex, f, image.from(detail::stored(call, ex, image.pixels, scratch)), scratch)
      .run(to.leaves, shares && is_plain<Source>, steps);
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Applies `stencil<RowR, ColR>` to the image `steps` times, under its border each time, and sets
/// `out` to the result's region. On the GPU, one pass over memory takes several steps.
///
/// `out` has the element types of `src`, and so is a zip for a zip. It may be the sampler's image,
/// but may not otherwise overlap it. `f` may be called more than once for a pixel and step. Queued
/// on the executor's stream. Throws invalid_argument before anything is written.
template <int RowR, int ColR = RowR, executor Ex, class Src, class Out, detail::number Steps,
          class F>
void iterate(Ex ex, Src const& src, Out&& out, Steps steps, F f) {
  detail::traced<detail::iterate_call> const call("iterate");
  auto const from = detail::sampler_of(src);
  auto const to = detail::region_output<Ex, false>(call.name, from, std::forward<Out>(out));
  detail::require_callable_on<Ex, F>();
  detail::require_takes_windows<F, RowR, ColR>(detail::pixel_types<Src>{});
  detail::iterate_into<detail::fixed_reach<RowR, ColR>>(call, ex, detail::image_of(from), to,
                                                        detail::to_index(steps), f);
}

/// The same for `stencil3<LayerR, RowR, ColR>`. On the GPU, a pass over a large volume may take two
/// steps if all radii are 1.
template <int LayerR, int RowR = LayerR, int ColR = RowR, executor Ex, class Src, class Out,
          detail::number Steps, class F>
void iterate3(Ex ex, Src const& src, Out&& out, Steps steps, F f) {
  detail::traced<detail::iterate_call> const call("iterate3");
  detail::require_takes_windows3<Src, F, LayerR, RowR, ColR>(detail::pixel_types<Src>{});
  auto const from = detail::sampler_of(src);
  auto const to = detail::region_output<Ex, false>(call.name, from, std::forward<Out>(out));
  detail::require_callable_on<Ex, F>();
  detail::iterate_into<detail::volume_reach<LayerR, RowR, ColR>>(call, ex, detail::image_of(from),
                                                                 to, detail::to_index(steps), f);
}

}  // namespace FURROW_MODE
}  // namespace furrow
