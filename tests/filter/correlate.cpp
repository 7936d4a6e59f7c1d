#include "filter/pixels.hpp"

namespace filter_correlate_suite {
namespace {

using host_weights = fw::view2d<float const, fw::host>;

template <class T, class Out = T, class Ex>
void check_correlate(Ex ex, fw::shape2 size, std::vector<setting> const& settings) {
  auto const weights = exact_weights(size.rows * size.cols);
  for (setting const& how : settings) {
    scene<Ex, T, Out> const s(how, whole_numbers<T>(0, 255));
    compiled::correlate(ex, s.source(), s.out.view, host_weights{weights.data(), size});
    INFO(size.rows, "x", size.cols, " weights");
    s.require(weighted_by<Out>(weights, size));
  }
}

template <class T, class Ex>
std::vector<T> along_row(Ex ex, std::vector<T> const& row, std::vector<float> const& weights,
                         fw::border mode) {
  return filtered<T>(ex, row, 1, mode, [&](auto src, auto out) {
    compiled::correlate(ex, src, out, host_weights{weights.data(), {1, weights.size()}});
  });
}

}  // namespace

TEST_ON_BOTH("the unrolled squares") {
  for (int const side : {3, 5, 7}) {
    check_correlate<u8>(Ex{}, {side, side}, usual_settings());
    check_correlate<float>(Ex{}, {side, side}, usual_settings());
    check_correlate<uchar3>(Ex{}, {side, side}, few_settings());
    check_correlate<u16, double>(Ex{}, {side, side}, few_settings());
  }
}

TEST_ON_BOTH("weights of any shape") {
  check_correlate<float>(Ex{}, {9, 9}, usual_settings());
  check_correlate<u8>(Ex{}, {15, 2}, usual_settings());
  for (int rows = 1; rows <= 34; ++rows)
    check_correlate<float>(Ex{}, {rows, 1 + rows % 4}, few_settings());
  check_correlate<uchar3>(Ex{}, {4, 4}, few_settings());
  check_correlate<u16, double>(Ex{}, {3, 5}, few_settings());
  // Inner tiles of floats load whole vectors, from each place in the first.
  for (int const cols : {2, 4, 6, 8, 33}) {
    check_correlate<float>(Ex{}, {2, cols}, {{{140, 300}, fw::border::mirror}});
  }
  for (fw::shape2 const size : {fw::shape2{2, 40}, {35, 2}, {1, 6}, {1, 200}}) {
    check_correlate<u8>(Ex{}, size, wide_settings());
    check_correlate<uchar3>(Ex{}, size, wide_settings());
    check_correlate<u16, double>(Ex{}, size, wide_settings());
  }
}

TEST_ON_BOTH("more weights than a kernel's arguments hold, and a reach that no tile holds") {
  for (fw::shape2 const size :
       {fw::shape2{25, 40}, {13, 77}, {45, 46}, {70, 59}, {1, 900}, {1100, 1}}) {
    check_correlate<float>(Ex{}, size, few_settings());
  }
}

TEST_ON_BOTH("known rows under every border") {
  using enum fw::border;
  using row = std::vector<float>;
  Ex const ex;
  CHECK(along_row(ex, row{7}, {1, 2, 4}, mirror) == row{49});
  CHECK(along_row(ex, row{7}, {1, 2, 4}, constant) == row{14});

  row const image{1, 10, 100};
  row const ones(9, 1);
  CHECK(along_row(ex, image, ones, constant) == row{111, 111, 111});
  CHECK(along_row(ex, image, ones, clamp) == row{315, 414, 513});
  CHECK(along_row(ex, image, ones, wrap) == row{333, 333, 333});
  CHECK(along_row(ex, image, ones, symmetric) == row{432, 333, 234});
  CHECK(along_row(ex, image, ones, mirror) == row{243, 252, 342});

  CHECK(along_row(ex, row{1, 2, 3, 4}, {1, 1, 1}, clamp) == row{4, 6, 9, 11});
  CHECK(along_row(ex, row{1, 2, 3, 4}, {1, 10}, clamp) == row{11, 21, 32, 43});
}

TEST_ON_BOTH("integers round to nearest and saturate") {
  using bytes = std::vector<u8>;
  Ex const ex;
  std::vector const ninths(9, 1.0F / 9);
  CHECK(filtered<u8>(ex, bytes(16, 7), 4, fw::border::clamp, [&](auto src, auto out) {
          compiled::correlate(ex, src, out, host_weights{ninths.data(), {3, 3}});
        }) == bytes(16, 7));
  CHECK(along_row(ex, bytes{200, 200}, {1, 1}, fw::border::clamp) == bytes{255, 255});
  CHECK(along_row(ex, bytes{1, 3, 5}, {0.5F}, fw::border::clamp) == bytes{0, 2, 2});
  CHECK(along_row(ex, bytes{9}, {-1}, fw::border::clamp) == bytes{0});
}

TEST_ON_BOTH("a weight of zero reads nothing") {
  Ex const ex;
  std::vector<float> const row{2, INFINITY, 5};
  CHECK(along_row(ex, row, {0, 1, 0}, fw::border::clamp) == row);

  for (fw::shape2 const size :
       {fw::shape2{3, 3}, {5, 5}, {7, 7}, {9, 4}, {33, 33}, {67, 61}, {1, 5000}}) {
    auto const weights = sparse_weights(size.rows * size.cols);
    for (setting const& how : few_settings()) {
      scene<Ex, float> const s(how, [](auto& memory) { return at_times_infinite(memory); });
      compiled::correlate(ex, s.source(), s.out.view, host_weights{weights.data(), size});
      INFO(size.rows, "x", size.cols, " weights");
      s.require(weighted_by<float>(weights, size));
    }
  }
}

TEST_ON_BOTH("the mean of a flat image is its level, however many weights there are") {
  Ex const ex;
  for (fw::shape2 const size :
       thinned<fw::shape2>({{16, 16}, {17, 17}, {31, 31}, {101, 101}, {1, 999}, {20'001, 1}})) {
    index_t const count = size.rows * size.cols;
    std::vector const weights(as_size(count), 1 / static_cast<float>(count));
    auto const mean = [&]<class T>(T level) {
      return filtered<T>(ex, std::vector(20, level), 10, fw::border::mirror,
                         [&](auto src, auto out) {
                           compiled::correlate(ex, src, out, host_weights{weights.data(), size});
                         });
    };
    INFO(size.rows, "x", size.cols, " weights");
    for (int const level : {33'333, 60'001, 65'534}) {
      CHECK(mean(static_cast<u16>(level)) == std::vector(20, static_cast<u16>(level)));
    }
    if (count > 1000) CHECK(mean(60'001.F)[7] == doctest::Approx(60'001).epsilon(1e-6));
  }
}

TEST_ON_BOTH("empty weights are refused") {
  CHECK_REFUSED("'weights' is 1x0", along_row(Ex{}, std::vector<float>{1}, {}, fw::border::clamp));
}

#ifndef WITHOUT_KERNELS
TEST_CASE("inexact weights give the same bytes on both executors <gpu>") {
  std::mt19937 random;
  std::vector<u8> pixels(300 * 400);
  for (u8& pixel : pixels) pixel = static_cast<u8>(random());
  for (int const side : {3, 6, 11, 23, 34}) {
    std::vector const weights(as_size(side * side), 1.0F / static_cast<float>(side * side));
    auto const on = [&](auto ex) {
      return filtered<u8>(ex, pixels, 300, fw::border::mirror, [&](auto src, auto out) {
        compiled::correlate(ex, src, out, host_weights{weights.data(), {side, side}});
      });
    };
    CHECK(on(fw::gpu{}) == on(fw::cpu{}));
  }
}

TEST_CASE("graphs on two streams keep their own weights, which the caller may then change <gpu>") {
  for (int const side : {3, 9, 65}) {
    std::array<owned_stream, 2> const streams;
    scene<fw::gpu, float> s({{40, 50}, fw::border::wrap}, whole_numbers<float>(0, 99));
    std::array const outs{s.out, s.place<float>({40, 50}, 0)};
    auto const capture = [&](unsigned i) {
      auto weights = exact_weights(side * side, i);
      s.predict(outs[i], weighted_by<float>(weights, {side, side}));
      return captured_graph(streams[i].get(), [&] {
        compiled::correlate(fw::gpu{streams[i].get()}, s.source(), outs[i].view,
                            host_weights{weights.data(), {side, side}});
        std::ranges::fill(weights, 0.0F);
      });
    };
    captured_graph const first = capture(0);
    captured_graph const second = capture(1);
    for (int round = 0; round < 5; ++round) {
      first.replay();
      second.replay();
    }
    REQUIRE_MIRRORED(s.memory);
  }
}
#endif

}  // namespace filter_correlate_suite
