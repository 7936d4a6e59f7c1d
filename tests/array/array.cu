#include <algorithm>
#include <furrow/array.cuh>
#include <numeric>
#include <span>
#include <utility>

#include "support/arena.hpp"
#include "support/cuda.hpp"

static_assert(!std::is_copy_constructible_v<fw::array1d<int>> &&
              std::is_nothrow_move_constructible_v<fw::array1d<int>> &&
              std::is_nothrow_move_assignable_v<fw::array2d<int>>);
static_assert(std::is_same_v<decltype(std::declval<fw::array2d<int> const&>().view()),
                             fw::view2d<int const>>);
static_assert(!std::is_convertible_v<fw::array1d<int>, fw::view1d<int const>>, "from a temporary");

TEST_ON_BOTH("a new array is zero, even in memory that has just been used") {
  Ex const ex;
  for (int round = 0; round < 3; ++round) {
    auto line = fw::make_array<u32>(ex, 1001);
    auto image = fw::make_array<uchar3>(ex, {7, 45});
    CHECK(to_vector(ex, line) == std::vector<u32>(1001));
    CHECK(
        std::ranges::all_of(to_vector(ex, image), [](uchar3 p) { return (p.x | p.y | p.z) == 0; }));
    fw::fill(ex, line, ~0U);
    fw::fill(ex, image, uchar3{1, 2, 3});
  }
}

TEST_ON_BOTH("an array takes an initial value, and aligns rows that are not narrow") {
  Ex const ex;
  CHECK(to_vector(ex, fw::make_array<float>(ex, 5, 2)) == std::vector(5, 2.F));
  auto const image = fw::make_array<float3>(ex, {3, 11}, {1, 2, 3});
  CHECK(image.pitch().count() == 256);
  CHECK(fw::download(ex, image)(2, 10).z == 3);
  CHECK(fw::make_array<u8>(ex, {1000, 3}, fw::uninitialized).pitch().count() == 3);
}

TEST_ON_BOTH("empty arrays are valid everywhere") {
  Ex const ex;
  for (fw::shape2 const shape : {fw::shape2{0, 0}, {0, 5}, {5, 0}}) {
    auto const empty = fw::make_array<int>(ex, shape, 1);
    CHECK(fw::download(ex, fw::upload(ex, empty)).shape() == shape);
  }
  CHECK(fw::upload(ex, std::vector<int>{}).empty());
}

TEST_ON_BOTH("moving an array moves its memory, and leaves an empty one") {
  Ex const ex;
  auto first = fw::make_array<int>(ex, 4, 9);
  int const* const data = first.data();
  auto second = fw::make_array<int>(ex, 2);
  second = std::move(first);
  CHECK(second.data() == data);
  CHECK(first.empty());  // NOLINT(bugprone-use-after-move)
  CHECK(to_vector(ex, second) == std::vector(4, 9));
}

TEST_ON_BOTH("impossible sizes throw, and the next call works") {
  Ex const ex;
  CHECK_REFUSED("negative", fw::make_array<int>(ex, -1));
  CHECK_REFUSED("overflows", fw::make_array<int>(ex, INT64_MAX / 2));
  CHECK_REFUSED("overflows", fw::make_array<int>(ex, {1LL << 31, 1LL << 31}));
  CHECK_THROWS_WITH_AS((void)fw::make_array<u8>(ex, 1LL << 50, fw::uninitialized),
                       doctest::Contains("1125899906842624 bytes"), fw::out_of_memory);
  CHECK(to_vector(ex, fw::make_array<int>(ex, 2, 1)) == std::vector{1, 1});
}

TEST_ON_BOTH("upload and download take containers and pitched views") {
  Ex const ex;
  std::vector<int> values(20 * 50);
  std::iota(values.begin(), values.end(), 0);
  CHECK(to_vector(ex, fw::upload(ex, values)) == values);
  CHECK(to_vector(ex, fw::upload(ex, std::span{values}.last(2))) == std::vector{998, 999});

  fw::view2d<int const, fw::host> const whole{values.data(), {20, 50}};
  auto const uploaded = fw::upload(ex, whole.sub({1, 2, 18, 41}));
  auto const back = fw::download(ex, uploaded.sub({1, 1, 17, 39}));
  CHECK(back.pitch().count() == 39 * 4);
  for (index_t i = 0; i < back.size(); ++i)
    REQUIRE(back.data()[i] == (i / 39 + 2) * 50 + i % 39 + 3);
}

TEST_CASE("copies between spaces leave the padding on both sides alone <gpu>") {
  fw::gpu const ex;
  arena<fw::cpu> on_host(1 << 14, 1);
  arena<fw::gpu> on_device(1 << 14, 2);
  auto const source = on_host.rows<u8>({9, 13}, 1, 4);
  auto const middle = on_device.rows<u8>({9, 13}, 3, 20);
  auto const back = on_host.rows<u8>({9, 13}, 5, 1);
  auto const beside = on_host.rows<u8>({9, 13}, 7, 0);
  on_host.publish();
  on_device.publish();
  fw::copy(ex, source.view, middle.view);
  fw::copy(ex, middle.view, back.view);
  fw::copy(ex, back.view, beside.view);
  for (index_t i = 0; i < 9 * 13; ++i) beside[i] = back[i] = middle[i] = source[i];
  REQUIRE_MIRRORED(on_host);
  REQUIRE_MIRRORED(on_device);
}

TEST_CASE("pinned arrays are page-locked, and copy asynchronously <gpu>") {
  owned_stream const stream;
  fw::gpu const ex{stream.get()};
  auto const source = fw::make_pinned_array<int>({30, 70}, 5);
  auto back = fw::make_pinned_array<int>({30, 70});
  cudaPointerAttributes attributes{};
  fw::check(cudaPointerGetAttributes(&attributes, back.data()));
  CHECK(attributes.type == cudaMemoryTypeHost);
  CHECK(back(29, 69) == 0);

  auto middle = fw::make_array<int>(ex, source.shape());
  // A capture proves that neither call waits.
  captured_graph const round_trip(stream.get(), [&] {
    fw::copy_async(ex, source, middle);
    fw::copy_async(ex, middle, back);
  });
  round_trip.replay();
  ex.wait();
  CHECK(std::count(back.data(), back.data() + back.size(), 5) == 2100);
  CHECK(fw::make_pinned_array<u8>(3).size() == 3);
}

#ifndef WITHOUT_KERNELS
TEST_CASE("arrays come from the user's resource, and go back to it <gpu>") {
  exact_resource resource;
  fw::gpu const ex{nullptr, resource};
  {
    auto const line = fw::make_array<int>(ex, 100);
    auto const copy = fw::upload(ex, line);
    CHECK(resource.live_bytes == 800);
  }
  CHECK(resource.live_bytes == 0);
}

TEST_CASE("an array is freed on its own device, which is then not left current <gpu>") {
  struct watching : exact_resource {
    void deallocate(void* data, std::size_t bytes, cudaStream_t stream) override {
      fw::check(cudaGetDevice(&freed_on));
      exact_resource::deallocate(data, bytes, stream);
    }
    int freed_on = -1;
  } resource;
  int devices = 0;
  fw::check(cudaGetDeviceCount(&devices));
  // With one GPU the two devices are the same, and only the bookkeeping is tested.
  fw::check(cudaSetDevice(devices - 1));
  fw::gpu const on_last{nullptr, resource};
  fw::check(cudaSetDevice(0));
  CHECK(to_vector(on_last, fw::make_array<int>(on_last, 2, 3)) == std::vector{3, 3});
  int current = -1;
  fw::check(cudaGetDevice(&current));
  CHECK(resource.freed_on == devices - 1);
  CHECK(current == 0);
}
#endif

TEST_CASE("a resource that throws when freeing does not get out of a destructor <gpu>") {
  struct throwing : exact_resource {
    void deallocate(void* data, std::size_t bytes, cudaStream_t stream) override {
      exact_resource::deallocate(data, bytes, stream);
      throw std::runtime_error("unwelcome");
    }
  } resource;
  CHECK_NOTHROW((void)fw::make_array<int>(fw::gpu{nullptr, resource}, 1));
  CHECK(resource.live_bytes == 0);
}
