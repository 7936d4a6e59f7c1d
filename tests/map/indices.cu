// Functions whose parameters are narrower than fw::index_t.
#include <furrow/compact.cuh>

#include "support/cuda.hpp"

namespace map_indices_suite {

// The template is the better match. Not in the unnamed namespace, where nvcc would find the other
// unused.
struct with_fallback {
  __host__ __device__ int operator()(u8 /*i*/) const { return 0; }
  template <class Index>
  __host__ __device__ int operator()(Index i) const {
    return static_cast<int>(i);
  }
};

namespace {

template <class... Params>
struct sum_of {
  __host__ __device__ int operator()(Params... indices) const {
    return (static_cast<int>(indices) + ...);
  }
};

struct overloaded {
  __host__ __device__ void operator()(int const& /*i*/) {}
  __host__ __device__ void operator()(index_t /*row*/, std::int16_t /*col*/) const {}
};

struct half_generic {
  template <class Col>
  __host__ __device__ auto operator()(u8 row, Col col) const {
    return row + col;
  }
};

constexpr index_t two_to(int power) { return index_t{1} << power; }

}  // namespace

TEST_ON_BOTH("a range that the parameter cannot hold is refused") {
  Ex const ex;
  CHECK_REFUSED(
      "for_each: the indices go up to 2147483657, but the function's parameter holds only up to "
      "2147483647",
      fw::for_each(ex, two_to(31) + 10, sum_of<int>{}));
  CHECK_REFUSED("only up to 4294967295", fw::for_each(ex, two_to(32) + 1000, sum_of<unsigned>{}));
  CHECK_REFUSED("only up to 2147483647", fw::for_each(ex, two_to(31) + 1, overloaded{}));
  CHECK_REFUSED("only up to 32767", fw::for_each(ex, {2, 32'769}, overloaded{}));
  CHECK_REFUSED("only up to 255", fw::for_each(ex, {257, 2}, half_generic{}));
  CHECK_REFUSED("only up to 127", fw::for_each(ex, 129, [] __host__ __device__(std::int8_t) {}));

  auto out = fw::make_array<int>(ex, 257);
  auto total = fw::make_array<index_t>(ex, 1);
  CHECK_REFUSED("tabulate: the indices", fw::tabulate(ex, out, sum_of<u8>{}));
  CHECK_REFUSED("tabulate: the indices", fw::tabulate(ex, out.reshape({257, 1}), half_generic{}));
  CHECK_REFUSED("where: the indices", fw::where(ex, 257, sum_of<u8>{}));
  CHECK_REFUSED("where: the indices", fw::where(ex, 257, out, sum_of<u8>{}));
  CHECK_REFUSED("where_async: the indices",
                fw::where_async(ex, {257, 1}, out, total, half_generic{}));
  CHECK(to_vector(ex, out) == std::vector<int>(257));
}

TEST_ON_BOTH("a range that it holds runs as ever") {
  Ex const ex;
  auto out = fw::make_array<int>(ex, 1000);
  fw::tabulate(ex, out.sub(0, 256), sum_of<u8>{});
  CHECK(to_vector(ex, out)[255] == 255);
  fw::tabulate(ex, out, with_fallback{});
  CHECK(to_vector(ex, out)[999] == 999);
  fw::tabulate(ex, out.reshape({2, 500}), half_generic{});
  CHECK(to_vector(ex, out)[999] == 500);
  CHECK(fw::where(ex, 256, sum_of<u8>{}).size() == 255);
  CHECK_NOTHROW(fw::for_each(ex, {1000, 0}, half_generic{}));

  auto const total = fw::make_array<index_t>(ex, 1, 256);
  fw::for_each(ex, fw::counted(out, total), sum_of<u8>{});
  CHECK_NOTHROW(ex.wait());
}

TEST_ON_BOTH("more indices than one call can test are refused") {
  Ex const ex;
  auto out = fw::make_array<index_t>(ex, 1);
  CHECK_REFUSED("too large for one call", fw::where(ex, two_to(60), fw::is_odd));
  CHECK_REFUSED("too large for one call", fw::where(ex, two_to(60), out, fw::is_odd));
}

#ifndef WITHOUT_KERNELS
TEST_CASE("a __device__ lambda takes every index that its parameter holds <gpu> [large]") {
  fw::gpu const ex;
  auto found = fw::make_array<int>(ex, 1);
  fw::for_each(ex, two_to(31), [last = found.view()] __device__(int i) {
    if (i == INT32_MAX || i < 0) last[0] = i;
  });
  CHECK(to_vector(ex, found)[0] == INT32_MAX);
}
#endif

}  // namespace map_indices_suite
