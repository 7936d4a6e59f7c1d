// Makes the mistake that its argument names. test_stops.py checks what the user then sees.
#include <cuda_fp16.h>

#include <cstdio>
#include <cuda/std/functional>
#include <furrow/array.cuh>
#include <furrow/bands.cuh>
#include <furrow/compact.cuh>
#include <furrow/filter.cuh>
#include <furrow/reduce.cuh>
#include <furrow/scan.cuh>
#include <string_view>
#include <vector>

namespace {

template <class Space>
struct swap_row_and_col {
  fw::view2d<int, Space> image;
  __host__ __device__ void operator()(fw::index_t row, fw::index_t col) const {
    image(col, row) = 1;
  }
};

template <class Space>
struct one_past {
  fw::view1d<int, Space> line;
  __host__ __device__ void operator()(fw::index_t i) const { line[i + 1] = 1; }
};

template <class Space>
struct layer_last {
  fw::view3d<int, Space> voxels;
  __host__ __device__ void operator()(fw::index_t layer, fw::index_t row, fw::index_t col) const {
    voxels(col, row, layer) = 1;
  }
};

struct too_far {
  __host__ __device__ int operator()(fw::window3<int, 0, 1> w) const { return w(1, 0, 0); }
  __host__ __device__ int operator()(fw::window<int, 1> w) const { return w(0, 2); }
  __host__ __device__ int operator()(fw::samples<int> s) const { return s[5]; }
};

template <class Space>
struct add_field {
  fw::view2d<int, Space> field;
  __host__ __device__ int operator()(fw::window<int, 1> w) const {
    return w(0, 1) + field[w.index()];
  }
};

struct twice {
  __host__ __device__ int operator()(int x) const { return x + x; }
  __host__ __device__ float operator()(float x) const { return x + x; }
};

struct larger {
  __host__ __device__ int operator()(int a, int b) const { return a < b ? b : a; }
};

template <class Space>
struct read_ahead {
  fw::sampler<int, Space> src;
  fw::index_t rows;
  __host__ __device__ int operator()(fw::index_t row, fw::index_t col) const {
    return src(row + rows, col);
  }
};

// With Wide outputs, none of these is a mistake.
template <bool Wide, class Ex>
void store_numbers(Ex ex, std::string_view mistake) {
  auto const wants = [&](std::string_view name) { return Wide || mistake == name; };
  auto const output = [&]<class Out>(Out /*type*/, fw::index_t size) {
    using wide = std::conditional_t<std::is_integral_v<Out>, std::int64_t, float>;
    return fw::make_array<std::conditional_t<Wide, wide, Out>>(ex, size);
  };
  cuda::std::plus<> const plus;
  auto const bytes = fw::make_array<std::uint8_t>(ex, {4096, 4096}, 200);
  auto const ints = fw::upload(ex, std::vector{300, 100, -1});
  auto const large = fw::make_array<float>(ex, {1, 1}, 5e4F);
  auto byte = output(std::uint8_t{}, 1);
  auto bytes_out = output(std::uint8_t{}, 1000);
  auto half = output(__half{}, 1);
  auto shorts = output(std::uint16_t{}, 1);
  auto word = output(0U, 1);
  auto sums = output(0, 201);
  auto scanned = output(0, bytes.size());
  if (wants("byte")) fw::transform(ex, bytes.row(0).sub(0, 1), byte, twice{});
  if (wants("negative")) fw::transform(ex, ints.sub(2, 1), word, twice{});
  if (wants("half")) fw::transform(ex, large.row(0), half, twice{});
  if (wants("filter")) {
    fw::correlate(ex, fw::sampler(large, fw::border::clamp), half.reshape({1, 1}),
                  fw::separable({1}, {2}));
  }
  if (wants("frame")) {
    fw::shape2 const frame{2160, 3840};
    auto in = fw::make_array<float>(ex, frame);
    fw::fill(ex, in.sub({1000, 1001, 1, 1}), 5e4F);
    auto out = output(__half{}, in.size());
    fw::correlate(ex, fw::sampler(in, fw::border::clamp), out.reshape(frame),
                  fw::separable({1, 1, 1}, {1, 2, 1}));
  }
  if (wants("total"))
    fw::reduce_async(ex, bytes, sums.sub(0, 1), typename decltype(sums)::value_type{0}, plus);
  if (wants("rows")) fw::reduce_rows(ex, bytes.sub({0, 0, 1, 640}), shorts, 0, plus);
  if (wants("maxima"))
    fw::reduce_rows(ex, ints.reshape({1, 3}), byte, 0,
                    std::conditional_t<Wide, cuda::std::plus<>, larger>{});
  if (wants("bins")) fw::histogram(ex, bytes, bytes, sums);
  if (wants("byte-scan")) fw::inclusive_scan(ex, fw::lazy::indices(1000), bytes_out, plus);
  if (wants("scan")) fw::inclusive_scan(ex, bytes, scanned, plus);
  if (wants("exclusive-scan")) fw::exclusive_scan(ex, bytes, scanned, 0, plus);
  if (mistake == "long-bins") {
    auto total = fw::make_array<std::int64_t>(ex, 1);
    fw::histogram(ex, fw::make_array<int>(ex, 6),
                  fw::make_array<std::int64_t>(ex, 6, 1'800'000'000'000'000'000), total);
  }
}

template <class Ex>
void narrow(Ex ex, std::string_view mistake) {
  bool const fits = mistake == "none";
  fits ? store_numbers<true>(ex, mistake) : store_numbers<false>(ex, mistake);
  if (!fits && mistake != "halo") return;
  auto const in = fw::make_array<int>(fw::cpu{}, {100, 4});
  auto rows = fw::make_array<int>(fw::cpu{}, in.shape());
  fw::for_each_band(ex, in, rows, {.halo = 1, .budget = 4000}, [&](Ex on, auto const& band) {
    fw::tabulate(on, band.out,
                 read_ahead<typename Ex::space>{band.src, band.inner.row + (fits ? 1 : 3)});
  });
}

// The classic kernel without its bounds test.
__global__ void thread_per_element(fw::view1d<int> line) {
  line[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

__global__ void take_too_much(fw::view1d<int> line) { line.sub(1, line.size())[0] = 1; }

template <class Ex>
int make(Ex ex, std::string_view mistake) {
  using space = typename Ex::space;
  auto image = fw::make_array<int>(ex, {2, 3});
  auto line = fw::make_array<int>(ex, 31);
  if (mistake == "swapped") fw::for_each(ex, image.shape(), swap_row_and_col<space>{image.view()});
  if (mistake == "one-past") fw::for_each(ex, line.size(), one_past<space>{line.view()});
  auto const src = fw::sampler(image, fw::border::clamp);
  auto out = fw::make_array<int>(ex, image.shape());
  if (mistake == "window") fw::stencil<1>(ex, src, out, too_far{});
  if (mistake == "tap") fw::stencil(ex, src, out, fw::pattern::cross(1), too_far{});
  if (mistake == "captured") {
    auto state = fw::make_array<int>(ex, {200, 300});
    auto field = fw::make_array<int>(ex, {200, 299});
    fw::iterate<1>(ex, fw::sampler(state, fw::border::clamp), state, 4,
                   add_field<space>{field.view()});
  }
  auto voxels = fw::make_array<int>(ex, {2, 1, 3});
  auto more = fw::make_array<int>(ex, voxels.shape());
  if (mistake == "layer-last") fw::for_each(ex, voxels.shape(), layer_last<space>{voxels.view()});
  if (mistake == "window3")
    fw::stencil3<0, 1>(ex, fw::sampler(voxels, fw::border::clamp), more, too_far{});
  if constexpr (std::is_same_v<Ex, fw::gpu>) {
    if (mistake == "spare-threads")
      fw::launch(ex, {.grid = 1, .block = 32}, thread_per_element, line);
    if (mistake == "sub") fw::launch(ex, 1, take_too_much, line);
  }
  narrow(ex, mistake);
  ex.wait();
  return 0;
}

// An empty device view needs no GPU, and the space is checked before the index.
int touch_on_host(std::string_view mistake) {
  if (mistake == "index") return fw::view1d<int>{}[0];
  if (mistake == "pixel") return fw::view2d<int>{}(0, 0);
  if (mistake == "voxel") return fw::view3d<int>{}(0, 0, 0);
  if (mistake == "begin") return fw::view1d<int>{}.begin() == nullptr ? 0 : 1;
  if (mistake == "sampler") return fw::sampler(fw::view2d<int>{}, fw::border::clamp)(0, 0);
  return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  std::string_view const where = argv[1];
  if (where == "host") return touch_on_host(argv[2]);
  return where == "gpu" ? make(fw::gpu{}, argv[2]) : make(fw::cpu{}, argv[2]);
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
