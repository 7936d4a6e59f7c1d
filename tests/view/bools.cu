// A true bool may be any byte but 0, as other libraries store it. Every call reads it as 1.
#include <furrow/furrow.cuh>
#include <numeric>
#include <random>

#include "support/cuda.hpp"
#include "support/functions.hpp"

namespace view_bools_suite {

using ints = std::vector<int>;

struct as_int {
  __host__ __device__ int operator()(bool set) const { return set; }
  __host__ __device__ int operator()(fw::window<bool, 1> w) const { return w(0, 0) + 2 * w(0, 1); }
  __host__ __device__ int operator()(fw::samples<bool> s) const { return s[0] + 2 * s[1]; }
};

template <class Space>
struct interpolated {
  fw::sampler<bool, Space> src;
  __host__ __device__ float operator()(index_t row, index_t col) const {
    return src.linear(static_cast<float>(row), static_cast<float>(col) + 0.5F) + src(row, col);
  }
};

template <class Ex>
struct mask {
  fw::shape2 shape;
  ints bits;
  fw::array1d<u8, typename Ex::space> bytes;
  fw::view2d<bool const, typename Ex::space> view;

  mask(fw::shape2 size, std::vector<u8> const& given)
      : shape(size),
        bytes(fw::upload(Ex{}, given)),
        view(reinterpret_cast<bool const*>(bytes.data()), size) {
    for (u8 const byte : given) bits.push_back(byte == 0 ? 0 : 1);
  }

  static mask random(fw::shape2 size) {
    std::mt19937 draw(3);
    constexpr u8 values[] = {0, 0, 0, 1, 2, 128, 255};
    std::vector<u8> given(as_size(size.rows * size.cols));
    for (u8& byte : given) byte = values[draw() % std::size(values)];
    return {size, given};
  }

  // f(a bit, the one to its right or else itself) for each.
  template <class F>
  [[nodiscard]] auto with_next(F f) const {
    std::vector<decltype(f(0, 0))> made;
    made.reserve(bits.size());
    for (std::size_t i = 0; i < bits.size(); ++i) {
      made.push_back(f(bits[i], bits[(i + 1) % as_size(shape.cols) == 0 ? i : i + 1]));
    }
    return made;
  }
};

constexpr fw::shape2 shapes[] = {{3, 5}, {70, 301}};

TEST_ON_BOTH("a mask as Pillow stores it") {
  Ex const ex;
  mask<Ex> const m({1, 8}, {0, 255, 255, 0, 255, 0, 0, 255});
  auto out = fw::make_array<int>(ex, m.shape);
  CHECK(fw::sum(ex, m.view) == 4);
  CHECK(fw::label(ex, m.view, out, fw::connectivity::four) == 3);
  CHECK(to_vector(ex, out) == ints{0, 1, 1, 0, 2, 0, 0, 3});
}

TEST_ON_BOTH("sums, scans and compactions read any true byte as 1") {
  Ex const ex;
  for (fw::shape2 const shape : shapes) {
    auto const m = mask<Ex>::random(shape);
    ints sums(m.bits.size());
    std::partial_sum(m.bits.begin(), m.bits.end(), sums.begin());
    auto out = fw::make_array<int>(ex, shape);
    CHECK(fw::sum(ex, m.view) == sums.back());
    fw::inclusive_scan(ex, m.view, out, add{});
    CHECK(to_vector(ex, out) == sums);
    CHECK(fw::where(ex, m.view, fw::equals(true)).size() == sums.back());
    CHECK(to_vector(ex, fw::lazy::transform<int>(m.view, as_int{})) == m.bits);

    auto counts = fw::make_array<index_t>(ex, 2);
    fw::histogram(ex, m.view, counts);
    CHECK(to_vector(ex, counts) == std::vector<index_t>{m.view.size() - sums.back(), sums.back()});

    ints runs = m.bits;
    auto firsts = fw::make_array<bool>(ex, m.view.size());
    CHECK(fw::unique(ex, m.view, firsts).size() ==
          std::unique(runs.begin(), runs.end()) - runs.begin());
  }
}

TEST_ON_BOTH("so do stencils, filters and samplers") {
  Ex const ex;
  for (fw::shape2 const shape : shapes) {
    auto const m = mask<Ex>::random(shape);
    auto const src = fw::sampler(m.view, fw::border::clamp);
    fw::pattern const pair{{0, 0}, {0, 1}};
    auto out = fw::make_array<int>(ex, shape);
    auto const coded = m.with_next([](int a, int b) { return a + 2 * b; });
    fw::stencil<1>(ex, src, out, as_int{});
    CHECK(to_vector(ex, out) == coded);
    fw::stencil(ex, src, out, pair, as_int{});
    CHECK(to_vector(ex, out) == coded);

    auto means = fw::make_array<float>(ex, shape);
    fw::tabulate(ex, means, interpolated<typename Ex::space>{src});
    CHECK(to_vector(ex, means) ==
          m.with_next([](int a, int b) { return static_cast<float>(3 * a + b) / 2; }));
    fw::box_mean(ex, src, means, {1, 1});
    CHECK(to_vector(ex, means) == std::vector<float>(m.bits.begin(), m.bits.end()));
    fw::dilate(ex, src, out, pair);
    CHECK(to_vector(ex, out) == m.with_next([](int a, int b) { return a | b; }));
    fw::correlate(ex, src, out, fw::separable({1}, {0, 1, 2}));
    CHECK(to_vector(ex, out) == coded);
  }
}

}  // namespace view_bools_suite
