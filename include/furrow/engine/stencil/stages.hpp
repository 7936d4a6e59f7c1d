// The engine for a stencil of an image in memory, and its side on the CPU.
#pragma once

#include <furrow/engine/map.hpp>
#include <furrow/expr/sink.hpp>
#include <furrow/expr/stencil_source.hpp>
#include <furrow/runtime/enqueue.hpp>
#include <type_traits>

#ifdef __CUDACC__
#include <furrow/engine/stencil/chain_kernel.cuh>
#include <furrow/engine/stencil/gpu.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

template <int Rank, class T, class Reach, class F, class Sink>
void run_stencil(public_call const& /*call*/, cpu /*ex*/,
                 stencil_source<Rank, T, Reach, F> const& from, Sink const& sink) {
  through_layers<Rank> const rows(from.shape().rows);
  rect const bounds = from.reach.bounds();
  detail::take_runs(
      sink, extent_of(from.shape()), [&](auto out, index_t row, index_t first, index_t last) {
        layer_place const place = rows[row];
        bordered_plane<T> const& image = detail::in_layer<Rank>(from.image, place.layer);
        auto const through_border = [&](auto to, index_t begin, index_t end) {
          for (index_t col = begin; col < end; ++col) {
            to.put({row, col}, from.template compute_on_host<Sink>(neighbours<T>::in_image(
                                   from.in_image(place.within, col), image)));
          }
          return to;
        };

        // The columns [inner, outer) read nothing outside the image.
        index2 const start = from.in_image(place.within, 0);
        bool const rows_inside =
            range_within(start.row + bounds.row, bounds.rows, image.shape().rows);
        index_t const left = start.col + bounds.col;
        index_t const inner = rows_inside ? clamp(-left, first, last) : last;
        index_t const outer = clamp(image.shape().cols - bounds.cols + 1 - left, inner, last);

        out = through_border(out, first, inner);
        plane<T const> const pixels = image.leaf();
        for (index_t col = inner; col < outer; ++col) {
          index2 const at{start.row, start.col + col};
          out.put({row, col}, from.template compute_on_host<Sink>(neighbours<T>::in_rows(
                                  at, pixels.address(at.row, at.col), pixels.pitch)));
        }
        return through_border(out, outer, last);
      });
}

// The engine for a stencil that reaches through the layers of a volume, and its side on the CPU.

template <class From, class Sink>
void run_stencil3(public_call const& /*call*/, cpu /*ex*/, From const& from, Sink const& sink) {
  index_t const rows = from.shape().rows;
  detail::take_runs(sink, extent_of(from.shape()),
                    [&](auto out, index_t row, index_t first, index_t last) {
                      index3 at = from.in_volume({row / rows, row % rows, first});
                      for (index_t col = first; col < last; ++col, ++at.col) {
                        out.put({row, col}, from.template compute_on_host<Sink>(at));
                      }
                      return out;
                    });
}

// Stencils of any image, and sources that have stencils among their leaves. Each takes the first
// way that serves: the engine for one image in memory, the chain's kernel, or scratch memory.

// The stages of a chain are all kernels of this call, whichever takes the chain: each then compiles
// once, and has a tile of shared memory that is its own even under -G.
FURROW_DEFINE_CALL(stencil);
FURROW_DEFINE_CALL(stencil3);

inline stencil_call as_stage(public_call const& call) { return {call}; }

template <class Call, class Chain, class Input, class Part, class Sink>
bool drain_chain(Call const& /*call*/, cpu /*ex*/, Chain const& /*chain*/, Input const& /*input*/,
                 Part /*region*/, Sink const& /*sink*/) {
  return false;
}

template <class Pixel>
inline constexpr bool has_gaps = false;
template <class... Ts>
inline constexpr bool has_gaps<tuple<Ts...>> = size_of<tuple<Ts...>> > (size_of<Ts> + ...);

// Gaps between members are loaded but never stored, which compute-sanitizer would report.
template <class Pixel, class Ex, class Shape>
auto make_pixels(scratch_arena<Ex>& scratch, Shape shape) {
  if constexpr (has_gaps<Pixel> && std::is_same_v<Ex, gpu>) {
    return scratch.template make_zeroed<Pixel>(shape);
  } else {
    return scratch.template make<Pixel>(shape);
  }
}

// The same image with its pixels in one plane, which for a zip holds tuples.
template <class Ex, class Source>
auto in_one_plane([[maybe_unused]] public_call const& call, [[maybe_unused]] Ex const& ex,
                  bordered<Source> const& image, [[maybe_unused]] scratch_arena<Ex>& scratch) {
  if constexpr (is_one_plane<Source>) {
    return image;
  } else {
    auto const pixels =
        detail::make_pixels<typename bordered<Source>::pixel>(scratch, image.shape());
    detail::store_members(as_stage(call), ex, image.pixels, detail::tuple_of(pixels));
    return image.from(detail::source_of_leaves(image.shape(), detail::as_input(pixels)));
  }
}

template <class Call, class Ex, class Source, class Reach, class F, class Sink>
void run_unchained(Call const& call, Ex const& ex, bordered<Source> const& image,
                   Reach const& reach, F const& f, Sink const& sink) {
  scratch_arena<Ex> scratch(call.name, ex);
  detail::run_stencil(call, ex,
                      stencil_source<rank<Source>, typename bordered<Source>::pixel, Reach, F>{
                          detail::in_one_plane(call, ex, image, scratch), reach, f},
                      sink);
}

// A reach through the layers has an engine of its own, which reads each member of a zip where it
// is.
template <class Call, class Ex, class Source, int... Radii, class F, class Sink>
void run_unchained(Call const& call, Ex const& ex, bordered<Source> const& image,
                   volume_reach<Radii...> /*reach*/, F const& f, Sink const& sink) {
  scratch_arena<Ex> scratch(call.name, ex);
  auto const voxels = image.from(detail::stored(call, ex, image.pixels, scratch));
  detail::run_stencil3(
      call, ex, volume_source<decltype(voxels.pixels), volume_reach<Radii...>, F>{voxels, f}, sink);
}

// Hands f(reach(pixel)) to `sink` for each pixel of the image's region.
template <class Call, class Ex, class Source, class Reach, class F, class Sink>
void apply_stencil(Call const& call, Ex const& ex, bordered<Source> const& image,
                   Reach const& reach, F const& f, Sink const& sink) {
  detail::require_callable_on<Ex, F>();
  image.limit.require(call.name, image.region, reach.bounds());
  if constexpr (!is_one_plane<Source>) {
    lazy_stencil<void, Source, Reach, F> const last{image, reach, f};
    if (detail::drain_chain(call, ex, last, image.pixels, image.region, sink)) return;
  }
  detail::run_unchained(call, ex, image, reach, f, sink);
}

// The two functions that kernel/enqueue_into_sink.hpp asks for.

template <class Ex, class Source>
auto store_stencils(public_call const& call, Ex const& ex, Source const& from,
                    scratch_arena<Ex>& scratch) {
  auto const in_memory = [&]<class Leaf>(Leaf const& leaf) {
    if constexpr (is_stencil<Leaf>) {
      auto const values = scratch.template make<typename Leaf::value_type>(from.given_shape());
      detail::apply_stencil(as_stage(call), ex, leaf.image, leaf.reach, leaf.f,
                            detail::sink_into(detail::tuple_of(values)));
      return detail::as_input(values);
    } else {
      return leaf;
    }
  };
  return detail::make_source<rank<Source>>(from.over, detail::map_items(from.leaves, in_memory),
                                           from.project);
}

template <class Ex, class Next, class T, class Source, class Reach, class F, class Sink, class Walk>
void drain_stencils(public_call const& call, Ex const& ex,
                    source<2, Next, lazy_stencil<T, Source, Reach, F>> const& from,
                    Sink const& sink, Walk /*walk*/) {
  auto const& only = detail::item<0>(from.leaves);
  detail::apply_stencil(as_stage(call), ex, only.image, only.reach,
                        followed_by<T, F, Next>{only.f, from.project}, sink);
}

template <class Ex, class Source, class Sink, class Walk>
void drain_stencils(public_call const& call, Ex const& ex, Source const& from, Sink const& sink,
                    Walk walk) {
  if (detail::drain_chain(as_stage(call), ex, from, from, all_of(from.given_shape()), sink)) return;
  scratch_arena<Ex> scratch(call.name, ex);
  walk(detail::store_stencils(call, ex, from, scratch));
}

}  // namespace furrow::detail::inline FURROW_MODE
