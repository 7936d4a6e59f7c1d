#include <furrow/launch.cuh>
#include <furrow/stencil.cuh>

#include "stencil/scene.hpp"
#include "support/cuda.hpp"

namespace stencil_stencil_suite {
namespace {

// Depends on every byte of every pixel, and on their order.
struct digest {
  u32 value = 0;

  template <class T>
  __host__ __device__ void add(T const& pixel) {
    auto const bytes = __builtin_bit_cast(blob<sizeof(T)>, pixel);
    for (u8 const byte : bytes.bytes) value = value * 31 + byte;
  }
};

template <int RowR, int ColR, class Out>
struct window_digest {
  template <class Read>
  __host__ __device__ static Out of(Read const& read, fw::index2 at) {
    digest all{static_cast<u32>(at.row * 1000 + at.col)};
    for (int row = -RowR; row <= RowR; row += 1 + RowR / 10) {
      for (int col = -ColR; col <= ColR; col += 1 + ColR / 10) all.add(read(row, col));
    }
    return static_cast<Out>(all.value);
  }

  template <class T>
  __host__ __device__ Out operator()(fw::window<T, RowR, ColR> w) const {
    return of(w, w.index());
  }
};

// A host lambda cannot be called from __host__ __device__ code, so the reference is given a copy.
template <class T>
struct copied_window {
  T const* centre;
  index_t cols;
  __host__ __device__ T operator()(int row, int col) const { return centre[row * cols + col]; }
};

template <class T, class Out, int RowR, int ColR = RowR, class Ex>
void check_window(Ex ex, std::vector<setting> const& settings = usual_settings()) {
  using function = window_digest<RowR, ColR, Out>;
  for (setting const& how : settings) {
    scene<Ex, T, Out> const s(how);
    fw::stencil<RowR, ColR>(ex, s.source(), s.out.view, function{});
    s.require([](auto read, fw::index2 at) {
      std::vector<T> copy;
      for (int row = -RowR; row <= RowR; ++row) {
        for (int col = -ColR; col <= ColR; ++col) copy.push_back(read(row, col));
      }
      return function::of(copied_window<T>{&copy[copy.size() / 2], 2 * ColR + 1}, at);
    });
  }
}

struct samples_digest {
  template <class T>
  __host__ __device__ u32 operator()(fw::samples<T> s) const {
    digest all{static_cast<u32>(s.index().row * 1000 + s.index().col)};
    for (index_t k = 0; k < s.size(); ++k) all.add(s[k]);
    return all.value;
  }
};

template <class T, class Ex>
void check_pattern(Ex ex, fw::pattern const& taps,
                   std::vector<setting> const& settings = usual_settings()) {
  for (setting const& how : settings) {
    scene<Ex, T, u32> const s(how);
    fw::stencil(ex, s.source(), s.out.view, taps, samples_digest{});
    s.require([&](auto read, fw::index2 at) {
      digest all{static_cast<u32>(at.row * 1000 + at.col)};
      for (fw::index2 const tap : taps) all.add(read(tap.row, tap.col));
      return all.value;
    });
  }
}

std::vector<setting> few_settings() {
  return {{{2, 3}, fw::border::mirror},
          {{9, 70}, fw::border::constant, 1},
          {{70, 9}, fw::border::wrap}};
}

struct two_results {
  u8 left;
  double below;
};

// The offset depends on the data, so the compiler cannot know it.
struct left_and_below {
  __host__ __device__ two_results operator()(fw::window<u8, 2> w) const {
    return {w(0, -(w(0, 0) % 3)), w(w(0, 0) % 3, 1) / 4.0};
  }
};

template <class Space>
struct count_call {
  fw::view2d<int, Space> calls;

  template <class Pixels>
  __host__ __device__ u8 operator()(Pixels pixels) const {
#ifdef __CUDA_ARCH__
    atomicAdd(&calls[pixels.index()], 1);
#else
    ++calls[pixels.index()];
#endif
    return 0;
  }
};

template <class Ex>
void smooth_by_lambda(Ex ex, fw::view2d<int const, typename Ex::space> in,
                      fw::view2d<int, typename Ex::space> out) {
  fw::stencil<0, 1>(
      ex, fw::sampler(in, fw::border::clamp), out,
      [] __host__ __device__(fw::window<int, 0, 1> w) { return w(0, -1) + w(0, 0) + w(0, 1); });
}

}  // namespace

TEST_ON_BOTH("small windows of bytes") {
  check_window<u8, u8, 0>(Ex{});
  check_window<u8, u8, 1>(Ex{});
  check_window<u8, u32, 2>(Ex{});
  check_window<u8, u8, 0, 8>(Ex{});
}

TEST_ON_BOTH("small windows of any pixel type") {
  check_window<u16, u16, 1, 2>(Ex{});
  check_window<blob<3>, u8, 1>(Ex{});
  check_window<blob<6, 2>, u8, 1, 0>(Ex{});
  check_window<u32, u32, 3>(Ex{});
  check_window<u64, u64, 1>(Ex{});
  check_window<blob<12, 4>, u8, 1>(Ex{});
  check_window<awkward, u16, 1, 0>(Ex{}, few_settings());
}

TEST_ON_BOTH("large windows and large pixels, with a tile and without") {
  check_window<u8, u32, 5>(Ex{});
  check_window<u32, u32, 60>(Ex{}, few_settings());
  check_window<blob<24, 8>, u32, 1>(Ex{}, few_settings());
  check_window<blob<132, 4>, u32, 1, 0>(Ex{}, few_settings());
}

TEST_ON_BOTH("patterns of any pixel type") {
  check_pattern<u8>(Ex{}, fw::pattern::disk(2));
  check_pattern<blob<3>>(Ex{}, fw::pattern::cross(1));
  check_pattern<u32>(Ex{}, fw::pattern::rings({3}, 5));
  check_pattern<u64>(Ex{}, {{0, 1}, {0, 1}, {-7, 0}});
}

TEST_ON_BOTH("a pattern may be empty, full, off centre or too wide for a tile") {
  check_pattern<u8>(Ex{}, {}, few_settings());
  check_pattern<u8>(Ex{}, fw::pattern::rings({9, 15}, 512), few_settings());
  check_pattern<u32>(Ex{}, {{-500, 700}, {-501, 703}}, few_settings());
  check_pattern<u8>(Ex{}, {{5000, -5000}}, few_settings());
  check_pattern<u32>(Ex{}, {{-100, -100}, {100, 100}}, few_settings());
}

TEST_ON_BOTH("a zipped output, from offsets that depend on the data") {
  for (setting const& how : usual_settings()) {
    scene<Ex, u8, double> s(how);
    auto const left = s.template place<u8>(s.out.view.shape(), how.skew);
    fw::stencil<2>(Ex{}, s.source(), fw::zip(left.view, s.out.view), left_and_below{});
    s.predict(left, [](auto read, fw::index2 /*at*/) { return read(0, -(read(0, 0) % 3)); });
    s.require([](auto read, fw::index2 /*at*/) { return read(read(0, 0) % 3, 1) / 4.0; });
  }
}

TEST_ON_BOTH("the function is called once for each pixel of the region, and for no other") {
  Ex const ex;
  auto const image = fw::make_array<u8>(ex, {75, 300});
  auto out = fw::make_array<u8>(ex, {67, 261});
  auto calls = fw::make_array<int>(ex, image.shape());
  auto const src = fw::sampler(image, fw::border::clamp).region({3, 5, 67, 261});
  count_call<typename Ex::space> const f{calls.view()};
  fw::stencil<1>(ex, src, out, f);
  fw::stencil(ex, src, out, fw::pattern::box(1), f);
  fw::stencil(ex, src, out, {{-300, -300}, {300, 300}}, f);

  std::vector<int> expected;
  expected.reserve(75 * 300);
  for (int i = 0; i < 75 * 300; ++i) {
    expected.push_back(i / 300 >= 3 && i / 300 < 70 && i % 300 >= 5 && i % 300 < 266 ? 3 : 0);
  }
  CHECK(to_vector(ex, calls) == expected);
}

TEST_ON_BOTH("a sub-view's edge is the border, and its neighbour may be the output") {
  Ex const ex;
  auto all = fw::upload(ex, std::vector{99, 1, 2, 3, 4, 50, 50, 50, 50});
  auto const image = all.reshape({1, 9});
  smooth_by_lambda(ex, image.sub({0, 1, 1, 4}), image.sub({0, 5, 1, 4}));
  CHECK(to_vector(ex, all) == std::vector{99, 1, 2, 3, 4, 4, 6, 9, 11});
  CHECK_REFUSED("'out' overlaps 'src'", smooth_by_lambda(ex, image, image));
  CHECK_REFUSED("'out' is 1x3 but must be 1x4",
                smooth_by_lambda(ex, image.sub({0, 0, 1, 4}), image.sub({0, 5, 1, 3})));
}

TEST_ON_BOTH("images of many tiles, and more rows of tiles than a grid has [large]") {
  check_window<u8, u8, 1>(Ex{},
                          {{{1100, 2051}, fw::border::mirror}, {{4'200'000, 1}, fw::border::wrap}});
  check_pattern<u8>(Ex{}, fw::pattern::cross(1), {{{2100, 2051}, fw::border::symmetric, 1}});
}

TEST_ON_BOTH("a tile whose halo leaves the image by one pixel takes the border") {
  check_window<u8, u8, 1>(Ex{}, {{{128, 800}, fw::border::wrap}, {{200, 512}, fw::border::wrap}});
}

}  // namespace stencil_stencil_suite
