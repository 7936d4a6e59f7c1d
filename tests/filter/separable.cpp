#include "filter/pixels.hpp"

namespace filter_separable_suite {
namespace {

template <class T, class Out = T, class Ex>
void check_separable(Ex ex, fw::shape2 size, std::vector<setting> const& settings) {
  auto const down = exact_weights(size.rows, 2);
  auto const across = exact_weights(size.cols, 3);
  auto const product = product_of(down, across);
  for (setting const& how : settings) {
    scene<Ex, T, Out> const s(how, whole_numbers<T>(0, 255));
    compiled::correlate(ex, s.source(), s.out.view, fw::separable(down, across));
    INFO(size.rows, "x", size.cols, " weights");
    s.require(weighted_by<Out>(product, size));
  }
}

}  // namespace

TEST_ON_BOTH("unrolled, it equals the product of the weights") {
  for (int const side : {3, 5, 7, 9}) {
    check_separable<u8>(Ex{}, {side, side}, side == 5 ? usual_settings() : few_settings());
    check_separable<uchar3, float3>(Ex{}, {side, side}, few_settings());
  }
}

TEST_ON_BOTH("with lists of any length too, the constant border included") {
  check_separable<u8>(Ex{}, {11, 4}, usual_settings());
  for (int length = 1; length <= 34; ++length) {
    check_separable<float>(Ex{}, {length, 2}, few_settings());
    check_separable<float>(Ex{}, {2, length}, few_settings());
  }
  for (fw::shape2 const size : {fw::shape2{1, 1}, {21, 21}, {1100, 2}}) {
    check_separable<u8>(Ex{}, size, few_settings());
  }
  // Tiles that start at each place in a vector, up to and past the widest that loads word by word.
  for (int const length : {1, 3, 5, 7, 9, 30, 33, 34}) {
    check_separable<float>(Ex{}, {2, length}, inner_settings());
  }
  // On either side of the longest that one pass takes.
  for (fw::shape2 const size : {fw::shape2{96, 1}, {1, 96}, {97, 1}, {1, 97}}) {
    check_separable<float>(Ex{}, size, wide_settings());
  }
  for (fw::shape2 const size : {fw::shape2{2, 13}, {19, 3}, {1, 230}}) {
    check_separable<uchar3, float3>(Ex{}, size, wide_settings());
  }
}

TEST_ON_BOTH("a Gaussian of one bright pixel is SciPy's bell, and reaches as far") {
  Ex const ex;
  constexpr int side = 41;
  std::vector<double> image(side * side);
  image[side * side / 2] = 1;
  for (auto const& [sigma, radius] :
       {std::pair{0.0, 0}, {0.12, 0}, {0.125, 1}, {0.5, 2}, {1.0, 4}, {1.125, 5}, {4.0, 16}}) {
    auto const out =
        filtered<double>(ex, image, side, fw::border::constant,
                         [&, s = sigma](auto src, auto to) { compiled::gaussian(ex, src, to, s); });
    auto const bell = [s = sigma, r = radius](int i) {
      return i == 0 ? 1 : std::abs(i) > r ? 0 : std::exp(-i * i / (2 * s * s));
    };
    double total = 0;
    for (int i = -side; i <= side; ++i) total += bell(i);
    for (int i = 0; i < side * side; ++i) {
      double const expected =
          bell(i / side - side / 2) * bell(i % side - side / 2) / (total * total);
      REQUIRE(std::abs(out[as_size(i)] - expected) <= expected * 1e-12);
    }
  }
}

TEST_ON_BOTH("a Gaussian leaves a flat image of bytes as it is") {
  Ex const ex;
  for (double const sigma : {0.5, 3.0}) {
    std::vector<u8> const flat(100, 255);
    CHECK(filtered<u8>(ex, flat, 10, fw::border::mirror, [&](auto src, auto out) {
            compiled::gaussian(ex, src, out, sigma);
          }) == flat);
  }
}

TEST_ON_BOTH("a weight of zero in either list reads nothing") {
  Ex const ex;
  for (fw::shape2 const size : {fw::shape2{3, 3}, {5, 5}, {7, 7}, {9, 9}, {13, 6}, {3, 120}}) {
    auto const down = sparse_weights(size.rows, 2);
    auto const across = sparse_weights(size.cols, 3);
    for (setting const& how : few_settings()) {
      scene<Ex, float> const s(how, [](auto& memory) { return at_times_infinite(memory); });
      compiled::correlate(ex, s.source(), s.out.view, fw::separable(down, across));
      INFO(size.rows, "x", size.cols, " weights");
      s.require(weighted_by<float>(product_of(down, across), size));
    }
  }
}

TEST_ON_BOTH("sigma 0 copies every bit") {
  auto const copied = [](auto const& pixels) {
    using pixel = typename std::remove_cvref_t<decltype(pixels)>::value_type;
    return filtered<pixel>(Ex{}, pixels, 1, fw::border::clamp,
                           [](auto src, auto out) { compiled::gaussian(Ex{}, src, out, 0); });
  };
  std::vector const wide{(index_t{1} << 53) + 1, INT64_MAX};
  CHECK(copied(wide) == wide);
  CHECK(std::signbit(copied(std::vector{-0.F})[0]));

  scene<Ex, u8> const s({{30, 90}, fw::border::wrap, 1, {2, 7, 20, 83}});
  compiled::gaussian(Ex{}, s.source(), s.out.view, 0.1);
  s.require([](auto read, fw::index2 /*at*/) { return read(0, 0); });
}

TEST_ON_BOTH("a wide Gaussian filters each row of a small image once [large]") {
  // Every row of the border would take hours.
  std::vector<u8> const flat(64, 200);
  for (fw::border const mode : {fw::border::mirror, fw::border::constant}) {
    auto const out = filtered<u8>(
        Ex{}, flat, 8, mode, [](auto src, auto to) { compiled::gaussian(Ex{}, src, to, 10'000); });
    CHECK(out == std::vector<u8>(64, mode == fw::border::mirror ? 200 : 0));
  }
}

#ifndef WITHOUT_KERNELS
TEST_CASE("sigma 5 takes no scratch, and a wide one of a column no more than the column <gpu>") {
  auto const column = fw::upload(fw::gpu{}, fw::make_array<float>(fw::cpu{}, {100'000, 1}, 2.F));
  auto out = fw::make_array<float>(fw::gpu{}, column.shape());
  for (auto const& [sigma, bytes] : {std::pair{5, 0U}, {20, 400'000U}}) {
    exact_resource scratch;
    compiled::gaussian(fw::gpu{nullptr, scratch}, fw::sampler(column, fw::border::clamp),
                       out.view(), sigma);
    CHECK(scratch.peak_bytes == bytes);
    CHECK(to_vector(fw::gpu{}, out).back() == doctest::Approx(2));
  }
}

// Only an image that more than fills the GPU gives a block several steps.
TEST_CASE("both executors give the same bits, where the ring goes round many times <gpu>") {
  auto const check = [](auto pixel, fw::shape2 shape, double sigma) {
    using pixel_type = decltype(pixel);
    std::mt19937 random;
    std::vector<pixel_type> pixels(as_size(shape.rows * shape.cols));
    for (auto& each : pixels) each = static_cast<u8>(random());
    auto const on = [&](auto ex) {
      return filtered<pixel_type>(
          ex, pixels, shape.rows, fw::border::mirror,
          [&](auto src, auto out) { compiled::gaussian(ex, src, out, sigma); });
    };
    INFO("sigma ", sigma);
    CHECK(on(fw::gpu{}) == on(fw::cpu{}));
  };
  for (double const sigma : {1.2, 3.0, 4.7}) {
    check(u8{}, {70'000, 3}, sigma);
    check(float{}, {70'000, 3}, sigma);
    check(double{}, {70'000, 3}, sigma);
  }
  check(float{}, {150, 300}, 14);
  check(double{}, {200, 300}, 14);
}
#endif

TEST_ON_BOTH("weights may be listed in place; none, or a bad sigma, is refused") {
  Ex const ex;
  auto const run = [&](auto filter) {
    return filtered<u8>(ex, std::vector<u8>{1, 2, 3, 4}, 1, fw::border::clamp, filter);
  };
  CHECK(run([&](auto src, auto out) {
          compiled::correlate(ex, src, out, fw::separable({1}, {1, 10}));
        }) == std::vector<u8>{11, 21, 32, 43});
  CHECK_REFUSED("neither can be empty", fw::separable({1}, {}));
  for (double const sigma : {-1.0, 1e9, std::nan("")}) {
    CHECK_REFUSED("'sigma' is",
                  run([&](auto src, auto out) { compiled::gaussian(ex, src, out, sigma); }));
  }
}

}  // namespace filter_separable_suite
