// grid_stride, block_stride and launch.
#include <algorithm>
#include <furrow/array.cuh>
#include <future>

#include "support/cuda.hpp"

namespace launch_launch_suite {
namespace {

__global__ void visit_range(fw::view1d<int> visits, index_t first, index_t last) {
  for (index_t const i : fw::grid_stride(first, last)) atomicAdd(&visits[i - first], 1);
}

__global__ void visit_line(fw::view1d<int> visits) {
  for (index_t const i : fw::grid_stride(visits.size())) atomicAdd(&visits[i], 1);
}

__global__ void visit_image(fw::view2d<int> visits) {
  for (auto const [row, col] : fw::grid_stride(visits.shape())) atomicAdd(&visits(row, col), 1);
}

__global__ void visit_volume(fw::view3d<int> visits) {
  for (fw::index3 const at : fw::grid_stride(visits.shape())) atomicAdd(&visits[at], 1);
}

__global__ void count_positions(fw::view1d<int> visits, fw::shape3 shape) {
  for ([[maybe_unused]] auto const at : fw::grid_stride(shape)) ++visits[0];
  for ([[maybe_unused]] auto const at : fw::grid_stride(fw::shape2{shape.rows, shape.cols}))
    ++visits[0];
  for ([[maybe_unused]] auto const i : fw::grid_stride(min(shape.rows, shape.cols))) ++visits[0];
}

__global__ void store_geometry(int* to) { *to = static_cast<int>(100 * gridDim.x + blockDim.x); }

__global__ void visit_own(fw::view2d<int> visits) {
  index_t const row = blockIdx.y * blockDim.y + threadIdx.y;
  index_t const col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < visits.rows() && col < visits.cols()) ++visits(row, col);
}

// Through the last of `slots` ints of shared memory.
__global__ void count_blocks(fw::view1d<int> blocks, int slots) {
  extern __shared__ int shared[];
  if (threadIdx.x != 0) return;
  shared[slots - 1] = 1;
  atomicAdd(&blocks[0], shared[slots - 1]);
}

__global__ void visit_by_block(fw::view1d<int> visits) {
  for (index_t const i : fw::block_stride(visits.size())) atomicAdd(&visits[i], 1);
}

__global__ void __launch_bounds__(64) visit_in_small_blocks(fw::view1d<int> visits) {
  for (index_t const i : fw::grid_stride(visits.size())) atomicAdd(&visits[i], 1);
}

__global__ void store_through_both(int* to, int at) {
  __shared__ int fixed[8192];
  extern __shared__ int shared[];
  fixed[at] = at;
  __syncthreads();
  shared[at] = fixed[at + threadIdx.x];
  *to = shared[at];
}

__global__ void store_flag(int* to, bool flag) { *to = flag ? 1 : 0; }

__global__ void store_through_shared(int* to, int at) {
  extern __shared__ int shared[];
  shared[at] = at;
  if (to != nullptr) *to = shared[at];
}

template <class X>
bool all_equal(fw::gpu ex, X const& x, int value) {
  return std::ranges::count(to_vector(ex, x), value) == x.size();
}

std::vector<fw::launch_config> geometries() {
  return {{.grid = 1, .block = 1},         {.grid = 3, .block = 33},
          {.grid = 500, .block = 256},     {.grid = {2, 3}, .block = {8, 4}},
          {.grid = {1, 5}, .block = 7},    {.grid = {3, 2, 4}, .block = {5, 3, 2}},
          {.grid = 2, .block = {1, 1, 64}}};
}

}  // namespace

TEST_CASE("grid_stride visits each index once under any geometry <gpu>") {
  fw::gpu const ex;
  for (auto const& config : geometries()) {
    for (fw::shape2 const shape :
         {fw::shape2{0, 5}, {5, 0}, {1, 1}, {1, 1000}, {1000, 1}, {37, 49}, {701, 3}}) {
      auto image = fw::make_array<int>(ex, shape);
      auto line = fw::make_array<int>(ex, image.size());
      fw::launch(ex, config, visit_image, image);
      fw::launch(ex, config, visit_line, line);
      INFO(shape.rows, "x", shape.cols, " in ", config.grid.x, " blocks across");
      REQUIRE(all_equal(ex, image, 1));
      REQUIRE(all_equal(ex, line, 1));
    }
  }
}

TEST_CASE("a range may be negative, reversed, or end at the largest index <gpu>") {
  fw::gpu const ex;
  auto visits = fw::make_array<int>(ex, 100);
  for (index_t const first : {index_t{-50}, INT64_MIN, INT64_MAX - 100}) {
    fw::launch(ex, {.grid = 2, .block = 32}, visit_range, visits, first, first + 100);
  }
  fw::launch(ex, 100, visit_range, visits, 100, 0);
  CHECK(all_equal(ex, visits, 3));
}

TEST_CASE("a negative shape has no positions <gpu>") {
  fw::gpu const ex;
  auto visits = fw::make_array<int>(ex, 1);
  for (auto const& config : geometries()) {
    for (fw::shape3 const shape : {fw::shape3{-1, -1, 2}, {2, -1, -1}, {2, 2, -3}, {-2, -2, -2}}) {
      fw::launch(ex, config, count_positions, visits, shape);
    }
  }
  CHECK(all_equal(ex, visits, 0));
}

TEST_CASE("block_stride visits each index once in each block <gpu>") {
  fw::gpu const ex;
  for (auto const& config : geometries()) {
    auto visits = fw::make_array<int>(ex, 333);
    fw::launch(ex, config, visit_by_block, visits);
    REQUIRE(all_equal(ex, visits, static_cast<int>(config.grid.x * config.grid.y * config.grid.z)));
  }
}

TEST_CASE("launch finds a geometry for any shape <gpu> [large]") {
  fw::gpu const ex;
  for (fw::shape2 const shape :
       {fw::shape2{0, 5}, {5, 0}, {1, 67'107'841}, {67'107'841, 1}, {70'001, 3}, {70'001, 300}}) {
    auto image = fw::make_array<int>(ex, shape);
    fw::launch(ex, shape, visit_image, image.view());
    CHECK(all_equal(ex, image, 1));
  }
}

TEST_CASE("launch starts a thread for every index <gpu> [large]") {
  fw::gpu const ex;
  auto line = fw::make_array<int>(ex, {1, 64 << 20});
  fw::launch(ex, line.size(), visit_own, line);
  CHECK(all_equal(ex, line, 1));
  for (fw::shape2 const shape : {fw::shape2{8192, 8192}, {70'001, 300}, {16'000'000, 2}}) {
    auto image = fw::make_array<int>(ex, shape);
    fw::launch(ex, shape, visit_own, image);
    CHECK(all_equal(ex, image, 1));
  }
}

TEST_CASE("one wave visits every index, with the blocks that run at once <gpu>") {
  fw::gpu const ex;
  for (fw::shape2 const shape : {fw::shape2{0, 5}, {1, 1}, {1, 1'000'003}, {3001, 301}}) {
    auto image = fw::make_array<int>(ex, shape);
    fw::launch(ex, fw::one_wave{shape}, visit_image, image);
    CHECK(all_equal(ex, image, 1));
  }

  cudaDeviceProp card{};
  fw::check(cudaGetDeviceProperties(&card, 0));
  auto const blocks_of = [&](index_t size, std::size_t shared_bytes) {
    auto blocks = fw::make_array<int>(ex, 1);
    fw::launch(ex, fw::one_wave{size, shared_bytes}, count_blocks, blocks, shared_bytes / 4);
    return to_vector(ex, blocks)[0];
  };
  CHECK(blocks_of(1000, 4) == 4);
  CHECK(blocks_of(1 << 30, 4) ==
        card.multiProcessorCount * (card.maxThreadsPerMultiProcessor / 256));
  CHECK(blocks_of(1 << 30, card.sharedMemPerBlockOptin) == card.multiProcessorCount);
  CHECK_REFUSED("the size is -1", fw::one_wave{-1});
}

TEST_CASE("a new thread may begin by wrapping a pointer <gpu>") {
  auto items = fw::make_array<int>(fw::gpu{}, 4);
  CHECK(std::async(std::launch::async, [&] { return fw::view1d<int>{items.data(), 4}; })
            .get()
            .size() == 4);
}

TEST_CASE("launch respects launch bounds, and opts in to large shared memory <gpu>") {
  fw::gpu const ex;
  auto visits = fw::make_array<int>(ex, 1000);
  fw::launch(ex, visits.size(), visit_line, visits);
  fw::launch(ex, visits.size(), visit_in_small_blocks, visits);
  CHECK(all_equal(ex, visits, 2));
  fw::launch(ex, {.grid = 1, .block = 1, .shared_bytes = 60'000}, store_through_shared,
             visits.data(), 14'999);
  CHECK(to_vector(ex, visits)[0] == 14'999);
  // 32 KiB of static and 20 KiB of dynamic memory, of which neither alone needs it.
  fw::launch(ex, {.grid = 1, .block = 1, .shared_bytes = 20 << 10}, store_through_both,
             visits.data(), 5000);
  CHECK(to_vector(ex, visits)[0] == 5000);
}

TEST_CASE("launch refuses an integer that its parameter cannot hold <gpu>") {
  fw::gpu const ex;
  auto result = fw::make_array<int>(ex, 1);
  fw::launch_config const one{.grid = 1, .block = 1, .shared_bytes = 32};
  CHECK_REFUSED("argument 2 (from 1) is 4294967297",
                fw::launch(ex, one, store_through_shared, result.data(), (index_t{1} << 32) + 1));
  fw::launch(ex, one, store_through_shared, result.data(), std::size_t{7});
  CHECK(to_vector(ex, result)[0] == 7);
  CHECK_REFUSED("holds only 0 to 1", fw::launch(ex, one, store_flag, result.data(), 2));
  fw::launch(ex, one, store_flag, result.data(), 1);
  CHECK(to_vector(ex, result)[0] == 1);
}

TEST_CASE("launch refuses a host pointer, but not a null one <gpu>") {
  fw::gpu const ex;
  std::vector<int> on_host(4);
  fw::launch_config const one{.grid = 1, .block = 1, .shared_bytes = 4};
  CHECK_REFUSED("kernel argument 1", fw::launch(ex, one, store_through_shared, on_host.data(), 0));
  CHECK_NOTHROW(fw::launch(ex, one, store_through_shared, nullptr, 0));
  CHECK_NOTHROW(ex.wait());
}

TEST_CASE("a failed launch throws, and the next one works <gpu>") {
  fw::gpu const ex;
  auto visits = fw::make_array<int>(ex, 10);
  CHECK_THROWS_WITH_AS(fw::launch(ex, {.grid = 1, .block = 2048}, visit_line, visits),
                       doctest::Contains("furrow::launch"), fw::cuda_error);
  CHECK(cudaGetLastError() == cudaSuccess);
  fw::launch(ex, 10, visit_line, visits);
  CHECK(all_equal(ex, visits, 1));
}

TEST_CASE("grid_stride visits each voxel once, under any geometry <gpu>") {
  fw::gpu const ex;
  for (fw::shape3 const shape : {fw::shape3{0, 3, 4},
                                 {3, 0, 4},
                                 {5, 7, 33},
                                 {7, 5, 33},
                                 {70'000, 1, 1},
                                 {2, 300, 2},
                                 {1023, 1025, 1},
                                 {3, 349'525, 1},
                                 {1025, 1024, 1}}) {
    auto visits = fw::make_array<int>(ex, shape);
    fw::launch(ex, shape, visit_volume, visits);
    fw::launch(ex, fw::one_wave{shape}, visit_volume, visits);
    fw::launch(ex, {.grid = 1, .block = 7}, visit_volume, visits);
    fw::launch(ex, {.grid = {2, 3, 2}, .block = {4, 2, 3}}, visit_volume, visits);
    fw::launch(ex, {.grid = {2, 3, 3}, .block = {32, 4, 2}}, visit_volume, visits);
    CHECK(to_vector(ex, visits) == std::vector(as_size(visits.size()), 5));
  }
  CHECK_REFUSED("cannot be negative",
                fw::launch(ex, fw::shape3{-1, -1, 1}, visit_volume, fw::view3d<int>{}));
}

TEST_CASE("three numbers in braces are a grid, a block and shared memory <gpu>") {
  fw::gpu const ex;
  auto seen = fw::make_array<int>(ex, 1);
  fw::launch(ex, {3, 32, 64}, store_geometry, seen.data());
  CHECK(to_vector(ex, seen) == std::vector{332});
}

}  // namespace launch_launch_suite
