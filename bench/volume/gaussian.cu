// A Gaussian of sigma 1 along all three axes, beside three passes written by hand.
#include <cmath>
#include <furrow/filter.cuh>

#include "support/volume.cuh"

namespace bench::volume_gaussian_workloads {
namespace {

/// Along one axis, adding in the order in which furrow does.
template <int Layer, int Row, int Col>
struct along {
  float weights[9] = {};

  along() {
    double total = 0;
    for (int i = -4; i <= 4; ++i) total += std::exp(-0.5 * i * i);
    for (int i = -4; i <= 4; ++i)
      weights[i + 4] = static_cast<float>(std::exp(-0.5 * i * i) / total);
  }

  __device__ float operator()(clamped_voxels<f32> const& w) const {
    float total = 0;
#pragma unroll
    for (int i = -4; i <= 4; ++i)
      total = fmaf(weights[i + 4], w(Layer * i, Row * i, Col * i), total);
    return total;
  }
};

void gaussian(trial& t) {
  volume_form const how{"", {512, 512, 512}};
  auto const in = random_volume<f32>(t, how);
  volume<f32> const between(t, how);
  auto const by_hand = [&](volume<f32> const& to) {
    assign_by_hand(to, around_voxel<f32, along<0, 0, 1>>{in});
    assign_by_hand(between, around_voxel<f32, along<0, 1, 0>>{to});
    assign_by_hand(to, around_voxel<f32, along<1, 0, 0>>{between});
  };
  volume<f32> const expected(t, how);
  by_hand(expected);
  auto const out = output_like(t, how, expected);
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const src = fw::sampler(in.view(), fw::border::clamp);
  t.time("furrow", [&, to = out.view()] {
    fw::gaussian(ex, src, to, fw::sigmas{.layer = 1, .row = 1, .col = 1});
  });
  t.time("by hand", [&] { by_hand(out); });
}

void add_workloads() { add("volume/gaussian/f32", gaussian); }

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::volume_gaussian_workloads
