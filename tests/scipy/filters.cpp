// The filters behind a C interface, for test_scipy.py.

#include <cstdint>
#include <cstdio>
#include <span>
#include <string_view>
#include <type_traits>

#include "filter/compiled.hpp"

namespace {

struct request {
  char const* filter;
  char const* type;
  void const* image;
  void* out;
  double const* weights;  // for morphology, not zero at the offsets; for box_mean, only a shape
  std::int64_t rows, cols, weight_rows, weight_cols;
  std::int64_t on_gpu, border, points, method;
  double size;  // a sigma or a radius
};

template <class T, class Out, class Ex, class Filter>
void through(Ex ex, request const& r, Filter filter) {
  fw::shape2 const shape{r.rows, r.cols};
  auto const image =
      fw::upload(ex, fw::view2d<T const, fw::host>{static_cast<T const*>(r.image), shape});
  auto out = fw::make_array<Out>(ex, shape);
  filter(fw::sampler(image, static_cast<fw::border>(r.border)), out.view());
  fw::copy(ex, out, fw::view2d<Out, fw::host>{static_cast<Out*>(r.out), shape});
}

template <class T, class Ex>
void run(Ex ex, request const& r) {
  std::string_view const name = r.filter;
  fw::view2d<double const, fw::host> const weights{r.weights, {r.weight_rows, r.weight_cols}};
  if (name == "lbp") {
    using code = std::conditional_t<std::is_same_v<T, u8>, u32, u64>;
    through<T, code>(ex, r, [&](auto src, auto out) {
      compiled::lbp(ex, src, out, {r.points, r.size, static_cast<fw::lbp_method>(r.method)});
    });
    return;
  }
  through<T, T>(ex, r, [&](auto src, auto out) {
    if (name == "correlate") compiled::correlate(ex, src, out, weights);
    if (name == "gaussian") compiled::gaussian(ex, src, out, r.size);
    if (name == "box_mean") compiled::box_mean(ex, src, out, weights.shape());
    if (name == "erode") compiled::erode(ex, src, out, fw::footprint{weights});
    if (name == "dilate") compiled::dilate(ex, src, out, fw::footprint{weights});
    if (name == "opening") compiled::opening(ex, src, out, fw::footprint{weights});
    if (name == "closing") compiled::closing(ex, src, out, fw::footprint{weights});
    if (name == "median" && r.size == 1) compiled::median<1>(ex, src, out);
    if (name == "median" && r.size == 2) compiled::median<2>(ex, src, out);
  });
}

template <class Ex>
void run_any_type(Ex ex, request const& r) {
  std::string_view const type = r.type;
  if (type == "uint8") run<std::uint8_t>(ex, r);
  if (type == "float32") run<float>(ex, r);
}

}  // namespace

/// Of a dense volume: a Gaussian of three `sigmas`, or else a correlation with lists of 4, 3 and 5
/// `weights`, or else the Laplacian.
extern "C" void filter_volume(float const* voxels, float* out, std::int64_t const* size,
                              std::int64_t const* modes, double const* sigmas,
                              double const* weights, bool on_gpu) {
  auto const on = [&](auto ex) {
    fw::shape3 const shape{size[0], size[1], size[2]};
    auto const in = fw::upload(ex, fw::view3d<float const, fw::host>{voxels, shape});
    auto made = fw::make_array<float>(ex, shape);
    auto const mode = [&](int axis) { return static_cast<fw::border>(modes[axis]); };
    auto const src =
        fw::sampler(in, fw::borders{.layers = mode(0), .rows = mode(1), .cols = mode(2)});
    if (sigmas != nullptr) {
      compiled::gaussian(ex, src, made.view(),
                         fw::sigmas{.layer = sigmas[0], .row = sigmas[1], .col = sigmas[2]});
    } else if (weights != nullptr) {
      compiled::correlate(ex, src, made.view(),
                          fw::separable(std::span{weights, 4}, std::span{weights + 4, 3},
                                        std::span{weights + 7, 5}));
    } else {
      compiled::laplace(ex, src, made.view());
    }
    fw::copy(ex, made, fw::view3d<float, fw::host>{out, shape});
  };
  on_gpu ? on(fw::gpu{}) : on(fw::cpu{});
}

/// Returns whether it succeeded.
extern "C" bool run_filter(void const* opaque) try {
  auto const& r = *static_cast<request const*>(opaque);
  r.on_gpu != 0 ? run_any_type(fw::gpu{}, r) : run_any_type(fw::cpu{}, r);
  return true;
} catch (fw::error const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return false;
}
