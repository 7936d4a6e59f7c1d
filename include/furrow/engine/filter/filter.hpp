// A filter is a value that holds its checked parameters. The eager call and the lazy view both
// start from one, and reach the same kernels.
#pragma once

#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/chain/stages.hpp>
#include <furrow/engine/filter/job.hpp>
#include <furrow/engine/filter/lines.hpp>
#include <furrow/engine/stencil/arguments.hpp>

#ifdef __CUDACC__
#include <furrow/engine/filter/chain_steps.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

// The base of every filter, which adds bounds(), the offsets that it reads, and operator()(job),
// which runs its own kernels. It may replace the members here, to take part in a chain. T and Out
// are the pixels of its image and of its results, and X and Y their channels.
template <class Call>
struct basic_filter {
  using filter_call = Call;

  // If it is a small square, calls use(its unrolled function of one channel) and returns true.
  template <class T, class Out, class Use>
  bool with_square(Use /*use*/) const {
    return false;
  }

  // Those of the unrolled functions that are compiled into the chain kernel.
  template <class X, class Y>
  using chained_squares = tuple<>;

  // Its line_pair for pixels of T and of Out, if it is separable and short enough.
  template <class T, class Out>
  [[nodiscard]] std::nullopt_t lines() const {
    return std::nullopt;
  }

  // Whether those lines may beat its own kernels even with nothing to fuse.
  static constexpr bool gains_from_lines = false;
};

struct centre_pixel {
  template <class T>
  FURROW_HOST_DEVICE T operator()(window<T, 0> const& w) const {
    return w(0, 0);
  }
};

// Runs the own kernels of a filter that is a stage. They have no steps, so under `every` they
// compute the whole region, of which a second kernel takes a part.
template <class Ex, class Out, class Source, class Reach, class Filter, class Sink>
void run_filter_alone(public_call const& call, Ex const& ex,
                      stencil_op<Out, Source, Reach, Filter> const& op, Sink const& sink) {
  using job = filter_job<typename Filter::filter_call, Ex, rank<Source>,
                         typename bordered<Source>::pixel, Out, Sink>;
  if constexpr (is_stepped<Reach>) {
    scratch_arena<Ex> scratch(call.name, ex);
    auto const shape = size_of_part(op.image.region);
    auto const all = scratch.template make<Out>(shape);
    op.f(job{{call}, ex, op.image, detail::sink_into(detail::tuple_of(all))});
    stored_image<rank<Source>, Out> const results{
        detail::source_of_leaves(shape, detail::as_input(all)), all_of(shape), {}, {}};
    detail::run_unchained(as_stage(call), ex, results,
                          stepped_reach<fixed_reach<0, 0>>{{}, op.reach.steps}, centre_pixel{},
                          sink);
  } else {
    op.f(job{{call}, ex, op.image, sink});
  }
}

template <class Src, class Out>
constexpr auto require_filter_pixels() {
  static_assert(has_channels<pixel_of<Src>> && has_channels<Out>,
                "furrow: a filter's pixels must be numbers or CUDA vector types");
  static_assert(channel_count<pixel_of<Src>> == channel_count<Out>,
                "furrow: a filter's output must have as many channels as its image");
}

template <class Out, class Src, class Filter>
auto lazy_filter(char const* function, Src const& src, Filter const& filter) {
  detail::require_filter_pixels<Src, Out>();
  return detail::lazy_window_op<Out>(function, src, rect_reach{filter.bounds()}, filter);
}

// The same filter with less for the chain kernel to compile.
template <class Filter>
struct only_by_lines : Filter {
  template <class X, class Y>
  using chained_squares = tuple<>;
};

// A public filter. One that has nothing to gain from the chain kernel goes straight to its own.
template <class Ex, class Src, class Out, class Filter>
void run_filter(char const* function, Ex const& ex, Src const& src, Out&& out,
                Filter const& filter) {
  call_scope<typename Filter::filter_call> const call(function, ex, src, out);
  detail::require_kernels<Ex>();
  static_assert(plain_view<view_t<Out>>, "furrow: a filter has one output, not a zip");
  using pixel = pixel_of<Src>;
  using result = typename view_t<Out>::value_type;
  using source = typename sampler_type<Src>::source;
  detail::require_filter_pixels<Src, result>();
  auto const to = detail::stencil_output<Ex>(function, src, std::forward<Out>(out));

  auto const run_as_stage = [&](auto const& as) {
    detail::store_members(as_stage(call), ex, detail::lazy_filter<result>(function, src, as).values,
                          to.leaves);
  };
  if constexpr (has_steps<Src> || !is_one_plane<source>) {
    run_as_stage(filter);
  } else {
    if constexpr (Filter::gains_from_lines && std::is_same_v<Ex, gpu>) {
      if (filter.template lines<pixel, result>() &&
          !filter.template with_square<pixel, result>([](auto const&) {})) {
        return run_as_stage(only_by_lines<Filter>{filter});
      }
    }
    filter(filter_job<typename Filter::filter_call, Ex, rank<source>, pixel, result>{
        call, ex, detail::image_of(detail::sampler_of(src)), detail::sink_of(to)});
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
