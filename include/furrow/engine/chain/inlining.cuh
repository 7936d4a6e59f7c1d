// Several light steps as one. A thread computes each of them in registers, for its own patch and
// for the halo that the later ones read, and so recomputes what its neighbours compute too. That is
// cheaper than a buffer and a barrier for each step, where the functions are short. Steps that read
// only buffers get their halo columns from the neighbouring lanes by shuffles, so the first and the
// last lane of a row compute only those steps.
//
// Registers cannot be indexed at run time, so this needs the stages' graph at compile time. It
// identifies stages by their types, and the host checks that equal types are the same stage. It has
// no borders, so a tile at an edge of the image runs the steps one by one.
#pragma once

#include <algorithm>
#include <array>
#include <furrow/engine/chain/steps.cuh>
#include <span>

namespace furrow::detail::tuning {
// The widest halo that is recomputed, and the largest patch and code. Registers and the instruction
// cache bound them.
inline constexpr int max_inlined_margin = 1;
inline constexpr int inlined_patch_pixels = 16;
inline constexpr int max_inlined_cost = 200;
// The most instructions per pixel at which a patch has twice the rows.
inline constexpr int max_tall_cost = 40;
// Above this many shuffled words, or instructions per pixel, fewer blocks per SM avoid spills.
inline constexpr int roomy_inlined_words = 56;
inline constexpr int roomy_inlined_cost = 64;
// A function may cost far more than its taps say. So steps are inlined only if they would beat
// their own kernels even at this many times their estimated cost.
inline constexpr int cost_safety_factor = 5;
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

  static constexpr std::array<bool, count> doubles{is_doubling<typename Members::step>...};

  // A window over a doubled image interpolates, and tests of its parity leave it few of its taps.
  template <class Member>
  static constexpr step_shape shape_of = [] {
    step_shape own = Member::step::shape;
    int const first = Member::inputs[0];
    if (first != in_buffer && doubles[static_cast<std::size_t>(first)]) own.own_cost /= 2;
    return own;
  }();
  static constexpr std::array<step_shape, count> shapes{shape_of<Members>...};

  // How far around the patch the later members read one. This is no `margins`: in an array, GCC 12
  // loses constexpr stores to a struct with default values, and would then name another kernel.
  struct member_halo {
    int rows;
    int cols;
    int shuffled;  // the columns that come from the next lanes
  };

  static constexpr std::array<member_halo, count> halos = [] {
    std::array<member_halo, count> all{};
    std::array<std::span<int const>, count> const inputs{Members::inputs...};
    for (std::size_t j = count; j-- != 0;) {
      all[j].shuffled = doubles[j] ? 0 : all[j].cols;
      for (int const slot : inputs[j]) {
        if (slot == in_buffer) continue;
        all[j].shuffled = 0;
        member_halo& read = all[static_cast<std::size_t>(slot)];
        read.rows = max(read.rows, all[j].rows + shapes[j].row_radius);
        read.cols = max(read.cols, all[j].cols + shapes[j].col_radius);
      }
    }
    return all;
  }();
  template <std::size_t J>
  static constexpr member_halo halo = halos[J];

  static constexpr bool shuffles = std::ranges::any_of(halos, &member_halo::shuffled);
  static constexpr int cols = last::shape.cols;
  // Registers have room for twice the rows of a single shuffled step, which halves what is
  // recomputed.
  static constexpr bool is_tall =
      std::ranges::count(halos, 0, &member_halo::shuffled) == count - 1 &&
      max(Members::step::shape.widest...) == 4 &&
      (Members::step::shape.own_cost + ...) <= tuning::max_tall_cost;
  static constexpr int rows = is_tall
                                  ? 2 * tuning::inlined_patch_pixels / cols
                                  : clamp(tuning::inlined_patch_pixels / cols, 1, last::shape.rows);

  template <std::size_t J>
  using pixels_of = patch_pixels<typename member<J>::step::value_type,
                                 fixed_reach<halo<J>.rows, halo<J>.cols>, rows, cols>;

  // The members' instructions per result, over the patch and its halo. With `skipped` = rows *
  // cols, over the halo only.
  static constexpr auto total = [](int step_shape::* instructions, int skipped) {
    int sum = 0;
    for (std::size_t j = 0; j < count; ++j) {
      member_halo const own = halos[j];
      sum += shapes[j].*instructions *
             ((rows + 2 * own.rows) * (cols + 2 * (own.cols - own.shuffled)) - skipped);
    }
    return sum / (rows * cols);
  };
  static constexpr int cost = total(&step_shape::own_cost, 0);
  static constexpr int penalty = total(&step_shape::penalty, (rows * cols));

  static constexpr int shuffled_words =
      []<std::size_t... J>(std::index_sequence<J...> /*members*/) {
        return ((halos[J].shuffled == 0 ? 0 : size_of<pixels_of<J>> / 4) + ... + 0);
      }(std::make_index_sequence<count - 1>{});

 public:
  using value_type = typename last::value_type;
  static constexpr step_shape shape{
      .rows = rows,
      .cols = cols,
      .widest = last::shape.widest,
      .cost = cost + 4,
      .knows_parity = (Members::step::shape.knows_parity || ...),
      .may_be_direct = true,
      .shuffles = shuffles,
      .blocks = shuffled_words > tuning::roomy_inlined_words || cost > tuning::roomy_inlined_cost
                    ? tuning::roomy_chain_blocks
                    : tuning::chain_blocks,
      .penalty = penalty};

  static constexpr bool pays = [] {
    bool fits = count > 1 && count <= max_inlined_steps && rows * cols > 1 &&
                cost <= tuning::max_inlined_cost;
    int apart = 0;
    for (std::size_t j = 0; j < count; ++j) {
      fits &= doubles[j] ? rows % 2 == 0 && cols % 2 == 0
                         : max(halos[j].rows, halos[j].cols) <= tuning::max_inlined_margin;
      apart += max(tuning::cost_safety_factor * shapes[j].own_cost,
                   tuning::instructions_per_byte * shapes[j].bytes);
    }
    return fits && tuning::cost_safety_factor * cost <= apart;
  }();

  // `steps` and `arguments` are the program's.
  __device__ inlined_steps(chain_step const* steps, unsigned char const* arguments)
      : steps_(steps), arguments_(arguments) {}

  template <class Form, class Patch, class Put>
  __device__ __forceinline__ void compute(Patch const& patch, Put put) const {
    compute<Form>(patch, put, std::make_index_sequence<count - 1>{});
  }

 private:
  // The patch of member J, which covers `whole` and the margin around it.
  template <std::size_t J, class Patch, class Held>
  struct member_patch {
    static constexpr bool is_in_buffers = false;
    static constexpr int rows = Patch::rows;
    static constexpr int cols = Patch::cols;
    static constexpr margins margin{halo<J>.rows, halo<J>.cols - halo<J>.shuffled};

    Patch const& whole;
    Held const& held;
    chain_step const& plan;

    [[nodiscard]] __device__ __forceinline__ index_t layer() const {
      return whole.tile.layer + plan.layer;
    }
    [[nodiscard]] __device__ __forceinline__ index2 index(int y, int x) const {
      return whole.index(y, x);
    }

    template <class T, std::size_t K, margins Reach>
    __device__ __forceinline__ decltype(auto) input(extraction how) const {
      if constexpr (constexpr int slot = item_t<K, typename member<J>::slots>::value;
                    slot != in_buffer) {
        return detail::item<slot>(held);
      } else {
        constexpr margins wider{Reach.rows + margin.rows, Reach.cols + margin.cols};
        return whole.template input<T, K, wider>(plan, how);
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
    (compute_earlier<J, true>(patch, held), ...);
    if (patch.only_lends) return;
    (compute_earlier<J, false>(patch, held), ...);
    compute_member<count - 1, Form>(patch, held, put);
  }

  // Computes member J if it is of the kind that IsShuffled asks for.
  template <std::size_t J, bool IsShuffled, class Patch, class Held>
  __device__ __forceinline__ void compute_earlier([[maybe_unused]] Patch const& patch,
                                                  [[maybe_unused]] Held& held) const {
    if constexpr ((halo<J>.shuffled != 0) == IsShuffled) {
      using value = typename member<J>::step::value_type;
      pixels_of<J>& own = detail::item<J>(held);
      compute_member<J, as_element<value>>(
          patch, held, [&](int y, int x, value const& pixel) { own.set(y, x, pixel); });
      own.template shuffle_cols<halo<J>.shuffled, rows + 2 * halo<J>.rows>(-halo<J>.rows);
    }
  }

  template <std::size_t J, class Form, class Patch, class Held, class Put>
  __device__ __forceinline__ void compute_member(Patch const& patch, Held const& held,
                                                 Put put) const {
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
