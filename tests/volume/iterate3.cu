// iterate3 equals so many steps of plain loops, and its function sees only true neighbourhoods.
#include <furrow/stencil.cuh>
#include <vector>

#include "support/cuda.hpp"
#include "volume/scenes.hpp"

namespace volume_iterate3_suite {
namespace {

// Of one tile and of several, in one slab of layers and in several.
std::initializer_list<fw::shape3> const volumes{{0, 3, 3},   {1, 12, 24},  {3, 2, 3},   {2, 14, 24},
                                                {3, 13, 27}, {19, 14, 25}, {5, 45, 141}};

template <class Ex, class T, int... Radii>
void check_steps() {
  index_t turn = 0;
  for_each_scene<Ex, T>(volumes, [&](auto const& s) {
    constexpr index_t counts[] = {2, 4, 0, 2, 5, 1, 3};
    index_t const steps = counts[turn++ % 7];
    CAPTURE(steps);
    hash_volume<Radii...> const f;
    solid<T> now = s.voxels;
    for (index_t step = 0; step < steps; ++step) now = s.after(now, f);

    fw::iterate3<Radii...>(Ex{}, s.sampler(), s.out.view, steps, fw::outside::stepped, f);
    s.expect(now);
    fw::iterate3<Radii...>(Ex{}, fw::sampler(s.in.view, s.mode, s.outside), s.in.view, steps, f);
    s.in.expect(now);
  });
}

struct two_words {
  u32 first;
  u32 second;
};

struct two_fields {
  FURROW_EITHER_SIDE
  template <class Window>
  __host__ __device__ two_words operator()(Window const& u, Window const& v) const {
    return {u(-1, 0, 1) + 3 * v(1, -1, 0) + u(0, 1, 0), v(-1, 0, 0) + 5 * u(1, 1, -1)};
  }
};

/// A voxel holds its own position and how many steps it has had.
struct witness {
  static constexpr u32 outside = 7;

  fw::shape3 shape;
  fw::borders mode;
  int* lies;

  __host__ __device__ static u32 stamp(index_t layer, index_t row, index_t col, u32 step = 0) {
    return static_cast<u32>((step + 1) << 24U | layer << 16U | row << 8U | col);
  }
  __host__ __device__ u32 operator()(index_t layer, index_t row, index_t col) const {
    return stamp(layer, row, col);
  }
  __host__ __device__ u32 operator()(fw::window3<u32, 1> w) const {
    return next(w.index(), w(0, 0, 0), w(-1, -1, -1), w(1, 1, 1));
  }

 private:
  // Once in a kernel, not once for each voxel of a patch.
  [[nodiscard]] __attribute__((noinline)) __host__ __device__ u32 next(fw::index3 at, u32 centre,
                                                                       u32 before,
                                                                       u32 after) const {
    u32 const step = (centre >> 24U) - 1;
    auto const holds = [&](u32 voxel, int way) {
      index_t const l = fold(at.layer + way, shape.layers, mode.layers);
      index_t const r = fold(at.row + way, shape.rows, mode.rows);
      index_t const c = fold(at.col + way, shape.cols, mode.cols);
      return voxel == (l < 0 || r < 0 || c < 0 ? outside : stamp(l, r, c, step));
    };
    if (centre != stamp(at.layer, at.row, at.col, step) || !holds(before, -1) || !holds(after, 1))
      *lies = 1;
    return stamp(at.layer, at.row, at.col, step + 1);
  }
};

}  // namespace

TEST_ON_BOTH("iterate3 equals its steps, into another volume and in place") {
  check_steps<Ex, u32, 1>();
  check_steps<Ex, u64, 1>();
  check_steps<Ex, u8, 2, 1, 0>();
}

TEST_ON_BOTH("iterate3 steps the fields of a zip together") {
  Ex const ex;
  for_each_scene<Ex, u32>(volumes, [&](auto const& s) {
    solid<u32> u = s.voxels;
    solid<u32> v(u.shape, of_position<u32>{});
    auto second = fw::upload(ex, fw::view3d<u32 const, fw::host>{v.items.data(), v.shape});
    auto const both = fw::zip(s.in.view, second);
    fw::iterate3<1>(ex, fw::sampler(both, s.mode, two_words{s.outside, 9}), both, 4, two_fields{});
    for (int step = 0; step < 4; ++step) {
      solid<two_words> const next(u.shape, [&](auto... at) {
        return two_fields{}(plain_window3<u32>{u, {at...}, s.mode, s.outside},
                            plain_window3<u32>{v, {at...}, s.mode, 9});
      });
      u = {u.shape, [&](auto... at) { return next(at...).first; }};
      v = {u.shape, [&](auto... at) { return next(at...).second; }};
    }
    s.in.expect(u);
    CHECK(to_vector(ex, second) == v.items);
  });
}

TEST_ON_BOTH("the function of iterate3 sees no filler") {
  Ex const ex;
  auto lies = fw::make_array<int>(ex, 1);
  for_each_scene<Ex, u32>(volumes, [&](auto const& s) {
    witness const f{s.voxels.shape, s.mode, lies.data()};
    fw::tabulate(ex, s.in.view, f);
    s.in.expect(f);
    fw::iterate3<1>(ex, fw::sampler(s.in.view, s.mode, witness::outside).region(s.region),
                    s.out.view, 5, fw::outside::stepped, f);
    s.expect({s.voxels.shape, [](auto... at) { return witness::stamp(at..., 5); }});
    CHECK(to_vector(ex, lies) == std::vector{0});
  });
}

}  // namespace volume_iterate3_suite
