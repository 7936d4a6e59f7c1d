#include <furrow/compact.cuh>
#include <furrow/stencil.cuh>

fw::array1d<fw::index2> edges(fw::view2d<float const> image) {
  auto const soft = fw::lazy::stencil<float, 1>(
      fw::sampler(image, fw::border::mirror), [] __device__(fw::window<float, 1> w) {
        auto const column = [&](int x) { return w(-1, x) + 2 * w(0, x) + w(1, x); };
        return (column(-1) + 2 * column(0) + column(1)) / 16;
      });
  auto const slope = fw::lazy::stencil<float, 1>(
      fw::sampler(soft, fw::border::clamp), [] __device__(fw::window<float, 1> w) {
        float const across = w(-1, 1) + 2 * w(0, 1) + w(1, 1) - w(-1, -1) - 2 * w(0, -1) - w(1, -1);
        float const down = w(1, -1) + 2 * w(1, 0) + w(1, 1) - w(-1, -1) - 2 * w(-1, 0) - w(-1, 1);
        return across * across + down * down;
      });
  return fw::where<fw::index2>(fw::gpu{}, slope, [] __device__(float x) { return x > 1; });
}
