#include <bit>
#include <numeric>

#include "filter/pixels.hpp"

namespace filter_median_suite {
namespace {

template <class T, int R, class Ex>
void check_median(Ex ex, std::vector<setting> const& settings = few_settings()) {
  auto const taps = box_offsets({2 * R + 1, 2 * R + 1});
  for (setting const& how : settings) {
    scene<Ex, T> const s(how, any_values<T>());
    compiled::median<R>(ex, s.source(), s.out.view);
    s.require(ranked<T>(taps, std::ssize(taps) / 2));
  }
}

}  // namespace

TEST_ON_BOTH("medians of bytes") {
  check_median<u8, 0>(Ex{});
  check_median<u8, 1>(Ex{}, usual_settings());
  check_median<u8, 2>(Ex{}, usual_settings());
  check_median<u8, 3>(Ex{});
  check_median<u8, 4>(Ex{});
}

TEST_ON_BOTH("medians of any pixel type") {
  check_median<uchar3, 1>(Ex{}, wide_settings());
  check_median<u16, 1>(Ex{});
  check_median<std::int16_t, 1>(Ex{});
  check_median<std::int16_t, 4>(Ex{});
  check_median<float, 2>(Ex{});
  check_median<float, 4>(Ex{});
  check_median<double, 1>(Ex{});
}

TEST_ON_BOTH("a NaN of either sign is greater than any number") {
  // Of 1, 2, 3..., with a NaN for the middle one.
  auto const median = []<int R, class T>(std::integral_constant<int, R> /*radius*/, T nan) {
    constexpr int side = 2 * R + 1;
    std::vector<T> pixels(side * side);
    std::iota(pixels.begin(), pixels.end(), T{1});
    pixels[side * side / 2] = nan;
    pixels.front() = -std::numeric_limits<T>::infinity();
    return filtered<T>(Ex{}, pixels, side, fw::border::clamp, [](auto src, auto out) {
      compiled::median<R>(Ex{}, src, out);
    })[side * side / 2];
  };
  for (float const nan :
       {NAN, -NAN, std::bit_cast<float>(0xFF80'0001), std::bit_cast<float>(~0U)}) {
    CHECK(median(std::integral_constant<int, 1>{}, nan) == 6);
    CHECK(median(std::integral_constant<int, 1>{}, double{nan}) == 6);
    CHECK(median(std::integral_constant<int, 2>{}, nan) == 14);
    CHECK(median(std::integral_constant<int, 4>{}, nan) == 42);
  }
}

}  // namespace filter_median_suite
