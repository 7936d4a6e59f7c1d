// Uses every name that the manual documents, as a user's program may. The adaptors' names are in
// the suites of interop/. Forms whose kernels are slow to compile run on the CPU alone.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <furrow/furrow.cuh>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

#include "support/cuda.hpp"
#include "support/functions.hpp"

namespace {

using ints = std::vector<int>;

static_assert(FURROW_VERSION_MAJOR * 10'000 + FURROW_VERSION_MINOR * 100 + FURROW_VERSION_PATCH >=
              200);
static_assert(FURROW_CHECKED == 0 || FURROW_CHECKED == 1);
static_assert(std::is_same_v<fw::index_t, std::int64_t> && std::is_same_v<fw::cpu, furrow::cpu>);
static_assert(std::is_same_v<fw::gpu::space, fw::device> &&
              std::is_same_v<fw::cpu::space, fw::host>);
static_assert(fw::executor<fw::gpu> && fw::executor<fw::cpu>);
static_assert(std::is_base_of_v<std::runtime_error, fw::error>);
static_assert(std::is_base_of_v<fw::error, fw::invalid_argument>);
static_assert(std::is_base_of_v<fw::error, fw::output_too_small>);
static_assert(std::is_base_of_v<fw::error, fw::cuda_error>);
static_assert(std::is_base_of_v<fw::cuda_error, fw::out_of_memory>);
static_assert(std::is_base_of_v<fw::memory_resource, exact_resource>);

template <class X, class T, class Space = fw::device>
constexpr bool holds =
    std::is_same_v<typename X::value_type, T> && std::is_same_v<typename X::space, Space>;

static_assert(holds<fw::view1d<int const>, int> && holds<fw::view2d<int, fw::host>, int, fw::host>);
static_assert(holds<fw::array1d<int>, int> && holds<fw::array2d<int, fw::host>, int, fw::host>);
static_assert(holds<fw::sampler<int>, int>);
static_assert(
    std::is_same_v<fw::view1d<int const>::element_type, fw::view2d<int const>::element_type>);
static_assert(std::is_same_v<fw::window<int, 1, 2>::value_type, fw::samples<int>::value_type>);

struct position {
  __host__ __device__ index_t operator()(index_t i) const { return i; }
  __host__ __device__ index_t operator()(index_t row, index_t col) const { return 10 * row + col; }
  __host__ __device__ index_t operator()(index_t layer, index_t row, index_t col) const {
    return 100 * layer + 10 * row + col;
  }
};

template <class Space>
struct bump {
  fw::view2d<int, Space> items;
  __host__ __device__ void operator()(index_t i) const { ++items(0, i); }
  __host__ __device__ void operator()(index_t row, index_t col) const { ++items[{row, col}]; }
};

struct neighbour {
  fw::pattern taps;

  template <int RowR, int ColR>
  __host__ __device__ index_t operator()(fw::window<int, RowR, ColR> w) const {
    return w(0, 1) + w.index().row;
  }
  __host__ __device__ index_t operator()(fw::samples<int> s) const {
    return s[s.size() - 1] + s.index().row + taps[0].col;
  }
};

#ifdef __CUDACC__
__global__ void strides(fw::view2d<int> items) {
  for (auto const [row, col] : fw::grid_stride(items.shape())) atomicAdd(&items(row, col), 1);
  for (index_t const i : fw::grid_stride(2)) atomicAdd(&items(0, i), 10);
  for (index_t const i : fw::grid_stride(1, 2)) atomicAdd(&items(0, i), 100);
  for (index_t const i : fw::block_stride(1)) atomicAdd(&items(0, i), 1000);
}
#endif

// Has the name of one of furrow's private functions, which must not be found instead.
int slice(fw::view1d<int, fw::host> items, index_t first, index_t /*count*/) {
  return items[first];
}

struct twice {
  __host__ __device__ int operator()(int x) const { return 2 * x; }
};

template <class Space>
struct bump3 {
  fw::view3d<int, Space> items;
  __host__ __device__ void operator()(index_t layer, index_t row, index_t col) const {
    ++items(layer, row, col);
  }
};

// The next pixel along the row, the first tap, or the voxel in the next layer.
struct ahead {
  template <int RowR, int ColR>
  __host__ __device__ int operator()(fw::window<int, RowR, ColR> w) const {
    return w(0, 1);
  }
  __host__ __device__ int operator()(fw::samples<int> s) const { return s[0]; }
  template <int LayerR, int RowR, int ColR>
  __host__ __device__ int operator()(fw::window3<int, LayerR, RowR, ColR> w) const {
    return w(1, 0, 0);
  }
};

// Two fields, each of which takes what lies ahead in the other.
struct crossed {
  template <class Window>
  __host__ __device__ int2 operator()(Window a, Window b) const {
    return {ahead{}(b), ahead{}(a)};
  }
};

struct derived_view : fw::view1d<int, fw::host> {};

#ifdef __CUDACC__
__global__ void strides3(fw::view3d<int> items) {
  for (fw::index3 const at : fw::grid_stride(items.shape())) atomicAdd(&items[at], 1);
  for (auto const [layer, row, col] : fw::grid_stride({1, 1, 1})) {
    atomicAdd(&items(layer, row, col), 10);
  }
}
#endif

static_assert(holds<fw::view3d<int const>, int> && holds<fw::view3d<int, fw::host>, int, fw::host>);
static_assert(holds<fw::array3d<int>, int> && holds<fw::array3d<int, fw::host>, int, fw::host>);
static_assert(std::is_same_v<fw::view3d<int const>::element_type, int const>);
static_assert(std::is_same_v<fw::window3<int, 1>::value_type, int>);
static_assert(std::is_same_v<fw::window3<int, 1>, fw::window3<int, 1, 1, 1>> &&
              std::is_same_v<fw::window3<int, 1, 2>, fw::window3<int, 1, 2, 2>>);
static_assert(std::is_same_v<fw::extremum<int>, fw::extremum<int, index_t>>);

}  // namespace

TEST_CASE("indices and errors") {
  auto const [row, col] = fw::index2{1, 2U};
  fw::shape2 const shape{3L, 4};
  fw::rect const part{row, col, shape.rows, shape.cols};
  CHECK(fw::index2{part.row, part.col} == fw::index2{1, 2});
  CHECK(fw::shape2{part.rows, part.cols} == shape);
  CHECK(part != fw::rect{});
  CHECK(fw::pitch_bytes{8}.count() == 8);
  CHECK(fw::saturate<u8>(300.5F) == 255);

  CHECK_THROWS_AS(fw::check(cudaErrorInvalidValue), fw::cuda_error);
  CHECK(fw::cuda_error{"", cudaErrorInvalidValue}.code() == cudaErrorInvalidValue);
  CHECK(fw::output_too_small{"", 5}.needed() == 5);
  fw::cpu{}.wait();
  CHECK(fw::cpu{}.stream() == nullptr);
}

TEST_CASE("views and arrays") {
  int items[] = {0, 1, 2, 3, 4, 5};
  fw::view1d<int, fw::host> const line{items, 6};
  fw::view2d<int const, fw::host> const dense = fw::view2d<int, fw::host>{items, {2, 3}};
  fw::view2d<int, fw::host> const pitched{items, {2, 2}, fw::pitch_bytes{12}};
  auto list = fw::upload(fw::cpu{}, line);
  auto image = fw::download(fw::cpu{}, dense);

  auto const check_1d = [](auto& x) {
    CHECK((x.size() == 6 && !x.empty() && x.data() == x.begin() && x.end() == x.begin() + 6));
    CHECK((x[1] == 1 && x.sub(2, 2)[1] == 3 && x.reshape({3, 2})(2, 0) == 4));
  };
  auto const check_2d = [](auto& x) {
    CHECK((x.size() == x.rows() * x.cols() && x.shape().rows == 2 && !x.empty()));
    CHECK((x.pitch() == fw::pitch_bytes{12} && x.data() == &x(0, 0) && x[{1, 1}] == 4));
    CHECK((x.row(1)[0] == 3 && x.sub({1, 1, 1, 1})(0, 0) == 4));
  };
  check_1d(line);
  check_1d(list);
  check_2d(dense);
  check_2d(pitched);
  check_2d(image);
  CHECK(slice(list, index_t{5}, index_t{1}) == 5);

  auto const zipped = fw::zip(image.view(), dense);
  auto const [first, second] = zipped;
  CHECK((zipped.size() == 6 && !zipped.empty() && zipped.shape() == first.shape()));
  CHECK(zipped.get<1>().data() == second.data());
}

TEST_ON_BOTH("loops") {
  Ex const ex;
  auto image = fw::make_array<int>(ex, {2, 2});
  auto other = fw::make_array<int>(ex, {2, 2}, fw::uninitialized);
  auto list = fw::make_array<int>(ex, 2, 7);
  bump<typename Ex::space> const add_one{image};

  fw::tabulate(ex, image, position{});
  fw::tabulate(ex, list, position{});
  fw::for_each(ex, {2, 2}, add_one);
  fw::for_each(ex, 1, add_one);
  fw::fill(ex, other, 100);
  fw::transform(ex, fw::zip(image, other), image, add{});
  fw::copy(ex, list, other.row(0));
  fw::copy_async(ex, image.row(0), list);
  CHECK(to_vector(ex, image) == ints{102, 102, 111, 112});
  CHECK(fw::reduce(ex, other, 0, add{}) == 201);
  fw::reduce_async(ex, other, list.sub(0, 1), 1, add{}, position{});
  CHECK(to_vector(ex, list) == ints{202, 102});

  auto colours = fw::make_array<uchar3>(ex, 1);
  fw::fill(ex, colours, {1, 2, 3});
  CHECK(to_vector(ex, colours)[0].z == 3);
}

#ifdef __CUDACC__
TEST_CASE("kernels, streams and pinned memory <gpu>") {
  REQUIRE(fw::gpu::available());
  fw::stream const stream;
  exact_resource memory;
  fw::gpu const ex{stream, memory};
  CHECK(fw::gpu{stream}.stream() == ex.stream());
  CHECK(fw::gpu{stream.get()}.stream() == fw::gpu{stream.get(), memory}.stream());

  auto image = fw::make_array<int>(ex, {1, 2});
  fw::launch(ex, 2, strides, image);
  fw::launch(ex, image.shape(), strides, image);
  fw::launch(ex, fw::launch_config{.grid = 1, .block = 32, .shared_bytes = 0}, strides, image);
  auto pinned = fw::make_pinned_array<int>({1, 2});
  fw::copy_async(ex, image, pinned);
  ex.wait();
  CHECK(to_vector(ex, pinned) == ints{3033, 333});
  CHECK(fw::make_pinned_array<int>(1, 5)[0] == 5);
}
#endif

TEST_ON_BOTH("compaction") {
  Ex const ex;
  auto const in = fw::upload(ex, ints{0, 1, 2, 3, 4});
  auto out = fw::make_array<int>(ex, 5);
  auto rest = fw::make_array<int>(ex, 5);
  auto total = fw::make_array<index_t>(ex, 1);
  auto const counted = [&] { return fw::reduce(ex, fw::counted(out, total), 0, add{}); };

  CHECK(to_vector(ex, fw::compact(ex, in, out, fw::is_odd)) == ints{1, 3});
  CHECK(to_vector(ex, fw::compact(ex, in, fw::equals(2))) == ints{2});
  CHECK(fw::compact_by(ex, in, in, out).size() == 4);
  CHECK(fw::compact_by(ex, in, in, out, fw::is_even).size() == 3);
  CHECK(to_vector(ex, fw::split(ex, in, out, rest, fw::is_even).second) == ints{1, 3});
  CHECK(to_vector(ex, fw::split(ex, in, fw::is_odd).first) == ints{1, 3});
  CHECK(to_vector(ex, fw::partition(ex, in, out, fw::is_even).second) == ints{1, 3});
  CHECK(to_vector(ex, fw::where(ex, in, out, fw::is_odd)) == ints{1, 3});
  CHECK(to_vector(ex, fw::where<int>(ex, 3, fw::is_odd)) == ints{1});
  CHECK(fw::where<fw::index2>(ex, {2, 2}, position{}).size() == 3);
  CHECK(std::get<1>(fw::compact(ex, fw::zip(in, in), add{})).size() == 4);
  CHECK(fw::count(ex, in, fw::is_even) == 3);

  fw::compact_async(ex, in, out, total, fw::is_even);
  CHECK(counted() == 6);
  fw::compact_by_async(ex, in, in, out, total);
  CHECK(counted() == 10);
  fw::split_async(ex, in, out, rest, total, fw::is_odd);
  CHECK(counted() == 4);
  fw::partition_async(ex, in, out, total, fw::is_even);
  CHECK(counted() == 6);
  fw::where_async(ex, in, out, total, fw::equals(3));
  CHECK(counted() == 3);
  fw::count_async(ex, in, total, fw::is_odd);
  CHECK(to_vector(ex, total)[0] == 2);
  CHECK(fw::reduce(ex, fw::counted(out.sub(0, 1), total, fw::truncated), 0, add{}) == 3);
}

TEST_CASE("samplers and patterns") {
  using enum fw::border;
  int const pixels[] = {1, 3};
  fw::view2d<int const, fw::host> const image{pixels, {1, 2}};
  ints before;
  for (fw::border const mode : {constant, clamp, wrap, symmetric, mirror}) {
    before.push_back(fw::sampler(image, mode)(0, -1));
  }
  CHECK(before == ints{0, 1, 3, 1, 3});
  auto const src = fw::sampler(image, constant, 9);
  CHECK((src.linear(0, 0.5) == 2 && src.nearest(0, 1.7) == 9));
  CHECK(src.region({0, 1, 1, 1}).shape() == fw::shape2{1, 1});

  fw::pattern const taps{{-1, 0}, {0, 2}};
  std::vector<fw::index2> const listed(taps.begin(), taps.end());
  CHECK(fw::pattern{std::span{listed}}[1] == fw::index2{0, 2});
  CHECK((taps.begin()->row == -1 && fw::pattern{}.empty() && fw::pattern::max_size >= 1024));
  CHECK(fw::pattern::rings({0, 1}, 4).size() + fw::pattern::box(1).size() == 17);
  CHECK(fw::pattern::cross(2).size() + fw::pattern::disk(2).size() == 22);
}

TEST_ON_BOTH("stencils and filters") {
  Ex const ex;
  auto const pixels = fw::upload(ex, ints{1, 5, 3});
  auto const src = fw::sampler(pixels.reshape({1, 3}), fw::border::clamp);
  auto out = fw::make_array<int>(ex, {1, 3});
  auto const result = [&] { return to_vector(ex, out); };
  fw::pattern const right{{0, 1}};

  fw::sample(ex, src, out, right);
  CHECK(result() == ints{5, 3, 3});
  fw::stencil(ex, src, out, right, neighbour{right});  // a function may hold its own pattern
  CHECK(result() == ints{6, 4, 4});
  fw::stencil<1>(ex, src, out, neighbour{});
  CHECK(result() == ints{5, 3, 3});
  fw::stencil<0, 1>(ex, src, out, neighbour{});
  CHECK(result() == ints{5, 3, 3});

  float const weights[] = {1, 0, 1};
  fw::correlate(ex, src, out, fw::view2d<float const, fw::host>{weights, {1, 3}});
  CHECK(result() == ints{6, 4, 8});
  fw::correlate(ex, src, out, fw::separable({2}, weights));
  CHECK(result() == ints{12, 8, 16});
  fw::gaussian(ex, src, out, 0);
  CHECK(result() == ints{1, 5, 3});
  fw::erode(ex, src, out, fw::pattern::box(1));
  CHECK(result() == ints{1, 1, 3});
  fw::dilate(ex, src, out, fw::pattern::box(1));
  CHECK(result() == ints{5, 5, 5});
  fw::median<1>(ex, src, out);
  CHECK(result() == ints{1, 3, 3});

  using enum fw::lbp_method;
  ints codes;
  for (fw::lbp_method const method : {basic, rotation_invariant, uniform}) {
    fw::lbp(ex, src, out, fw::lbp_options{.points = 4, .radius = 1, .method = method});
    codes.push_back(result()[1]);
  }
  CHECK(codes == ints{10, 5, 5});
}

TEST_ON_BOTH("bands") {
  using space = typename Ex::space;
  auto const in = fw::make_array<int>(fw::cpu{}, {2, 1}, 4);
  auto out = fw::make_array<int>(fw::cpu{}, in.shape());
  fw::band_options const options{.halo = 1, .budget = 1 << 20, .devices = {0}};

  fw::for_each_band(Ex{}, in, out, options, [](Ex on, fw::band<int, int, space> const& band) {
    CHECK(band.with_halo.sub(band.inner).data() == band.in.data());
    CHECK(band.src.shape().rows == band.place.rows);
    fw::copy(on, band.in, band.out);
  });
  CHECK(to_vector(fw::cpu{}, out) == ints{4, 4});

  fw::for_each_band<int>(
      Ex{}, {2, 1},
      [&](fw::view2d<int const, fw::host> rows, fw::rect place) {
        fw::copy(fw::cpu{}, rows, out.sub(place));
      },
      {}, [](Ex on, fw::band<void, int, space> const& band) { fw::fill(on, band.out, 7); });
  CHECK(to_vector(fw::cpu{}, out) == ints{7, 7});
}

TEST_CASE("indices, views and arrays in three dimensions") {
  auto const [layer, row, col] = fw::index3{1, 2U, 3L};
  fw::shape3 const shape{4L, 5, 6U};
  fw::cuboid const part{layer, row, col, shape.layers, shape.rows, shape.cols};
  CHECK(fw::index3{part.layer, part.row, part.col} == fw::index3{1, 2, 3});
  CHECK(fw::shape3{part.layers, part.rows, part.cols} == fw::shape3{4, 5, 6});
  CHECK((part != fw::cuboid{} && shape != fw::shape3{} && fw::index3{}.layer == 0));

  int items[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  fw::view1d<int, fw::host> const line{items, 12};
  fw::view3d<int const, fw::host> const dense = fw::view3d<int, fw::host>{items, {2, 2, 3}};
  fw::view3d<int, fw::host> const pitched{
      items, {2, 2, 2}, fw::pitch_bytes{12}, fw::pitch_bytes{24}};
  fw::array3d<int, fw::host> volume = fw::download(fw::cpu{}, dense);
  auto const constant = fw::download(fw::cpu{}, dense);
  auto list = fw::upload(fw::cpu{}, line);

  auto const check_3d = [](auto&& x) {
    CHECK((x.size() == x.layers() * x.rows() * x.cols() && x.shape().layers == 2 && !x.empty()));
    CHECK((x.pitch() == fw::pitch_bytes{12} && x.layer_pitch() == fw::pitch_bytes{24}));
    CHECK((x.data() == &x(0, 0, 0) && x[{1, 1, 1}] == 10));
    CHECK((x.layer(1)(0, 1) == 7 && x.sub({1, 1, 0, 1, 1, 1})(0, 0, 0) == 9));
  };
  check_3d(dense);
  check_3d(pitched);
  check_3d(volume);
  check_3d(constant);
  check_3d(volume.view());
  check_3d(fw::view3d<int const, fw::host>(constant));
  check_3d(line.reshape({2, 2, 3}));
  check_3d(list.reshape(fw::shape3{2, 2, 3}));
  CHECK((fw::view3d<int>{}.empty() && fw::array3d<int, fw::host>{}.empty()));
  CHECK(fw::zip(volume, dense).shape() == fw::shape3{2, 2, 3});
  CHECK(fw::sum(fw::cpu{}, derived_view{line}) == 66);
}

TEST_ON_BOTH("loops in three dimensions") {
  Ex const ex;
  auto volume = fw::make_array<int>(ex, {2, 1, 2});
  auto other = fw::make_array<int>(ex, volume.shape(), fw::uninitialized);

  fw::tabulate(ex, volume, position{});
  fw::for_each(ex, {1, 1, 2}, bump3<typename Ex::space>{volume});
  fw::copy(ex, volume, other);
  CHECK(to_vector(ex, other) == ints{1, 2, 100, 101});
  fw::copy_async(ex, fw::make_array<int>(ex, {2, 1, 2}, 7), other);
  CHECK(to_vector(ex, fw::upload(ex, other)) == ints{7, 7, 7, 7});
}

TEST_CASE("maps, reductions and compactions of volumes") {
  fw::cpu const ex;
  ints items{1, 2, 3, 4};
  fw::view3d<int, fw::host> const in{items.data(), {2, 1, 2}};
  auto other = fw::make_array<int>(ex, in.shape());
  auto out = fw::make_array<int>(ex, 4);

  fw::fill(ex, other, 10);
  fw::transform(ex, fw::zip(in, other), other, add{});
  CHECK(fw::reduce(ex, other, 0, add{}) == 50);
  CHECK(fw::count(ex, in, fw::is_odd) == 2);
  CHECK(to_vector(ex, fw::compact(ex, in, out, fw::is_odd)) == ints{1, 3});
  CHECK(to_vector(ex, fw::compact_by(ex, other, in, out, fw::is_odd)) == ints{11, 13});
  CHECK(to_vector(ex, fw::split(ex, in, fw::is_odd).second) == ints{2, 4});
  CHECK(to_vector(ex, fw::partition(ex, in, out, fw::is_odd).second) == ints{2, 4});
  CHECK(to_vector(ex, fw::where(ex, in, out, fw::is_odd)) == ints{0, 2});
  CHECK(to_vector(ex, fw::where<fw::index3>(ex, in, fw::equals(3)))[0] == fw::index3{1, 0, 0});
  CHECK(to_vector(ex, fw::where(ex, fw::shape3{2, 1, 2}, out, position{})) == ints{1, 2, 3});
}

#ifdef __CUDACC__
TEST_CASE("kernels and pinned memory in three dimensions, and waves <gpu>") {
  fw::gpu const ex;
  auto volume = fw::make_array<int>(ex, {2, 1, 1});
  fw::one_wave const wave{fw::shape2{2, 1}, 16};
  CHECK((wave.shape() == fw::shape2{2, 1} && wave.shared_bytes() == 16));

  fw::launch(ex, volume.shape(), strides3, volume);
  fw::launch(ex, wave, strides3, volume);
  fw::launch(ex, fw::one_wave{fw::shape2{2, 1}}, strides3, volume);
  fw::launch(ex, fw::one_wave{2}, strides3, volume);
  fw::launch(ex, fw::one_wave{2, 16}, strides3, volume);
  fw::launch(ex, fw::one_wave{volume.shape()}, strides3, volume);
  fw::launch(ex, fw::one_wave{volume.shape(), 16}, strides3, volume);
  auto pinned = fw::make_pinned_array<int>({2, 1, 1});
  fw::copy(ex, volume, pinned);
  CHECK((pinned(0, 0, 0) == 77 && pinned(1, 0, 0) == 7));
  CHECK(fw::make_pinned_array<int>({1, 1, 1}, 5)(0, 0, 0) == 5);
}
#endif

TEST_ON_BOTH("lazy maps") {
  Ex const ex;
  auto const in = fw::upload(ex, ints{1, 2, 3});
  auto const doubled = fw::lazy::transform<int>(in, twice{});
  auto const table = fw::lazy::tabulate<int>({2, 2}, position{});
  static_assert(holds<decltype(doubled), int, typename Ex::space>);

  CHECK((doubled.size() == 3 && !doubled.empty() && table.shape() == fw::shape2{2, 2}));
  CHECK(to_vector(ex, doubled) == ints{2, 4, 6});
  CHECK(to_vector(ex, table) == ints{0, 1, 10, 11});
  CHECK(to_vector(ex, fw::lazy::indices(2)) == std::vector<index_t>{0, 1});
}

TEST_CASE("lazy maps as inputs") {
  fw::cpu const ex;
  ints const in{1, 2, 3};
  index_t const total[] = {2};
  ints out(3);
  auto const doubled = fw::lazy::transform<int>(in, twice{});
  auto const ramp = fw::lazy::tabulate<int>(3, position{});

  CHECK(to_vector(ex, fw::lazy::tabulate<int>({2, 1, 1}, position{})) == ints{0, 100});
  CHECK(to_vector(ex, fw::lazy::indices({2, 1}))[1] == fw::index2{1, 0});
  CHECK(to_vector(ex, fw::lazy::indices({2, 1, 1}))[1] == fw::index3{1, 0, 0});
  CHECK(to_vector(ex, fw::upload(ex, ramp)) == ints{0, 1, 2});
  fw::copy(ex, fw::lazy::transform<int>(fw::zip(doubled, ramp), add{}), out);
  CHECK(out == ints{2, 5, 8});
  fw::transform(ex, doubled, out, twice{});
  CHECK(out == ints{4, 8, 12});
  CHECK(fw::reduce(ex, fw::counted(doubled, total), 0, add{}) == 6);
  CHECK(fw::sum(ex, fw::lazy::transform<int>(fw::counted(in, total), twice{})) == 6);
  CHECK(std::get<1>(fw::compact(ex, fw::zip(ramp, fw::lazy::indices(3)), position{}))[0] == 1);
  fw::inclusive_scan(ex, doubled, out, add{});
  CHECK(out == ints{2, 6, 12});
}

TEST_ON_BOTH("sums") {
  Ex const ex;
  auto const in = fw::upload(ex, ints{3, 0, 1, 3});
  auto const image = in.reshape({2, 2});
  auto out = fw::make_array<int>(ex, 2);
  auto total = fw::make_array<std::int64_t>(ex, 1);
  auto found = fw::make_array<fw::extremum<int>>(ex, 1);

  CHECK(fw::sum(ex, in) == 7);
  fw::sum_async(ex, in, total);
  CHECK(to_vector(ex, total)[0] == 7);

  auto const [least, at] = fw::argmin(ex, in);
  CHECK((least == 0 && at == 1));
  fw::argmin_async(ex, in, found);
  CHECK(to_vector(ex, found)[0].index == 1);
  CHECK(fw::argmax(ex, in).index == 0);
  fw::argmax_async(ex, in, found);
  CHECK(to_vector(ex, found)[0].value == 3);

  fw::reduce_rows(ex, image, out, 10, add{});
  CHECK(to_vector(ex, out) == ints{13, 14});
  fw::reduce_cols(ex, image, out, 10, add{});
  CHECK(to_vector(ex, out) == ints{14, 13});
  fw::histogram(ex, in, out);
  CHECK(to_vector(ex, out) == ints{1, 1});
  fw::transform(ex, in, fw::reduced(out.sub(0, 1), 1, add{}), twice{});
  CHECK(to_vector(ex, out)[0] == 15);
}

TEST_CASE("sums of other types and ranks, and with functions") {
  fw::cpu const ex;
  auto const in = fw::upload(ex, ints{3, 0, 1, 4});
  auto const image = in.reshape({2, 2});
  auto const volume = in.reshape({2, 1, 2});
  auto out = fw::make_array<int>(ex, 2);
  auto const result = [&] { return to_vector(ex, out); };

  static_assert(std::is_same_v<decltype(fw::sum(ex, in)), std::int64_t>);
  static_assert(std::is_same_v<decltype(fw::sum(ex, std::vector<u8>{})), std::uint64_t>);
  static_assert(std::is_same_v<decltype(fw::sum(ex, std::vector<float>{})), double>);
  fw::extremum<int, fw::index2> const least = fw::argmin(ex, image);
  fw::extremum<int, fw::index3> const greatest = fw::argmax(ex, volume);
  CHECK((least.index == fw::index2{0, 1} && greatest.index == fw::index3{1, 0, 1}));

  fw::reduce_rows(ex, volume, out.reshape({2, 1}), {}, add{}, twice{});
  CHECK(result() == ints{6, 10});
  fw::reduce_cols(ex, in.reshape({1, 2, 2}), out.reshape({1, 2}), {}, add{}, twice{});
  CHECK(result() == ints{8, 8});
  fw::reduce_layers(ex, volume, out, 10, add{});
  CHECK(result() == ints{13, 15});
  fw::reduce_layers(ex, fw::zip(volume, volume), out, {}, add{}, add{});
  CHECK(result() == ints{6, 10});
  fw::histogram(ex, in, ints{5, 6, 7, 8}, out);
  CHECK(result() == ints{6, 7});

  int total[] = {0};
  fw::tabulate(ex, fw::zip(out, fw::reduced(total, 1, add{})), [](int i) { return int2{i, 5}; });
  CHECK((result() == ints{0, 1} && total[0] == 11));
}

TEST_ON_BOTH("scans, runs and expansions") {
  Ex const ex;
  auto const in = fw::upload(ex, ints{1, 1, 2});
  auto out = fw::make_array<int>(ex, 3);
  auto lengths = fw::make_array<int>(ex, 3);
  auto longer = fw::make_array<int>(ex, 5);
  auto total = fw::make_array<index_t>(ex, 1);
  auto const counted = [&] { return to_vector(ex, total)[0]; };

  fw::inclusive_scan(ex, in, out, add{});
  CHECK(to_vector(ex, out) == ints{1, 2, 4});
  fw::exclusive_scan(ex, in, out, 10, add{});
  CHECK(to_vector(ex, out) == ints{10, 11, 12});

  CHECK(to_vector(ex, fw::unique(ex, in, out)) == ints{1, 2});
  fw::unique_async(ex, in, out, total);
  CHECK(counted() == 2);
  CHECK(to_vector(ex, fw::expand(ex, in, longer, position{})) == ints{0, 10, 20, 21});
  fw::expand_async(ex, in, longer, total, position{});
  CHECK(counted() == 4);
  auto const runs = fw::run_lengths(ex, in, out, lengths);
  CHECK((to_vector(ex, runs.first) == ints{1, 2} && to_vector(ex, runs.second) == ints{2, 1}));
  fw::run_lengths_async(ex, in, out, lengths, total);
  CHECK(counted() == 2);
}

TEST_CASE("scans and runs of images and zips") {
  fw::cpu const ex;
  auto const in = fw::upload(ex, ints{1, 1, 2, 2});
  auto out = fw::make_array<int>(ex, 4);

  fw::inclusive_scan(ex, in.reshape({2, 2}), out, add{}, twice{});
  CHECK(to_vector(ex, out) == ints{2, 4, 8, 12});
  fw::exclusive_scan(ex, fw::zip(in, in), out, {}, add{}, add{});
  CHECK(to_vector(ex, out) == ints{0, 2, 4, 8});
  CHECK(to_vector(ex, fw::unique(ex, in.reshape({2, 2}))) == ints{1, 2});
  CHECK(to_vector(ex, std::get<1>(fw::unique(ex, fw::zip(out, in)))) == ints{1, 1, 2, 2});
}

TEST_CASE("borders by axis, and samplers of volumes and lazy maps") {
  using enum fw::border;
  int const voxels[] = {1, 3, 5, 7};
  fw::view2d<int const, fw::host> const image{voxels, {2, 2}};
  fw::view3d<int const, fw::host> const volume{voxels, {2, 1, 2}};

  fw::borders const modes{.rows = wrap, .cols = constant};
  CHECK((modes.layers == clamp && modes.rows == wrap && modes.cols == constant));
  fw::sampler<int, fw::host> const flat(image, modes);
  CHECK((flat(-1, 0) == 5 && flat(0, -1) == 0 && fw::sampler(image, modes, 9)(0, -1) == 9));

  auto const src = fw::sampler(volume, fw::borders{.layers = wrap, .rows = clamp, .cols = mirror});
  static_assert(holds<decltype(src), int, fw::host>);
  CHECK((src(-1, 4, 2) == 5 && src.linear(0.5, 0, 0.5) == 4 && src.nearest(0.7, 0, 0.2) == 5));
  CHECK(src.region({1, 0, 0, 1, 1, 2}).shape() == fw::shape3{1, 1, 2});
  CHECK(fw::sampler(volume, constant, 9)(2, 0, 0) == 9);
  CHECK(fw::sampler(fw::lazy::transform<int>(image, twice{}), clamp)(5, 5) == 14);
}

TEST_ON_BOTH("lazy and iterated stencils") {
  Ex const ex;
  auto const pixels = fw::upload(ex, ints{1, 5, 3});
  auto const src = fw::sampler(pixels.reshape({1, 3}), fw::border::wrap);
  auto out = fw::make_array<int>(ex, {1, 3});

  CHECK(to_vector(ex, fw::lazy::stencil<int, 0, 1>(src, ahead{})) == ints{5, 3, 1});
  fw::iterate<0, 1>(ex, src, out, 2, ahead{});
  CHECK(to_vector(ex, out) == ints{3, 1, 5});
}

TEST_CASE("chains, several fields and points") {
  using enum fw::border;
  fw::cpu const ex;
  auto const pixels = fw::upload(ex, ints{1, 5, 3});
  auto const image = pixels.reshape({1, 3});
  auto const src = fw::sampler(image, wrap);
  auto out = fw::make_array<int>(ex, {1, 3});
  auto other = fw::make_array<int>(ex, {1, 3});
  auto const result = [&] { return to_vector(ex, out); };
  fw::pattern const right{{0, 1}};
  int total[] = {0};

  auto const moved = fw::lazy::stencil<int, 1>(src, ahead{});
  CHECK(fw::sum(ex, moved) == 9);
  CHECK(fw::where<fw::index2>(ex, moved, fw::equals(1))[0] == fw::index2{0, 2});
  CHECK(to_vector(ex, fw::lazy::stencil<int>(src, right, ahead{})) == ints{5, 3, 1});
  fw::stencil<1>(ex, fw::sampler(moved, clamp), out, ahead{});
  CHECK(result() == ints{3, 1, 1});
  fw::stencil<1>(ex, src, fw::reduced(total, 1, add{}), ahead{});
  CHECK(total[0] == 10);

  auto const fields = fw::sampler(fw::zip(image, image), constant, int2{8, 9});
  auto const both = fw::zip(out, other);
  fw::stencil(ex, fields, fw::zip(out, fw::reduced(total, 0, add{})), right, crossed{});
  CHECK((result() == ints{5, 3, 9} && total[0] == 16));
  fw::stencil<1>(ex, fields, both, crossed{});
  CHECK(to_vector(ex, other) == ints{5, 3, 8});
  fw::iterate<1>(ex, fw::sampler(both, wrap), both, 1, crossed{});
  CHECK(result() == ints{3, 8, 5});
  auto const first_two = src.region({0, 0, 1, 2});
  fw::iterate<1>(ex, first_two, out.sub({0, 0, 1, 2}), 2, fw::outside::held, ahead{});
  CHECK(result() == ints{3, 3, 5});
  fw::iterate<1>(ex, first_two, out.sub({0, 0, 1, 2}), 2, fw::outside::stepped, ahead{});
  CHECK(result() == ints{3, 1, 5});

  fw::index2 const points[] = {{0, 1}, {0, 2}, {0, 0}};
  index_t const live[] = {1};
  auto const column = out.row(0).reshape({3, 1});
  fw::sample(ex, src, points, column, right);
  CHECK(result() == ints{3, 1, 5});
  fw::sample(ex, src, fw::counted(points, live), column, {{0, 0}});
  CHECK(result() == ints{5, 1, 5});
}

TEST_ON_BOTH("a stencil of a volume") {
  Ex const ex;
  auto const voxels = fw::upload(ex, ints{1, 5, 3});
  auto out = fw::make_array<int>(ex, {3, 1, 1});

  fw::stencil3<1, 0>(ex, fw::sampler(voxels.reshape({3, 1, 1}), fw::border::wrap), out, ahead{});
  CHECK(to_vector(ex, out) == ints{5, 3, 1});
}

TEST_CASE("volumes and batches") {
  fw::cpu const ex;
  auto const voxels = fw::upload(ex, ints{1, 2, 3, 4, 5, 6});
  auto const src = fw::sampler(voxels.reshape({3, 1, 2}), fw::border::wrap);
  auto out = fw::make_array<int>(ex, src.shape());
  auto const result = [&] { return to_vector(ex, out); };
  ints const once{3, 4, 5, 6, 1, 2};
  ints const swapped{2, 1, 4, 3, 6, 5};
  fw::pattern const right{{0, 1}};

  fw::stencil3<1>(ex, src, out, [](fw::window3<int, 1> w) { return w(0, 0, 0) * w.index().layer; });
  CHECK(result() == ints{0, 0, 3, 4, 10, 12});
  fw::stencil3<1, 0, 0>(ex, src, out, ahead{});
  CHECK(result() == once);
  CHECK(to_vector(ex, fw::lazy::stencil3<int, 1>(src, ahead{})) == once);
  CHECK(to_vector(ex, fw::lazy::stencil3<int, 1, 1, 1>(src, ahead{})) == once);
  fw::iterate3<1>(ex, src, out, 2, ahead{});
  CHECK(result() == ints{5, 6, 1, 2, 3, 4});
  fw::iterate3<1, 1, 1>(ex, src, out, 1, ahead{});
  CHECK(result() == once);

  CHECK(to_vector(ex, fw::lazy::stencil<int, 1>(src, ahead{})) == swapped);
  fw::stencil<1>(ex, src, out, ahead{});
  CHECK(result() == swapped);
  fw::iterate<1>(ex, src, out, 2, ahead{});
  CHECK(result() == ints{1, 2, 3, 4, 5, 6});
  fw::sample(ex, src, out, right);
  CHECK(result() == swapped);
  fw::index3 const points[] = {{1, 0, 0}};
  fw::sample(ex, src, points, out.layer(0).sub({0, 0, 1, 1}), right);
  CHECK(result()[0] == 4);

  fw::correlate(ex, src, out, fw::separable({1, 0, 1}, {1}, {2}));
  CHECK(result() == ints{16, 20, 12, 16, 8, 12});
  fw::gaussian(ex, src, out, fw::sigmas{.layer = 3, .row = 0, .col = 0});
  CHECK(result() == ints{3, 4, 3, 4, 3, 4});
  fw::median<1>(ex, src, out);
  CHECK(result() == swapped);
}

TEST_CASE("pipelines") {
  fw::cpu const ex;
  auto const pixels = fw::upload(ex, ints{1, 7, 4});
  auto const image = pixels.reshape({1, 3});
  auto const src = fw::sampler(image, fw::border::clamp);
  float const weights[] = {1, 0, 1};

  CHECK(to_vector(ex, fw::lazy::stencil<int, 1>(src.every({1, 2}), ahead{})) == ints{7, 4});
  CHECK(to_vector(ex, fw::lazy::repeat(image, {1, 2}).sub({0, 1, 1, 3})) == ints{1, 7, 7});
  CHECK(to_vector(ex, fw::lazy::gaussian<int>(src, 0)) == ints{1, 7, 4});
  CHECK(to_vector(ex, fw::lazy::correlate<int>(src, fw::separable({1}, weights))) ==
        ints{8, 5, 11});
  CHECK(to_vector(ex, fw::lazy::box_mean<int>(src, {1, 3})) == ints{3, 4, 5});
  CHECK(to_vector(ex, fw::lazy::erode<int>(src, fw::pattern::box(1))) == ints{1, 1, 4});
  CHECK(to_vector(ex, fw::lazy::dilate<int>(src, fw::footprint::box(1))) == ints{7, 7, 7});
  CHECK(to_vector(ex, fw::lazy::median<int, 1>(src)) == ints{1, 4, 4});
  CHECK(to_vector(ex, fw::lazy::lbp<int>(src))[0] == 255);
}

TEST_CASE("footprints and filters") {
  fw::cpu const ex;
  auto const pixels = fw::upload(ex, ints{1, 7, 4});
  auto const src = fw::sampler(pixels.reshape({1, 3}), fw::border::clamp);
  auto out = fw::make_array<int>(ex, {1, 3});
  auto const result = [&] { return to_vector(ex, out); };
  u8 const left[] = {1, 0, 0};

  fw::erode(ex, src, out, fw::footprint::box(1));
  CHECK(result() == ints{1, 1, 4});
  fw::erode(ex, src, out, fw::footprint{fw::view2d<u8 const, fw::host>{left, {1, 3}}});
  CHECK(result() == ints{1, 1, 7});
  fw::dilate(ex, src, out, fw::footprint{fw::pattern{{0, 1}}});
  CHECK(result() == ints{7, 4, 4});
  fw::opening(ex, src, out, fw::footprint::cross(1));
  CHECK(result() == ints{1, 4, 4});
  fw::closing(ex, src, out, fw::footprint::disk(1));
  CHECK(result() == ints{7, 7, 7});
  fw::opening(ex, src, out, fw::pattern::box(1));
  CHECK(result() == ints{1, 4, 4});
  fw::closing(ex, src, out, {{0, 0}, {0, 1}});
  CHECK(result() == ints{1, 7, 7});

  fw::box_mean(ex, src, out, {1, 3});
  CHECK(result() == ints{3, 4, 5});
  fw::sigmas const down{.row = 2};
  CHECK((down.layer == 0 && down.row == 2 && down.col == 0));
  fw::gaussian(ex, src, out, down);
  CHECK(result() == ints{1, 7, 4});
  fw::lbp(ex, src, out, {.points = 4, .method = fw::lbp_method::uniform_oriented});
  CHECK((result()[0] == 13 && result()[1] == 14));

  auto const doubled = fw::lazy::transform<int>(pixels.reshape({1, 3}), twice{});
  fw::box_mean(ex, fw::sampler(doubled, fw::border::clamp), out, {1, 3});
  CHECK(result() == ints{6, 8, 10});
}

TEST_CASE("channels and half floats") {
  using namespace fw::channelwise;
  float3 const a{1, 2, 4};
  float3 b = (a + a) * a / 2 - -a;
  CHECK((b.x == 2 && b.y == 6 && b.z == 20));
  b += 1;
  b -= a;
  b *= 2 * a;
  b /= a;
  CHECK((b.x == 4 && b.y == 10 && b.z == 34));
  CHECK((1 - double2{3, 4}).y == -3);
  auto const colour = fw::saturate<uchar3>(10 * b);
  CHECK((colour.x == 40 && colour.z == 255));

  fw::cpu const ex;
  __half const halves[] = {fw::saturate<__half>(1), fw::saturate<__half>(3.0F)};
  auto const src =
      fw::sampler(fw::view2d<__half const, fw::host>{halves, {1, 2}}, fw::border::wrap);
  auto out = fw::make_array<__nv_bfloat16>(ex, {1, 2});
  CHECK((src.linear(0, 0.5F) == 2 && fw::sum(ex, halves) == 4));
  fw::box_mean(ex, src, out, {1, 2});
  CHECK(fw::saturate<int>(out(0, 1)) == 2);
  CHECK(fw::make_array<__half2>(ex, 1).size() + fw::make_array<__nv_bfloat162>(ex, 1).size() == 2);
}

TEST_ON_BOTH("blobs") {
  Ex const ex;
  auto const pixels = fw::upload(ex, ints{5, 0, 0, 0, 5, 5});
  auto const mask = pixels.view().reshape({2, 3});
  auto labels = fw::make_array<int>(ex, mask.shape());
  auto total = fw::make_array<index_t>(ex, 1);
  fw::label_async(ex, mask, labels, total, fw::connectivity::eight);
  CHECK(to_vector(ex, total)[0] == 1);
  index_t const count = fw::label(ex, mask, labels, fw::connectivity::four);

  auto blobs = fw::make_array<fw::blob>(ex, count);
  fw::measure_blobs(ex, labels, blobs);
  fw::blob const last = to_vector(ex, blobs).back();
  CHECK((last.area == 2 && last.bounds.cols == 2 && last.row_sum == 2 && last.col_sum == 3));
  CHECK((last == fw::blob{2, {1, 1, 1, 2}, 2, 3} && last != fw::blob{}));
  fw::measure_blobs(ex, labels, blobs.sub(1, 1), fw::truncated);
  CHECK(to_vector(ex, blobs).back().area == 1);
}

// The calls of a block and a warp are in the suites of device/.
TEST_CASE("windows and appenders") {
  fw::cpu const ex;
  auto image = fw::make_array<int>(ex, {2, 2}, 3);
  auto const src = fw::sampler(image, fw::border::constant);
  fw::window<int, 1> const w = fw::window_at<1>(src, 0, 1);
  CHECK((w(0, -1) == 3 && w(0, 1) == 0 && fw::window_at<0, 2>(src, w.index())(0, -2) == 0));

  ints items(2);
  auto total = fw::make_array<index_t>(ex, 1);
  fw::appender<int, fw::host> const next = fw::appender(items, total);
  next.push(7);
  CHECK((items == ints{7, 0} && total[0] == 1));
}
