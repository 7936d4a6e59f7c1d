// Builds a Laplacian pyramid, draws its levels side by side, and puts the image together again.

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <furrow/compact.cuh>
#include <furrow/filter.cuh>
#include <iostream>
#include <vector>

#include "support/executor.hpp"
#include "support/png.hpp"

using u8 = std::uint8_t;

constexpr char const* usage = R"([IMAGE.png] [--levels N] [--cpu | --gpu] [--out DIR]

  IMAGE.png       read as grey (default: rings)
  --levels N      how often to halve it (default: 4)
  --cpu, --gpu    where to run (default: on the GPU if there is one)
  --out DIR       where to write pyramid.png (default: out))";

/// Interpolates an image whose pixels are repeated twice: linearly, between those at even
/// positions.
struct between {
  __host__ __device__ float operator()(fw::window<float, 1> w) const {
    auto const along = [&](int row) {
      return w.index().col % 2 == 0 ? w(row, 0) : (w(row, 0) + w(row, 1)) / 2;
    };
    return w.index().row % 2 == 0 ? along(0) : (along(0) + along(1)) / 2;
  }
};

/// a + factor * b
struct add_times {
  float factor;
  __host__ __device__ float operator()(float a, float b) const { return a + factor * b; }
};

struct differs {
  __host__ __device__ bool operator()(float a, u8 b) const {
    return std::fabs(a - static_cast<float>(b)) > 0.01F;
  }
};

struct as_float {
  __host__ __device__ float operator()(u8 grey) const { return grey; }
};

/// `coarse` at twice its size, cut to `shape`, which may be odd.
template <class Half>
auto enlarged(Half const& coarse, fw::shape2 shape) {
  auto const large = fw::lazy::repeat(coarse, {2, 2}).sub({0, 0, shape.rows, shape.cols});
  return fw::lazy::stencil<float, 1>(fw::sampler(large, fw::border::clamp), between{});
}

template <class Ex>
void draw_pyramid(Ex ex, examples::grey_image const& picture, int count,
                  std::filesystem::path const& path) {
  auto const image = fw::upload(ex, picture.view());
  std::vector<fw::array2d<float, typename Ex::space>> levels;
  levels.push_back(fw::make_array<float>(ex, image.shape()));
  fw::transform(ex, image, levels[0], as_float{});

  // Each level keeps what the next, at half its size, has lost.
  for (int level = 0; level < count; ++level) {
    auto& fine = levels.back();
    auto const every_second = fw::sampler(fine, fw::border::mirror).every({2, 2});
    auto coarse = fw::make_array<float>(ex, every_second.shape());
    fw::gaussian(ex, every_second, coarse, 1.0);
    fw::transform(ex, fw::zip(fine, enlarged(coarse, fine.shape())), fine, add_times{-1});
    levels.push_back(std::move(coarse));
  }

  fw::index_t width = 0;
  for (auto const& level : levels) width += level.cols();
  auto shown = fw::make_array<u8>(fw::cpu{}, {image.rows(), width});
  fw::index_t left = 0;
  for (auto const& level : levels) {
    bool const is_detail = &level != &levels.back();
    fw::transform(
        fw::cpu{}, fw::download(ex, level), shown.sub({0, left, level.rows(), level.cols()}),
        [&](float value) { return fw::saturate<u8>(is_detail ? 128 + 4 * value : value); });
    left += level.cols();
  }
  examples::write_png(path, shown.view());

  for (; levels.size() > 1; levels.pop_back()) {
    auto& fine = levels[levels.size() - 2];
    fw::transform(ex, fw::zip(fine, enlarged(levels.back(), fine.shape())), fine, add_times{1});
  }
  examples::expect(fw::count(ex, fw::zip(levels[0], image), differs{}) == 0,
                   "the levels add up to the image");
  std::cout << "picture: " << path.string() << '\n';
}

examples::grey_image rings() {
  constexpr int side = 255;
  examples::grey_image image{{side, side}, {}};
  for (int i = 0; i < side * side; ++i) {
    int const y = i / side - side / 2;
    int const x = i % side - side / 2;
    image.pixels.push_back(fw::saturate<u8>(128 + 100 * std::cos((y * y + x * x) / 200.0)));
  }
  return image;
}

int main(int argc, char** argv) {
  return examples::run(argc, argv, usage, [](examples::options& given) {
    auto const levels = static_cast<int>(given.integer("--levels", 1, 30).value_or(4));
    std::filesystem::path const folder = given.text("--out").value_or("out");
    auto const wanted = examples::take_processor(given);
    auto const path = given.operand();
    given.finish();

    auto const picture = path ? examples::read_png(*path) : rings();
    examples::with_executor(
        wanted, [&](auto ex) { draw_pyramid(ex, picture, levels, folder / "pyramid.png"); });
  });
}
