// The kernel of `iterate`: several steps of one stencil on a register_tile.
//
// The steps are a loop, so their number is free and they compile once. A lane of margin for each
// would leave little of the tile, so here the margin counts single columns.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/small_work.hpp>
#include <furrow/stencil/detail/chain_plan.hpp>
#include <furrow/stencil/detail/patch_values.cuh>
#include <furrow/stencil/detail/stepper.hpp>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

template <int Registers, int Rank, class Reach, class F, class... Ts>
struct by_steps {
  using input = plain_source<Rank, memory_name<Rank, Ts const>...>;
  using stage = lazy_stencil<void, input, Reach, F>;

  static constexpr chain_plan plan = plan_steps(needs_of<stage>, Registers);
  static constexpr int blocks = tuning::step_blocks;

  plane_sink<memory_name<Rank, Ts>...> sink;
  chain_grid<Rank> tiling;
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
    now.fill(tile, image.pixels, {});
#pragma unroll 1
    for (int left = steps - 1; left >= 0; left -= 2) {
      step<1>(tile, now, left);
      if (left == 0) break;
      step<-1>(tile, now, left - 1);
    }
    detail::hand_over(tile, now, sink, image.region, grid.tile_number());
  }

 private:
  using tile_type = register_tile<plan.patch_rows, plan.patch_cols, plan.exchange_bytes>;
  using state = held_image<tile_type, Reach, input>;

  static constexpr int rows = plan.patch_rows;
  static constexpr int cols = plan.patch_cols;

  // A bit for each place in [first, last) that lies in [0, 32).
  __device__ __forceinline__ static unsigned bits_between(int first, int last) {
    auto const below = [](int place) {
      return __funnelshift_lc(all_lanes, 0, static_cast<unsigned>(greater(place, 0)));
    };
    return below(last) & ~below(first);
  }

  // One step, after which `left` remain.
  //
  // A pixel that is not needed takes the value of the corner of its window, of which it is the last
  // reader. So its register is that corner's either way, and the guard costs no instruction but a
  // predicate. The patch thus moves through the registers, and the next Direction moves it back.
  // A zip has no registers to spare for moving sideways, and takes the pixel above or below.
  template <int Direction>
  __device__ __forceinline__ void step(tile_type& tile, state& now, int left) const {
    constexpr int group = Registers == tuning::step_registers ? tuning::widened_rows : rows;
    constexpr int radius = Reach::row_radius;
    state before = now;
    before.heighten(tile, image);
    before.template widen<2 * radius>(tile, Direction > 0 ? -radius : rows - radius, image);

    int const row_margin = left * Reach::row_radius;
    int const col_margin = left * Reach::col_radius;
    unsigned const in_each_row =
        bits_between(tile.cols.before - col_margin,
                     lesser(tile.cols.before + tile.cols.owned + col_margin, cols)) *
        (all_lanes / ((1U << cols) - 1));
    unsigned needed[ceil_div(rows * cols, 32)];
#pragma unroll
    for (int w = 0; w * 32 < rows * cols; ++w) {
      needed[w] = in_each_row &
                  bits_between((tile.rows.before - row_margin) * cols - w * 32,
                               (tile.rows.before + tile.rows.owned + row_margin) * cols - w * 32);
      asm("" : "+r"(needed[w]));  // or each bit is worked out anew
    }

#pragma unroll
    for (int n = 0; n < rows * cols; ++n) {
      int const i = Direction > 0 ? n : rows * cols - 1 - n;
      int const y = i / cols;
      int const x = i % cols;
      if (n % (group * cols) == 0) {
        int const first = Direction > 0 ? y + radius : y - radius - group + 1;
        before.template widen<group>(tile, first, image);
      }
      now.copy(y, x, before, y - Direction * Reach::row_radius,
               x - (sizeof...(Ts) == 1 ? Direction * Reach::col_radius : 0));
      if ((needed[i / 32] >> i % 32 & 1U) == 0) continue;
      now.set(y, x, before.template apply<as_members<Ts...>>(f, tile.index(y, x), y, x));
    }
  }
};

// The kernel for a stencil's steps on an image, and how many it takes at once.
template <int Rank, int RowR, int ColR, class F, class... Ts>
class step_kernels<gpu, Rank, fixed_reach<RowR, ColR>, F, Ts...> {
 public:
  step_kernels(public_call const& /*call*/, gpu const& /*ex*/, shape_t<Rank> image)
      : is_small_(is_small_work(stacked(image))) {
    constexpr int radius = greatest(1, RowR, ColR);
    with_body([&]<class Body>(std::type_identity<Body> /*body*/) {
      most_ = is_small_ ? tuning::small_step_margin / radius
              : pays    ? tuning::step_margin / radius
                        : 1;
      // A pass that takes n steps spares the loads of n - 1.
      while (most_ > 0 && !fills_tiles(Body::shape(most_), image, all_of(image), 1 + most_ / 2.0)) {
        --most_;
      }
    });
  }

  // 0 if the steps are better taken by the engine for one stencil.
  [[nodiscard]] int most() const { return most_; }

  // Queues the kernel, unless that engine is as good.
  template <class Call, class Image, class Sink>
  [[nodiscard]] bool run(Call const& call, gpu const& ex, Image const& image, F const& f,
                         Sink const& sink, int steps) const {
    if (most_ == 0 || (steps == 1 && sizeof...(Ts) == 1)) return false;
    with_body([&]<class Body>(std::type_identity<Body> /*body*/) {
      chain_grid<Rank> const tiling(Body::shape(steps), image.shape(), image.region);
      detail::drain(call, ex, Body{sink, tiling, steps, image, f}, tiling.tiles(),
                    2 * Body::plan.exchange_bytes);
    });
    return true;
  }

 private:
  static constexpr bool pays = (size_of<Ts> + ...) >= tuning::least_step_bytes;

  using small = by_steps<tuning::small_step_registers, Rank, fixed_reach<RowR, ColR>, F, Ts...>;
  using large = by_steps<tuning::step_registers, Rank, fixed_reach<RowR, ColR>, F, Ts...>;

  template <class Use>
  void with_body([[maybe_unused]] Use use) const {
    if constexpr (pays && large::plan.patch_rows > small::plan.patch_rows) {
      if (!is_small_) return use(std::type_identity<large>{});
    }
    if constexpr (small::plan.patch_rows != 0) use(std::type_identity<small>{});
  }

  bool is_small_;
  int most_ = 0;
};

}  // namespace furrow::detail::inline FURROW_MODE
