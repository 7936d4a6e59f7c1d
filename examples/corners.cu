// Finds Harris corners. Each line of the method is a lazy view, and one compaction computes them
// all.

#include <cstdint>
#include <filesystem>
#include <furrow/compact.cuh>
#include <furrow/filter.cuh>
#include <furrow/reduce.cuh>
#include <iostream>

#include "support/executor.hpp"
#include "support/png.hpp"

using u8 = std::uint8_t;

constexpr char const* usage = R"([IMAGE.png] [--threshold V] [--cpu | --gpu] [--out DIR]

  IMAGE.png       read as grey (default: a chessboard)
  --threshold V   the least response of a corner, in thousands (default: 20)
  --cpu, --gpu    where to run (default: on the GPU if there is one)
  --out DIR       where to write corners.png (default: out))";

/// The Sobel gradient, in grey levels per pixel, across the image or down it.
template <int Down, int Across>
struct slope {
  __host__ __device__ float operator()(fw::window<u8, 1> w) const {
    auto const rise = [&](int side) {
      return w(Down + side * Across, Across + side * Down) -
             w(side * Across - Down, side * Down - Across);
    };
    return static_cast<float>(rise(-1) + 2 * rise(0) + rise(1)) / 8;
  }
};

struct product {
  __host__ __device__ float operator()(float a, float b) const { return a * b; }
};

struct response {
  __host__ __device__ float operator()(float xx, float yy, float xy) const {
    return xx * yy - xy * xy - 0.04F * (xx + yy) * (xx + yy);
  }
};

/// A response that is the greatest of its 5x5 neighbours, and otherwise 0. Of equals, the first
/// wins.
struct peak {
  __host__ __device__ float operator()(fw::window<float, 2> w) const {
    bool wins = true;
    for (int k = 0; k < 25; ++k) {
      float const other = w(k / 5 - 2, k % 5 - 2);
      wins &= k < 12 ? w(0, 0) > other : w(0, 0) >= other;
    }
    return wins ? w(0, 0) : 0;
  }
};

struct above {
  float threshold;
  __host__ __device__ bool operator()(float score, fw::index2 /*at*/) const {
    return score > threshold;
  }
};

/// A stage that other pipelines can reuse. It takes and returns a view, lazy or not.
template <class Image>
auto harris_response(Image const& image) {
  auto const src = fw::sampler(image, fw::border::mirror);
  auto const x = fw::lazy::stencil<float, 1>(src, slope<0, 1>{});
  auto const y = fw::lazy::stencil<float, 1>(src, slope<1, 0>{});
  auto const mean_product = [](auto const& a, auto const& b) {
    auto const products = fw::lazy::transform<float>(fw::zip(a, b), product{});
    return fw::lazy::gaussian<float>(fw::sampler(products, fw::border::mirror), 0.75);
  };
  return fw::lazy::transform<float>(
      fw::zip(mean_product(x, x), mean_product(y, y), mean_product(x, y)), response{});
}

template <class Ex>
void find_corners(Ex ex, examples::grey_image const& picture, float threshold,
                  std::filesystem::path const& path) {
  auto const image = fw::upload(ex, picture.view());
  auto const peaks = fw::lazy::stencil<float, 2>(
      fw::sampler(harris_response(image), fw::border::constant), peak{});
  auto const [scores, places] =
      fw::compact(ex, fw::zip(peaks, fw::lazy::indices(image.shape())), above{threshold});

  auto shown = fw::make_array<examples::rgb>(fw::cpu{}, image.shape());
  fw::transform(fw::cpu{}, picture.view(), shown,
                [](u8 grey) { return examples::rgb{grey, grey, grey}; });
  auto const corners = fw::download(ex, places);
  for (fw::index2 const at : corners) {
    for (fw::index2 const step : fw::pattern::cross(3)) {
      fw::index2 const mark{at.row + step.row, at.col + step.col};
      if (mark.row >= 0 && mark.row < shown.rows() && mark.col >= 0 && mark.col < shown.cols()) {
        shown[mark] = {255, 0, 0};
      }
    }
  }
  examples::write_png(path, shown.view());
  std::cout << "corners: " << corners.size() << "\nsum of their scores: " << fw::sum(ex, scores)
            << "\npicture: " << path.string() << '\n';
}

examples::grey_image chessboard() {
  constexpr int side = 256;
  examples::grey_image image{{side, side}, {}};
  for (int i = 0; i < side * side; ++i) {
    image.pixels.push_back((i / side / 32 + i % side / 32) % 2 == 0 ? 200 : 40);
  }
  return image;
}

int main(int argc, char** argv) {
  return examples::run(argc, argv, usage, [](examples::options& given) {
    auto const threshold =
        1000 * static_cast<float>(given.integer("--threshold", 0, 1'000'000).value_or(20));
    std::filesystem::path const folder = given.text("--out").value_or("out");
    auto const wanted = examples::take_processor(given);
    auto const path = given.operand();
    given.finish();

    auto const picture = path ? examples::read_png(*path) : chessboard();
    examples::with_executor(
        wanted, [&](auto ex) { find_corners(ex, picture, threshold, folder / "corners.png"); });
  });
}
