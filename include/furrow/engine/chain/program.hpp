// The program that the chain kernel runs on each tile. layout.hpp lays it out on the host.
#pragma once

#include <furrow/core/border.hpp>
#include <furrow/engine/chain/tile_order.hpp>

namespace furrow::detail {

// The fewest pixels that fill whole vectors, which is how tiles are copied.
FURROW_HOST_DEVICE constexpr int pixels_in_vectors(int pixel_bytes) {
  return vector_bytes / word_width(pixel_bytes);
}

// The pitch in pixels of every stage's buffer, in a kernel whose tiles are about `width` wide. It
// is a compile-time constant, so that a window's reads are a base plus an immediate offset.
FURROW_HOST_DEVICE constexpr int chain_pitch(int width, int pixel_bytes) {
  return width + 2 * max(pixels_in_vectors(pixel_bytes), 8);
}

constexpr int pitch_in_bytes(int width, int pixel_bytes) {
  return pixel_bytes == 0 ? 0 : chain_pitch(width, pixel_bytes) * pixel_bytes;
}

// The lanes for a row of patches. With shuffles, the first and the last only supply halo columns.
FURROW_HOST_DEVICE constexpr int shuffling_lanes(int width, int patch_cols) {
  return min(width / patch_cols, warp_size);
}

// The most leaves that a step reads, and the most steps that are computed as one; see inlining.cuh.
inline constexpr int max_step_inputs = 8;
inline constexpr int max_inlined_steps = 12;

// Divides the number of a thread's item in a tile, in two instructions. It is exact for dividends
// below 2^14 and divisors up to 256.
struct small_divisor {
  static constexpr int shift = 22;

  int value = 1;
  unsigned reciprocal = 1U << shift;

  small_divisor() = default;
  constexpr explicit small_divisor(int of)
      : value(max(of, 1)), reciprocal(ceil_div(1U << shift, static_cast<unsigned>(value))) {}

  [[nodiscard]] FURROW_HOST_DEVICE int quotient(int i) const {
    return static_cast<int>(std::uint64_t{reciprocal} * static_cast<unsigned>(i) >> shift);
  }
  [[nodiscard]] FURROW_HOST_DEVICE int remainder(int i) const { return i - quotient(i) * value; }
};

// A stage's pixels in global memory.
struct stage_memory {
  void* data = nullptr;
  index_t pitch = 0;
  index_t layer_pitch = 0;

  [[nodiscard]] FURROW_HOST_DEVICE void* in_layer(index_t layer) const {
    return static_cast<unsigned char*>(data) + layer * layer_pitch;
  }

  friend bool operator==(stage_memory const&, stage_memory const&) = default;
};

// One axis of a stage's part of a tile, in the stage's own positions.
struct alignas(8) step_axis {
  int first;  // tile t holds `count` positions from first + t * stride
  int stride;
  int count;
  // Position p reads its inputs within `radius` of corner + p * step.
  int corner;
  int step;
  int radius;

  // The rest matters only at an edge of the image.
  int size;      // of the stage
  int overhang;  // the positions beyond either end that are computed too, for a reader that wraps
  int input_size;
  bool has_border;     // whether it reads past its inputs' ends, under any border but wrap
  std::uint8_t phase;  // for a repeat, the copies of its input's first pixel that precede a tile
  near_border map{0, border::constant};
};

// One stage, which is loaded from memory or computed from earlier steps. A kernel reads its fields
// at a run-time index, which is slow, so those that every tile needs are few and adjacent.
struct alignas(8) chain_step {
  small_divisor patches;  // in a row of its buffer
  int patch_count;        // 0 if it runs a pixel at a time; see pass_layout::suits_patches
  int offset;             // of its buffer in shared memory
  std::uint16_t
      arguments;      // the offset in the program of a step_input for each input, and its object
  std::uint8_t kind;  // which of the kernel's step types that object has
  // In an inner tile, the type that computes it together with its inlined `members`, and the next
  // step that is not inlined.
  std::uint8_t inner_kind;
  std::uint8_t inner_next;
  // Whether each thread of an inner tile reads only what it has computed itself in the step before.
  bool skips_barrier;
  std::uint8_t input_count;
  // In shared memory, the pixel of each input on which the tile's first position is centred.
  int inputs[max_step_inputs];

  // For a step that is loaded or stored.
  small_divisor vectors;  // in a row of its buffer
  int pitch;              // of that buffer, in bytes
  int pixel_bytes;
  stage_memory memory;  // of the layer that goes with layer 0 of the last step

  step_axis rows;
  step_axis cols;
  index_t layer;
  std::uint8_t members[max_inlined_steps];
};

// What it takes to fill in the border of a step's input.
struct step_input {
  alignas(vector_bytes) unsigned char outside[vector_bytes];  // the value of border::constant
  int pitch;
  int pixel_bytes;  // 0 for an index, which needs no memory
};

// In a direct pass, input k of each step is chain_header::images[k], and that of a repeat this one.
inline constexpr int repeated_image = max_step_inputs;

struct chain_header {
  int loads;    // the steps that load, which come first
  int buffers;  // steps [0, buffers) write shared memory: all but a last one that writes the sink
  int inner_first;  // the first step that an inner tile computes
  // Whether inner tiles read global memory directly, with no shared memory and no barrier. That
  // needs aligned inputs, and one group of inlined steps, or one step that may_be_direct.
  bool is_direct;
  int_span inner_rows;  // the inner tiles of a layer; see step_tile
  int_span inner_cols;
  divisor layer_tiles;
  tile_order order;
  stage_memory images[repeated_image + 1];
};

}  // namespace furrow::detail
