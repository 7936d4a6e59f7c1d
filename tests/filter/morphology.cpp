#include <furrow/bands.cuh>

#include "filter/pixels.hpp"

namespace filter_morphology_suite {
namespace {

offsets offsets_of(fw::pattern const& taps) { return {taps.begin(), taps.end()}; }

template <class T, class Ex, class Shape>
void check_dilate(Ex ex, Shape const& shape, offsets const& taps,
                  std::vector<setting> const& settings = few_settings()) {
  for (setting const& how : settings) {
    scene<Ex, T> const s(how, any_values<T>());
    compiled::dilate(ex, s.source(), s.out.view, shape);
    INFO(taps.size(), " offsets");
    s.require(ranked<T>(taps, std::ssize(taps) - 1));
  }
}

template <class T, class Out = T, class Ex, class Shape>
void check_erode(Ex ex, Shape const& shape, offsets const& taps,
                 std::vector<setting> const& settings = few_settings()) {
  for (setting const& how : settings) {
    scene<Ex, T, Out> const s(how, any_values<T>());
    compiled::erode(ex, s.source(), s.out.view, shape);
    INFO(taps.size(), " offsets");
    s.require(ranked<Out>(taps, 0));
  }
}

fw::pattern rectangle(fw::rect bounds) {
  std::vector<fw::index2> taps;
  for (index_t i = bounds.rows * bounds.cols - 1; i >= 0; --i) {
    taps.emplace_back(bounds.row + i % bounds.rows, bounds.col + i / bounds.rows);
  }
  return fw::pattern{taps};
}

// By way of a mask that has the offset (0, 0) at size / 2.
fw::footprint footprint_of(offsets const& taps) {
  fw::index2 reach{0, 0};
  for (fw::index2 const tap : taps) {
    reach = {std::max(reach.row, std::abs(tap.row)), std::max(reach.col, std::abs(tap.col))};
  }
  auto mask = fw::make_array<u8>(fw::cpu{}, {2 * reach.row + 1, 2 * reach.col + 1});
  for (fw::index2 const tap : taps) mask(reach.row + tap.row, reach.col + tap.col) = 7;
  return fw::footprint{mask};
}

// The reference of opening and closing, whose first step is taken under the border too.
template <class Scene>
auto in_two_steps(Scene const& s, offsets const& taps, bool opens) {
  offsets turned;
  for (fw::index2 const tap : taps) turned.emplace_back(-tap.row, -tap.col);
  auto least = ranked<u8>(taps, 0);
  auto greatest = ranked<u8>(turned, std::ssize(taps) - 1);
  return [=, &s](auto /*read*/, fw::index2 at) mutable {
    auto const first_step = [&](index_t drow, index_t dcol) -> u8 {
      index_t const row = fold(at.row + drow, s.how.shape.rows, s.how.mode);
      index_t const col = fold(at.col + dcol, s.how.shape.cols, s.how.col_mode);
      if (row < 0 || col < 0) return s.outside[0];
      auto const read = [&](index_t y, index_t x) {
        return read_bordered(s.image, row + y, col + x, s.how.modes(), s.outside[0]);
      };
      return opens ? least(read, at) : greatest(read, at);
    };
    return opens ? greatest(first_step, at) : least(first_step, at);
  };
}

}  // namespace

TEST_ON_BOTH("erode and dilate by boxes") {
  for (int const radius : {0, 1, 2, 3, 4, 5, 6, 7}) {
    auto const box = fw::pattern::box(radius);
    auto const taps = offsets_of(box);
    check_dilate<u8>(Ex{}, box, taps, radius <= 2 ? usual_settings() : few_settings());
    check_dilate<uchar3>(Ex{}, box, taps, radius <= 3 ? wide_settings() : few_settings());
    if (radius <= 3) check_dilate<uchar3>(Ex{}, box, taps, inner_settings());
    check_erode<u16>(Ex{}, box, taps);
    check_erode<float>(Ex{}, box, taps);
    check_erode<double, float>(Ex{}, fw::footprint::box(radius), taps);
  }
}

TEST_ON_BOTH("by long boxes, in either direction") {
  for (int const length : {15, 16, 17, 32, 47, 150, 420}) {
    for (fw::shape2 const box : {fw::shape2{length, 1}, {2, length}}) {
      auto const taps = box_offsets(box);
      check_erode<float>(Ex{}, footprint_of(taps), taps);
      if (length == 150) check_dilate<uchar3>(Ex{}, footprint_of(taps), taps, wide_settings());
    }
  }
}

TEST_ON_BOTH("erode and dilate by any pattern, which is not mirrored") {
  fw::pattern const nine_but_no_box{{-1, -1}, {1, 1},  {0, 0},  {0, 0}, {0, 1},
                                    {1, 0},   {-1, 0}, {0, -1}, {1, -1}};
  for (fw::pattern const& taps :
       {fw::pattern::disk(3), fw::pattern{{0, 0}, {1, 2}}, nine_but_no_box, rectangle({0, 0, 3, 3}),
        rectangle({2, -20, 7, 12}), fw::pattern{{-900, 0}, {900, 1}}}) {
    check_dilate<u8>(Ex{}, taps, offsets_of(taps));
    check_erode<float>(Ex{}, taps, offsets_of(taps));
    check_erode<u8>(Ex{}, fw::footprint{taps}, offsets_of(taps));
  }
}

TEST_ON_BOTH("by disks and crosses of any size") {
  for (int const radius : {0, 1, 2, 7}) {
    check_erode<u8>(Ex{}, fw::footprint::disk(radius), disk_offsets(radius), wide_settings());
  }
  check_erode<u8>(Ex{}, fw::footprint::disk(19), disk_offsets(19));
  check_dilate<uchar3>(Ex{}, fw::footprint::disk(4), disk_offsets(4), wide_settings());
  for (index_t const r : {20, 90}) {
    auto const cross = fw::footprint::cross(r);
    auto const taps = offsets_where({-r, -r, 2 * r + 1, 2 * r + 1},
                                    [](index_t row, index_t col) { return row == 0 || col == 0; });
    auto const settings = r == 20 ? wide_settings() : few_settings();
    check_dilate<uchar3>(Ex{}, cross, taps, settings);
    check_erode<float>(Ex{}, cross, taps, settings);
    check_erode<double, float>(Ex{}, cross, taps, settings);
  }
}

TEST_ON_BOTH("by a mask with more runs than a kernel's arguments hold") {
  std::mt19937 random;
  auto const taps = offsets_where(
      {-9, -60, 30, 141}, [&](index_t /*row*/, index_t /*col*/) { return random() % 4 == 0; });
  check_erode<float>(Ex{}, footprint_of(taps), taps);
}

TEST_ON_BOTH("a mask of an even size is anchored at size / 2") {
  bool const marks[] = {true, false, false, false, false, true};
  check_erode<u8>(Ex{}, fw::footprint{fw::view2d<bool const, fw::host>{marks, {3, 2}}},
                  {{-1, -1}, {1, 0}});
}

TEST_ON_BOTH("a NaN counts only if all are NaN") {
  Ex const ex;
  float const nan = std::numeric_limits<float>::signaling_NaN();
  auto const both = [&](std::vector<float> const& row, fw::pattern const& taps) {
    return std::pair{
        filtered<float>(ex, row, 1, fw::border::clamp,
                        [&](auto src, auto out) { compiled::erode(ex, src, out, taps); }),
        filtered<float>(ex, row, 1, fw::border::clamp,
                        [&](auto src, auto out) { compiled::dilate(ex, src, out, taps); })};
  };
  for (fw::pattern const& taps :
       {fw::pattern::box(1), fw::pattern::cross(1), rectangle({-10, -1, 20, 3})}) {
    auto const [least, greatest] = both({3, nan, 5, -nan, -INFINITY}, taps);
    CHECK(least == std::vector<float>{3, 3, 5, -INFINITY, -INFINITY});
    CHECK(greatest == std::vector<float>{3, 5, 5, 5, -INFINITY});
    auto const [low, high] = both({nan, -nan}, taps);
    CHECK(std::isnan(low[0]));
    CHECK(std::isnan(high[1]));
  }
}

TEST_ON_BOTH("opening and closing mirror the shape for their dilation") {
  Ex const ex;
  std::vector<u8> const row{0, 0, 9, 9, 0, 0};
  CHECK(filtered<u8>(ex, row, 1, fw::border::clamp, [&](auto src, auto out) {
          compiled::opening(ex, src, out, fw::pattern{{0, -1}, {0, 0}});
        }) == row);

  auto settings = few_settings();
  settings.push_back({{40, 50}, fw::border::symmetric, 0, {15, 20, 8, 9}});
  settings.push_back({{40, 50}, fw::border::mirror, 1, {1, 20, 8, 29}, fw::border::constant});
  for (offsets const& taps : {box_offsets({3, 3}), box_offsets({12, 2}), disk_offsets(2),
                              offsets{{1, 2}, {1, 3}, {4, -1}}}) {
    for (setting const& how : settings) {
      scene<Ex, u8> const s(how);
      compiled::opening(ex, s.source(), s.out.view, footprint_of(taps));
      s.require(in_two_steps(s, taps, true));
      compiled::closing(ex, s.source(), s.out.view, footprint_of(taps));
      s.require(in_two_steps(s, taps, false));
    }
  }
}

TEST_ON_BOTH("in bands, an opening needs the halo of both its steps") {
  auto const open = [](auto ex, auto const& band) {
    compiled::opening(ex, band.src, band.out, fw::footprint::disk(2));
  };
  for (fw::border const mode : all_borders) {
    scene<fw::cpu, u8> const s({{47, 33}, mode});
    CHECK_REFUSED(
        "halo", fw::for_each_band(Ex{}, s.source(), s.out.view, {.halo = 3, .budget = 3000}, open));
    REQUIRE_MIRRORED(s.memory);
    fw::for_each_band(Ex{}, s.source(), s.out.view, {.halo = 4, .budget = 3000}, open);
    s.require(in_two_steps(s, disk_offsets(2), true));
  }
}

TEST_CASE("an empty shape and a bad radius are refused") {
  fw::cpu const ex;
  auto const image = fw::make_array<u8>(ex, {3, 3});
  auto out = fw::make_array<u8>(ex, image.shape());
  auto const src = fw::sampler(image, fw::border::clamp);
  CHECK_REFUSED("'shape' is empty", fw::erode(ex, src, out, {}));
  CHECK_NOTHROW(fw::erode(ex, src, out, {{0, 0}, {1, 1}}));
  CHECK_REFUSED("'shape' is empty", compiled::closing(ex, src, out.view(), fw::footprint{image}));
  CHECK_REFUSED("'radius' is -1", fw::footprint::disk(-1));
  CHECK_REFUSED("'radius' is 2000000", fw::footprint::box(2'000'000));
}

}  // namespace filter_morphology_suite
