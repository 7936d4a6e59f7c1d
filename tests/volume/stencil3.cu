// stencil3 and its lazy form, and the sampler of a volume.
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>
#include <furrow/stencil.cuh>
#include <vector>

#include "support/cuda.hpp"
#include "support/functions.hpp"
#include "volume/scenes.hpp"

namespace volume_stencil3_suite {
namespace {

std::initializer_list<fw::shape3> const volumes{
    {0, 4, 4}, {3, 4, 0},   {1, 1, 1},    {2, 2, 2},    {1, 9, 13},    {9, 1, 3},
    {7, 6, 5}, {6, 12, 16}, {8, 16, 256}, {7, 19, 133}, {70'000, 1, 1}};
std::initializer_list<fw::shape3> const few_volumes{
    {2, 0, 3}, {2, 3, 1}, {6, 12, 16}, {7, 13, 133}};

template <class Ex, class T, int... Radii>
void check_windows(std::initializer_list<fw::shape3> shapes) {
  for_each_scene<Ex, T>(shapes, [](auto const& s) {
    hash_volume<Radii...> const f;
    fw::stencil3<Radii...>(Ex{}, s.sampler(), s.out.view, f);
    s.expect(s.after(s.voxels, f));
  });
}

/// The voxel that the centre's own bits point to, and the position that the window names.
struct follow {
  __host__ __device__ u32 operator()(fw::window3<u32, 1> w) const {
    return at(w) + of_position<u32>{}(w.index().layer, w.index().row, w.index().col);
  }

  FURROW_EITHER_SIDE
  template <class Window>
  __host__ __device__ static u32 at(Window const& w) {
    auto const way = static_cast<int>(w(0, 0, 0) % 27);
    return w(way / 9 - 1, way / 3 % 3 - 1, way % 3 - 1);
  }
};

struct word_and_byte {
  u32 word;
  u8 byte;
};

struct two_fields {
  FURROW_EITHER_SIDE
  template <class Words, class Bytes>
  __host__ __device__ word_and_byte operator()(Words const& u, Bytes const& v) const {
    return {u(-1, 0, 1) + 3 * u(1, -1, 0) + v(1, 1, -1), static_cast<u8>(v(-1, 0, 0) + u(0, 0, 0))};
  }
};

struct gradient {
  FURROW_EITHER_SIDE
  template <class Window>
  __host__ __device__ u32 operator()(Window const& w) const {
    return w(1, 0, 0) + 3 * w(0, -1, 0) + 5 * w(0, 0, 1);
  }
};

template <class Sampler>
struct read_around {
  Sampler src;
  __host__ __device__ u32 operator()(index_t layer, index_t row, index_t col) const {
    return src(layer - 7, row - 7, col - 7);
  }
};

template <class Sampler>
struct read_between {
  Sampler src;
  __host__ __device__ float operator()(index_t i) const {
    return i == 0   ? src.linear(0.25F, 1.5F, 2.75F)
           : i == 1 ? src.linear(1.5, 0, 0)
                    : src.nearest(0.6F, 1.4F, 2.5F);
  }
};

struct ramp {
  __host__ __device__ float operator()(index_t layer, index_t row, index_t col) const {
    return static_cast<float>(100 * layer + 10 * row + col);
  }
};

}  // namespace

TEST_ON_BOTH("stencil3 equals plain loops, under every border") {
  check_windows<Ex, u32, 1>(volumes);
  check_windows<Ex, u8, 1>(few_volumes);
  check_windows<Ex, blob<3>, 1, 0, 1>(few_volumes);
  check_windows<Ex, u64, 2>(few_volumes);
  check_windows<Ex, u16, 3, 1, 0>(few_volumes);
}

TEST_ON_BOTH("so does one whose window or voxel is too large for registers") {
  check_windows<Ex, u32, 5>(few_volumes);
  check_windows<Ex, blob<20, 4>, 1>(few_volumes);
}

TEST_ON_BOTH("a window3 takes offsets that depend on the data, and knows its position") {
  for_each_scene<Ex, u32>(few_volumes, [](auto const& s) {
    fw::stencil3<1>(Ex{}, s.sampler(), s.out.view, follow{});
    s.expect(s.after(s.voxels, [](auto const& w) {
      return follow::at(w) + of_position<u32>{}(w.centre.layer, w.centre.row, w.centre.col);
    }));
  });
}

TEST_ON_BOTH("stencil3 takes a zip with a lazy member, and gives a zip") {
  for_each_scene<Ex, u32>(few_volumes, [](auto const& s) {
    Ex const ex;
    fw::shape3 const shape = s.voxels.shape;
    auto const fields = fw::zip(s.in.view, fw::lazy::tabulate<u8>(shape, of_position<u8>{}));
    auto bytes = fw::make_array<u8>(ex, s.out.view.shape());
    fw::stencil3<1>(ex, fw::sampler(fields, s.mode, word_and_byte{s.outside, 9}).region(s.region),
                    fw::zip(s.out.view, bytes), two_fields{});

    solid<u8> const second(shape, of_position<u8>{});
    auto const both = [&](auto const& w) {
      return two_fields{}(w, plain_window3<u8>{second, w.centre, s.mode, 9});
    };
    s.expect(s.after(s.voxels, [&](auto const& w) { return both(w).word; }));
    auto const wanted =
        s.after(s.voxels, [&](auto const& w) { return both(w).byte; }).part(s.region);
    CHECK(to_vector(ex, bytes) == solid<u8>(wanted.shape, wanted).items);
  });
}

TEST_ON_BOTH(
    "lazy::stencil3 goes into a reduction, into where, and into a stencil of either kind") {
  for_each_scene<Ex, u32>(few_volumes, [](auto const& s) {
    Ex const ex;
    auto const slope = s.after(s.voxels, gradient{});
    auto const in_region = slope.part(s.region);
    u32 total = 0;
    std::vector<fw::index3> odd;
    for_each_voxel(in_region.shape, [&](auto... at) {
      total += in_region(at...);
      if (in_region(at...) % 2 == 1) odd.emplace_back(at...);
    });
    auto const lazy = fw::lazy::stencil3<u32, 1>(s.sampler(), gradient{});
    CHECK(fw::reduce(ex, lazy, u32{0}, add{}) == total);
    CHECK(to_vector(ex, fw::where<fw::index3>(ex, lazy, fw::is_odd)) == odd);

    auto const whole = [&](auto const& of) { return fw::sampler(of, s.mode, s.outside); };
    auto const first = fw::lazy::stencil3<u32, 1>(whole(s.in.view), gradient{});
    auto const second = fw::lazy::stencil<u32, 1>(whole(first), hash_layer<1>{});
    fw::stencil3<1>(ex, s.sampler(second), s.out.view, gradient{});
    s.expect(s.after(s.after(slope, hash_layer<1>{}), gradient{}));
  });
}

TEST_ON_BOTH("the sampler of a volume has a voxel everywhere, and interpolates between them") {
  Ex const ex;
  for_each_scene<Ex, u32>({{1, 1, 1}, {3, 2, 4}}, [&](auto const& s) {
    auto found = fw::make_array<u32>(ex, {17, 17, 17});
    fw::tabulate(ex, found, read_around<decltype(s.sampler())>{s.sampler()});
    solid<u32> const expected(found.shape(), [&](index_t l, index_t r, index_t c) {
      return s.voxels.read({l - 7, r - 7, c - 7}, s.mode, s.outside);
    });
    CHECK(to_vector(ex, found) == expected.items);
  });

  auto const lazy = fw::lazy::tabulate<float>({2, 3, 4}, ramp{});
  auto const stored = fw::upload(ex, lazy);
  auto const between = [&]<class Sampler>(Sampler const& src) {
    return to_vector(ex, fw::lazy::tabulate<float>(3, read_between<Sampler>{src}));
  };
  CHECK(between(fw::sampler(stored, fw::border::constant, 20.0F)) ==
        std::vector{42.75F, 60.0F, 113.0F});
  CHECK(between(fw::sampler(lazy, fw::border::wrap)) == std::vector{42.75F, 50.0F, 113.0F});
}

}  // namespace volume_stencil3_suite
