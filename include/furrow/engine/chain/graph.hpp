// The stages of one call, each listed once, and the order in which they run. Nothing here depends
// on their types; stages.hpp adds them, and says how each runs alone.
#pragma once

#include <cstring>
#include <furrow/engine/chain/passes.hpp>
#include <furrow/engine/scratch.hpp>
#include <span>

namespace furrow::detail::inline FURROW_MODE {

// An address that stands for a type.
template <class T>
inline constexpr char type_tag = 0;

// The bytes of a T, or for the last stage those that its sink stores.
template <class T>
inline constexpr int result_bytes = size_of<T>;
template <int... Bytes>
inline constexpr int result_bytes<std::integer_sequence<int, Bytes...>> = (Bytes + ... + 0);

// A pass of the chain kernel, ready to launch.
struct chain_program {
  chain_layout layout;
  std::vector<unsigned char> arguments;
};

// The chain kernel that was compiled for the steps of a call.
struct chain_launcher {
  chain_limits limits;
  std::span<void const* const> step_types;
  void const* context;
  void (*launch)(void const* context, chain_program const& program);
};

template <class Ex>
class stage_graph {
 public:
  struct node {
    std::uint64_t serial = 0;  // of a stage; 0 for an image in memory
    shape3 shape;
    stage_memory memory;
    std::optional<scratch_buffer> scratch;

    void const* op = nullptr;
    // Computes `op` into `memory` by its own kernel, from the memory of `inputs`.
    void (*run_alone)(stage_graph const& graph, node const& self, int const* inputs) = nullptr;

    void const* step_type = nullptr;
    void const* inlined_type = nullptr;
    std::vector<unsigned char> arguments;  // see chain_step::arguments
  };

  // Without a launcher, every stage runs alone.
  stage_graph(public_call const& function, Ex const& on, chain_launcher const* launcher)
      : call(function), ex(on), launcher_(launcher) {}

  public_call call;
  Ex ex;

  [[nodiscard]] bool fuses() const { return launcher_ != nullptr; }
  [[nodiscard]] bool has_step(void const* type) const {
    return kind_of(type) != std::ssize(launcher_->step_types);
  }
  [[nodiscard]] node const& operator[](int index) const { return nodes_.data()[index]; }

  // The index of a stage that has been added, or -1.
  [[nodiscard]] int find(std::uint64_t serial) const {
    for (int i = 0; i < std::ssize(nodes_); ++i) {
      if ((*this)[i].serial == serial) return i;
    }
    return -1;
  }

  // Adds a stage after its inputs, and returns its index.
  FURROW_OUTLINED int add(stage_outline outline, node made) {
    constexpr index_t most_bytes = 1 << 28;  // so that a kernel's offsets in a row fit an int
    outline.pixels = static_cast<double>(count_of(made.shape));
    outline.axes[0].size = static_cast<int>(min(made.shape.rows, most_bytes));
    outline.axes[1].size = static_cast<int>(min(made.shape.cols, most_bytes));
    outline.argument_bytes = static_cast<int>(made.arguments.size());
    auto const suits_tiles = [&](shape3 shape, int pixel_bytes) {
      return count_of(shape) != 0 && max(shape.rows, shape.cols * max(pixel_bytes, 1)) < most_bytes;
    };
    outline.is_step &= suits_tiles(made.shape, outline.pixel_bytes);
    for (int const input : outline.inputs) {
      if (input == stage_outline::no_input) continue;
      ++this->outline(input).readers;
      outline.is_step &= suits_tiles((*this)[input].shape, this->outline(input).pixel_bytes) &&
                         (!outline.is_second_half || this->outline(input).is_step);
    }
    if (outline.is_second_half) outlines_.back().is_step = false;  // it only joins with this one
    outlines_.push_back(std::move(outline));
    nodes_.push_back(std::move(made));
    return static_cast<int>(nodes_.size()) - 1;
  }

  // The same for an image in memory, which all its readers share too.
  FURROW_OUTLINED int add(stage_memory memory, shape3 shape, int pixel_bytes) {
    for (int i = 0; i < std::ssize(nodes_); ++i) {
      if ((*this)[i].serial == 0 && (*this)[i].memory == memory && (*this)[i].shape == shape &&
          outline(i).is_stored && outline(i).pixel_bytes == pixel_bytes) {
        return i;
      }
    }
    stage_outline outline;
    outline.pixel_bytes = pixel_bytes;
    outline.is_stored = true;
    outline.is_aligned =
        (static_cast<index_t>(address_of(memory.data)) | memory.pitch | memory.layer_pitch) %
            vector_bytes ==
        0;
    node made;
    made.shape = shape;
    made.memory = memory;
    return add(std::move(outline), std::move(made));
  }

  // Counts a reader outside the graph, which needs the stage in memory.
  void keep(int index) {
    if (index != stage_outline::no_input) ++outline(index).readers;
  }

  // Computes a stage into scratch memory, or into `memory` if that is given.
  FURROW_OUTLINED void store(int index, stage_memory memory = {}) {
    if (index == stage_outline::no_input || outline(index).is_stored) return;
    std::optional<chain_layout> pass = store_inputs(index, true);
    node& self = nodes_.data()[index];
    self.memory = memory.data != nullptr ? memory : allocate(self, outline(index).pixel_bytes);
    outline(index).is_stored = true;
    if (pass) return launch(std::move(*pass));
    if (count_of(self.shape) != 0) self.run_alone(*this, self, inputs_of(index));
    release_inputs(index);
    if (outline(index).is_second_half) release_inputs(index - 1);
  }

  // Lets the kernel of input `k` of the last stage do that stage too, if nothing else reads it.
  bool try_absorb(int last, int k) {
    int const filter = outline(last).inputs.data()[k];
    if (outline(filter).readers == 1) outline(last).absorbed_by = filter;
    return outline(filter).readers == 1;
  }

  // Computes the last stage into the call's sink, if the chain kernel is the faster way. Otherwise
  // stores its inputs, for its own kernel to read, and returns false.
  FURROW_OUTLINED bool try_sink(int index) {
    std::optional<chain_layout> pass = store_inputs(index, false);
    if (pass) launch(std::move(*pass));
    return pass.has_value();
  }

  [[nodiscard]] int const* inputs_of(int index) const {
    return inputs_alone(outlines_, index).data();
  }

  // Hands what has been stored over to the caller.
  void move_scratch_to(scratch_arena<Ex>& arena) {
    for (node& each : nodes_) {
      if (each.scratch) arena.adopt(std::move(*each.scratch));
    }
  }

 private:
  stage_outline& outline(int index) { return outlines_.data()[index]; }

  [[nodiscard]] std::uint8_t kind_of(void const* type) const {
    auto const& types = launcher_->step_types;
    return static_cast<std::uint8_t>(std::ranges::find(types, type) - types.begin());
  }

  // Plans the pass that ends in a stage, and stores what that pass, or the stage alone, reads.
  std::optional<chain_layout> store_inputs(int index, bool stores) {
    std::optional<chain_layout> pass;
    if constexpr (std::is_same_v<Ex, gpu>) {
      if (fuses()) pass = plan_pass(outlines_, index, stores, launcher_->limits);
    }
    std::span<int const> inputs = inputs_alone(outlines_, index);
    if (pass) inputs = std::span(pass->stages).first(static_cast<std::size_t>(pass->header.loads));
    for (int const input : inputs) {
      if (pass || input != outline(index).absorbed_by) {
        store(input);
      } else if (input != stage_outline::no_input) {
        for (int const earlier : inputs_alone(outlines_, input)) store(earlier);
      }
    }
    return pass;
  }

  stage_memory allocate(node& self, int pixel_bytes) const {
    index_t const pitch = aligned_pitch(require_bytes(call.name, self.shape.cols, pixel_bytes));
    self.scratch.emplace(call.name, ex, require_bytes(call.name, stacked(self.shape).rows, pitch),
                         scratch_size::per_element);
    return {self.scratch->template data<char>(), pitch, self.shape.rows * pitch};
  }

  // Scratch goes back to the pool after its last reader, so that a long chain needs two images.
  void release_inputs(int index) {
    for (int const input : outline(index).inputs) {
      if (input == stage_outline::no_input) continue;
      if (--outline(input).readers == 0) nodes_.data()[input].scratch.reset();
    }
  }

  void launch(chain_layout layout) {
    chain_program program{std::move(layout), {}};
    std::vector<int> const& stages = program.layout.stages;
    for (int s = static_cast<int>(stages.size()) - 1; s >= 0; --s) add_arguments(program, s);
    std::ranges::transform(program.layout.image_steps, program.layout.header.images,
                           [&](int s) { return program.layout.steps.data()[max(s, 0)].memory; });
    launcher_->launch(launcher_->context, program);
    for (int s = program.layout.header.loads; s < std::ssize(stages); ++s)
      release_inputs(stages.data()[s]);
  }

  void add_arguments(chain_program& program, int s) {
    int const index = program.layout.stages.data()[s];
    node const& self = (*this)[index];
    chain_step& step = program.layout.steps.data()[s];
    step.memory = self.memory;
    step.memory.data = self.memory.in_layer(step.layer);
    if (s < program.layout.header.loads) return;

    step.kind = kind_of(self.step_type);
    step.inner_kind = !program.layout.inlines.data()[s] ? step.kind : kind_of(self.inlined_type);
    std::vector<unsigned char>& bytes = program.arguments;
    step.arguments = static_cast<std::uint16_t>(bytes.size());
    bytes.insert(bytes.end(), self.arguments.begin(), self.arguments.end());
    // The stage has set only the constants of its border.
    auto* own = reinterpret_cast<step_input*>(bytes.data() + step.arguments);
    for (int const input : outline(index).inputs) {
      own->pixel_bytes = input == stage_outline::no_input ? 0 : outline(input).pixel_bytes;
      own->pitch = pitch_in_bytes(launcher_->limits.width, own->pixel_bytes);
      ++own;
    }
  }

  chain_launcher const* launcher_;
  std::vector<stage_outline> outlines_;
  std::vector<node> nodes_;
};

}  // namespace furrow::detail::inline FURROW_MODE
