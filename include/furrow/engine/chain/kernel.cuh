// The chain kernel: several stages in one pass over memory, by overlapped tiling. A block loads its
// tile of each input to shared memory, computes each stage from there into a buffer of its own,
// with the halo that later stages read, and gives the last to the sink.
//
// The kernel is compiled for a set of step types, and runs a program of them that the host has
// planned. So the host, which knows the image's size and which stages are the same, decides what is
// fused; a stage with several readers is computed once; and a function that stands eight times in a
// chain is compiled once.
//
// A step computes only real pixels. Where its windows leave the image, the block first fills in its
// border around the inputs, so no function sees anything but a true neighbourhood.
//
// In a direct pass (see chain_header::is_direct) an inner tile needs no shared memory. Each thread
// reads the neighbourhood of its patch through L1, and waits for no other.
#pragma once

#include <furrow/engine/chain/inlining.cuh>
#include <furrow/expr/writer.cuh>

namespace furrow::detail::inline FURROW_MODE {

// Takes the results of a step into its buffer, with the interface of a writer.
template <class T, int Width>
struct buffer_writer {
  template <int Length>
  using values = packet<T, Length>;

  step_tile const& tile;

  template <int Length>
  __device__ __forceinline__ void collect(values<Length>& all, int i, T const& value) const {
    all.set(i, value);
  }

  __device__ __forceinline__ void put(index2 at, T const& value) const {
    detail::put(reinterpret_cast<T*>(address<align_of<T>>(at)), value);
  }

  template <int Length, int Rows>
  __device__ __forceinline__ void put_patch(index2 at, values<Length> const (&rows)[Rows]) const {
#pragma unroll
    for (int y = 0; y < Rows; ++y) {
      rows[y].store_aligned(address<values<Length>::width>(at) + y * pitch * size_of<T>);
    }
  }

 private:
  static constexpr int pitch = chain_pitch(Width, size_of<T>);

  template <int Alignment>
  [[nodiscard]] __device__ __forceinline__ unsigned char* address(index2 at) const {
    int const row = static_cast<int>(at.row) - tile.rows.origin;
    int const col = static_cast<int>(at.col) - tile.cols.origin;
    return chain_bytes<Alignment>(tile.plan.offset + (row * pitch + col) * size_of<T>);
  }
};

// Computes and stores each patch that is_wanted(top, left). patch_at gives it shared or global
// inputs.
template <int Width, class Form, class Step, class Writer>
__device__ __forceinline__ void compute_patches(Step const& step, step_tile const& tile,
                                                Writer& out, auto is_wanted, auto patch_at) {
  constexpr int rows = Step::shape.rows;
  constexpr int cols = Step::shape.cols;
  auto const compute = [&](int top, int left, bool only_lends) {
    // The whole patch is computed before any of it is stored, which might alias its inputs.
    typename Writer::template values<cols> values[rows];
    step.template compute<Form>(patch_at({tile, top, left, only_lends}),
                                [&](int y, int x, typename Form::type const& value) {
                                  out.template collect<cols>(values[y], x, value);
                                });
    if (!only_lends) out.template put_patch<cols>(tile.position(top, left), values);
  };
  if constexpr (Step::shape.shuffles) {
    // The shuffles need whole warps in the loop. Broadcasting the warp's number proves that to the
    // compiler. A lane with no patch repeats the nearest, and stores nothing.
    constexpr int lanes = shuffling_lanes(Width, cols);
    int const left = min((thread_id() % lanes - 1) * cols, tile.plan.cols.count);
    int const warp = detail::from_lane(thread_id() / warp_size, 0);
#pragma unroll 1
    for (int first = warp * (warp_size / lanes) * rows; first < tile.plan.rows.count;
         first += block_size / lanes * rows) {
      int const top = first + lane_id() / lanes * rows;
      compute(min(top, tile.plan.rows.count - rows), left,
              top >= tile.plan.rows.count || left < 0 || left == tile.plan.cols.count);
    }
  } else {
    small_divisor const across = tile.plan.patches;
    int const count =
        is_inlined<Step> ? tile.plan.rows.count / rows * across.value : tile.plan.patch_count;
#pragma unroll 1
    for (int i = thread_id(); i < count; i += block_size) {
      int const top = across.quotient(i) * rows;
      int const left = across.remainder(i) * cols;
      if (is_wanted(top, left)) compute(top, left, false);
    }
  }
}

// Computes a step's part of the tile from buffers: in patches, and at the image's edges pixel by
// pixel.
template <int Width, class Form, class Step, class Writer>
__device__ __forceinline__ void compute_step(Step const& step, step_tile const& tile, Writer& out) {
  bool const is_all_patches = is_inlined<Step> || (tile.is_inner && tile.plan.patch_count != 0);
  int_span rows{0, 0};
  int_span cols{0, 0};
  if (!is_all_patches && tile.plan.patch_count != 0) {
    rows = tile.rows.patched<Step::shape.rows>();
    cols = tile.cols.patched<Step::shape.cols>();
  }
  if constexpr (Step::shape.rows * Step::shape.cols > 1) {
    detail::compute_patches<Width, Form>(
        step, tile, out,
        [&](int top, int left) { return is_all_patches || (rows.has(top) && cols.has(left)); },
        [](tile_patch<Step::shape, false> at) {
          return step_patch<Width, Step::shape, false>{at};
        });
  }
  if constexpr (!is_inlined<Step>) {
    if (is_all_patches) return;
    for_each_in_frame(tile.rows.computed(), tile.cols.computed(), rows, cols, [&](int y, int x) {
      step.template compute<Form>(
          step_patch<Width, Step::shape, true>{{tile, y, x}},
          [&](int, int, typename Form::type const& value) { out.put(tile.position(y, x), value); });
    });
  }
}

// The last step of a kernel that only stores stages.
struct no_step {
  static constexpr step_shape shape{1, 1, 1, 0};
};

// The room in a kernel's arguments for its program.
struct chain_capacity {
  int steps;
  int argument_bytes;
};

// Last is the step that writes the sink, and InlinedLast the same with others inlined. Either may
// be no_step. Steps are the types of all others.
template <int Rank, chain_capacity Room, class Sink, class Last, class InlinedLast, class... Steps>
struct chain_kernel {
  static constexpr int blocks_per_sm =
      min(Last::shape.blocks, InlinedLast::shape.blocks, Steps::shape.blocks...);
  static constexpr int widest = max(Last::shape.widest, Steps::shape.widest...);
  static constexpr int width = widest < 4 ? 256 : widest == 4 ? 128 : 64;
  static constexpr int unit = max(2, Last::shape.input_cols(), Steps::shape.input_cols()...);

  Sink sink;
  chain_header header;
  chain_step steps[Room.steps];
  // A copy of the last step, which is read without dynamic indexing. Its arguments come first.
  chain_step last;
  alignas(vector_bytes) unsigned char arguments[Room.argument_bytes];

  __device__ __forceinline__ void run(tile_grid const& /*grid*/) const {
    unsigned const layer = Rank == 3 ? header.layer_tiles.quotient(blockIdx.x) : 0;
    auto const [row, col] =
        header.order[static_cast<int>(blockIdx.x - layer * header.layer_tiles.value())];
    tile_place const place{layer, row, col,
                           all_hold(header.inner_rows.has(row), header.inner_cols.has(col))};
    if (header.is_direct && place.is_inner) return run_directly(place.of(last));

#pragma unroll 1
    for (int s = 0; s < header.loads; ++s) place.of(steps[s]).start_load();
    wait_for_async_copies();
    __syncthreads();
    if (compute_buffers(place)) finish(place.of(last));
  }

 private:
  using inner_last = std::conditional_t<is_inlined<InlinedLast>, InlinedLast, Last>;

  struct tile_place {
    index_t layer;
    int row;
    int col;
    bool is_inner;

    [[nodiscard]] __device__ __forceinline__ step_tile of(chain_step const& step) const {
      return {step, layer, {step.rows, row}, {step.cols, col}, is_inner};
    }
  };

  // Calls use(the step's object) for that one of the Steps, given its arguments.
  __device__ __forceinline__ void with_kind([[maybe_unused]] unsigned kind,
                                            [[maybe_unused]] unsigned char const* own,
                                            [[maybe_unused]] auto use) const {
    [[maybe_unused]] unsigned each = 0;
    static_cast<void>(((kind == each++ && (use(object<Steps>(own)), true)) || ...));
  }

  template <class Step>
  __device__ __forceinline__ decltype(auto) object(
      [[maybe_unused]] unsigned char const* own) const {
    if constexpr (is_inlined<Step>) {
      return Step(steps, arguments);
    } else {
      return detail::step_object<Step>(own);
    }
  }

  // This and the next function return false if a check of indices has failed.
  template <class Form, class Step, class Writer>
  __device__ __forceinline__ static bool compute(Step const& step, step_tile const& tile,
                                                 Writer& out) {
    if constexpr (requires { step.from; }) {
      if (!detail::check_positions(step.from)) return false;
    }
    detail::compute_step<width, Form>(step, tile, out);
    return true;
  }

  [[nodiscard]] __device__ __forceinline__ bool compute_buffers(tile_place const& place) const {
#pragma unroll 1
    for (int s = place.is_inner ? header.inner_first : header.loads; s < header.buffers;
         s = place.is_inner ? steps[s].inner_next : s + 1) {
      step_tile const tile = place.of(steps[s]);
      unsigned char const* const own = arguments + (tile.plan.arguments & -vector_bytes);
      if (!tile.is_inner) tile.fill_border(reinterpret_cast<step_input const*>(own));
      bool goes_on = true;
      with_kind(tile.is_inner ? tile.plan.inner_kind : tile.plan.kind, own,
                [&]<class Step>(Step const& step) {
                  buffer_writer<typename Step::value_type, width> out{tile};
                  goes_on = compute<as_value<typename Step::value_type>>(step, tile, out);
                });
      if (!goes_on) return false;
      if (!tile.is_inner || !tile.plan.skips_barrier) __syncthreads();
    }
    return true;
  }

  __device__ __forceinline__ void finish(step_tile const& tile) const {
    if (last.memory.data != nullptr) {
      tile.store();
    } else if constexpr (!std::is_same_v<Last, no_step>) {
      if (!tile.is_inner) tile.fill_border(reinterpret_cast<step_input const*>(arguments));
      auto const& to = detail::in_layer<Rank>(sink, tile.layer);
      writer<layer_t<Rank, Sink>> out(to);
      if (is_inlined<InlinedLast> && tile.is_inner && last.inner_kind != last.kind
              ? compute<typename Sink::form>(object<inner_last>(arguments), tile, out)
              : compute<typename Sink::form>(object<Last>(arguments), tile, out)) {
        out.close(blockIdx.x);
      }
    }
  }

  __device__ __forceinline__ void run_directly(step_tile const& tile) const {
    if (last.memory.data == nullptr) {
      if constexpr (is_inlined<InlinedLast>) {
        if (last.inner_kind != last.kind) {
          return run_directly(object<InlinedLast>(arguments), tile,
                              detail::in_layer<Rank>(sink, tile.layer));
        }
      }
      if constexpr (Last::shape.may_be_direct) {
        run_directly(object<Last>(arguments), tile, detail::in_layer<Rank>(sink, tile.layer));
      }
      return;
    }
    with_kind(last.inner_kind, arguments, [&]<class Step>(Step const& step) {
      if constexpr (Step::shape.may_be_direct) {
        using value = typename Step::value_type;
        plane<value> const to{static_cast<value*>(last.memory.in_layer(tile.layer)),
                              last.memory.pitch};
        run_directly(step, tile, plane_sink<value>{{to}});
      }
    });
  }

  template <class Step, class To>
  __device__ __forceinline__ void run_directly(Step const& step, step_tile const& tile,
                                               To const& to) const {
    writer<To> out(to);
    detail::compute_patches<width, typename To::form>(
        step, tile, out, [](int /*top*/, int /*left*/) { return true; },
        [&](tile_patch<Step::shape, false> at) {
          return direct_patch<Step::shape>{at, header.images};
        });
    out.close(blockIdx.x);
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
