// A filter of a batch equals a loop over its layers, and one of a volume equals plain sums.
#include <algorithm>
#include <cmath>
#include <vector>

#include "filter/compiled.hpp"
#include "support/cuda.hpp"
#include "volume/scenes.hpp"

namespace volume_filters_suite {
namespace {

/// filter(sampler, out) on a batch, and then on each layer. Floats are first made numbers.
template <class Ex, class T, class Filter>
void check_layers(Filter filter) {
  Ex const ex;
  for_each_scene<Ex, T>({{3, 0, 2}, {2, 2, 3}, {5, 33, 61}, {2, 70, 270}}, [&](auto const& s) {
    if constexpr (std::is_floating_point_v<T>) {
      solid<T> const numbers(s.voxels.shape, of_position<u8>{});
      fw::copy(ex, fw::view3d<T const, fw::host>{numbers.items.data(), numbers.shape}, s.in.view);
      s.in.expect(numbers);
    }
    filter(s.sampler(), s.out.view);
    auto one = fw::make_array<T>(ex, {s.region.rows, s.region.cols});
    for (index_t layer = 0; layer < s.region.layers; ++layer) {
      filter(fw::sampler(s.in.view.layer(s.region.layer + layer), s.mode, s.outside)
                 .region({s.region.row, s.region.col, s.region.rows, s.region.cols}),
             one.view());
      auto const expected = fw::download(ex, one);
      s.out.sub({layer, 0, 0, 1, s.region.rows, s.region.cols})
          .expect([&](index_t /*layer*/, index_t row, index_t col) { return expected(row, col); });
    }
  });
}

using list = std::vector<double>;

double weighted(plain_window3<double> const& w, list const& deep, list const& down,
                list const& across) {
  fw::shape3 const size{deep.size(), down.size(), across.size()};
  double sum = 0;
  for_each_voxel(size, [&](index_t k, index_t i, index_t j) {
    sum += deep[as_size(k)] * down[as_size(i)] * across[as_size(j)] *
           w(k - size.layers / 2, i - size.rows / 2, j - size.cols / 2);
  });
  return sum;
}

list bell(double sigma) {
  auto const radius = static_cast<int>(std::lround(4 * sigma));
  list weights;
  double total = 0;
  for (int i = -radius; i <= radius; ++i) {
    total += weights.emplace_back(i == 0 ? 1 : std::exp(-i * i / (2 * sigma * sigma)));
  }
  for (double& weight : weights) weight /= total;
  return weights;
}

/// filter(sampler, out) on volumes of T is within `slack` of the sum over three lists.
template <class Ex, class T, class Filter>
void check_sums(list const& deep, list const& down, list const& across, double slack,
                Filter filter) {
  Ex const ex;
  for_each_scene<Ex, u8>({{0, 2, 2}, {1, 3, 4}, {3, 2, 5}, {14, 6, 37}}, [&](auto const& s) {
    solid<T> const numbers(s.voxels.shape, s.voxels);
    auto const in =
        fw::upload(ex, fw::view3d<T const, fw::host>{numbers.items.data(), numbers.shape});
    auto out = fw::make_array<T>(ex, s.out.view.shape());
    filter(s.sampler(in), out.view());

    auto const exact =
        applied(solid<double>(numbers.shape, numbers), s.mode, static_cast<double>(s.outside),
                [&](auto const& w) { return weighted(w, deep, down, across); })
            .part(s.region);
    auto const found = to_vector(ex, out);
    CHECK(std::ranges::equal(found, exact.items,
                             [&](double a, double b) { return std::abs(a - b) <= slack; }));
  });
}

}  // namespace

TEST_ON_BOTH("the filters of a batch equal a loop over its layers") {
  Ex const ex;
  for (fw::lbp_options const options : {fw::lbp_options{}, {.points = 6, .radius = 2.5}}) {
    check_layers<Ex, u8>([&](auto const& src, auto out) { compiled::lbp(ex, src, out, options); });
  }
  // Unrolled, by chords, and in two passes.
  for (fw::pattern const& taps :
       {fw::pattern::box(2), fw::pattern::cross(2), fw::pattern::box(6)}) {
    check_layers<Ex, u8>([&](auto const& src, auto out) { compiled::erode(ex, src, out, taps); });
    check_layers<Ex, u8>([&](auto const& src, auto out) { compiled::opening(ex, src, out, taps); });
  }
  for (fw::shape2 const box : {fw::shape2{3, 20}, {400, 400}}) {
    check_layers<Ex, u8>([&](auto const& src, auto out) { compiled::box_mean(ex, src, out, box); });
  }
  check_layers<Ex, u8>([&](auto const& src, auto out) { compiled::median<1>(ex, src, out); });

  float const weights[] = {1, 0, -1, 0.5F, 0.25F, 0, 0, -0.5F, 1};
  for (fw::shape2 const shape : {fw::shape2{3, 3}, {2, 4}}) {
    compiled::weights<float> const by{weights, shape};
    check_layers<Ex, u8>([&](auto const& src, auto out) { compiled::correlate(ex, src, out, by); });
  }
}

TEST_ON_BOTH("so does a gaussian whose sigmas leave the layers alone") {
  for (double const sigma : {0.0, 1.0, 1.5, 13.0}) {
    check_layers<Ex, float>([&]<class Out>(auto const& src, Out out) {
      if constexpr (fw::detail::rank<Out> == 3) {
        compiled::gaussian(Ex{}, src, out, fw::sigmas{.row = sigma, .col = sigma});
      } else {
        compiled::gaussian(Ex{}, src, out, sigma);
      }
    });
  }
}

TEST_ON_BOTH("three lists weigh a volume, and the constant as well") {
  list const lists[][3] = {
      {{1, -2, 4}, {1, 2, 3}, {2, 0, -1}}, {{3, 1}, {2}, {1, 1, 0, 5}}, {{2}, {1, 3}, {1}}};
  for (auto const& three : lists) {
    fw::separable const weights(three[0], three[1], three[2]);
    check_sums<Ex, float>(three[0], three[1], three[2], 0, [&](auto const& src, auto out) {
      compiled::correlate(Ex{}, src, out, weights);
    });
  }
}

TEST_ON_BOTH("a gaussian has a sigma for each axis") {
  for (fw::sigmas const sigma :
       {fw::sigmas{.layer = 1, .row = 1, .col = 1}, {.layer = 2}, {.row = 0.5, .col = 1.2}, {}}) {
    auto const blur = [&](auto const& src, auto out) { compiled::gaussian(Ex{}, src, out, sigma); };
    check_sums<Ex, float>(bell(sigma.layer), bell(sigma.row), bell(sigma.col), 1e-3, blur);
    check_sums<Ex, u8>(bell(sigma.layer), bell(sigma.row), bell(sigma.col), 0.501, blur);
  }
}

TEST_CASE("an image takes sigmas and lists for its own two axes only") {
  fw::cpu const ex;
  auto dot = fw::make_array<float>(ex, {9, 9});
  dot(4, 4) = 1;
  auto out = fw::make_array<float>(ex, dot.shape(), 5.0F);
  auto const src = fw::sampler(dot, fw::border::clamp);
  CHECK_REFUSED("no layers for 'sigmas::layer'", fw::gaussian(ex, src, out, {.layer = 1}));
  CHECK_REFUSED("no layers for 'deep'", fw::correlate(ex, src, out, fw::separable({1}, {1}, {1})));
  CHECK_REFUSED("'sigmas::row' is -1", fw::gaussian(ex, src, out, {.row = -1}));
  CHECK_REFUSED("'deep' has no weights", fw::separable(list{}, {1}, {1}));
  CHECK(out(0, 0) == 5);

  fw::gaussian(ex, src, out, {.row = 1, .col = 0.5});
  CHECK(out(6, 5) == doctest::Approx(bell(1)[6] * bell(0.5)[3]));
}

}  // namespace volume_filters_suite
