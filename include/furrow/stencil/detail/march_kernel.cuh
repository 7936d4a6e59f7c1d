// The kernel of `iterate3`: several steps in one pass through the layers.
//
// A block keeps a register_tile of three layers for each step. It loads a layer, which completes
// the first step's windows in the layer before; that result completes the second step's, and so on.
// Within a layer all is as in a chain of stencils.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/small_work.hpp>
#include <furrow/stencil/detail/chain_geometry.hpp>
#include <furrow/stencil/detail/held_layers.cuh>
#include <furrow/stencil/detail/stepper.hpp>

namespace furrow::detail::inline FURROW_MODE {

template <class F, class... Ts>
struct by_marching {
  using reach = volume_reach<1, 1, 1>;
  using input = plain_source<3, stack<Ts const>...>;

  static constexpr int steps = tuning::march_steps;
  static constexpr int blocks = tuning::march_blocks;
  static constexpr int widest = greatest(size_of<Ts>...);
  static constexpr int words = (ceil_div(size_of<Ts>, 4) + ...);
  static constexpr int patch_cols = words == 1 ? 4 : 2;
  static constexpr int patch_rows = tuning::march_registers / (patch_cols * words);
  static constexpr int exchange_bytes = 2 * block_size * patch_cols * widest;
  // A mirror reaches the patch's second row.
  static constexpr bool pays = patch_rows >= 2 && (size_of<Ts> + ...) >= tuning::least_step_bytes;

  plane_sink<stack<Ts>...> sink;
  chain_grid<3> tiling;  // of which a layer stands for `depth`
  int depth;
  bordered<input> volume;
  F f;

  FURROW_HOST_DEVICE static constexpr chain_shape shape() {
    return shape_chain(patch_rows, patch_cols, steps, steps * patch_cols);
  }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (grid.tile().row >= grid.tiles.rows) return;
    tile_type tile(shape(), tiling, grid.tile());
    auto const first = static_cast<int>(volume.region.layer + tile.layer * depth);
    int const end = lesser(first + depth, static_cast<int>(volume.region.layer + volume.region.layers));

    window_layers windows[steps] = {};
    layer ahead;
    load(tile, first - steps, ahead);
#pragma unroll tuning::march_unroll
    for (int z = first - steps; z < end + steps; ++z) {
      layer const loaded = ahead;
      if (z + 1 < end + steps) load(tile, z + 1, ahead);
      step<0>(tile, windows, loaded, z, first);
    }
  }

 private:
  using tile_type = register_tile<patch_rows, patch_cols, exchange_bytes>;
  using window_layers = held_layers<tile_type, reach, input, 3>;
  using layer = typename window_layers::layer;

  [[nodiscard]] __device__ int layers() const { return static_cast<int>(volume.shape().layers); }
  [[nodiscard]] __device__ int wrapped(int z) const { return z + (z < 0 ? layers() : z < layers() ? 0 : -layers()); }

  // Any border but wrap replaces what this loads from beyond an end.
  __device__ __forceinline__ void load(tile_type& tile, int z, layer& to) const {
    tile.layer = wrapped(z);
    to.fill(tile, volume.pixels, {});
  }

  // Step S takes in its layer `z`, and computes the one before if a later step needs it.
  template <int S>
  __device__ __forceinline__ void step(tile_type& tile, window_layers (&windows)[steps],
                                       layer const& given, int z, int first) const {
    constexpr int left = steps - 1 - S;
    bool const wraps = volume.mode.layers == border::wrap;
    layer (&held)[3] = windows[S].at;
    held[0] = held[1];
    held[1] = held[2];
    held[2] = given;
    if (z == layers() && !wraps) [[unlikely]] continue_layers<0>(held[2], held[1], held[0]);
    held[2].heighten(tile, volume);
    held[2].template widen<patch_rows + 2>(tile, -1, volume);
    if (z == 1 && !wraps) [[unlikely]] continue_layers<1>(held[0], held[1], held[2]);
    if (z - 1 < first - left || (z < 1 && !wraps)) return;

    tile.layer = wrapped(z - 1);
    layer made{};
    if (z <= layers() || wraps) {
      detail::for_each_needed(tile, {left, left * patch_cols}, [&](int y, int x) {
        index3 const index{tile.layer, tile.index(y, x).row, tile.index(y, x).col};
        made.set(y, x, windows[S].template apply<as_members<Ts...>>(f, index, 1, y, x));
      });
    }
    if constexpr (left == 0) {
      detail::hand_over(tile, made, sink, volume.region, 0);
    } else {
      step<S + 1>(tile, windows, made, z - 1, first);
    }
  }

  // Makes the layer `beyond` an end from the last two, with a Rim around the patch.
  template <int Rim>
  __device__ __forceinline__ void continue_layers(layer& beyond, layer const& last, layer const& before) const {
#pragma unroll
    for (int y = -Rim; y < patch_rows + Rim; ++y) {
#pragma unroll
      for (int x = -Rim; x < patch_cols + Rim; ++x) {
        beyond.copy(y, x, last, y, x);
        if (volume.mode.layers == border::mirror) beyond.copy(y, x, before, y, x);
        if (volume.mode.layers == border::constant) beyond.set(y, x, constant());
      }
    }
  }

  [[nodiscard]] __device__ __forceinline__ tuple<Ts...> constant() const {
    if constexpr (sizeof...(Ts) == 1) {
      return detail::tuple_of(volume.outside);
    } else {
      return volume.outside;
    }
  }
};

template <class F, class... Ts>
class step_kernels<gpu, 3, volume_reach<1, 1, 1>, F, Ts...> {
 public:
  explicit step_kernels(shape3 volume)
      : pays_(body::pays && !is_small_work(stacked(volume)) && volume.layers >= body::steps &&
              volume.layers <= axis_shape::max_pixels &&
              fills_tiles(body::shape(), volume, all_of(volume), tuning::max_march_overlap)) {}

  [[nodiscard]] int most() const { return pays_ ? body::steps : 0; }

  template <class Call, class Volume, class Sink>
  [[nodiscard]] bool run(Call const& call, gpu const& ex, Volume const& volume, F const& f, Sink const& sink, int steps) const {
    if (steps != most()) return false;
    if constexpr (body::pays) {
      cuboid slabs = volume.region;
      index_t const tiles = count_of(chain_grid<3>(body::shape(), volume.shape(), slabs).tiles());
      auto const depth = static_cast<int>(clamped<index_t>(tiles / tuning::march_tiles, lesser<index_t>(tuning::least_march_layers, slabs.layers), slabs.layers));
      slabs.layer = 0;
      slabs.layers = ceil_div(slabs.layers, depth);
      chain_grid<3> const tiling(body::shape(), volume.shape(), slabs);
      detail::drain(call, ex, body{sink, tiling, depth, volume, f}, tiling.tiles(), 2 * body::exchange_bytes);
    }
    return true;
  }

 private:
  using body = by_marching<F, Ts...>;

  bool pays_;
};

}  // namespace furrow::detail::inline FURROW_MODE
