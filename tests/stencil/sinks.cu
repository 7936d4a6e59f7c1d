// The stencil engine knows nothing of its sink. Here each of its kernels feeds a reduction.
#include <furrow/reduce.cuh>
#include <furrow/stencil.cuh>

#include "stencil/scene.hpp"
#include "support/cuda.hpp"
#include "support/functions.hpp"

namespace {

namespace detail = fw::detail;

struct weigh {
  __host__ __device__ static u64 of(u8 a, u8 b, fw::index2 at) {
    return static_cast<u64>((a + 256 * b) * (1 + at.row * 1000 + at.col));
  }
  __host__ __device__ u64 operator()(fw::window<u8, 1> w) const {
    return of(w(-1, -1), w(1, 1), w.index());
  }
  __host__ __device__ u64 operator()(fw::samples<u8> s) const { return of(s[0], s[1], s.index()); }
};

// `reach` is that of `distance` pixels up and down the diagonal.
template <class Ex, class Reach>
void check_sum(Ex ex, Reach const& reach, index_t distance) {
  for (setting const& how : usual_settings()) {
    if (how.part.rows == 0) continue;
    scene<Ex, u8, u64> const s(how);
    auto sum = fw::make_array<u64>(ex, 1);
    detail::apply_stencil(detail::stencil_call{{"test"}}, ex, detail::image_of(s.source()), reach,
                          weigh{}, detail::reduction_into<Ex>(sum.data(), u64{7}, add{}));
    s.predict(s.out, [&](auto read, fw::index2 at) {
      return weigh::of(read(-distance, -distance), read(distance, distance), at);
    });
    u64 expected = 7;
    for (u64 const value : s.out.items()) expected += value;
    INFO(how.shape.rows, "x", how.shape.cols, ", distance ", distance);
    REQUIRE(to_vector(ex, sum)[0] == expected);
  }
}

}  // namespace

TEST_ON_BOTH("a window's values are summed up without being stored") {
  check_sum(Ex{}, detail::fixed_reach<1>{}, 1);
}

TEST_ON_BOTH("so are a pattern's, with a tile and without") {
  for (index_t const d : {3, 300})
    check_sum(Ex{}, detail::pattern_reach<1>({{-d, -d}, {d, d}}), d);
}
