// The ways to run a filter's own kernels. A small square runs unrolled on the stencil engine. A
// wide filter, whose size is known only at run time, has kernels of its own.
#pragma once

#include <furrow/engine/filter/batch.hpp>
#include <furrow/engine/stencil/engine.hpp>

#ifdef __CUDACC__
#include <furrow/engine/filter/channel_kernel.cuh>
#endif

namespace furrow::detail::tuning {
// The largest radius that is unrolled. Each radius adds two kernels to every user's compile time.
inline constexpr int max_unrolled_radius = 3;
// The same for a filter whose pixels share the results of their rows: a Gaussian of sigma 1.
inline constexpr int max_unrolled_separable_radius = 4;
// And for a mean or an extreme of single bytes, whose wider kernels would be twice as slow and
// more.
inline constexpr int max_unrolled_byte_mean_radius = 5;
inline constexpr int max_unrolled_byte_extreme_radius = 7;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// Applies a stencil function of one channel to each channel of a pixel.
template <class Out, class F>
struct for_each_channel {
  static constexpr stencil_traits traits{.cost = channel_count<Out> * traits_of<F>.cost,
                                         .reads = traits_of<F>.has_constant_offsets()
                                                      ? pixel_reads::constant_offsets
                                                      : pixel_reads::any_offsets};

  F f;

  template <class T>
  FURROW_HOST_DEVICE Out operator()(neighbours<T> const& around) const {
    return detail::pixel_by_channel<Out>([&](int c) { return f(around.channel(c)); });
  }
};

template <class T, class Out, class F>
using pixel_function =
    std::conditional_t<is_number<T> && is_number<Out>, F, for_each_channel<Out, F>>;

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

  // The same for a function that reads a square of its `radius` at compile-time offsets.
  template <class F>
  void run_unrolled(F const& f) const {
    constexpr fixed_reach<F::radius, F::radius> reach{};
    constexpr rect offsets = reach.bounds();
    if constexpr (is_number<T> && is_number<Out>) {
      run(reach, f);
    } else if constexpr (!on_gpu) {
      run_by_channel(offsets, f);
    } else if (has_work(offsets)) {
#ifdef __CUDACC__
      enqueue(channel_body<T, Out, F::radius, F>{batch_sink(), batch(), f});
#endif
    }
  }

  // Runs a filter by its unrolled function. Returns false if it has none. The widest are slow to
  // compile, so they serve only the sink that all calls share.
  template <class Filter>
  [[nodiscard]] bool try_square(Filter const& filter) const {
    bool has_run = false;
    filter.template with_square<T, Out>([&]<class F>([[maybe_unused]] F const& f) {
      if constexpr (F::radius <= tuning::max_unrolled_separable_radius ||
                    std::is_same_v<Sink, plane_sink<memory_name<Rank, Out>>>) {
        run_unrolled(f);
        has_run = true;
      }
    });
    return has_run;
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

}  // namespace furrow::detail::inline FURROW_MODE
