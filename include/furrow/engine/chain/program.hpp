// The program that the chain kernel runs on each tile. plan.hpp lays it out on the host.
#pragma once

#include <furrow/block/geometry.hpp>
#include <furrow/core/border.hpp>

namespace furrow::detail {

// Pixels in shared memory are copied in whole vectors. This is the fewest that fill some.
FURROW_HOST_DEVICE constexpr int pixels_in_vectors(int pixel_bytes) {
  return vector_bytes / word_width(pixel_bytes);
}

// The pitch in pixels of every stage's buffer, in a kernel whose tiles are about `width` wide. It is
// a compile-time constant, so that a window's reads are a base plus an immediate offset.
FURROW_HOST_DEVICE constexpr int chain_pitch(int width, int pixel_bytes) {
  return width + 2 * max(pixels_in_vectors(pixel_bytes), 8);
}

// One axis of a stage's part of a tile, in the stage's own positions.
struct step_axis {
  int first;  // tile t holds `count` positions from first + t * stride
  int stride;
  int count;
  int size;      // of the stage
  int overhang;  // the positions beyond either end that are computed too, for a reader that wraps

  // Position p reads its inputs within `radius` of corner + p * step, under the border `mode`.
  int corner;
  int step;
  int radius;
  int input_size;
  border mode;
  int inlined_radius = 0;  // the same for all that is inlined into this step
};

// The most steps that are computed as one; see inlining.cuh.
inline constexpr int max_inlined_steps = 12;

// One stage, which is either loaded from memory or computed from earlier steps.
struct chain_step {
  step_axis rows;
  step_axis cols;
  index_t layer;  // the stage's, where the last stage is at layer 0
  divisor patches;  // in a row of its buffer
  divisor vectors;
  int pixel_bytes;
  int offset;          // of its buffer in shared memory
  int pitch;           // of that buffer, in bytes
  int arguments;       // the offset in the program of a step_input for each input, and then its object
  std::uint8_t kind;   // which of the kernel's step types that object has
  std::uint8_t inputs;
  bool by_patches;  // false if its inputs are not aligned for patches, so that it goes by pixels

  // Away from the image's edges, step `inlined_into` computes this one too, if that is not 0. That
  // step then has the type `inlined_kind`, and lists its `members`, of which it is the last.
  std::uint8_t inlined_into;
  std::uint8_t inlined_kind;
  std::uint8_t members[max_inlined_steps];
};

struct input_buffer {
  int offset;  // in shared memory, of the pixel on which the first position of the tile is centred
  int pitch;
  int pixel_bytes;  // 0 for an index, which needs no memory
};

struct step_input {
  alignas(vector_bytes) unsigned char outside[vector_bytes];  // the value of border::constant
  input_buffer buffer;
};

// A stage's pixels in global memory. This is the object of a step that loads.
struct stage_memory {
  void* data = nullptr;
  index_t pitch = 0;
  index_t layer_pitch = 0;

  friend bool operator==(stage_memory const&, stage_memory const&) = default;
};

}  // namespace furrow::detail
