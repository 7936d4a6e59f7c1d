// The host side of `iterate`: divides the steps into passes, which ping-pong between two images.
#pragma once

#include <furrow/engine/chain/stages.hpp>
#include <optional>

namespace furrow::detail::tuning {
// The smallest pixel for which fusing steps helps. Smaller ones are bound by instructions.
inline constexpr int least_step_bytes = 4;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(iterate);

// The kernels that take several steps in one pass, which steps_kernel.cuh and march_kernel.cuh
// specialize for the GPU. max_steps() is the most steps in a pass, or 0 if there is no kernel.
// try_run() launches a pass, or returns false to leave a single step to the stencil engine.
template <class Ex, int Rank, class Reach, class F, class... Ts>
struct step_kernels {
  step_kernels(public_call const& /*call*/, Ex const& /*ex*/, shape_t<Rank> /*image*/) {}

  [[nodiscard]] int max_steps() const { return 0; }
  template <class... Args>
  [[nodiscard]] bool try_run(Args const&... /*args*/) const {
    return false;
  }
};

template <class Ex, int Rank, class Reach, class F, class... Ts>
class stepper {
 public:
  using planes = tuple<leaf_t<memory_name<Rank, Ts>>...>;
  using image_type = bordered<plain_source<Rank, memory_name<Rank, Ts const>...>>;

  stepper(iterate_call const& call, Ex const& ex, F const& f, image_type const& image,
          scratch_arena<Ex>& scratch)
      : call_(call),
        ex_(ex),
        f_(f),
        image_(image),
        kernels_(call, ex, image.shape()),
        scratch_(scratch) {}

  // `in_place`: `out` shares memory with the image, so the first pass cannot write it.
  void run(planes const& out, bool in_place, index_t steps) {
    if (steps == 0) return copy_region(out);
    if (in_place && steps == 1) {
      pass(scratch_image(0), whole(), 1);
      return copy_region(out);
    }

    index_t passes = ceil_div(steps, max(kernels_.max_steps(), 1));
    if (in_place && passes % 2 == 1 && passes < steps) ++passes;
    // Every other pass writes `out` if it can, which saves a second scratch image.
    bool const reuses_out = image_.is_whole() && !(in_place && passes % 2 == 1);
    for (; passes > 1; --passes) {
      index_t const now = steps / passes;
      pass(passes % 2 == 1 && reuses_out ? out : scratch_image(passes % 2), whole(), now);
      steps -= now;
    }
    pass(out, image_.region, steps);
  }

  // The same for outside::held. Both scratch images start as copies of the image, and each step
  // writes only the region, so the pixels outside it stay fixed.
  void run_held(planes const& out, bool in_place, index_t steps) {
    if (steps == 0) return copy_region(out);
    index_t const scratch_steps = in_place && steps == 1 ? 1 : steps - 1;
    for (index_t which = 0; which < min<index_t>(scratch_steps, 2); ++which) {
      detail::store_members(call_, ex_, image_.pixels, scratch_image(which));
    }
    for (index_t step = 0; step < scratch_steps; ++step) {
      planes const& to = scratch_image(step % 2);
      pass(detail::map_items(to,
                             [&](auto each) { return detail::leaf_of_part(each, image_.region); }),
           image_.region, 1);
      read_from(to);
    }
    scratch_steps == steps ? copy_region(out) : pass(out, image_.region, 1);
  }

 private:
  [[nodiscard]] part_t<Rank> whole() const { return all_of(image_.shape()); }

  // Applies `steps` steps to `region`, and makes `to` the input of the next pass.
  void pass(planes const& to, part_t<Rank> region, index_t steps) {
    image_type from = image_;
    from.region = region;
    auto const sink = detail::sink_into(to);
    if (!kernels_.try_run(call_, ex_, from, f_, sink, static_cast<int>(steps))) {
      detail::run_unchained(as_stage<Reach>(call_), ex_, from, Reach{}, f_, sink);
    }
    read_from(to);
  }

  void read_from(planes const& image) {
    image_.pixels.leaves =
        detail::map_items(image, [](auto each) { return detail::as_input(each); });
  }

  planes const& scratch_image(index_t which) {
    std::optional<planes>& held = scratch_images_[which];
    if (!held) held = detail::tuple_of(scratch_.template make<Ts>(image_.shape())...);
    return *held;
  }

  void copy_region(planes const& out) const {
    detail::store_members(call_, ex_, detail::source_of_part(image_.pixels, image_.region), out);
  }

  iterate_call call_;
  Ex ex_;
  F const& f_;
  image_type image_;
  step_kernels<Ex, Rank, Reach, F, Ts...> kernels_;
  scratch_arena<Ex>& scratch_;
  std::optional<planes> scratch_images_[2];
};

}  // namespace furrow::detail::inline FURROW_MODE
