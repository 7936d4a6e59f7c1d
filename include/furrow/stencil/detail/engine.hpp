// The engine for a stencil of an image in memory, and its side on the CPU.
#pragma once

#include <furrow/kernel/public_call.hpp>
#include <furrow/kernel/sink.hpp>
#include <furrow/stencil/detail/stencil_source.hpp>

#ifdef __CUDACC__
#include <furrow/stencil/detail/gpu.cuh>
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
        bordered_image<T> const& image = detail::in_layer<Rank>(from.image, place.layer);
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
        index_t const inner = rows_inside ? clamped(-left, first, last) : last;
        index_t const outer = clamped(image.shape().cols - bounds.cols + 1 - left, inner, last);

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

}  // namespace furrow::detail::inline FURROW_MODE
