// Mistakes that show only when the work runs, and that stop it under NDEBUG too.
#include <cstdio>
#include <furrow/compact.cuh>
#include <furrow/label.cuh>
#include <furrow/reduce.cuh>
#include <furrow/stencil.cuh>
#include <string_view>

namespace {

struct takes_byte {
  __host__ __device__ void operator()(std::uint8_t /*i*/) const {}
};

struct every_other {
  __host__ __device__ int operator()(fw::index_t /*row*/, fw::index_t col) const {
    return col % 2 == 0;
  }
  __host__ __device__ int operator()(int x) const { return x; }
};

// Passes the first 300 items that it sees.
struct fickle {
  unsigned* calls;
  __host__ __device__ bool operator()(int /*item*/) const {
#ifdef __CUDA_ARCH__
    return atomicAdd(calls, 1) < 300;
#else
    return (*calls)++ < 300;
#endif
  }
};

template <class Ex>
void lose_items(Ex ex, std::string_view mistake) {
  auto line = fw::make_array<int>(ex, 300);
  auto total = fw::make_array<fw::index_t>(ex, 1, 257);
  auto const two = fw::counted(line.sub(0, 2), total);
  auto image = fw::make_array<int>(ex, {1, 1024});
  fw::tabulate(ex, image, every_other{});
  if (mistake == "overflowed") (void)fw::sum(ex, two);
  if (mistake == "overflowed-lazy")
    (void)fw::count(ex, fw::lazy::transform<int>(two, every_other{}), fw::is_odd);
  if (mistake == "overflowed-points") {
    auto const points = fw::make_array<fw::index2>(ex, 2);
    fw::sample(ex, fw::sampler(image, fw::border::wrap), fw::counted(points, total),
               line.sub(0, 2).reshape({2, 1}), {{0, 0}});
  }
  if (mistake == "no-room") fw::for_each(ex, fw::counted(line.sub(0, 0), total), takes_byte{});
  if (mistake == "blobs") {
    auto blobs = fw::make_array<fw::blob>(ex, 10);
    fw::label(ex, image, image, fw::connectivity::four);
    fw::measure_blobs(ex, image, blobs);
  }
  if (mistake == "labels") {
    auto labels = fw::make_array<std::uint8_t>(ex, image.shape());
    fw::label_async(ex, image, labels, total, fw::connectivity::four);
  }
  if (mistake == "sum")
    fw::sum_async(ex, fw::make_array<std::int64_t>(ex, 6, 1'800'000'000'000'000'000), total);
  if (mistake == "partition") {
    auto calls = fw::make_array<unsigned>(ex, 1);
    fw::partition_async(ex, line, image.row(0), total, fickle{calls.data()});
  }
  ex.wait();
}

void race_executables() {
  fw::gpu const first{fw::stream{}};
  fw::gpu const second{fw::stream{}};
  auto const in = fw::make_array<float>(first, {256, 256});
  auto out = fw::make_array<float>(first, in.shape());
  first.wait();
  cudaGraph_t graph = nullptr;
  fw::check(cudaStreamBeginCapture(first.stream(), cudaStreamCaptureModeGlobal));
  fw::iterate<1>(first, fw::sampler(in, fw::border::wrap), out, 10'000,
                 [] __device__(fw::window<float, 1> w) { return w(0, 1); });
  fw::check(cudaStreamEndCapture(first.stream(), &graph));
  cudaGraphExec_t executables[2] = {};
  for (cudaGraphExec_t& each : executables) fw::check(cudaGraphInstantiate(&each, graph));
  for (int round = 0; round < 20; ++round) {
    fw::check(cudaGraphLaunch(executables[0], first.stream()));
    fw::check(cudaGraphLaunch(executables[1], second.stream()));
  }
  first.wait();
  second.wait();
}

void pass_indices(fw::gpu ex, std::string_view mistake) {
  auto line = fw::make_array<int>(ex, 300);
  auto const total = fw::make_array<fw::index_t>(ex, 1, 257);
  constexpr fw::index_t many = (fw::index_t{1} << 31) + 10;
  if (mistake == "for_each") fw::for_each(ex, many, [] __device__(int) {});
  if (mistake == "tabulate") {
    fw::tabulate(ex, line.reshape({1, 300}), [] __device__(int, std::uint8_t col) { return col; });
  }
  if (mistake == "where") (void)fw::where(ex, many, [] __device__(int i) { return i < 0; });
  if (mistake == "where-into") {
    fw::where(ex, 257, line, [] __device__(std::uint8_t i) { return i == 0; });
  }
  if (mistake == "counted") fw::for_each(ex, fw::counted(line, total), takes_byte{});
  if (mistake == "expand-i") {
    (void)fw::expand(ex, line, fw::view1d<int>{}, [] __device__(std::uint8_t i, int) { return i; });
  }
  if (mistake == "expand-k") {
    (void)fw::expand(ex, total, line, [] __device__(int, std::uint8_t k) { return k; });
  }
  ex.wait();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  std::string_view const mistake = argv[2];
  if (std::string_view(argv[1]) == "cpu") {
    lose_items(fw::cpu{}, mistake);
  } else {
    if (mistake == "executables") race_executables();
    pass_indices(fw::gpu{}, mistake);
    lose_items(fw::gpu{}, mistake);
  }
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
