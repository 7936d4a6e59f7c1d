// Stencils into reductions, and `sample` at points.
#include <furrow/reduce.cuh>
#include <vector>

#include "compose/steps.cuh"
#include "support/by_hand.cuh"

namespace bench::compose_sinks_workloads {
namespace {

/// Few pixels are set, so that the sum is exact in any order.
void energy(trial& t) {
  auto const in =
      reference::tabulate<f32>(t, square.shape, [] __device__(index_t row, index_t col) {
        return random_bits(row, col) % 1024 == 0 ? 1.0F : 0.0F;
      });
  auto const middle =
      reference::tabulate<f32>(t, in.shape(), [=] __device__(index_t row, index_t col) {
        f32 const curve = laplacian{}(reference::around(in, row, col));
        return curve * curve;
      });
  auto const result = view_of(t.scalar_output(reference::sum<f32>(t, middle)));
  t.moves(in.bytes());

  fw::gpu const ex{stream()};
  auto const src = clamped(image_of(in));
  auto const curves = image_of(middle);
  auto const plus = [] __device__(f32 a, f32 b) { return a + b; };
  auto const squared = [] __device__(f32 x) { return x * x; };
  t.time("furrow", [&] {
    fw::reduce_async(ex, fw::lazy::stencil<f32, 1>(src, laplacian{}), result, 0.0F, plus, squared);
  });
  t.time("calls", [&] {
    fw::stencil<1>(ex, src, curves, laplacian{});
    fw::reduce_async(ex, curves, result, 0.0F, plus, squared);
  });
}

/// A Jacobi step, and the greatest change that it makes: that of one spike.
void residual(trial& t) {
  auto const in =
      reference::tabulate<f32>(t, square.shape, [] __device__(index_t row, index_t col) {
        return row == 5000 && col == 3000   ? 4096.0F
               : row >= 4999 && row <= 5001 ? 0.0F
                                            : from_bits<f32>(random_bits(row, col));
      });
  auto const out = image_of(t.output(reference::stepped<jacobi>(t, square, in, 1)));
  auto const result = view_of(t.scalar_output(4096.0F));
  t.moves(2 * in.bytes());

  fw::gpu const ex{stream()};
  auto const src = clamped(image_of(in));
  auto const most = [] __device__(f32 a, f32 b) { return fmaxf(a, b); };
  auto const step_and_change = [] __device__(fw::window<f32, 1> w) {
    f32 const next = jacobi{}(w);
    return float2{next, fabsf(next - w(0, 0))};
  };
  t.time("furrow", [&] {
    fw::stencil<1>(ex, src, fw::zip(out, fw::reduced(result, 0.0F, most)), step_and_change);
  });
  t.time_unverified("step alone", [&] { fw::stencil<1>(ex, src, out, jacobi{}); });
}

/// Patches of 32x32 pixels at 12,000 random points, in room for 16,384.
void patches(trial& t) {
  constexpr index_t count = 12'000;
  constexpr int side = 32;
  auto const in = random_input<f32>(t, square);
  auto const points =
      reference::tabulate<fw::index2>(t, {1, 16'384}, [=] __device__(index_t, index_t i) {
        return fw::index2{random_bits(1, i) % 8192, random_bits(2, i) % 8192};
      });
  auto const expected = [=] __device__(index_t i, index_t k) {
    return reference::around(in, points.data[i].row, points.data[i].col)(
        static_cast<int>(k) / side - side / 2, static_cast<int>(k) % side - side / 2);
  };
  auto const out = t.allocate<f32>({points.cols, side * side});
  plane<f32> const filled{out.data, count, out.cols, out.pitch};
  t.expect(filled, reference::tabulate<f32>(t, filled.shape(), expected));
  auto const total = t.allocate<index_t>({1, 1});
  store(total, count);
  t.moves(2 * filled.bytes());

  std::vector<fw::index2> taps(std::size_t{side} * side);
  for (int k = 0; fw::index2& tap : taps) {
    tap = {k / side - side / 2, k % side - side / 2};
    ++k;
  }
  fw::pattern const patch{taps};
  fw::gpu const ex{stream()};
  auto const src = clamped(image_of(in));
  auto const at = fw::counted(view_of(points), view_of(total));
  auto const to = image_of(out);
  t.time("furrow", [&] { fw::sample(ex, src, at, to, patch); });
  t.time("by hand", [&] { assign_by_hand(filled, expected); });
}

void add_workloads() {
  add("compose/energy/f32", energy);
  add("compose/residual/f32", residual);
  add("compose/patches/f32", patches);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::compose_sinks_workloads
