// The kernel of `iterate`: several steps of one stencil on a register_tile.
//
// The steps are a loop, so their number is free and they compile once. A lane of margin for each
// would leave little of the tile, so here the margin counts single columns.
#pragma once

#include <cuda_runtime.h>

#include <furrow/stencil/detail/chain_plan.hpp>
#include <furrow/stencil/detail/patch_values.cuh>

namespace furrow::detail::inline FURROW_MODE {

template <class Reach, class F, class... Ts>
struct by_steps {
  using input = plain_source<2, Ts const...>;
  using stage = lazy_stencil<void, input, Reach, F>;

  static constexpr chain_plan plan =
      plan_chain(needs_of<stage>, tuning::step_registers, tuning::least_step_cols);
  static constexpr int blocks = tuning::step_blocks;

  plane_sink<Ts...> sink;
  chain_tiling tiling;
  int steps;
  bordered<input> image;
  F f;

  FURROW_HOST_DEVICE static constexpr chain_shape shape(int count) {
    return shape_chain(plan.patch_rows, plan.patch_cols, count * Reach::row_radius,
                       count * Reach::col_radius);
  }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (grid.tile().row >= grid.tiles.rows) return;
    tile_type tile(shape(steps), tiling, grid.tile());
    state now;
    now.held.fill(tile, image.pixels, {});
#pragma unroll 1
    for (int left = steps - 1; left >= 0; --left) {
      now.held.surround(tile, image);
      step(tile, now, {left * Reach::row_radius, left * Reach::col_radius});
    }
    detail::hand_over(tile, now, sink, {image.region.row, image.region.col}, grid.tile_number());
  }

 private:
  using tile_type = register_tile<plan.patch_rows, plan.patch_cols, plan.exchange_bytes>;

  struct state {
    held_image<tile_type, Reach, input> held;

    template <class Form>
    __device__ __forceinline__ tuple<Ts...> at(int y, int x) const {
      return held.get(y, x);
    }
  };

  __device__ __forceinline__ void step(tile_type const& tile, state& now, margins margin) const {
    state const before = now;
#pragma unroll
    for (int y = 0; y < plan.patch_rows; ++y) {
      if (!tile.rows.needs(y, margin.rows)) continue;
#pragma unroll
      for (int x = 0; x < plan.patch_cols; ++x) {
        if (!tile.cols.needs(x, margin.cols)) continue;
        now.held.set(y, x, before.held.template apply<as_members<Ts...>>(f, tile.index(y, x), y, x));
      }
    }
  }
};

// How many steps one kernel should take on such an image. 0 if they are better taken by the engine
// for one stencil.
template <class Reach, class F, class... Ts>
int steps_per_pass(gpu const& /*ex*/, shape2 image, rect region) {
  using body = by_steps<Reach, F, Ts...>;
  if constexpr (body::plan.patch_rows != 0) {
    constexpr int radius = greatest(1, Reach::row_radius, Reach::col_radius);
    bool const is_small = is_small_work(image);
    int const margin = FW_X_MARGIN;
    for (int steps = margin / radius; steps > 0; --steps) {
      if (fills_tiles(body::shape(steps), image, region, 1 + steps / 2.0)) return steps;
    }
  }
  return 0;
}

template <class Call, class Reach, class F, class... Ts>
void run_steps(Call const& call, gpu const& ex, bordered<plain_source<2, Ts const...>> const& image,
               Reach const& /*reach*/, F const& f, plane_sink<Ts...> const& sink, int steps) {
  using body = by_steps<Reach, F, Ts...>;
  if constexpr (body::plan.patch_rows != 0) {
    chain_tiling const tiling(body::shape(steps), image.shape(), image.region);
    detail::drain(call, ex, body{sink, tiling, steps, image, f}, tiling.tiles(),
                  2 * body::plan.exchange_bytes);
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
