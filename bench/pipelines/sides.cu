// Square windows from 3x3 up, in search of a side at which the time jumps.
#include "pipelines/ways.cuh"

namespace bench::pipelines_sides_workloads {
namespace {

/// A lambda of weights, beside `correlate` with the same weights.
template <int R>
void weights(trial& t) {
  constexpr int side = 2 * R + 1;
  auto const in = random_input<f32>(t, square);
  auto const out = checked_output<f32>(t, square, [=] __device__(index_t row, index_t col) {
    return weighed<R>{}(reference::around(in, row, col));
  });
  t.moves(in.bytes() + out.bytes());
  std::vector<f32> all(std::size_t{side} * side);
  for (int k = 0; f32& each : all) {
    each = weighed<R>::weight(k / side - R, k % side - R);
    ++k;
  }

  fw::gpu const ex{stream()};
  auto const src = clamped(image_of(in));
  auto const to = image_of(out);
  t.time("furrow", [&] { fw::stencil<R>(ex, src, to, weighed<R>{}); });
  t.time_unverified("correlate", [&] {
    fw::correlate(ex, src, to, fw::view2d<f32 const, fw::host>{all.data(), {side, side}});
  });
}

/// Row by row, so that the compiler can share each row's result among neighbouring pixels.
template <class T, int R, bool IsMean>
struct over_box {
  template <class Window>
  __device__ T operator()(Window w) const {
    auto const line = [](auto at) {
      auto all = +at(-R);
#pragma unroll
      for (int k = 1 - R; k <= R; ++k) all = IsMean ? all + at(k) : min(all, +at(k));
      return all;
    };
    auto const all = line([&](int r) { return line([&](int c) { return w(r, c); }); });
    constexpr int area = IsMean ? (2 * R + 1) * (2 * R + 1) : 1;
    return static_cast<T>((all + (std::is_integral_v<T> ? area / 2 : 0)) / area);
  }
};

/// A filter, beside the same as a lambda.
template <class T, int R, bool IsMean>
void box(trial& t) {
  over_box<T, R, IsMean> const f;
  auto const in = random_input<T>(t, square);
  auto const out = checked_output<T>(t, square, [=] __device__(index_t row, index_t col) {
    return f(reference::around(in, row, col));
  });
  t.moves(in.bytes() + out.bytes());
  fw::gpu const ex{stream()};
  auto const src = clamped(image_of(in));
  auto const to = image_of(out);
  t.time("furrow", [&] {
    if constexpr (IsMean) {
      fw::box_mean(ex, src, to, {2 * R + 1, 2 * R + 1});
    } else {
      fw::erode(ex, src, to, fw::footprint::box(R));
    }
  });
  t.time("lambda", [&] { fw::stencil<R>(ex, src, to, f); });
}

template <int... Less>
void add_sides(std::string const& name, std::integer_sequence<int, Less...> /*radii*/, auto run) {
  (add("side/" + name + "/" + std::to_string(2 * Less + 3),
       run(std::integral_constant<int, Less + 1>{})),
   ...);
}

void add_workloads() {
  constexpr std::make_integer_sequence<int, 7> to_15;
  add_sides("weights/f32", std::make_integer_sequence<int, 10>{},
            [](auto r) { return weights<r>; });
  add_sides("box_mean/u8", to_15, [](auto r) { return box<u8, r, true>; });
  add_sides("box_mean/f32", to_15, [](auto r) { return box<f32, r, true>; });
  add_sides("erode/u8", to_15, [](auto r) { return box<u8, r, false>; });
  add_sides("erode/f32", to_15, [](auto r) { return box<f32, r, false>; });
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::pipelines_sides_workloads
