// The kernel of `iterate3`: two steps in one pass through the layers.
//
// A block keeps the last few layers of its tile in shared memory, as they were and after one step.
// Each layer that it loads completes the first step's windows in the layer before, and that result
// completes the second step's in the layer before that.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/kernel/small_work.hpp>
#include <furrow/stencil/detail/brick_geometry.hpp>
#include <furrow/stencil/detail/held_layers.cuh>
#include <furrow/stencil/detail/shared_layers.cuh>
#include <furrow/stencil/detail/stepper.hpp>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

struct march_memory;

template <class Members, class F, class... Ts>
struct by_marching;

template <std::size_t... K, class F, class... Ts>
struct by_marching<std::index_sequence<K...>, F, Ts...> {
  using input = plain_source<3, stack<Ts const>...>;

  static constexpr int steps = 2;
  static constexpr int blocks = tuning::march_blocks;
  static constexpr int voxel_bytes = (size_of<Ts> + ...);
  static constexpr bool pays =
      voxel_bytes >= tuning::least_step_bytes && 2 * voxel_bytes <= vector_bytes;
  static constexpr int patch_rows = tuning::march_rows;
  static constexpr int patch_cols = 4 * voxel_bytes <= vector_bytes ? 4 : 2;

  static constexpr int slots = 3 * steps;
  static constexpr int shared_bytes =
      slots * (shared_layers<Ts, patch_rows, patch_cols>::layer_bytes + ...);

  plane_sink<stack<Ts>...> sink;
  chain_grid<3> tiling;  // in which a layer stands for `depth` of the region
  int depth;
  bordered<input> volume;
  F f;
  near_border map_layer{volume.shape().layers, volume.mode.layers};

  FURROW_HOST_DEVICE static constexpr chain_shape shape() {
    return shape_chain(patch_rows, patch_cols, steps, steps * patch_cols);
  }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (grid.tile().row >= grid.tiles.rows) return;
    place_type place(shape(), tiling, grid.tile());
    auto const first = static_cast<int>(volume.region.layer + place.layer * depth);
    int const end =
        lesser(first + depth, static_cast<int>(volume.region.layer + volume.region.layers));
    shared_members const shared = detail::tuple_of(share<K>(place)...);

    // The slots of layers z - 1, z and z + 1 as given, and of z - 2, z - 1 and z after a step.
    window_slots given{0, 1, 2};
    load(shared, place, first - 2, given.front);
    load(shared, place, first - 1, given.middle);
    load(shared, place, first, given.back);
#pragma unroll 1
    for (int z = first - 1; z <= end; ++z, given = {given.middle, given.back, given.front}) {
      window_slots const stepped{given.front + 3, given.middle + 3, given.back + 3};
      await_async_copies();
      __syncthreads();
      first_step(shared, place, z, given, stepped);
      __syncthreads();
      if (z < end) load(shared, place, z + 2, given.front);
      if (z <= first) continue;
      place.layer = z - 1;
      store(place, step(shared, place, z - 1, stepped, {}));
    }
  }

 private:
  using place_type = patch_place<patch_rows, patch_cols>;
  using shared_members = tuple<shared_layers<Ts, patch_rows, patch_cols>...>;
  using patch = held_image<place_type, fixed_reach<0>, input>;

  struct window_slots {
    int front;
    int middle;
    int back;
  };

  // Or the compiler would issue the rare stores every time, and only predicate them.
  __device__ __forceinline__ static void keep_branch() { asm volatile(""); }

  template <std::size_t I>
  __device__ __forceinline__ auto share(place_type const& place) const {
    constexpr int before = ((K < I ? item_t<K, shared_members>::layer_bytes : 0) + ...);
    return item_t<I, shared_members>(dynamic_shared<unsigned char, march_memory>() + slots * before,
                                     slots, place, volume.mode,
                                     detail::member_of<I, sizeof...(K)>(volume.outside));
  }

  [[nodiscard]] __device__ __forceinline__ patch constant() const {
    patch made;
#pragma unroll
    for (int i = 0; i < patch_rows * patch_cols; ++i) {
      made.set(i / patch_cols, i % patch_cols,
               detail::tuple_of(detail::member_of<K, sizeof...(K)>(volume.outside)...));
    }
    return made;
  }

  __device__ __forceinline__ static void write(shared_members const& shared, int slot,
                                               patch const& voxels) {
    (detail::item<K>(shared).write(slot, detail::item<K>(voxels.each)), ...);
  }

  __device__ __forceinline__ void load(shared_members const& shared, place_type const& place, int z,
                                       int slot) const {
    int const layer = map_layer(z);
    if (layer == no_pixel) [[unlikely]] {
      keep_branch();
      write(shared, slot, constant());
    } else if (place.cols.needs_any(shape().cols.margin) &&
               place.rows.needs_any(shape().rows.margin)) {
      auto const planes = detail::layer_of_each(volume.pixels.leaves, static_cast<unsigned>(layer));
      (detail::item<K>(shared).copy_in(
           slot, detail::loop_cursor(detail::item<K>(planes), place.index(0, 0)),
           detail::item<K>(planes).pitch),
       ...);
    }
  }

  // Sets layer `z` after a step. Beyond an end that is the border of the step's results: in front
  // a copy of one that is yet to come, and behind of one that is still there.
  __device__ __forceinline__ void first_step(shared_members const& shared, place_type const& place,
                                             int z, window_slots given,
                                             window_slots stepped) const {
    int const layer = map_layer(z);
    if (within(z, volume.shape().layers) || volume.mode.layers == border::wrap) [[likely]] {
      patch const made = step(shared, place, layer, given, {1, patch_cols});
      write(shared, stepped.back, made);
      if (z == map_layer(-1) && volume.mode.layers != border::wrap) [[unlikely]] {
        keep_branch();
        write(shared, z == 0 ? stepped.middle : stepped.front, made);
      }
    } else if (layer == no_pixel) {
      write(shared, stepped.back, constant());
    } else if (z > 0) {
      (detail::item<K>(shared).copy(layer == z - 1 ? stepped.middle : stepped.front, stepped.back),
       ...);
    }
  }

  // The patch of a layer after a step, as far as it lies within `margin` of the tile's own part.
  __device__ __forceinline__ patch step(shared_members const& shared, place_type const& place,
                                        int layer, window_slots from, margins margin) const {
    held_layers<place_type, volume_reach<1, 1, 1>, input, 3> held;
    (detail::item<K>(shared).read(from.front, detail::item<K>(held.at[0].each)), ...);
    (detail::item<K>(shared).read(from.middle, detail::item<K>(held.at[1].each)), ...);
    (detail::item<K>(shared).read(from.back, detail::item<K>(held.at[2].each)), ...);
    patch made{};
    detail::for_each_needed(place, margin, [&](int y, int x) {
      index3 const index{layer, place.index(y, x).row, place.index(y, x).col};
      made.set(y, x, held.template apply<as_members<Ts...>>(f, index, 1, y, x));
    });
    return made;
  }

  __device__ __forceinline__ void store(place_type const& place, patch const& voxels) const {
    if (!place.rows.owns_all() || !place.cols.owns_all()) {
      return detail::hand_over(place, voxels, sink, volume.region, 0);
    }
    // The usual case, for less arithmetic.
    plane_sink<Ts...> const layer = sink.layer(place.layer - volume.region.layer);
    writer<plane_sink<Ts...>> const out(layer);
    typename writer<plane_sink<Ts...>>::template values<patch_cols> rows[patch_rows];
#pragma unroll
    for (int i = 0; i < patch_rows * patch_cols; ++i) {
      out.template collect<patch_cols>(rows[i / patch_cols], i % patch_cols,
                                       voxels.template at<void>(i / patch_cols, i % patch_cols));
    }
    out.template put_patch<patch_cols>(
        {place.rows.first - volume.region.row, place.cols.first - volume.region.col}, rows);
  }
};

// The kernel for a volume's steps, where it is faster than the engine for one.
template <class F, class... Ts>
class step_kernels<gpu, 3, volume_reach<1, 1, 1>, F, Ts...> {
 public:
  step_kernels(public_call const& call, gpu const& ex, shape3 volume) {
    double const most_overlap = volume.cols % body::patch_cols == 0
                                    ? tuning::max_march_overlap
                                    : tuning::max_ragged_march_overlap;
    if (!body::pays || is_small_work(stacked(volume)) ||
        !near_border::serves(volume.layers, body::steps) ||
        !fills_tiles(body::shape(), volume, all_of(volume), most_overlap)) {
      return;
    }
    int const shared_bytes =
        device_attribute(call.name, device_of(ex), cudaDevAttrMaxSharedMemoryPerBlockOptin);
    // A lone block would have none to hide its barriers.
    if (shared_bytes < body::blocks * body::shared_bytes) return;
    resident_ =
        body::blocks * device_attribute(call.name, device_of(ex), cudaDevAttrMultiProcessorCount);
  }

  [[nodiscard]] int most() const { return resident_ == 0 ? 0 : body::steps; }

  template <class Call, class Volume, class Sink>
  [[nodiscard]] bool run(Call const& call, gpu const& ex, Volume const& volume, F const& f,
                         Sink const& sink, int steps) const {
    if (steps != most()) return false;
    if constexpr (body::pays) {
      cuboid slabs = volume.region;
      shape2 const tiles = chain_tiling(body::shape(), face(volume.shape()), face(slabs)).tiles();
      int const depth = march_depth(slabs.layers, count_of(tiles), resident_);
      slabs.layer = 0;
      slabs.layers = ceil_div(slabs.layers, depth);
      chain_grid<3> const tiling(body::shape(), volume.shape(), slabs);
      detail::drain(call, ex, body{sink, tiling, depth, volume, f}, tiling.tiles(),
                    body::shared_bytes);
    }
    return true;
  }

 private:
  using body = by_marching<std::index_sequence_for<Ts...>, F, Ts...>;

  int resident_ = 0;  // blocks, or 0 if the kernel is not used
};

}  // namespace furrow::detail::inline FURROW_MODE
