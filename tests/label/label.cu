#include <cuda_fp16.h>

#include <functional>
#include <furrow/label.cuh>
#include <furrow/stencil.cuh>
#include <limits>
#include <utility>

#include "label/reference.hpp"
#include "label/shapes.hpp"
#include "support/cuda.hpp"

namespace label_label_suite {
namespace {

constexpr auto four = fw::connectivity::four;
constexpr auto eight = fw::connectivity::eight;

// Labels an image of is_set(row, col), whose rows start at every alignment. Returns the count.
template <class Ex, class Label = int, class IsSet>
index_t check_labels(fw::shape2 shape, fw::connectivity neighbours, IsSet const& is_set) {
  arena<Ex> memory(shape.rows * (shape.cols + 1) * (1 + bytes_of<Label>)+1024);
  auto const mask = memory.template rows<u8>(shape, 1, shape.rows % 2);
  auto const labels = memory.template rows<Label>(shape, 0, bytes_of<Label>);
  for (index_t i = 0; i < mask.view.size(); ++i) {
    mask[i] = is_set(i / shape.cols, i % shape.cols) ? std::max<u8>(mask[i], 1) : 0;
  }
  memory.publish();

  index_t const count = fw::label(Ex{}, mask.view, labels.view, neighbours);
  flooded const expected({1, shape.rows, shape.cols}, neighbours,
                         [&](index_t, index_t row, index_t col) { return mask(row, col) != 0; });
  for (index_t i = 0; i < labels.view.size(); ++i) {
    labels[i] = static_cast<Label>(expected(0, i / shape.cols, i % shape.cols));
  }
  INFO(shape.rows, "x", shape.cols, ", with ", static_cast<int>(neighbours), " neighbours");
  CHECK(count == std::ssize(expected.blobs));
  REQUIRE_MIRRORED(memory);
  return count;
}

// The counts with four and with eight neighbours.
template <class Ex, class IsSet>
std::pair<index_t, index_t> check_both(fw::shape2 shape, IsSet const& is_set) {
  return {check_labels<Ex>(shape, four, is_set), check_labels<Ex>(shape, eight, is_set)};
}

using counts = std::pair<index_t, index_t>;

auto noise(unsigned percent) {
  return [=](index_t row, index_t col) { return shapes::noise(row, col, percent); };
}

struct brighter {
  FURROW_HOST_DEVICE bool operator()(u8 pixel) const { return pixel > 110; }
};

struct rises {
  FURROW_HOST_DEVICE bool operator()(fw::window<u8, 1> w) const { return w(0, 0) > w(-1, 1); }
};

}  // namespace

TEST_ON_BOTH("noise of every density has the labels of a flood") {
  for (unsigned const percent : {0U, 1U, 10U, 25U, 41U, 50U, 59U, 75U, 90U, 99U, 100U}) {
    check_both<Ex>({101, 555}, noise(percent));
  }
}

TEST_ON_BOTH("so has every size about a word and a tile, one row and one column") {
  fw::shape2 const sizes[] = {{0, 0},    {0, 5},    {5, 0},    {1, 1},    {2, 2},    {3, 31},
                              {32, 32},  {33, 33},  {31, 255}, {64, 256}, {65, 257}, {1, 20'001},
                              {2, 8193}, {9, 2100}, {777, 1},  {600, 2},  {513, 7},  {257, 65}};
  for (fw::shape2 const shape : sizes) {
    for (unsigned const percent : {55U, 100U}) check_both<Ex>(shape, noise(percent));
  }
}

TEST_ON_BOTH("a spiral, combs and a snake are one blob each, however late their ends meet") {
  constexpr fw::shape2 shape{300, 801};
  std::function<bool(index_t, index_t)> const winding[] = {
      [=](index_t r, index_t c) { return shapes::spiral(r, c, shape); },
      [=](index_t r, index_t c) { return c % 2 == 0 || r == shape.rows - 1; },
      [=](index_t r, index_t c) { return c % 2 == 0 || r == 0; },
      [=](index_t r, index_t c) { return r % 2 == 0 || c == shape.cols - 1; },
      // Teeth that grow to the right, so that each is met before the one on its left.
      [=](index_t r, index_t c) {
        return (c % 2 == 0 && r >= (shape.cols - c) / 3) || r == shape.rows - 1;
      },
      [=](index_t r, index_t c) { return c % 2 == 0 || r == (c % 4 == 1 ? 0 : shape.rows - 1); }};
  for (auto const& is_set : winding) CHECK(check_both<Ex>(shape, is_set) == counts{1, 1});
}

TEST_ON_BOTH("chequerboards and diagonals join only through corners") {
  constexpr fw::shape2 shape{128, 640};
  for (index_t const side : {1, 2, 32}) {
    for (index_t const first : {0, 1}) {
      auto const squares = [=](index_t r, index_t c) { return (r / side + c / side) % 2 == first; };
      CHECK(check_both<Ex>(shape, squares) == counts{128 * 640 / (2 * side * side), 1});
    }
  }
  for (index_t const slope : {1, 3}) {
    auto const lines = [=](index_t r, index_t c) { return (c + slope * r) % 4 == 3; };
    CHECK(check_both<Ex>(shape, lines).first == 128 * 640 / 4);
  }
}

TEST_ON_BOTH("labels may be integers of any width") {
  auto const discs = [](index_t r, index_t c) { return shapes::discs(r, c, 30); };
  CHECK(check_labels<Ex, std::int8_t>({90, 270}, eight, discs) == 27);
  check_labels<Ex, u16>({70, 301}, four, noise(50));
  check_labels<Ex, u64>({70, 301}, four, noise(50));
}

TEST_ON_BOTH("a type that cannot number the blobs is refused, and nothing is written") {
  arena<Ex> memory(4096);
  auto const mask = memory.template rows<u8>({1, 256});
  auto const labels = memory.template rows<std::int8_t>({1, 256});
  for (index_t i = 0; i < 256; ++i) mask[i] = static_cast<u8>(i % 2);
  memory.publish();
  CHECK_REFUSED("'mask' has 128 blobs, but the type of 'labels' counts only to 127",
                fw::label(Ex{}, mask.view, labels.view, four));

  REQUIRE_MIRRORED(memory);
  CHECK(check_labels<Ex, std::int8_t>({1, 255}, four, [](index_t, index_t c) { return c % 2; }) ==
        127);
}

TEST_ON_BOTH("each layer of a batch has its own blobs, and the numbers run on") {
  fw::shape3 const sizes[] = {{3, 32, 260}, {5, 21, 300}, {300, 1, 9},
                              {70, 5, 3},   {0, 2, 2},    {2, 0, 2}};
  for (fw::shape3 const shape : sizes) {
    for (auto const neighbours : {four, eight}) {
      arena<Ex> memory(room_for<u8>(shape) + room_for<int>(shape) + 1024);
      auto const how = neighbours == four ? spacing::dense : spacing::odd;
      auto const pixels = place<u8>(memory, shape, how);
      auto const labels = place<int>(memory, shape, how);
      auto const total = memory.template items<index_t>(1);
      memory.publish();

      fw::label_async(Ex{}, fw::lazy::transform<bool>(pixels.view, brighter{}), labels.view,
                      total.line(), neighbours);
      flooded const expected(shape, neighbours, [&](index_t l, index_t r, index_t c) {
        return brighter{}(pixels(l, r, c));
      });
      labels.expect(expected);
      total[0] = std::ssize(expected.blobs);
      INFO(text_of(shape));
      REQUIRE_MIRRORED(memory);
    }
  }
}

TEST_ON_BOTH("a lazy stencil is a mask") {
  constexpr fw::shape2 shape{150, 333};
  arena<Ex> memory(6 * 150 * 333);
  auto const pixels = memory.template rows<u8>(shape);
  auto const labels = memory.template rows<int>(shape);
  memory.publish();
  fw::label(Ex{}, fw::lazy::stencil<bool, 1>(fw::sampler(pixels.view, fw::border::wrap), rises{}),
            labels.view, four);
  flooded const expected({1, 150, 333}, four, [&](index_t, index_t r, index_t c) {
    return pixels(r, c) > pixels((r + 149) % 150, (c + 1) % 333);
  });
  for (index_t i = 0; i < labels.view.size(); ++i) {
    labels[i] = static_cast<int>(expected(0, i / 333, i % 333));
  }
  REQUIRE_MIRRORED(memory);
}

TEST_ON_BOTH("any number but zero is foreground, and labels may replace their mask") {
  Ex const ex;
  auto const check = [&](auto const& pixels) {
    auto const mask = fw::upload(ex, pixels);
    auto labels = fw::make_array<int>(ex, 6);
    CHECK(fw::label(ex, mask.view().reshape({1, 6}), labels.view().reshape({1, 6}), four) == 3);
    CHECK(to_vector(ex, labels) == std::vector{1, 0, 2, 2, 0, 3});
  };
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  check(std::vector{0.25F, -0.0F, nan, -1.0F, 0.0F, 1e-30F});
  check(std::vector<__half>{0.25F, -0.0F, nan, -1.0F, 0.0F, 9.0F});

  auto both = fw::upload(ex, std::vector{256, 0, -1, 0, 7, 0});
  auto const image = both.view().reshape({2, 3});
  CHECK(fw::label(ex, image, image, four) == 3);
  CHECK(to_vector(ex, both) == std::vector{1, 0, 2, 0, 3, 0});
}

TEST_ON_BOTH("label refuses a wrong shape, an overlap and an unknown connectivity") {
  Ex const ex;
  auto image = fw::make_array<int>(ex, {4, 6});
  auto const left = image.sub({0, 0, 4, 3});
  CHECK_REFUSED("'labels' is 4x3 but 'mask' is 4x6", fw::label(ex, image, left, four));
  CHECK_REFUSED("'labels' overlaps 'mask'", fw::label(ex, left, image.sub({0, 1, 4, 3}), four));
  CHECK_REFUSED("the connectivity is 2", fw::label(ex, image, image, fw::connectivity{2}));
  auto wide = fw::make_array<u64>(ex, {1, 3});
  fw::view1d<index_t, typename Ex::space> const total{reinterpret_cast<index_t*>(wide.data()), 1};
  CHECK_REFUSED("'total' overlaps 'labels'",
                fw::label_async(ex, left.sub({0, 0, 1, 3}), wide, total, four));
}

}  // namespace label_label_suite
