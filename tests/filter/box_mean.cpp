#include "filter/pixels.hpp"

namespace filter_box_mean_suite {
namespace {

template <class T, class Ex, class Draw>
void check_mean(Ex ex, fw::shape2 box, std::vector<setting> const& settings, Draw draw) {
  for (setting const& how : settings) {
    scene<Ex, T> const s(how, draw);
    compiled::box_mean(ex, s.source(), s.out.view, box);
    INFO(box.rows, "x", box.cols, " box");
    s.require(mean_of<T>(box));
  }
}

template <class T, class Ex>
std::vector<T> means(Ex ex, std::vector<T> const& pixels, index_t rows, fw::shape2 box,
                     fw::border mode = fw::border::clamp) {
  return filtered<T>(ex, pixels, rows, mode,
                     [&](auto src, auto out) { compiled::box_mean(ex, src, out, box); });
}

}  // namespace

TEST_ON_BOTH("it is the exact mean, rounded once") {
  check_mean<u8>(Ex{}, {2, 3}, usual_settings(), any_values<u8>());
  for (fw::shape2 const box : {fw::shape2{1, 1}, {4, 5}, {18, 2}}) {
    check_mean<float>(Ex{}, box, wide_settings(), any_values<float>());
    check_mean<ushort3>(Ex{}, box, wide_settings(), whole_numbers<ushort3>(0, 65'535));
    check_mean<int>(Ex{}, box, few_settings(), [](auto& memory) {
      return static_cast<int>(memory.draw(index_t{1} << 32) + INT32_MIN);
    });
  }
}

TEST_ON_BOTH("squares, from those that are unrolled to those that take two passes") {
  for (index_t const side : {3, 5, 7, 9, 11, 13, 33, 35}) {
    check_mean<u8>(Ex{}, {side, side}, wide_settings(), any_values<u8>());
    check_mean<float>(Ex{}, {side, side}, few_settings(), any_values<float>());
  }
}

TEST_ON_BOTH("at any length, in either direction") {
  for (int const length : {14, 15, 16, 17, 31, 32, 33, 127, 128, 145, 383, 384, 700}) {
    auto const settings = length == 145 || length == 384 ? wide_settings() : few_settings();
    check_mean<u8>(Ex{}, {length, 1}, settings, any_values<u8>());
    check_mean<float>(Ex{}, {1, length}, settings, whole_numbers<float>(-255, 255));
  }
  check_mean<ushort3>(Ex{}, {400, 2}, few_settings(), whole_numbers<ushort3>(0, 65'535));
}

TEST_ON_BOTH("ties go to even, and the largest box overflows no sum") {
  CHECK(means<u8>(Ex{}, {0, 1, 2, 3, 255}, 1, {1, 2}) == std::vector<u8>{0, 0, 2, 2, 129});
  CHECK(means<int>(Ex{}, {-1, 0, -3, -2}, 1, {1, 2}) == std::vector{-1, 0, -2, -2});
  fw::shape2 const largest{32'768, 32'768};
  CHECK(means<int>(Ex{}, {INT32_MAX, INT32_MAX - 1}, 1, largest, fw::border::wrap)[0] ==
        INT32_MAX - 1);
  CHECK(means<int>(Ex{}, {INT32_MIN}, 1, largest)[0] == INT32_MIN);
  auto const colour =
      means<ushort3>(Ex{}, {{65'535, 0, 1}, {65'534, 1, 2}}, 1, largest, fw::border::wrap)[0];
  CHECK(std::tuple{colour.x, colour.y, colour.z} == std::tuple{65'534, 0, 2});
}

TEST_ON_BOTH("a NaN or a huge pixel spoils only the boxes that hold it") {
  for (int const length : {3, 40}) {
    std::vector<float> row(300, 0.5F);
    row[50] = NAN;
    row[150] = 1e30F;
    auto const found = means(Ex{}, row, 1, {1, length});
    CHECK(std::ranges::count_if(found, [](float mean) { return std::isnan(mean); }) == length);
    CHECK(std::ranges::count(found, 0.5F) == 300 - 2 * length);
  }
}

TEST_ON_BOTH("an empty or an oversized box is refused") {
  CHECK_REFUSED("'box' is 0x3", means<u8>(Ex{}, {1}, 1, {0, 3}));
  CHECK_REFUSED("must lie in 1..32768", means<u8>(Ex{}, {1}, 1, {1, 32'769}));
}

}  // namespace filter_box_mean_suite
