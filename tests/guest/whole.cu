// The tour, and with it the families and kernels that it leaves out.
#include <cstdint>
#include <furrow/furrow.cuh>
#include <vector>

#include "tour.cuh"

namespace {

using u8 = std::uint8_t;

struct plus {
  __host__ __device__ int operator()(int a, int b) const { return a + b; }
};

struct sum_of_cross {
  __host__ __device__ int operator()(fw::window<int, 1> w) const {
    return w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1) + w(0, 0);
  }
};

struct sum_of_star {
  __host__ __device__ int operator()(fw::window3<int, 1> w) const {
    return w(-1, 0, 0) + w(1, 0, 0) + w(0, -1, 0) + w(0, 1, 0) + w(0, 0, -1) + w(0, 0, 1);
  }
};

#ifdef __CUDACC__
__global__ void add_one(fw::view2d<u8> pixels) {
  for (auto const at : fw::grid_stride(pixels.shape())) ++pixels[at];
}
#endif

template <class Ex>
void the_rest(Ex ex) {
  constexpr fw::shape2 shape{200, 600};
  constexpr int pixels = 200 * 600;
  auto const sum = [&](auto const& image) { return fw::reduce(ex, image, 0, plus{}); };

  auto dot = fw::make_array<u8>(ex, shape);
  fw::fill(ex, dot.sub({100, 300, 1, 1}), u8{1});
  auto const src = fw::sampler(dot, fw::border::mirror);
  auto out = fw::make_array<u8>(ex, shape);

  fw::dilate(ex, src, out, fw::pattern::box(1));
  expect(sum(out) == 9, "dilate by a box");
  fw::dilate(ex, src, out, fw::pattern::cross(2));
  expect(sum(out) == 9, "dilate by a cross");
  auto const [ones, zeros] = fw::split(ex, out, fw::is_odd);
  expect(ones.size() == 9 && zeros.size() == pixels - 9, "split");
  expect(fw::download(ex, fw::where(ex, dot, fw::is_odd)).size() == 1, "where");
  fw::median<1>(ex, src, out);
  expect(sum(out) == 0, "median");

  auto rings = fw::make_array<u8>(ex, {shape.rows, shape.cols * 4});
  fw::sample(ex, src, rings, fw::pattern::rings({1}, 4));
  expect(sum(rings) == 4, "sample");

  auto const in_host = fw::download(ex, dot);
  auto out_host = fw::make_array<u8>(fw::cpu{}, shape);
  fw::for_each_band(ex, in_host, out_host, {.halo = 1}, [](Ex on, auto const& band) {
    fw::dilate(on, band.src, band.out, fw::pattern::box(1));
  });
  expect(fw::count(fw::cpu{}, out_host, fw::is_odd) == 9, "for_each_band");

#ifdef __CUDACC__
  if constexpr (std::is_same_v<Ex, fw::gpu>) {
    fw::launch(ex, shape, add_one, dot);
    expect(sum(dot) == pixels + 1, "launch");
  }
#endif
}

template <class Ex>
void composition(Ex ex) {
  constexpr fw::shape2 shape{200, 600};
  constexpr auto clamp = fw::border::clamp;
  auto dot = fw::make_array<int>(ex, shape);
  fw::fill(ex, dot.sub({100, 300, 1, 1}), 1);
  auto const src = fw::sampler(dot, clamp);

  auto const once = fw::lazy::stencil<int, 1>(src, sum_of_cross{});
  auto const twice = fw::lazy::stencil<int, 1>(fw::sampler(once, clamp), sum_of_cross{});
  // Two ways lead from the dot to each of its eight neighbours.
  expect(fw::where(ex, twice, fw::equals(2)).size() == 8, "a chain");

  auto out = fw::make_array<int>(ex, shape);
  fw::iterate<1>(ex, src, out, 8, sum_of_cross{});
  auto total = fw::make_array<int>(ex, 1);
  fw::stencil<1>(ex, fw::sampler(out, clamp), fw::reduced(total, 0, plus{}), sum_of_cross{});
  expect(fw::download(ex, total)[0] == 1'953'125, "iterate and reduced");  // 5 to the 9th
}

template <class Ex>
void volumes(Ex ex) {
  constexpr auto clamp = fw::border::clamp;
  auto dot = fw::make_array<int>(ex, {40, 100, 200});
  fw::fill(ex, dot.sub({20, 50, 100, 1, 1, 1}), 1);
  auto out = fw::make_array<int>(ex, dot.shape());
  fw::iterate3<1>(ex, fw::sampler(dot, clamp), out, 3, sum_of_star{});
  fw::stencil<1>(ex, fw::sampler(out, clamp), dot, sum_of_cross{});
  expect(fw::reduce(ex, dot, 0, plus{}) == 6 * 6 * 6 * 5, "iterate3 and a batch");
}

struct owner {
  __host__ __device__ int operator()(fw::index_t i, fw::index_t /*k*/) const {
    return static_cast<int>(i);
  }
};

template <class Ex>
void sums_and_lists(Ex ex) {
  constexpr int side = 300;
  auto image = fw::make_array<int>(ex, {side, side}, 1);
  auto line = fw::make_array<int>(ex, side);
  fw::inclusive_scan(ex, image, image, plus{});
  expect(fw::argmax(ex, image).value == side * side, "inclusive_scan and argmax");
  fw::reduce_cols(ex, image.sub({0, 0, 1, side}), line, 0, plus{});
  auto owners = fw::make_array<int>(ex, side * side);
  auto const total =
      fw::make_array<fw::index_t>(ex, 1, fw::expand(ex, line, owners, owner{}).size());
  expect(fw::run_lengths(ex, fw::counted(owners, total), image.row(0), image.row(1)).first.size() ==
             side,
         "reduce_cols, expand and run_lengths");
  fw::histogram(ex, image.row(1), line);
  fw::reduce_rows(ex, line.view().reshape({1, side}), owners.sub(0, 1), 0, plus{});
  expect(fw::sum(ex, owners.sub(0, 1)) == side - 1, "histogram, reduce_rows and sum");
}

struct green {
  __host__ __device__ int operator()(uchar3 pixel) const { return pixel.y; }
};

template <class Ex>
void wide_filters(Ex ex) {
  auto image = fw::make_array<uchar3>(ex, {200, 600});
  fw::fill(ex, image.sub({100, 300, 1, 1}), uchar3{1, 225, 2});
  auto const src = fw::sampler(image, fw::border::mirror);
  auto out = fw::make_array<uchar3>(ex, image.shape());
  auto const greens = [&] {
    return fw::reduce(ex, fw::lazy::transform<int>(out, green{}), 0, plus{});
  };

  fw::box_mean(ex, src, out, {15, 15});
  expect(greens() == 225, "box_mean");
  fw::dilate(ex, src, out, fw::footprint::disk(10));
  expect(greens() == 317 * 225, "dilate by a disk");
  std::vector const ones(11 * 11, 1.0F);
  fw::correlate(ex, src, out, fw::view2d<float const, fw::host>{ones.data(), {11, 11}});
  expect(greens() == 11 * 11 * 225, "correlate");
  fw::fill(ex, image, uchar3{1, 7, 2});
  fw::gaussian(ex, src, out, 3.0);
  expect(greens() == 7 * 200 * 600, "gaussian");
}

template <class Ex>
void blobs(Ex ex) {
  auto image = fw::make_array<int>(ex, {200, 600}, 1);
  fw::fill(ex, image.sub({0, 300, 200, 1}), 0);
  auto found = fw::make_array<fw::blob>(ex, fw::label(ex, image, image, fw::connectivity::eight));
  fw::measure_blobs(ex, image, found);
  expect(fw::download(ex, found)[1].bounds == fw::rect{0, 301, 200, 299},
         "label and measure_blobs");
  fw::measure_blobs(ex, fw::lazy::transform<bool>(image, fw::is_odd), found);
  expect(fw::download(ex, found)[0].area == 200 * 300, "measure_blobs of a lazy view");
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv, [](auto ex) {
    tour(ex);
    the_rest(ex);
    composition(ex);
    volumes(ex);
    sums_and_lists(ex);
    wide_filters(ex);
    blobs(ex);
  });
}
