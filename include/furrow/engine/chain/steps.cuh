// The steps of the chain kernel. Each computes a patch of a stage from its inputs in shared memory,
// fully unrolled, so that the compiler shares the loads and the common subexpressions of its
// pixels.
//
// A step is a trivially copyable object with:
//
//   value_type                 that of the stage
//   inputs, shape              the number of leaves that it reads, and a step_shape
//   compute<Form>(patch, put)  calls put(y, x, value) for each pixel of a patch; see patches.cuh
#pragma once

#include <furrow/engine/chain/patches.cuh>
#include <furrow/engine/stencil/geometry.hpp>
#include <furrow/engine/stencil/patch_values.cuh>

namespace furrow::detail::tuning {
// The most bytes of results in a patch, all of which stay in registers until it is stored.
inline constexpr int max_step_result_bytes = 64;
// step_shape::penalty, for a map and for a window. A division or a root costs far more than a
// function's taps suggest.
inline constexpr int map_penalty = 20;
inline constexpr int window_penalty = 45;
// How many times as long arithmetic on doubles takes, with its conversions.
inline constexpr int double_cost = 3;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// Completes the shape of a step that runs a user's function on pixels of Ts.
template <class... Ts>
constexpr step_shape with_penalty(step_shape made, int penalty) {
  constexpr int scale = (std::is_same_v<channel_t<Ts>, double> || ...) ? tuning::double_cost : 1;
  made.cost *= scale;
  made.own_cost *= scale;
  made.penalty = penalty * scale;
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

// f of a window in each of the inputs, whose pixels are Ts.
template <class Result, class Reach, int Step, class F, class... Ts>
struct window_step {
  using value_type = Result;
  static constexpr int inputs = sizeof...(Ts);
  static constexpr int taps = (2 * Reach::row_radius + 1) * (2 * Reach::col_radius + 1);
  static constexpr step_shape shape = [] {
    int const cost = traits_of<F>.cost != 0 ? traits_of<F>.cost : taps * int{sizeof...(Ts)};
    step_shape made =
        plan_step(cost, Step, {size_of<Ts>...}, typename result_sizes<Result>::type{});
    if (taps > tuning::max_patch_taps) made.rows = made.cols = 1;
    made.row_radius = Reach::row_radius;
    made.col_radius = Reach::col_radius;
    made.knows_parity = Step == 1 && !traits_of<F>.has_constant_offsets();
    made.may_be_direct = (Step > 1 || inputs > 1) && made.rows * made.cols > 1;
    if (cost > tuning::roomy_patch_cost ||
        (made.widest < 4 && Reach::row_radius > tuning::roomy_patch_radius)) {
      made.blocks = tuning::roomy_chain_blocks;
    }
    return detail::with_penalty<Result, Ts...>(made,
                                               traits_of<F>.cost == 0 ? tuning::window_penalty : 0);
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
    if constexpr (sizeof...(Ts) == 1 && Step == 1 && Patch::is_in_buffers &&
                  Patch::rows * Patch::cols > 1) {
      detail::compute_patch<Patch::rows, Patch::cols, Reach, Form>(
          f, patch.template first<Ts...>(patch.tile.plan.inputs[0]), Patch::template pitch<Ts...>,
          patch.index(0, 0), put);
    } else {
      constexpr margins reach{Reach::row_radius, Reach::col_radius};
      compute_from<Form>(patch, put, patch.template input<Ts, K, reach>(how)...);
    }
  }

  template <class Form, class Patch, class Put, class... Inputs>
  __device__ __forceinline__ void compute_from(Patch const& patch, Put put,
                                               Inputs const&... from) const {
    detail::for_each_pixel<Patch>([&](int y, int x) {
      put(y, x,
          detail::apply_on_device<Form>(Reach{}, f,
                                        from.around(patch.index(y, x), y * Step, x * Step)...));
    });
  }
};

// The values of a source, whose leaves in memory are the inputs.
template <class Result, class Source>
struct map_step {
  using value_type = Result;
  static constexpr int inputs = Source::leaf_tuple::size;
  static constexpr step_shape shape = []<class... Leaves>(std::type_identity<tuple<Leaves...>>) {
    return detail::with_penalty<Result, typename Leaves::value_type...>(
        plan_step(inputs + 1, 1, {Leaves::bytes...}, typename result_sizes<Result>::type{}),
        tuning::map_penalty);
  }(std::type_identity<typename Source::leaf_tuple>{});

  Source from;

  template <class Form, class Patch, class Put>
  __device__ __forceinline__ void compute(Patch const& patch, Put put) const {
    compute<Form>(patch, put, typename Source::leaf_tuple::indices{});
  }

 private:
  template <class Form, class Patch, class Put, std::size_t... K>
  __device__ __forceinline__ void compute(Patch const& patch, Put put,
                                          std::index_sequence<K...> /*leaves*/) const {
    compute_from<Form>(patch, put, input<K>(patch)...);
  }

  template <class Form, class Patch, class Put, class... Inputs>
  __device__ __forceinline__ void compute_from(Patch const& patch, Put put,
                                               Inputs const&... leaves) const {
    detail::for_each_pixel<Patch>([&](int y, int x) {
      put(y, x, detail::invoke_on_device<Form>(from.project, value(leaves, patch, y, x)...));
    });
  }

  template <std::size_t K, class Patch>
  __device__ __forceinline__ decltype(auto) input(Patch const& patch) const {
    using leaf = item_t<K, typename Source::leaf_tuple>;
    if constexpr (index_leaf<leaf>) {
      return detail::item<K>(from.leaves);
    } else {
      return patch.template input<typename leaf::value_type, K, margins{0, 0}>(
          extraction::by_permute);
    }
  }

  template <class Input, class Patch>
  __device__ __forceinline__ static auto value(Input const& leaf, Patch const& patch, int y,
                                               int x) {
    index2 const at = patch.index(y, x);
    if constexpr (requires { leaf.around(at, y, x); }) {
      return leaf.around(at, y, x)(0, 0);
    } else {
      return detail::in_layer<(Source::has_layers ? 3 : 2)>(leaf, patch.layer())(at.row, at.col);
    }
  }
};

template <class T>
struct repeat_step {
  using value_type = T;
  static constexpr int inputs = 1;
  static constexpr step_shape shape =
      plan_step(2, 1, {size_of<T>}, typename result_sizes<T>::type{});

  small_divisor rows;
  small_divisor cols;

  template <class Form, class Patch, class Put>
  __device__ __forceinline__ void compute(Patch const& patch, Put put) const {
    auto const* const first =
        reinterpret_cast<T const*>(chain_bytes<align_of<T>>(patch.tile.plan.inputs[0]));
    int const top = patch.tile.plan.rows.phase + patch.top;
    int const left = patch.tile.plan.cols.phase + patch.left;
    detail::for_each_pixel<Patch>([&](int y, int x) {
      put(y, x, first[rows.quotient(top + y) * Patch::template pitch<T> + cols.quotient(left + x)]);
    });
  }
};

// A repeat_step by 2 along both axes, inlined. Its copies of a pixel share one register.
template <class T>
struct doubling_step {
  using value_type = T;
  static constexpr int inputs = 1;
  static constexpr step_shape shape{.rows = 2,
                                    .cols = 2,
                                    .widest = size_of<T>,
                                    .cost = 0,
                                    .knows_parity = true,
                                    .bytes = size_of<T>};

  template <class Form, class Patch, class Put>
  __device__ __forceinline__ void compute(Patch const& patch, Put put) const {
    detail::for_each_pixel<Patch>(
        [&](int y, int x) { put(y, x, patch.template doubled<T>(y, x)); });
  }
};

template <class Step>
inline constexpr bool is_doubling = false;
template <class T>
inline constexpr bool is_doubling<doubling_step<T>> = true;

}  // namespace furrow::detail::inline FURROW_MODE
