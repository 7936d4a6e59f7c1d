// The stencils that are chained, as users write them, and their results by plain kernels. None has
// a product that could be fused with a sum in two ways, so results compare bit for bit.
#pragma once

#include <furrow/stencil.cuh>
#include <type_traits>
#include <utility>

#include "support/clamped_around.cuh"
#include "sweep/shapes.cuh"

namespace bench {

inline form const square{"", {8192, 8192}};
inline form const large_square{"", {16384, 16384}};

template <class T>
auto image_of(plane<T> pixels) {
  return view_of<layout::pitched>(pixels);
}

template <class Image>
auto clamped(Image const& image) {
  return fw::sampler(image, fw::border::clamp);
}

struct jacobi {
  template <class Window>
  __device__ auto operator()(Window w) const {
    return (w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1)) / 4;
  }
};

struct laplacian {
  template <class Window>
  __device__ auto operator()(Window w) const {
    return w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1) - 4 * w(0, 0);
  }
};

struct blur {
  template <class Window>
  __device__ auto operator()(Window w) const {
    auto const column = [&](int x) { return w(-1, x) + 2 * w(0, x) + w(1, x); };
    return static_cast<decltype(w(0, 0))>((column(-1) + 2 * column(0) + column(1)) / 16);
  }
};

/// Whether the Sobel gradient is longer than Least.
template <int Least>
struct steep {
  template <class Window>
  __device__ u8 operator()(Window w) const {
    auto const column = [&](int x) { return w(-1, x) + 2 * w(0, x) + w(1, x); };
    auto const fall = [&](int x) { return w(1, x) - w(-1, x); };
    auto const across = column(1) - column(-1);
    auto const down = fall(-1) + 2 * fall(0) + fall(1);
    if constexpr (std::is_integral_v<decltype(down)>) {
      return across * across + down * down > Least * Least;
    } else {
      return fmaf(across, across, down * down) > Least * Least;
    }
  }
};

/// Conway's game, on cells of 0 or 1.
struct life {
  template <class Window>
  __device__ u8 operator()(Window w) const {
    auto const column = [&](int x) { return w(-1, x) + w(0, x) + w(1, x); };
    return ((column(-1) + column(0) + column(1) - w(0, 0)) | w(0, 0)) == 3;
  }
};

struct gray_scott {
  template <class Window>
  __device__ float2 operator()(Window u, Window v) const {
    float const reaction = __fmul_rn(u(0, 0) * v(0, 0), v(0, 0));
    return {fmaf(0.16F, laplacian{}(u), fmaf(0.965F, u(0, 0), 0.035F - reaction)),
            fmaf(0.08F, laplacian{}(v), fmaf(0.905F, v(0, 0), reaction))};
  }
};

/// Random pixels; for `life`, random cells.
template <class T, class F>
plane<T> input_for(trial& t, form const& how) {
  auto const in = random_input<T>(t, how);
  if constexpr (std::is_same_v<F, life>) {
    reference::for_each(in.size(),
                        [=] __device__(index_t i) { in(i / in.cols, i % in.cols) &= 1; });
  }
  return in;
}

namespace reference {

template <class T>
__device__ clamped_around<T> around(plane<T> image, index_t row, index_t col) {
  return {image, static_cast<int>(row), static_cast<int>(col)};
}

template <class F, class T, class Out>
void stencil(plane<T> in, plane<Out> out) {
  assign(out, [=] __device__(index_t row, index_t col) { return F{}(around(in, row, col)); });
}

/// A new plane of `in` after one step of F or more.
template <class F, class T>
plane<T> stepped(trial& t, form const& how, plane<T> in, int steps) {
  plane<T> const spare[] = {place<T>(t, how), place<T>(t, how)};
  for (int step = 0; step < steps; ++step) {
    stencil<F>(std::exchange(in, spare[step % 2]), spare[step % 2]);
  }
  return in;
}

}  // namespace reference
}  // namespace bench
