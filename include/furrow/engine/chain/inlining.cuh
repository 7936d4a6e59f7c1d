// Several light steps as one. A thread computes each of them for its own patch and for the halo that
// the later ones read, in registers, and so recomputes what its neighbours compute too. That is
// cheaper than a buffer and a barrier for each step, where the functions are short.
//
// Registers cannot be indexed at run time, so this needs the stages' graph at compile time. It takes
// stages of one type to be one stage, and the host checks that they are. It also has no borders, so
// a tile at an edge of the image runs the steps one by one.
#pragma once

#include <array>
#include <furrow/engine/chain/steps.cuh>

namespace furrow::detail::tuning {
// The widest halo that is recomputed, and the largest patch and code. Registers and the instruction
// cache bound them.
inline constexpr int max_inlined_margin = 1;
inline constexpr int inlined_patch_pixels = 16;
inline constexpr int max_inlined_cost = 200;
#ifndef ROOMY
#define ROOMY 64
#endif
inline constexpr int roomy_inlined_cost = ROOMY;
// A function may cost far more than its taps say. So steps are inlined only if they would beat their
// own kernels even at this many times their estimated cost.
#ifndef CD
#define CD 6
#endif
inline constexpr int cost_doubt = CD;
// The instructions in whose time the GPU moves one byte.
inline constexpr int instructions_per_byte = 8;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A step among those that are inlined. For each of its inputs, Slots has the number of the member
// that computes it, or in_buffer.
inline constexpr int in_buffer = -1;

template <class Step, int... Slots>
struct inlined_member {
  using step = Step;
  using slots = tuple<std::integral_constant<int, Slots>...>;
  static constexpr std::array<int, sizeof...(Slots)> inputs{Slots...};
};

// Each of the Members follows its inputs, and the last gives the result.
template <class... Members>
class inlined_steps {
  static constexpr std::size_t count = sizeof...(Members);
  template <std::size_t J>
  using member = item_t<J, tuple<Members...>>;
  using last = typename member<count - 1>::step;

  // How far around the patch each member is read.
  static constexpr std::array<margins, count> all_margins = [] {
    std::array<margins, count> all{};
    auto const pass_on = [&]<std::size_t J>() {
      step_shape const own = member<J>::step::shape;
      for (int const slot : member<J>::inputs) {
        if (slot == in_buffer) continue;
        margins& read = all[static_cast<std::size_t>(slot)];
        read = {max(read.rows, all[J].rows + own.row_radius), max(read.cols, all[J].cols + own.col_radius)};
      }
    };
    [&]<std::size_t... J>(std::index_sequence<J...> /*members*/) {
      (pass_on.template operator()<count - 1 - J>(), ...);
    }(std::make_index_sequence<count>{});
    return all;
  }();
  template <std::size_t J>
  static constexpr margins margin = all_margins[J];

  static constexpr int cols = last::shape.cols;
  static constexpr int rows = clamp(tuning::inlined_patch_pixels / cols, 1, last::shape.rows);

  static constexpr int cost = []<std::size_t... J>(std::index_sequence<J...> /*members*/) {
    return ((member<J>::step::shape.own_cost * (rows + 2 * margin<J>.rows) * (cols + 2 * margin<J>.cols)) + ...) /
           (rows * cols);
  }(std::make_index_sequence<count>{});

  static constexpr int doubt = []<std::size_t... J>(std::index_sequence<J...> /*members*/) {
    return ((member<J>::step::shape.doubt *
             ((rows + 2 * margin<J>.rows) * (cols + 2 * margin<J>.cols) - rows * cols)) + ...) / (rows * cols);
  }(std::make_index_sequence<count>{});

  static constexpr bool fits_registers = []<std::size_t... J>(std::index_sequence<J...> /*members*/) {
    return ((is_doubling<typename member<J>::step>
                 ? rows % 2 == 0 && cols % 2 == 0
                 : max(margin<J>.rows, margin<J>.cols) <= tuning::max_inlined_margin) && ...);
  }(std::make_index_sequence<count>{});

 public:
  using value_type = typename last::value_type;
  static constexpr step_shape shape{.rows = rows,
                                    .cols = cols,
                                    .widest = last::shape.widest,
                                    .cost = cost + 4,
                                    .knows_parity = (Members::step::shape.knows_parity || ...),
                                    .may_be_direct = true,
                                    .blocks = cost > tuning::roomy_inlined_cost ? tuning::roomy_chain_blocks : tuning::chain_blocks,
 .doubt = doubt};

  static constexpr bool pays =
      count > 1 && count <= max_inlined_steps && rows * cols > 1 && cost <= tuning::max_inlined_cost &&
      fits_registers &&
      tuning::cost_doubt * cost <= (max(tuning::cost_doubt * Members::step::shape.own_cost,
                                        tuning::instructions_per_byte * Members::step::shape.bytes) + ...);

  // `steps` and `arguments` are the program's.
  __device__ inlined_steps(chain_step const* steps, unsigned char const* arguments)
      : steps_(steps), arguments_(arguments) {}

  template <class Form, class Patch, class Put>
  __device__ __forceinline__ void compute(Patch const& patch, Put put) const {
    compute<Form>(patch, put, std::make_index_sequence<count - 1>{});
  }

 private:
  template <std::size_t J>
  using pixels_of = patch_pixels<typename member<J>::step::value_type,
                                 fixed_reach<margin<J>.rows, margin<J>.cols>, rows, cols>;

  // The patch of member J, which covers `whole` and the margin around it.
  template <std::size_t J, class Patch, class Held>
  struct member_patch {
    static constexpr bool is_in_buffers = false;
    static constexpr int rows = Patch::rows;
    static constexpr int cols = Patch::cols;
    static constexpr margins margin = inlined_steps::margin<J>;

    Patch const& whole;
    Held const& held;
    chain_step const& plan;

    [[nodiscard]] __device__ __forceinline__ index_t layer() const {
      return whole.tile.layer + plan.layer;
    }
    [[nodiscard]] __device__ __forceinline__ index2 index(int y, int x) const { return whole.index(y, x); }

    template <class T, std::size_t K, margins Reach>
    [[nodiscard]] __device__ __forceinline__ decltype(auto) input(extraction how) const {
      if constexpr (constexpr int slot = item_t<K, typename member<J>::slots>::value; slot != in_buffer) {
        return detail::item<slot>(held);
      } else {
        return whole.template input<T, K, margins{Reach.rows + margin.rows, Reach.cols + margin.cols}>(plan, how);
      }
    }

    template <class T>
    [[nodiscard]] __device__ __forceinline__ T doubled(int y, int x) const {
      return whole.template doubled<T>(plan, y, x);
    }
  };

  template <class Form, class Patch, class Put, std::size_t... J>
  __device__ __forceinline__ void compute(Patch const& patch, Put put,
                                          std::index_sequence<J...> /*earlier*/) const {
    tuple<pixels_of<J>...> held;
    (compute_earlier<J>(patch, held), ...);
    compute_member<count - 1, Form>(patch, held, put);
  }

  template <std::size_t J, class Patch, class Held>
  __device__ __forceinline__ void compute_earlier(Patch const& patch, Held& held) const {
    using value = typename member<J>::step::value_type;
    compute_member<J, as_element<value>>(patch, held, [&](int y, int x, value const& pixel) {
      detail::item<J>(held).set(y, x, pixel);
    });
  }

  template <std::size_t J, class Form, class Patch, class Held, class Put>
  __device__ __forceinline__ void compute_member(Patch const& patch, Held const& held, Put put) const {
    chain_step const& plan = J == count - 1 ? patch.tile.plan : steps_[patch.tile.plan.members[J]];
    detail::step_object<typename member<J>::step>(arguments_ + (plan.arguments & -vector_bytes))
        .template compute<Form>(member_patch<J, Patch, Held>{patch, held, plan}, put);
  }

  chain_step const* steps_;
  unsigned char const* arguments_;
};

template <class Step>
inline constexpr bool is_inlined = false;
template <class... Members>
inline constexpr bool is_inlined<inlined_steps<Members...>> = true;

}  // namespace furrow::detail::inline FURROW_MODE
