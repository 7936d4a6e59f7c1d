// Finds edges: a blur, the Sobel gradient and the list of steep pixels, from one read of the image.
// With --low, Canny's hysteresis then follows each edge through its fainter parts.

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <furrow/compact.cuh>
#include <furrow/label.cuh>
#include <furrow/reduce.cuh>
#include <furrow/stencil.cuh>
#include <iostream>
#include <vector>

#include "support/executor.hpp"
#include "support/png.hpp"

using u8 = std::uint8_t;

constexpr char const* usage = R"([IMAGE.png] [--threshold V] [--low V] [--cpu | --gpu] [--out DIR]

  IMAGE.png       read as grey (default: a bright disc)
  --threshold V   the least length of an edge's Sobel gradient (default: 150)
  --low V         also take gradients from V on that are connected to those
  --cpu, --gpu    where to run (default: on the GPU if there is one)
  --out DIR       where to write edges.png (default: out))";

/// The binomial weights 1 4 6 4 1, down and across: a Gaussian of sigma 1.
struct blur {
  __host__ __device__ float operator()(fw::window<u8, 2> w) const {
    auto const column = [&](int x) {
      return w(-2, x) + 4 * w(-1, x) + 6 * w(0, x) + 4 * w(1, x) + w(2, x);
    };
    int const sum = column(-2) + 4 * column(-1) + 6 * column(0) + 4 * column(1) + column(2);
    return static_cast<float>((sum + 128) >> 8);
  }
};

/// The square of the Sobel gradient's length.
struct sobel {
  __host__ __device__ float operator()(fw::window<float, 1> w) const {
    float const down = w(1, -1) + 2 * w(1, 0) + w(1, 1) - w(-1, -1) - 2 * w(-1, 0) - w(-1, 1);
    float const across = w(-1, 1) + 2 * w(0, 1) + w(1, 1) - w(-1, -1) - 2 * w(0, -1) - w(1, -1);
    return down * down + across * across;
  }
};

struct steep {
  float threshold;
  __host__ __device__ bool operator()(float slope) const { return slope >= threshold * threshold; }
};

template <class Space>
struct label_at {
  fw::view2d<int const, Space> labels;
  __host__ __device__ int operator()(fw::index2 at) const { return labels[at]; }
};

template <class Space>
struct has_seeds {
  fw::view1d<fw::index_t const, Space> seeds;  // of each label
  __host__ __device__ bool operator()(int label) const { return seeds[label] != 0; }
};

/// The pixels of those blobs of `faint` that hold one of the `seeds`.
template <class Ex, class Mask, class Seeds>
auto hysteresis(Ex ex, Mask const& faint, Seeds const& seeds) {
  using space = typename Ex::space;
  auto labels = fw::make_array<int>(ex, faint.shape());
  fw::index_t const blobs = fw::label(ex, faint, labels, fw::connectivity::eight);
  auto counts = fw::make_array<fw::index_t>(ex, blobs + 1);
  fw::histogram(ex, fw::lazy::transform<int>(seeds, label_at<space>{labels.view()}), counts);
  return fw::where<fw::index2>(ex, labels, has_seeds<space>{counts.view()});
}

examples::grey_image bright_disc() {
  constexpr int side = 256;
  examples::grey_image image{{side, side}, {}};
  for (int i = 0; i < side * side; ++i) {
    int const y = i / side - side / 2;
    int const x = i % side - side / 2;
    image.pixels.push_back(y * y + x * x <= 80 * 80 ? 200 : 40);
  }
  return image;
}

void check_edges(fw::view2d<float const, fw::host> smooth,
                 fw::view1d<fw::index2 const, fw::host> found, steep test) {
  auto const image = fw::sampler(smooth, fw::border::clamp);
  std::vector<fw::index2> expected;
  for (fw::index_t row = 0; row < smooth.rows(); ++row) {
    for (fw::index_t col = 0; col < smooth.cols(); ++col) {
      float down = 0;
      float across = 0;
      for (int i = -1; i <= 1; ++i) {
        float const weight = i == 0 ? 2 : 1;
        down += weight * (image(row + 1, col + i) - image(row - 1, col + i));
        across += weight * (image(row + i, col + 1) - image(row + i, col - 1));
      }
      if (test(down * down + across * across)) expected.emplace_back(row, col);
    }
  }
  examples::expect(std::ranges::equal(found, expected), "the edges are those of a plain loop");
}

template <class Ex>
void find_edges(Ex ex, examples::grey_image const& picture, steep test, steep low,
                std::filesystem::path const& path) {
  auto const image = fw::upload(ex, picture.view());

  // Neither is stored: `where` computes both as it reads the image.
  auto const smooth = fw::lazy::stencil<float, 2>(fw::sampler(image, fw::border::mirror), blur{});
  auto const slope = fw::lazy::stencil<float, 1>(fw::sampler(smooth, fw::border::clamp), sobel{});
  auto const strong = fw::where<fw::index2>(ex, slope, test);

  auto edges = fw::download(ex, strong);
  auto const blurred = fw::download(ex, smooth);
  check_edges(blurred.view(), edges.view(), test);
  if (low.threshold < test.threshold) {
    edges = fw::download(ex, hysteresis(ex, fw::lazy::transform<bool>(slope, low), strong));
  }

  auto shown = fw::make_array<u8>(fw::cpu{}, image.shape());
  fw::transform(fw::cpu{}, blurred, shown, [](float pixel) { return static_cast<u8>(pixel / 2); });
  for (fw::index2 const at : edges) shown[at] = 255;
  examples::write_png(path, shown.view());
  std::cout << "edge pixels: " << edges.size() << "\npicture: " << path.string() << '\n';
}

int main(int argc, char** argv) {
  return examples::run(argc, argv, usage, [](examples::options& given) {
    auto const threshold = given.integer("--threshold", 0, 2000).value_or(150);
    steep const test{static_cast<float>(threshold)};
    steep const low{static_cast<float>(given.integer("--low", 0, threshold).value_or(threshold))};
    std::filesystem::path const folder = given.text("--out").value_or("out");
    auto const wanted = examples::take_processor(given);
    auto const path = given.operand();
    given.finish();

    auto const picture = path ? examples::read_png(*path) : bright_disc();
    examples::with_executor(
        wanted, [&](auto ex) { find_edges(ex, picture, test, low, folder / "edges.png"); });
  });
}
