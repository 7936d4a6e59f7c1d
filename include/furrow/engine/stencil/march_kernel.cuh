// The kernel of `iterate3`: 2.5D blocking with two steps in one pass over memory.
//
// A block marches through the layers of its tile, which is laid out as in register_plan.hpp. In
// shared memory it keeps three layers of the input, and three after the first step. Each layer that
// it loads completes the first step's windows in the layer before, and that result completes the
// second step's in the layer before that. The next layer is copied asynchronously meanwhile.
#pragma once

#include <furrow/engine/stencil/stepper.hpp>

namespace furrow::detail::tuning {
// The rows of a patch, and the blocks per SM, which together fill an SM's shared memory.
inline constexpr int march_rows = 4;
inline constexpr int march_blocks = 2;
// The most voxels that tiles hold for each one that they own. The second applies if the width is no
// multiple of a patch's: the last tile is then misaligned, and slower.
inline constexpr double max_march_overlap = 2;
inline constexpr double max_ragged_march_overlap = 1.6;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// One member of a tile's layers in shared memory, each layer in a numbered slot. The border is
// never stored: at an edge of the volume, a thread reads one of its own rows or columns as its
// halo, or an extra one that holds the constant.
template <class T, int Rows, int Cols>
class shared_layers {
 public:
  static constexpr int pitch = (warp_size + 1) * Cols;
  static constexpr int rows = warps_per_block * Rows + 1;
  static constexpr int layer_bytes = round_up(rows * pitch * size_of<T>, vector_bytes);

  // Writes the border constant into `count` slots at `memory`. Valid after the next barrier.
  __device__ __forceinline__ shared_layers(unsigned char* memory, int count,
                                           patch_place<Rows, Cols> const& place, borders mode,
                                           T const& outside)
      : first_(reinterpret_cast<T*>(memory)),
        down_(place.rows, warp_id() * Rows, Rows, rows - 1, mode.rows),
        across_(place.cols, lane_id() * Cols, Cols, pitch - Cols, mode.cols) {
    if (mode.rows != border::constant && mode.cols != border::constant) return;
    static_assert(pitch + rows <= block_size);
    int const i = thread_id();
    if (i >= pitch + rows - 1) return;  // the extra row, and one column in every other row
    int const offset = i < pitch ? (rows - 1) * pitch + i : (i - pitch + 1) * pitch - Cols;
#pragma unroll 1
    for (int slot = 0; slot < count; ++slot) detail::put(layer(slot) + offset, outside);
  }

  // Starts an asynchronous copy of the thread's patch, whose first voxel is `from`.
  __device__ __forceinline__ void start_copy(int slot, T const* from, index_t from_pitch) const {
    constexpr int width = packet<T, Cols>::width;
    if (misalignment(from, width) == 0 && from_pitch % width == 0) [[likely]] {
#pragma unroll
      for (int i = 0; i < Rows * Cols * size_of<T>; i += width) {
        int const y = i / (Cols * size_of<T>);
        int const byte = i % (Cols * size_of<T>);
        async_copy_word<width, true>(detail::as_bytes(own_row(slot, y)) + byte,
                                     detail::as_bytes(from) + y * from_pitch + byte);
      }
    } else {
#pragma unroll
      for (int i = 0; i < Rows * Cols; ++i) {
        detail::async_copy_element(own_row(slot, i / Cols) + i % Cols,
                                   detail::advance_bytes(from, i / Cols * from_pitch) + i % Cols);
      }
    }
  }

  __device__ __forceinline__ void copy(int from_slot, int to_slot) const {
#pragma unroll 1
    for (int i = 0; i < Rows * Cols; ++i)
      detail::put(own_row(to_slot, i / Cols) + i % Cols, own_row(from_slot, i / Cols)[i % Cols]);
  }

  template <class Patch>
  __device__ __forceinline__ void write(int slot, Patch const& patch) const {
#pragma unroll
    for (int y = 0; y < Rows; ++y) {
      packet<T, Cols> row;
#pragma unroll
      for (int x = 0; x < Cols; ++x) row.set(x, patch(y, x));
      row.store_aligned(own_row(slot, y));
    }
  }

  // Reads the patch and its halo. The compiler drops the loads of voxels that go unused.
  template <class Patch>
  __device__ __forceinline__ void read(int slot, Patch& patch) const {
#pragma unroll
    for (int y = -1; y <= Rows; ++y) {
      T const* const row = layer(slot) + (y < 0      ? down_.before
                                          : y < Rows ? down_.own + y
                                                     : down_.after) *
                                             pitch;
      packet<T, Cols> own;
      own.load_aligned(row + across_.own);
#pragma unroll
      for (int x = 0; x < Cols; ++x) patch.set(y, x, own[x]);
      T const first = row[right_first_ ? across_.after : across_.before];
      T const second = row[right_first_ ? across_.before : across_.after];
      patch.set(y, -1, right_first_ ? second : first);
      patch.set(y, Cols, right_first_ ? first : second);
    }
  }

 private:
  // Indices along one axis of the tile: a thread's first, and those of its halo on either side. The
  // constant lies at `end`, past the last thread's.
  struct axis_indices {
    int own;
    int before;
    int after;

    __device__ __forceinline__ axis_indices(thread_span const& span, int first, int size, int end,
                                            border mode)
        : own(first), before(max(first - 1, 0)), after(min(first + size, end - 1)) {
      if (mode == border::wrap) return;
      auto const inwards = static_cast<int>(map_border(-1, size, mode));
      if (span.starts_image) before = inwards == no_pixel ? end : first + inwards;
      if (span.ends_image) after = inwards == no_pixel ? end : first + size - 1 - inwards;
    }
  };

  [[nodiscard]] __device__ __forceinline__ T* layer(int slot) const {
    return detail::advance_bytes(first_, slot * layer_bytes);
  }
  [[nodiscard]] __device__ __forceinline__ T* own_row(int slot, int y) const {
    return layer(slot) + ((down_.own + y) * pitch + across_.own);
  }

  T* first_;
  axis_indices down_;
  axis_indices across_;
  // The halo voxels on one side of all patches fall into only a few banks. Lanes that would collide
  // therefore start with opposite sides, which halves the bank conflicts.
  bool right_first_ = lane_id() * Cols * size_of<T> / cache_line_bytes % 2 != 0;
};

struct march_memory;  // the tag of its dynamic shared memory

template <class Members, class F, class... Ts>
struct march_kernel;

template <std::size_t... K, class F, class... Ts>
struct march_kernel<std::index_sequence<K...>, F, Ts...> {
  using input = plain_source<3, stack<Ts const>...>;

  static constexpr int steps = 2;
  static constexpr int blocks_per_sm = tuning::march_blocks;
  static constexpr int voxel_bytes = (size_of<Ts> + ...);
  // Smaller voxels are bound by instructions, and two larger ones exceed a vectorized access.
  static constexpr bool suits_voxels =
      voxel_bytes >= tuning::least_step_bytes && 2 * voxel_bytes <= vector_bytes;
  static constexpr int patch_rows = tuning::march_rows;
  static constexpr int patch_cols = 4 * voxel_bytes <= vector_bytes ? 4 : 2;

  static constexpr int slots = 3 * steps;
  static constexpr int shared_bytes =
      slots * (shared_layers<Ts, patch_rows, patch_cols>::layer_bytes + ...);

  plane_sink<stack<Ts>...> sink;
  overlapped_tiling<3> tiling;  // each of its layers stands for `depth` layers of the region
  int depth;
  bordered<input> volume;
  F f;
  near_border map_layer{volume.shape().layers, volume.mode.layers};

  FURROW_HOST_DEVICE static constexpr overlapped_shape shape() {
    return make_overlapped_shape(patch_rows, patch_cols, steps, steps * patch_cols);
  }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (grid.tile().row >= grid.tiles.rows) return;
    place_type place(shape(), tiling, grid.tile());
    auto const first = static_cast<int>(volume.region.layer + place.layer * depth);
    int const end =
        min(first + depth, static_cast<int>(volume.region.layer + volume.region.layers));
    shared_members const shared = detail::tuple_of(layers_of_member<K>(place)...);

    // The slots of input layers z - 1, z and z + 1. `stepped` has z - 2, z - 1 and z after a step.
    window_slots given{0, 1, 2};
    start_load(shared, place, first - 2, given.front);
    start_load(shared, place, first - 1, given.middle);
    start_load(shared, place, first, given.back);
#pragma unroll 1
    for (int z = first - 1; z <= end; ++z, given = {given.middle, given.back, given.front}) {
      window_slots const stepped{given.front + 3, given.middle + 3, given.back + 3};
      wait_for_async_copies();
      __syncthreads();
      first_step(shared, place, z, given, stepped);
      __syncthreads();
      if (z < end) start_load(shared, place, z + 2, given.front);
      if (z <= first) continue;
      place.layer = z - 1;
      store(place, step(shared, place, z - 1, stepped, {}));  // the second step
    }
  }

 private:
  using place_type = patch_place<patch_rows, patch_cols>;
  using shared_members = tuple<shared_layers<Ts, patch_rows, patch_cols>...>;
  using patch = image_patch<place_type, fixed_reach<0, 0>, input>;

  struct window_slots {
    int front;
    int middle;
    int back;
  };

  // An optimisation barrier, or the compiler would predicate the rare stores and always issue them.
  __device__ __forceinline__ static void keep_branch() { asm volatile(""); }

  template <std::size_t I>
  __device__ __forceinline__ auto layers_of_member(place_type const& place) const {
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

  __device__ __forceinline__ void start_load(shared_members const& shared, place_type const& place,
                                             int z, int slot) const {
    int const layer = map_layer(z);
    if (layer == no_pixel) [[unlikely]] {
      keep_branch();
      write(shared, slot, constant());
    } else if (place.cols.needs_any(shape().cols.margin) &&
               place.rows.needs_any(shape().rows.margin)) {
      auto const planes = detail::layer_of_each(volume.pixels.leaves, static_cast<unsigned>(layer));
      (detail::item<K>(shared).start_copy(
           slot, detail::loop_cursor(detail::item<K>(planes), place.index(0, 0)),
           detail::item<K>(planes).pitch),
       ...);
    }
  }

  // Writes layer `z` after the first step. Outside the volume, that is the border of the step's
  // results: before the first layer a copy of one that is computed later, and after the last a copy
  // of one that is still in its slot.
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

  // Applies f to the patch of one layer, as far as it lies within `margin` of the owned part.
  __device__ __forceinline__ patch step(shared_members const& shared, place_type const& place,
                                        int layer, window_slots from, margins margin) const {
    image_patch<place_type, fixed_reach<1, 1>, input> held[3];
    (detail::item<K>(shared).read(from.front, detail::item<K>(held[0].each)), ...);
    (detail::item<K>(shared).read(from.middle, detail::item<K>(held[1].each)), ...);
    (detail::item<K>(shared).read(from.back, detail::item<K>(held[2].each)), ...);
    patch made{};
    detail::for_each_needed(place, margin, [&](int y, int x) {
      index3 const index{layer, place.index(y, x).row, place.index(y, x).col};
      made.set(y, x,
               held[1].template apply<as_members<Ts...>>(fixed_reach<1, 1, 1>{}, f, index, y, x));
    });
    return made;
  }

  __device__ __forceinline__ void store(place_type const& place, patch const& voxels) const {
    if (!place.rows.owns_all() || !place.cols.owns_all()) {
      return detail::write_results(place, voxels, sink, volume.region, 0);
    }
    // The fast path for a patch that is wholly owned, with less index arithmetic.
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

// Uses march_kernel for a volume where it beats one kernel for each step.
template <class F, class... Ts>
class step_kernels<gpu, 3, fixed_reach<1, 1, 1>, F, Ts...> {
 public:
  step_kernels(public_call const& call, gpu const& ex, shape3 volume) {
    double const most_overlap = volume.cols % body::patch_cols == 0
                                    ? tuning::max_march_overlap
                                    : tuning::max_ragged_march_overlap;
    if (!body::suits_voxels || is_small_work(stacked(volume)) ||
        !near_border::serves(volume.layers, body::steps) ||
        !overlap_is_within(body::shape(), volume, all_of(volume), most_overlap)) {
      return;
    }
    int const shared_bytes =
        device_attribute(call.name, device_of(ex), cudaDevAttrMaxSharedMemoryPerBlockOptin);
    // With one block per SM, nothing would hide its barriers.
    if (shared_bytes < body::blocks_per_sm * body::shared_bytes) return;
    resident_ = body::blocks_per_sm *
                device_attribute(call.name, device_of(ex), cudaDevAttrMultiProcessorCount);
  }

  [[nodiscard]] int max_steps() const { return resident_ == 0 ? 0 : body::steps; }

  template <class Call, class Volume, class Sink>
  [[nodiscard]] bool try_run(Call const& call, gpu const& ex, Volume const& volume, F const& f,
                             Sink const& sink, int steps) const {
    if (steps != max_steps()) return false;
    if constexpr (body::suits_voxels) {
      cuboid slabs = volume.region;
      shape2 const tiles =
          overlapped_tiling<2>(body::shape(), face(volume.shape()), face(slabs)).tiles();
      int const depth = march_depth(slabs.layers, count_of(tiles), resident_);
      slabs.layer = 0;
      slabs.layers = ceil_div(slabs.layers, depth);
      overlapped_tiling<3> const tiling(body::shape(), volume.shape(), slabs);
      detail::enqueue_into_sink(call, ex, body{sink, tiling, depth, volume, f}, tiling.tiles(),
                                body::shared_bytes);
    }
    return true;
  }

 private:
  using body = march_kernel<std::index_sequence_for<Ts...>, F, Ts...>;

  int resident_ = 0;  // the blocks that the GPU runs at once, or 0 if the kernel is not used
};

}  // namespace furrow::detail::inline FURROW_MODE
