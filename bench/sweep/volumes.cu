// Maps, 2D stencils and chains on the shapes of batch and volume that users bring.
#include <furrow/launch.cuh>

#include "compose/steps.cuh"
#include "volume/stars.cuh"
#include "volume/transform.cuh"

namespace bench::sweep_volumes_workloads {
namespace {

template <class T>
void batch(trial& t, volume_form const& how) {
  auto const in = random_volume<T>(t, how);
  around_voxel<T, blur> const expected{in};
  auto const out = output_like(t, how, tabulated<T>(t, how, expected));
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  t.time("furrow",
         [&, src = clamped(in.view()), to = out.view()] { fw::stencil<1>(ex, src, to, blur{}); });
  t.time("by hand", [&] { assign_by_hand(out, expected); });
}

void chain(trial& t, volume_form const& how) {
  auto const in = random_volume<f32>(t, how);
  auto const soft = tabulated<f32>(t, how, around_voxel<f32, blur>{in});
  auto const to =
      output_like(t, how, tabulated<f32>(t, how, around_voxel<f32, laplacian>{soft})).view();
  t.moves(2 * in.bytes());

  fw::gpu const ex{stream()};
  auto const src = clamped(in.view());
  auto const between = soft.view();
  t.time("furrow", [&] {
    fw::stencil<1>(ex, clamped(fw::lazy::stencil<f32, 1>(src, blur{})), to, laplacian{});
  });
  t.time("calls", [&] {
    fw::stencil<1>(ex, src, between, blur{});
    fw::stencil<1>(ex, clamped(between), to, laplacian{});
  });
}

void add_workloads() {
  add_volume_sweep<f32>("transform3",
                        [](trial& t, volume_form const& how) { time_transform<f32>(t, how); });
  add_volume_sweep<u8>("batch", batch<u8>);
  add_volume_sweep<f32>("batch", batch<f32>);
  add_volume_sweep<f32>("batch_chain", chain);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::sweep_volumes_workloads
