// Prepares a colour picture for a neural network: shrinks it by area, rotates it, and turns its
// interleaved bytes (HWC) into a plane of floats for each channel (CHW), all in one pass.

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <furrow/stencil.cuh>
#include <iostream>
#include <numbers>

#include "support/executor.hpp"
#include "support/png.hpp"

using namespace fw::channelwise;

constexpr char const* usage =
    R"([IMAGE.png] [--shrink N] [--angle DEGREES] [--cpu | --gpu] [--out DIR]

  IMAGE.png         read as colour (default: a test card)
  --shrink N        the side of the squares of pixels that become one (default: 2)
  --angle DEGREES   counter-clockwise, about the centre (default: 20)
  --cpu, --gpu      where to run (default: on the GPU if there is one)
  --out DIR         where to write resample.png (default: out))";

/// The mean of a square of pixels, from 0 to 1. The border fills up the last squares.
template <class Sampler>
struct area_mean {
  Sampler image;
  int side;

  __host__ __device__ float3 operator()(fw::index_t row, fw::index_t col) const {
    float3 sum{};
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x)
        sum += fw::saturate<float3>(image(row * side + y, col * side + x));
    }
    return sum / (255 * side * side);
  }
};

template <class Sampler>
struct rotated {
  Sampler image;
  float cos;
  float sin;

  __host__ __device__ float3 operator()(fw::index_t row, fw::index_t col) const {
    float const middle_y = static_cast<float>(image.shape().rows - 1) / 2;
    float const middle_x = static_cast<float>(image.shape().cols - 1) / 2;
    float const y = static_cast<float>(row) - middle_y;
    float const x = static_cast<float>(col) - middle_x;
    return image.linear(middle_y + cos * y + sin * x, middle_x + cos * x - sin * y);
  }
};

examples::colour_image test_card() {
  examples::colour_image card{{360, 480}, {}};
  for (int i = 0; i < 360 * 480; ++i) {
    int const y = i / 480;
    int const x = i % 480;
    auto const [red, green, blue] =
        fw::saturate<uchar3>(int3{x / 2, y / 2, (y / 60 + x / 60) % 2 * 255});
    card.pixels.push_back({red, green, blue});
  }
  return card;
}

template <class Ex>
void resample(Ex ex, examples::colour_image const& picture, int side, double angle,
              std::filesystem::path const& path) {
  auto const* const bytes = reinterpret_cast<uchar3 const*>(picture.pixels.data());
  auto const image = fw::upload(ex, fw::view2d<uchar3 const, fw::host>{bytes, picture.shape});
  fw::shape2 const shape{(image.rows() + side - 1) / side, (image.cols() + side - 1) / side};
  auto planes = fw::make_array<float>(ex, {3, shape.rows, shape.cols});

  // The shrunken image is never stored: `linear` computes the four pixels that it needs.
  auto const whole = fw::sampler(image, fw::border::clamp);
  auto const shrunk = fw::lazy::tabulate<float3>(shape, area_mean<decltype(whole)>{whole, side});
  auto const on_black = fw::sampler(shrunk, fw::border::constant);
  fw::tabulate(ex, fw::zip(planes.layer(0), planes.layer(1), planes.layer(2)),
               rotated<decltype(on_black)>{on_black, static_cast<float>(std::cos(angle)),
                                           static_cast<float>(std::sin(angle))});

  auto const result = fw::download(ex, planes);
  auto shown = fw::make_array<examples::rgb>(fw::cpu{}, shape);
  fw::transform(fw::cpu{}, fw::zip(result.layer(0), result.layer(1), result.layer(2)), shown,
                [](float red, float green, float blue) {
                  auto const pixel = fw::saturate<uchar3>(255 * float3{red, green, blue});
                  return examples::rgb{pixel.x, pixel.y, pixel.z};
                });
  examples::write_png(path, shown.view());
  std::cout << "tensor: 3 x " << shape.rows << " x " << shape.cols << "\npicture: " << path.string()
            << '\n';
}

int main(int argc, char** argv) {
  return examples::run(argc, argv, usage, [](examples::options& given) {
    auto const side = static_cast<int>(given.integer("--shrink", 1, 256).value_or(2));
    auto const degrees = static_cast<double>(given.integer("--angle", -360, 360).value_or(20));
    std::filesystem::path const folder = given.text("--out").value_or("out");
    auto const wanted = examples::take_processor(given);
    auto const path = given.operand();
    given.finish();

    auto const picture = path ? examples::read_colour_png(*path) : test_card();
    examples::with_executor(wanted, [&](auto ex) {
      resample(ex, picture, side, degrees * std::numbers::pi / 180, folder / "resample.png");
    });
  });
}
