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

// The object of a step, given its arguments.
template <class Step>
__device__ __forceinline__ Step const& step_object(unsigned char const* arguments) {
  return *reinterpret_cast<Step const*>(arguments + Step::inputs * sizeof(step_input));
}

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
  [[nodiscard]] __device__ int_span read_without_border() const {
    return plan.has_border ? read().within(0, plan.input_size) : read();
  }
};

// A step in one tile.
struct step_tile {
  chain_step const& plan;
  index_t layer;  // of the last step
  tile_axis rows;
  tile_axis cols;
  // Whether every step of the tile lies inside its image, and reads no border.
  bool is_inner;

  // The stage's own position of a pixel of the buffer.
  [[nodiscard]] __device__ index2 position(int row, int col) const {
    return {rows.origin + row, cols.origin + col};
  }

  // Starts to load the stage. The tile is complete after wait_for_async_copies and a barrier.
  __device__ __forceinline__ void start_load() const { move_vectors<true>(); }
  __device__ __forceinline__ void store() const { move_vectors<false>(); }

  // Writes the step's border around its inputs, where its windows leave them. Another reader of the
  // same stage may have left another border there. Ends with a barrier if there is any.
  __device__ __forceinline__ void fill_border(step_input const* inputs) const {
    int_span const inner_rows = rows.read_without_border();
    int_span const inner_cols = cols.read_without_border();
    if (inner_rows.size() == rows.read().size() && inner_cols.size() == cols.read().size()) return;
    if (rows.computed().size() <= 0 || cols.computed().size() <= 0) return;
    for_each_in_frame(rows.read(), cols.read(), inner_rows, inner_cols, [&](int row, int col) {
      int const from_row = inner_rows.has(row) ? row : plan.rows.map(row);
      int const from_col = inner_cols.has(col) ? col : plan.cols.map(col);
      bool const is_constant = (!inner_rows.has(row) && from_row == no_pixel) ||
                               (!inner_cols.has(col) && from_col == no_pixel);
#pragma unroll 1
      for (int k = 0; k < plan.input_count; ++k) {
        int const bytes = inputs[k].pixel_bytes;
        auto const pixel = [&](int r, int c) {
          return chain_bytes(plan.inputs[k] + (r - rows.centre()) * inputs[k].pitch +
                             (c - cols.centre()) * bytes);
        };
        is_constant ? copy_pixel(pixel(row, col), inputs[k].outside, bytes)
                    : copy_pixel(pixel(row, col), pixel(from_row, from_col), bytes);
      }
    });
    __syncthreads();
  }

 private:
  using byte_vector = packet<unsigned char, vector_bytes>;

  __device__ __forceinline__ static void copy_pixel(unsigned char* to, unsigned char const* from,
                                                    int bytes) {
#pragma unroll 1
    for (int i = 0; i < bytes; i += bytes % 4 == 0 ? 4 : 1) {
      if (bytes % 4 == 0) {
        words_at<4>(to + i)->bits = words_at<4>(from + i)->bits;
      } else {
        to[i] = from[i];
      }
    }
  }

  // Moves Bytes between addresses that are multiples of that.
  template <bool Loads, int Bytes>
  __device__ __forceinline__ static void move(unsigned char* shared, unsigned char* global) {
    if constexpr (Loads) {
      async_copy_word<Bytes>(shared, global);
    } else {
      words_at<Bytes>(global)->bits = words_at<Bytes>(shared)->bits;
    }
  }

  // A thread goes down one column of the buffer's vectors.
  template <bool Loads>
  __device__ __forceinline__ void move_vectors() const {
    int const down = plan.vectors.quotient(block_size);
    int const own_row = plan.vectors.quotient(thread_id());
    int const own_byte = plan.vectors.remainder(thread_id()) * vector_bytes;
    if (own_row >= down) return;
    index_t const pitch = plan.memory.pitch;
    auto* const image = static_cast<unsigned char*>(plan.memory.in_layer(layer));
    int first_byte = cols.origin * plan.pixel_bytes + own_byte;
    int const row_bytes = plan.cols.size * plan.pixel_bytes;

    // The rows to move, and the bytes of this thread's vector in each.
    int_span wanted{0, plan.rows.count};
    int_span bytes{0, vector_bytes};
    bool is_straight = true;  // whether those lie in memory as they do in the buffer
    if (!is_inner) {
      wanted = rows.computed();
      bytes = bytes.within(cols.computed().first * plan.pixel_bytes - own_byte,
                           cols.computed().end * plan.pixel_bytes - own_byte);
      if (bytes.size() <= 0) return;
      first_byte = wrapped(first_byte + bytes.first, row_bytes) - bytes.first;
      is_straight = first_byte + bytes.end <= row_bytes;
    }
    int const first_row = wanted.first + own_row;
    unsigned char* shared =
        chain_bytes<vector_bytes>(plan.offset + first_row * plan.pitch + own_byte);
    unsigned char* global = image + (rows.origin + first_row) * pitch + first_byte;
    bool const rows_wrap = !is_inner && wanted.size() != rows.inside().size();
    auto const for_each_row = [&](auto move_one) {
#pragma unroll 1
      for (int row = first_row; row < wanted.end; row += down) {
        if (rows_wrap)
          global = image + wrapped(rows.origin + row, plan.rows.size) * pitch + first_byte;
        move_one();
        shared += down * plan.pitch;
        global += down * pitch;
      }
    };

    auto const skew = static_cast<int>(address_of(global) | static_cast<std::uintptr_t>(pitch)) |
                      bytes.first | bytes.end;
    if (is_straight && !rows_wrap && skew % vector_bytes == 0) [[likely]] {
#ifdef __NVCC__  // clang refuses to unroll a loop whose step it does not know
#pragma unroll 4
#endif
      for (int row = first_row; row < wanted.end; row += down) {
        move<Loads, vector_bytes>(shared, global);
        shared += down * plan.pitch;
        global += down * pitch;
      }
    } else if (is_straight && skew % 4 != 0 && bytes.size() == vector_bytes) {
      for_each_row([&] {
        byte_vector held;
        Loads ? held.load_unaligned(global) : held.load_aligned(shared);
        Loads ? held.store_aligned(shared) : held.store(global);
      });
    } else if (is_straight && skew % 4 == 0) {
      for_each_row([&] {
#pragma unroll
        for (int i = 0; i < vector_bytes; i += 4) {
          if (bytes.has(i)) move<Loads, 4>(shared + i, global + i);
        }
      });
    } else {
      for_each_row(
          [&] { move_bytes<Loads>(shared, global - first_byte, first_byte, row_bytes, bytes); });
    }
  }

  // Moves some bytes of a vector, which may wrap around the end of the image's row.
  template <bool Loads>
  __device__ __forceinline__ static void move_bytes(unsigned char* shared, unsigned char* row,
                                                    int first, int row_bytes, int_span bytes) {
    // Four loads are in flight at once. More would cost every kernel registers.
    constexpr int group = 4;
#pragma unroll 1
    for (int begin = bytes.first; begin < bytes.end; begin += group) {
      unsigned char held[group];
#pragma unroll
      for (int i = 0; i < group; ++i) {
        int const byte = min(begin + i, bytes.end - 1);
        held[i] = Loads ? row[wrapped(first + byte, row_bytes)] : shared[byte];
      }
#pragma unroll
      for (int i = 0; i < group; ++i) {
        if (begin + i < bytes.end) (Loads ? shared[begin + i] : row[first + begin + i]) = held[i];
      }
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
