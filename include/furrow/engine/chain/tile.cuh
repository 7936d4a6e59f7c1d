// A tile of the chain kernel: the loops over a step's pixels, and the parts of a step that do not
// depend on its type, which are loading, storing and filling in a border. Those work on bytes.
#pragma once

#include <furrow/block/async_copy.cuh>
#include <furrow/engine/chain/program.hpp>

namespace furrow::detail::inline FURROW_MODE {

struct chain_memory;  // the tag of its dynamic shared memory

// The byte at `offset` in shared memory, which the compiler is told is a multiple of Alignment.
template <int Alignment = 1>
__device__ __forceinline__ unsigned char* chain_bytes(int offset) {
  return dynamic_shared<unsigned char, chain_memory>() + (offset & -Alignment);
}

// The arguments of a step, among those of its program.
__device__ __forceinline__ step_input const* inputs_of(unsigned char const* arguments,
                                                       chain_step const& step) {
  return reinterpret_cast<step_input const*>(arguments + (step.arguments & -vector_bytes));
}

template <class T>
__device__ __forceinline__ T const& step_object(unsigned char const* arguments,
                                                chain_step const& step) {
  return *reinterpret_cast<T const*>(inputs_of(arguments, step) + step.inputs);
}

// The positions [first, end) along an axis.
struct int_span {
  int first;
  int end;

  [[nodiscard]] __device__ int size() const { return end - first; }
  [[nodiscard]] __device__ int_span within(int low, int high) const {
    return {max(first, low), min(end, high)};
  }
};

// Calls visit(row, col) for each position in rows x cols but not in inner_rows x inner_cols, which
// lies within that or is empty. The block's threads share the positions.
template <class Visit>
__device__ __forceinline__ void for_each_in_frame(int_span rows, int_span cols, int_span inner_rows,
                                                  int_span inner_cols, Visit visit) {
  if (rows.size() <= 0 || cols.size() <= 0) return;
  if (inner_rows.size() <= 0 || inner_cols.size() <= 0) inner_rows = {rows.end, rows.end};
  int const in_whole_rows = (rows.size() - inner_rows.size()) * cols.size();
  int const beside = cols.size() - inner_cols.size();
#pragma unroll 1
  for (int i = thread_id(); i < in_whole_rows + inner_rows.size() * beside; i += block_size) {
    bool const is_beside = i >= in_whole_rows;
    auto const rank = static_cast<unsigned>(is_beside ? i - in_whole_rows : i);
    auto const width = static_cast<unsigned>(is_beside ? beside : cols.size());
    int row = (is_beside ? inner_rows.first : rows.first) + static_cast<int>(rank / width);
    int col = cols.first + static_cast<int>(rank % width);
    if (!is_beside && row >= inner_rows.first) row += inner_rows.size();
    if (is_beside && col >= inner_cols.first) col += inner_cols.size();
    visit(row, col);
  }
}

// The position in [0, size) that `i` stands for beyond an edge that wraps.
__device__ __forceinline__ int wrapped(int i, int size) {
#pragma unroll 1
  while (i < 0) i += size;
#pragma unroll 1
  while (i >= size) i -= size;
  return i;
}

// One axis of a step in one tile. Positions count from the start of the step's buffer.
struct tile_axis {
  step_axis const& plan;
  int origin;  // the stage's own position of that start

  __device__ tile_axis(step_axis const& of, int tile)
      : plan(of), origin(of.first + tile * of.stride) {}

  // The positions that lie in the stage, or up to `margin` beyond it.
  [[nodiscard]] __device__ int_span inside(int margin = 0) const {
    return int_span{0, plan.count}.within(-margin - origin, plan.size + margin - origin);
  }
  [[nodiscard]] __device__ int_span computed() const { return inside(plan.overhang); }

  // The whole patches among those inside.
  template <int Patch>
  [[nodiscard]] __device__ int_span patched() const {
    return {(inside().first + Patch - 1) & -Patch, inside().end & -Patch};
  }

  // The position in the inputs on which position 0 is centred, and all that are read.
  [[nodiscard]] __device__ int centre() const { return plan.corner + origin * plan.step; }
  [[nodiscard]] __device__ int_span read() const {
    return {centre() + computed().first * plan.step - plan.radius,
            centre() + (computed().end - 1) * plan.step + plan.radius + 1};
  }
  // Whether inlined steps would read only real pixels for the whole buffer.
  [[nodiscard]] __device__ bool is_interior() const {
    return inside().size() == plan.count && centre() >= plan.inlined_radius &&
           centre() + plan.count + plan.inlined_radius <= plan.input_size;
  }
  [[nodiscard]] __device__ bool has_border() const {
    return plan.radius != 0 && plan.mode != border::wrap;
  }
  [[nodiscard]] __device__ int_span read_without_border() const {
    return has_border() ? read().within(0, plan.input_size) : read();
  }
  [[nodiscard]] __device__ int mapped(int i) const {
    return has_border() ? static_cast<int>(map_border(i, plan.input_size, plan.mode)) : i;
  }
};

struct step_tile {
  chain_step const& plan;
  index_t layer;
  tile_axis rows;
  tile_axis cols;

  __device__ step_tile(chain_step const& of, index_t last_layer, int tile_row, int tile_col)
      : plan(of), layer(last_layer + of.layer), rows(of.rows, tile_row), cols(of.cols, tile_col) {}

  // Starts to load the stage. The tile is complete after wait_for_async_copies and a barrier.
  __device__ __forceinline__ void start_load(stage_memory const& from) const {
    move_vectors(
        from, [](void* shared, void* global) { async_copy_word<vector_bytes>(shared, global); },
        [](unsigned char* shared, unsigned char* global) {
          detail::async_copy_packet<vector_bytes>(shared, global);
        },
        [](unsigned char& shared, unsigned char const& global) { shared = global; });
  }

  __device__ __forceinline__ void store(stage_memory const& to) const {
    auto const store_vector = [](void const* shared, void* global) {
      packet<unsigned char, vector_bytes> bytes;
      bytes.load_aligned(shared);
      bytes.store(static_cast<unsigned char*>(global));
    };
    move_vectors(to, store_vector, store_vector,
                 [](unsigned char const& shared, unsigned char& global) { global = shared; });
  }

  // Writes the step's border around its inputs, where its windows leave them. Another reader of the
  // same stage may have left another border there. Ends with a barrier if there is any.
  __device__ __forceinline__ void fill_border(step_input const* inputs) const {
    int_span const inner_rows = rows.read_without_border();
    int_span const inner_cols = cols.read_without_border();
    if (inner_rows.size() == rows.read().size() && inner_cols.size() == cols.read().size()) return;
    if (rows.computed().size() <= 0 || cols.computed().size() <= 0) return;
    for_each_in_frame(rows.read(), cols.read(), inner_rows, inner_cols, [&](int row, int col) {
      int const from_row = rows.mapped(row);
      int const from_col = cols.mapped(col);
      bool const is_constant =
          (rows.has_border() && from_row < 0) || (cols.has_border() && from_col < 0);
#pragma unroll 1
      for (step_input const* in = inputs; in != inputs + plan.inputs; ++in) {
        auto const pixel = [&](int r, int c) {
          return chain_bytes(in->buffer.offset + (r - rows.centre()) * in->buffer.pitch +
                             (c - cols.centre()) * in->buffer.pixel_bytes);
        };
#pragma unroll 1
        for (int i = 0; i < in->buffer.pixel_bytes; ++i) {
          pixel(row, col)[i] = is_constant ? in->outside[i] : pixel(from_row, from_col)[i];
        }
      }
    });
    __syncthreads();
  }

 private:
  // Pairs each vector of the buffer with its place in global memory. A thread goes down one column
  // of vectors, by `aligned` or `misaligned`, or at an edge of the image by `single` bytes.
  template <class Aligned, class Misaligned, class Single>
  __device__ __forceinline__ void move_vectors(stage_memory const& memory, Aligned aligned,
                                               Misaligned misaligned, Single single) const {
    auto const down = static_cast<int>(plan.vectors.quotient(block_size));
    auto const own_row = static_cast<int>(plan.vectors.quotient(threadIdx.x));
    auto const own_byte = static_cast<int>(plan.vectors.remainder(threadIdx.x)) * vector_bytes;
    int_span const wanted_rows = rows.computed();
    int_span const bytes{cols.computed().first * plan.pixel_bytes - own_byte,
                         cols.computed().end * plan.pixel_bytes - own_byte};
    if (own_row >= down || bytes.first >= vector_bytes || bytes.end <= 0) return;

    int const row_bytes = plan.cols.size * plan.pixel_bytes;
    int const first_byte = wrapped(cols.origin * plan.pixel_bytes + own_byte, row_bytes);
    bool const is_whole =
        first_byte + vector_bytes <= row_bytes &&
        (plan.cols.overhang != 0 || (bytes.first <= 0 && bytes.end >= vector_bytes));
    auto* const image = static_cast<unsigned char*>(memory.data) + layer * memory.layer_pitch;
    int row = wanted_rows.first + own_row;
    unsigned char* shared = chain_bytes<vector_bytes>(plan.offset + row * plan.pitch + own_byte);
    unsigned char* global = image + (rows.origin + row) * memory.pitch + first_byte;
    if (is_whole && rows.inside().size() == wanted_rows.size() &&
        ((address_of(global) | static_cast<std::uintptr_t>(memory.pitch)) % vector_bytes) == 0) {
#pragma unroll 2
      for (; row < wanted_rows.end; row += down) {
        aligned(shared, global);
        shared += down * plan.pitch;
        global += down * memory.pitch;
      }
      return;
    }
#pragma unroll 2
    for (; row < wanted_rows.end; row += down, shared += down * plan.pitch) {
      global = image + wrapped(rows.origin + row, plan.rows.size) * memory.pitch;
      if (is_whole) {
        misaligned(shared, global + first_byte);
        continue;
      }
#pragma unroll 1
      for (int i = max(bytes.first, 0); i < min(bytes.end, vector_bytes); ++i) {
        single(shared[i], global[wrapped(first_byte + i, row_bytes)]);
      }
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
