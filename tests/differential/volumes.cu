// Random chains as in chain.cuh, on batches and volumes.
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>
#include <furrow/stencil.cuh>

#include "differential/threads.cuh"
#include "support/functions.hpp"
#include "volume/functions.hpp"
#include "volume/solid.hpp"

namespace differential_volumes_suite {
namespace {

template <class Ex, class T>
class volume_chain {
 public:
  static constexpr int most_calls = 4;
  static constexpr index_t most_blocks = 2 + 2 * most_calls;

  volume_chain(Ex ex, arena<Ex>& memory, index_t room)
      : ex_(ex), memory_(memory), now_(place_anyhow(draw_shape(room))) {}

  std::string run() {
    constexpr std::array calls{&volume_chain::tabulate,  &volume_chain::copy,
                               &volume_chain::transform, &volume_chain::reduce,
                               &volume_chain::compact,   &volume_chain::stencil,
                               &volume_chain::stencil3,  &volume_chain::lazy_mix,
                               &volume_chain::iterate,   &volume_chain::iterate3};
    for (index_t left = 1 + draw(most_calls); left > 0; --left) {
      (this->*calls[as_size(draw(std::ssize(calls)))])();
    }
    return log_;
  }

 private:
  using block = placed3<T, typename Ex::space>;
  static constexpr T outside = 77;

  void tabulate() {
    note("tabulate");
    block const part = now_.sub(draw_part());
    fw::tabulate(ex_, part.view, of_position<T>{});
    part.expect(of_position<T>{});
  }

  void copy() {
    note("copy");
    block const part = now_.sub(draw_part());
    now_ = place_anyhow(part.view.shape());
    fw::copy(ex_, part.view, now_.view);
    now_.expect(part);
  }

  void transform() {
    note("transform");
    block const other = place_anyhow(shape());
    block const out = draw(2) == 0 ? now_ : place_anyhow(shape());
    fw::transform(ex_, fw::zip(now_.view, other.view), out.view, blend{});
    out.expect([&](auto... at) { return blend{}(now_(at...), other(at...)); });
    now_ = out;
  }

  void reduce() {
    note("reduce");
    auto const sum = memory_.template items<u32>(1);
    fw::reduce_async(ex_, now_.view, sum.line(), u32{5}, add{}, digest_of{});
    sum[0] = 5;
    for (T const item : now_.get().items) sum[0] += digest(item);
  }

  void compact() {
    note("compact");
    keeps const pred{static_cast<int>(draw(257))};
    auto kept = now_.get().items;
    std::erase_if(kept, [&](T item) { return !pred(item); });
    auto const out = memory_.template items<T>(std::ssize(kept));
    auto const total = memory_.template items<index_t>(1);
    fw::compact_async(ex_, now_.view, out.line(), total.line(), pred);
    total[0] = std::ssize(kept);
    for (index_t i = 0; i < total[0]; ++i) out[i] = kept[as_size(i)];
  }

  void stencil() {
    hash_layer<2, 1> const f;
    step("stencil", 1, f, [&](auto const& src, auto out) { fw::stencil<2, 1>(ex_, src, out, f); });
  }

  void stencil3() {
    hash_volume<1> const f;
    step("stencil3", 1, f, [&](auto const& src, auto out) { fw::stencil3<1>(ex_, src, out, f); });
  }

  void iterate() {
    hash_layer<1> const f;
    index_t const steps = draw(6);
    step("iterate", steps, f, [&](auto const& src, auto out) {
      fw::iterate<1>(ex_, src, out, steps, fw::outside::stepped, f);
    });
  }

  void iterate3() {
    hash_volume<1> const f;
    index_t const steps = draw(6);
    step("iterate3", steps, f, [&](auto const& src, auto out) {
      fw::iterate3<1>(ex_, src, out, steps, fw::outside::stepped, f);
    });
  }

  // Two windows in each layer and one through them, of which only the last is stored.
  void lazy_mix() {
    note("lazy");
    fw::borders const mode = draw_borders();
    fw::cuboid const part = draw_part();
    auto const around = [&](auto const& voxels) { return fw::sampler(voxels, mode, outside); };
    hash_layer<1> const f;
    auto const first = fw::lazy::stencil<T, 1>(around(now_.view), f);
    auto const second = fw::lazy::stencil<T, 1>(around(first).region(part), f);
    auto const before = applied(applied(now_.get(), mode, outside, f), mode, outside, f).part(part);
    now_ = place_anyhow(before.shape);
    fw::stencil3<1>(ex_, around(second), now_.view, hash_volume<1>{});
    now_.expect(applied(before, mode, outside, hash_volume<1>{}));
  }

  // call(sampler, out) must give a region of so many steps of f.
  template <class F, class Call>
  void step(char const* name, index_t steps, F f, Call call) {
    note(name);
    fw::borders const mode = draw_borders();
    fw::cuboid const part = draw_part();
    block const out = place_anyhow({part.layers, part.rows, part.cols});
    call(fw::sampler(now_.view, mode, outside).region(part), out.view);
    solid<T> voxels = now_.get();
    for (; steps > 0; --steps) voxels = applied(voxels, mode, outside, f);
    out.expect(voxels.part(part));
    now_ = out;
  }

  // Half of all blocks are aligned, since kernels have paths of their own for those.
  block place_anyhow(fw::shape3 size) {
    return place<T>(memory_, size,
                    draw(2) == 0 ? spacing::aligned : all_spacings[as_size(draw(5))]);
  }

  fw::shape3 draw_shape(index_t room) {
    auto const size = [&](index_t most) {
      return draw(40) == 0 ? 0 : 1 + draw(draw(4) == 0 ? 4 : most);
    };
    fw::shape3 drawn{size(24), size(70), size(300)};
    while (room_for<T>(drawn) > room) {
      index_t* const axes[] = {&drawn.layers, &drawn.rows, &drawn.cols};
      index_t& axis = *axes[draw(3)];
      axis -= axis / 2;
    }
    return drawn;
  }

  fw::cuboid draw_part() {
    if (draw(2) == 0) return whole_of(shape());
    auto const [layers, rows, cols] = shape();
    fw::index3 const first{draw(layers / 2 + 1), draw(rows / 2 + 1), draw(cols / 2 + 1)};
    auto const most_of = [&](index_t rest) { return rest - draw(rest / 4 + 1); };
    return {first.layer,
            first.row,
            first.col,
            most_of(layers - first.layer),
            most_of(rows - first.row),
            most_of(cols - first.col)};
  }

  fw::borders draw_borders() {
    auto const any = [&] { return all_borders[as_size(draw(5))]; };
    return {.layers = any(), .rows = any(), .cols = any()};
  }

  index_t draw(index_t bound) { return memory_.draw(bound); }
  [[nodiscard]] fw::shape3 shape() const { return now_.view.shape(); }
  void note(char const* call) { log_ += std::string{" "} + call + "(" + text_of(shape()) + ")"; }

  Ex ex_;
  arena<Ex>& memory_;
  block now_;
  std::string log_;
};

}  // namespace

TEST_ON_BOTH("random chains on volumes of 4-byte voxels") { check_chains<volume_chain, Ex, u32>(); }

}  // namespace differential_volumes_suite
