// Decoupled look-back (Merrill and Garland, 2016): what all the tiles before this one come to, in a
// single pass, for any type and associative operation.
//
// Why it cannot deadlock: a tile waits only for tiles before it, and only for their own values,
// which each publishes without waiting for anything. The GPU starts the blocks of a 1D grid in
// order, and a started block keeps its SM, so those tiles are all running or done, however few SMs
// other work leaves. CUB's single-pass algorithms rest on the same order.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <furrow/kernel/invoke.hpp>
#include <furrow/kernel/tuning.hpp>
#include <furrow/kernel/warp.cuh>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

// Makes a later relaxed store a release, and an earlier relaxed load an acquire.
__device__ inline void fence_acquire_release() {
  asm volatile("fence.acq_rel.gpu;" : : : "memory");
}

// What a tile has published. It only ever moves down this list.
enum class tile_state : std::uint8_t {
  nothing,
  own,      // the value of the tile alone
  running,  // that of the tile and all before it
};

// The sum of counts, which are not negative. It is exact in any order, and a count shares a word
// with its state, so this look-back is the fastest.
struct add_counts {};

// A value in words that each carry the state too. A reader that finds the same state in all of them
// has the whole value, so relaxed accesses are enough to pass it along.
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
// not commute, and a float sum is the same on every run.
template <class T, class Op>
class look_back {
  using status = tile_status<T, Op>;

 public:
  static constexpr int bytes_per_tile = round_up(size_of<status>, tuning::status_alignment);

  // `scratch` is zero before the launch. It may be null if there is only one tile.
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

  // Waits for the value of a tile that publishes no running one.
  [[nodiscard]] __device__ T own_value(index_t tile) const {
    while (true) {
      if (status const found = read(tile); found.state() == tile_state::own) return found.value();
      __nanosleep(tuning::poll_interval_ns);
    }
  }

  // `init` combined with the values of all tiles before `tile`. Called by a whole warp, which walks
  // back a window of tiles at a time, up to the nearest running value.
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
  // The 32 tiles before some end, the nearest in lane 0.
  struct window {
    status mine;
    unsigned needed;  // the lanes up to the first that has a running value, or all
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

  // A running value stands for all before it, and so replaces the sum.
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

}  // namespace furrow::detail::inline FURROW_MODE
