#include <furrow/label.cuh>

#include "label/reference.hpp"
#include "label/shapes.hpp"
#include "support/cuda.hpp"

namespace label_measure_suite {
namespace {

// Measures label(layer, row, col) into `count` blobs. One layer is passed as an image.
template <class Ex, class Label = int, class F>
void check_measures(fw::shape3 shape, index_t count, F const& label, spacing how = spacing::odd) {
  arena<Ex> memory(room_for<Label>(shape) + count * bytes_of<fw::blob> + 1024);
  auto const labels = place<Label>(memory, shape, how);
  auto const blobs = memory.template items<fw::blob>(count, 8);
  labels.expect(label);
  memory.publish();

  if (shape.layers == 1) {
    fw::measure_blobs(Ex{}, labels.view.layer(0), blobs.line(), fw::truncated);
  } else {
    fw::measure_blobs(Ex{}, labels.view, blobs.line(), fw::truncated);
  }
  auto const expected = measured(shape, count, labels);
  for (index_t i = 0; i < count; ++i) blobs[i] = expected[as_size(i)];
  INFO(text_of(shape), " into ", count, " blobs");
  REQUIRE_MIRRORED(memory);
}

template <class Ex, class IsSet>
void check_blobs_of(fw::shape3 shape, IsSet const& is_set, spacing how) {
  flooded const labels(shape, fw::connectivity::four, is_set);
  check_measures<Ex>(shape, std::ssize(labels.blobs), labels, how);
}

// From -2 to most - 3, with no regard for neighbours.
auto scattered(index_t most) {
  return [=](index_t l, index_t r, index_t c) { return shapes::scatter(r + 99 * l, c) % most - 2; };
}

}  // namespace

TEST_ON_BOTH("blobs have the area, bounds and sums of their pixels") {
  fw::shape3 const sizes[] = {{1, 150, 301}, {1, 64, 128}, {1, 1, 5000}, {1, 5000, 1}, {1, 1, 1},
                              {3, 70, 130},  {200, 3, 5},  {1, 0, 4},    {0, 4, 4}};
  for (fw::shape3 const shape : sizes) {
    check_blobs_of<Ex>(
        shape, [](index_t l, index_t r, index_t c) { return shapes::discs(r + l, c, 50); },
        spacing::aligned);
    check_blobs_of<Ex>(
        shape, [](index_t l, index_t r, index_t c) { return shapes::noise(r + l, c, 59); },
        spacing::odd);
    check_measures<Ex>(shape, 2, [](index_t, index_t, index_t) { return 1; }, spacing::dense);
  }
}

TEST_ON_BOTH("so do more blobs than a block can hold, and labels that are not connected") {
  check_blobs_of<Ex>(
      {1, 100, 260}, [](index_t, index_t r, index_t c) { return (r + c) % 2 == 0; },
      spacing::dense);
  check_measures<Ex>({1, 100, 260}, 3000, scattered(3000));
  check_measures<Ex>({1, 70, 130}, 9000,
                     [](index_t, index_t r, index_t c) { return (r + c) % 9 * 1024; });
}

TEST_ON_BOTH("labels that name no blob are ignored, and blobs without pixels are empty") {
  constexpr fw::shape3 shape{1, 70, 131};
  for (index_t const count : {0, 7, 300}) {
    check_measures<Ex>(shape, count, scattered(20));
    check_measures<Ex, std::int8_t>(shape, count, scattered(130));
    check_measures<Ex, index_t>(shape, count, [](index_t l, index_t r, index_t c) {
      return scattered(20)(l, r, c) + (c % 3 == 0 ? index_t{1} << 32 : 0);
    });
  }
}

TEST_ON_BOTH("blobs in one part, in many and in none may be neighbours in the output") {
  // Label 3k is one pixel, 3k + 1 a column of every tile that it crosses, and 3k + 2 is missing.
  auto const label = [](index_t, index_t r, index_t c) { return r == c ? 3 * c : 3 * c + 1; };
  for (index_t const count : {1, 31, 32, 33, 256, 257, 900}) {
    check_measures<Ex>({1, 200, 200}, count, label);
  }
}

TEST_ON_BOTH("a negative label is background, and needs no room") {
  auto const labels = fw::upload(Ex{}, std::vector{-1, 1, 1, INT32_MIN});
  auto blobs = fw::make_array<fw::blob>(Ex{}, 1);
  fw::measure_blobs(Ex{}, labels.reshape({1, 4}), blobs);
  CHECK(to_vector(Ex{}, blobs)[0] == fw::blob{2, {0, 1, 1, 2}, 0, 3});
}

TEST_ON_BOTH("measure_blobs refuses an output that overlaps the labels") {
  auto blobs = fw::make_array<fw::blob>(Ex{}, 2);
  fw::view2d<int, typename Ex::space> const labels{reinterpret_cast<int*>(blobs.data()), {2, 2}};
  CHECK_REFUSED("'blobs' overlaps 'labels'", fw::measure_blobs(Ex{}, labels, blobs));
}

#ifndef WITHOUT_KERNELS
TEST_CASE("each replay of a graph measures afresh, into pinned memory too <gpu>") {
  owned_stream const stream;
  fw::gpu const ex{stream.get()};
  auto labels = fw::make_array<int>(ex, {200, 300});
  auto pinned = fw::make_pinned_array<fw::blob>(2);
  fw::view1d<fw::blob> const blobs{pinned.data(), 2};
  captured_graph const graph(stream.get(), [&] { fw::measure_blobs(ex, labels, blobs); });
  for (int const label : {1, 2, 2}) {
    fw::fill(ex, labels, label);
    graph.replay();
    fw::check(cudaStreamSynchronize(stream.get()));
    CHECK(std::vector(pinned.data(), pinned.data() + 2) ==
          measured({1, 200, 300}, 2, [=](index_t, index_t, index_t) { return label; }));
  }
}

// The CPU's indices have 64 bits at any size, and there this would take minutes.
struct halves {
  index_t rows;
  FURROW_HOST_DEVICE u8 operator()(index_t row, index_t /*col*/) const {
    return row == rows / 2 ? 0 : row < rows / 2 ? 1 : 2;
  }
};

TEST_CASE("blobs of over 2^32 pixels are labelled and measured [large] <gpu>") {
  fw::gpu const ex;
  constexpr index_t half = 65'537;
  constexpr index_t cols = 65'539;
  auto const mask = fw::lazy::tabulate<u8>({2 * half + 1, cols}, halves{2 * half + 1});
  auto labels = fw::make_array<u8>(ex, mask.shape(), fw::uninitialized);
  auto blobs = fw::make_array<fw::blob>(ex, fw::label(ex, mask, labels, fw::connectivity::eight));
  auto const band = [&](index_t top) {
    return fw::blob{
        half * cols, {top, 0, half, cols}, (top + half / 2) * half * cols, cols / 2 * half * cols};
  };
  fw::measure_blobs(ex, labels, blobs);
  CHECK(to_vector(ex, blobs) == std::vector{band(0), band(half + 1)});
  fw::measure_blobs(ex, mask, blobs);
  CHECK(to_vector(ex, blobs) == std::vector{band(0), band(half + 1)});
}
#endif

}  // namespace label_measure_suite
