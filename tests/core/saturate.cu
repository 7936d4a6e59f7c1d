#include <furrow/array.cuh>
#include <limits>
#include <utility>
#include <vector>

#include "support/cuda.hpp"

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
  CHECK(to_vector(ex, out) == expected);
}

}  // namespace

TEST_ON_BOTH("saturate rounds ties to even, clamps, and takes NaN to 0") {
  Ex const ex;
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  constexpr float inf = std::numeric_limits<float>::infinity();
  std::vector const floats{0.5F,  1.5F,         2.5F, 6.9999F, -1.5F, 254.5F,
                           400.F, 2147483648.F, nan,  inf,     -inf};
  check_saturate<u8>(ex, floats, {0, 2, 2, 7, 0, 254, 255, 255, 0, 255, 0});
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
