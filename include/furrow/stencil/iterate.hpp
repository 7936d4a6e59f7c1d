#pragma once

#include <furrow/stencil/detail/arguments.hpp>
#include <furrow/stencil/detail/chain.hpp>
#include <optional>
#include <type_traits>
#include <utility>

#ifdef __CUDACC__
#include <furrow/stencil/detail/steps_kernel.cuh>
#endif

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(iterate);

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

// The passes over memory that take some steps, and the planes that they write in turn.
template <class Ex, class Reach, class F, class... Ts>
class stepper {
 public:
  using planes = tuple<plane<Ts>...>;
  using image_type = bordered<plain_source<2, Ts const...>>;

  stepper(iterate_call const& call, Ex const& ex, F const& f, scratch_planes<Ex>& scratch)
      : call_(call), ex_(ex), f_(f), scratch_(scratch) {}

  void run(image_type image, planes const& out, bool in_place, index_t steps) {
    rect const region = image.region;
    rect const whole{0, 0, image.shape().rows, image.shape().cols};
    int fused = 0;
#ifdef __CUDACC__
    if constexpr (std::is_same_v<Ex, gpu>) fused = detail::steps_per_pass<Reach, F, Ts...>(ex_, image.shape(), whole);
#endif
    index_t passes = ceil_div(steps, greater(fused, 1));
    // In place, the first pass cannot write `out`, and so an even number of them ends there.
    if (in_place && passes % 2 == 1 && passes < steps) ++passes;
    if (steps == 0 || (in_place && passes == 1)) {
      if (steps == 1) image = read(image, pass(image, whole, spare(0, image.shape()), fused, 1));
      return copy_region(image, out);
    }

    bool const out_serves = region == whole && !(in_place && passes % 2 == 1);
    for (; passes > 0; --passes) {
      auto const now = static_cast<int>(steps / passes);
      planes const to = passes == 1 || (passes % 2 == 1 && out_serves) ? out : spare(passes % 2, image.shape());
      image = read(image, pass(image, passes == 1 ? region : whole, to, fused, now));
      steps -= now;
    }
  }

 private:
  planes const& pass(image_type image, rect region, planes const& to, [[maybe_unused]] int fused,
                     [[maybe_unused]] int steps) const {
    image.region = region;
    plane_sink<Ts...> const sink{to};
#ifdef __CUDACC__
    if constexpr (std::is_same_v<Ex, gpu>) {
      if (fused != 0 && (steps > 1 || sizeof...(Ts) > 1)) {
        detail::run_steps(call_, ex_, image, Reach{}, f_, sink, steps);
        return to;
      }
    }
#endif
    detail::run_unchained(as_stage(call_), ex_, image, Reach{}, f_, sink);
    return to;
  }

  static image_type read(image_type const& like, planes const& written) {
    return like.from(detail::unpack(written, [&](auto... each) {
      return detail::source_of_planes<2>(like.shape(), detail::as_input(each)...);
    }));
  }

  planes const& spare(index_t which, shape2 shape) {
    std::optional<planes>& held = spares_[which];
    if (!held) held = detail::tuple_of(scratch_.template make<Ts>(shape)...);
    return *held;
  }

  void copy_region(image_type const& image, planes const& out) const {
    rect const part = image.region;
    auto const from = detail::unpack(image.pixels.leaves, [&](auto... each) {
      return detail::source_of_planes<2>(
          {part.rows, part.cols}, decltype(each){each.address(part.row, part.col), each.pitch}...);
    });
    detail::store_members(call_, ex_, from, out);
  }

  iterate_call call_;
  Ex ex_;
  F const& f_;
  scratch_planes<Ex>& scratch_;
  std::optional<planes> spares_[2];
};

template <class Reach, class Ex, class Source, class F, class... Ts>
void iterate_into(iterate_call const& call, Ex const& ex, bordered<Source> const& image,
                  plain_source<2, Ts...> const& to, index_t steps, F const& f) {
  static_assert(std::is_same_v<typename value_types<Source>::type, tuple<Ts...>>,
                "furrow::iterate: 'out' has the element types of 'src'");
  bool const shares = detail::require_apart(
      call.name, "src", image.pixels, "out", to,
      image.is_whole() ? sharing::same_elements : sharing::none);
  if (steps < 0) refuse(call.name, "'steps' is ", steps, ", but cannot be negative");
  detail::require_steps_within(call.name, image, Reach{}.bounds(), steps);
  if (to.size() == 0) return;

  scratch_planes<Ex> scratch(call.name, ex);
  stepper<Ex, Reach, F, Ts...>(call, ex, f, scratch)
      .run(image.from(detail::stored(call, ex, image.pixels, scratch)), to.leaves,
           shares && is_plain<Source>, steps);
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Applies `stencil<RowR, ColR>` to the image `steps` times, under its border each time, and sets
/// `out` to the result's region. On the GPU, one pass over memory takes several steps.
///
/// `out` has the element types of `src`, and so is a zip for a zip. It may be the sampler's image, but
/// may not otherwise overlap it. `f` may be called more than once for a pixel and step. Queued on the
/// executor's stream. Throws invalid_argument before anything is written.
template <int RowR, int ColR = RowR, executor Ex, class Src, class Out, detail::number Steps, class F>
void iterate(Ex ex, Src const& src, Out&& out, Steps steps, F f) {
  detail::traced<detail::iterate_call> const call("iterate");
  auto const from = detail::sampler_of(src);
  auto const to = detail::region_output<Ex, false>(call.name, from, std::forward<Out>(out));
  detail::require_callable_on<Ex, F>();
  detail::require_takes_windows<F, RowR, ColR>(detail::pixel_types<Src>{});
  detail::iterate_into<detail::fixed_reach<RowR, ColR>>(call, ex, detail::image_of(from), to,
                                                        detail::to_index(steps), f);
}

}  // namespace FURROW_MODE
}  // namespace furrow
