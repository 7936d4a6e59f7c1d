// How separable_kernel and chord_kernel divide their work. The plans are pure functions of the
// GPU's limits, and so are tested without one.
#pragma once

#include <furrow/block/geometry.hpp>
#include <furrow/engine/filter/footprint.hpp>
#include <furrow/engine/filter/sum_order.hpp>
#include <furrow/engine/gpu_limits.hpp>
#include <optional>
#include <vector>

namespace furrow::detail::tuning {
// Weights per axis, and blocks per SM, of separable_kernel. A longer ring lowers occupancy too far.
inline constexpr int max_ring_weights = 96;
inline constexpr int ring_blocks = 4;
// A block takes at most max(least_ring_steps, lag / ring_lag_per_step) steps: enough to amortize
// filling its ring, since shorter blocks balance the load better.
inline constexpr int least_ring_steps = 8;
inline constexpr int ring_lag_per_step = 2;
}  // namespace furrow::detail::tuning

namespace furrow::detail {

// A block of separable_kernel moves down a strip of `width` channels, `step_rows` rows at a time. A
// thread keeps `each` sums: first along a row, and then down a column.
template <class Real>
struct ring_shape {
  static constexpr int step_rows = warp_size;
  static constexpr int width = tuning::wide_tile_row_bytes / size_of<Real>;
  static constexpr int each = width / warps_per_block;
  static constexpr int ring_pitch = width + 1;  // odd, so writing a column has no bank conflicts
};

struct ring_plan {
  // As few as possible: loads in flight need the L1 that shared memory leaves.
  int ring_rows;
  // The rows by which the column sums trail the row sums, a multiple of ring_shape::each. A block
  // starts `spare_rows` early, which is what that rounding adds to the rows that the ring keeps.
  int lag;
  int spare_rows;
  int pitch;  // of the input tile; an odd number of vectors, against bank conflicts
  int shared_bytes;
  index_t rows;  // of a block's output
};

// `shape` is the output's, with its columns in channels. Returns nothing if the ring does not fit.
template <class Real>
std::optional<ring_plan> plan_ring(shape3 shape, shape2 weights, int channels, gpu_limits limits) {
  using ring = ring_shape<Real>;
  if (max(weights.rows, weights.cols) > tuning::max_ring_weights) return std::nullopt;

  ring_plan plan{};
  int const kept = round_up(static_cast<int>(weights.rows) - 1, part_alignment);
  plan.ring_rows = kept + ring::step_rows;
  plan.lag = round_up(kept, ring::each);
  plan.spare_rows = plan.lag - kept;
  constexpr int vector = vector_bytes / size_of<Real>;
  plan.pitch =
      (ceil_div(ring::width + (static_cast<int>(weights.cols) - 1) * channels, vector) | 1) *
      vector;
  plan.shared_bytes =
      size_of<Real> * (ring::step_rows * plan.pitch + plan.ring_rows * ring::ring_pitch);
  if (plan.shared_bytes > limits.max_block_bytes()) return std::nullopt;
  // If the registers allowed one more block per SM, it would take the rest of L1.
  plan.shared_bytes = max(plan.shared_bytes, limits.bytes_for_at_most(tuning::ring_blocks));

  // A block's first steps only fill its ring. Long blocks amortize that, but leave the GPU idle for
  // longer in the last wave. So choose the height at which whole waves cost the least.
  index_t const resident = limits.resident_blocks(plan.shared_bytes, tuning::ring_blocks);
  index_t const strips = shape.layers * ceil_div(shape.cols, ring::width);
  index_t const most_steps = max(tuning::least_ring_steps, plan.lag / tuning::ring_lag_per_step);
  index_t least_cost = INT64_MAX;
  for (index_t steps = ceil_div(plan.lag, ring::step_rows) + 1; steps <= most_steps; ++steps) {
    index_t const rows = steps * ring::step_rows - plan.lag;
    index_t const waves = ceil_div(strips * ceil_div(shape.rows, rows), resident);
    if (index_t const cost = waves * (2 * steps + 1); cost < least_cost) {
      least_cost = cost;
      plan.rows = rows;
    }
  }
  return plan;
}

// One instruction of chord_kernel.
struct chord_step {
  enum class action : std::uint8_t {
    load,   // `rows` x `width` keys, from `a` rows and `b` pixels past the output's corner
    widen,  // `rows` x `width` keys from row `a`, each with the one `b` further on
    read,   // each output joins the keys `a` and `b` words past its own position in the tile
  };

  action what;
  std::uint8_t rows;
  std::uint16_t width;
  std::int32_t a;
  std::int32_t b;
};

struct chord_plan {
  std::vector<chord_step> steps;
  int pitch;
  int rows;
};

// A block's output is `rows` x `width` words. With its halo, the tile may have `most_words`.
struct chord_tile {
  int rows;
  int width;
  int apart;  // the words from one pixel to the next
  int most_words;

  [[nodiscard]] constexpr int most_width() const { return 2 * width; }
};

// Adds the steps for a panel: chords that fit one tile. This and plan_chords are templates only so
// that a file which does not call them does not compile their vectors.
template <class = void>
void plan_panel(chord_plan& plan, chords const& panel, chord_tile const& tile) {
  using enum chord_step::action;
  auto const add = [&](chord_step::action what, index_t rows, index_t width, index_t a, index_t b) {
    plan.steps.push_back({what, static_cast<std::uint8_t>(rows), static_cast<std::uint16_t>(width),
                          static_cast<std::int32_t>(a), static_cast<std::int32_t>(b)});
  };
  rect const bounds = bounds_of(panel);
  add(load, tile.rows + bounds.rows - 1, tile.width + (bounds.cols - 1) * tile.apart, bounds.row,
      bounds.col);

  // Each key covers `span` pixels, and the chords of up to `done` pixels have been read.
  for (index_t span = 1, done = 0;; done = span *= 2) {
    rect const needed = bounds_of(panel, done);
    if (needed.rows == 0) return;
    if (span > 1) {
      index_t const last = needed.col + needed.cols - span - bounds.col;
      add(widen, tile.rows + needed.rows - 1, tile.width + last * tile.apart,
          needed.row - bounds.row, span / 2 * tile.apart);
    }
    bool is_second = false;  // a step reads two keys, or else one key twice
    for (chord const& each : panel) {
      if (each.cols <= done || each.cols > 2 * span) continue;
      index_t place = (each.row - bounds.row) * plan.pitch + (each.col - bounds.col) * tile.apart;
      for (int keys = each.cols > span ? 2 : 1; keys > 0; --keys) {
        if (!is_second) add(read, 0, 0, place, place);
        plan.steps.back().b = static_cast<std::int32_t>(place);
        is_second = !is_second;
        place += (each.cols - span) * tile.apart;
      }
    }
  }
}

// A footprint that reaches farther than a tile is cut into panels, each with a tile of its own.
template <class = void>
chord_plan plan_chords(chords const& shape, chord_tile const& tile) {
  rect const bounds = bounds_of(shape);
  // Panels of equal size, as few as fit.
  auto const share = [](index_t all, index_t most) { return ceil_div(all, ceil_div(all, most)); };
  // With little shared memory, the widest tile would leave a panel only a row or two.
  index_t const least_rows = tile.rows + min<index_t>(bounds.rows, tile.rows / 8) - 1;
  index_t const widest = min<index_t>(tile.most_width(), tile.most_words / least_rows);
  index_t const cols = share(bounds.cols, (widest - tile.width) / tile.apart + 1);
  int const pitch = tile.width + static_cast<int>(cols - 1) * tile.apart;
  index_t const rows =
      share(bounds.rows, min<int>(tile.most_words / pitch, UINT8_MAX) - tile.rows + 1);

  chord_plan plan{{}, pitch, tile.rows + static_cast<int>(rows) - 1};
  chords panel;
  for (std::size_t first = 0, last = 0; first < shape.size(); first = last) {
    while (last < shape.size() && shape[last].row < shape[first].row + rows) ++last;
    // Each panel of these rows starts at the first offset that is left.
    for (index_t done = INT64_MIN;;) {
      index_t left = INT64_MAX;
      for (std::size_t i = first; i < last; ++i) {
        if (shape[i].end() > done) left = min(left, max(shape[i].col, done));
      }
      if (left == INT64_MAX) break;
      done = left + cols;
      panel.clear();
      for (std::size_t i = first; i < last; ++i) {
        index_t const col = max(shape[i].col, left);
        index_t const inside = min(shape[i].end(), done) - col;
        if (inside > 0) panel.push_back({shape[i].row, col, inside});
      }
      plan_panel(plan, panel, tile);
    }
  }
  return plan;
}

}  // namespace furrow::detail
