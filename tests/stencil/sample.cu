#include <furrow/stencil.cuh>

#include "stencil/reference.hpp"
#include "support/cuda.hpp"

namespace stencil_sample_suite {
namespace {

// `skew` misaligns the image, the output and their pitches, in units of the pixel's alignment.
template <class T, class Ex>
void check_sample(Ex ex, fw::shape2 shape, fw::pattern const& taps, fw::border mode, index_t skew,
                  fw::rect part) {
  constexpr index_t unit = alignof(T);
  index_t const k = taps.size();
  arena<Ex> memory((shape.rows + 2) * (shape.cols * (k + 1) * bytes_of<T> + 32 * unit + 256));
  auto const aligning = [&](index_t cols) {
    return skew == 0 ? (16 - cols * bytes_of<T> % 16) % 16 : skew * unit;
  };
  auto const image = memory.template rows<T>(shape, skew * unit, aligning(shape.cols));
  auto const out = memory.template rows<T>({part.rows, part.cols * k}, skew * 3 % 16 * unit,
                                           aligning(part.cols * k));
  T const outside = memory.template items<T>(1)[0];
  memory.publish();
  fw::sample(ex, fw::sampler(image.view, mode, outside).region(part), out.view, taps);
  for (index_t i = 0; i < out.view.size(); ++i) {
    index_t const pixel = i / k;
    out.set(i, read_bordered(image, part.row + pixel / part.cols + taps[i % k].row,
                             part.col + pixel % part.cols + taps[i % k].col,
                             {.rows = mode, .cols = mode}, outside));
  }
  INFO(sizeof(T), "-byte pixels, ", shape.rows, "x", shape.cols, ", ", k, " taps, border ",
       static_cast<int>(mode), ", skew ", skew);
  REQUIRE_MIRRORED(memory);
}

template <class T, class Ex>
void check_sample(Ex ex, fw::shape2 shape, fw::pattern const& taps, fw::border mode,
                  index_t skew = 0) {
  check_sample<T>(ex, shape, taps, mode, skew, {0, 0, shape.rows, shape.cols});
}

template <class T, class Ex>
void check_pixel_type(Ex ex) {
  for (fw::border const mode : all_borders) {
    check_sample<T>(ex, {9, 150}, fw::pattern::box(1), mode, static_cast<index_t>(mode));
  }
}

}  // namespace

TEST_ON_BOTH("bytes: every border, from images smaller than the pattern to several tiles") {
  for (fw::border const mode : all_borders) {
    for (fw::shape2 const shape :
         {fw::shape2{1, 1}, {2, 3}, {3, 5}, {70, 2}, {5, 511}, {4, 512}, {9, 513}}) {
      check_sample<u8>(Ex{}, shape, fw::pattern::rings({0, 1}, 4), mode);
      check_sample<u8>(Ex{}, shape, fw::pattern::cross(4), mode, 1 + shape.cols % 15);
    }
  }
}

TEST_ON_BOTH("any number of taps, up to 1024") {
  std::mt19937 random;
  for (int const count : {0, 1, 2, 3, 9, 25, 32, 64, 1024}) {
    std::vector<fw::index2> taps(static_cast<std::size_t>(count));
    for (fw::index2& tap : taps) {
      tap = {static_cast<int>(random() % 9) - 6, static_cast<int>(random() % 40) - 3};
    }
    check_sample<u8>(Ex{}, {7, 5000 / (count + 1) + 3}, fw::pattern{taps}, fw::border::symmetric,
                     count % 4);
  }
}

TEST_ON_BOTH("any pixel type") {
  check_pixel_type<u16>(Ex{});
  check_pixel_type<blob<3>>(Ex{});
  check_pixel_type<float>(Ex{});
  check_pixel_type<double>(Ex{});
  check_pixel_type<blob<12, 4>>(Ex{});
  check_pixel_type<awkward>(Ex{});
  check_pixel_type<blob<132, 4>>(Ex{});
}

TEST_ON_BOTH("a pattern may lie off centre, or be too wide for a tile") {
  for (fw::border const mode : all_borders) {
    check_sample<u8>(Ex{}, {30, 200}, {{-500, 700}, {-501, 703}}, mode);
    check_sample<u8>(Ex{}, {30, 200}, {{-60, -100}, {60, 100}, {0, 0}}, mode, 1);
    check_sample<float>(Ex{}, {30, 200}, {{-100, -100}, {100, 100}}, mode);
    check_sample<u8>(Ex{}, {30, 200}, {{0, -3000}, {2000, 1}}, mode, 1);
  }
}

TEST_ON_BOTH("a region reads its real neighbours") {
  for (fw::rect const part :
       {fw::rect{3, 5, 20, 590}, {0, 599, 40, 1}, {40, 600, 0, 0}, {39, 0, 1, 600}}) {
    check_sample<u8>(Ex{}, {40, 600}, fw::pattern::disk(2), fw::border::constant, 0, part);
  }
}

TEST_ON_BOTH("images of thousands of tiles [large]") {
  check_sample<u8>(Ex{}, {2049, 2051}, fw::pattern::rings({0, 1}, 4), fw::border::mirror);
  check_sample<u8>(Ex{}, {2049, 4100}, {{1, -1}}, fw::border::wrap, 3);
  check_sample<float>(Ex{}, {300'001, 3}, fw::pattern::cross(1), fw::border::clamp);
}

TEST_ON_BOTH("sample refuses a wrong shape and an overlap, but not a neighbour") {
  Ex const ex;
  auto image = fw::make_array<u8>(ex, {4, 10}, u8{3});
  auto const left = fw::sampler(image.sub({0, 0, 4, 5}), fw::border::constant);
  fw::pattern const one{{0, 1}};
  CHECK_REFUSED("'out' is 4x5 but must be 4x45",
                fw::sample(ex, left, image.sub({0, 5, 4, 5}), fw::pattern::box(1)));
  CHECK_REFUSED("'out' overlaps 'src'", fw::sample(ex, left, image.sub({0, 0, 4, 5}), one));
  CHECK_REFUSED("'out' overlaps 'src'", fw::sample(ex, left, image.sub({0, 4, 4, 5}), one));
  CHECK_REFUSED("do not lie in an image of 4x5", left.region({0, 1, 4, 5}));
  fw::sample(ex, left, image.sub({0, 5, 4, 5}), one);
  CHECK(to_vector(ex, image.row(3)) == std::vector<u8>{3, 3, 3, 3, 3, 3, 3, 3, 3, 0});
}

#ifndef WITHOUT_KERNELS
TEST_CASE("two streams sample different patterns at once <gpu> [large]") {
  std::array<owned_stream, 2> const streams;
  arena<fw::gpu> memory(1 << 24);
  auto const image = memory.rows<u8>({500, 500});
  memory.publish();
  for (int round = 0; round < 40; ++round) {
    auto const out = memory.rows<u8>({500, 500});
    fw::sample(fw::gpu{streams[as_size(round % 2)].get()},
               fw::sampler(image.view, fw::border::wrap), out.view, {{round, -round}});
    for (index_t i = 0; i < 500 * 500; ++i) {
      out[i] = image((i / 500 + round) % 500, (i + 500 - round) % 500);
    }
  }
  REQUIRE_MIRRORED(memory);
}
#endif

namespace {

template <class T, class Ex>
void check_points(Ex ex) {
  arena<Ex> memory(4 << 20);
  for (index_t const k : {1, 5, 33, 300, 1024}) {
    memory.clear();
    fw::borders const mode{.rows = all_borders[as_size(memory.draw(5))],
                           .cols = all_borders[as_size(k % 5)]};
    std::vector<fw::index2> taps(as_size(k));
    for (fw::index2& tap : taps) tap = {memory.draw(21) - 10, memory.draw(21) - 10};
    auto const image = memory.template rows<T>({23, 31}, alignof(T), alignof(T));
    auto const points = memory.template items<fw::index2>(20 + 30'000 / k);
    auto const out = memory.template rows<T>({points.view.size(), k}, 0, alignof(T));
    auto const total = memory.template items<index_t>(1);
    T const outside = memory.template items<T>(1)[0];
    total[0] = k == 5 ? out.view.rows() : memory.draw(out.view.rows());
    for (index_t i = 0; i < total[0]; ++i) points[i] = {memory.draw(60) - 15, memory.draw(60) - 15};
    memory.publish();

    auto const src = fw::sampler(image.view, mode, outside).region({1, 1, 2, 2});
    if (k == 5) {
      fw::sample(ex, src, points.line(), out.view, fw::pattern{taps});
    } else {
      fw::sample(ex, src, fw::counted(points.line(), total.line()), out.view, fw::pattern{taps});
    }
    for (index_t i = 0; i < total[0] * k; ++i) {
      fw::index2 const tap = taps[as_size(i % k)];
      out.set(i, read_bordered(image, points[i / k].row + tap.row, points[i / k].col + tap.col,
                               mode, outside));
    }
    INFO(k, " taps");
    REQUIRE_MIRRORED(memory);
  }
}

struct down_the_diagonal {
  __host__ __device__ fw::index2 operator()(index_t i) const { return {i, i}; }
};

}  // namespace

TEST_ON_BOTH("samples at points, inside the image and outside, as far as they are counted") {
  check_points<u8>(Ex{});
  check_points<u32>(Ex{});
  check_points<blob<12, 4>>(Ex{});
}

TEST_ON_BOTH("counted points may have more tiles than there are blocks") {
  constexpr index_t capacity = 40'000;
  arena<Ex> memory(capacity * 130 + 4096);
  auto const image = memory.template rows<u8>({9, 9});
  auto const out = memory.template rows<u8>({capacity, 129});
  auto const total = memory.template items<index_t>(1);
  total[0] = capacity - 3;
  memory.publish();
  fw::sample(
      Ex{}, fw::sampler(image.view, fw::border::wrap),
      fw::counted(fw::lazy::tabulate<fw::index2>(capacity, down_the_diagonal{}), total.line()),
      out.view, fw::pattern{std::vector<fw::index2>(129, {0, 1})});
  for (index_t i = 0; i < total[0] * 129; ++i) out[i] = image(i / 129 % 9, (i / 129 + 1) % 9);
  REQUIRE_MIRRORED(memory);
}

TEST_ON_BOTH("points may be lazy, and need an output of a row for each") {
  arena<Ex> memory(4096);
  auto const image = memory.template rows<u8>({4, 4});
  auto const out = memory.template rows<u8>({4, 1});
  memory.publish();
  auto const src = fw::sampler(image.view, fw::border::clamp);
  auto const points = fw::lazy::tabulate<fw::index2>(4, down_the_diagonal{});
  CHECK_REFUSED("must be 4x2", fw::sample(Ex{}, src, points, out.view, {{0, 0}, {0, 1}}));
  CHECK_REFUSED("overlaps 'src'",
                fw::sample(Ex{}, src, points, image.view.sub({0, 0, 4, 1}), {{0, 0}}));
  fw::sample(Ex{}, src, points, out.view, {{0, 0}});
  for (index_t i = 0; i < 4; ++i) out[i] = image(i, i);
  REQUIRE_MIRRORED(memory);
}

}  // namespace stencil_sample_suite
