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

// The values of lanes 0 to this one, combined in their order. Only the first `count` lanes, of at
// most Lanes, have a value or get a result.
template <int Lanes = warp_size, class T, class Op>
__device__ __forceinline__ T scan_lanes(T const& mine, int count, Op const& op) {
  words_of<T> sum(mine);
#pragma unroll
  for (int distance = 1; distance < Lanes; distance *= 2) {
    T const below = detail::from_lane(sum.value(), lane_id() - distance);
    if (lane_id() >= distance && lane_id() < count) {
      sum = words_of<T>(detail::invoke_on_device<as_value<T>>(op, below, sum.value()));
    }
  }
  return sum.value();
}

template <class T>
struct tile_prefix {
  partial<T> before_lane;  // within its warp
  partial<T> before_warp;
  T total;
};

// Only the first `count` threads have a value, and at least one. Is a barrier.
template <class T, class Op>
__device__ __forceinline__ tile_prefix<T> scan_threads(T const& mine, int count, Op const& op) {
  __shared__ uninitialized_storage<T> of_warp[warps_per_block];
  int const lanes = lesser(count - warp_id() * warp_size, warp_size);
  int const warps = ceil_div(count, warp_size);
  T const through_lane = detail::scan_lanes(mine, lanes, op);
  if (lane_id() == lanes - 1)
    of_warp[warp_id()] = detail::bit_cast<uninitialized_storage<T>>(through_lane);
  __syncthreads();
  T const through_warp = detail::scan_lanes<warps_per_block>(
      detail::bit_cast<T>(of_warp[lesser(lane_id(), warps - 1)]), warps, op);
  return {partial<T>::of_if(lane_id() != 0, detail::from_lane(through_lane, lane_id() - 1)),
          partial<T>::of_if(warp_id() != 0,
                            detail::from_lane(through_warp, lesser(warp_id(), warps) - 1)),
          detail::from_lane(through_warp, warps - 1)};
}

// The look-back in two levels. A plain one adds up its window in the order of a serial loop, and
// every tile would wait for that. So the tiles of a group of 32 read each other's own values and
// add them as a tree, and only whole groups look back.
template <class T, class Op>
class grouped_look_back {
  using level = look_back<T, Op const&>;

 public:
  static constexpr index_t bytes_for(index_t tiles) {
    return tiles == 1 ? 0 : (tiles + ceil_div(tiles, warp_size)) * level::bytes_per_tile;
  }

  // `scratch` is zero before the launch.
  grouped_look_back(void* scratch, index_t tiles)
      : of_tiles_(tiles == 1 ? nullptr : detail::as_bytes(scratch)),
        of_groups_(tiles == 1 ? nullptr : of_tiles_ + tiles * level::bytes_per_tile) {}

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

    auto through_lane = partial<T>::none();
    if (warp_id() == 0) {
      T const mine =
          lane_id() < place ? level(of_tiles_, op).own_value(tile - place + lane_id()) : own;
      through_lane = partial<T>::of(detail::scan_lanes(mine, place + 1, op));
      // The first group has only a running value, so that no look-back goes past it.
      if (ends_group && group != 0) groups.publish(group, tile_state::own, through_lane.value());
      if (lane_id() == greater(place - 1, 0))
        within_group = partial<T>::of_if(place != 0, through_lane.value());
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
  unsigned char* of_tiles_;
  unsigned char* of_groups_;
};

}  // namespace furrow::detail::inline FURROW_MODE
