// iterate3, beside a call for each step.
#include <utility>

#include "volume/stars.cuh"

namespace bench::volume_iterate3_workloads {
namespace {

template <class T, class F, int Steps>
void steps(trial& t, volume_form const& how) {
  static_assert(Steps % 2 == 0);
  auto const in = random_volume<T>(t, how);
  volume<T> const spare(t, how);
  volume<T> const expected(t, how);
  for (int step = 0; step < Steps; step += 2) {
    assign_by_hand(spare, around_voxel<T, F>{step == 0 ? in : expected});
    assign_by_hand(expected, around_voxel<T, F>{spare});
  }
  auto const to = output_like(t, how, expected).view();
  t.moves(Steps * 2 * in.bytes());

  fw::gpu const ex{stream()};
  auto const clamped = [](fw::view3d<T> voxels) { return fw::sampler(voxels, fw::border::clamp); };
  auto const src = clamped(in.view());
  auto const between = spare.view();
  t.time("furrow", [&] { fw::iterate3<1>(ex, src, to, Steps, F{}); });
  t.time("calls", [&] {
    for (int step = 0; step < Steps; step += 2) {
      fw::stencil3<1>(ex, step == 0 ? src : clamped(to), between, F{});
      fw::stencil3<1>(ex, clamped(between), to, F{});
    }
  });
}

void add_workloads() {
  add("volume/iterate3/f32/7/48", [](trial& t) { steps<f32, star<1>, 48>(t, cube); });
  add("volume/iterate3/f32/27/12", [](trial& t) { steps<f32, block<1>, 12>(t, cube); });
  add("volume/iterate3/f64/7/12", [](trial& t) { steps<double, star<1>, 12>(t, cube); });
  add("sweep/iterate3/f32/511x511x511_odd",
      [](trial& t) { steps<f32, star<1>, 12>(t, {"", {511, 511, 511}, 1}); });
  add_volume_sweep<f32>("iterate3", steps<f32, star<1>, 12>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::volume_iterate3_workloads
