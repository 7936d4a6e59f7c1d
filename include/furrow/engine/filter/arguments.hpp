// What all filters share: their checked arguments, and the ways to run a kernel on them. A small
// square runs unrolled on the stencil engine. A wide filter, whose size is known only at run time,
// has kernels of its own.
#pragma once

#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/filter/batch.hpp>
#include <furrow/engine/stencil/arguments.hpp>
#include <furrow/engine/stencil/stages.hpp>

#ifdef __CUDACC__
#include <furrow/engine/filter/channel_kernel.cuh>
#endif

namespace furrow::detail::tuning {
// The largest radius that is unrolled. Each radius adds two kernels to every user's compile time.
inline constexpr int max_unrolled_radius = 3;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// Applies a stencil function of one channel to each channel of a pixel.
template <class Out, class F>
struct for_each_channel {
  F f;

  template <class T>
  FURROW_HOST_DEVICE Out operator()(neighbours<T> const& around) const {
    return detail::pixel_by_channel<Out>([&](int c) { return f(around.channel(c)); });
  }
};

// If the radius lies in 1..Most, calls body(std::integral_constant<int, radius>) and returns true.
template <int Most, class Body>
bool with_fixed_radius(index_t radius, Body body) {
  if constexpr (Most == 0) {
    return false;
  } else {
    if (radius != Most) return detail::with_fixed_radius<Most - 1>(radius, body);
    body(std::integral_constant<int, Most>{});
    return true;
  }
}

// The radius of `bounds` if it is a centred square, and otherwise -1.
constexpr index_t square_radius(rect bounds) {
  index_t const radius = bounds.rows / 2;
  return bounds == rect{-radius, -radius, 2 * radius + 1, 2 * radius + 1} ? radius : -1;
}

// A filter's checked arguments: its image of Ts in memory, and the sink for its results, which are
// pixels of Out. Only a sink of one plane can take pixels of several channels.
template <class Call, class Ex, int Rank, class T, class Out,
          class Sink = plane_sink<memory_name<Rank, Out>>>
struct filter_job {
  using pixel = T;
  using result = Out;
  static constexpr int dimensions = Rank;
  static constexpr bool on_gpu = std::is_same_v<Ex, gpu>;

  Call call;
  Ex ex;
  stored_image<Rank, T> image;
  Sink sink;

  // Whether there is any pixel to compute. Throws if a band's halo is too small for `offsets`.
  [[nodiscard]] bool has_work(rect offsets) const {
    detail::require_valid_rows(call.name, image.limit, image.region, offsets);
    return count_of(size_of_part(image.region)) != 0;
  }

  // Runs a stencil function of whole pixels. The image is in one plane, so it needs no stages.
  template <class Reach, class F>
  void run(Reach const& reach, F const& f) const {
    detail::require_valid_rows(call.name, image.limit, image.region, reach.bounds());
    using from = stencil_source<stored_source<Rank, T>, Reach, F>;
    detail::run_stencil(call, ex, from{image, reach, f}, sink);
  }

  // Runs a stencil function of one channel.
  template <class F>
  void run_by_channel(rect offsets, F const& f) const {
    run(rect_reach{offsets}, for_each_channel<Out, F>{f});
  }

  // The same for a function that reads a square of radius R at compile-time offsets.
  template <int R, class F>
  void run_unrolled(F const& f) const {
    constexpr rect offsets = fixed_reach<R, R>{}.bounds();
    if constexpr (is_number<T> && is_number<Out>) {
      run(fixed_reach<R, R>{}, f);
    } else if constexpr (!on_gpu) {
      run_by_channel(offsets, f);
    } else if (has_work(offsets)) {
#ifdef __CUDACC__
      enqueue(channel_body<T, Out, R, F>{batch_sink(), batch(), f});
#endif
    }
  }

  // The image and the sink for a wide filter's kernel. A plane becomes a stack of one layer, so
  // that images and batches share their kernels.
  [[nodiscard]] filter_batch<T> batch() const { return detail::as_batch(image); }

  [[nodiscard]] auto batch_sink() const {
    if constexpr (std::is_same_v<Sink, plane_sink<Out>>) {
      return detail::sink_into(
          detail::tuple_of(detail::as_stack(detail::item<0>(sink.planes), image.region.rows)));
    } else {
      return sink;
    }
  }

#ifdef __CUDACC__
  template <class Body>
  void enqueue(Body const& body) const {
    detail::enqueue_into_sink(call, ex, body, body.tiles.count(), body.shared_bytes());
  }
#endif

  // Splits a filter into two stages. Calls first(a job that writes `part` of the image to scratch
  // memory, as Middle pixels), and returns the job that reads them under the given border. `part`
  // must hold all that the second stage reads; see expr/needs.hpp.
  template <class Middle, class First>
  [[nodiscard]] filter_job<Call, Ex, Rank, Middle, Out, Sink> after_stage(
      part_t<Rank> part, borders mode, Middle const& outside, scratch_arena<Ex>& scratch,
      First first) const {
    auto const middle = scratch.template make<Middle>(size_of_part(part));
    first(filter_job<Call, Ex, Rank, T, Middle>{call,
                                                ex,
                                                {image.pixels, part, image.mode, image.outside},
                                                detail::sink_into(detail::tuple_of(middle))});
    part_t<Rank> region = image.region;
    region.row -= part.row;
    region.col -= part.col;
    if constexpr (Rank == 3) region.layer -= part.layer;
    return {call,
            ex,
            {detail::source_of_leaves(size_of_part(part), detail::as_input(middle)), region, mode,
             outside},
            sink};
  }
};

// Calls run(filter_job) for any image and sink. A lazy image is first stored in scratch memory.
template <class Out, class Call, class Ex, class Source, class Sink, class Run>
void with_filter_job(Call const& call, Ex const& ex, bordered<Source> const& image,
                     Sink const& sink, Run run) {
  scratch_arena<Ex> scratch(call.name, ex);
  run(filter_job<Call, Ex, rank<Source>, typename bordered<Source>::pixel, Out, Sink>{
      call, ex, detail::in_one_plane(call, ex, image, scratch), sink});
}

// Checks the arguments of a public filter, and calls run(filter_job).
template <class Call, class Ex, class Src, class Out, class Run>
void run_filter(call_scope<Call> const& call, Ex const& ex, Src const& src, Out&& out, Run run) {
  detail::require_kernels<Ex>();
  auto const from = detail::sampler_of(src);
  using pixel = pixel_of<Src>;
  static_assert(plain_view<view_t<Out>>, "furrow: a filter has one output, not a zip");
  using result = typename view_t<Out>::value_type;
  static_assert(has_channels<pixel> && has_channels<result>,
                "furrow: a filter's pixels must be numbers or CUDA vector types");
  static_assert(channel_count<pixel> == channel_count<result>,
                "furrow: a filter's output must have as many channels as its image");

  auto const to = detail::stencil_output<Ex>(call.name, from, std::forward<Out>(out));
  detail::with_filter_job<result, Call>(call, ex, detail::image_of(from), detail::sink_of(to), run);
}

}  // namespace furrow::detail::inline FURROW_MODE
