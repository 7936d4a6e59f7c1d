// Windows far wider than their image, and pixels near the limits of their type.
#include <cmath>
#include <limits>

#include "filter/compiled.hpp"
#include "stencil/reference.hpp"
#include "support/cuda.hpp"

namespace filter_extremes_suite {

using enum fw::border;
constexpr fw::shape2 tiny{5, 7};
constexpr float around = 3;

template <class Ex>
struct tiny_image {
  std::vector<float> pixels = [] {
    std::vector<float> all(as_size(tiny.rows * tiny.cols));
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<float>(i * 11 % 37);
    return all;
  }();
  fw::array1d<float, typename Ex::space> in = fw::upload(Ex{}, pixels);
  fw::array2d<float, typename Ex::space> out = fw::make_array<float>(Ex{}, tiny);
  fw::border mode;

  explicit tiny_image(fw::border border) : mode(border) {}

  [[nodiscard]] auto source() const { return fw::sampler(in.reshape(tiny), mode, around); }

  [[nodiscard]] float at(index_t row, index_t col) const {
    index_t const r = fold(row, tiny.rows, mode);
    index_t const c = fold(col, tiny.cols, mode);
    return r < 0 || c < 0 ? around : pixels[as_size(r * tiny.cols + c)];
  }

  template <class Expected>
  void check(Expected expected) const {
    auto const got = to_vector(Ex{}, out);
    for (index_t i = 0; i < std::ssize(got); ++i) {
      CHECK(got[as_size(i)] == expected(i / tiny.cols, i % tiny.cols));
    }
  }
};

TEST_ON_BOTH("weights that are wider than the image fold onto it") {
  // Whole numbers, whose sums are exact in any order.
  std::vector<float> list(300);
  for (std::size_t i = 0; i < list.size(); ++i)
    list[i] = static_cast<float>(i % 7 + (i < 100 ? 0 : 2));
  for (fw::border const mode : all_borders) {
    tiny_image<Ex> image(mode);
    auto const weighed = [&](index_t down, index_t across) {
      return [&, down, across](index_t row, index_t col) {
        float sum = 0;
        for (index_t i = -150; i < 150; ++i) {
          sum += list[as_size(i + 150)] * image.at(row + i * down, col + i * across);
        }
        return sum;
      };
    };
    compiled::correlate(Ex{}, image.source(), image.out.view(), fw::separable(list, {1}));
    image.check(weighed(1, 0));
    compiled::correlate(Ex{}, image.source(), image.out.view(),
                        fw::view2d<float const, fw::host>{list.data(), {1, 300}});
    image.check(weighed(0, 1));
  }
}

TEST_ON_BOTH("so does a footprint") {
  fw::pattern const taps{{-301, 2}, {0, 300}, {0, 301}, {0, 302}, {0, 303}, {1, -1}, {997, -450}};
  for (fw::border const mode : all_borders) {
    tiny_image<Ex> image(mode);
    compiled::erode(Ex{}, image.source(), image.out.view(), taps);
    image.check([&](index_t row, index_t col) {
      float least = INFINITY;
      for (fw::index2 const tap : taps)
        least = std::min(least, image.at(row + tap.row, col + tap.col));
      return least;
    });
  }
}

TEST_ON_BOTH("the widest disk and sigma take no longer than one that covers the image") {
  Ex const ex;
  std::vector pixels(4096, 9.0F);
  pixels[2610] = 4105;
  pixels[2611] = 2;
  auto const image = fw::upload(ex, pixels);
  auto out = fw::make_array<float>(ex, {64, 64});
  auto const src = fw::sampler(image.reshape({64, 64}), wrap);
  compiled::erode(ex, src, out.view(), fw::footprint::disk(1'000'000));
  CHECK(to_vector(ex, out) == std::vector(4096, 2.0F));
  compiled::gaussian(ex, src, out.view(), 1e5);
  for (float const mean : to_vector(ex, out)) CHECK(std::abs(mean - (10 - 7.0F / 4096)) < 1e-4);

  auto const line = fw::make_array<float>(ex, {1, 100'000});
  auto means = fw::make_array<float>(ex, line.shape());
  CHECK_REFUSED("far wider than an image of 1x100000",
                compiled::box_mean(ex, fw::sampler(line, clamp), means.view(), {32768, 1}));
}

TEST_ON_BOTH("the mean of a flat image is its value, however large or small") {
  Ex const ex;
  auto out = fw::make_array<float>(ex, {20, 30});
  for (float const value : {1e35F, -3e38F, 1e-35F}) {
    auto const flat = fw::upload(ex, std::vector(600, value));
    compiled::box_mean(ex, fw::sampler(flat.reshape({20, 30}), clamp), out.view(), {101, 101});
    for (float const mean : to_vector(ex, out)) CHECK(std::abs(mean / value - 1) < 1e-5);
  }
}

TEST_CASE("a border's constant has to fit the pixels") {
  auto const bytes = fw::make_array<u8>(fw::cpu{}, {2, 2}, 7);
  CHECK_REFUSED("'constant' is -1", fw::sampler(bytes, constant, -1));
  CHECK_REFUSED("'constant' is -1", fw::sampler(bytes, constant, std::int8_t{-1}));
  CHECK(fw::sampler(bytes, constant, 255)(-1, 0) == 255);
}

TEST_CASE("a fraction that rounds to 1 is the next pixel") {
  float const pixels[] = {1, INFINITY, 3, 4, INFINITY};
  auto const src = fw::sampler(fw::view2d<float const, fw::host>{pixels, {1, 5}}, wrap);
  CHECK(src.linear(0, 1.99999999) == 3);
  CHECK(src.linear(0.0F, -1e-10F) == 1);
}

}  // namespace filter_extremes_suite
