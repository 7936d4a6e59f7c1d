#include <bit>
#include <numeric>

#include "filter/pixels.hpp"

namespace {

// The reference: element `rank` of the sorted pixels at `taps`.
template <class T>
auto ranked(fw::pattern const& taps, index_t rank) {
  return [&taps, rank](auto read, fw::index2 /*at*/) {
    return pixel_from<T>([&](int c) {
      std::vector<double> values;
      for (fw::index2 const tap : taps) values.push_back(channel(read(tap.row, tap.col), c));
      std::nth_element(values.begin(), values.begin() + rank, values.end());
      return values[as_size(rank)];
    });
  };
}

template <class T>
auto any_values() {
  if constexpr (std::is_signed_v<T>) return whole_numbers<T>(-30'000, 30'000);
  return whole_numbers<T>(0, sizeof(T) == 2 ? 65'535 : 255);
}

template <class T, class Ex>
void check_dilate(Ex ex, fw::pattern const& taps,
                  std::vector<setting> const& settings = few_settings()) {
  for (setting const& how : settings) {
    scene<Ex, T> const s(how, any_values<T>());
    compiled::dilate(ex, s.source(), s.out.view, taps);
    s.require(ranked<T>(taps, taps.size() - 1));
  }
}

template <class T, class Ex>
void check_erode(Ex ex, fw::pattern const& taps) {
  for (setting const& how : few_settings()) {
    scene<Ex, T> const s(how, any_values<T>());
    compiled::erode(ex, s.source(), s.out.view, taps);
    s.require(ranked<T>(taps, 0));
  }
}

template <class T, int R, class Ex>
void check_median(Ex ex, std::vector<setting> const& settings = few_settings()) {
  auto const taps = fw::pattern::box(R);
  for (setting const& how : settings) {
    scene<Ex, T> const s(how, any_values<T>());
    compiled::median<R>(ex, s.source(), s.out.view);
    s.require(ranked<T>(taps, taps.size() / 2));
  }
}

fw::pattern rectangle(fw::rect bounds) {
  std::vector<fw::index2> taps;
  for (index_t i = bounds.rows * bounds.cols - 1; i >= 0; --i) {
    taps.emplace_back(bounds.row + i % bounds.rows, bounds.col + i / bounds.rows);
  }
  return fw::pattern{taps};
}

}  // namespace

TEST_ON_BOTH("erode and dilate by boxes") {
  for (int const radius : {0, 1, 2, 3, 4, 6}) {
    auto const box = fw::pattern::box(radius);
    check_dilate<u8>(Ex{}, box, radius <= 2 ? usual_settings() : few_settings());
    check_dilate<uchar3>(Ex{}, box);
    check_erode<u16>(Ex{}, box);
    check_erode<float>(Ex{}, box);
  }
}

TEST_ON_BOTH("erode and dilate by any pattern, which is not mirrored") {
  fw::pattern const nine_but_no_box{{-1, -1}, {1, 1},  {0, 0},  {0, 0}, {0, 1},
                                    {1, 0},   {-1, 0}, {0, -1}, {1, -1}};
  for (fw::pattern const& taps :
       {fw::pattern::disk(3), fw::pattern{{0, 0}, {1, 2}}, nine_but_no_box, rectangle({0, 0, 3, 3}),
        rectangle({2, -20, 7, 12}), fw::pattern{{-900, 0}, {900, 1}}}) {
    check_dilate<u8>(Ex{}, taps);
    check_erode<float>(Ex{}, taps);
  }
}

TEST_ON_BOTH("erode passes over a NaN, and refuses an empty pattern") {
  Ex const ex;
  float const nan = std::numeric_limits<float>::signaling_NaN();
  auto const erode = [&](fw::pattern const& taps) {
    return filtered<float>(ex, std::vector{3.0F, nan, 5.0F}, 1, fw::border::clamp,
                           [&](auto src, auto out) { compiled::erode(ex, src, out, taps); });
  };
  CHECK(erode(fw::pattern::box(1)) == std::vector<float>{3, 3, 5});
  CHECK(erode(fw::pattern::cross(1)) == std::vector<float>{3, 3, 5});
  CHECK_REFUSED("'taps' is empty", erode({}));
}

TEST_ON_BOTH("medians of bytes") {
  check_median<u8, 0>(Ex{});
  check_median<u8, 1>(Ex{}, usual_settings());
  check_median<u8, 2>(Ex{}, usual_settings());
  check_median<u8, 3>(Ex{});
  check_median<u8, 4>(Ex{});
}

TEST_ON_BOTH("medians of any pixel type") {
  check_median<uchar3, 1>(Ex{});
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
