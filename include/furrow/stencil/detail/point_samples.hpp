// A call of `sample` at points, and its side on the CPU.
#pragma once

#include <cstdint>
#include <furrow/kernel/parallel.hpp>
#include <furrow/kernel/public_call.hpp>
#include <furrow/stencil/detail/bordered_image.hpp>
#include <furrow/stencil/pattern.hpp>

namespace furrow::detail::inline FURROW_MODE {

template <int Rank, class T>
struct point_samples {
  stored_image<Rank, T> image;
  extent count;
  position_t<Rank> const* points;
  plane<T> out;
  pattern taps;

  // The pixel at `tap` from `point`, or null where the constant stands for it.
  [[nodiscard]] FURROW_HOST_DEVICE T const* find(position_t<Rank> point, index2 tap) const {
    // Points are data, so the sums may overflow.
    auto const sum = [](index_t a, index_t b) {
      return static_cast<index_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
    };
    position_t<Rank> wanted = point;
    wanted.row = sum(wanted.row, tap.row);
    wanted.col = sum(wanted.col, tap.col);
    image.limit.check(wanted.row, image.shape().rows);
    position_t<Rank> const at = map_position(wanted, image.shape(), image.mode);
    return is_pixel(at) ? image.leaf().address(stacked(at, image.shape()).row, at.col) : nullptr;
  }
};

template <int Rank, class T>
void sample_points(public_call const& /*call*/, cpu /*ex*/, point_samples<Rank, T> const& job) {
  chunks const pieces({{job.count.cols(), job.taps.size()}});
  detail::parallel_for(pieces.count(), [&](index_t chunk) {
    pieces.for_each_run(pieces[chunk], [&](index_t i, index_t first, index_t last) {
      for (index_t k = first; k < last; ++k) {
        T const* const pixel = job.find(job.points[i], job.taps[k]);
        detail::put(job.out.address(i, k), pixel == nullptr ? job.image.outside : *pixel);
      }
    });
  });
}

}  // namespace furrow::detail::inline FURROW_MODE
