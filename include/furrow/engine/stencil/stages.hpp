// Evaluates stencils and expressions that contain lazy stencils, in the first way that applies:
//
//   one stencil of an image in memory    gpu.cuh, or the CPU's loop in this file
//   small windows, on enough pixels      fused in chain_kernel.cuh
//   anything else                        stage by stage, through scratch memory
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
    auto const through_border = [&](auto to, index_t begin, index_t end) {
      auto at = start;
      for (index_t col = begin; col < end; ++col) {
        at.col = start.col + col;
        to.put({row, col}, from.template on_host<form>(image.template around<I>(at)...));
      }
      return to;
    };

    axis_span const inside = from.inside_cols(start);
    index_t const begin = clamp(inside.first - start.col, first, last);
    index_t const end = clamp(inside.last() + 1 - start.col, begin, last);
    out = through_border(out, first, begin);
    // Copies, which no store can alias, so that the loop is vectorized.
    auto const planes = image.pixels.leaves;
    auto at = start;
    index_t const shift = start.col;
    for (index_t col = begin; col < end; ++col) {
      at.col = shift + col;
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

template <class Call, class Chain, class Input, class Part, class Sink>
bool try_chain(Call const& /*call*/, cpu /*ex*/, Chain const& /*chain*/, Input const& /*input*/,
               Part /*region*/, Sink const& /*sink*/) {
  return false;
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

// Runs one stencil as its own kernel, after storing its input in memory. A 3D window reads each
// member of a zip where it lies; every other kernel needs them in one plane.
template <class Call, class Ex, class Source, class Reach, class F, class Sink>
void run_unchained(Call const& call, Ex const& ex, bordered<Source> const& image,
                   Reach const& reach, F const& f, Sink const& sink) {
  scratch_arena<Ex> scratch(call.name, ex);
  auto const run = [&]<class Stored>(bordered<Stored> const& in_memory) {
    detail::run_stencil(call, ex, stencil_source<Stored, Reach, F>{in_memory, reach, f}, sink);
  };
  if constexpr (reach_rank<Reach> == 3) {
    run(image.from(detail::stored(call, ex, image.pixels, scratch)));
  } else {
    run(detail::in_one_plane(call, ex, image, scratch));
  }
}

// Writes f(reach(pixel)) to `sink` for each pixel of the image's region.
template <class Call, class Ex, class Source, class Reach, class F, class Sink>
void apply_stencil(Call const& call, Ex const& ex, bordered<Source> const& image,
                   Reach const& reach, F const& f, Sink const& sink) {
  detail::require_callable_on<Ex, F>();
  detail::require_valid_rows(call.name, image.limit, image.region, reach.bounds());
  if constexpr (!is_one_plane<Source>) {
    lazy_stencil<void, Source, Reach, F> const last{{image, reach, f}};
    if (detail::try_chain(call, ex, last, image.pixels, image.region, sink)) return;
  }
  detail::run_unchained(call, ex, image, reach, f, sink);
}

// Evaluates a source with lazy stencils among its leaves. Declared in engine/map.hpp.
template <class Source>
struct stencil_stages {
  // The same source, with each stencil computed into a plane of scratch memory.
  template <class Ex>
  static auto store(public_call const& call, Ex const& ex, Source const& from,
                    scratch_arena<Ex>& scratch) {
    auto const in_memory = [&]<class Leaf>(Leaf const& leaf) {
      if constexpr (is_stencil<Leaf>) {
        auto const values = scratch.template make<typename Leaf::value_type>(from.given_shape());
        detail::apply_stencil(as_stage<decltype(leaf.reach)>(call), ex, leaf.image, leaf.reach,
                              leaf.f, detail::sink_into(detail::tuple_of(values)));
        return detail::as_input(values);
      } else {
        return leaf;
      }
    };
    return detail::make_source<rank<Source>>(from.over, detail::map_items(from.leaves, in_memory),
                                             from.project);
  }

  // Writes `from` to `sink` by one stencil's kernel, by the fused one, or by walk(store(from)).
  template <class Ex, class Sink, class Walk>
  static void run(public_call const& call, Ex const& ex, Source const& from, Sink const& sink,
                  [[maybe_unused]] Walk walk) {
    if constexpr (rank<Source> == 2 && Source::leaf_tuple::size == 1) {
      auto const& only = detail::item<0>(from.leaves);
      using value = typename item_t<0, typename Source::leaf_tuple>::value_type;
      followed_by<value, decltype(only.f), decltype(from.project)> const f{only.f, from.project};
      detail::apply_stencil(as_stage<decltype(only.reach)>(call), ex, only.image, only.reach, f,
                            sink);
    } else if (!detail::try_chain(as_stage(call), ex, from, from, all_of(from.given_shape()),
                                  sink)) {
      scratch_arena<Ex> scratch(call.name, ex);
      walk(store(call, ex, from, scratch));
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
