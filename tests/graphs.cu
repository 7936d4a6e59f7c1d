// Memory that a graph owns: where such a graph may go, and that the memory comes back.
#include <chrono>
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>
#include <thread>

#include "filter/compiled.hpp"
#include "support/cuda.hpp"
#include "support/functions.hpp"
#include "support/graphs.cuh"
#include "support/pools.hpp"

namespace {

struct position {
  __host__ __device__ int operator()(index_t i) const { return static_cast<int>(i); }
};

// Every kind of call that takes memory. Each run adds its results to `sum`.
struct work {
  static constexpr index_t size = 1 << 20;
  static constexpr index_t sum_each = size / 2 + (size / 2) * (size / 2) + 3 * 40 * 50;

  owned_stream stream;
  fw::gpu ex{stream.get()};
  fw::array1d<int> in = fw::make_array<int>(ex, size);
  fw::array1d<int> out = fw::make_array<int>(ex, size);
  fw::array2d<u8> image = fw::make_array<u8>(ex, {40, 50}, 3);
  fw::array1d<index_t> parts = fw::make_array<index_t>(ex, 3);
  fw::array1d<index_t> sum = fw::make_array<index_t>(ex, 3);

  work() { fw::tabulate(ex, in, position{}); }

  void operator()() {
    auto total = fw::make_array<index_t>(ex, 1);
    auto blurred = fw::make_array<u8>(ex, image.shape());
    fw::partition_async(ex, in, out, total, fw::is_even);
    fw::count_async(ex, out, parts.sub(0, 1), fw::is_odd);
    fw::compact_async(ex, in, out, total, fw::is_odd);
    fw::reduce_async(ex, fw::counted(out, total), parts.sub(1, 1), index_t{0}, add{});
    compiled::gaussian(ex, fw::sampler(image, fw::border::wrap), blurred.view(), 2.0);
    fw::reduce_async(ex, blurred, parts.sub(2, 1), index_t{0}, add{});
    fw::transform(ex, fw::zip(sum, parts), sum, add{});
  }

  [[nodiscard]] index_t runs() const {
    index_t const all = fw::reduce(ex, sum, index_t{0}, add{});
    REQUIRE(all % sum_each == 0);
    return all / sum_each;
  }

  // The graph goes first, and other work then looks for memory to take.
  void run_twice(owned_graph graph) {
    auto const executable = instantiate(graph);
    graph.reset();
    for (int round = 0; round < 2; ++round) {
      (void)fw::make_array<u8>(ex, size, 0xFF);
      fw::check(cudaGraphLaunch(executable.get(), stream.get()));
    }
  }
};

}  // namespace

TEST_CASE("captured calls work in a clone and a child graph <gpu>") {
  work job;
  job.run_twice(captured(job.stream.get(), std::ref(job)));
  CHECK(job.runs() == 2);

  cudaGraph_t clone = nullptr;
  fw::check(cudaGraphClone(&clone, captured(job.stream.get(), std::ref(job)).get()));
  job.run_twice(owned_graph(clone));
  CHECK(job.runs() == 4);

  owned_graph parent = empty_graph();
  cudaGraphNode_t child = nullptr;
  fw::check(cudaGraphAddChildGraphNode(&child, parent.get(), nullptr, 0,
                                       captured(job.stream.get(), std::ref(job)).get()));
  job.run_twice(std::move(parent));
  CHECK(job.runs() == 6);
}

TEST_CASE("and in a while body, on every trip <gpu> [while node]") {
  work job;
  auto trips = fw::make_array<int>(job.ex, 1, 5);
  job.run_twice(captured_in_loop(job.stream.get(), trips.data(), std::ref(job)));
  CHECK(job.runs() == 5 + 1);
}

TEST_CASE("two executables of one graph take turns, and one may be updated <gpu>") {
  work job;
  auto graph = captured(job.stream.get(), std::ref(job));
  auto const first = instantiate(graph);
  auto const second = instantiate(graph);
  for (auto const* executable : {&first, &second, &first}) {
    fw::check(cudaGraphLaunch(executable->get(), job.stream.get()));
  }
  CHECK(job.runs() == 3);

  cudaGraphExecUpdateResultInfo outcome{};
  fw::check(
      cudaGraphExecUpdate(first.get(), captured(job.stream.get(), std::ref(job)).get(), &outcome));
  (void)fw::make_array<u8>(job.ex, work::size, 0xFF);
  fw::check(cudaGraphLaunch(first.get(), job.stream.get()));
  CHECK(job.runs() == 4);
}

TEST_CASE("a while body counts into managed memory <gpu>") {
  work const job;
  index_t* total = nullptr;
  fw::check(cudaMallocManaged(&total, sizeof *total));
  auto const executable = instantiate(captured_in_loop(job.stream.get(), nullptr, [&] {
    fw::count_async(job.ex, job.in, fw::view1d<index_t>{total, 1}, fw::is_odd);
  }));
  fw::check(cudaGraphLaunch(executable.get(), job.stream.get()));
  job.ex.wait();
  CHECK(*total == work::size / 2);
  fw::check(cudaFree(total));
}

TEST_CASE("the calls of one capture take their memory in turn <gpu>") {
  REQUIRE(falls_to(0));
  work job;
  u64 const before = bytes_lent();
  u64 after_two = 0;
  auto graph = captured(job.stream.get(), [&] {
    for (int round = 0; round < 20; ++round) {
      job();
      if (round == 1) after_two = bytes_lent();
    }
  });
  CHECK(after_two > before);
  CHECK(bytes_lent() == after_two);
  job.run_twice(std::move(graph));
  CHECK(job.runs() == 40);
}

TEST_CASE("an executable holds the memory of a while body when its graph is gone <gpu>") {
  REQUIRE(falls_to(0));
  work job;
  u64 const before = bytes_lent();
  auto executable = instantiate(captured_in_loop(job.stream.get(), nullptr, std::ref(job)));
  u64 const held = bytes_lent();
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  (void)fw::make_array<u8>(job.ex, 1);
  CHECK((held > before && bytes_lent() == held));
  executable.reset();
  CHECK(falls_to(before));
}

TEST_CASE("an array that is made in a capture may outlive the graph <gpu>") {
  REQUIRE(falls_to(0));
  owned_stream const stream;
  fw::gpu const ex{stream.get()};
  fw::array1d<int> made;
  fw::check(cudaGraphLaunch(
      instantiate(captured(stream.get(), [&] { made = fw::make_array<int>(ex, 3, 7); })).get(),
      stream.get()));
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  (void)fw::make_array<int>(ex, 3, 8);
  CHECK(to_vector(ex, made) == std::vector{7, 7, 7});
  CHECK(bytes_lent() > 0);
  made = {};
  CHECK(falls_to(0));
}

TEST_CASE("nothing leaks over 10,000 graphs <gpu> [large]") {
  REQUIRE(falls_to(0));
  work job;
  u64 const before = bytes_lent();
  for (int round = 0; round < 10'000; ++round) {
    auto const graph = captured(job.stream.get(), [&] {
      fw::compact_async(job.ex, job.in, job.out, job.parts.sub(0, 1), fw::is_odd);
    });
    if (round % 4 == 0) fw::check(cudaGraphLaunch(instantiate(graph).get(), job.stream.get()));
  }
  CHECK(to_vector(job.ex, job.parts)[0] == work::size / 2);
  CHECK(falls_to(before));
}
