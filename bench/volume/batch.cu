// A filter on a batch, beside the same call on one square image of as many pixels.
#include <furrow/filter.cuh>

#include "compose/steps.cuh"
#include "support/volume.cuh"

namespace bench::volume_batch_workloads {
namespace {

struct by_lbp {
  void operator()(fw::gpu ex, auto const& src, auto out) const { fw::lbp(ex, src, out); }
};
struct by_gaussian {
  void operator()(fw::gpu ex, auto const& src, auto out) const {
    fw::gaussian(ex, src, out, fw::sigmas{.row = 1, .col = 1});
  }
};
struct by_lambda {
  void operator()(fw::gpu ex, auto const& src, auto out) const {
    fw::stencil<1>(ex, src, out, blur{});
  }
};

/// The result is checked against a call for each layer.
template <class T, class Filter>
void batch(trial& t, fw::shape3 shape, fw::shape2 as_one) {
  fw::gpu const ex{stream()};
  volume_form const how{"", shape};
  auto const in = random_volume<T>(t, how);
  volume<T> const expected(t, how);
  auto const from = in.view();
  for (index_t layer = 0; layer < shape.layers; ++layer) {
    Filter{}(ex, clamped(from.layer(layer)), expected.view().layer(layer));
  }
  auto const to = output_like(t, how, expected).view();
  t.moves(2 * in.bytes());

  auto const image = image_of(reference::random<T>(t, {as_one.rows, as_one.cols}));
  auto const result = image_of(t.allocate<T>({as_one.rows, as_one.cols}));
  t.time("furrow", [&] { Filter{}(ex, clamped(from), to); });
  t.time_unverified("one image", [&] { Filter{}(ex, clamped(image), result); });
}

template <class T, class Filter>
void add_batches(std::string const& filter) {
  std::string const name = "batch/" + filter + "/" + name_of<T>();
  add(name + "/1000x64x64", [](trial& t) { batch<T, Filter>(t, {1000, 64, 64}, {2000, 2048}); });
  add(name + "/64x1080p", [](trial& t) { batch<T, Filter>(t, {64, 1080, 1920}, {11520, 11520}); });
}

void add_workloads() {
  add_batches<u8, by_lbp>("lbp");
  add_batches<u8, by_gaussian>("gaussian");
  add_batches<f32, by_gaussian>("gaussian");
  add_batches<u8, by_lambda>("stencil");
  add_batches<f32, by_lambda>("stencil");
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::volume_batch_workloads
