// Wide windows on large images. The sweep's bytes and floats are here too, since they take the same
// kernels.
#include "filter/wide.cuh"

#include "filter/compiled.cuh"
#include "sweep/ladders.cuh"

namespace bench {

void compiled::correlate(fw::gpu ex, fw::sampler<u8> const& src, fw::view2d<u8> out, weights by) {
  fw::correlate(ex, src, out, by);
}

void compiled::correlate(fw::gpu ex, fw::sampler<f32> const& src, fw::view2d<f32> out, weights by) {
  fw::correlate(ex, src, out, by);
}

void compiled::gaussian(fw::gpu ex, fw::sampler<u8> const& src, fw::view2d<u8> out, double sigma) {
  fw::gaussian(ex, src, out, sigma);
}

void compiled::median(fw::gpu ex, fw::sampler<u8> const& src, fw::view2d<u8> out, int radius) {
  radius == 1 ? fw::median<1>(ex, src, out) : fw::median<2>(ex, src, out);
}

void compiled::lbp(fw::gpu ex, fw::sampler<u8> const& src, fw::view2d<u8> out) {
  fw::lbp(ex, src, out);
}

namespace filter_wide_workloads {
namespace {

constexpr extent large{8192, 8192};

template <class T>
void add_boxes() {
  for (int const side : {15, 101}) {
    std::string const which = name_of<T>() + "/" + std::to_string(side);
    add("wide/box_mean/" + which, [=](trial& t) { wide_filters<T>::box_mean(t, large, side); });
    add("wide/erode_box/" + which,
        [=](trial& t) { wide_filters<T>::erode_by_box(t, large, side); });
  }
}

void add_workloads() {
  for (int const side : {31, 33}) {
    add("wide/correlate/f32/" + std::to_string(side),
        [=](trial& t) { wide_filters<f32>::correlate(t, large, side); });
  }
  for (char const* const sigma : {"2", "2.5", "2.75", "3", "5"}) {
    add(std::string("wide/gaussian/f32/") + sigma,
        [=](trial& t) { wide_filters<f32>::gaussian(t, large, std::stod(sigma)); });
  }
  add_boxes<u8>();
  add_boxes<f32>();
  add("wide/box_mean/f32/1001", [](trial& t) { wide_filters<f32>::box_mean(t, large, 1001); });
  add("wide/erode_disk/u8/pattern",
      [](trial& t) { wide_filters<u8>::erode_by_disk<fw::pattern>(t, uhd, 7); });
  add("wide/erode_disk/u8/footprint",
      [](trial& t) { wide_filters<u8>::erode_by_disk<fw::footprint>(t, uhd, 7); });
  add_ladders<u8>();
  add_ladders<f32>();
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace filter_wide_workloads
}  // namespace bench
