// Steps of `iterate` as a chain of equal stages. A window of radius 2 or more needs so wide a halo
// in registers that steps_kernel.cuh would spill, and shared memory is faster.
#pragma once

#include <furrow/engine/stencil/stepper.hpp>

namespace furrow::detail::tuning {
// The steps that the planner is given at once. It divides them into passes.
inline constexpr int chained_steps = 8;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

template <int Rank, int RowR, int ColR, class F, class T>
  requires(max(RowR, ColR) >= 2)
class step_kernels<gpu, Rank, fixed_reach<RowR, ColR>, F, T> {
  using op = stencil_op<T, stored_source<Rank, T>, fixed_reach<RowR, ColR>, F>;
  using steps = typename chain_form<op, T>::steps;

 public:
  step_kernels(public_call const& /*call*/, gpu const& /*ex*/, shape_t<Rank> /*image*/) {}

  [[nodiscard]] static int max_steps() {
    return std::is_same_v<steps, type_set<>> ? 0 : tuning::chained_steps;
  }

  template <class Sink>
  [[nodiscard]] bool try_run(public_call const& call, gpu const& ex,
                             stored_image<Rank, T> const& image, F const& f, Sink const& sink,
                             int count) const {
    if (count == 1) return false;
    op const last{{image, {}, f}};
    op earlier = last;
    earlier.image.region = all_of(image.shape());
    [&]<class... Step>(type_set<Step...> /*steps*/) {
      constexpr chain_capacity room{
          tuning::chained_steps + 1,
          clamp((0 + ... + argument_bytes<Step>(1)) * tuning::chained_steps, vector_bytes,
                tuning::max_chain_argument_bytes)};
      discard_sink const none{};
      chain_kernel_launcher<stencil_call, Rank, room, discard_sink, no_step, no_step, Step...> const
          launcher(as_stage(call), ex, none);
      stage_graph<gpu> graph(call, ex, &launcher);
      int stage = detail::add_leaf(graph, image.leaf(), as_layers(image.shape()));
      for (int left = count - 1; left >= 0; --left) {
        stage_outline outline;
        outline.inputs = {stage};
        stage = detail::add_op<T>(graph, left == 0 ? last : earlier, std::move(outline), {});
      }
      graph.store(stage, detail::memory_of(detail::item<0>(sink.planes)));
    }(steps{});
    return true;
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
