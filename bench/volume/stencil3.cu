#include "volume/stars.cuh"

namespace bench::volume_stencil3_workloads {
namespace {

template <class T, class F>
void stencil3(trial& t, volume_form const& how) {
  auto const in = random_volume<T>(t, how);
  around_voxel<T, F> const expected{in};
  auto const out = output_like(t, how, tabulated<T>(t, how, expected));
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const src = fw::sampler(in.view(), fw::border::clamp);
  t.time("furrow", [&, to = out.view()] { fw::stencil3<F::radius>(ex, src, to, F{}); });
  t.time("by hand", [&] { assign_by_hand(out, expected); });
}

template <class T, class F>
void add_cube(std::string const& points) {
  add("volume/stencil3/" + name_of<T>() + "/" + points, [](trial& t) { stencil3<T, F>(t, cube); });
}

void add_workloads() {
  add_cube<f32, star<1>>("7");
  add_cube<f32, block<1>>("27");
  add_cube<f32, star<2>>("13");
  add_cube<f32, star<4>>("25");
  add_cube<f32, block<2>>("125");
  add_cube<double, star<1>>("7");
  add_cube<u8, star<1>>("7");
  add_volume_sweep<f32>("stencil3", stencil3<f32, star<1>>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::volume_stencil3_workloads
