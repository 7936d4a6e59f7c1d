#pragma once

#include <furrow/map/detail/engine.hpp>
#include <furrow/stencil/detail/arguments.hpp>
#include <furrow/stencil/pattern.hpp>
#include <type_traits>
#include <utility>

#ifdef __CUDACC__
#include <furrow/stencil/detail/sample_kernel.cuh>
#endif

namespace furrow {
namespace detail {

// One sample, straight from the image: the CPU's way, and the GPU's where no tile fits.
template <class T>
struct sample_at {
  bordered_image<T> image;
  pattern taps;

  FURROW_HOST_DEVICE T operator()(index_t row, index_t col) const {
    index2 const tap = taps.begin()[col % taps.size()];
    return image(image.region.row + row + tap.row, image.region.col + col / taps.size() + tap.col);
  }
};

inline namespace FURROW_MODE {
FURROW_DEFINE_CALL(sample);
}

}  // namespace detail

inline namespace FURROW_MODE {

/// Writes every pixel's samples side by side:
/// out(row, col * taps.size() + k) = src(row + taps[k].row, col + taps[k].col).
///
/// `out` has the element type of `src`, and does not overlap its image. Queued on the executor's
/// stream. Throws invalid_argument before anything is written.
template <executor Ex, class Src, class Out>
void sample(Ex ex, Src const& src, Out&& out, pattern const& taps) {
  detail::traced<detail::sample_call> const call("sample");
  auto const from = detail::sampler_of(src);
  using pixel = detail::pixel_of<Src>;
  auto const to = detail::stencil_output<Ex>(call.name, from, std::forward<Out>(out), taps.size());
  static_assert(std::is_same_v<decltype(to.leaves), detail::tuple<detail::plane<pixel>>>,
                "furrow::sample: 'out' has the element type of 'src'");
  if (to.size() == 0) return;
  auto const& image = detail::image_of(from);
  image.limit.require(call.name, image.region, detail::bounds_of(taps));
#ifdef __CUDACC__
  if constexpr (std::is_same_v<Ex, gpu>) {
    if (detail::sample_from_tiles(call, ex, image, detail::item<0>(to.leaves), taps)) return;
  }
#endif
  detail::sample_at<pixel> const from_image{image, taps};
  detail::run_map(call, ex,
                  detail::projected<Ex>(call.name, detail::index_source<2>(to.over), from_image),
                  detail::sink_of(to));
}

}  // namespace FURROW_MODE
}  // namespace furrow
