// The kernel of `iterate`: several steps of one stencil on a register_tile.
//
// The steps are a loop, so their number is free and they compile once. A lane of margin for each
// would leave little of the tile, so here the margin counts single columns.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/engine/stencil/chain_kernel.cuh>
#include <furrow/engine/stencil/chain_plan.hpp>
#include <furrow/engine/stencil/stepper.hpp>
#include <furrow/engine/tiling.hpp>
#include <type_traits>
#include <utility>

namespace furrow::detail::tuning {
// The patch fills half of the 128 registers that a thread of two blocks has. On a small image, half
// of that gives every SM a tile.
inline constexpr int step_blocks = 2;
inline constexpr int step_registers = 64;
inline constexpr int small_step_registers = 32;
// What the large patch may spill and still be the faster one.
inline constexpr int step_spill_bytes = 96;
// A function that has captured a few views.
inline constexpr int max_rehearsed_bytes = 256;
// What the steps of a pass reach together. More would cost more in overlap than it saves in loads,
// or on a small image in launches.
inline constexpr int step_margin = 8;
inline constexpr int small_step_margin = 16;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

template <int Registers, int Rank, class Reach, class F, class... Ts>
struct steps_kernel {
  using input = plain_source<Rank, memory_name<Rank, Ts const>...>;
  using stage = lazy_stencil<void, input, Reach, F>;

  static constexpr chain_plan plan = plan_steps(needs_of<stage>, Registers);
  static constexpr int blocks_per_sm = tuning::step_blocks;
  // Whether run() starts with rehearse(), which calls f on the whole patch. A zip's small patch
  // does not, since it serves a single step, which must not call f outside its region. Nor does a
  // large f: it may hold a table, whose copy would lie in local memory.
  static constexpr bool rehearses = FURROW_CHECKED && sizeof(F) <= tuning::max_rehearsed_bytes &&
                                    (sizeof...(Ts) == 1 || Registers == tuning::step_registers);

  plane_sink<memory_name<Rank, Ts>...> sink;
  chain_grid<Rank> tiling;
  int steps;
  bordered<input> image;
  F f;
  near_border map_row{image.shape().rows, image.mode.rows};
  near_border map_col{image.shape().cols, image.mode.cols};

  FURROW_HOST_DEVICE static constexpr chain_shape shape(int count) {
    return shape_chain(plan.patch_rows, plan.patch_cols, count * Reach::row_radius,
                       count * Reach::col_radius);
  }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (grid.tile().row >= grid.tiles.rows) return;
    tile_type tile(shape(steps), tiling, grid.tile());
    // A copy, of which the compiler knows that a barrier does not change it.
    std::conditional_t<rehearses, F const, F const&> function = f;
    if constexpr (rehearses) rehearse(tile, function, std::index_sequence_for<Ts...>{});
    state now;
    now.fill(tile, image.pixels, {});
#pragma unroll 1
    for (int left = steps - 1; left >= 0; left -= 2) {
      step<1>(tile, function, now, left);
      if (left == 0) break;
      step<-1>(tile, function, now, left - 1);
    }
    detail::write_results(tile, now, sink, image.region, grid.tile_number());
  }

 private:
  using tile_type = register_tile<plan.patch_rows, plan.patch_cols, plan.exchange_bytes>;
  using state = held_image<tile_type, Reach, input>;

  static constexpr int rows = plan.patch_rows;
  static constexpr int cols = plan.patch_cols;

  // A bit for each place in [first, last) that lies in [0, 32).
  __device__ __forceinline__ static unsigned bits_between(int first, int last) {
    auto const below = [](int place) {
      return __funnelshift_lc(all_lanes, 0, static_cast<unsigned>(max(place, 0)));
    };
    return below(last) & ~below(first);
  }

  // Calls f as the first of several steps does, on every pixel of the patch, and drops the results.
  // What remains of that are its checks. The compiler then knows that those of indices pass in
  // every step, where a branch for each would make each pixel wait for its own loads.
  template <std::size_t... K>
  __device__ __forceinline__ void rehearse(tile_type const& tile, F const& function,
                                           std::index_sequence<K...> /*members*/) const {
    state real;
#pragma unroll
    for (int y = -Reach::row_radius; y < rows + Reach::row_radius; ++y) {
#pragma unroll
      for (int x = -Reach::col_radius; x < cols + Reach::col_radius; ++x) {
        int const row = map_row(tile.rows.first + y);
        int const col = map_col(tile.cols.first + x);
        real.set(y, x,
                 detail::tuple_of((row | col) < 0
                                      ? state::template outside_of<K>(image)
                                      : detail::in_layer<Rank>(detail::item<K>(image.pixels.leaves),
                                                               tile.layer)(row, col)...));
      }
    }
#pragma unroll
    for (int i = 0; i < rows * cols; ++i) {
      real.template apply<as_nothing>(function, tile.index(i / cols, i % cols), i / cols, i % cols);
    }
  }

  // One step, after which `left` remain.
  //
  // A pixel that is not needed takes the value of the corner of its window, of which it is the last
  // reader. So its register is that corner's either way, and the guard costs no instruction but a
  // predicate. The patch thus moves through the registers, and the next Direction moves it back.
  // A zip has no registers to spare for moving sideways, and takes the pixel above or below.
  template <int Direction>
  __device__ __forceinline__ void step(tile_type& tile, F const& function, state& now,
                                       int left) const {
    constexpr int group = Registers == tuning::step_registers ? tuning::widened_rows : rows;
    constexpr int radius = Reach::row_radius;
    state before = now;
    before.heighten(tile, image);
    before.template widen<2 * radius>(tile, Direction > 0 ? -radius : rows - radius, image);

    int const row_margin = left * Reach::row_radius;
    int const col_margin = left * Reach::col_radius;
    unsigned const in_each_row =
        bits_between(tile.cols.before - col_margin,
                     min(tile.cols.before + tile.cols.owned + col_margin, cols)) *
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
      now.set(y, x, before.template apply<as_members<Ts...>>(function, tile.index(y, x), y, x));
    }
  }
};

// The kernel for a stencil's steps on an image, and how many it takes at once.
template <int Rank, int RowR, int ColR, class F, class... Ts>
class step_kernels<gpu, Rank, fixed_reach<RowR, ColR>, F, Ts...> {
 public:
  template <class Call>
  step_kernels(Call const& call, gpu const& ex, shape_t<Rank> image) {
    constexpr int radius = max(1, RowR, ColR);
    bool const is_small = is_small_work(stacked(image));
    if constexpr (has_large_body) takes_large_ = !is_small && !large_body_spills(call, ex);
    with_body(takes_large_, [&]<class Body>(std::type_identity<Body> /*body*/) {
      most_ = is_small ? tuning::small_step_margin / radius
              : pays   ? tuning::step_margin / radius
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
    bool const may_rehearse = steps > 1 || image.is_whole();
    with_body(takes_large_ && (may_rehearse || !large_body::rehearses),
              [&]<class Body>(std::type_identity<Body> /*body*/) {
                chain_grid<Rank> const tiling(Body::shape(steps), image.shape(), image.region);
                detail::enqueue_into_sink(call, ex, Body{sink, tiling, steps, image, f},
                                          tiling.tiles(), 2 * Body::plan.exchange_bytes);
              });
    return true;
  }

 private:
  static constexpr bool pays = (size_of<Ts> + ...) >= tuning::least_step_bytes;

  using small_body =
      steps_kernel<tuning::small_step_registers, Rank, fixed_reach<RowR, ColR>, F, Ts...>;
  using large_body = steps_kernel<tuning::step_registers, Rank, fixed_reach<RowR, ColR>, F, Ts...>;

  static constexpr bool has_large_body =
      pays && large_body::plan.patch_rows > small_body::plan.patch_rows;

  // Whether f needs so many registers of its own, as for the rows of captured views, that the small
  // patch is faster. Local memory also has room for a patch, which only edges use.
  template <class Call>
  static bool large_body_spills(Call const& call, gpu const& ex) {
    auto const beside_patch = [&]<class Body>(std::type_identity<Body> /*body*/) {
      auto const bytes = attributes_of(call.name, ex, Call::template kernel<Body>()).localSizeBytes;
      return static_cast<int>(bytes) - 4 * Body::plan.registers;
    };
    return beside_patch(std::type_identity<large_body>{}) >
           beside_patch(std::type_identity<small_body>{}) + tuning::step_spill_bytes;
  }

  template <class Use>
  static void with_body([[maybe_unused]] bool large, [[maybe_unused]] Use use) {
    if constexpr (has_large_body) {
      if (large) return use(std::type_identity<large_body>{});
    }
    if constexpr (small_body::plan.patch_rows != 0) use(std::type_identity<small_body>{});
  }

  bool takes_large_ = false;
  int most_ = 0;
};

}  // namespace furrow::detail::inline FURROW_MODE
