// Decoupled look-back (Merrill and Garland, 2016): the prefix of a tile, which combines all tiles
// before it, in a single pass, for any type and associative operation.
//
// Why it cannot deadlock: a tile waits only for tiles before it, and only for their own values,
// which each publishes without waiting for anything. The GPU starts the blocks of a 1D grid in
// order, and a started block keeps its SM, so those tiles are all running or done, however few SMs
// other work leaves. CUB's single-pass algorithms rest on the same order.
//
// The relaxed accesses and the fence are PTX: <cuda/atomic> is slow to compile, nvcc 12.4 has no
// __nv_atomic_load, and volatile and __threadfence() are stronger, and so slower.
#pragma once

#include <furrow/block/collectives.cuh>

namespace furrow::detail::tuning {
// Blocks per SM for a kernel that loops over tiles. The loop costs registers, which lowers
// occupancy.
inline constexpr int persistent_blocks_per_sm = 5;
// Each tile's status has a 32-byte sector to itself, since L2 serializes writes to one sector.
inline constexpr int status_alignment = 32;
// The pause between polls of a status: long enough that they do not crowd the data out of L2.
inline constexpr unsigned poll_interval_ns = 100;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// Makes a later relaxed store a release, and an earlier relaxed load an acquire.
__device__ inline void fence_acquire_release() {
  asm volatile("fence.acq_rel.gpu;" : : : "memory");
}

// What a tile has published. It only ever moves down this list.
enum class tile_state : std::uint8_t {
  nothing,
  own,      // the value of the tile alone
  running,  // the inclusive prefix: the tile and all before it
};

// The Op for counts, which are not negative. Their sum is exact in any order, and a count fits one
// 64-bit word with its state, so this look-back is the fastest.
struct add_counts {};

// A published value, as 64-bit words that each carry the state too. A reader that finds the same
// state in all of them has the whole value, so relaxed accesses are enough.
template <class T, class Op>
struct tile_status {
  static constexpr bool is_count = std::is_same_v<Op, add_counts>;
  static constexpr int word_count = is_count ? 1 : words_of<T>::count;
  static constexpr unsigned state_shift = 62;

  std::uint64_t words[word_count];

  __device__ static tile_status of(tile_state state, T const& value) {
    std::uint64_t const mark = static_cast<std::uint64_t>(state) << state_shift;
    tile_status made;
    if constexpr (is_count) {
      made.words[0] = mark | static_cast<std::uint64_t>(value);
    } else {
      words_of<T> const parts(value);
#pragma unroll
      for (int i = 0; i < word_count; ++i) made.words[i] = mark | parts.at[i];
    }
    return made;
  }

  [[nodiscard]] __device__ tile_state state() const {
    std::uint64_t differing = 0;
#pragma unroll
    for (std::uint64_t const each : words) differing |= each ^ words[0];
    return static_cast<tile_state>(differing >> state_shift == 0 ? words[0] >> state_shift : 0);
  }

  [[nodiscard]] __device__ T value() const {
    if constexpr (is_count) {
      return static_cast<T>(words[0] & ((std::uint64_t{1} << state_shift) - 1));
    } else {
      words_of<T> parts;
#pragma unroll
      for (int i = 0; i < word_count; ++i) parts.at[i] = static_cast<std::uint32_t>(words[i]);
      return parts.value();
    }
  }
};

// A tile publishes its own value, asks what came `before`, and publishes op(that, its own) as its
// running value. The result is then that of a serial loop over the tiles, bit for bit: `op` need
// not commute, and a float sum is the same on every run. No member has a barrier or uses shared
// memory.
template <class T, class Op>
class look_back {
  using status = tile_status<T, Op>;

 public:
  static constexpr int bytes_per_tile = round_up(size_of<status>, tuning::status_alignment);

  // `scratch` has bytes_per_tile zeroed bytes per tile, or is null if there is only one tile.
  FURROW_EITHER_SIDE
  __host__ __device__ explicit look_back(void* scratch, Op const& op = {})
      : scratch_(static_cast<std::uint64_t*>(scratch)), op_(op) {}

  // Called by one thread.
  __device__ void publish(index_t tile, tile_state state, T const& value) const {
    if (scratch_ == nullptr) return;
    status const made = status::of(state, value);
#pragma unroll
    for (int i = 0; i < status::word_count; ++i) {
      asm volatile("st.relaxed.gpu.global.u64 [%0], %1;"
                   :
                   : "l"(status_of(tile) + i), "l"(made.words[i])
                   : "memory");
    }
  }

  // Waits for the own value of a tile that never publishes a running one. Called by any thread.
  [[nodiscard]] __device__ T own_value(index_t tile) const {
    while (true) {
      if (status const found = read(tile); found.state() == tile_state::own) return found.value();
      __nanosleep(tuning::poll_interval_ns);
    }
  }

  // `init` combined with the values of all tiles before `tile`. Called by a whole warp, which walks
  // back 32 tiles at a time, up to the nearest running value.
  [[nodiscard]] __device__ T before(index_t tile, T const& init) const {
    if constexpr (status::is_count) {
      T sum = 0;
      for (index_t end = tile;; end -= warp_size) {
        window const seen = await_window(end, init);
        if ((seen.needed >> lane_id() & 1U) != 0) sum += seen.mine.value();
        if (seen.reaches_running) return detail::warp_sum(sum);
      }
    } else {
      index_t end = tile;
      window seen = await_window(end, init);
      while (!seen.reaches_running) seen = await_window(end -= warp_size, init);
      // And forward again, to add the values in the order of a serial loop.
      words_of<T> sum;
      add_window(sum, seen);
      while (end != tile) add_window(sum, await_window(end += warp_size, init));
      return sum.value();
    }
  }

 private:
  // The statuses of the 32 tiles before `end`, one per lane, with the nearest in lane 0.
  struct window {
    status mine;
    unsigned needed;  // a mask of the lanes up to the first with a running value, or of all
    bool reaches_running;
  };

  // Waits until the needed tiles have published. Before the first tile, `init` is the running
  // value.
  [[nodiscard]] __device__ window await_window(index_t end, T const& init) const {
    index_t const tile = end - 1 - lane_id();
    while (true) {
      status const mine = tile >= 0 ? read(tile) : status::of(tile_state::running, init);
      unsigned const running = __ballot_sync(all_lanes, mine.state() == tile_state::running);
      unsigned const needed = running ^ (running - 1);
      if ((__ballot_sync(all_lanes, mine.state() == tile_state::nothing) & needed) == 0) {
        return {mine, needed, running != 0};
      }
      __nanosleep(tuning::poll_interval_ns);
    }
  }

  // A running value includes all tiles before it, and so replaces the sum.
  __device__ void add_window(words_of<T>& sum, window const& seen) const {
    T const mine = seen.mine.value();
    int lane = __popc(seen.needed) - 1;
    if (seen.reaches_running) sum = words_of<T>(detail::from_lane(mine, lane--));
    for (; lane >= 0; --lane) {
      sum = words_of<T>(
          detail::invoke_on_device<as_value<T>>(op_, sum.value(), detail::from_lane(mine, lane)));
    }
  }

  [[nodiscard]] __device__ std::uint64_t* status_of(index_t tile) const {
    return detail::advance_bytes(scratch_, tile * bytes_per_tile);
  }

  [[nodiscard]] __device__ status read(index_t tile) const {
    status found;
#pragma unroll
    for (int i = 0; i < status::word_count; ++i) {
      asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];"
                   : "=l"(found.words[i])
                   : "l"(status_of(tile) + i)
                   : "memory");
    }
    return found;
  }

  std::uint64_t* scratch_;
  Op op_;
};

// The look-back in two levels. look_back adds up its window serially, and every tile would wait for
// that. So here the tiles of a group of 32 read each other's own values and add them as a tree, and
// only whole groups look back.
template <class T, class Op>
class grouped_look_back {
  using level = look_back<T, Op const&>;

 public:
  FURROW_HOST_DEVICE static constexpr index_t bytes_for(index_t tiles) {
    return tiles == 1 ? 0 : (tiles + ceil_div(tiles, warp_size)) * level::bytes_per_tile;
  }

  // `scratch` has bytes_for(tiles) zeroed bytes.
  FURROW_HOST_DEVICE grouped_look_back(void* scratch, index_t tiles)
      : of_tiles_(tiles == 1 ? nullptr : detail::as_bytes(scratch)),
        of_groups_(tiles == 1 ? nullptr : of_tiles_ + tiles * level::bytes_per_tile) {}

  // Called by the whole block, as early as it can, since later tiles wait for it. Has no barrier.
  __device__ void publish(index_t tile, T const& own, Op const& op) const {
    if (thread_id() == 0) level(of_tiles_, op).publish(tile, tile_state::own, own);
  }

  // `init` combined with all tiles before `tile`. Called by a whole block of two warps or more. Has
  // one barrier, and uses two partial<T> of shared memory.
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
      if (lane_id() == max(place - 1, 0))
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

// Assigns tiles to the blocks of a 1D grid. Each tile has a block of its own, unless the input is
// Counted, so that only the device knows its size: then persistent blocks draw tiles from an atomic
// counter. Either way the tiles start in order, as a look-back requires.
template <bool Counted>
class tile_queue {
 public:
  // Blocks per SM, for a kernel that would have `wanted` without the loop over tiles.
  FURROW_HOST_DEVICE static constexpr int blocks_per_sm(int wanted) {
    return Counted ? min(wanted, tuning::persistent_blocks_per_sm) : wanted;
  }
  FURROW_HOST_DEVICE static constexpr shape2 grid(index_t tiles) {
    return {1, Counted ? min(tiles, tuning::persistent_blocks) : tiles};
  }

  // `scratch` is the zeroed counter, or null if there is only one tile.
  FURROW_HOST_DEVICE explicit tile_queue(void* scratch)
      : drawn_(static_cast<unsigned long long*>(scratch)) {}

  // Calls take(tile) for each of this block's tiles, up to `last` inclusive, with a barrier between
  // any two. Called by the whole block. If Counted, it uses an index_t of shared memory.
  template <class Take>
  __device__ __forceinline__ void for_each(index_t last, Take take) const {
    index_t tile = blockIdx.x;
    if constexpr (Counted) {
      // Even the first tile is drawn, or a later tile might wait for a block that cannot start.
      bool const draws = last >= gridDim.x;
      do {
        if (draws) tile = draw();
        if (tile > last) return;
        take(tile);
      } while (draws);
    } else if (tile <= last) {
      take(tile);
    }
  }

 private:
  [[nodiscard]] __device__ index_t draw() const {
    __shared__ index_t tile;
    __syncthreads();
    if (thread_id() == 0) tile = static_cast<index_t>(atomicAdd(drawn_, 1));
    __syncthreads();
    return tile;
  }

  unsigned long long* drawn_;
};

}  // namespace furrow::detail::inline FURROW_MODE
