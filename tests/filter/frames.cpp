// Half floats, and pixels of four channels.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "filter/pixels.hpp"

namespace filter_frames_suite {
namespace {

template <class T, class Ex>
void check_separable(Ex ex) {
  for (fw::shape2 const size : {fw::shape2{5, 5}, {11, 4}, {2, 45}, {1, 130}, {100, 1}}) {
    auto const down = exact_weights(size.rows, 2);
    auto const across = exact_weights(size.cols, 3);
    for (setting const& how : size.rows == 11 ? wide_settings() : few_settings()) {
      scene<Ex, T> const s(how, whole_numbers<T>(0, 255));
      compiled::correlate(ex, s.source(), s.out.view, fw::separable(down, across));
      INFO(size.rows, "x", size.cols, " weights");
      s.require(weighted_by<T>(product_of(down, across), size));
    }
  }
}

// filter(sampler, out, footprint) gives the least, or else the greatest.
template <class T, class Ex, class Filter>
void check_extremes(int lowest, bool least, Filter filter) {
  auto const check = [&](fw::footprint const& shape, offsets const& taps) {
    for (setting const& how : taps.size() < 30 ? wide_settings() : few_settings()) {
      scene<Ex, T> const s(how, whole_numbers<T>(lowest, 255));
      filter(s.source(), s.out.view, shape);
      INFO(taps.size(), " offsets");
      s.require(ranked<T>(taps, least ? 0 : std::ssize(taps) - 1));
    }
  };
  for (int const r : {1, 2, 3, 8})
    check(fw::footprint::box(r), box_offsets({2 * r + 1, 2 * r + 1}));
  for (int const r : {2, 9}) check(fw::footprint::disk(r), disk_offsets(r));
}

}  // namespace

TEST_ON_BOTH("weighted sums are floats, and rounded once") {
  check_separable<__half>(Ex{});
  check_separable<uchar4>(Ex{});
}

TEST_ON_BOTH("so is a mean, from one kind of half to the other") {
  for (setting const& how : few_settings()) {
    scene<Ex, __nv_bfloat16, __half> const s(how, whole_numbers<__nv_bfloat16>(-60'000, 60'000));
    compiled::box_mean(Ex{}, s.source(), s.out.view, {2, 32});
    s.require(mean_of<__half>({2, 32}));
  }
}

TEST_ON_BOTH("erode and dilate") {
  check_extremes<__half, Ex>(-3000, false, [](auto src, auto out, fw::footprint const& shape) {
    compiled::dilate(Ex{}, src, out, shape);
  });
  check_extremes<uchar4, Ex>(0, true, [](auto src, auto out, fw::footprint const& shape) {
    compiled::erode(Ex{}, src, out, shape);
  });
}

TEST_ON_BOTH("medians") {
  for (setting const& how : wide_settings()) {
    scene<Ex, __nv_bfloat16> const halves(how, whole_numbers<__nv_bfloat16>(-3000, 3000));
    compiled::median<1>(Ex{}, halves.source(), halves.out.view);
    halves.require(ranked<__nv_bfloat16>(box_offsets({3, 3}), 4));

    scene<Ex, uchar4> const colours(how);
    compiled::median<2>(Ex{}, colours.source(), colours.out.view);
    colours.require(ranked<uchar4>(box_offsets({5, 5}), 12));
  }
}

TEST_ON_BOTH("a half NaN of either sign loses a dilation, and is greatest in a median") {
  for (int const sign : {0, 0x8000}) {
    std::vector<__half> const row{-2.F, __half_raw{static_cast<u16>(sign | 0x7C01)}, -INFINITY};
    for (auto const& shape : {fw::footprint::box(1), fw::footprint::disk(1)}) {
      auto const found = filtered<__half>(Ex{}, row, 1, fw::border::clamp, [&](auto src, auto out) {
        compiled::dilate(Ex{}, src, out, shape);
      });
      CHECK(channel(found[1], 0) == -2);
      CHECK(channel(found[2], 0) == -INFINITY);
    }
    std::vector<__nv_bfloat16> const other{1.F, __nv_bfloat16_raw{static_cast<u16>(sign | 0x7FFF)},
                                           3.F};
    auto const found =
        filtered<__nv_bfloat16>(Ex{}, other, 1, fw::border::clamp,
                                [](auto src, auto out) { compiled::median<1>(Ex{}, src, out); });
    CHECK(channel(found[1], 0) == 3);
  }
}

}  // namespace filter_frames_suite
