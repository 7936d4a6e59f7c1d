// Users' own functions whose indices and results only a run can check. These cost a checked build
// the most.
#include <furrow/launch.cuh>

#include "compose/steps.cuh"

namespace bench::checks_lambdas_workloads {
namespace {

constexpr extent frame{7001, 9000};

// `steps` of `f`, beside as many of `by_hand`, which takes a plane and a position.
template <class T, class F, class ByHand>
void time_steps(trial& t, plane<T> in, int steps, F f, ByHand by_hand) {
  auto const spare = t.allocate<T>(frame);
  auto const expected = t.allocate<T>(frame);
  auto const step_by_hand = [=](plane<T> from, plane<T> to) {
    assign_by_hand(to, [=] __device__(int row, int col) { return by_hand(from, row, col); });
  };
  auto const by_hand_into = [=](plane<T> last) {
    for (int left = steps; left > 0; --left) {
      step_by_hand(left == steps ? in : left % 2 == 0 ? last : spare, left % 2 == 0 ? spare : last);
    }
  };
  by_hand_into(expected);
  auto const out = t.output(expected);

  fw::gpu const ex{stream()};
  auto const src = clamped(image_of(in));
  auto const to = image_of(out);
  t.time("furrow", [&] {
    steps == 1 ? fw::stencil<1>(ex, src, to, f) : fw::iterate<1>(ex, src, to, steps, f);
  });
  t.time("by hand", [&] { by_hand_into(out); });
}

void poisson(trial& t, int steps) {
  auto const rhs = reference::tabulate<f32>(t, frame, [] __device__(index_t row, index_t col) {
    return static_cast<f32>((row + col) % 4);
  });
  auto const in = reference::random<f32>(t, frame);
  t.moves(static_cast<std::size_t>(steps) * 3 * in.bytes());

  auto const held = image_of(rhs);
  time_steps(
      t, in, steps, [=] __device__(fw::window<f32, 1> w) { return jacobi{}(w)-held[w.index()]; },
      [=] __device__(plane<f32> from, int row, int col) {
        return jacobi{}(reference::around(from, row, col)) - rhs(row, col);
      });
}

template <class Window>
__device__ u32 neighbours_sum(Window const& w) {
  return (w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1)) % 256;
}

// A cellular automaton whose rule is a table, so every step has indices that come from its data.
void automaton(trial& t) {
  constexpr int steps = 24;
  auto const table = reference::random<u8>(t, {1, 256}, 1);
  auto const in = reference::random<u32>(t, frame);
  t.moves(std::size_t{steps} * 2 * in.bytes());

  auto const rule = view_of(table);
  time_steps(
      t, in, steps, [=] __device__(fw::window<u32, 1> w) -> u32 { return rule[neighbours_sum(w)]; },
      [=] __device__(plane<u32> from, int row, int col) -> u32 {
        return table(0, neighbours_sum(reference::around(from, row, col)));
      });
}

template <class Image>
__device__ f32 five_points(Image const& in, index_t rows, index_t cols, index_t row, index_t col) {
  if (row == 0 || col == 0 || row == rows - 1 || col == cols - 1) return 0;
  return in(row - 1, col) + in(row + 1, col) + in(row, col - 1) + in(row, col + 1) - in(row, col);
}

__global__ void five_points_kernel(fw::view2d<f32> in, fw::view2d<f32> out) {
  for (auto const [row, col] : fw::grid_stride(out.shape())) {
    out(row, col) = five_points(in, in.rows(), in.cols(), row, col);
  }
}

void through_views(trial& t, bool in_own_kernel) {
  auto const in = reference::random<f32>(t, frame);
  auto const expected = [=] __device__(index_t row, index_t col) {
    return five_points(in, in.rows, in.cols, row, col);
  };
  auto const out = t.output(reference::tabulate<f32>(t, frame, expected));
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const from = image_of(in);
  auto const to = image_of(out);
  auto const f = [=] __device__(index_t row, index_t col) {
    return five_points(from, from.rows(), from.cols(), row, col);
  };
  t.time("furrow", [&] {
    in_own_kernel ? fw::launch(ex, to.shape(), five_points_kernel, from, to)
                  : fw::tabulate(ex, to, f);
  });
  t.time("by hand", [&] { assign_by_hand(out, expected); });
}

void look_up(trial& t) {
  auto const in = reference::random<u8>(t, large_square.shape);
  auto const table = reference::random<u8>(t, {1, 256}, 1);
  auto const expected = [=] __device__(index_t row, index_t col) { return table(0, in(row, col)); };
  auto const out = t.output(reference::tabulate<u8>(t, in.shape(), expected));
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const from = image_of(in);
  auto const to = image_of(out);
  auto const entries = view_of(table);
  auto const f = [=] __device__(u8 x) { return entries[x]; };
  t.time("furrow", [&] { fw::transform(ex, from, to, f); });
  t.time("by hand", [&] { assign_by_hand(out, expected); });
}

// Its results are ints, which fit a byte only because of the gain's value.
struct dimmed {
  int gain;

  __device__ int operator()(u8 x) const { return x * gain >> 8; }

  template <class Window>
  __device__ int operator()(Window const& w) const {
    return (w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1)) * gain >> 10;
  }
};

void dim(trial& t, bool by_stencil) {
  auto const in = reference::random<u8>(t, large_square.shape);
  dimmed const f{200};
  auto const expected = [=] __device__(index_t row, index_t col) {
    return static_cast<u8>(by_stencil ? f(reference::around(in, row, col)) : f(in(row, col)));
  };
  auto const out = t.output(reference::tabulate<u8>(t, in.shape(), expected));
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const from = image_of(in);
  auto const to = image_of(out);
  t.time("furrow", [&] {
    by_stencil ? fw::stencil<1>(ex, clamped(from), to, f) : fw::transform(ex, from, to, f);
  });
  t.time("by hand", [&] { assign_by_hand(out, expected); });
}

void add_workloads() {
  add("checks/iterate/captured", [](trial& t) { poisson(t, 24); });
  add("checks/iterate/table", automaton);
  add("checks/stencil/captured", [](trial& t) { poisson(t, 1); });
  add("checks/tabulate/views", [](trial& t) { through_views(t, false); });
  add("checks/launch/views", [](trial& t) { through_views(t, true); });
  add("checks/transform/table", look_up);
  add("checks/transform/int_to_u8", [](trial& t) { dim(t, false); });
  add("checks/stencil/int_to_u8", [](trial& t) { dim(t, true); });
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::checks_lambdas_workloads
