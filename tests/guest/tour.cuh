// A user's code that calls the main families, and checks what comes back.
#pragma once

#include <cstdio>
#include <furrow/compact.cuh>
#include <furrow/device.cuh>
#include <furrow/stencil.cuh>
#include <stdexcept>
#include <string>

inline void expect(bool holds, char const* what) {
  if (!holds) throw std::runtime_error(std::string{"wrong result: "} + what);
}

#ifdef __CUDACC__
// Queues, for each row, how many of its first 64 pixels differ by one from the pixel on their left.
static __global__ void count_steps(fw::sampler<int> src, fw::appender<int> counts) {
  __shared__ fw::halo_tile<int, 1, 64, 1> tile;
  __shared__ int steps[64];
  fw::block const all;
  tile.load(src, {blockIdx.x, 0});
  fw::tabulate(all, steps,
               [&](int col) { return tile(0, col) - fw::window_at<1>(tile, 0, col)(0, -1); });
  auto const ones = fw::compact(all, steps, steps, fw::equals(1));
  fw::inclusive_scan(all, ones, ones, [](int a, int b) { return a + b; });
  int const count = fw::reduce(all, ones, 0, [](int a, int b) { return a < b ? b : a; });
  fw::appending(all, counts, [&](auto& queue) {
    if (fw::rank(all, true).place == 49) queue.push(count);
  });
}
#endif

/// Views, loops, compaction, stencils and a kernel, on an image whose pixels count up from 0.
template <class Ex>
void tour(Ex ex) {
  constexpr fw::index_t rows = 300;
  constexpr fw::index_t cols = 500;
  auto image = fw::make_array<int>(ex, {rows, cols});
  fw::tabulate(ex, image, [] __host__ __device__(fw::index_t row, fw::index_t col) {
    return row * cols + col;
  });
  expect(fw::download(ex, image.sub({2, 3, 1, 1}))(0, 0) == 2 * cols + 3, "tabulate");

  auto const odds = fw::download(ex, fw::compact(ex, image, fw::is_odd));
  expect(odds.size() == rows * cols / 2 && odds[odds.size() - 1] == rows * cols - 1, "compact");

  auto steps = fw::make_array<int>(ex, image.shape());
  fw::stencil<1>(ex, fw::sampler(image, fw::border::clamp), steps,
                 [] __host__ __device__(fw::window<int, 1> w) { return w(1, 0) - w(0, 0); });
  expect(fw::count(ex, steps, fw::equals(cols)) == (rows - 1) * cols, "stencil");

#ifdef __CUDACC__
  if constexpr (std::is_same_v<Ex, fw::gpu>) {
    auto counts = fw::make_array<int>(ex, rows);
    auto total = fw::make_array<fw::index_t>(ex, 1);
    fw::launch(ex, {.grid = rows, .block = 50}, count_steps, fw::sampler(image, fw::border::clamp),
               fw::appender(counts, total));
    expect(fw::count(ex, counts, fw::equals(63)) == rows, "a kernel of its own");
  }
#endif
}

/// Calls body(fw::cpu{}) or body(fw::gpu{}), as the only argument says. The whole of main().
template <class Body>
int run(int argc, char** argv, Body body) {
  std::string const name = argc == 2 ? argv[1] : "";
  if (name == "cpu") {
    body(fw::cpu{});
#ifdef __CUDACC__
  } else if (name == "gpu") {
    body(fw::gpu{});
#endif
  } else {
    throw std::invalid_argument("give cpu or gpu");
  }
  std::printf("furrow ran on the %s\n", name.c_str());
  return 0;
}
