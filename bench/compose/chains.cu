// Chains of stencils, beside the same steps as separate calls.
#include <furrow/compact.cuh>

#include "compact/reference.cuh"
#include "compose/steps.cuh"

namespace bench::compose_chains_workloads {
namespace {

template <class T, class F>
void two_stencils(trial& t, form const& how) {
  auto const in = input_for<T, F>(t, how);
  auto const out = place<T>(t, how);
  t.expect(out, reference::stepped<F>(t, how, in, 2));
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const src = clamped(image_of(in));
  auto const middle = image_of(place<T>(t, how));
  auto const to = image_of(out);
  t.time("furrow",
         [&] { fw::stencil<1>(ex, clamped(fw::lazy::stencil<T, 1>(src, F{})), to, F{}); });
  t.time("calls", [&] {
    fw::stencil<1>(ex, src, middle, F{});
    fw::stencil<1>(ex, clamped(middle), to, F{});
  });
}

/// Blur, Sobel and `where`, of which about 1% is kept. Floats have twice the range of bytes.
template <class T>
void edges(trial& t, form const& how) {
  using sobel = steep<(std::is_integral_v<T> ? 360 : 720)>;
  auto const in = random_input<T>(t, how);
  auto const soft = place<T>(t, how);
  auto const flags = place<u8>(t, how);
  reference::stencil<blur>(in, soft);
  reference::stencil<sobel>(soft, flags);
  auto const expected = reference::copy_if<fw::index2>(
      t, in.size(), [=] __device__(index_t i) { return fw::index2{i / in.cols, i % in.cols}; },
      [=] __device__(index_t i) { return flags(i / in.cols, i % in.cols) == 1; });
  auto const out = view_of(t.output(expected));
  auto const total = view_of(t.scalar_output(expected.size()));
  t.moves(in.bytes() + expected.bytes());

  fw::gpu const ex{stream()};
  auto const src = clamped(image_of(in));
  auto const middle = image_of(soft);
  auto const mask = image_of(flags);
  t.time("furrow", [&] {
    auto const smooth = fw::lazy::stencil<T, 1>(src, blur{});
    fw::where_async(ex, fw::lazy::stencil<u8, 1>(clamped(smooth), sobel{}), out, total,
                    fw::equals(1));
  });
  t.time("calls", [&] {
    fw::stencil<1>(ex, src, middle, blur{});
    fw::stencil<1>(ex, clamped(middle), mask, sobel{});
    fw::where_async(ex, mask, out, total, fw::equals(1));
  });
}

void add_workloads() {
  add("compose/two_stencils/f32", [](trial& t) { two_stencils<f32, blur>(t, square); });
  add("compose/two_stencils/u8", [](trial& t) { two_stencils<u8, blur>(t, large_square); });
  add("compose/two_lives/u8", [](trial& t) { two_stencils<u8, life>(t, large_square); });
  add("compose/edges/f32", [](trial& t) { edges<f32>(t, square); });
  add("compose/edges/u8", [](trial& t) { edges<u8>(t, large_square); });

  add_sweep<u8>("two_stencils", images(), two_stencils<u8, blur>);
  add_sweep<u16>("two_stencils", images(), two_stencils<u16, blur>);
  add_sweep<f32>("two_stencils", images(), two_stencils<f32, blur>);
  add_sweep<u8>("two_lives", images(), two_stencils<u8, life>);
  add_sweep<u8>("edges", images(), edges<u8>);
  add_sweep<f32>("edges", images(), edges<f32>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::compose_chains_workloads
