// The steady temperature of a heated plate whose rim is kept at 0, by Jacobi iteration.

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <furrow/launch.cuh>
#include <furrow/reduce.cuh>
#include <furrow/stencil.cuh>
#include <iostream>
#include <numbers>

#include "support/executor.hpp"
#include "support/png.hpp"

constexpr char const* usage = R"([--size N] [--cpu | --gpu] [--out DIR]

  --size N       the plate has N x N points inside its rim (default: 63)
  --cpu, --gpu   where to run (default: on the GPU if there is one)
  --out DIR      where to write heat.png (default: out))";

/// A hill that is 1 in the middle of the plate and 0 on its rim. Averaging a point's four
/// neighbours only scales it, by cos(step), which makes the exact answer known.
struct hill {
  double step;
  double height = 1;

  __host__ __device__ double operator()(fw::index_t row, fw::index_t col) const {
    return height * std::sin(step * static_cast<double>(row + 1)) *
           std::sin(step * static_cast<double>(col + 1));
  }
};

template <class Space>
struct relax {
  fw::view2d<double const, Space> source;

  __host__ __device__ double operator()(fw::window<double, 1> t) const {
    return (t(-1, 0) + t(1, 0) + t(0, -1) + t(0, 1)) / 4 + source[t.index()];
  }
};

template <class Space>
struct relax_and_compare {
  relax<Space> step;

  __host__ __device__ double2 operator()(fw::window<double, 1> t) const {
    double const next = step(t);
    return {next, std::fabs(next - t(0, 0))};
  }
};

struct larger {
  __host__ __device__ double operator()(double x, double y) const { return std::fmax(x, y); }
};

template <class Ex>
void heat(Ex ex, fw::index_t size, std::filesystem::path const& path) {
  constexpr double tolerance = 1e-4;
  constexpr int steps_between_tests = 100;  // a test waits for the GPU, and a step does not
  double const step = std::numbers::pi / static_cast<double>(size + 1);
  double const damping = 1 - std::cos(step);  // the share of the error that a step removes

  auto source = fw::make_array<double>(ex, {size, size});
  fw::tabulate(ex, source, hill{step, damping});

  relax<typename Ex::space> const f{source.view()};
  auto const within_rim = [](auto const& plate) {
    return fw::sampler(plate, fw::border::constant);
  };

  auto now = fw::make_array<double>(ex, source.shape());
  auto before = fw::make_array<double>(ex, source.shape());
  auto change = fw::make_array<double>(ex, 1);
  std::int64_t steps = 0;
  for (bool settled = false; !settled; steps += steps_between_tests) {
    // Several steps in each pass over the plate, and then one that also finds its greatest change.
    fw::iterate<1>(ex, within_rim(now), before, steps_between_tests - 1, f);
    fw::stencil<1>(ex, within_rim(before), fw::zip(now, fw::reduced(change, 0.0, larger{})),
                   relax_and_compare<typename Ex::space>{f});
    settled = fw::download(ex, change)[0] < tolerance * damping;
  }

  auto const exact = fw::lazy::tabulate<double>(now.shape(), hill{step});
  double const error =
      fw::reduce(ex, fw::zip(now, exact), 0.0, larger{},
                 [] __host__ __device__(double x, double y) { return std::fabs(x - y); });
  examples::expect(error < tolerance, "the plate has its exact temperature");

  auto const picture =
      fw::download(ex, fw::lazy::transform<examples::rgb>(now, [] __host__ __device__(double t) {
                     auto const level = [t](int from) {
                       return fw::saturate<std::uint8_t>(255 * (3 * t - from));
                     };
                     return examples::rgb{level(0), level(1), level(2)};
                   }));
  examples::write_png(path, picture.view());
  std::cout << "steps: " << steps << "\npicture: " << path.string() << '\n';
}

int main(int argc, char** argv) {
  return examples::run(argc, argv, usage, [](examples::options& given) {
    auto const size = given.integer("--size", 1, 4096).value_or(63);
    std::filesystem::path const folder = given.text("--out").value_or("out");
    auto const wanted = examples::take_processor(given);
    given.finish();
    examples::with_executor(wanted, [&](auto ex) { heat(ex, size, folder / "heat.png"); });
  });
}
