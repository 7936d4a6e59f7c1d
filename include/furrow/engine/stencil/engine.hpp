// One stencil of an image in memory, on either executor. gpu.cuh picks the GPU's kernel.
#pragma once

#include <furrow/engine/map.hpp>
#include <furrow/expr/stencil_source.hpp>

#ifdef __CUDACC__
#include <furrow/engine/stencil/gpu.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

// The CPU's loop. It splits each row in three, so that only the two ends pay for the border.
template <class Source, class Reach, class F, class Sink>
void run_stencil(public_call const& /*call*/, cpu /*ex*/,
                 stencil_source<Source, Reach, F> const& from, Sink const& sink) {
  using form = typename Sink::form;
  through_layers<rank<Source>> const rows(from.shape().rows);
  auto const row_part = [&]<std::size_t... I>(auto out, index_t row, index_t first, index_t last,
                                              std::index_sequence<I...> /*planes*/) {
    layer_place const place = rows[row];
    auto const& image = from.image_for(place.layer);
    auto const start = from.centre({place.layer, place.within, 0});
    index_t const step = steps_of(from.reach).cols;
    auto const through_border = [&](auto to, index_t begin, index_t end) {
      auto at = start;
      for (index_t col = begin; col < end; ++col) {
        at.col = start.col + col * step;
        to.put({row, col}, from.template on_host<form>(image.template around<I>(at)...));
      }
      return to;
    };

    axis_span const inside = from.inside_cols(start);
    auto const first_from = [&](index_t col) {
      return ceil_div(max<index_t>(col - start.col, 0), step);
    };
    index_t const begin = clamp(first_from(inside.first), first, last);
    index_t const end = clamp(first_from(inside.last() + 1), begin, last);
    out = through_border(out, first, begin);
    // Copies, which no store can alias, so that the loop is vectorized.
    auto const planes = image.pixels.leaves;
    auto at = start;
    index_t const shift = start.col;
    for (index_t col = begin; col < end; ++col) {
      at.col = shift + col * step;
      out.put({row, col},
              from.template on_host<form>(detail::around_inside(detail::item<I>(planes), at)...));
    }
    return through_border(out, end, last);
  };
  detail::take_runs(
      sink, extent_of(from.shape()), [&](auto out, index_t row, index_t first, index_t last) {
        return row_part(out, row, first, last, typename Source::leaf_tuple::indices{});
      });
}

FURROW_DEFINE_CALL(stencil);
FURROW_DEFINE_CALL(stencil3);

// A stage's kernels are named after `stencil` or `stencil3`, whichever public function runs it.
// Each is then compiled once, and has its shared memory to itself even under -G.
template <class Reach = fixed_reach<0, 0>>
std::conditional_t<reach_rank<Reach> == 3, stencil3_call, stencil_call> as_stage(
    public_call const& call) {
  return {call};
}

template <class Pixel>
inline constexpr bool has_padding = false;
template <class... Ts>
inline constexpr bool has_padding<tuple<Ts...>> = size_of<tuple<Ts...>> > (size_of<Ts> + ...);

// The image with its pixels in one plane of memory, copied if need be. A zip becomes tuples.
template <class Ex, class Source>
auto in_one_plane([[maybe_unused]] public_call const& call, [[maybe_unused]] Ex const& ex,
                  bordered<Source> const& image, [[maybe_unused]] scratch_arena<Ex>& scratch) {
  if constexpr (is_one_plane<Source>) {
    return image;
  } else {
    using pixel = typename bordered<Source>::pixel;
    // Padding is loaded but never stored, which compute-sanitizer would report unless it is zeroed.
    auto const pixels = [&] {
      if constexpr (has_padding<pixel> && std::is_same_v<Ex, gpu>) {
        return scratch.template make_zeroed<pixel>(image.shape());
      } else {
        return scratch.template make<pixel>(image.shape());
      }
    }();
    detail::store_members(as_stage(call), ex, image.pixels, detail::tuple_of(pixels));
    return image.from(detail::source_of_leaves(image.shape(), detail::as_input(pixels)));
  }
}

// Runs one stencil of planes in memory as its own kernel. A 3D or a stepped window reads each
// member of a zip where it lies; every other kernel needs them in one plane.
template <class Call, class Ex, class Source, class Reach, class F, class Sink>
void run_unchained(Call const& call, Ex const& ex, bordered<Source> const& image,
                   Reach const& reach, F const& f, Sink const& sink) {
  auto const run = [&]<class Stored>(bordered<Stored> const& in_memory) {
    detail::run_stencil(call, ex, stencil_source<Stored, Reach, F>{in_memory, reach, f}, sink);
  };
  if constexpr (reach_rank<Reach> == 3 || is_stepped<Reach>) {
    run(image);
  } else {
    scratch_arena<Ex> scratch(call.name, ex);
    run(detail::in_one_plane(call, ex, image, scratch));
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
