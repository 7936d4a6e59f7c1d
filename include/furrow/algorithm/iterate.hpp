// iterate and iterate3: a stencil applied repeatedly to its own result.
#pragma once

#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/stencil/arguments.hpp>
#include <furrow/engine/stencil/stepper.hpp>
#include <optional>

#ifdef __CUDACC__
#include <furrow/engine/chain/iterate.cuh>
#include <furrow/engine/stencil/march_kernel.cuh>
#include <furrow/engine/stencil/steps_kernel.cuh>
#endif

namespace furrow {
namespace detail::inline FURROW_MODE {

// For a band of a larger image: throws if all the steps together read beyond its halo.
template <class Image>
void require_steps_within(char const* function, Image const& image, rect bounds, index_t steps) {
  row_limit limit = image.limit;
  if (!limit.applies() || bounds.rows == 1 || steps == 0) return;
  for (index_t step = 1; step < steps && limit.spent <= limit.halo; ++step) {
    limit = limit_after(function, limit, bounds, image.shape().rows, image.mode.rows);
  }
  detail::require_valid_rows(function, limit, image.region, bounds);
}

// Checks `rest`, and returns whether the pixels outside the region stay fixed. The rows of a band's
// halo are always stepped.
template <class Image>
bool holds_outside(char const* function, Image const& image, std::optional<outside> rest) {
  bool const has_halo = image.limit.applies();
  if (!rest && (has_halo ? image.region.cols != image.shape().cols : !image.is_whole())) {
    refuse(function, "'src' is a region, so say after 'steps' what becomes of the rest: ",
           "fw::outside::held keeps it as a fixed boundary, and fw::outside::stepped steps it too");
  }
  if (rest && *rest > outside::stepped)
    refuse(function, static_cast<int>(*rest), " is no fw::outside");
  if (rest == outside::held && has_halo) {
    refuse(function, "the rows of a halo are no boundary, and cannot be fw::outside::held");
  }
  return rest == outside::held && !image.is_whole();
}

// Returns whether `out` is the image's own region. It may not otherwise overlap the image.
template <class Source, class Out>
bool is_in_place(char const* function, bordered<Source> const& image, Out const& out) {
  if (image.is_whole()) {
    return detail::require_apart(function, "src", image.pixels, "out", out, sharing::same_elements);
  }
  if constexpr (is_plain<Source>) {
    if (out.size() != 0 && detail::blocks_of(detail::source_of_part(image.pixels, image.region)) ==
                               detail::blocks_of(out)) {
      return true;
    }
  }
  return detail::require_apart(function, "src", image.pixels, "out", out);
}

template <int... Radii, class Ex, class Src, class Out, class F>
void enqueue_steps(Ex const& ex, Src const& src, Out&& out, index_t steps,
                   std::optional<outside> rest, F const& f) {
  using reach = fixed_reach<Radii...>;
  detail::require_takes<Src, F>(reach{}, pixel_types<Src>{});
  detail::require_no_steps<Src>();
  char const* const function = reach_rank<reach> == 3 ? "iterate3" : "iterate";
  call_scope<iterate_call> const call(function, ex, src, out, f);
  auto const from = detail::sampler_of(src);
  auto const to = detail::region_output<Ex, false>(function, from, std::forward<Out>(out));
  auto const& image = detail::image_of(from);
  using source_type = typename sampler_type<Src>::source;
  static_assert(std::is_same_v<typename sampler_type<Src>::members,
                               typename value_types<std::remove_const_t<decltype(to)>>::type>,
                "furrow::iterate: 'out' must have the element types of 'src'");
  detail::require_callable_on<Ex, F>();
  detail::require_unsampled(function, f, "out", to);
  bool const in_place = detail::is_in_place(function, image, to) && is_plain<source_type>;
  bool const is_held = detail::holds_outside(function, image, rest);
  if (steps < 0) refuse(function, "'steps' is ", steps, ", but cannot be negative");
  detail::require_steps_within(function, image, reach{}.bounds(), steps);
  if (to.size() == 0) return;
  scratch_arena<Ex> scratch(function, ex);
  [&]<class... Ts>(std::type_identity<tuple<Ts...>> /*members*/) {
    stepper<Ex, rank<source_type>, reach, F, Ts...> passes(
        call, ex, f, image.from(detail::stored(call, ex, image.pixels, scratch)), scratch);
    is_held ? passes.run_held(to.leaves, in_place, steps) : passes.run(to.leaves, in_place, steps);
  }(pixel_types<Src>{});
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Applies `stencil<RowR, ColR>` to the image `steps` times, under its border each time, and sets
/// `out` to the result. On the GPU, one pass over memory takes several steps.
///
/// `out` has the element types of `src`, and so is a zip for a zip. It may be the sampler's image,
/// but may not otherwise overlap it. `f` may be called more than once for a pixel and step. Queued
/// on the executor's stream. Throws invalid_argument before anything is written.
template <int RowR, int ColR = RowR, executor Ex, class Src, class Out, detail::number Steps,
          class F>
void iterate(Ex ex, Src const& src, Out&& out, Steps steps, F f) {
  detail::enqueue_steps<RowR, ColR>(ex, src, std::forward<Out>(out), detail::to_index(steps), {},
                                    f);
}

/// The same for a sampler's region. `out` receives the region, and may be that region itself.
/// `rest` says what the steps do to the other pixels.
template <int RowR, int ColR = RowR, executor Ex, class Src, class Out, detail::number Steps,
          class F>
void iterate(Ex ex, Src const& src, Out&& out, Steps steps, outside rest, F f) {
  detail::enqueue_steps<RowR, ColR>(ex, src, std::forward<Out>(out), detail::to_index(steps), rest,
                                    f);
}

/// `iterate` for `stencil3<LayerR, RowR, ColR>`. On the GPU, a pass over a large volume may take
/// two steps if all radii are 1.
template <int LayerR, int RowR = LayerR, int ColR = RowR, executor Ex, class Src, class Out,
          detail::number Steps, class F>
void iterate3(Ex ex, Src const& src, Out&& out, Steps steps, F f) {
  detail::enqueue_steps<LayerR, RowR, ColR>(ex, src, std::forward<Out>(out),
                                            detail::to_index(steps), {}, f);
}

/// The same for a sampler's region.
template <int LayerR, int RowR = LayerR, int ColR = RowR, executor Ex, class Src, class Out,
          detail::number Steps, class F>
void iterate3(Ex ex, Src const& src, Out&& out, Steps steps, outside rest, F f) {
  detail::enqueue_steps<LayerR, RowR, ColR>(ex, src, std::forward<Out>(out),
                                            detail::to_index(steps), rest, f);
}

}  // namespace FURROW_MODE
}  // namespace furrow
