// How all the families treat the CUDA runtime's state, and memory that is not theirs.
#include <cstring>
#include <furrow/furrow.cuh>
#include <future>

#include "filter/compiled.hpp"
#include "support/cuda.hpp"
#include "support/functions.hpp"

namespace {

struct number {
  __host__ __device__ u8 operator()(index_t row, index_t col) const {
    return static_cast<u8>(row + col);
  }
};

struct above {
  __host__ __device__ u8 operator()(fw::window<u8, 1> w) const { return w(-1, 0); }
};

// Uses each family on memory that ends with its last element, and whose padding is never written.
// Under compute-sanitizer, any access to a byte outside a view is a finding.
template <class Ex>
std::vector<index_t> use_everything(Ex ex) {
  constexpr fw::shape2 shape{131, 333};
  constexpr index_t pitch = 341;
  auto memory = fw::make_array<u8>(ex, 1 + 130 * pitch + 333, fw::uninitialized);
  fw::view2d<u8, typename Ex::space> const image{memory.data() + 1, shape, fw::pitch_bytes{pitch}};
  fw::tabulate(ex, image, number{});
  auto const aligned = fw::upload(ex, image);
  auto samples = fw::make_array<u8>(ex, image.size() * 9, fw::uninitialized);
  fw::sample(ex, fw::sampler(image, fw::border::mirror), samples.reshape({131, 333 * 9}),
             fw::pattern::box(1));
  auto const [evens, odds] = fw::split(ex, image, fw::is_even);
  fw::partition(ex, image, samples, fw::is_odd);
  auto blurred = fw::make_array<u8>(ex, shape, fw::uninitialized);
  compiled::gaussian(ex, fw::sampler(image, fw::border::wrap), blurred.view(),
                     2.0);  // in two passes

  auto const rows = fw::download(ex, blurred);
  auto banded = fw::make_array<u8>(fw::cpu{}, shape);
  fw::for_each_band(ex, rows, banded, {.halo = 1, .budget = 1 << 17}, [](Ex on, auto const& band) {
    fw::stencil<1>(on, band.src, band.out, above{});
  });
  return {fw::reduce(fw::cpu{}, banded, index_t{0}, add{}),
          fw::reduce(ex, image, index_t{0}, add{}),
          fw::reduce(ex, samples, index_t{0}, add{}),
          fw::reduce(ex, evens, index_t{0}, add{}),
          fw::reduce(ex, odds, index_t{0}, add{}),
          fw::where(ex, aligned, fw::equals(7)).size()};
}

}  // namespace

#ifndef WITHOUT_KERNELS
TEST_CASE("an error that the user left pending is neither blamed on furrow nor swallowed <gpu>") {
  fw::gpu const ex;
  REQUIRE(cudaSetDevice(9999) == cudaErrorInvalidDevice);
  CHECK(use_everything(ex) == use_everything(fw::cpu{}));
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
}

TEST_CASE("the default memory pool is neither used nor changed <gpu>") {
  CHECK(use_everything(fw::gpu{}) == use_everything(fw::cpu{}));
  cudaMemPool_t pool = nullptr;
  fw::check(cudaDeviceGetDefaultMemPool(&pool, 0));
  for (auto const attribute : {cudaMemPoolAttrReleaseThreshold, cudaMemPoolAttrUsedMemHigh}) {
    u64 value = 1;
    fw::check(cudaMemPoolGetAttribute(pool, attribute, &value));
    CHECK(value == 0);
  }
}

TEST_CASE("memory that a pool has just taken back counts for the default budget <gpu> [large]") {
  // A row too long for the budget makes the refusal name it.
  auto const default_budget = []() -> index_t {
    try {
      fw::for_each_band<u8>(
          fw::gpu{}, fw::shape2{1, index_t{1} << 50}, [](auto, fw::rect) {}, {},
          [](fw::gpu, auto const&) {});
    } catch (fw::invalid_argument const& refusal) {
      return std::stoll(std::strstr(refusal.what(), "budget is ") + 10);
    }
    return 0;
  };
  // Other processes share the device, so the array does not fill it, and one good try is enough.
  bool kept = false;
  for (int tries = 0; tries < 5 && !kept; ++tries) {
    index_t const before = default_budget();
    REQUIRE(before > 0);
    (void)fw::make_array<u8>(fw::gpu{}, before / 3, fw::uninitialized);
    kept = default_budget() > before / 10 * 9;
  }
  CHECK(kept);
}

TEST_CASE("a resource that fails at any one call leaks nothing, and the next run is right <gpu>") {
  auto const expected = use_everything(fw::cpu{});
  exact_resource resource;
  fw::gpu const ex{nullptr, resource};
  CHECK(use_everything(ex) == expected);
  int const calls = resource.calls;
  REQUIRE(calls > 10);  // seven arrays, bands and scratch
  for (int failing = 1; failing <= calls; ++failing) {
    resource.failing_call = resource.calls + failing;
    CHECK_THROWS_AS(use_everything(ex), fw::out_of_memory);
    CHECK(resource.live_bytes == 0);
    CHECK(use_everything(ex) == expected);
  }
}
#endif

TEST_ON_BOTH("several threads, each with a stream, use everything at once") {
  auto const expected = use_everything(fw::cpu{});
  auto const is_right = [&](Ex ex) {
    bool right = true;
    for (int round = 0; round < 10; ++round) right &= use_everything(ex) == expected;
    return right;
  };
  std::vector<std::future<bool>> threads(host_threads());
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      if constexpr (on_gpu<Ex>) {
        return is_right(fw::gpu{owned_stream{}.get()});
      } else {
        return is_right(fw::cpu{});
      }
    });
  }
  for (auto& thread : threads) CHECK(thread.get());
}
