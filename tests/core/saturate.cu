#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <furrow/array.cuh>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "support/cuda.hpp"

namespace core_saturate_suite {
namespace {

template <class T>
struct saturate_to {
  template <class X>
  __host__ __device__ T operator()(X x) const {
    return fw::saturate<T>(x);
  }
};

template <class T, class X, class Ex>
void check_saturate(Ex ex, std::vector<X> const& values, std::vector<T> const& expected) {
  auto const in = fw::upload(ex, values);
  auto out = fw::make_array<T>(ex, in.size());
  fw::transform(ex, in, out, saturate_to<T>{});
  auto const found = to_vector(ex, out);
  CHECK(std::ranges::equal(std::as_bytes(std::span{found}), std::as_bytes(std::span{expected})));
}

struct mix {
  __host__ __device__ float3 operator()(float3 a) const {
    using namespace fw::channelwise;
    float3 sum = 2 * a - a / 4.0 + float3{1, 2, 3} * a;
    sum += 1;
    sum *= a;
    sum -= -8 / -a;
    return sum /= 2;
  }
};

}  // namespace

TEST_ON_BOTH("saturate rounds ties to even, clamps, and takes NaN to 0") {
  Ex const ex;
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  constexpr float inf = std::numeric_limits<float>::infinity();
  std::vector const floats{0.5F,  1.5F,         2.5F, 6.9999F, -1.5F, 254.5F,
                           400.F, 2147483648.F, nan,  inf,     -inf};
  check_saturate<u8>(ex, floats, {0, 2, 2, 7, 0, 254, 255, 255, 0, 255, 0});
  check_saturate<u16>(ex, floats, {0, 2, 2, 7, 0, 254, 400, 65'535, 0, 65'535, 0});
  check_saturate<std::int8_t>(ex, floats, {0, 2, 2, 7, -2, 127, 127, 127, 0, 127, -128});
  check_saturate<int>(ex, floats, {0, 2, 2, 7, -2, 254, 400, INT32_MAX, 0, INT32_MAX, INT32_MIN});
  check_saturate<u64>(ex, std::vector{-1.0, 1e19, 2e19}, {0, 10000000000000000000U, UINT64_MAX});
}

TEST_ON_BOTH("saturate clamps integers across signs") {
  Ex const ex;
  check_saturate<u8>(ex, std::vector{-1, 0, 255, 256}, {0, 0, 255, 255});
  check_saturate<int>(ex, std::vector{7U, UINT32_MAX}, {7, INT32_MAX});
  check_saturate<u64>(ex, std::vector{INT64_MIN, INT64_MAX}, {0, INT64_MAX});
}

TEST_ON_BOTH("saturate takes and gives half floats, and rounds to them once") {
  Ex const ex;
  check_saturate<u8>(ex, std::vector<__half>{2.5F, -1.F, 300.F, NAN}, {2, 0, 255, 0});
  check_saturate<__half>(ex, std::vector{2049.F, 2051.F, 1e6F}, {2048.F, 2052.F, INFINITY});
  check_saturate<__half>(ex, std::vector{2049.00001}, {2050.F});
  check_saturate<__nv_bfloat16>(ex, std::vector<__half>{257.F, 259.F}, {256.F, 260.F});
  check_saturate<__nv_bfloat16>(ex, std::vector{(257 << 20) + 1}, {static_cast<float>(258 << 20)});
}

TEST_ON_BOTH("saturate goes channel by channel") {
  Ex const ex;
  check_saturate<uchar3>(ex, std::vector<float3>{{-1, 2.5F, 300}}, {{0, 2, 255}});
  check_saturate<float4>(ex, std::vector<uchar4>{{1, 2, 3, 255}}, {{1, 2, 3, 255}});
  check_saturate<short2>(ex, std::vector<__half2>{{-60'000.F, 7.F}}, {{-32'768, 7}});
}

TEST_ON_BOTH("so do the operators of fw::channelwise") {
  auto pixels = fw::upload(Ex{}, std::vector<float3>{{1, 2, 4}});
  fw::transform(Ex{}, pixels, pixels, mix{});
  float3 const found = to_vector(Ex{}, pixels)[0];
  CHECK(std::vector{found.x, found.y, found.z} == std::vector{-2.125F, 6.5F, 39.F});
}

}  // namespace core_saturate_suite
