// What a GPU has room for, where that decides a wide filter's tiles.
#pragma once

#include <algorithm>
#include <cstdint>
#include <furrow/block/geometry.hpp>
#include <furrow/core/arithmetic.hpp>
#include <furrow/engine/filter/footprint.hpp>
#include <furrow/engine/filter/sum_order.hpp>
#include <furrow/runtime/executor.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace furrow::detail::tuning {
// With longer lists, a ring leaves an SM too few blocks.
inline constexpr int max_ring_weights = 96;
inline constexpr int ring_blocks = 4;
// Short blocks end more evenly, so they get only the steps that filling their ring calls for.
inline constexpr int least_ring_steps = 8;
inline constexpr int ring_lag_per_step = 2;
}  // namespace furrow::detail::tuning

namespace furrow::detail {

struct card_room {
  // What the runtime keeps of an SM's shared memory for each block.
  static constexpr int reserved_bytes = 1 << 10;
  // What every GPU that furrow runs on allows a block.
  static constexpr int least_block_bytes = 64 << 10;

  int multiprocessors;
  int shared_bytes;  // of each

  // The most that a block takes: half of an SM, so that one computes while the other loads.
  [[nodiscard]] constexpr int roomy_block_bytes() const {
    return max(shared_bytes / 2 - reserved_bytes, least_block_bytes);
  }

  // The least that a block takes for an SM to hold no more than so many.
  [[nodiscard]] constexpr int bytes_for_at_most(int blocks) const {
    return shared_bytes / (blocks + 1) - reserved_bytes + 1;
  }

  // In the whole GPU, of a kernel whose registers allow an SM `most`.
  [[nodiscard]] constexpr index_t resident_blocks(int block_bytes, int most) const {
    return index_t{multiprocessors} * clamp(shared_bytes / (block_bytes + reserved_bytes), 1, most);
  }
};

inline card_room room_of(char const* function, gpu const& ex) {
  return {device_attribute(function, device_of(ex), cudaDevAttrMultiProcessorCount),
          device_attribute(function, device_of(ex), cudaDevAttrMaxSharedMemoryPerMultiprocessor)};
}

// How the kernel for separable weights divides its work. A pure function, so tested without a GPU.

// A block goes down a strip, a step of rows at a time. A thread's sums are so many channels along a
// row, and then as many down a column.
template <class Real>
struct ring_shape {
  static constexpr int step_rows = warp_size;
  static constexpr int width = tuning::wide_tile_row_bytes / size_of<Real>;
  static constexpr int each = width / warps_per_block;
  static constexpr int ring_pitch = width + 1;  // odd, since lanes write down the rows
};

struct ring_plan {
  // No larger than it must be: what shared memory leaves of L1 holds the loads that are under way.
  int ring_rows;
  // The rows by which the sums down follow those across: whole shares of a thread. Where that is
  // more than the ring keeps, a block starts so many `spare_rows` early.
  int lag;
  int spare_rows;
  int pitch;  // of a step's pixels; an odd number of vectors, since lanes read down the rows
  int shared_bytes;
  index_t rows;  // of a block's output
};

// For an output of `shape`, whose columns count channels. Nothing if the weights are too many.
template <class Real>
std::optional<ring_plan> plan_ring(shape3 shape, shape2 weights, int channels, card_room card) {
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
  if (plan.shared_bytes > card.roomy_block_bytes()) return std::nullopt;
  // A further block, where ptxas has left it the registers, would take the rest of L1.
  plan.shared_bytes = max(plan.shared_bytes, card.bytes_for_at_most(tuning::ring_blocks));

  // A block's first steps only fill its ring. Long blocks make little of that, but the last of them
  // leave the GPU idle for longer, so the cheapest number of whole waves wins.
  index_t const resident = card.resident_blocks(plan.shared_bytes, tuning::ring_blocks);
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

// The steps by which a block finds the least key under a footprint. A pure function, so tested
// without a GPU.
//
// A tile of keys is widened in place, so that each holds the least of 2, then 4, 8... keys along
// its row. At the right width, any chord is two of those, which may overlap (Urbach and Wilkinson,
// 2008). A footprint that reaches farther than a tile is cut into panels, each with its own.

struct chord_step {
  enum class action : std::uint8_t {
    load,   // `rows` x `width` keys, from `a` rows and `b` pixels past the output's corner
    widen,  // `rows` x `width` keys from row `a`, each with the one `b` further on
    look,   // each output takes in the keys `a` and `b` past its own place in the tile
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

// A block's output is so many words, of whose tile at most `most_words` fit.
struct chord_tile {
  int rows;
  int width;
  int apart;  // the words from one pixel to the next
  int most_words;

  [[nodiscard]] constexpr int most_width() const { return 2 * width; }
};

// Adds the steps for chords that fit one tile.
inline void plan_panel(chord_plan& plan, chords const& panel, chord_tile const& tile) {
  using enum chord_step::action;
  auto const add = [&](chord_step::action what, index_t rows, index_t width, index_t a, index_t b) {
    plan.steps.push_back({what, static_cast<std::uint8_t>(rows), static_cast<std::uint16_t>(width),
                          static_cast<std::int32_t>(a), static_cast<std::int32_t>(b)});
  };
  rect const bounds = bounds_of(panel);
  add(load, tile.rows + bounds.rows - 1, tile.width + (bounds.cols - 1) * tile.apart, bounds.row,
      bounds.col);

  chords left = panel;
  for (index_t span = 1; !left.empty(); span *= 2) {
    if (span > 1) {
      rect const needed = bounds_of(left);
      index_t const last = needed.col + needed.cols - span - bounds.col;
      add(widen, tile.rows + needed.rows - 1, tile.width + last * tile.apart,
          needed.row - bounds.row, span / 2 * tile.apart);
    }
    std::vector<index_t> places;
    std::erase_if(left, [&](chord const& each) {
      // One of exactly twice the span may be done now as well as later, and that saves the last
      // step.
      if (each.cols > 2 * span) return false;
      index_t const first =
          (each.row - bounds.row) * plan.pitch + (each.col - bounds.col) * tile.apart;
      places.push_back(first);
      if (each.cols > span) places.push_back(first + (each.cols - span) * tile.apart);
      return true;
    });
    for (std::size_t i = 0; i < places.size(); i += 2) {
      add(look, 0, 0, places[i], places[min(i + 1, places.size() - 1)]);
    }
  }
}

// The same for chords whose rows fit, in panels of `cols` columns. Each starts where there is
// something left.
inline void plan_rows(chord_plan& plan, chords left, index_t cols, chord_tile const& tile) {
  while (!left.empty()) {
    index_t const end = bounds_of(left).col + cols;
    chords panel;
    chords later;
    for (chord const& each : left) {
      index_t const inside = clamp(end - each.col, 0, each.cols);
      if (inside > 0) panel.push_back({each.row, each.col, inside});
      if (inside < each.cols) later.push_back({each.row, each.col + inside, each.cols - inside});
    }
    plan_panel(plan, panel, tile);
    left = std::move(later);
  }
}

inline chord_plan plan_chords(chords const& shape, chord_tile const& tile) {
  rect const bounds = bounds_of(shape);
  // Panels of equal size, as few as fit.
  auto const share = [](index_t all, index_t most) { return ceil_div(all, ceil_div(all, most)); };
  // Where memory is short, the widest tile would leave a panel only a row or two.
  index_t const least_rows = tile.rows + min<index_t>(bounds.rows, tile.rows / 8) - 1;
  index_t const widest = min<index_t>(tile.most_width(), tile.most_words / least_rows);
  index_t const cols = share(bounds.cols, (widest - tile.width) / tile.apart + 1);
  int const pitch = tile.width + static_cast<int>(cols - 1) * tile.apart;
  index_t const rows =
      share(bounds.rows, min<int>(tile.most_words / pitch, UINT8_MAX) - tile.rows + 1);

  chord_plan plan{{}, pitch, tile.rows + static_cast<int>(rows) - 1};
  for (auto first = shape.begin(); first != shape.end();) {
    auto const last = std::find_if(
        first, shape.end(), [&](chord const& each) { return each.row >= first->row + rows; });
    plan_rows(plan, {first, last}, cols, tile);
    first = last;
  }
  return plan;
}

}  // namespace furrow::detail
