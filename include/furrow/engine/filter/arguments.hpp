// What the filters share: their checked arguments, and the ways to run a function on them.
#pragma once

#include <furrow/algorithm/make_array.hpp>
#include <furrow/core/channels.hpp>
#include <furrow/core/numbers.hpp>
#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/filter/batch.hpp>
#include <furrow/engine/stencil/arguments.hpp>
#include <furrow/engine/stencil/stages.hpp>
#include <furrow/expr/sink.hpp>
#include <type_traits>
#include <utility>

#ifdef __CUDACC__
#include <furrow/engine/filter/channel_kernel.cuh>
#endif

namespace furrow::detail::tuning {
// Each radius that is unrolled costs every user two kernels to compile.
inline constexpr int max_unrolled_radius = 3;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A function of one channel's neighbours, as one of pixels.
template <class Out, class F>
struct for_each_channel {
  F f;

  template <class T>
  FURROW_HOST_DEVICE Out operator()(neighbours<T> const& around) const {
    return detail::pixel_by_channel<Out>([&](int c) { return f(around.channel(c)); });
  }
};

// Calls body(std::integral_constant<int, radius>) if the radius lies in 1..Most.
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

// The rows, or the columns, of an image that the first of two passes computes, and how they
// continue.
struct middle_lines {
  index_t first;
  index_t count;
  border mode;
};

// For `count` lines from `first` of an image's `size`, and a second pass that reads `reach` lines
// from `offset`: those that it reaches, or if that is fewer, each of the image's once.
constexpr middle_lines plan_middle_lines(index_t first, index_t count, index_t offset,
                                         index_t reach, index_t size, border mode) {
  middle_lines const reached{first + offset, count + reach - 1, border::clamp};
  // All lines of the constant give the same, but not the constant itself.
  middle_lines const whole = mode == border::constant ? middle_lines{-1, size + 2, border::clamp}
                                                      : middle_lines{0, size, mode};
  return whole.count < reached.count ? whole : reached;
}

template <class Call, class Ex, int Rank, class T, class Out>
struct filter_arguments {
  using out_type = Out;

  Call call;
  Ex ex;
  stored_image<Rank, T> image;
  leaf_t<memory_name<Rank, Out>> out;

  template <class Reach, class F>
  void run(Reach const& reach, F const& f) const {
    detail::apply_stencil(call, ex, image, reach, f, detail::sink_into(detail::tuple_of(out)));
  }

  // The same for a function of one channel's neighbours.
  template <class F>
  void run_by_channel(rect bounds, F const& f) const {
    run(rect_reach{bounds}, for_each_channel<Out, F>{f});
  }

  // For one that reads a square of radius R at constant offsets.
  template <int R, class F>
  void run_unrolled(F const& f) const {
    constexpr rect bounds = fixed_reach<R>{}.bounds();
    if constexpr (is_number<T> && is_number<Out>) {
      run(fixed_reach<R>{}, f);
    } else if constexpr (std::is_same_v<Ex, cpu>) {
      run_by_channel(bounds, f);
    } else if (has_work(bounds)) {
#ifdef __CUDACC__
      channel_body<T, Out, R, F> const body{batch(), f};
      detail::enqueue(call, ex, body, body.tiles.count(), body.shared_bytes());
#endif
    }
  }

  // Whether there is any pixel to compute. Throws if the image cannot be read as far as `bounds`.
  [[nodiscard]] bool has_work(rect bounds) const {
    image.limit.require(call.name, image.region, bounds);
    return count_of(size_of_part(image.region)) != 0;
  }

  [[nodiscard]] filter_batch<T, Out> batch() const { return detail::batch_of(image, out); }

  // A filter over `bounds` as two: across(arguments) writes Middle pixels to scratch memory, and
  // down(arguments) reads those.
  template <class Middle, class Across, class Down>
  void in_two_passes(rect bounds, Across across, Down down) const {
    if (!has_work(bounds)) return;
    middle_lines const rows = plan_middle_lines(image.region.row, image.region.rows, bounds.row,
                                                bounds.rows, image.shape().rows, image.mode.rows);
    part_t<Rank> computed = image.region;
    computed.row = rows.first;
    computed.rows = rows.count;
    scratch_arena<Ex> scratch(call.name, ex);
    auto const first = into_scratch<Middle>(computed, scratch);
    across(first);

    auto middle = first.written({.rows = rows.mode}, Middle{});
    middle.region.row = image.region.row - rows.first;
    middle.region.rows = image.region.rows;
    down(filter_arguments<Call, Ex, Rank, Middle, Out>{call, ex, middle, out});
  }

  // For a first pass, whose `region` may reach past the image.
  template <class Middle>
  filter_arguments<Call, Ex, Rank, T, Middle> into_scratch(part_t<Rank> region,
                                                           scratch_arena<Ex>& scratch) const {
    return {call,
            ex,
            {image.pixels, region, image.mode, image.outside},
            scratch.template make<Middle>(size_of_part(region))};
  }

  // The output, as the image of a further pass.
  [[nodiscard]] stored_image<Rank, Out> written(borders mode, Out const& outside) const {
    shape_t<Rank> const shape = size_of_part(image.region);
    return {detail::source_of_leaves(shape, detail::as_input(out)), all_of(shape), mode, outside};
  }
};

// With the scratch memory of a lazy image, which a filter reads from there.
template <class Call, class Ex, int Rank, class T, class Out>
struct held_filter_arguments : filter_arguments<Call, Ex, Rank, T, Out> {
  scratch_arena<Ex> scratch;
};

template <class Call, class Ex, class Src, class Out>
auto check_filter(call_scope<Call> const& call, Ex const& ex, Src const& src, Out&& out) {
  detail::require_kernels<Ex>();
  auto const from = detail::sampler_of(src);
  using pixel = pixel_of<Src>;
  static_assert(plain_view<view_t<Out>>, "furrow: a filter has one output, not a zip");
  using out_type = typename view_t<Out>::value_type;
  static_assert(has_channels<pixel> && has_channels<out_type>,
                "furrow: a filter's pixels must be numbers or CUDA vector types");
  static_assert(channel_count<pixel> == channel_count<out_type>,
                "furrow: a filter's output must have as many channels as its image");
  auto const to = detail::stencil_output<Ex>(call.name, from, std::forward<Out>(out));
  scratch_arena<Ex> scratch(call.name, ex);
  auto const image = detail::in_one_plane(call, ex, detail::image_of(from), scratch);
  return held_filter_arguments<Call, Ex, decltype(image)::dimensions, pixel, out_type>{
      {call, ex, image, detail::item<0>(to.leaves)}, std::move(scratch)};
}

}  // namespace furrow::detail::inline FURROW_MODE
