// Stencils of a volume, as users write them. Results compare bit for bit.
#pragma once

#include <furrow/stencil.cuh>
#include <vector>

#include "support/volume.cuh"

namespace bench {

inline volume_form const cube{"", {512, 512, 512}};

inline std::vector<volume_form> volumes() {
  return {{"64x64x64", {64, 64, 64}},
          {"100x100x100", {100, 100, 100}},
          {"256x256x256", {256, 256, 256}},
          {"257x257x257", {257, 257, 257}},
          {"255x255x255_odd", {255, 255, 255}, 1},
          {"10000x28x28", {10000, 28, 28}},
          {"3x2048x2048", {3, 2048, 2048}},
          {"1024x1024x5", {1024, 1024, 5}}};
}

/// Adds run(t, form) as `sweep/family/T/form`. Volumes are named layers x rows x cols.
template <class T>
void add_volume_sweep(std::string const& family, void (*run)(trial&, volume_form const&)) {
  for (volume_form const& each : volumes()) {
    add("sweep/" + family + "/" + name_of<T>() + "/" + each.name, [=](trial& t) { run(t, each); });
  }
}

/// The centre and R voxels each way along the axes: 7 points for a radius of 1.
template <int R>
struct star {
  static constexpr int radius = R;

  template <class Window>
  __device__ auto operator()(Window w) const {
    auto total = +w(0, 0, 0);
#pragma unroll
    for (int i = 1; i <= R; ++i) {
      total += w(-i, 0, 0) + w(i, 0, 0) + w(0, -i, 0) + w(0, i, 0) + w(0, 0, -i) + w(0, 0, i);
    }
    return static_cast<decltype(w(0, 0, 0))>(total / 8);
  }
};

/// Every voxel of the window, each with a weight of its own: 27 points for a radius of 1.
template <int R>
struct block {
  static constexpr int radius = R;

  template <class Window>
  __device__ float operator()(Window w) const {
    constexpr int side = 2 * R + 1;
    float total = 0;
#pragma unroll
    for (int i = 0; i < side * side * side; ++i) {
      total = fmaf(static_cast<float>(i + 1) / 512,
                   w(i / side / side - R, i / side % side - R, i % side - R), total);
    }
    return total;
  }
};

}  // namespace bench
