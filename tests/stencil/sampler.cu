#include <cuda_fp16.h>

#include <array>
#include <cmath>
#include <furrow/stencil.cuh>
#include <limits>

#include "stencil/reference.hpp"
#include "support/cuda.hpp"

namespace stencil_sampler_suite {
namespace {

template <class Sampler>
struct linear_at {
  Sampler src;
  __host__ __device__ auto operator()(float y, float x) const { return src.linear(y, x); }
};

template <class Sampler>
struct nearest_at {
  Sampler src;
  __host__ __device__ auto operator()(float y, float x) const { return src.nearest(y, x); }
};

template <class Result, class Ex, class F>
std::vector<Result> at_points(Ex ex, F f, std::vector<float> const& ys,
                              std::vector<float> const& xs) {
  auto const down = fw::upload(ex, ys);
  auto const across = fw::upload(ex, xs);
  auto out = fw::make_array<Result>(ex, down.size());
  fw::transform(ex, fw::zip(down, across), out, f);
  return to_vector(ex, out);
}

template <class Result, class Ex, class Sampler>
std::vector<Result> linear(Ex ex, Sampler src, std::vector<float> const& ys,
                           std::vector<float> const& xs) {
  return at_points<Result>(ex, linear_at<Sampler>{src}, ys, xs);
}

template <class Sampler>
struct shifted {
  Sampler src;
  __host__ __device__ auto operator()(index_t row, index_t col) const {
    return src(row - 9, col - 11);
  }
};

template <class Sampler>
struct by_halves {
  Sampler src;
  __host__ __device__ auto operator()(index_t i) const {
    return src.linear(0, static_cast<float>(i) / 2);
  }
};

template <class Sampler>
by_halves(Sampler) -> by_halves<Sampler>;

// Visits every quarter of a pixel, from a pixel outside on.
template <class Sampler>
struct by_quarters {
  Sampler src;
  __host__ __device__ auto operator()(index_t row, index_t col) const {
    return src.linear(static_cast<float>(row - 4) / 4, static_cast<float>(col - 4) / 4);
  }
};

// Calls add(pixel, weight) for the four pixels around a position that counts quarters. Such weights
// make the sums exact.
template <class Image, class Add>
void for_each_corner(Image const& image, fw::index2 at, fw::borders mode, Add add) {
  auto const share = [](index_t place, int next) {
    return next == 1 ? place & 3 : 4 - (place & 3);
  };
  for (int const down : {0, 1}) {
    for (int const across : {0, 1}) {
      add(read_bordered(image, (at.row >> 2) + down, (at.col >> 2) + across, mode,
                        typename decltype(image.view)::value_type{}),
          static_cast<float>(share(at.row, down) * share(at.col, across)) / 16);
    }
  }
}

template <class T, class Ex>
void check_quarters(fw::border mode, index_t offset) {
  arena<Ex> memory(1 << 15);
  auto const image = memory.template rows<T>({3, 9}, offset, offset);
  auto const out = memory.template rows<float3>({20, 44});
  memory.publish();
  auto const src = fw::sampler(image.view, mode);
  fw::tabulate(Ex{}, out.view, by_quarters<decltype(src)>{src});
  for (index_t i = 0; i < out.view.size(); ++i) {
    out[i] = {};
    for_each_corner(image, {i / 44 - 4, i % 44 - 4}, {.rows = mode, .cols = mode},
                    [&](T pixel, float weight) {
                      out[i] = {out[i].x + weight * pixel.x, out[i].y + weight * pixel.y,
                                out[i].z + weight * pixel.z};
                    });
  }
  REQUIRE_MIRRORED(memory);
}

// Turns and shrinks, and so visits quarters of pixels, far outside too.
template <class Sampler>
struct turned {
  Sampler src;

  __host__ __device__ static fw::index2 quarters(index_t row, index_t col) {
    return {3 * row + 2 * col - 900, 3 * col - 2 * row + 100};
  }
  __host__ __device__ float operator()(index_t row, index_t col) const {
    fw::index2 const at = quarters(row, col);
    return src.linear(static_cast<float>(at.row) / 4, static_cast<float>(at.col) / 4);
  }
};

}  // namespace

TEST_ON_BOTH("a sampler reads a sub-view's border, never its parent") {
  for (fw::border const mode : all_borders) {
    arena<Ex> memory(1 << 13);
    auto const image = memory.template rows<u16>({3, 4}, 2, 10);
    auto const out = memory.template rows<u16>({21, 26});
    memory.publish();
    auto const src = fw::sampler(image.view, mode, 77);
    fw::tabulate(Ex{}, out.view, shifted<decltype(src)>{src});
    for (index_t i = 0; i < out.view.size(); ++i)
      out[i] = read_bordered(image, i / 26 - 9, i % 26 - 11, {.rows = mode, .cols = mode}, u16{77});
    REQUIRE_MIRRORED(memory);
  }
}

TEST_ON_BOTH("linear interpolates through each border, along both axes") {
  Ex const ex;
  auto const pixels = fw::upload(ex, std::vector<u8>{10, 20, 40});
  std::vector const along{-1.5F, -0.25F, 2.5F, 3.F};
  std::vector const zeros(4, 0.F);
  std::vector<std::vector<float>> const expected{
      {0, 7.5, 20, 0}, {10, 10, 40, 40}, {30, 17.5, 25, 10}, {15, 10, 40, 40}, {30, 12.5, 30, 20}};
  for (std::size_t b = 0; b < all_borders.size(); ++b) {
    CHECK(linear<float>(ex, fw::sampler(pixels.reshape({1, 3}), all_borders[b]), zeros, along) ==
          expected[b]);
    CHECK(linear<float>(ex, fw::sampler(pixels.reshape({3, 1}), all_borders[b]), along, zeros) ==
          expected[b]);
  }
}

TEST_ON_BOTH("linear treats a vector type channel by channel") {
  Ex const ex;
  auto const pixels =
      fw::upload(ex, std::vector<uchar3>{{0, 8, 255}, {4, 8, 255}, {8, 8, 255}, {12, 0, 255}});
  float3 const found = linear<float3>(ex, fw::sampler(pixels.reshape({2, 2}), fw::border::clamp),
                                      {0.5F}, {0.25F})[0];
  CHECK(found.x == 5);
  CHECK(found.y == 7);
  CHECK(found.z == 255);
}

TEST_ON_BOTH("linear of colours is the same inside the image and at its edges, at any address") {
  for (fw::border const mode : all_borders) {
    check_quarters<uchar3, Ex>(mode, static_cast<index_t>(mode));
    check_quarters<ushort3, Ex>(mode, 2 * static_cast<index_t>(mode));
  }
}

TEST_ON_BOTH("a warp of a whole frame goes through each axis's own border") {
  using turn = turned<fw::sampler<u8, typename Ex::space>>;
  constexpr fw::shape2 shape{601, 907};
  for (std::size_t b = 0; b < all_borders.size(); ++b) {
    fw::borders const mode{.rows = all_borders[b],
                           .cols = all_borders[(b + 1) % all_borders.size()]};
    arena<Ex> memory(3 << 20);
    auto const image = memory.template rows<u8>({300, 400}, 1, 3);
    auto const out = memory.template rows<float>(shape, 4, 8);
    memory.publish();
    fw::tabulate(Ex{}, out.view, turn{fw::sampler(image.view, mode)});
    for (index_t i = 0; i < out.view.size(); ++i) {
      out[i] = 0;
      for_each_corner(
          image, turn::quarters(i / shape.cols, i % shape.cols), mode,
          [&](u8 pixel, float weight) { out[i] += weight * static_cast<float>(pixel); });
    }
    REQUIRE_MIRRORED(memory);
  }
}

TEST_ON_BOTH("linear of an empty image is the constant") {
  for (fw::border const mode : all_borders) {
    for (fw::shape2 const shape : {fw::shape2{0, 3}, {3, 0}}) {
      auto const none = fw::make_array<u8>(Ex{}, shape);
      CHECK(linear<float>(Ex{}, fw::sampler(none, mode, 7), {-1.5F, 0, 0.5F}, {0.5F, 0, 9}) ==
            std::vector(3, 7.F));
    }
  }
}

TEST_ON_BOTH("linear of half floats is a float") {
  Ex const ex;
  auto const pixels = fw::upload(ex, std::vector<__half>{2048.F, 2050.F, 2048.F, 2050.F});
  auto const src = fw::sampler(pixels.reshape({2, 2}), fw::border::constant);
  CHECK(linear<float>(ex, src, {0.5F, -0.5F}, {0.25F, 0.5F}) == std::vector{2048.5F, 1024.5F});
}

TEST_ON_BOTH("linear is exact beside a NaN, and wild coordinates read only the image") {
  Ex const ex;
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  constexpr float inf = std::numeric_limits<float>::infinity();
  auto const ringed =
      fw::upload(ex, std::vector{nan, nan, nan, nan, nan, 5.F, 5.F, nan, nan, nan, nan, nan});
  auto const whole = ringed.reshape({3, 4});
  CHECK(linear<float>(ex, fw::sampler(whole, fw::border::clamp), {1, 1, 1}, {1, 1.5, 2}) ==
        std::vector(3, 5.F));
  for (fw::border const mode : all_borders) {
    auto const src = fw::sampler(whole.sub({1, 1, 1, 2}), mode, 5.F);
    CHECK(linear<float>(ex, src, {nan, inf, -inf, 3e38F, 0, 1e10F},
                        {0, nan, inf, -3e38F, -inf, 0.5F}) == std::vector(6, 5.F));
  }
}

TEST_ON_BOTH("linear keeps every digit of 32-bit integers") {
  Ex const ex;
  auto const ints = fw::upload(ex, std::vector{100'000'001, 100'000'003});
  auto const pairs = fw::upload(ex, std::vector<int2>{{100'000'001, 0}, {100'000'003, 2}});
  auto values = fw::make_array<double>(ex, 3);
  auto precise = fw::make_array<double2>(ex, 3);
  auto rounded = fw::make_array<float2>(ex, 3);
  auto const tabulate = [&](auto const& pixels, auto& out) {
    fw::tabulate(ex, out, by_halves{fw::sampler(pixels.reshape({1, 2}), fw::border::clamp)});
    return to_vector(ex, out);
  };
  CHECK(tabulate(ints, values) == std::vector<double>{100'000'001, 100'000'002, 100'000'003});
  CHECK(tabulate(pairs, precise)[1].x == 100'000'002);
  CHECK(tabulate(pairs, rounded)[1].y == 1);
}

TEST_ON_BOTH("nearest takes ties up") {
  Ex const ex;
  auto const pixels = fw::upload(ex, std::vector{10, 20, 40});
  auto const src = fw::sampler(pixels.reshape({1, 3}), fw::border::constant, -1);
  CHECK(at_points<int>(ex, nearest_at<decltype(src)>{src}, {0, 0, 0, 0, 0, 0.5F},
                       {-0.6F, -0.5F, 0.49999997F, 0.5F, 2.4F, 1}) ==
        std::vector{-1, 10, 10, 20, 40, -1});
}

}  // namespace stencil_sampler_suite
