// Pipelines around a Gaussian: an unsharp mask, and the levels of a pyramid.
#include "pipelines/ways.cuh"

namespace bench::pipelines_pyramids_workloads {
namespace {

struct sharpened {
  __device__ f32 operator()(f32 x, f32 blurred) const { return 2 * x - blurred; }
  __device__ uchar3 operator()(uchar3 x, uchar3 blurred) const {
    return {fw::saturate<u8>(2 * x.x - blurred.x), fw::saturate<u8>(2 * x.y - blurred.y),
            fw::saturate<u8>(2 * x.z - blurred.z)};
  }
};

/// A sigma of 0.75 has 7 taps.
template <int Hundredths>
struct unsharp {
  template <class Way, class T>
  auto operator()(Way& way, fw::view2d<T> image) const {
    auto const blurred = way.template gaussian<T>(clamped(image), Hundredths / 100.0);
    return way.template transform<T>(fw::zip(image, blurred), sharpened{});
  }
};

struct binomial {
  template <class Window>
  __device__ f32 operator()(Window w) const {
    auto const line = [](auto at) { return fmaf(6, at(0), at(-2) + at(2) + 4 * (at(-1) + at(1))); };
    return line([&](int r) { return line([&](int c) { return w(r, c); }); }) / 256;
  }
};

/// The image at every second pixel, beside the whole image.
template <class Halve>
void halved(trial& t, form const& how) {
  auto const in = random_input<f32>(t, how);
  auto const whole = place<f32>(t, how);
  fw::gpu const ex{stream()};
  auto const src = clamped(image_of(in));
  auto const all = image_of(whole);
  Halve{}(ex, src, all);
  auto const out = checked_output<f32>(
      t, {"", {(in.rows + 1) / 2, (in.cols + 1) / 2}, how.odd},
      [=] __device__(index_t row, index_t col) { return whole(2 * row, 2 * col); });
  t.moves(in.bytes() + out.bytes());
  auto const to = image_of(out);
  t.time("furrow", [&] { Halve{}(ex, src.every({2, 2}), to); });
  t.time_unverified("all pixels", [&] { Halve{}(ex, src, all); });
}

struct by_lambda {
  void operator()(fw::gpu const& ex, auto const& src, fw::view2d<f32> out) const {
    fw::stencil<2>(ex, src, out, weighed<2>{});
  }
};

struct by_gaussian {
  void operator()(fw::gpu const& ex, auto const& src, fw::view2d<f32> out) const {
    fw::gaussian(ex, src, out, 0.5);
  }
};

/// Interpolates a repeated image as the binomial does one with zeros between its pixels.
struct enlarged {
  __device__ f32 operator()(fw::window<f32, 2> w) const {
    auto const line = [](bool is_even, auto at) {
      return is_even ? fmaf(6, at(0), at(-2) + at(2)) / 8 : (at(-1) + at(1)) / 2;
    };
    return line(w.index().row % 2 == 0, [&](int r) {
      return line(w.index().col % 2 == 0, [&](int c) { return w(r, c); });
    });
  }
};

struct difference {
  __device__ f32 operator()(f32 a, f32 b) const { return a - b; }
};

struct laplacian_level {
  template <class Way>
  auto operator()(Way& way, fw::view2d<f32> image) const {
    auto const coarse = way.template stencil<f32, 2>(clamped(image).every({2, 2}), binomial{});
    auto const large =
        way.template stencil<f32, 2>(clamped(way.doubled(coarse, image.shape())), enlarged{});
    return way.template transform<f32>(fw::zip(image, large), difference{});
  }
};

void add_workloads() {
  add_pictures("unsharp/f32", time_pipeline<f32, unsharp<75>>);
  add_pictures("unsharp/uchar3", time_pipeline<uchar3, unsharp<75>>);
  add_pictures("unsharp_wide/f32", time_pipeline<f32, unsharp<300>>);
  add_pictures("half/lambda", halved<by_lambda>);
  add_pictures("half/gaussian", halved<by_gaussian>);
  add_pictures("laplacian", time_pipeline<f32, laplacian_level>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::pipelines_pyramids_workloads
