// What comes before a thread's values: in its warp, in its block's tile, and in all earlier tiles.
//
// Each level combines in an order that its positions alone decide, so a float sum has the same bits
// on every run, and the operation need not commute.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/look_back.cuh>
#include <furrow/kernel/partial.hpp>
#include <furrow/kernel/warp.cuh>

namespace furrow::detail::inline FURROW_MODE {

template <class T>
struct tile_prefix {
  partial<T> before_lane;  // within its warp
  partial<T> before_warp;
  partial<T> total;
};

// Is a barrier.
template <class T, class Op>
__device__ __forceinline__ tile_prefix<T> scan_threads(partial<T> const& mine, Op const& op) {
  __shared__ partial<T> of_warp[warps_per_block];
  combine_partials<T, Op> const combine{op};
  partial<T> const inclusive = detail::warp_inclusive_scan(mine, combine);
  if (lane_id() == warp_size - 1) of_warp[warp_id()] = inclusive;
  tile_prefix<T> found{detail::from_lane(inclusive, lane_id() - 1), {}, {}};
  if (lane_id() == 0) found.before_lane = partial<T>::none();
  __syncthreads();
#pragma unroll
  for (int warp = 0; warp < warps_per_block; ++warp) {
    if (warp == warp_id()) found.before_warp = found.total;
    found.total = combine(found.total, of_warp[warp]);
  }
  return found;
}

// The look-back in two levels. A plain one adds up its window in the order of a serial loop, which
// takes longer than 32 tiles take to arrive. So the tiles of a group of 32 read each other's own
// values and add them as a tree, and only whole groups look back.
template <class T, class Op>
class grouped_look_back {
  using level = look_back<T, Op const&>;

 public:
  static constexpr index_t bytes_for(index_t tiles) {
    return tiles == 1 ? 0 : (tiles + ceil_div(tiles, warp_size)) * level::bytes_per_tile;
  }

  // `scratch` is zero before the launch. It may be null if there is only one tile.
  grouped_look_back(void* scratch, index_t tiles)
      : of_tiles_(scratch),
        of_groups_(tiles == 1 ? nullptr
                              : detail::as_bytes(scratch) + tiles * level::bytes_per_tile) {}

  // Called by the whole block, as early as it can.
  __device__ void publish(index_t tile, T const& own, Op const& op) const {
    if (thread_id() == 0) level(of_tiles_, op).publish(tile, tile_state::own, own);
  }

  // `init` combined with all tiles before `tile`. Called by the whole block, and a barrier.
  [[nodiscard]] __device__ __forceinline__ partial<T> before(index_t tile, T const& own,
                                                             partial<T> const& init,
                                                             Op const& op) const {
    __shared__ partial<T> before_group;
    __shared__ partial<T> within_group;
    combine_partials<T, Op> const combine{op};
    level const groups(of_groups_, op);
    index_t const group = tile / warp_size;
    auto const place = static_cast<int>(tile % warp_size);
    bool const ends_group = place == warp_size - 1 && thread_id() == place;

    partial<T> through_lane = partial<T>::none();
    if (warp_id() == 0) {
      if (lane_id() < place)
        through_lane = partial<T>::of(level(of_tiles_, op).own_value(tile - place + lane_id()));
      if (lane_id() == place) through_lane = partial<T>::of(own);
      through_lane = detail::warp_inclusive_scan(through_lane, combine);
      // The first group has only a running value, so that no look-back goes past it.
      if (ends_group && group != 0) groups.publish(group, tile_state::own, through_lane.value());
      if (lane_id() == greater(place - 1, 0))
        within_group = place == 0 ? partial<T>::none() : through_lane;
    } else if (warp_id() == 1) {
      partial<T> const found = group == 0 ? init : partial<T>::of(groups.before(group, own));
      if (lane_id() == 0) before_group = found;
    }
    __syncthreads();
    if (ends_group)
      groups.publish(group, tile_state::running, combine(before_group, through_lane).value());
    return combine(before_group, within_group);
  }

 private:
  void* of_tiles_;
  void* of_groups_;
};

}  // namespace furrow::detail::inline FURROW_MODE
