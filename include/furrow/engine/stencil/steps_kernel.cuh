// The kernel of `iterate`: temporal blocking. A block loads a tile into registers, applies several
// steps of one stencil to it, and only then stores it, so all those steps cost one pass over
// memory.
//
// The steps are a loop, so their number is a run-time value and the function compiles once.
#pragma once

#include <furrow/engine/stencil/stepper.hpp>

namespace furrow::detail::tuning {
// Blocks per SM, and the registers for the large patch: half of the 128 that a thread then has. A
// small image takes the small patch, so that every SM gets a tile.
inline constexpr int step_blocks = 2;
inline constexpr int step_registers = 64;
inline constexpr int small_step_registers = 32;
// The bytes that the large patch may spill and still be faster than the small one.
inline constexpr int step_spill_bytes = 96;
// The rows whose halo columns are exchanged at once. Register pressure bounds it.
inline constexpr int step_group_rows = 4;
// The largest function whose checks are hoisted: enough for a few captured views.
inline constexpr int max_hoisted_function_bytes = 256;
// The radius times the steps of one pass. More would cost more in overlap than it saves in loads,
// or on a small image in launches.
inline constexpr int step_margin = 8;
inline constexpr int small_step_margin = 16;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

template <int Registers, int Rank, class Reach, class F, class... Ts>
struct steps_kernel {
  using input = plain_source<Rank, memory_name<Rank, Ts const>...>;

  static constexpr register_plan plan = plan_registers(
      Reach::row_radius, Reach::col_radius, {size_of<Ts>...}, Registers, tuning::step_group_rows);
  static constexpr int blocks_per_sm = tuning::step_blocks;
  // Whether run() starts with hoist_checks(), which calls f on the whole patch. A zip's small patch
  // does not: it also serves a single step, which must not call f outside its region. Nor does a
  // large f, which may hold a table whose copy would go to local memory.
  static constexpr bool hoists_checks = FURROW_CHECKED &&
                                        sizeof(F) <= tuning::max_hoisted_function_bytes &&
                                        (sizeof...(Ts) == 1 || Registers == tuning::step_registers);

  plane_sink<memory_name<Rank, Ts>...> sink;
  overlapped_tiling<Rank> tiling;
  int steps;
  bordered<input> image;
  F f;
  near_borders map{image.shape(), image.mode};

  FURROW_HOST_DEVICE static constexpr overlapped_shape shape(int count) {
    return make_overlapped_shape(plan.patch_rows, plan.patch_cols, count * Reach::row_radius,
                                 count * Reach::col_radius);
  }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (grid.tile().row >= grid.tiles.rows) return;
    tile_type tile(shape(steps), tiling, grid.tile());
    // A local copy, so that the compiler knows that a barrier does not change it.
    std::conditional_t<hoists_checks, F const, F const&> function = f;
    if constexpr (hoists_checks) hoist_checks(tile, function, std::index_sequence_for<Ts...>{});
    state now;
    now.fill(tile, image.pixels);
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
  using state = image_patch<tile_type, Reach, input>;

  static constexpr int rows = plan.patch_rows;
  static constexpr int cols = plan.patch_cols;

  // A mask of the bits in [first, last). Either bound may lie outside [0, 32].
  __device__ __forceinline__ static unsigned bits_between(int first, int last) {
    auto const below = [](int place) {
      return __funnelshift_lc(all_lanes, 0, static_cast<unsigned>(max(place, 0)));
    };
    return below(last) & ~below(first);
  }

  // Calls f on every pixel of the patch, as the first of several steps does, and discards the
  // results, so that only f's checks survive. The compiler then knows that its index checks pass in
  // every step. Otherwise each would be a branch, and each pixel would wait for its own loads.
  template <std::size_t... K>
  __device__ __forceinline__ void hoist_checks(tile_type const& tile, F const& function,
                                               std::index_sequence<K...> /*members*/) const {
    state real;
#pragma unroll
    for (int y = -Reach::row_radius; y < rows + Reach::row_radius; ++y) {
#pragma unroll
      for (int x = -Reach::col_radius; x < cols + Reach::col_radius; ++x) {
        int const row = map.row(tile.rows.first + y);
        int const col = map.col(tile.cols.first + x);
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
  // A pixel that is not needed takes the value at the corner of its window, of which it is the last
  // reader. So the result reuses that corner's register either way, and skipping costs a predicate
  // but no move. The patch thus shifts through the registers, and the opposite Direction shifts it
  // back. A zip has no registers to shift sideways, and takes the pixel above or below.
  template <int Direction>
  __device__ __forceinline__ void step(tile_type& tile, F const& function, state& now,
                                       int left) const {
    constexpr int group = Registers == tuning::step_registers ? tuning::step_group_rows : rows;
    constexpr int radius = Reach::row_radius;
    state before = now;
    before.exchange_halo_rows(tile, image);
    before.template exchange_halo_cols<2 * radius>(tile, Direction > 0 ? -radius : rows - radius,
                                                   image);

    // A bit for each pixel of the patch, row by row, that the remaining steps depend on.
    int const row_margin = left * Reach::row_radius;
    int const col_margin = left * Reach::col_radius;
    unsigned const in_each_row =
        bits_between(tile.cols.owned_from - col_margin,
                     min(tile.cols.owned_from + tile.cols.owned + col_margin, cols)) *
        (all_lanes / ((1U << cols) - 1));
    unsigned needed[ceil_div(rows * cols, 32)];
#pragma unroll
    for (int w = 0; w * 32 < rows * cols; ++w) {
      needed[w] =
          in_each_row &
          bits_between((tile.rows.owned_from - row_margin) * cols - w * 32,
                       (tile.rows.owned_from + tile.rows.owned + row_margin) * cols - w * 32);
      asm("" : "+r"(needed[w]));  // or the compiler recomputes each bit at its use
    }

#pragma unroll
    for (int n = 0; n < rows * cols; ++n) {
      int const i = Direction > 0 ? n : rows * cols - 1 - n;
      int const y = i / cols;
      int const x = i % cols;
      if (n % (group * cols) == 0) {
        int const first = Direction > 0 ? y + radius : y - radius - group + 1;
        before.template exchange_halo_cols<group>(tile, first, image);
      }
      now.copy(y, x, before, y - Direction * Reach::row_radius,
               x - (sizeof...(Ts) == 1 ? Direction * Reach::col_radius : 0));
      if ((needed[i / 32] >> i % 32 & 1U) == 0) continue;
      now.set(y, x, before.template apply<as_members<Ts...>>(function, tile.index(y, x), y, x));
    }
  }
};

// Chooses the patch of steps_kernel for an image, and the number of steps in a pass.
template <int Rank, int RowR, int ColR, class F, class... Ts>
class step_kernels<gpu, Rank, fixed_reach<RowR, ColR>, F, Ts...> {
 public:
  template <class Call>
  step_kernels(Call const& call, gpu const& ex, shape_t<Rank> image) {
    constexpr int radius = max(1, RowR, ColR);
    bool const is_small = is_small_work(stacked(image));
    if constexpr (has_large_body) takes_large_ = !is_small && !large_body_spills(call, ex);
    with_body(takes_large_, [&]<class Body>(std::type_identity<Body> /*body*/) {
      max_steps_ = is_small          ? tuning::small_step_margin / radius
                   : is_memory_bound ? tuning::step_margin / radius
                                     : 1;
      // A pass of n steps saves the loads of n - 1, so it can afford more overlap.
      while (max_steps_ > 0 && !overlap_is_within(Body::shape(max_steps_), image, all_of(image),
                                                  1 + max_steps_ / 2.0)) {
        --max_steps_;
      }
    });
  }

  [[nodiscard]] int max_steps() const { return max_steps_; }

  template <class Call, class Image, class Sink>
  [[nodiscard]] bool try_run(Call const& call, gpu const& ex, Image const& image, F const& f,
                             Sink const& sink, int steps) const {
    if (max_steps_ == 0 || (steps == 1 && sizeof...(Ts) == 1)) return false;
    bool const may_hoist = steps > 1 || image.is_whole();
    with_body(takes_large_ && (may_hoist || !large_body::hoists_checks),
              [&]<class Body>(std::type_identity<Body> /*body*/) {
                overlapped_tiling<Rank> const tiling(Body::shape(steps), image.shape(),
                                                     image.region);
                detail::enqueue_into_sink(call, ex, Body{sink, tiling, steps, image, f},
                                          tiling.tiles(), 2 * Body::plan.exchange_bytes);
              });
    return true;
  }

 private:
  static constexpr bool is_memory_bound = (size_of<Ts> + ...) >= tuning::least_step_bytes;

  using small_body =
      steps_kernel<tuning::small_step_registers, Rank, fixed_reach<RowR, ColR>, F, Ts...>;
  using large_body = steps_kernel<tuning::step_registers, Rank, fixed_reach<RowR, ColR>, F, Ts...>;

  static constexpr bool has_large_body =
      is_memory_bound && large_body::plan.patch_rows > small_body::plan.patch_rows;

  // Whether f itself needs enough registers, as for the rows of captured views, that the small
  // patch is faster. The patch's copy in local memory, which only edge lanes use, is no spill.
  template <class Call>
  static bool large_body_spills(Call const& call, gpu const& ex) {
    auto const spilled_bytes = [&]<class Body>(std::type_identity<Body> /*body*/) {
      auto const bytes = attributes_of(call.name, ex, Call::template kernel<Body>()).localSizeBytes;
      return static_cast<int>(bytes) - 4 * Body::plan.registers;
    };
    return spilled_bytes(std::type_identity<large_body>{}) >
           spilled_bytes(std::type_identity<small_body>{}) + tuning::step_spill_bytes;
  }

  template <class Use>
  static void with_body([[maybe_unused]] bool large, [[maybe_unused]] Use use) {
    if constexpr (has_large_body) {
      if (large) return use(std::type_identity<large_body>{});
    }
    if constexpr (small_body::plan.patch_rows != 0) use(std::type_identity<small_body>{});
  }

  bool takes_large_ = false;
  int max_steps_ = 0;
};

}  // namespace furrow::detail::inline FURROW_MODE
