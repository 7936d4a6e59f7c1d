// The pixels that a thread of the chain kernel computes at once, and where it finds their inputs. A
// patch has:
//
//   rows, cols                        its size
//   margin                            how far around that it computes too, for inlined readers
//   index(y, x), layer()              the position in the inputs on which a pixel is centred
//   input<T, K, Reach>(how)           input K, as far as that around the pixels
#pragma once

#include <furrow/block/patch.cuh>
#include <furrow/engine/chain/tile.cuh>

namespace furrow::detail::tuning {
// Blocks per SM, which hide each other's loads and barriers. A step that would spill has fewer.
inline constexpr int chain_blocks = 3;
inline constexpr int roomy_chain_blocks = 2;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

struct step_shape {
  int rows;  // of a patch
  int cols;
  int widest;  // the bytes of its largest pixel
  int cost;    // instructions per pixel
  // The steps of `every` for which the patch is compiled. Any others go pixel by pixel.
  int row_step = 1;
  int col_step = 1;
  // Whether its function is told that a patch starts at an even index. Tests of w.index()'s parity,
  // as in a demosaic or an interpolation, then cost nothing.
  bool knows_parity = false;
  // Whether it is also compiled to read global memory. Others have as fast a kernel of their own.
  bool may_be_direct = false;
  bool shuffles = false;  // see inlining.cuh
  int blocks = tuning::chain_blocks;

  // For inlining: how far it reads, the instructions of its function alone, and the bytes that its
  // own kernel would move for a pixel.
  int row_radius = 0;
  int col_radius = 0;
  int own_cost = 0;
  int bytes = 0;

  // The instructions that the planner charges for each recomputed pixel, since it cannot see what a
  // user's function costs. It is 0 for furrow's own functions.
  int penalty = 0;

  [[nodiscard]] FURROW_HOST_DEVICE constexpr int input_cols() const { return cols * col_step; }
};

// Calls visit(y, x) for each pixel of a patch and of its margin, fully unrolled.
template <class Patch>
__device__ __forceinline__ void for_each_pixel(auto visit) {
  constexpr int above = Patch::margin.rows;
  constexpr int beside = Patch::margin.cols;
  constexpr int cols = Patch::cols + 2 * beside;
#pragma unroll
  for (int i = 0; i < (Patch::rows + 2 * above) * cols; ++i)
    visit(i / cols - above, i % cols - beside);
}

// An input whose rows are Pitch pixels apart. The patch's first pixel is centred on `first`.
template <class T, int Pitch>
struct buffered_input {
  T const* first;
  extraction how;

  [[nodiscard]] __device__ __forceinline__ neighbours<T> around(index2 index, int y, int x) const {
    return {index, first + y * Pitch, byte_strides(Pitch * size_of<T>, size_of<T>), x, how};
  }
};

// The same in registers, loaded from global memory in the widest aligned words. The compiler would
// not find those by itself among rows whose pitch it does not know. It drops any that are not read.
template <class T, step_shape Shape, margins Reach>
class loaded_input {
 public:
  __device__ __forceinline__ loaded_input(T const* first, index_t pitch, extraction how)
      : how_(cols * size_of<T> % 4 == 0 ? how : extraction::none) {
#pragma unroll
    for (int y = 0; y < rows; ++y) {
      T const* const row = detail::advance_bytes(first, (y - Reach.rows) * pitch);
      load<side>(y, row, -round_up(Reach.cols, side), 0);
      load<cols>(y, row, 0, cols);
      load<side>(y, row, cols, cols - Shape.col_step + 1 + Reach.cols);
    }
  }

  [[nodiscard]] __device__ __forceinline__ neighbours<T> around(index2 index, int y, int x) const {
    auto const* const first = reinterpret_cast<T const*>(bytes_ + offset(Reach.rows, 0));
    return buffered_input<T, 2 * left + cols>{first, how_}.around(index, y, x);
  }

 private:
  static constexpr int rows = (Shape.rows - 1) * Shape.row_step + 1 + 2 * Reach.rows;
  static constexpr int cols = Shape.input_cols();
  static constexpr int left = round_up(Reach.cols, cols);
  // The pixels that are loaded together beside the patch.
  static constexpr int side =
      min(cols, max(1 << ceil_log2(max(Reach.cols, 1)), 4 / min(lowest_bit(size_of<T>), 4)));

  FURROW_HOST_DEVICE static constexpr int offset(int y, int x) {
    return (y * (2 * left + cols) + left + x) * size_of<T>;
  }

  template <int Length>
  __device__ __forceinline__ void load(int y, T const* row, int first, int end) {
#pragma unroll
    for (int x = first; x < end; x += Length) {
      packet<T, Length> pixels;
      pixels.load_aligned(row + x);
      pixels.store_aligned(bytes_ + offset(y, x));
    }
  }

  alignas(vector_bytes) unsigned char bytes_[offset(rows, -left)];
  extraction how_;
};

// A patch of a tile. One of a single pixel has no alignment, and any steps.
template <step_shape Shape, bool IsSingle>
struct tile_patch {
  static constexpr bool is_single = IsSingle;
  static constexpr bool is_in_buffers = false;
  static constexpr int rows = IsSingle ? 1 : Shape.rows;
  static constexpr int cols = IsSingle ? 1 : Shape.cols;
  static constexpr margins margin{0, 0};

  step_tile const& tile;
  int top;  // within the step's buffer
  int left;
  bool only_lends = false;  // whether it is computed only for the lanes beside it, and not stored

  [[nodiscard]] __device__ __forceinline__ index_t layer() const {
    return tile.layer + tile.plan.layer;
  }

  [[nodiscard]] __device__ __forceinline__ index2 index(int y, int x) const {
    return {centre<rows>(tile.rows, top) + y * Shape.row_step,
            centre<cols>(tile.cols, left) + x * Shape.col_step};
  }

 private:
  template <int Side>
  __device__ __forceinline__ static int centre(tile_axis const& axis, int within) {
    int const own = IsSingle ? wrapped(axis.origin + within, axis.plan.size) : axis.origin + within;
    // The mask changes no bit, and tells the compiler which are zero.
    return (axis.plan.corner + own * axis.plan.step) &
           (Shape.knows_parity && Side > 1 ? 0x3FFF'FFFE : 0x3FFF'FFFF);
  }
};

// A patch whose inputs are in shared memory.
template <int Width, step_shape Shape, bool IsSingle>
struct step_patch : tile_patch<Shape, IsSingle> {
  using step_patch::tile_patch::left;
  using step_patch::tile_patch::tile;
  using step_patch::tile_patch::top;

  static constexpr bool is_in_buffers = true;
  template <class T>
  static constexpr int pitch = chain_pitch(Width, size_of<T>);

  // The pixel of an input on which the patch's first is centred, or one that lies further on.
  template <class T>
  [[nodiscard]] __device__ __forceinline__ T const* first(int input, int further_down = 0,
                                                          int further_along = 0) const {
    int const down = further_down + top * (IsSingle ? tile.plan.rows.step : Shape.row_step);
    int const along = further_along + left * (IsSingle ? tile.plan.cols.step : Shape.col_step);
    return reinterpret_cast<T const*>(
        chain_bytes<alignment<T>>(input + (down * pitch<T> + along) * size_of<T>));
  }

  template <class T, std::size_t K, margins Reach>
  __device__ __forceinline__ auto input(extraction how) const {
    return input_from(first<T>(tile.plan.inputs[K]), how);
  }

  // The same for a step that is inlined into this one.
  template <class T, std::size_t K, margins Reach>
  __device__ __forceinline__ auto input(chain_step const& member, extraction how) const {
    return input_from(first<T>(member.inputs[K], skipped(tile.plan.rows, member.rows),
                               skipped(tile.plan.cols, member.cols)),
                      how);
  }

  // Pixel (y, x) of such a step that doubles its input. The patch starts at an even position.
  template <class T>
  [[nodiscard]] __device__ __forceinline__ T doubled(chain_step const& member, int y, int x) const {
    int const row = (top + skipped(tile.plan.rows, member.rows) + 1) >> 1;
    int const col = (left + skipped(tile.plan.cols, member.cols) + 1) >> 1;
    auto const* const corner = reinterpret_cast<T const*>(
        chain_bytes<align_of<T>>(member.inputs[0] + (row * pitch<T> + col) * size_of<T>));
    return corner[(y >> 1) * pitch<T> + (x >> 1)];
  }

 private:
  template <class T>
  static constexpr int alignment =
      word_width(IsSingle ? align_of<T> : Shape.input_cols() * size_of<T>);

  template <class T>
  __device__ __forceinline__ static buffered_input<T, pitch<T>> input_from(T const* corner,
                                                                           extraction how) {
    return {corner, alignment<T> % 4 == 0 ? how : extraction::none};
  }

  // From the start of an inlined step's buffer to the start of this one's.
  __device__ __forceinline__ static int skipped(step_axis const& own, step_axis const& member) {
    return own.corner + own.first - member.corner - member.first;
  }
};

// A patch whose inputs are in global memory, and aligned; see chain_header::images.
template <step_shape Shape>
struct direct_patch : tile_patch<Shape, false> {
  stage_memory const* images;
  // Computed once, so that the compiler sees where inlined steps load the same pixels.
  index2 first = this->index(0, 0);

  template <class T, std::size_t K, margins Reach>
  [[nodiscard]] __device__ __forceinline__ loaded_input<T, Shape, Reach> input(
      extraction how) const {
    return {address<T>(images[K], first), images[K].pitch, how};
  }

  template <class T, std::size_t K, margins Reach>
  __device__ __forceinline__ auto input(chain_step const& /*member*/, extraction how) const {
    return input<T, K, Reach>(how);
  }

  template <class T>
  [[nodiscard]] __device__ __forceinline__ T doubled(chain_step const& /*member*/, int y,
                                                     int x) const {
    stage_memory const& image = images[repeated_image];
    return detail::advance_bytes(address<T>(image, {first.row >> 1, first.col >> 1}),
                                 (y >> 1) * image.pitch)[x >> 1];
  }

 private:
  template <class T>
  [[nodiscard]] __device__ __forceinline__ T const* address(stage_memory const& image,
                                                            index2 at) const {
    return detail::advance_bytes(static_cast<T const*>(image.in_layer(this->tile.layer)),
                                 at.row * image.pitch) +
           at.col;
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
