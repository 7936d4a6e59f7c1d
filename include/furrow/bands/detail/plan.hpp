// How a job is cut into bands. Pure functions, so tested without a GPU.
#pragma once

#include <furrow/core/detail/arithmetic.hpp>
#include <furrow/core/error.hpp>
#include <furrow/kernel/tuning.hpp>

namespace furrow::detail {

// A band's own rows, and those of the input that it holds. Under border::wrap, the latter may
// reach outside the image.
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
    return wraps ? height + 2 * halo : lesser(height + 2 * halo, rows);
  }

  [[nodiscard]] constexpr band_rows band(index_t index, index_t height) const {
    index_t const first = index * height;
    index_t const count = lesser(height, rows - first);
    if (wraps) return {first, count, first - halo, count + 2 * halo};
    index_t const top = greater<index_t>(first - halo, 0);
    return {first, count, top, lesser(first + count + halo, rows) - top};
  }

  // Calls visit(row among those held, row of the image, count) for each run of a band's input.
  template <class Visit>
  void for_each_held_run(band_rows const& of, Visit visit) const {
    for (index_t done = 0; done < of.held;) {
      index_t const row = ((of.first_held + done) % rows + rows) % rows;
      index_t const count = lesser(of.held - done, rows - row);
      visit(done, row, count);
      done += count;
    }
  }
};

// The rows in a band, when `slots` bands are in memory at once and `workers` want one each. They
// take part of the budget, and leave the rest to the user's function.
inline index_t plan_band_height(char const* function, band_layout const& layout, index_t budget,
                                index_t slots, index_t workers) {
  index_t const row_bytes = greater<index_t>(layout.in_row_bytes + layout.out_row_bytes, 1);
  index_t const halo_bytes = require_bytes(function, layout.held(1) - 1, layout.in_row_bytes);
  if (budget / slots - halo_bytes < row_bytes) {
    refuse(function, "the budget is ", budget, " bytes, but the least that holds ", slots,
           " bands of one row and its halo is ",
           require_bytes(function, slots, halo_bytes + row_bytes));
  }
  auto const fitting = [&](index_t bytes) { return (bytes / slots - halo_bytes) / row_bytes; };
  index_t const widest = greater<index_t>(greater(layout.in_row_bytes, layout.out_row_bytes), 1);
  index_t const ample =
      greater(tuning::ample_band_bytes / widest, tuning::ample_band_halos * layout.halo);
  // A band much lower than its halo would copy little else.
  index_t const allowed =
      greater(fitting(budget / tuning::usual_budget_divisor),
              lesser(fitting(budget / tuning::least_budget_divisor), layout.halo));
  return clamped(lesser(ample, allowed), 1, ceil_div(layout.rows, workers));
}

}  // namespace furrow::detail
