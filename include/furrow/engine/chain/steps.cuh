// The steps of the chain kernel. Each computes a patch of a stage from its inputs in shared memory,
// fully unrolled, so that the compiler shares the loads and the common subexpressions of its pixels.
//
// A step is a trivially copyable object with:
//
//   value_type                 that of the stage
//   inputs, shape              the number of leaves that it reads, and a step_shape
//   compute<Form>(patch, put)  calls put(y, x, value) for each pixel of a step_patch
#pragma once

#include <furrow/engine/chain/tile.cuh>
#include <furrow/engine/stencil/geometry.hpp>
#include <furrow/engine/stencil/patch_values.cuh>

namespace furrow::detail::tuning {
// The most bytes of results in a patch, all of which stay in registers until it is stored.
inline constexpr int max_step_result_bytes = 64;
// A user's function may cost far more than its taps say, as with a division or a root. The planner
// charges this many instructions, for a map and for a window, for each pixel that is computed twice.
inline constexpr int map_doubt = 20;
inline constexpr int window_doubt = 45;
// How many times as long arithmetic on doubles takes, with its conversions.
inline constexpr int double_cost = 3;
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

  // For inlining: how far it reads, the instructions of its function alone, and the bytes that its
  // own kernel would move for a pixel.
  int row_radius = 0;
  int col_radius = 0;
  int own_cost = 0;
  int bytes = 0;

  int doubt = 0;  // see tuning::map_doubt
};

// Completes the shape of a step that runs a user's function on pixels of Ts.
template <class... Ts>
constexpr step_shape with_doubt(step_shape made, int doubt) {
  constexpr int scale = (std::is_same_v<channel_t<Ts>, double> || ...) ? tuning::double_cost : 1;
  made.cost *= scale;
  made.own_cost *= scale;
  made.doubt = doubt * scale;
  return made;
}

// The size of a T, or for the last stage each size that its sink stores.
template <class T>
struct result_sizes : std::type_identity<std::integer_sequence<int, size_of<T>>> {};
template <int... Bytes>
struct result_sizes<std::integer_sequence<int, Bytes...>>
    : std::type_identity<std::integer_sequence<int, Bytes...>> {};

// `cost` is as in stencil_traits, and `step` is along both axes.
template <int... Results>
constexpr step_shape plan_step(int cost, int step, std::initializer_list<int> input_sizes,
                               std::integer_sequence<int, Results...> /*result sizes*/) {
  constexpr int side = tuning::max_patch_side;
  step_shape made{side / step, side, max(1, Results...), cost + 2, step, step};
  made.own_cost = cost;
  made.bytes = (Results + ... + 0);
  int least_cols = 1;  // with which a row of a patch is whole 32-bit words of its inputs
  for (int const size : input_sizes) {
    if (size == 0) continue;
    made.widest = max(made.widest, size);
    made.bytes += size;
    least_cols = max(least_cols, 4 / min(lowest_bit(size), 4));
    made.cost += size % 4 == 0 ? size / 4 : 2 * size / lowest_bit(size);
  }
  while (made.cols > 1 && made.cols * made.widest > vector_bytes) made.cols /= 2;
  made.cols = max(made.cols / step, least_cols);
  while (made.rows > 1 &&
         (made.rows * made.cols * cost > tuning::max_patch_instructions ||
          made.rows * made.cols * (Results + ... + 0) > tuning::max_step_result_bytes)) {
    made.rows /= 2;
  }
  return made;
}

// The pixels that a thread computes at once, and where their inputs lie. A patch of one pixel has
// no alignment, and any steps.
template <int Width, step_shape Shape, bool IsSingle>
struct step_patch {
  static constexpr bool is_single = IsSingle;
  static constexpr bool is_in_buffers = true;
  static constexpr int rows = IsSingle ? 1 : Shape.rows;
  static constexpr int cols = IsSingle ? 1 : Shape.cols;
  static constexpr int row_step = Shape.row_step;
  static constexpr int col_step = Shape.col_step;
  template <class T>
  static constexpr int pitch = chain_pitch(Width, size_of<T>);
  template <class T>
  static constexpr int alignment =
      word_width(IsSingle ? align_of<T> : cols * col_step * size_of<T>);

  step_tile const& tile;
  int top;  // within the step's buffer
  int left;

  [[nodiscard]] __device__ __forceinline__ index_t layer() const { return tile.layer + tile.plan.layer; }

  // The pixel of an input on which the patch's first is centred, or one that lies further on.
  template <class T>
  [[nodiscard]] __device__ __forceinline__ T const* first(int input, int further_down = 0,
                                                          int further_along = 0) const {
    int const down = further_down + top * (IsSingle ? tile.plan.rows.step : row_step);
    int const along = further_along + left * (IsSingle ? tile.plan.cols.step : col_step);
    return reinterpret_cast<T const*>(
        chain_bytes<alignment<T>>(input + (down * pitch<T> + along) * size_of<T>));
  }

  // The position in the inputs on which pixel (y, x) is centred.
  [[nodiscard]] __device__ __forceinline__ index2 index(int y, int x) const {
    return {centre<rows>(tile.rows, top) + y * row_step,
            centre<cols>(tile.cols, left) + x * col_step};
  }

  // The neighbours of pixel (y, x) in input K.
  template <class T, std::size_t K>
  [[nodiscard]] __device__ __forceinline__ neighbours<T> around(int y, int x, extraction how) const {
    return around_first(first<T>(tile.input(K)), y, x, how);
  }

  template <class T>
  [[nodiscard]] __device__ __forceinline__ neighbours<T> around_first(T const* corner, int y, int x,
                                                                      extraction how) const {
    return {index(y, x), corner + y * row_step * pitch<T>,
            byte_strides(pitch<T> * size_of<T>, size_of<T>), x * col_step,
            alignment<T> % 4 == 0 ? how : extraction::none};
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

// f of a window in each of the inputs, whose pixels are Ts.
template <class Result, class Reach, int Step, class F, class... Ts>
struct window_step {
  using value_type = Result;
  static constexpr int inputs = sizeof...(Ts);
  static constexpr int taps = (2 * Reach::row_radius + 1) * (2 * Reach::col_radius + 1);
  static constexpr step_shape shape = [] {
    int const cost = traits_of<F>.cost != 0 ? traits_of<F>.cost : taps * int{sizeof...(Ts)};
    step_shape made = plan_step(cost, Step, {size_of<Ts>...}, typename result_sizes<Result>::type{});
    if (taps > tuning::max_patch_taps) made.rows = made.cols = 1;
    made.row_radius = Reach::row_radius;
    made.col_radius = Reach::col_radius;
    made.knows_parity = Step == 1 && !traits_of<F>.has_constant_offsets();
    return detail::with_doubt<Result, Ts...>(made, traits_of<F>.cost == 0 ? tuning::window_doubt : 0);
  }();

  F f;

  template <class Form, class Patch, class Put>
  __device__ __forceinline__ void compute(Patch const& patch, Put put) const {
    compute<Form>(patch, put, std::index_sequence_for<Ts...>{});
  }

 private:
  static constexpr extraction how = extraction_for<Reach, F>;

  template <class Form, class Patch, class Put, std::size_t... K>
  __device__ __forceinline__ void compute(Patch const& patch, Put put,
                                          std::index_sequence<K...> /*inputs*/) const {
    if constexpr (sizeof...(Ts) == 1 && Step == 1 && Patch::is_in_buffers && Patch::rows * Patch::cols > 1) {
      detail::compute_patch<Patch::rows, Patch::cols, Reach, Form>(
          f, patch.template first<Ts...>(patch.tile.input(0)), Patch::template pitch<Ts...>, patch.index(0, 0), put);
    } else {
#pragma unroll
      for (int i = 0; i < Patch::rows * Patch::cols; ++i) {
        int const y = i / Patch::cols;
        int const x = i % Patch::cols;
        put(y, x,
            detail::apply_on_device<Form>(Reach{}, f, patch.template around<Ts, K>(y, x, how)...));
      }
    }
  }
};

// The values of a source, whose leaves in memory are the inputs.
template <class Result, class Source>
struct map_step {
  using value_type = Result;
  static constexpr int inputs = Source::leaf_tuple::size;
  static constexpr step_shape shape = []<class... Leaves>(std::type_identity<tuple<Leaves...>>) {
    return detail::with_doubt<Result, typename Leaves::value_type...>(
        plan_step(inputs + 1, 1, {Leaves::bytes...}, typename result_sizes<Result>::type{}), tuning::map_doubt);
  }(std::type_identity<typename Source::leaf_tuple>{});

  Source from;

  template <class Form, class Patch, class Put>
  __device__ __forceinline__ void compute(Patch const& patch, Put put) const {
#pragma unroll
    for (int i = 0; i < Patch::rows * Patch::cols; ++i) {
      put(i / Patch::cols, i % Patch::cols,
          value<Form>(patch, i / Patch::cols, i % Patch::cols,
                      typename Source::leaf_tuple::indices{}));
    }
  }

 private:
  template <class Form, class Patch, std::size_t... K>
  __device__ __forceinline__ typename Form::type value(Patch const& patch, int y, int x,
                                                       std::index_sequence<K...> /*leaves*/) const {
    return detail::invoke_on_device<Form>(from.project,
                                          leaf_value<K>(detail::item<K>(from.leaves), patch, y, x)...);
  }

  template <std::size_t K, class Leaf, class Patch>
  __device__ __forceinline__ static auto leaf_value(Leaf const& leaf, Patch const& patch, int y,
                                                    int x) {
    if constexpr (index_leaf<Leaf>) {
      index2 const at = patch.index(y, x);
      return detail::in_layer<(Source::has_layers ? 3 : 2)>(leaf, patch.layer())(at.row, at.col);
    } else {
      return patch.template around<typename Leaf::value_type, K>(y, x, extraction::by_permute)(0, 0);
    }
  }
};

template <class T>
struct repeat_step {
  using value_type = T;
  static constexpr int inputs = 1;
  static constexpr step_shape shape = plan_step(2, 1, {size_of<T>}, typename result_sizes<T>::type{});

  small_divisor rows;
  small_divisor cols;

  template <class Form, class Patch, class Put>
  __device__ __forceinline__ void compute(Patch const& patch, Put put) const {
    auto const* const first =
        reinterpret_cast<T const*>(chain_bytes<align_of<T>>(patch.tile.input(0)));
    int const top = skipped(rows, patch.tile.plan.rows) + patch.top;
    int const left = skipped(cols, patch.tile.plan.cols) + patch.left;
#pragma unroll
    for (int i = 0; i < Patch::rows * Patch::cols; ++i) {
      int const y = i / Patch::cols;
      int const x = i % Patch::cols;
      put(y, x, first[rows.quotient(top + y) * Patch::template pitch<T> + cols.quotient(left + x)]);
    }
  }

 private:
  // The copies of the buffer's first pixel that lie before the buffer. It is the same in all tiles.
  __device__ __forceinline__ static int skipped(small_divisor const& factor, step_axis const& axis) {
    constexpr int ahead = 1 << 9;  // more positions than a tile can start before the image
    return factor.remainder(axis.corner + axis.first + ahead * factor.value);
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
