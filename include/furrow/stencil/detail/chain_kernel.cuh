// The kernel for a chain of small windows, or for one over a lazy map or a zip. It reads each leaf
// once, and nothing between them and the sink leaves the registers.
#pragma once

#include <cuda_runtime.h>

#include <furrow/stencil/detail/chain_plan.hpp>
#include <furrow/stencil/detail/patch_values.cuh>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

template <class Leaf>
__device__ __forceinline__ bool all_indices_fit([[maybe_unused]] Leaf const& leaf) {
  if constexpr (is_stencil<Leaf>) {
    return all_indices_fit(leaf.input());
  } else {
    return true;
  }
}

template <int Rank, class F, class... Ts>
__device__ __forceinline__ bool all_indices_fit(source<Rank, F, Ts...> const& from) {
  return detail::indices_fit(from) && [&]<std::size_t... I>(std::index_sequence<I...> /*leaves*/) {
    return (all_indices_fit(detail::item<I>(from.leaves)) && ...);
  }(std::index_sequence_for<Ts...>{});
}

template <class Chain, int... StoredBytes>
constexpr chain_needs needs_with(std::integer_sequence<int, StoredBytes...> /*sink*/) {
  chain_needs needs = needs_of<Chain>;
  needs.widest = greatest(needs.widest, StoredBytes...);
  return needs;
}

// `Chain` is a source with stencils among its leaves, or the last stencil itself.
template <int Rank, class Chain, class Sink>
struct by_chain {
  static constexpr chain_needs needs = detail::needs_with<Chain>(typename Sink::stored_bytes{});
  static constexpr chain_plan plan = plan_chain(needs);
  static constexpr int blocks = plan.registers <= tuning::light_chain_registers ? 3 : 2;

  Sink sink;
  chain_grid<Rank> tiling;
  Chain chain;

  FURROW_HOST_DEVICE static constexpr chain_shape shape() {
    return shape_chain(plan.patch_rows, plan.patch_cols, needs.row_margin,
                       needs.col_stages * plan.patch_cols);
  }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (grid.tile().row >= grid.tiles.rows || !detail::all_indices_fit(chain)) return;
    register_tile<plan.patch_rows, plan.patch_cols, plan.exchange_bytes> tile(shape(), tiling,
                                                                              grid.tile());
    detail::hand_over(tile, detail::patch_values(tile, chain, {}), sink, tiling.region,
                      grid.tile_number());
  }
};

// Whether each stencil below `of` computes its whole image, so that all have the same edges.
template <class Of>
bool has_no_regions([[maybe_unused]] Of const& of) {
  if constexpr (is_stencil<Of>) {
    return of.image.is_whole() && has_no_regions(of.input());
  } else if constexpr (requires { of.leaves; }) {
    return detail::unpack(of.leaves,
                          [](auto const&... each) { return (has_no_regions(each) && ...); });
  } else {
    return true;
  }
}

// Queues the kernel for `region` of `input`, which is the chain or what its last stencil reads,
// unless the chain does not fit or the image would leave its tiles mostly empty.
template <class Call, class Chain, class Input, class Part, class Sink>
bool drain_chain(Call const& call, gpu const& ex, Chain const& chain, Input const& input,
                 Part region, Sink const& sink) {
  constexpr int dimensions = Input::has_layers ? 3 : 2;
  using body = by_chain<dimensions, Chain, Sink>;
  if constexpr (body::plan.patch_rows != 0) {
    constexpr chain_shape each = body::shape();
    if constexpr (each.rows.owned() > 0 && each.cols.owned() > 0 &&
                  each.rows.size() * each.cols.size() <=
                      tuning::max_chain_overlap * each.rows.owned() * each.cols.owned()) {
      constexpr index_t few_pixels =
          dimensions == 3 ? tuning::small_batch_chain_pixels : tuning::small_chain_pixels;
      double const most_overlap = paying_overlap(body::needs, count_of(size_of_part(region)),
                                                 Sink::stored_bytes::size() != 0, few_pixels);
      if (detail::has_no_regions(input) &&
          fills_tiles(each, input.given_shape(), region, most_overlap, few_pixels)) {
        chain_grid<dimensions> const tiling(each, input.given_shape(), region);
        detail::drain(call, ex, body{sink, tiling, chain}, tiling.tiles(),
                      2 * body::plan.exchange_bytes);
        return true;
      }
    }
  }
  return false;
}

}  // namespace furrow::detail::inline FURROW_MODE
