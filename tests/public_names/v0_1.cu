// Uses every public name as a program written against release 0.1 may. Such programs keep working,
// so this file is never edited, and depends on nothing of furrow's but its public headers. The
// adaptors' names are in the suites of interop/, which only ever grow.
#include <doctest/doctest.h>

#include <cstdint>
#include <furrow/furrow.cuh>
#include <span>
#include <vector>

TYPE_TO_STRING_AS("cpu", fw::cpu);
TYPE_TO_STRING_AS("gpu", fw::gpu);
#ifdef __CUDACC__
#define TEST_ON_BOTH(name) TEST_CASE_TEMPLATE(name " ", Ex, fw::cpu, fw::gpu)
#else
#define TEST_ON_BOTH(name) TEST_CASE_TEMPLATE(name " ", Ex, fw::cpu)
#endif

namespace {

using fw::index_t;
using u8 = std::uint8_t;
using ints = std::vector<int>;

struct add {
  template <class T>
  __host__ __device__ T operator()(T a, T b) const {
    return a + b;
  }
};

class owned_stream {
 public:
  owned_stream() { fw::check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  owned_stream(owned_stream const&) = delete;
  owned_stream& operator=(owned_stream const&) = delete;
  ~owned_stream() { cudaStreamDestroy(stream_); }

  [[nodiscard]] cudaStream_t get() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

struct exact_resource : fw::memory_resource {
  void* allocate(std::size_t bytes, cudaStream_t /*stream*/) override {
    void* data = nullptr;
    fw::check(cudaMalloc(&data, bytes));
    return data;
  }
  void deallocate(void* data, std::size_t /*bytes*/, cudaStream_t stream) override {
    fw::check(cudaStreamSynchronize(stream));
    fw::check(cudaFree(data));
  }
};

template <class Ex, class X>
auto to_vector(Ex ex, X const& x) {
  auto const host = fw::download(ex, x);
  return std::vector(host.data(), host.data() + host.size());
}

static_assert(FURROW_VERSION_MAJOR * 10'000 + FURROW_VERSION_MINOR * 100 + FURROW_VERSION_PATCH >=
              100);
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
  owned_stream const stream;
  exact_resource memory;
  fw::gpu const ex{stream.get(), memory};
  CHECK(fw::gpu{stream.get()}.stream() == ex.stream());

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
