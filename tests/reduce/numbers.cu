// sum, argmin, argmax and histogram.
#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <furrow/reduce.cuh>
#include <furrow/stencil.cuh>
#include <numeric>

#include "support/arena.hpp"
#include "support/cuda.hpp"

namespace reduce_numbers_suite {
namespace {

constexpr fw::shape2 shapes[] = {{1, 1},    {1, 15},    {1, 4097},     {3, 32'769},
                                 {9001, 3}, {70, 1000}, {1, 1'100'003}};

struct right_minus_left {
  FURROW_HOST_DEVICE int operator()(fw::window<u8, 1> w) const { return w(0, 1) - w(0, -1); }
};

template <class Item, class Ex>
void check_histograms(std::initializer_list<index_t> bin_counts) {
  Ex const ex;
  arena<Ex> memory(1 << 24);
  for (index_t const bins : bin_counts) {
    for (fw::shape2 const shape :
         {fw::shape2{0, 3}, {1, 15}, {9001, 3}, {70, 1000}, {1, 300'003}}) {
      memory.clear();
      auto const in = memory.template rows<Item>(shape, bytes_of<Item>, bytes_of<Item>);
      auto const weights = memory.template rows<std::int16_t>(shape);
      auto const counts = memory.template items<u32>(bins);
      auto const sums = memory.template items<double>(bins);
      for (index_t i = 0; i < in.view.size(); ++i) {
        if (sizeof(Item) > 1 && i % 5 != 0)
          in[i] = i % 3 == 0 ? in[i - 1] : static_cast<Item>(memory.draw(bins + 4) - 2);
      }
      memory.publish();
      fw::histogram(ex, in.view, counts.line());
      fw::histogram(ex, in.view, weights.view, sums.line());

      for (index_t bin = 0; bin < bins; ++bin) sums[bin] = counts[bin] = 0;
      for (index_t i = 0; i < in.view.size(); ++i) {
        if (in[i] < 0 || in[i] >= bins) continue;
        ++counts[in[i]];
        sums[in[i]] += weights[i];
      }
      INFO(bins, " bins of ", shape.rows, "x", shape.cols);
      REQUIRE_MIRRORED(memory);
    }
  }
}

}  // namespace

TEST_ON_BOTH("sum widens to 64 bits, with the sign of its items, and floats to double") {
  Ex const ex;
  constexpr index_t size = 3'000'001;
  auto const words = fw::sum(ex, fw::make_array<u32>(ex, size, 0xFFFFFFFFU));
  static_assert(std::is_same_v<decltype(words), u64 const>);
  CHECK(words == u64{0xFFFFFFFFU} * size);
  CHECK(fw::sum(ex, fw::make_array<std::int8_t>(ex, {1001, 77}, std::int8_t{-128})) ==
        index_t{-128} * 1001 * 77);
  CHECK(fw::sum(ex, fw::make_array<u32>(ex, 0)) == 0);

  auto result = fw::make_array<double>(ex, 1);
  fw::sum_async(ex, fw::make_array<__half>(ex, size, __half{2047.F}), result);
  CHECK(to_vector(ex, result)[0] == 2047.0 * size);
}

TEST_ON_BOTH("argmin and argmax find the first of many equal extremes") {
  Ex const ex;
  arena<Ex> memory(1 << 21);
  memory.publish();
  for (fw::shape2 const shape : shapes) {
    for (index_t const padding : {0, 5}) {
      memory.clear();
      auto const in = memory.template rows<u8>(shape, padding, padding);
      auto const items = in.items();
      auto const check = [&](fw::extremum<u8, fw::index2> found, auto expected) {
        CHECK(found.value == *expected);
        CHECK(found.index.row * shape.cols + found.index.col == expected - items.begin());
        CHECK(found.index.col < shape.cols);
      };
      INFO(shape.rows, "x", shape.cols, " padded by ", padding);
      check(fw::argmin(ex, in.view), std::ranges::min_element(items));
      check(fw::argmax(ex, in.view), std::ranges::max_element(items));
    }
  }
}

TEST_ON_BOTH("argmax skips NaNs, and says when there is nothing else") {
  Ex const ex;
  auto items = fw::make_array<float>(ex, 700'001, NAN);
  auto result = fw::make_array<fw::extremum<float>>(ex, 1);
  CHECK_REFUSED("only NaNs", fw::argmax(ex, items));
  CHECK_REFUSED("no items", fw::argmax(ex, items.sub(0, 0)));
  fw::argmax_async(ex, items, result);
  CHECK(to_vector(ex, result)[0].index == -1);

  for (index_t const place : {700'000, 345'679, 345'678, 1}) {
    fw::fill(ex, items.sub(place, 1), -INFINITY);
    auto const [value, index] = fw::argmax(ex, items);
    CHECK(value == -INFINITY);
    CHECK(index == place);
  }
}

TEST_ON_BOTH("argmin gives the position in a batch, and takes a lazy stencil") {
  Ex const ex;
  auto images = fw::make_array<u8>(ex, {5, 300, 700}, u8{50});
  for (fw::index3 const at : {fw::index3{4, 1, 1}, {3, 299, 10}, {3, 17, 698}}) {
    fw::fill(ex, images.sub({at.layer, at.row, at.col, 1, 1, 1}), u8{60});
    auto const [value, index] = fw::argmin(
        ex, fw::lazy::stencil<int, 1>(fw::sampler(images, fw::border::clamp), right_minus_left{}));
    CHECK(value == -10);
    CHECK((index == fw::index3{at.layer, at.row, at.col + 1}));
  }
}

TEST_ON_BOTH("a histogram of signed bytes ignores those that name no bin") {
  check_histograms<std::int8_t, Ex>({0, 1, 100, 300});
}

TEST_ON_BOTH("a histogram may have more bins than a block can hold copies of, or even one") {
  check_histograms<index_t, Ex>({256, 257, 4111, 4112, 8223, 8224, 100'000});
}

TEST_ON_BOTH("a histogram counts a flat image, and refuses counts that could overflow or overlap") {
  Ex const ex;
  auto image = fw::make_array<std::int8_t>(ex, {2000, 3001}, std::int8_t{2});
  auto counts = fw::make_array<u32>(ex, 4, 9U);
  fw::histogram(ex, image.view(), counts);
  CHECK(to_vector(ex, counts) == std::vector<u32>{0, 0, 6'002'000, 0});
  CHECK_REFUSED("the type of the counts counts only to 127",
                fw::histogram(ex, image.sub({0, 0, 1, 128}), image.row(1)));
  CHECK_REFUSED("'counts' overlaps 'in'",
                fw::histogram(ex, image.sub({0, 0, 1, 127}), image.row(0)));
}

}  // namespace reduce_numbers_suite
