// The chain kernel: several stages in one pass over memory, by overlapped tiling. A block loads its
// tile of each input to shared memory, computes each stage from there into a buffer of its own, with
// the halo that later stages read, and gives the last to the sink.
//
// The kernel is compiled for a set of step types, and runs a program of them that the host has
// planned. So the host, which knows the image's size and which stages are the same, decides what is
// fused; a stage with several readers is computed once; and a function that stands eight times in a
// chain is compiled once.
//
// A step computes only real pixels. Where its windows leave the image, the block first fills in its
// border around the inputs, so no function sees anything but a true neighbourhood.
#pragma once

#include <furrow/engine/chain/graph.hpp>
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

// Computes a step's part of the tile: in patches, and at the image's edges pixel by pixel.
template <int Width, class Form, class Step, class Writer>
__device__ __forceinline__ void compute_step(Step const& step, step_tile const& tile,
                                             step_input const* inputs, Writer& out) {
  constexpr int rows = Step::shape.rows;
  constexpr int cols = Step::shape.cols;
  int_span const patched_rows =
      tile.plan.by_patches && rows * cols > 1 ? tile.rows.patched<rows>() : int_span{0, 0};
  int_span const patched_cols = tile.cols.patched<cols>();
  auto const position = [&](int y, int x) {
    return index2{tile.rows.origin + y, tile.cols.origin + x};
  };

  if constexpr (rows * cols > 1) {
    divisor const& across = tile.plan.patches;
#pragma unroll 1
    for (auto i = static_cast<unsigned>(thread_id());; i += block_size) {
      int const top = patched_rows.first + static_cast<int>(across.quotient(i)) * rows;
      int const left = static_cast<int>(across.remainder(i)) * cols;
      if (top >= patched_rows.end) break;
      if (left < patched_cols.first || left >= patched_cols.end) continue;
      // The whole patch is computed before any of it is stored, which might alias its inputs.
      typename Writer::template values<cols> values[rows];
      step.template compute<Form>(step_patch<Width, Step::shape, false>{tile, inputs, top, left},
                                  [&](int y, int x, typename Form::type const& value) {
                                    out.template collect<cols>(values[y], x, value);
                                  });
      out.template put_patch<cols>(position(top, left), values);
    }
  }
  if constexpr (!is_inlined<Step>) for_each_in_frame(tile.rows.computed(), tile.cols.computed(), patched_rows, patched_cols,
                    [&](int y, int x) {
                      step.template compute<Form>(
                          step_patch<Width, Step::shape, true>{tile, inputs, y, x},
                          [&](int, int, typename Form::type const& value) {
                            out.put(position(y, x), value);
                          });
                    });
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

// Last is the step that writes the sink, and InlinedLast the same with others inlined. Either may be
// no_step. Steps are the types of all others.
template <int Rank, chain_capacity Room, class Sink, class Last, class InlinedLast, class... Steps>
struct chain_kernel {
  static constexpr int blocks_per_sm = (Last::shape.needs_room || InlinedLast::shape.needs_room) || (Steps::shape.needs_room || ...)
                                           ? tuning::roomy_chain_blocks
                                           : tuning::chain_blocks;
  static constexpr int widest = max(Last::shape.widest, Steps::shape.widest...);
  static constexpr int width = widest <= 2 ? 256 : widest <= 4 ? 128 : 64;
  static constexpr int unit = max(2, Last::shape.cols * Last::shape.col_step,
                                  Steps::shape.cols * Steps::shape.col_step...);

  Sink sink;
  stage_memory stored;
  index_t layers;
  through_layers<Rank> tile_rows;
  int tiles_down;
  int loads;
  int count;
  chain_step steps[Room.steps];
  alignas(vector_bytes) unsigned char arguments[Room.argument_bytes];

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    layer_place const place = tile_rows[grid.tile().row];
    if (place.layer >= layers || place.within >= tiles_down) return;
    auto const tile_of = [&](int s) {
      return step_tile(steps[s], place.layer, static_cast<int>(place.within),
                       static_cast<int>(grid.tile().col));
    };

    auto const is_inlined_here = [&](chain_step const& step) {
      if constexpr (!is_inlined<InlinedLast> && !(is_inlined<Steps> || ...)) return false;
      return step.inlined_into != 0 && tile_of(step.inlined_into).rows.is_interior() &&
             tile_of(step.inlined_into).cols.is_interior();
    };

#pragma unroll 1
    for (int s = 0; s < loads; ++s) {
      tile_of(s).start_load(detail::step_object<stage_memory>(arguments, steps[s]));
    }
    wait_for_async_copies();
#pragma unroll 1
    for (int s = loads; s < count; ++s) {
      bool const inlined = is_inlined_here(steps[s]);
      if (inlined && steps[s].inlined_into != s) continue;
      __syncthreads();
      step_tile const tile = tile_of(s);
      if (!inlined) tile.fill_border(inputs_of(arguments, tile.plan));
      if (s == count - 1 && stored.data == nullptr) break;
      if (!compute_buffer(tile, inlined ? tile.plan.inlined_kind : tile.plan.kind,
                          std::index_sequence_for<Steps...>{})) {
        return;
      }
    }

    step_tile const tile = tile_of(count - 1);
    if (stored.data != nullptr) {
      __syncthreads();
      tile.store(stored);
    } else if constexpr (!std::is_same_v<Last, no_step>) {
      auto const& to = detail::in_layer<Rank>(sink, place.layer);
      writer<layer_t<Rank, Sink>> out(to);
      using form = typename Sink::form;
      if (is_inlined<InlinedLast> && is_inlined_here(tile.plan)
              ? compute<std::conditional_t<is_inlined<InlinedLast>, InlinedLast, Last>, form>(tile, out)
              : compute<Last, form>(tile, out)) {
        out.close(grid.tile_number());
      }
    }
  }

 private:
  // These return false if the kernel is being stopped.
  template <std::size_t... Kind>
  __device__ __forceinline__ bool compute_buffer([[maybe_unused]] step_tile const& tile,
                                                 [[maybe_unused]] unsigned kind,
                                                 std::index_sequence<Kind...> /*kinds*/) const {
    return ((kind == Kind && compute_buffer<Steps>(tile)) || ...);
  }

  template <class Step>
  __device__ __forceinline__ bool compute_buffer(step_tile const& tile) const {
    buffer_writer<typename Step::value_type, width> out{tile};
    return compute<Step, as_value<typename Step::value_type>>(tile, out);
  }

  template <class Step, class Form, class Writer>
  __device__ __forceinline__ bool compute(step_tile const& tile, Writer& out) const {
    step_input const* const inputs = inputs_of(arguments, tile.plan);
    if constexpr (is_inlined<Step>) {
      detail::compute_step<width, Form>(Step(steps, arguments), tile, inputs, out);
    } else {
      Step const& step = detail::step_object<Step>(arguments, tile.plan);
      if constexpr (requires { step.from; }) {
        if (!detail::check_positions(step.from)) return false;
      }
      detail::compute_step<width, Form>(step, tile, inputs, out);
    }
    return true;
  }
};

// Launches the passes of one call. It must stay where it is while they are planned.
template <class Call, int Rank, chain_capacity Room, class Sink, class Last, class InlinedLast, class... Steps>
class chain_kernel_launcher : public chain_launcher, immovable {
 public:
  chain_kernel_launcher(Call const& call, gpu const& ex, Sink const& sink)
      : chain_launcher{{body::width, body::unit, body::blocks_per_sm, Room.steps,
                        Room.argument_bytes, limits_of(call.name, ex)},
                       step_types_,
                       this,
                       launch_program},
        call_(call),
        ex_(ex),
        sink_(sink) {}

 private:
  using body = chain_kernel<Rank, Room, Sink, Last, InlinedLast, Steps...>;

  static void launch_program(void const* context, chain_program const& program) {
    auto const& self = *static_cast<chain_kernel_launcher const*>(context);
    chain_layout const& layout = program.layout;
    shape2 const tiles = layout.tiles;
    body made{self.sink_,
              program.stored,
              program.layers,
              through_layers<Rank>(tiles.rows),
              static_cast<int>(tiles.rows),
              layout.loads,
              static_cast<int>(layout.steps.size()),
              {},
              {}};
    std::ranges::copy(layout.steps, made.steps);
    std::ranges::copy(program.arguments, made.arguments);
    shape2 const grid = tiles_of_layers(program.layers, tiles);
    if (program.stored.data != nullptr) {
      detail::enqueue(self.call_, self.ex_, made, grid, layout.shared_bytes);
    } else {
      detail::enqueue_into_sink(self.call_, self.ex_, made, grid, layout.shared_bytes);
    }
  }

  static constexpr void const* step_types_[] = {&type_tag<Steps>..., &type_tag<InlinedLast>};

  Call call_;
  gpu const& ex_;
  Sink const& sink_;
};

}  // namespace furrow::detail::inline FURROW_MODE
