// sample: gathers the pixels at a pattern's taps, around every pixel or around a list of points.
#pragma once

#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/chain/stages.hpp>
#include <furrow/engine/stencil/arguments.hpp>
#include <furrow/engine/stencil/sample.hpp>

namespace furrow {
namespace detail::inline FURROW_MODE {

// Reads one sample straight from the image: on the CPU, and on the GPU where no tile fits.
template <class Image>
struct sample_at {
  Image images;
  pattern taps;

  FURROW_HOST_DEVICE typename Image::pixel operator()(index_t layer, index_t row,
                                                      index_t col) const {
    auto const& image = detail::in_layer<Image::dimensions>(images, layer);
    index2 const tap = taps.begin()[col % taps.size()];
    return image(image.region.row + row + tap.row, image.region.col + col / taps.size() + tap.col);
  }
  FURROW_HOST_DEVICE typename Image::pixel operator()(index_t row, index_t col) const {
    return (*this)(0, row, col);
  }
};

template <class Pixel, class Out>
constexpr auto require_sample_types() {
  static_assert(!is_tuple<Pixel>, "furrow::sample: 'src' must be one image, not a zip");
  static_assert(
      is_tuple<Pixel> ||
          std::is_same_v<typename value_types<std::remove_const_t<Out>>::type, tuple<Pixel>>,
      "furrow::sample: 'out' must have the element type of 'src'");
}

FURROW_DEFINE_CALL(sample);

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Writes every pixel's samples side by side:
/// out(row, col * taps.size() + k) = src(row + taps[k].row, col + taps[k].col), in each layer of a
/// 3D `src`.
///
/// `out` has the element type of `src`, and does not overlap its image. Queued on the executor's
/// stream. Throws invalid_argument before anything is written.
template <executor Ex, class Src, class Out>
void sample(Ex ex, Src const& src, Out&& out, pattern const& taps) {
  detail::call_scope<detail::sample_call> const call("sample", ex, src, out);
  detail::require_no_steps<Src>();
  auto const from = detail::sampler_of(src);
  using pixel = detail::pixel_of<Src>;
  auto const to = detail::stencil_output<Ex>(call.name, from, std::forward<Out>(out), taps.size());
  detail::require_sample_types<pixel, decltype(to)>();
  if (to.size() == 0) return;
  auto const& given = detail::image_of(from);
  detail::require_valid_rows(call.name, given.limit, given.region, detail::bounds_of(taps));
  detail::scratch_arena<Ex> scratch(call.name, ex);
  auto const image = detail::in_one_plane(call, ex, given, scratch);
#ifdef __CUDACC__
  if constexpr (std::is_same_v<Ex, gpu>) {
    if (detail::sample_from_tiles(call, ex, image, detail::item<0>(to.leaves), taps)) return;
  }
#endif
  detail::sample_at<std::remove_const_t<decltype(image)>> const from_image{image, taps};
  auto const positions = detail::index_source(call.name, to.given_shape());
  detail::run_map(call, ex, detail::projected<Ex>(call.name, positions, from_image),
                  detail::sink_of(to));
}

/// Writes a row of samples for each of `points`: out(i, k) = src(points[i] + taps[k]).
///
/// `points` is a 1D input of index2, which are positions in the whole image and may lie outside it.
/// For a 3D `src` they are index3, and the taps lie in each point's layer.
/// `out` has a row for each, of which a `counted` input fills only the first. Otherwise as above.
template <executor Ex, class Src, class Points, class Out>
void sample(Ex ex, Src const& src, Points const& points, Out&& out, pattern const& taps) {
  detail::call_scope<detail::sample_call> const call("sample", ex, src, points, out);
  detail::require_no_steps<Src>();
  auto const from = detail::sampler_of(src);
  detail::require_space<Ex, decltype(from)>();
  auto const at = detail::input_source<Ex>(points);
  using given_points = std::remove_const_t<decltype(at)>;
  constexpr int dimensions = detail::rank<typename detail::sampler_type<Src>::source>;
  static_assert(
      detail::rank<given_points> == 1 &&
          std::is_same_v<typename detail::value_types<given_points>::element,
                         detail::position_t<dimensions>>,
      "furrow::sample: 'points' is a 1D input of fw::index2, or for a 3D 'src' of fw::index3");
  static_assert(detail::rank<detail::view_t<Out>> == 2,
                "furrow::sample: 'out' must be 2D, with a row for each point; reshape() a 1D one");
  auto const to = detail::output_source<Ex>(std::forward<Out>(out));
  using pixel = detail::pixel_of<Src>;
  detail::require_sample_types<pixel, decltype(to)>();
  if (shape2 const wanted{at.size(), taps.size()}; to.shape() != wanted) {
    detail::refuse(call.name, "'out' is ", to.shape(), " but must be ", wanted,
                   " (rows x cols): a row for each point, and a column for each tap");
  }
  detail::require_apart(call.name, "src", detail::image_of(from).pixels, "out", to);
  detail::require_apart(call.name, "points", at, "out", to);
  if (to.size() == 0) return;

  detail::scratch_arena<Ex> scratch(call.name, ex);
  detail::sample_points(
      call, ex,
      detail::point_samples<dimensions, pixel>{
          detail::in_one_plane(call, ex, detail::image_of(from), scratch), at.over,
          detail::item<0>(detail::stored(call, ex, at, scratch).leaves).data,
          detail::item<0>(to.leaves), taps});
}

}  // namespace FURROW_MODE
}  // namespace furrow
