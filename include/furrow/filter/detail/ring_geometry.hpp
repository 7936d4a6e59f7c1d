// How the kernel for separable weights divides its work. A pure function, so tested without a GPU.
#pragma once

#include <furrow/filter/detail/card_room.hpp>
#include <furrow/filter/detail/running_sum.hpp>
#include <furrow/kernel/geometry.hpp>
#include <optional>

namespace furrow::detail {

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
  if (greater(weights.rows, weights.cols) > tuning::max_ring_weights) return std::nullopt;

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
  plan.shared_bytes = greater(plan.shared_bytes, card.bytes_for_at_most(tuning::ring_blocks));

  // A block's first steps only fill its ring. Long blocks make little of that, but the last of them
  // leave the GPU idle for longer, so the cheapest number of whole waves wins.
  index_t const resident = card.resident_blocks(plan.shared_bytes, tuning::ring_blocks);
  index_t const strips = shape.layers * ceil_div(shape.cols, ring::width);
  index_t const most_steps =
      greater(tuning::least_ring_steps, plan.lag / tuning::ring_lag_per_step);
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

}  // namespace furrow::detail
