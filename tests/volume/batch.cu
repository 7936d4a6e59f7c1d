// 2D stencils of a 3D sampler take each layer alone.
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>
#include <furrow/stencil.cuh>
#include <vector>

#include "support/cuda.hpp"
#include "support/functions.hpp"
#include "volume/scenes.hpp"

namespace volume_batch_suite {
namespace {

// Widths for every number of folds, and layers that leave some of a tile's groups without one.
std::initializer_list<fw::shape3> const batches{
    {0, 4, 4},   {3, 0, 4},   {1, 1, 1},    {9, 1, 1},     {11, 28, 28},
    {3, 64, 64}, {5, 33, 61}, {3, 70, 100}, {2, 135, 530}, {70'000, 1, 1}};
std::initializer_list<fw::shape3> const few_batches{
    {2, 0, 3}, {4, 2, 3}, {5, 33, 61}, {3, 70, 270}};

template <class Ex, class T, int RowR, int ColR>
void check_windows(std::initializer_list<fw::shape3> shapes) {
  for_each_scene<Ex, T>(shapes, [](auto const& s) {
    hash_layer<RowR, ColR> const f;
    fw::stencil<RowR, ColR>(Ex{}, s.sampler(), s.out.view, f);
    s.expect(s.after(s.voxels, f));
  });
}

struct hash_samples {
  __host__ __device__ u16 operator()(fw::samples<u16> s) const {
    return blend{}(blend{}(s[0], s[1]), s[2]);
  }
};

struct pair_of_words {
  u32 first;
  u32 second;
};

struct hash_twice {
  __host__ __device__ pair_of_words operator()(fw::window<u32, 1> w) const {
    return {hash_layer<1>{}(w), w(0, 0)};
  }
};

// The second has no tile.
fw::pattern const patterns[] = {{{-2, 1}, {0, 0}, {3, -4}}, {{-300, 1}, {0, 0}, {3, 400}}};

}  // namespace

TEST_ON_BOTH("a window keeps to its layer") {
  check_windows<Ex, u8, 1, 1>(batches);
  check_windows<Ex, u32, 2, 3>(batches);
  check_windows<Ex, blob<3>, 1, 1>(few_batches);
  check_windows<Ex, u16, 9, 9>(few_batches);
}

TEST_ON_BOTH("a pattern keeps to its layer, in stencil and in sample") {
  for (fw::pattern const& taps : patterns) {
    for_each_scene<Ex, u16>(few_batches, [&](auto const& s) {
      Ex const ex;
      auto const tap = [&](auto const& w, index_t k) { return w(taps[k].row, taps[k].col); };
      fw::stencil(ex, s.sampler(), s.out.view, taps, hash_samples{});
      s.expect(s.after(s.voxels, [&](auto const& w) {
        return blend{}(blend{}(tap(w, 0), tap(w, 1)), tap(w, 2));
      }));

      auto all = fw::make_array<u16>(ex, {s.region.layers, s.region.rows, 3 * s.region.cols});
      fw::sample(ex, s.sampler(), all, taps);
      solid<u16> const expected(all.shape(), [&](index_t l, index_t r, index_t c) {
        fw::index3 const at{s.region.layer + l, s.region.row + r, s.region.col + c / 3};
        return tap(plain_window3<u16>{s.voxels, at, s.mode, s.outside}, c % 3);
      });
      CHECK(to_vector(ex, all) == expected.items);
    });
  }
}

TEST_ON_BOTH("sample at points takes index3, inside the batch and beyond it") {
  std::vector<fw::index3> const points{{0, 0, 0}, {3, 1, 2}, {-1, 1, 1}, {9, -7, 30}};
  fw::pattern const& taps = patterns[0];
  for_each_scene<Ex, u16>({{4, 5, 6}}, [&](auto const& s) {
    Ex const ex;
    auto const where = fw::upload(ex, points);
    auto found = fw::make_array<u16>(ex, {4, 3});
    fw::sample(ex, s.sampler(), where, found, taps);
    solid<u16> const expected({1, 4, 3}, [&](index_t /*layer*/, index_t i, index_t k) {
      return plain_window3<u16>{s.voxels, points[as_size(i)], s.mode, s.outside}(taps[k].row,
                                                                                 taps[k].col);
    });
    CHECK(to_vector(ex, found) == expected.items);
  });
}

TEST_ON_BOTH("a chain keeps to its layer, which its indices name") {
  for_each_scene<Ex, u32>(few_batches, [](auto const& s) {
    auto const places = fw::lazy::tabulate<u32>(s.voxels.shape, of_position<u32>{});
    auto const mixed = fw::lazy::transform<u32>(fw::zip(s.in.view, places), blend{});
    auto const middle =
        fw::lazy::stencil<u32, 2, 1>(fw::sampler(mixed, s.mode, s.outside), hash_layer<2, 1>{});
    fw::stencil<1>(Ex{}, s.sampler(middle), s.out.view, hash_layer<1>{});

    solid<u32> const first(s.voxels.shape, [&](auto... at) {
      return blend{}(s.voxels(at...), of_position<u32>{}(at...));
    });
    s.expect(s.after(s.after(first, hash_layer<2, 1>{}), hash_layer<1>{}));
  });
}

TEST_ON_BOTH("a stencil of a batch goes into a reduction and into where") {
  for_each_scene<Ex, u32>(few_batches, [](auto const& s) {
    Ex const ex;
    auto sum = fw::make_array<u32>(ex, 1);
    fw::stencil<1>(ex, s.sampler(), fw::zip(s.out.view, fw::reduced(sum, u32{3}, add{})),
                   hash_twice{});
    auto const hashed = s.after(s.voxels, hash_layer<1>{});
    s.expect(hashed);
    u32 total = 3;
    for (u32 const item : s.voxels.part(s.region).items) total += item;
    CHECK(to_vector(ex, sum) == std::vector{total});

    std::vector<fw::index3> odd;
    for_each_voxel(s.out.view.shape(), [&](auto... at) {
      if (s.out(at...) % 2 == 1) odd.emplace_back(at...);
    });
    auto const lazy = fw::lazy::stencil<u32, 1>(s.sampler(), hash_layer<1>{});
    CHECK(to_vector(ex, fw::where<fw::index3>(ex, lazy, fw::is_odd)) == odd);
  });
}

TEST_ON_BOTH("iterate steps each layer alone") {
  index_t turn = 0;
  for_each_scene<Ex, u32>(few_batches, [&](auto const& s) {
    index_t const steps = turn++ % 4 * 3;
    fw::iterate<1>(Ex{}, s.sampler(), s.out.view, steps, fw::outside::stepped, hash_layer<1>{});
    solid<u32> now = s.voxels;
    for (index_t step = 0; step < steps; ++step) now = s.after(now, hash_layer<1>{});
    s.expect(now);
  });
}

}  // namespace volume_batch_suite
