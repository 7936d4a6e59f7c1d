// Sound in a cube whose opposite faces meet. It starts as a few standing waves, so the exact
// solution is known at every time.

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <furrow/array.cuh>
#include <furrow/reduce.cuh>
#include <furrow/stencil.cuh>
#include <iostream>
#include <numbers>

#include "support/executor.hpp"
#include "support/png.hpp"

constexpr char const* usage = R"([--size N] [--steps N] [--cpu | --gpu] [--out DIR]

  --size N       the cube has N x N x N cells, from 32 up (default: 128)
  --steps N      how long the waves run (default: 100)
  --cpu, --gpu   where to run (default: on the GPU if there is one)
  --out DIR      where to write wave3d.png, the middle layer (default: out))";

constexpr double pi = std::numbers::pi;
constexpr float speed = 0.5F;  // in cells a step; stable up to 1 / sqrt(3)
constexpr int waves = 3;

/// The pressure at a time. Wave n has 1, n and n + 1 periods along the three axes.
struct exact {
  double size;
  double time;

  __host__ __device__ static double frequency(int n, double size) {
    return 2 * pi * speed * std::sqrt(1.0 + n * n + (n + 1) * (n + 1)) / size;
  }

  __host__ __device__ float operator()(fw::index_t layer, fw::index_t row, fw::index_t col) const {
    auto const along = [this](fw::index_t periods) {
      return std::cos(2 * pi * static_cast<double>(periods) / size);
    };
    double sum = 0;
    for (int n = 1; n <= waves; ++n) {
      sum += along(layer) * along(n * row) * along((n + 1) * col) *
             std::cos(frequency(n, size) * time);
    }
    return static_cast<float>(sum / waves);
  }
};

struct two_times {
  float now;
  float before;
};

struct leapfrog {
  __host__ __device__ two_times operator()(fw::window3<float, 1> now,
                                           fw::window3<float, 1> before) const {
    float const around =
        now(-1, 0, 0) + now(1, 0, 0) + now(0, -1, 0) + now(0, 1, 0) + now(0, 0, -1) + now(0, 0, 1);
    float const laplacian = around - 6 * now(0, 0, 0);
    return {2 * now(0, 0, 0) - before(0, 0, 0) + speed * speed * laplacian, now(0, 0, 0)};
  }
};

struct distance {
  __host__ __device__ float operator()(float a, float b) const {
    return std::isnan(a) ? INFINITY : std::abs(a - b);
  }
};

struct larger {
  __host__ __device__ float operator()(float a, float b) const { return a < b ? b : a; }
};

/// Red where the air is dense, and blue where it is thin.
struct shade {
  __host__ __device__ examples::rgb operator()(float pressure) const {
    auto const level = [](float fade) { return fw::saturate<std::uint8_t>(255 - 400 * fade); };
    return {level(-pressure), level(std::abs(pressure)), level(pressure)};
  }
};

template <class Ex>
void sound(Ex ex, fw::index_t size, std::int64_t steps, std::filesystem::path const& path) {
  auto const cells = static_cast<double>(size);
  auto now = fw::make_array<float>(ex, {size, size, size}, fw::uninitialized);
  auto before = fw::make_array<float>(ex, now.shape(), fw::uninitialized);
  fw::tabulate(ex, now, exact{cells, 0});
  fw::tabulate(ex, before, exact{cells, -1});

  auto const both = fw::zip(now, before);
  fw::iterate3<1>(ex, fw::sampler(both, fw::border::wrap), both, steps, leapfrog{});

  auto const time = static_cast<double>(steps);
  auto const truth = fw::lazy::tabulate<float>(now.shape(), exact{cells, time});
  float const error = fw::reduce(ex, fw::zip(now, truth), 0.0F, larger{}, distance{});
  // On a grid, a wave of k radians a cell lags by less than k * k / 24 of its phase.
  double const k = 2 * pi * (waves + 1) / cells;
  double const bound = time * (exact::frequency(waves, cells) * k * k / 24 + 1e-6);
  std::cout << "steps: " << steps << "\nerror: " << error << "\nbound: " << bound << '\n';
  examples::expect(error <= bound + 1e-6, "it follows the exact solution");

  auto const picture =
      fw::download(ex, fw::lazy::transform<examples::rgb>(now.layer(size / 2), shade{}));
  examples::write_png(path, picture.view());
  std::cout << "picture: " << path.string() << '\n';
}

int main(int argc, char** argv) {
  return examples::run(argc, argv, usage, [](examples::options& given) {
    auto const size = given.integer("--size", 32, 4096).value_or(128);
    auto const steps = given.integer("--steps", 0, 1'000'000).value_or(100);
    std::filesystem::path const folder = given.text("--out").value_or("out");
    auto const wanted = examples::take_processor(given);
    given.finish();
    examples::with_executor(wanted,
                            [&](auto ex) { sound(ex, size, steps, folder / "wave3d.png"); });
  });
}
