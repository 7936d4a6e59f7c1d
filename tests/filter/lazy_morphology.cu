// lazy::erode and lazy::dilate equal the eager filters.
#include "filter/lazy.cuh"

namespace filter_lazy_morphology_suite {
namespace {

// A square, a box that is off its centre, or a disk.
template <class Ex>
fw::pattern any_shape(studio<Ex>& s) {
  if (s.memory.draw(3) == 0) return fw::pattern::disk(1 + s.memory.draw(4));
  if (s.memory.draw(2) == 0) return fw::pattern::box(s.memory.draw(8));
  fw::rect const box{s.memory.draw(9) - 6, s.memory.draw(9) - 6, 1 + s.memory.draw(7),
                     1 + s.memory.draw(12)};
  std::vector<fw::index2> taps;
  taps.reserve(as_size(box.rows * box.cols));
  for (index_t i = 0; i < box.rows * box.cols; ++i)
    taps.emplace_back(box.row + i / box.cols, box.col + i % box.cols);
  return fw::pattern{taps};
}

}  // namespace

using namespace lazy_filters;

TEST_ON_BOTH("lazy::erode and lazy::dilate") {
  check_filter<Ex, u8, uses::every_way>([](studio<Ex>& s) {
    fw::pattern const shape = any_shape(s);
    return std::pair{[=](auto src, auto out) { compiled::erode(Ex{}, src, out, shape); },
                     [=](auto const& src) { return fw::lazy::erode<u8>(src, shape); }};
  });
  check_filter<Ex, float, uses::in_a_chain>([](studio<Ex>& s) {
    fw::pattern const shape = any_shape(s);
    return std::pair{[=](auto src, auto out) { compiled::dilate(Ex{}, src, out, shape); },
                     [=](auto const& src) { return fw::lazy::dilate<float>(src, shape); }};
  });
}

TEST_ON_BOTH("an eager filter at every second pixel") {
  auto const image =
      fw::upload(Ex{}, fw::download(Ex{}, fw::lazy::tabulate<u8>({45, 71}, stirred<u8>{})));
  auto const src = fw::sampler(image, fw::border::mirror);
  auto whole = fw::make_array<u8>(Ex{}, image.shape());
  auto coarse = fw::make_array<u8>(Ex{}, {23, 36});
  compiled::opening(Ex{}, src, whole.view(), fw::pattern::cross(2));
  fw::opening(Ex{}, src.every({2, 2}), coarse, fw::pattern::cross(2));
  auto const all = fw::download(Ex{}, whole);
  auto const some = fw::download(Ex{}, coarse);
  CHECK(picture_of<u8>(coarse.shape(), some.view()).pixels ==
        picture_of<u8>(coarse.shape(), [&](index_t r, index_t c) {
          return all(2 * r, 2 * c);
        }).pixels);
}

}  // namespace filter_lazy_morphology_suite
