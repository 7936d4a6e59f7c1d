// The public types of for_each_band, and how it cuts an image into bands of rows that fit a memory
// budget. The planning is pure, so it is tested without a GPU.
#pragma once

#include <furrow/expr/sampler.hpp>
#include <vector>

namespace furrow {

/// How for_each_band divides its work.
struct band_options {
  /// How many rows above and below its own a band reads.
  index_t halo = 0;
  /// The most bytes to use of each device's memory, or with `cpu` of the host's. 0 means three
  /// quarters of what is free on the device, or 1 GiB.
  index_t budget = 0;
  /// The devices that take bands in turn. If empty, the executor's device. `cpu` ignores them.
  std::vector<int> devices{};
};

/// Whole rows of a job, in `Space`. Valid during the call that receives it.
template <class In, class Out, class Space = device>
struct band {
  rect place;                  ///< of `out`, in the whole output
  view2d<Out, Space> out;      ///< zeroed
  view2d<In const, Space> in;  ///< the same rows of the input
  /// `in` as the source of a stencil, which then computes what it would on the whole image. It is
  /// sampler(with_halo, the input's border).region(inner), and refuses to reach beyond the halo.
  /// Reading a row beyond the halo directly stops a checked build.
  sampler<In, Space> src;
  /// `in` and its halo. The halo ends at the image's edges, except under border::wrap.
  view2d<In const, Space> with_halo;
  rect inner;  ///< of `in`, in `with_halo`
};

/// A band of a job without input.
template <class Out, class Space>
struct band<void, Out, Space> {
  rect place;
  view2d<Out, Space> out;
};

namespace detail {

// The output rows of a band, and the input rows that it holds: the same rows and their halo. Under
// border::wrap, the held rows may reach outside the image.
struct band_rows {
  index_t first;
  index_t count;
  index_t first_held;
  index_t held;
};

struct band_layout {
  index_t rows;
  index_t in_row_bytes;
  index_t out_row_bytes;
  index_t halo;
  bool wraps;

  // The most input rows that a band of `height` holds.
  [[nodiscard]] constexpr index_t held(index_t height) const {
    return wraps ? height + 2 * halo : min(height + 2 * halo, rows);
  }

  [[nodiscard]] constexpr band_rows band(index_t index, index_t height) const {
    index_t const first = index * height;
    index_t const count = min(height, rows - first);
    if (wraps) return {first, count, first - halo, count + 2 * halo};
    index_t const top = max<index_t>(first - halo, 0);
    return {first, count, top, min(first + count + halo, rows) - top};
  }

  // Calls visit(row in the band's buffer, row in the image, count) for each run of consecutive
  // input rows. There are several only where the halo wraps around.
  template <class Visit>
  void for_each_held_run(band_rows const& of, Visit visit) const {
    for (index_t done = 0; done < of.held;) {
      index_t const row = ((of.first_held + done) % rows + rows) % rows;
      index_t const count = min(of.held - done, rows - row);
      visit(done, row, count);
      done += count;
    }
  }
};

namespace tuning {
// The preferred size of a band: large enough to copy at the bus's full bandwidth, and small enough
// to fill the pipeline quickly.
inline constexpr index_t ample_band_bytes = 32 << 20;
// The preferred height of a band, in halos: enough that the halo adds little to what is copied.
inline constexpr index_t ample_band_halos = 8;
// Bands take a quarter of the budget, or up to half if they would be shorter than their halo.
inline constexpr index_t usual_budget_divisor = 4;
inline constexpr index_t least_budget_divisor = 2;
}  // namespace tuning

// The height of a band, if each of `workers` has `slots` bands in memory at once and should get at
// least one. The bands take only part of the budget, and leave the rest to the user's function.
inline index_t plan_band_height(char const* function, band_layout const& layout, index_t budget,
                                index_t slots, index_t workers) {
  index_t const row_bytes = max<index_t>(layout.in_row_bytes + layout.out_row_bytes, 1);
  index_t const halo_bytes = require_bytes(function, layout.held(1) - 1, layout.in_row_bytes);
  if (budget / slots - halo_bytes < row_bytes) {
    refuse(function, "the budget is ", budget, " bytes, but the least that holds ", slots,
           " bands of one row and its halo is ",
           require_bytes(function, slots, halo_bytes + row_bytes));
  }
  auto const fitting = [&](index_t bytes) { return (bytes / slots - halo_bytes) / row_bytes; };
  index_t const widest = max<index_t>(max(layout.in_row_bytes, layout.out_row_bytes), 1);
  index_t const ample =
      max(tuning::ample_band_bytes / widest, tuning::ample_band_halos * layout.halo);
  // A band much shorter than its halo would copy mostly halo.
  index_t const allowed = max(fitting(budget / tuning::usual_budget_divisor),
                              min(fitting(budget / tuning::least_budget_divisor), layout.halo));
  return clamp(min(ample, allowed), 1, ceil_div(layout.rows, workers));
}

}  // namespace detail
}  // namespace furrow
