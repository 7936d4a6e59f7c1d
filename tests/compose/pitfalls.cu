// Composed calls that could quietly do another job than their separate steps.
#include <furrow/reduce.cuh>
#include <furrow/stencil.cuh>

#include "support/cuda.hpp"

namespace compose_pitfalls_suite {

struct ten_times {
  __host__ __device__ float operator()(float x) const { return 10 * x; }
  __host__ __device__ float operator()(fw::window<float, 0> w) const { return 10 * w(0, 0); }
};

struct boxed {
  float value;
  int tag;
};

struct boxed_ten_times {
  __host__ __device__ boxed operator()(float x) const { return {10 * x, 0}; }
};

struct below {
  float top;
  __host__ __device__ float operator()(float y) const { return top - y; }
  __host__ __device__ float operator()(boxed y) const { return top - y.value; }
};

TEST_ON_BOTH("a lazy view's elements are rounded, as its array's are") {
  Ex const ex;
  auto const list = fw::upload(ex, std::vector{0.05F, 0.1F});
  auto const x = list.reshape({1, 2});
  auto gaps = fw::make_array<float>(ex, x.shape());
  auto const check = [&](auto const& y) {
    fw::transform(ex, y, gaps, below{1});
    CHECK(to_vector(ex, gaps) == std::vector{0.5F, 0.0F});
  };
  check(fw::lazy::transform<float>(x, ten_times{}));
  check(fw::lazy::transform<boxed>(x, boxed_ten_times{}));
  check(fw::lazy::stencil<float, 0>(fw::sampler(x, fw::border::clamp), ten_times{}));
}

template <class Space>
struct shifted {
  double scale;
  fw::sampler<float, Space> src;
  __host__ __device__ float operator()(index_t row, index_t col) const { return src(row, col - 1); }
  __host__ __device__ float operator()(float /*pixel*/) const { return src(0, 0); }
};

TEST_ON_BOTH("an output may not overlap a sampler that the function holds") {
  Ex const ex;
  auto image = fw::make_array<float>(ex, {4, 8}, 1.0F);
  auto const left = image.sub({0, 0, 4, 4});
  auto const right = image.sub({0, 4, 4, 4});
  shifted<typename Ex::space> const f{0, fw::sampler(left, fw::border::constant, 5)};
  char const* const text = "overlaps the image of a sampler that the function holds";
  CHECK_REFUSED(text, fw::tabulate(ex, left, f));
  CHECK_REFUSED(text, fw::tabulate(ex, image.sub({3, 3, 1, 2}), f));
  CHECK_REFUSED(text, fw::transform(ex, right, left, f));
  CHECK_REFUSED(text, fw::copy(ex, fw::lazy::tabulate<float>(left.shape(), f), left));
  fw::tabulate(ex, right, f);
  CHECK(to_vector(ex, image.row(0)) == std::vector<float>{1, 1, 1, 1, 5, 1, 1, 1});
}

#ifndef WITHOUT_KERNELS
TEST_CASE("nor one that a lambda captures <gpu>") {
  fw::gpu const ex;
  auto image = fw::make_array<float>(ex, {4, 8});
  auto const src = fw::sampler(image, fw::border::wrap);
  int const by = 1;
  auto const on_device = [=] __device__(index_t row, index_t col) { return src(row, col + by); };
  auto const on_both = [=] __host__ __device__(index_t row, index_t col) { return src(row, col); };
  CHECK_REFUSED("sampler that the function holds", fw::tabulate(ex, image, on_device));
  CHECK_REFUSED("sampler that the function holds", fw::tabulate(ex, image, on_both));
}
#endif

struct relax {
  __host__ __device__ float operator()(fw::window<float, 1> w) const {
    return (w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1)) / 4;
  }
};

// Steps `part` of a dense image whose border wraps, and returns that part.
std::vector<float> relaxed(std::vector<float> now, fw::shape2 shape, fw::rect stepped,
                           fw::rect part, int steps) {
  auto const at = [&](index_t row, index_t col) {
    return as_size((row + shape.rows) % shape.rows * shape.cols + (col + shape.cols) % shape.cols);
  };
  for (int step = 0; step < steps; ++step) {
    auto next = now;
    for (index_t r = stepped.row; r < stepped.row + stepped.rows; ++r) {
      for (index_t c = stepped.col; c < stepped.col + stepped.cols; ++c) {
        next[at(r, c)] =
            (now[at(r - 1, c)] + now[at(r + 1, c)] + now[at(r, c - 1)] + now[at(r, c + 1)]) / 4;
      }
    }
    now = next;
  }
  std::vector<float> kept;
  kept.reserve(as_size(part.rows * part.cols));
  for (index_t i = 0; i < part.rows * part.cols; ++i) {
    kept.push_back(now[at(part.row + i / part.cols, part.col + i % part.cols)]);
  }
  return kept;
}

TEST_ON_BOTH("iterate holds or steps what lies outside its region, as it is told") {
  Ex const ex;
  constexpr fw::shape2 shape{37, 45};
  std::vector<float> given(as_size(shape.rows * shape.cols));
  for (std::size_t i = 0; i < given.size(); ++i) given[i] = static_cast<float>(i * 7 % 16);
  for (fw::rect const part : {fw::rect{1, 1, 35, 43}, {0, 3, 37, 20}}) {
    for (int const steps : {0, 1, 2, 3, 6}) {
      for (fw::outside const rest : {fw::outside::held, fw::outside::stepped}) {
        fw::rect const all{0, 0, shape.rows, shape.cols};
        auto const expected =
            relaxed(given, shape, rest == fw::outside::held ? part : all, part, steps);
        auto list = fw::upload(ex, given);
        auto const image = list.reshape(shape);
        auto const src = fw::sampler(image, fw::border::wrap).region(part);
        auto out = fw::make_array<float>(ex, src.shape());
        fw::iterate<1>(ex, src, out, steps, rest, relax{});
        CHECK((to_vector(ex, out) == expected && to_vector(ex, list) == given));
        fw::iterate<1>(ex, src, image.sub(part), steps, rest, relax{});
        CHECK(to_vector(ex, image.sub(part)) == expected);
        CHECK(to_vector(ex, image.sub({0, 0, shape.rows, 1})) ==
              relaxed(given, shape, all, {0, 0, shape.rows, 1}, 0));
        CHECK_REFUSED("fw::outside::held", fw::iterate<1>(ex, src, out, steps, relax{}));
      }
    }
  }
}

TEST_ON_BOTH("zeros inside a held rim of ones relax to 1") {
  Ex const ex;
  auto grid = fw::make_array<float>(ex, {6, 6}, 1.0F);
  fw::rect const inner{1, 1, 4, 4};
  fw::fill(ex, grid.sub(inner), 0);
  fw::iterate<1>(ex, fw::sampler(grid, fw::border::clamp).region(inner), grid.sub(inner), 100,
                 fw::outside::held, relax{});
  for (float const value : to_vector(ex, grid)) CHECK(value == doctest::Approx(1));
}

}  // namespace compose_pitfalls_suite
