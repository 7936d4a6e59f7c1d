// Thrust's and CUB's algorithms on furrow's views, and furrow's on Thrust's memory.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <algorithm>
#include <furrow/interop/thrust.cuh>
#include <numeric>
#include <vector>

#include "support/cuda.hpp"

#ifndef WITHOUT_KERNELS
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#endif

namespace interop_thrust_suite {
namespace {

constexpr fw::shape2 whole{40, 70};
constexpr fw::rect part{3, 5, 31, 53};

struct scattered {
  __host__ __device__ int operator()(index_t row, index_t col) const {
    return static_cast<int>((row * whole.cols + col) * 7919 % 10'007);
  }
};

template <class Ex>
auto scattered_image(Ex ex) {
  auto image = fw::make_array<int>(ex, whole);
  fw::tabulate(ex, image, scattered{});
  return image;
}

/// The image, with `change` applied to the list of the elements of `part`.
template <class Change>
std::vector<int> expected_image(Change change) {
  std::vector<int> image = to_vector(fw::cpu{}, scattered_image(fw::cpu{}));
  auto const place = [](std::size_t i) {
    auto const k = static_cast<index_t>(i);
    return as_size((part.row + k / part.cols) * whole.cols + part.col + k % part.cols);
  };
  std::vector<int> items(as_size(part.rows * part.cols));
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = image[place(i)];
  change(items);
  for (std::size_t i = 0; i < items.size(); ++i) image[place(i)] = items[i];
  return image;
}

void add_up(std::vector<int>& items) {
  std::partial_sum(items.begin(), items.end(), items.begin());
}

}  // namespace

TEST_ON_BOTH("Thrust sorts and scans a sub-view, and leaves the rest alone") {
  Ex const ex;
  auto image = scattered_image(ex);
  auto const [first, last] = fw::to_thrust(image.sub(part));
  CHECK(last - first == part.rows * part.cols);

  thrust::sort(fw::to_thrust(ex), first, last);
  thrust::inclusive_scan(fw::to_thrust(ex), first, last, first);
  CHECK(to_vector(ex, image) == expected_image([](std::vector<int>& items) {
          std::ranges::sort(items);
          add_up(items);
        }));
}

TEST_ON_BOTH("Thrust finds the memory space from the iterators alone") {
  auto const image = scattered_image(Ex{});
  auto const [first, last] = fw::to_thrust(image);
  auto const items = to_vector(Ex{}, image);
  CHECK(thrust::reduce(first, last) == std::accumulate(items.begin(), items.end(), 0));
  CHECK(static_cast<int>(first[1000]) == items[1000]);

  auto const [row_first, row_last] = fw::to_thrust(image.row(2));
  std::vector<int> row(as_size(whole.cols));
  thrust::copy(row_first, row_last, row.begin());
  CHECK(std::equal(row.begin(), row.end(), items.begin() + 2 * whole.cols));

  auto const [none_first, none_last] = fw::to_thrust(image.sub({0, 0, 5, 0}));
  CHECK(none_last - none_first == 0);
}

TEST_ON_BOTH("a zip's iterators move its members together, at a pitch that is no whole element") {
  Ex const ex;
  auto numbers = fw::make_array<int>(ex, {3, 30}, 7);
  auto colours = fw::make_array<uchar3>(ex, {3, 30}, uchar3{1, 2, 3});
  REQUIRE(colours.pitch().count() % 3 != 0);
  auto new_numbers = fw::make_array<int>(ex, 90);
  auto new_colours = fw::make_array<uchar3>(ex, 90);

  auto const [first, last] = fw::to_thrust(fw::zip(numbers, colours));
  thrust::copy(fw::to_thrust(ex), first, last,
               fw::to_thrust(fw::zip(new_numbers, new_colours)).first);
  CHECK(to_vector(ex, new_numbers) == std::vector(90, 7));
  CHECK(std::ranges::all_of(to_vector(ex, new_colours),
                            [](uchar3 c) { return c.x == 1 && c.y == 2 && c.z == 3; }));
}

#ifndef WITHOUT_KERNELS
static __global__ void mark_first(fw::view1d<int> items) { items[0] = -1; }

TEST_CASE("CUB reads and writes a sub-view <gpu>") {
  fw::gpu const ex;
  auto image = scattered_image(ex);
  auto const [first, last] = fw::to_thrust(image.sub(part));
  auto scratch = fw::make_array<u8>(ex, 1 << 20);
  auto bytes = as_size(scratch.size());
  auto sum = fw::make_array<int>(ex, 1);

  fw::check(cub::DeviceReduce::Sum(scratch.data(), bytes, first, sum.data(), last - first));
  fw::check(cub::DeviceScan::InclusiveSum(scratch.data(), bytes, first, first, last - first));
  int total = 0;
  CHECK(to_vector(ex, image) == expected_image([&](std::vector<int>& items) {
          add_up(items);
          total = items.back();
        }));
  CHECK(to_vector(ex, sum).front() == total);
}

TEST_CASE("Thrust's vectors and pointers are views of the same memory <gpu>") {
  fw::gpu const ex;
  thrust::device_vector<int> items(6);
  thrust::sequence(items.begin(), items.end());
  fw::fill(ex, fw::from_thrust(items.data() + 1, 2), 8);
  fw::fill(ex, fw::from_thrust(items).reshape({2, 3}).sub({1, 1, 1, 1}), 9);
  fw::launch(ex, {.grid = 1, .block = 1}, mark_first, items);

  thrust::host_vector<int> const back = items;
  CHECK(to_vector(fw::cpu{}, fw::from_thrust(back)) == std::vector{-1, 8, 8, 3, 9, 5});
  CHECK_REFUSED("cannot reach", fw::from_thrust(thrust::device_pointer_cast(back.data()), 6));
}
#endif

TEST_ON_BOTH("Thrust counts through a sub-volume, and steps over all else") {
  Ex const ex;
  auto voxels = fw::make_array<int>(ex, {3, 2, 3});
  auto const [first, last] = fw::to_thrust(voxels.sub({1, 1, 1, 2, 1, 2}));
  thrust::sequence(fw::to_thrust(ex), first, last, 1);
  CHECK(to_vector(ex, voxels) == std::vector{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 3, 4});
}

}  // namespace interop_thrust_suite
