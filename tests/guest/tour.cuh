// A user's code that calls the main families, and checks what comes back.
#pragma once

#include <cstdio>
#include <furrow/compact.cuh>
#include <furrow/stencil.cuh>
#include <stdexcept>
#include <string>

inline void expect(bool holds, char const* what) {
  if (!holds) throw std::runtime_error(std::string{"wrong result: "} + what);
}

/// Views, loops, compaction and stencils, on an image whose pixels count up from 0.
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
