// More than 2^32 voxels.
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>
#include <furrow/stencil.cuh>
#include <vector>

#include "support/cuda.hpp"
#include "support/functions.hpp"

namespace {

struct from_before {
  __host__ __device__ u8 operator()(fw::window3<u8, 1, 0, 0> w) const { return w(-1, 0, 0); }
};

struct from_above {
  __host__ __device__ u8 operator()(fw::window<u8, 1, 0> w) const { return w(-1, 0); }
};

struct ends_layer {
  index_t rows;
  __host__ __device__ bool operator()(index_t layer, index_t row, index_t /*col*/) const {
    return row == rows - 1 && layer % 1'000'000 == 1;
  }
};

}  // namespace

TEST_ON_BOTH("a voxel beyond 2^32 is moved by both stencils, summed and found [large]") {
  Ex const ex;
  constexpr fw::shape3 shape{4100, 1025, 1023};
  static_assert((shape.layers - 2) * shape.rows * shape.cols > index_t{1} << 32);
  auto first = fw::make_array<u8>(ex, shape);
  auto second = fw::make_array<u8>(ex, shape, fw::uninitialized);
  fw::fill(ex, first.sub({4098, 1023, 1022, 1, 1, 1}), u8{3});

  fw::stencil3<1, 0, 0>(ex, fw::sampler(first, fw::border::constant), second, from_before{});
  fw::stencil<1, 0>(ex, fw::sampler(second, fw::border::constant), first, from_above{});
  CHECK(fw::reduce(ex, first, index_t{0}, add{}) == 3);
  auto found = fw::make_array<fw::index3>(ex, 2);
  CHECK(to_vector(ex, fw::where(ex, first, found, fw::is_odd)) ==
        std::vector<fw::index3>{{4099, 1024, 1022}});
}

TEST_ON_BOTH("more than 2^32 rows are dealt to their layers [large]") {
  Ex const ex;
  constexpr fw::shape3 shape{1'000'002, 4297, 1};
  auto found = fw::make_array<fw::index3>(ex, 3);
  CHECK(to_vector(ex, fw::where(ex, shape, found, ends_layer{shape.rows})) ==
        std::vector<fw::index3>{{1, 4296, 0}, {1'000'001, 4296, 0}});
}
