// Arrays that meet another stream, another thread, a capture or a reset.
#include <chrono>
#include <furrow/bands.cuh>
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>
#include <future>
#include <thread>

#include "support/cuda.hpp"
#include "support/graphs.cuh"
#include "support/pools.hpp"

namespace {

constexpr index_t size = 1 << 16;

// Holds a stream up on the host, for long enough that work which is not ordered after it overtakes.
void delay(fw::gpu const& ex) {
  fw::check(cudaLaunchHostFunc(
      ex.stream(), [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(60)); },
      nullptr));
}

// Holds a stream up until it is opened.
class gate {
 public:
  explicit gate(fw::gpu const& ex) : ex_(ex) {
    auto const hold = [](void* self) {
      auto& own = *static_cast<gate*>(self);
      own.timed_out_ =
          own.opened_.wait_for(std::chrono::seconds(10)) == std::future_status::timeout;
    };
    fw::check(cudaLaunchHostFunc(ex_.stream(), hold, this));
  }

  // Returns whether the stream was still held.
  bool open() {
    key_.set_value();
    ex_.wait();
    return !timed_out_;
  }

 private:
  fw::gpu ex_;
  std::promise<void> key_;
  std::future<void> opened_ = key_.get_future();
  bool timed_out_ = false;
};

struct same {
  __host__ __device__ int operator()(int x) const { return x; }
  __host__ __device__ int operator()(int x, int /*other*/) const { return x; }
  __host__ __device__ int operator()(fw::window<int, 0> w) const { return w(0, 0); }
};

struct through_sampler {
  fw::sampler<int> src;
  __device__ int operator()(index_t row, index_t col) const { return src(row, col); }
};

__global__ void copy_first(fw::view2d<int const> in, fw::view2d<int> out) {
  for (fw::index2 const at : fw::grid_stride(in.shape())) out[at] = in[at];
}

}  // namespace

TEST_CASE("a call follows the work of its arrays, however they are wrapped <gpu>") {
  fw::gpu const other{fw::stream{}};
  for (fw::gpu const& home : {fw::gpu{}, fw::gpu{fw::stream{}}, fw::gpu{cudaStreamPerThread}}) {
    auto image = fw::make_array<int>(home, {256, 256});
    auto out = fw::make_array<int>(other, image.shape());
    int value = 0;
    auto const check = [&](auto call) {
      call();  // loading a kernel would wait for the device
      delay(home);
      fw::fill(home, image, ++value);
      call();
      CHECK(fw::sum(other, out) == value * size);
    };
    auto const src = fw::sampler(image, fw::border::clamp);
    check([&] { fw::copy(other, image, out); });
    check([&] { fw::transform(other, fw::zip(image, out), out, same{}); });
    check([&] { fw::copy(other, fw::lazy::transform<int>(image, same{}), out); });
    check([&] { fw::stencil<0>(other, src, out, same{}); });
    check([&] { fw::copy(other, fw::lazy::stencil<int, 0>(src, same{}), out); });
    check([&] { fw::tabulate(other, out, through_sampler{src}); });
    check([&] { fw::launch(other, image.shape(), copy_first, image, out); });
  }
}

TEST_CASE("its arrays' later work follows it, on their own stream and on a third <gpu>") {
  fw::gpu const home{fw::stream{}};
  fw::gpu const second{fw::stream{}};
  fw::gpu const third{fw::stream{}};
  auto items = fw::make_array<int>(home, size);
  auto total = fw::make_array<index_t>(home, 1);
  for (int value = 1; value <= 4; ++value) {
    delay(second);
    fw::fill(second, items, value);
    fw::fill(second, total, 10 * value);
    CHECK(fw::sum(value % 2 == 0 ? home : third, fw::counted(items, total)) == 10 * value * value);
  }
}

TEST_CASE("a temporary array outlasts a call on another stream <gpu>") {
  fw::gpu const a{fw::stream{}};
  fw::gpu const b{fw::stream{}};
  auto result = fw::make_array<std::int64_t>(b, 1);
  for (int value = 1; value <= 3; ++value) {
    delay(b);
    fw::sum_async(b, fw::upload(a, std::vector(size, value)), result);
    auto const next = fw::make_array<int>(a, size, -1);  // in the same memory
    CHECK(to_vector(b, result)[0] == value * size);
  }
}

TEST_CASE("views, and different arrays of one stream, hold no stream up <gpu> [concurrent]") {
  fw::gpu const home{fw::stream{}};
  fw::gpu const held{fw::stream{}};
  fw::gpu const free{fw::stream{}};
  auto const first = fw::make_array<int>(home, size, 1);
  auto const second = fw::make_array<int>(home, size, 2);
  auto result = fw::make_array<std::int64_t>(held, 1);
  CHECK(fw::sum(home, first) == size);
  gate closed(held);
  fw::sum_async(held, first, result);
  CHECK(fw::sum(free, first.view()) == size);
  CHECK(fw::sum(free, second) == 2 * size);
  CHECK(closed.open());
}

TEST_CASE("an array of a per-thread stream serves another thread, and may end there <gpu>") {
  for (int value = 1; value <= 2; ++value) {
    fw::gpu const ex{cudaStreamPerThread};
    auto items = fw::make_array<int>(ex, size);
    delay(ex);
    fw::fill(ex, items, value);
    auto sum = std::async(std::launch::async, [&] {
      auto const own = std::move(items);
      return fw::sum(fw::gpu{cudaStreamPerThread}, own);
    });
    CHECK(sum.get() == value * size);
  }
}

TEST_CASE("an array and an executor keep their stream <gpu>") {
  fw::array1d<int> items;
  {
    fw::stream const stream;
    unsigned flags = 0;
    fw::check(cudaStreamGetFlags(stream.get(), &flags));
    CHECK(flags == cudaStreamNonBlocking);
    fw::gpu const ex{stream};
    CHECK(ex.stream() == stream.get());
    items = fw::make_array<int>(ex, size);
    delay(ex);
    fw::fill(ex, items, 3);
  }
  CHECK(fw::sum(fw::gpu{}, items) == 3 * size);
  items = {};
  CHECK(falls_to(0));
}

TEST_CASE("an older array that is dropped in a capture lasts as long as the graph <gpu>") {
  owned_stream const borrowed;
  cudaStream_t blocking = nullptr;
  fw::check(cudaStreamCreate(&blocking));
  fw::gpu const shared{fw::stream{}};
  using homes = std::pair<fw::gpu, fw::gpu>;
  for (auto const& each : {homes{shared, shared}, homes{borrowed.get(), borrowed.get()},
                           homes{fw::gpu{}, shared}, homes{fw::gpu{}, blocking}}) {
    fw::gpu const& home = each.first;
    fw::gpu const& ex = each.second;
    auto result = fw::make_array<std::int64_t>(ex, 1);
    auto items = fw::make_array<int>(home, size, 7);
    auto unused = fw::make_array<int>(home, size);
    auto pinned = fw::make_pinned_array<int>(1, 8);
    home.wait();
    {
      captured_graph const graph(ex.stream(), [&] {
        fw::copy_async(ex, pinned, items.sub(0, 1));
        fw::sum_async(ex, items, result);
        items = {};
        unused = {};
        pinned = {};
      });
      auto const next = fw::make_array<int>(home, size, -1);
      auto const next_pinned = fw::make_pinned_array<int>(1, -1);
      home.wait();
      graph.replay();
      CHECK(to_vector(ex, result)[0] == 7 * size + 1);
    }
    result = {};
    CHECK(falls_to(0));
  }
  fw::check(cudaStreamDestroy(blocking));
}

TEST_CASE("and as long as the work from before that capture <gpu> [held stream]") {
  fw::gpu const ex{fw::stream{}};
  fw::gpu const other{fw::stream{}};
  auto result = fw::make_array<std::int64_t>(ex, 1);
  auto items = fw::make_array<int>(ex, size, 7);
  fw::sum_async(ex, items, result);
  gate closed(ex);
  fw::sum_async(ex, items, result);
  (void)captured(ex.stream(), [&] { items = {}; });
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  auto const next = fw::make_array<int>(other, size, -1);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  CHECK(closed.open());
  CHECK(to_vector(ex, result)[0] == 7 * size);
}

TEST_CASE("every kind of call works beside another thread's global capture <gpu>") {
  fw::gpu const capturing{fw::stream{}};
  auto flag = fw::make_array<int>(capturing, 1);
  auto const work = [] {
    fw::gpu const ex{fw::stream{}};
    fw::gpu const other{fw::stream{}};
    auto const image = fw::upload(ex, fw::make_array<int>(fw::cpu{}, {300, 300}, 3));
    auto total = fw::make_array<index_t>(ex, 1);
    fw::count_async(other, image, total, fw::is_odd);
    auto pinned = fw::make_pinned_array<int>(image.shape());
    fw::copy(ex, image, pinned);
    fw::for_each_band(ex, pinned, pinned, {},
                      [](fw::gpu on, auto const& band) { fw::copy(on, band.in, band.out); });
    CHECK_THROWS_AS((void)fw::make_array<u8>(ex, index_t{1} << 50), fw::out_of_memory);
    return fw::compact(ex, image, fw::is_odd).size() + to_vector(ex, total)[0] +
           fw::download(ex, image)(299, 299) + pinned(299, 299);
  };
  captured_graph const graph(capturing.stream(), [&] {
    fw::fill(capturing, flag, 5);
    CHECK(std::async(std::launch::async, work).get() == 2 * 90'000 + 6);
  });
  graph.replay();
  CHECK(to_vector(capturing, flag)[0] == 5);
}

TEST_CASE("a view may not run past its allocation, even into the next <gpu>") {
  float* first = nullptr;
  float* second = nullptr;
  fw::check(cudaMalloc(&first, 1024 * sizeof(float)));
  fw::check(cudaMalloc(&second, 1024 * sizeof(float)));
  CHECK(fw::view1d<float>(first + 24, 1000).size() == 1000);
  CHECK_REFUSED("larger than its allocation", fw::view1d<float>(first + 24, 1001));
  CHECK_REFUSED("larger than its allocation", fw::view2d<float>(first, {2, 1024}));
  fw::check(cudaFree(first));
  fw::check(cudaFree(second));

  auto pooled = fw::make_array<float>(fw::gpu{}, 1024);
  auto const neighbour = fw::make_array<float>(fw::gpu{}, 1024);
  CHECK(fw::view1d<float>(pooled.data(), 1024).size() == 1024);
  CHECK_REFUSED("larger than its allocation", fw::view1d<float>(pooled.data(), 2048));
}

// The last case, since it ends whatever the others have left.
TEST_CASE("calls work after cudaDeviceReset <gpu>") {
  for (int round = 0; round < 2; ++round) {
    {
      fw::gpu const ex;
      CHECK(fw::sum(ex, fw::make_array<int>(ex, size, 2)) == 2 * size);
    }
    REQUIRE(falls_to(0));
    if (round == 0) fw::check(cudaDeviceReset());
  }
}
