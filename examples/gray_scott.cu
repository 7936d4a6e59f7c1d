// Gray and Scott's reaction: two substances on a torus, of which one feeds on the other and grows
// into a maze.

#include <cstdint>
#include <filesystem>
#include <furrow/compact.cuh>
#include <furrow/stencil.cuh>
#include <iostream>

#include "support/executor.hpp"
#include "support/png.hpp"

constexpr char const* usage = R"([--size N] [--steps N] [--cpu | --gpu] [--out DIR]

  --size N       the torus has N x N cells (default: 256)
  --steps N      how long the reaction runs (default: 6000)
  --cpu, --gpu   where to run (default: on the GPU if there is one)
  --out DIR      where to write gray_scott.png (default: out))";

struct mixture {
  float u;
  float v;
};

/// All u, but for a drop of v in every 64 x 64 cells, each of a shape of its own.
struct drops {
  __host__ __device__ mixture operator()(fw::index_t row, fw::index_t col) const {
    fw::index_t const which = row / 64 * 5 + col / 64 * 3;
    bool const inside = row % 64 < 8 + which % 7 * 3 && col % 64 < 8 + which % 4 * 5;
    return inside ? mixture{0.5F, 0.25F} : mixture{1, 0};
  }
};

struct react {
  float feed = 0.037F;
  float kill = 0.06F;

  __host__ __device__ static float laplacian(fw::window<float, 1> w) {
    return w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1) - 4 * w(0, 0);
  }

  __host__ __device__ mixture operator()(fw::window<float, 1> u, fw::window<float, 1> v) const {
    float const eaten = u(0, 0) * v(0, 0) * v(0, 0);
    return {u(0, 0) + 0.16F * laplacian(u) - eaten + feed * (1 - u(0, 0)),
            v(0, 0) + 0.08F * laplacian(v) + eaten - (feed + kill) * v(0, 0)};
  }
};

struct is_impossible {
  __host__ __device__ bool operator()(float u, float v) const {
    bool const are_shares = u >= 0 && u <= 1 && v >= 0 && v <= 1;
    return !are_shares;
  }
};

struct shade {
  __host__ __device__ examples::rgb operator()(float v) const {
    auto const level = [v](float dark, float gain) {
      return fw::saturate<std::uint8_t>(dark + gain * v);
    };
    return {level(10, 640), level(25, 520), level(60, 220)};
  }
};

template <class Ex>
void grow(Ex ex, fw::index_t size, std::int64_t steps, std::filesystem::path const& path) {
  auto u = fw::make_array<float>(ex, {size, size}, fw::uninitialized);
  auto v = fw::make_array<float>(ex, u.shape(), fw::uninitialized);
  auto const both = fw::zip(u, v);
  fw::tabulate(ex, both, drops{});

  fw::iterate<1>(ex, fw::sampler(both, fw::border::wrap), both, steps, react{});
  examples::expect(fw::count(ex, both, is_impossible{}) == 0, "both stay between 0 and 1");

  auto const picture = fw::download(ex, fw::lazy::transform<examples::rgb>(v, shade{}));
  examples::write_png(path, picture.view());
  std::cout << "steps: " << steps << "\npicture: " << path.string() << '\n';
}

int main(int argc, char** argv) {
  return examples::run(argc, argv, usage, [](examples::options& given) {
    auto const size = given.integer("--size", 1, 32768).value_or(256);
    auto const steps = given.integer("--steps", 0, 1'000'000'000).value_or(6000);
    std::filesystem::path const folder = given.text("--out").value_or("out");
    auto const wanted = examples::take_processor(given);
    given.finish();
    examples::with_executor(wanted,
                            [&](auto ex) { grow(ex, size, steps, folder / "gray_scott.png"); });
  });
}
